"""The first pass: fewer ways to say the same thing. What it leaves is still a NumPy program."""

import ast
import copy
import functools
import inspect
import itertools
from typing import Any

import numpy as np

from npbench.derive import source
from npbench.derive.numba import library
from npbench.derive.program import Program

_METHODS = frozenset(
    "all any argmax argmin argsort clip conj conjugate cumprod cumsum diagonal dot flatten max mean min nonzero "
    "prod ravel repeat reshape round searchsorted squeeze std sum swapaxes take trace transpose var".split()
)
_TAKE_ONE_ARRAY = frozenset(f"np.{name}" for name in "all any max mean min prod std sum var".split())
_SEQUENCES = (ast.List, ast.ListComp, ast.Tuple)


def is_in_place(node: ast.AST) -> bool:
    """Whether `node` is the right side of an `x = x op y` that stands for `x op= y`."""
    return getattr(node, "in_place", False)


def fill(template: str, place: ast.AST, *parts: ast.AST) -> Any:
    """The expression `template`, with the parts in its `{}`, on the line of `place`."""
    return _parse(template.format(*map(ast.unparse, parts)), place)


def _parse(text: str, place: ast.AST) -> Any:
    return relocate(ast.parse(text, mode="eval").body, place)


def relocate(tree: Any, place: ast.AST) -> Any:
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    return tree


def simplify(program: Program) -> None:
    """Give every call its own copy of the helper, so that each expression has one type."""
    _Program(program).run()


@functools.cache
def _library_function(name: str) -> ast.FunctionDef:
    return source.read(getattr(library, name)).functions[name]


class _Program:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.originals = program.functions
        self.numbers = itertools.count()

    def run(self) -> None:
        self.program.functions = {}
        entry = copy.deepcopy(self.originals[self.program.entry])
        arguments = entry.args
        # The harness passes every argument, and Numba has no keyword-only ones.
        arguments.args += arguments.kwonlyargs
        arguments.kwonlyargs, arguments.kw_defaults, arguments.defaults = [], [], []
        self.add(entry, {entry.name: entry.name})

    def add(self, definition: ast.FunctionDef, callers: dict[str, str]) -> None:
        self.program.functions[definition.name] = _Function(self, callers).visit(definition)

    def fresh(self, stem: str) -> str:
        return f"{stem}__{next(self.numbers)}"


