"""Brings a program down to few kinds of statement, with one copy of a helper for each call of it."""

import ast
import copy
import inspect
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from npbench.derive.program import Program

_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Expr, ast.For, ast.While, ast.If, ast.Return)
_JUMPS = (ast.Pass, ast.Break, ast.Continue, ast.Raise, ast.Assert)
# These decide the type of a result, so they must be known when the port is compiled.
_STATIC_KEYWORDS = ("axis", "axes", "keepdims")
# The built-ins that translations call, and C++'s keywords: Pythran's new name for one may be taken.
_RESERVED = frozenset(
    "bool float int len max min range asm auto case catch char compl const default delete do double enum "
    "explicit export extern false friend goto inline long mutable namespace new operator private protected "
    "public register short signed sizeof static struct switch template this throw true typedef typeid "
    "typename union unsigned using virtual void volatile xor".split()
)


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    names = (node for tree in nodes for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def used_names(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for tree in nodes for node in ast.walk(tree) if isinstance(node, ast.Name)}


def literal(value: Any) -> str | None:
    """Source text for a value that holds no array, if it has any."""
    if isinstance(value, np.generic):
        return f"np.{value.dtype.name}({literal(value.item())})" if value.dtype.kind in "biufc" else None
    if type(value) is float and not np.isfinite(value):
        return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    if value is None or type(value) in (bool, int, float, complex, str):
        return repr(value)
    if type(value) in (tuple, list):
        items = [literal(item) for item in value]
        text = "".join(f"{item}, " for item in items)
        return None if None in items else f"({text})" if type(value) is tuple else f"[{text}]"
    return None


class Simplified:
    """The functions of a program for one call of its entry.

    Calls are positional, assignments have one target, and loops count over a `range`. Constant arrays
    are trailing parameters of every function; other constants stand in the text.
    """

    def __init__(self, program: Program, arguments: list[Any]) -> None:
        self.program = program
        self.functions: dict[str, ast.FunctionDef] = {}
        self.arrays = {f"npb_{k}": v for k, v in program.constants.items() if isinstance(v, np.ndarray)}
        self.numbers = itertools.count()
        self.callers: list[str] = []
        entry = program.functions[program.entry]
        options = [keyword for keyword in ast.walk(entry) if isinstance(keyword, ast.keyword)]
        static = used_names(keyword for keyword in options if keyword.arg in _STATIC_KEYWORDS)
        fixed: dict[str, ast.expr] = {}
        self.passed = []  # the positions of the arguments that the compiled function takes
        for position, (name, value) in enumerate(zip(_signature(entry).parameters, arguments, strict=False)):
            if isinstance(value, np.ndarray | np.number | int | float | complex) and name not in static:
                self.passed.append(position)
            elif (text := literal(value)) is not None:
                fixed[name] = _parse(text, entry)
            else:
                raise program.refusal(entry, f"Pythran cannot take {name}, which is a {type(value).__name__}")
        for parameter in list(_signature(entry).parameters.values())[len(arguments) :]:
            fixed[parameter.name] = parameter.default
        self.entry = self.specialise(program.entry, fixed)

    def specialise(self, name: str, fixed: dict[str, ast.expr]) -> str:
        """Add a copy of a function in which the parameters in `fixed` have those values."""
        function = copy.deepcopy(self.program.functions[name])
        if name in self.callers or function.args.vararg or function.args.kwarg:
            raise self.program.refusal(function, "recursion and * parameters cannot be translated")
        parameters = [key for key in _signature(function).parameters if key not in fixed]
        local = bound_names(function.body)
        for key in sorted(local & fixed.keys()):
            function.body.insert(0, _assign(ast.Name(key, ast.Store()), fixed[key], function))
        values = {key: value for key, value in fixed.items() if key not in local}
        local |= set(parameters)
        renamed = {key: f"{key}_local" for key in local & _RESERVED}
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
        parameters = [renamed.get(key, key) for key in parameters]
        function.name = f"{name}__{next(self.numbers)}"
        function.args = ast.arguments(
            [], [ast.arg(key) for key in [*parameters, *self.arrays]], None, [], [], None, []
        )
        self.callers.append(name)
        function.body = _Simplifier(self, values, local).block(function.body)
        self.callers.pop()
        self.functions[function.name] = ast.fix_missing_locations(function)
        return function.name


class _Simplifier(ast.NodeTransformer):
    def __init__(self, owner: Simplified, values: dict[str, ast.expr], local: set[str]) -> None:
        self.owner = owner
        self.program = owner.program
        self.values = values
        self.local = local

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [simple for statement in statements for simple in self.statement(statement)]

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, _JUMPS):
            return [ast.copy_location(ast.Pass(), node) if isinstance(node, ast.Assert) else node]
        if not isinstance(node, _STATEMENTS) or (isinstance(node, ast.For | ast.While) and node.orelse):
            raise self.program.refusal(node, "this kind of statement cannot be translated")
        if isinstance(node, ast.If | ast.While):
            node.test = self.visit(node.test)
            node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            return [node]
        if isinstance(node, ast.For):
            return self.loop(node)
        self.generic_visit(node)
        match node:
            case ast.Assign(targets=[target]):
                return self.assign(target, node.value, node)
            case ast.Assign():
                steps, value = self.named(node.value, node)
                return steps + [step for to in node.targets for step in self.assign(to, value, node)]
            case ast.Expr(value=ast.Call(keywords=keywords) as call) if any(k.arg == "out" for k in keywords):
                out = next(keyword.value for keyword in keywords if keyword.arg == "out")
                call.keywords = [keyword for keyword in keywords if keyword.arg != "out"]
                return [_assign(ast.Subscript(out, ast.Constant(...), ast.Store()), call, node)]
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=array, attr="fill"), args=[value])):
                return [_assign(ast.Subscript(array, ast.Constant(...), ast.Store()), value, node)]
        return [node]

    def temporary(self) -> str:
        return f"npb_{next(self.owner.numbers)}"

    def named(self, value: ast.expr, place: ast.stmt) -> tuple[list[ast.stmt], ast.expr]:
        """A statement that evaluates `value` once, and the name that it binds."""
        name = self.temporary()
        return [_assign(ast.Name(name, ast.Store()), value, place)], _parse(name, place)

    def assign(self, target: ast.expr, value: ast.expr, place: ast.stmt) -> list[ast.stmt]:
        if not isinstance(target, ast.Tuple | ast.List):
            return [_assign(target, value, place)]
        steps: list[ast.stmt] = []
        count = len(target.elts)
        if isinstance(value, ast.Tuple) and len(value.elts) == count:
            parts = list(value.elts)
            if used_names([target]) & used_names([value]) or len(bound_names([target])) < count:
                for position, part in enumerate(parts):
                    evaluate, parts[position] = self.named(part, place)
                    steps += evaluate
        elif split := _even_split(value, count):
            steps, whole = self.named(split[0], place)
            parts = [_parse(_section(ast.unparse(whole), split[1], k, count), place) for k in range(count)]
        else:
            if not isinstance(value, ast.Name | ast.Attribute) or used_names([target]) & used_names([value]):
                steps, value = self.named(value, place)
            parts = [_parse(f"({ast.unparse(value)})[{k}]", place) for k in range(count)]
        pairs = zip(target.elts, parts, strict=True)
        return steps + [step for element, part in pairs for step in self.assign(element, part, place)]

    def loop(self, node: ast.For) -> list[ast.stmt]:
        node.iter = self.visit(node.iter)
        node.body = self.block(node.body)
        changed = bound_names([node.target, *node.body])
        if _calls(node.iter, "range") and not bound_names([node.target]) & bound_names(node.body):
            return [node]
        steps: list[ast.stmt] = []
        counter = self.temporary()

        def walk(sequence: ast.expr, at: str) -> tuple[str, str]:
            """Text for the length of an iterable and for its item at a position."""
            arguments = getattr(sequence, "args", [])
            if _calls(sequence, "zip"):
                lengths, items = zip(*(walk(argument, at) for argument in arguments), strict=True)
                return f"min({', '.join(lengths)}, {lengths[0]})", f"({', '.join(items)},)"
            if _calls(sequence, "enumerate") and len(arguments) == 1 and not getattr(sequence, "keywords", 0):
                length, item = walk(arguments[0], at)
                return length, f"({at}, {item})"
            if _calls(sequence, "reversed"):
                length, item = walk(arguments[0], f"{at}_back")
                return length, item.replace(f"{at}_back", f"({length} - 1 - {at})")
            if _calls(sequence, "range"):
                texts = [hold(argument) for argument in arguments]
                start, stop, step = [*(["0"] if len(texts) == 1 else []), *texts, "1"][:3]
                return f"len(range({start}, {stop}, {step}))", f"({start} + {at} * {step})"
            name = hold(sequence)
            return f"len({name})", f"{name}[{at}]"

        def hold(value: ast.expr) -> str:
            if not isinstance(value, ast.Name) or value.id in changed:
                evaluate, value = self.named(value, node)
                steps.extend(evaluate)
            return ast.unparse(value)

        length, item = walk(node.iter, counter)
        node.body[:0] = self.assign(node.target, _parse(item, node), node)
        node.target, node.iter = ast.Name(counter, ast.Store()), _parse(f"range({length})", node)
        return [*steps, node]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.values:
            return _parse(ast.unparse(self.values[node.id]), node)
        if node.id in self.local or node.id not in self.program.constants:
            return node
        if f"npb_{node.id}" in self.owner.arrays:
            return _parse(f"npb_{node.id}", node)
        text = literal(self.program.constants[node.id])
        if text is None:
            raise self.program.refusal(node, f"the constant {node.id} is not an array, a number or a tuple")
        return _parse(text, node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = ast.unparse(node.func)
        if name in self.local or name not in self.program.functions:
            return node
        if any(isinstance(argument, ast.Starred) for argument in node.args) or not all(
            k.arg for k in node.keywords
        ):
            raise self.program.refusal(node, "* arguments cannot be translated")
        signature = _signature(self.program.functions[name])
        call = signature.bind(*node.args, **{str(keyword.arg): keyword.value for keyword in node.keywords})
        call.apply_defaults()
        given = {
            key: self.visit(copy.deepcopy(value)) if value is signature.parameters[key].default else value
            for key, value in call.arguments.items()
        }
        fixed = {key: value for key, value in given.items() if not used_names([value])}
        node.func = _parse(self.owner.specialise(name, fixed), node)
        node.args = [value for key, value in given.items() if key not in fixed]
        node.args += [_parse(array, node) for array in self.owner.arrays]
        node.keywords = []
        return node


def _signature(function: ast.FunctionDef) -> inspect.Signature:
    """With the nodes of the defaults as defaults."""
    arguments, kinds = function.args, inspect.Parameter
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [kinds.empty] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    parameters = [
        kinds(argument.arg, kinds.POSITIONAL_OR_KEYWORD, default=default)
        for argument, default in zip(positional, defaults, strict=True)
    ] + [
        kinds(argument.arg, kinds.KEYWORD_ONLY, default=default or kinds.empty)
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    ]
    return inspect.Signature(parameters)


def _even_split(value: ast.expr, count: int) -> tuple[ast.expr, int] | None:
    """The array and axis of `np.split(array, count, axis)`."""
    if not (isinstance(value, ast.Call) and _calls(value, "np.split") and len(value.args) > 1):
        return None
    axes = [*value.args[2:], *(keyword.value for keyword in value.keywords), ast.Constant(0)]
    if ast.unparse(value.args[1]) != str(count) or used_names(axes):
        return None
    return value.args[0], ast.literal_eval(axes[0])


def _section(array: str, axis: int, position: int, count: int) -> str:
    size = f"({array}.shape[{axis}] // {count})"
    part = f"{position} * {size}:{position + 1} * {size}"
    return f"{array}[{':, ' * axis}{part}]" if axis >= 0 else f"{array}[..., {part}{', :' * (-axis - 1)}]"


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == name


def _parse(text: str, place: ast.AST) -> ast.expr:
    node = ast.parse(text, mode="eval").body
    for child in ast.walk(node):
        ast.copy_location(child, place)
    return node


def _assign(target: ast.expr, value: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], copy.deepcopy(value)), place)
