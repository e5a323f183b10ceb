"""A reference as a Pythran module with its export line.

Pythran evaluates array expressions late, copies data when a variable that holds a view is bound again, and
misses some overlaps between the two sides of an assignment. So every variable here holds a whole array, a
named view is written out where it is used, and a right side that may overlap is evaluated first.
"""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.program import Program
from npbench.derive.pythran import elementwise, indexing
from npbench.derive.pythran.aliases import Aliases
from npbench.derive.pythran.expressions import Expressions
from npbench.derive.pythran.simplify import Simplified, used_names
from npbench.derive.pythran.trace import Trace, Type
from npbench.derive.pythran.values import Line, Module, Value, type_name
from npbench.errors import Unsupported

ENTRY = "kernel"


@dataclass(frozen=True)
class Port:
    text: str
    origins: dict[int, int]  # for lines of the text, the `lineno` that they came from
    passed: list[int]  # the positions of the reference's arguments that it takes
    constants: list[np.ndarray]  # what it takes after those


def translate(program: Program, arguments: list[Any]) -> Port:
    code = Simplified(program, arguments)
    constants = [np.array(constant, order="C") for constant in code.arrays.values()]
    taken = [arguments[position] for position in code.passed] + constants
    signature = ", ".join(map(export_type, taken))
    trace = Trace(code, taken)
    module = Module()
    entry = _Function(code, trace, Aliases(code, trace), module, code.entry)
    module.add(ENTRY, *entry.translate())
    header: list[Line] = [(f"#pythran export {ENTRY}({signature})", None)]
    lines = [*header, ("import math", None), ("import numpy as np", None), *module.lines]
    origins = {number: origin for number, (_, origin) in enumerate(lines, 1) if origin is not None}
    return Port("".join(f"{text}\n" for text, _ in lines), origins, code.passed, constants)


def export_type(value: Any) -> str:
    if type(value) in (bool, int, float, complex):
        return type(value).__name__
    if not np.ndim(value) and isinstance(value, np.ndarray):
        raise Unsupported("Pythran cannot take an array without axes")
    name = type_name(value.dtype).removeprefix("np.")
    axes = f"[{', '.join([':'] * value.ndim)}]" if value.ndim else ""
    # Without the order, Pythran compiles the kernel for every way to transpose its matrices.
    return f"{name}{axes}{' order(C)' if value.ndim == 2 else ''}"


class _Refusal(Unsupported):
    """One that has its line already."""