class _Function(ast.NodeTransformer):
    """`callers` maps what is being expanded to its copy: a recursion calls that, and the library means NumPy."""

    def __init__(self, whole: _Program, callers: dict[str, str]) -> None:
        self.whole = whole
        self.callers = callers

    # Statements

    def visit_Assign(self, node: ast.Assign) -> Any:
        if out := _take_out(node.value):
            return self.block(node, [([_everything(out)], node.value), (node.targets, out)])
        first, *others = node.targets
        if others:
            value = self.temporary(node)
            return self.block(node, [([value], node.value), *(([target], value) for target in node.targets)])
        if isinstance(first, ast.Tuple | ast.List) and any(isinstance(t, ast.Subscript) for t in first.elts):
            names = [self.temporary(node) for _ in first.elts]
            if isinstance(node.value, ast.Tuple) and len(node.value.elts) == len(names):
                reads = [([name], value) for name, value in zip(names, node.value.elts, strict=True)]
            else:
                reads = [([fill("(" + "{}, " * len(names) + ")", node, *names)], node.value)]
            return self.block(node, reads + [([t], name) for t, name in zip(first.elts, names, strict=True)])
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        steps: list[tuple[list[Any], Any]] = []
        function = self

        class Hoist(ast.NodeTransformer):  # The target is about to be written twice.
            def visit_Call(self, call: ast.Call) -> ast.AST:
                steps.append(([function.temporary(call)], call))
                return steps[-1][0][0]

        target = Hoist().visit(node.target)
        update = ast.copy_location(ast.BinOp(fill("{}", node, target), node.op, node.value), node)
        vars(update)["in_place"] = True
        return self.block(node, [*steps, ([target], update)])

    def visit_Expr(self, node: ast.Expr) -> Any:
        call = node.value
        if out := _take_out(call):
            return self.block(node, [([_everything(out)], call)])
        if isinstance(call, ast.Call) and not call.keywords:
            if ast.unparse(call.func) == "np.copyto" and len(call.args) == 2:
                return self.block(node, [([_everything(call.args[0])], call.args[1])])
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> Any:
        if node.value and (out := _take_out(node.value)):
            store = self.block(node, [([_everything(out)], node.value)])
            return [*store, self.generic_visit(ast.copy_location(ast.Return(out), node))]
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> Any:
        if not all(ast.unparse(item).startswith("np.errstate(") for item in node.items):
            raise self.whole.program.refusal(node, "Numba has no context managers")
        self.generic_visit(node)
        return node.body

    def temporary(self, place: ast.AST) -> ast.Name:
        return _parse(self.whole.fresh("value"), place)

    def block(self, place: ast.stmt, assignments: list[tuple[list[Any], Any]]) -> list[ast.stmt]:
        statements = []
        for targets, value in assignments:
            statement: Any = ast.parse(" = ".join([*map(ast.unparse, targets), "0"])).body[0]
            relocate(statement, place).value = copy.deepcopy(value)
            simplified = self.visit(statement)
            statements += simplified if isinstance(simplified, list) else [simplified]
        return statements

    # Expressions

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.ctx, ast.Store):
            raise self.whole.program.refusal(node, f"Numba cannot assign to .{node.attr}")
        if ast.unparse(node) == "np.newaxis":
            return _parse("None", node)
        if node.attr == "mT":
            return self.visit(fill("np.swapaxes({}, -1, -2)", node, node.value))
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        grid = ast.unparse(node.value)
        slices: list[Any] = node.slice.elts if isinstance(node.slice, ast.Tuple) else []
        if grid in ("np.mgrid", "np.ogrid") and slices and all(isinstance(s, ast.Slice) for s in slices):
            axes = ", ".join(map(_grid_axis, slices))
            mesh = f"np.meshgrid({axes}, indexing='ij', sparse={grid == 'np.ogrid'})"
            return self.visit(_parse(f"np.stack({mesh})" if grid == "np.mgrid" else mesh, node))
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.whole.originals and isinstance(node.ctx, ast.Load):  # a helper used as a value
            name = self.callers.get(node.id) or self.copy_of(self.whole.originals[node.id], node.id)
            return _parse(name, node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if isinstance(node.func, ast.Attribute) and not name.startswith(("np.", "math.")) or "(" in name:
            node = _as_function(node)
            name = ast.unparse(node.func)
        if name in self.whole.originals and name not in self.callers:
            return self.specialise(node, self.whole.originals[name], name) or self.generic_visit(node)
        if name.startswith("np.") and "(" not in name:
            # Numba wants shapes, axes and sequences of arrays as tuples.
            if name in _TAKE_ONE_ARRAY and node.args and isinstance(node.args[0], _SEQUENCES):
                node.args[0] = fill("np.array({})", node, node.args[0])
            if name not in ("np.array", "np.asarray") and not name.endswith(".at"):
                node.args = [_as_tuple(argument) for argument in node.args]
                for keyword in node.keywords:
                    keyword.value = _as_tuple(keyword.value)
            if name.endswith(".accumulate"):
                node.args.insert(0, _parse(name.removesuffix(".accumulate"), node))
                name = "np.accumulate"
        own = name.removeprefix("np.").removeprefix("linalg.")
        public = name.startswith("np.") and name not in self.callers
        if (public or self.is_private(name)) and inspect.isfunction(vars(library).get(own)):
            definition = relocate(copy.deepcopy(_library_function(own)), node)
            return self.specialise(node, definition, name) or self.generic_visit(node)
        return self.generic_visit(node)

    def is_private(self, name: str) -> bool:
        """Whether `name` is one of the library's own helpers."""
        return (
            name.startswith("_") and name in vars(library) and any(c.startswith("np.") for c in self.callers)
        )

    def copy_of(self, original: ast.FunctionDef, key: str) -> str:
        definition = copy.deepcopy(original)
        definition.name = self.whole.fresh(original.name)
        self.whole.add(definition, self.callers | {key: definition.name})
        return definition.name

    def specialise(self, call: ast.Call, original: ast.FunctionDef, key: str) -> ast.Call | None:
        """Call a copy of `original` that has the literal arguments written into it; None if they do not fit."""
        given = _bind(call, original.args)
        names = [node for node in ast.walk(original) if isinstance(node, ast.Name)]
        if given is None or any(node.id == key for node in names):
            return None
        bound = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        bound |= {n.arg for part in original.body for n in ast.walk(part) if isinstance(n, ast.arg)}
        literals = {name: value for name, value in given.items() if name not in bound and self.literal(value)}

        class Substitute(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.AST:
                return fill("{}", node, literals[node.id]) if node.id in literals else node

        definition = copy.deepcopy(original)
        definition.body = [Substitute().visit(statement) for statement in definition.body]
        passed = [name for name in given if name not in literals]
        definition.args = ast.arguments([], [ast.arg(name) for name in passed], None, [], [], None, [])
        name = _parse(self.copy_of(ast.fix_missing_locations(definition), key), call)
        return ast.copy_location(ast.Call(name, [self.visit(given[name]) for name in passed], []), call)

    def literal(self, node: ast.expr) -> bool:
        """Whether `node` is a function, a string, a flag or None: what Numba would rather not pass."""
        if isinstance(node, ast.Constant):
            return node.value is None or isinstance(node.value, str | bool)
        text = ast.unparse(node)
        return (
            text in self.whole.originals
            or self.is_private(text)
            or (text.startswith("np.") and callable(vars(np).get(text[3:])))
        )


def _bind(call: ast.Call, parameters: ast.arguments) -> dict[str, ast.expr] | None:
    """Each parameter's argument or default, in the order in which the call evaluates them."""
    positional = [parameter.arg for parameter in parameters.posonlyargs + parameters.args]
    keyword_only = [parameter.arg for parameter in parameters.kwonlyargs]
    starred = parameters.vararg or parameters.kwarg or any(isinstance(a, ast.Starred) for a in call.args)
    if starred or len(call.args) > len(positional):
        return None
    given = dict(zip(positional, call.args, strict=False)) | {k.arg or "": k.value for k in call.keywords}
    defaults = [*zip(positional[::-1], parameters.defaults[::-1], strict=False)]
    for name, default in [*defaults, *zip(keyword_only, parameters.kw_defaults, strict=True)]:
        if default is not None:
            given.setdefault(name, relocate(copy.deepcopy(default), call))
    return given if given.keys() == {*positional, *keyword_only} else None


def _as_function(call: ast.Call) -> ast.Call:
    """`x.sum(…)` as `np.sum(x, …)`."""
    method = call.func
    if not isinstance(method, ast.Attribute) or method.attr not in _METHODS:
        return call
    arguments = call.args
    if method.attr in ("reshape", "transpose") and arguments:
        if len(arguments) > 1 or isinstance(arguments[0], ast.Starred):
            arguments = [ast.copy_location(ast.Tuple(arguments, ast.Load()), call)]
    function = _parse(f"np.{method.attr}", call)
    return ast.copy_location(ast.Call(function, [method.value, *arguments], call.keywords), call)


def _as_tuple(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.List) and node.elts:
        return ast.copy_location(ast.Tuple([_as_tuple(item) for item in node.elts], ast.Load()), node)
    return node


def _take_out(node: ast.expr) -> ast.expr | None:
    """Remove the `out` argument of a NumPy call and return it."""
    if not isinstance(node, ast.Call) or any(keyword.arg == "where" for keyword in node.keywords):
        return None
    name = ast.unparse(node.func)
    if not name.startswith("np.") and name.rpartition(".")[2] not in _METHODS - {name}:
        return None
    function = vars(np).get(name.removeprefix("np."))
    if isinstance(function, np.ufunc) and function.nout == 1 and len(node.args) == function.nin + 1:
        return node.args.pop()
    for keyword in node.keywords:
        if keyword.arg == "out" and ast.unparse(keyword.value) != "None":
            node.keywords.remove(keyword)
            return keyword.value
    return None


def _everything(array: ast.expr) -> ast.expr:
    return fill("({})[...]", array, array)


def _grid_axis(item: ast.Slice) -> str:
    start, stop, step = (
        ast.unparse(part) if part else default
        for part, default in ((item.lower, "0"), (item.upper, "0"), (item.step, "1"))
    )
    if any(isinstance(n, ast.Constant) and isinstance(n.value, complex) for n in ast.walk(item)):
        return f"np.linspace({start}, {stop}, int(abs({step})))"
    return f"np.arange({start}, {stop}, {step})"