class _Function:
    def __init__(self, code: Simplified, trace: Trace, aliases: Aliases, module: Module, name: str) -> None:
        self.code, self.trace, self.aliases, self.module = code, trace, aliases, module
        self.tree = code.functions[name]
        self.expressions = Expressions(module, trace, aliases, self.call_helper)
        self.views = self.expressions.names
        self.definitions: dict[str, ast.expr] = {}  # of the views that are written out
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.parameters = [argument.arg for argument in self.tree.args.args]

    def translate(self) -> tuple[str, list[Line]]:
        return ", ".join(self.parameters), self.block(self.tree.body) or [("pass", None)]

    def block(self, statements: list[ast.stmt]) -> list[Line]:
        lines: list[Line] = []
        for node in statements:
            try:
                lines += self.statement(node)
            except _Refusal:
                raise
            except (Unsupported, TypeError) as error:
                raise _Refusal(self.code.program.describe(node, str(error))) from error
            if lines and lines[-1][0].partition(" ")[0] in ("return", "break", "continue", "raise"):
                break
        return lines

    def nested(self, header: str, node: ast.stmt, statements: list[ast.stmt]) -> list[Line]:
        body = self.block(statements) or [("pass", None)]
        return [(header, node.lineno), *((f"    {text}", origin) for text, origin in body)]

    def statement(self, node: ast.stmt) -> list[Line]:
        expressions = self.expressions
        if node in self.trace.failures:
            raise Unsupported(self.trace.failures[node])
        match node:
            case ast.If():
                test = expressions.test(node.test)
                if test in ("True", "False"):
                    return self.block(node.body if test == "True" else node.orelse)
                otherwise = self.nested("else:", node, node.orelse) if node.orelse else []
                return self.nested(f"if {test}:", node, node.body) + otherwise
            case ast.For(target=ast.Name(id=counter)):
                self.unbind(counter)
                return self.nested(f"for {counter} in {expressions.counts(node.iter)}:", node, node.body)
            case ast.While():
                return self.nested(f"while {expressions.test(node.test)}:", node, node.body)
            case ast.Assign(targets=[ast.Name(id=name)]):
                text = self.bind(name, node)
            case ast.Assign(targets=[ast.Subscript() as target]):
                text = self.store(node, target)
            case ast.AugAssign(target=ast.Name() | ast.Subscript() as target):
                text = self.store(node, target)
            case ast.Return(value=ast.expr() as value):
                text = f"return {expressions.kept(value, last_use=self.tree.name == self.code.entry)}"
            case ast.Expr(value=ast.Call(func=ast.Name(id=name)) as call) if name in self.code.functions:
                text = self.call_helper(call)
            case ast.Expr(
                value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"), args=[item])
            ):
                text = f"{name}.append({expressions.kept(item)})"
            case ast.Raise():
                text = "raise ValueError('the kernel raised an exception')"
            case ast.Return() | ast.Break() | ast.Continue():
                text = ast.unparse(node)
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                text = ""
            case _:
                raise Unsupported("this statement cannot be translated")
        return [(text, node.lineno)] if text else []

    # Names

    def bind(self, name: str, node: ast.Assign) -> str:
        kind = self.expressions.type(node.value).kind
        if kind != "array":
            # A dtype shows in the types of the results that it is used for.
            if kind == "other" and isinstance(node.value, ast.Attribute):
                return ""
            text = self.expressions.kept(node.value)
            self.unbind(name)
            return f"{name} = {text}"
        value, span = self.expressions.value(node.value), self.span(name, node)
        is_view = value.form in ("view", "strided") or value.transposes is not None
        if (
            is_view
            and (value.transposes or value).live
            and span is not None
            and self.is_steady(node.value, span)
        ):
            self.views[name], self.definitions[name] = value, node.value
            return ""
        if not (self.expressions.holds(node.value, value) or self.is_undisturbed(name, node.value, span)):
            raise Unsupported("this view of an array that is written to cannot be translated")
        self.unbind(name)
        return f"{name} = {value.whole}"

    def unbind(self, name: str) -> None:
        if self.views.pop(name, None) and name in self.parameters:
            raise Unsupported(f"{name} is a view that is written to, and is bound again")
        self.definitions.pop(name, None)

    def span(self, name: str, binding: ast.stmt) -> list[ast.stmt] | None:
        """The statements from a binding to its last use, if every use of the name follows one binding so."""
        bindings = [node for node in self.parents if isinstance(node, ast.Assign)]
        bindings = [node for node in bindings if name in self.rebound(node.targets)]
        trees = [tree for node in bindings for tree in (*node.targets, *self.followers(name, node))]
        covered = {part for tree in trees for part in ast.walk(tree)}
        uses = {node for node in self.parents if isinstance(node, ast.Name) and node.id == name}
        return self.followers(name, binding) if name not in self.parameters and uses <= covered else None

    def followers(self, name: str, binding: ast.stmt) -> list[ast.stmt]:
        parent = self.parents[binding]
        block = next(
            value for _, value in ast.iter_fields(parent) if isinstance(value, list) and binding in value
        )
        span = []
        for statement in block[block.index(binding) + 1 :]:
            if name in self.rebound([statement]):
                break
            span.append(statement)
        while span and name not in used_names(span[-1:]):
            span.pop()
        return span

    def rebound(self, trees: list[Any]) -> set[str]:
        """The names that get a new value; `+=` on an array leaves its name as it is."""
        names = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name))
        in_place = Type("other")
        return {
            name.id
            for name in names
            if isinstance(name.ctx, ast.Store) and self.trace.types.get(name, in_place).kind != "array"
        }

    def is_steady(self, view: ast.expr, span: list[ast.stmt]) -> bool:
        """Whether the expression of a view picks the same elements throughout `span`."""
        written, rebound = self.aliases.written(span), self.rebound(span)
        for node in ast.walk(view):
            if isinstance(node, ast.Name):
                if node.id in rebound:
                    return False
                if node.id in self.definitions and not self.is_steady(self.definitions[node.id], span):
                    return False
            elif isinstance(node, ast.Subscript) and self.aliases.read(node.slice) & written:
                return False
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in self.code.functions:
                return False
        return True

    def is_undisturbed(self, name: str, view: ast.expr, span: list[ast.stmt] | None) -> bool:
        """Whether a copy can stand for a view: nothing writes to it in `span`, and no one keeps it longer."""
        if span is None:
            return False
        groups = self.aliases.sources(view)
        for node in (node for statement in span for node in ast.walk(statement)):
            match node:
                case ast.Assign(targets=[ast.Name()], value=kept) | ast.Return(value=ast.expr() as kept):
                    if name in used_names([kept]) and self.aliases.sources(kept) & groups:
                        return False
                case ast.Call(func=ast.Attribute(attr="append"), args=[kept]):
                    if self.aliases.sources(kept) & groups:
                        return False
                case ast.Assign(targets=[ast.Subscript(value=base)], value=kept):
                    if self.expressions.type(base).kind == "list" and self.aliases.sources(kept) & groups:
                        return False
        match span[-1:]:  # A store reads its right side before it writes.
            case [ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, value=value)]:
                if name not in used_names([target]):
                    return not self.aliases.written([*span[:-1], value]) & groups
        return not self.aliases.written(span) & groups

    def call_helper(self, call: ast.Call) -> str:
        name = ast.unparse(call.func)
        helper = _Function(self.code, self.trace, self.aliases, self.module, name)
        written = self.aliases.written([helper.tree])
        returned = self.aliases.group((name, "return"))
        arguments = []
        for parameter, node in zip(helper.parameters, call.args, strict=True):
            groups = self.aliases.sources(node)
            parent = self.parents[call]
            if groups & written and not isinstance(parent, ast.Assign | ast.Expr | ast.Return):
                raise Unsupported(
                    "a helper that writes to its argument cannot be called inside an expression"
                )
            value = self.expressions.value(node) if groups & written else None
            if value is not None and value.live and value.form in ("view", "strided") and value.ndim:
                helper.views[parameter] = Value(parameter, value.type, value.form, live=True)
                arguments.append(value.text)
            elif self.expressions.type(node).kind == "other":
                arguments.append("0")
            else:
                arguments.append(self.expressions.kept(node, not groups & written and returned not in groups))
        defined = self.module.define(name.rpartition("__")[0], *helper.translate())
        return f"{defined}({', '.join(arguments)})"

    # Writes

    def store(self, node: ast.Assign | ast.AugAssign, target: ast.Name | ast.Subscript) -> str:
        expressions = self.expressions
        operator = node.op if isinstance(node, ast.AugAssign) else None
        if isinstance(target, ast.Subscript) and expressions.type(target.value).kind == "list":
            if operator is None and not isinstance(target.slice, ast.Slice):
                return f"{expressions.value(target).text} = {expressions.kept(node.value)}"
            if expressions.type(target).kind != "scalar":
                raise Unsupported("this update of a list cannot be translated")
        place, value = expressions.value(target).numeric(), expressions.value(node.value).numeric()
        if isinstance(target, ast.Subscript) and indexing.is_advanced(
            items := expressions.items(target.slice)
        ):
            value = expressions.ufunc(operator, place, value) if operator else value
            if self.aliases.sources(node.value) & self.aliases.sources(target.value):
                value = self.module.copy(value)
            return indexing.scatter(self.module, expressions.value(target.value), items, value)
        if not place.live:
            raise Unsupported("a write through this kind of view cannot be translated")
        if not place.ndim:
            value = expressions.ufunc(operator, place, value) if operator else value
            in_array = isinstance(target, ast.Subscript) and expressions.type(target.value).kind == "array"
            if value.ndim:
                raise Unsupported("a number that becomes an array cannot be translated")
            return f"{place.text} = {value.cast(place.dtype).text if in_array else value.text}"
        return self.store_array(node, target, place, value)

    def store_array(
        self, node: ast.Assign | ast.AugAssign, target: ast.expr, place: Value, value: Value
    ) -> str:
        operator = node.op if isinstance(node, ast.AugAssign) else None
        stretched = node in self.trace.stretched
        if value.ndim > place.ndim:
            raise Unsupported("a value with more axes than its target cannot be translated")
        if value.ndim and self.overlaps(node.value, target):
            copies = self.aliases.sources(node.value)
            value = self.module.copy(value) if copies else Value(value.whole, value.type, "whole")
        elif not value.ndim and value.form == "view":  # Pythran may keep a reference to the element.
            value = value.cast(value.dtype, force=True)
        if operator is not None:
            result = self.expressions.ufunc(operator, place, value)
            simple = isinstance(operator, ast.Add | ast.Sub | ast.Mult | ast.Div) and place.dtype.kind != "b"
            if simple and not stretched and result.dtype == place.dtype:
                symbol = elementwise.SYMBOLS[elementwise.OPERATORS[type(operator)].__name__]
                return f"{place.text} {symbol}= {value.cast(place.dtype).text}"
            value = result
        elif stretched:  # Pythran copies one block of memory to another without looking at their shapes.
            zeros = Value(f"np.zeros({place.text}.shape, {type_name(place.dtype)})", place.type, "whole")
            value = elementwise.apply(self.module, np.add, zeros, value.cast(place.dtype))
        is_variable = place.form == "whole" or place.text.isidentifier()
        return f"{place.text}{'[:]' if is_variable else ''} = {value.cast(place.dtype).text}"

    def overlaps(self, node: ast.expr, target: ast.expr) -> bool:
        """Whether writing `target` element by element may change what `node` has yet to read."""
        if self.expressions.type(node).kind != "array" or ast.unparse(node) == ast.unparse(target):
            return False
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
            return False
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            operands = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
            return any(self.overlaps(operand, target) for operand in operands)
        return bool(self.aliases.read(node) & self.aliases.sources(target))
