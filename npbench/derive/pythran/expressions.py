"""Expressions, from Python's tree and NumPy's types to Pythran source text."""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.pythran import elementwise, indexing, reductions
from npbench.derive.pythran.aliases import Aliases
from npbench.derive.pythran.library import Library
from npbench.derive.pythran.simplify import literal
from npbench.derive.pythran.trace import Trace, Type
from npbench.derive.pythran.values import BOOLEAN, INTEGER, Module, Value
from npbench.errors import Unsupported

_MATH = frozenset(
    "acos asin atan atan2 ceil cos cosh erf erfc exp expm1 fabs floor gamma hypot isinf isnan lgamma log log10 "
    "log1p pow sin sinh sqrt tan tanh".split()
)
_AS_METHODS = {"T": "transpose", "real": "real", "imag": "imag"}


class Expressions:
    """Translates the expressions of one function. `names` has the variables that stand for a view."""

    def __init__(
        self, module: Module, trace: Trace, aliases: Aliases, call_helper: Callable[[ast.Call], str]
    ) -> None:
        self.module = module
        self.trace = trace
        self.aliases = aliases
        self.call_helper = call_helper
        self.names: dict[str, Value] = {}

    def type(self, node: ast.AST) -> Type:
        if node not in self.trace.types:
            raise Unsupported(f"the type of `{ast.unparse(node)}` could not be found")
        return self.trace.types[node]

    def value(self, node: ast.expr) -> Value:
        translate = getattr(self, f"visit_{type(node).__name__}", None)
        if translate is None:
            raise Unsupported(f"`{ast.unparse(node)}` cannot be translated")
        value = translate(node)
        seen = self.trace.types.get(node, value.type)
        if "array" in (seen.kind, value.type.kind) and seen != value.type:
            raise Unsupported(f"`{ast.unparse(node)}` would not have NumPy's type")
        if value.type.kind == "tuple" and value.items is None:
            items = [_stored(f"{value.text}[{k}]", item) for k, item in enumerate(value.type.items)]
            return replace(value, items=tuple(items))
        return value

    def kept(self, node: ast.expr, last_use: bool = False) -> str:
        """Text for a value that outlives its statement. Pythran must hold an array, never a recipe or a view."""
        if isinstance(node, ast.Tuple | ast.List):
            texts = "".join(f"{self.kept(element, last_use)}, " for element in node.elts)
            return f"({texts})" if isinstance(node, ast.Tuple) else f"[{texts}]"
        value = self.value(node)
        if value.type.kind == "other":
            raise Unsupported(f"`{ast.unparse(node)}` is not a value that Pythran can hold")
        if not (last_use or self.holds(node, value)):
            raise Unsupported("a view of an array that is written to cannot be kept in Pythran")
        return value.whole

    def holds(self, node: ast.expr, value: Value) -> bool:
        """Whether evaluating an array now behaves as NumPy's does later."""
        same_memory = value.type.kind != "array" or (value.live and value.form == "whole")
        return same_memory or not self.aliases.sources(node) & self.aliases.ever_written

    def ufunc(self, operator: ast.AST, *operands: Value) -> Value:
        if isinstance(operator, ast.MatMult):
            return reductions.matmul(self.module, *operands)
        if type(operator) not in elementwise.OPERATORS:
            raise Unsupported("this operator cannot be translated")
        return elementwise.apply(self.module, elementwise.OPERATORS[type(operator)], *operands)

    def test(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):
            return (
                f"({(' and ' if isinstance(node.op, ast.And) else ' or ').join(map(self.test, node.values))})"
            )
        if self.type(node).kind != "scalar":
            raise Unsupported("only a number can be a condition")
        return self.value(node).cast(BOOLEAN).text

    def counts(self, node: ast.expr) -> str:
        if not (isinstance(node, ast.Call) and ast.unparse(node.func) == "range"):
            raise Unsupported("only a range can be iterated over here")
        return f"range({', '.join(self.value(argument).index() for argument in node.args)})"

    def items(self, index: ast.expr) -> list[indexing.Item]:
        return [self.item(part) for part in (index.elts if isinstance(index, ast.Tuple) else [index])]

    def item(self, node: ast.expr) -> indexing.Item:
        if isinstance(node, ast.Slice):
            bounds = (node.lower, node.upper, node.step)
            given = [bound if bound and self.type(bound).kind != "none" else None for bound in bounds]
            return indexing.Slice(*(self.value(bound).index() if bound else "" for bound in given))
        if isinstance(node, ast.Constant) and node.value is ...:
            return ...
        return None if self.type(node).kind == "none" else self.value(node).numeric()

    def visit_Constant(self, node: ast.Constant) -> Value:
        return Value(literal(node.value) or "", Type.of(node.value))

    def visit_Name(self, node: ast.Name) -> Value:
        return self.names.get(node.id) or _stored(node.id, self.type(node))

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> Value:
        items = tuple(map(self.value, node.elts))
        texts = "".join(f"{item.whole}, " for item in items)
        return Value(
            f"({texts})" if isinstance(node, ast.Tuple) else f"[{texts}]", self.type(node), items=items
        )

    visit_List = visit_Tuple

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> Value:
        loops = ""
        for loop in node.generators:
            if not isinstance(loop.target, ast.Name) or loop.target.id in self.names:
                raise Unsupported("this comprehension cannot be translated")
            loops += f" for {loop.target.id} in {self.counts(loop.iter)}"
            loops += "".join(f" if {self.test(condition)}" for condition in loop.ifs)
        return Value(f"[{self.kept(node.elt)}{loops}]", Type("list"))

    visit_GeneratorExp = visit_ListComp

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return Value(f"(not {self.test(node.operand)})", self.type(node))
        operand = self.value(node.operand)
        if isinstance(node.op, ast.USub) and operand.type.weak:
            return Value(f"(-{operand.text})", self.type(node))
        return self.ufunc(node.op, operand)

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Add) and self.type(node).kind == "tuple":
            return _tuple((*(left.items or ()), *(right.items or ())), self.type(node))
        if isinstance(node.op, ast.Mult) and left.type.kind == "list" and left.items:
            if all(item.type.kind == "scalar" for item in left.items):
                return Value(f"({left.text} * {right.index()})", left.type)
        result = self.ufunc(node.op, left, right)
        if result.type.kind == "scalar" and result.dtype.kind == "i" and self.type(node).dtype.kind == "f":
            return self.ufunc(node.op, left.cast(self.type(node).dtype), right)  # 2 ** -1
        return result

    def visit_Compare(self, node: ast.Compare) -> Value:
        operands = [node.left, *node.comparators]
        if isinstance(node.ops[0], ast.Is | ast.IsNot) and ast.unparse(node.comparators[-1]) == "None":
            holds = (self.type(node.left).kind == "none") == isinstance(node.ops[0], ast.Is)
            return Value(str(holds), self.type(node))
        values = [self.value(operand) for operand in operands]
        if all(value.type.kind == "other" and value.text[:1] in "'\"" for value in values):
            return Value(ast.unparse(node), self.type(node))
        steps = [self.ufunc(operator, *values[k : k + 2]) for k, operator in enumerate(node.ops)]
        return (
            steps[0]
            if len(steps) == 1
            else Value(f"({' and '.join(x.text for x in steps)})", self.type(node))
        )

    def visit_BoolOp(self, node: ast.BoolOp) -> Value:
        if any(self.trace.types.get(value, self.type(node)).dtype != BOOLEAN for value in node.values):
            raise Unsupported("`and` and `or` are translated for truth values only")
        return Value(self.test(node), self.type(node))

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        result = self.type(node.body).join(self.type(node.orelse))
        first, second = (
            self.value(side).cast(result.dtype).text if result.kind == "scalar" else self.kept(side)
            for side in (node.body, node.orelse)
        )
        return _stored(f"({first} if {self.test(node.test)} else {second})", result)

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        result = self.type(node)
        if result.kind in ("none", "other"):  # np.newaxis, or a dtype, which shows in the type of a result
            return Value(ast.unparse(node), result)
        if ast.unparse(node.value) in ("np", "math"):
            return Value(
                literal(getattr(np if ast.unparse(node.value) == "np" else math, node.attr)) or "", result
            )
        base = self.value(node.value).numeric()
        if node.attr in _AS_METHODS:
            return getattr(Library(self.module, result), f"np_{_AS_METHODS[node.attr]}")(base)
        if node.attr == "ndim":
            return Value(str(base.ndim), INTEGER)
        if node.attr in ("shape", "size") and base.ndim:
            return Value(f"{base.text}.{node.attr}", result)
        raise Unsupported(f".{node.attr} has no translation for Pythran")

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        base = self.value(node.value)
        if base.type.kind == "array":
            return indexing.read(self.module, base, self.items(node.slice))
        if isinstance(node.slice, ast.Slice) and base.type.kind == "tuple":
            bounds: list[Any] = [
                x and self.value(x).constant for x in (node.slice.lower, node.slice.upper, node.slice.step)
            ]
            return _tuple((base.items or ())[slice(*bounds)], self.type(node))
        position = self.value(node.slice)
        if base.items is not None and position.number is not None:
            return base.items[position.number]
        if len({(item.dtype, item.ndim) for item in base.type.items}) > 1:
            raise Unsupported("a tuple of mixed types can be indexed only by a constant")
        return _stored(f"{base.text}[{position.index()}]", self.type(node))

    def visit_Call(self, node: ast.Call) -> Value:
        name, result = ast.unparse(node.func), self.type(node)
        if name in self.aliases.functions:
            return _stored(self.call_helper(node), result)
        if name == "len" and ast.unparse(node.args[0]).startswith("range("):
            return Value(f"len({self.counts(node.args[0])})", result)
        operands = list(node.args)
        root, *path = name.split(".")
        if isinstance(node.func, ast.Attribute) and not (
            root in ("np", "math") and "".join(path).isidentifier()
        ):
            operands.insert(0, node.func.value)
            root, path = "np", [node.func.attr]
        values = [self.value(operand) for operand in operands]
        if path[-1:] in (["reshape"], ["ravel"]) and operands[0] in self.trace.scattered:
            values[0] = replace(values[0], live=False)  # NumPy copies it.
        keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        function = getattr(np, path[0], None) if root == "np" and len(path) == 1 else None
        library = Library(self.module, result)
        method = getattr(library, "_".join(["np", *path]), None) if root == "np" else None
        if method is not None:
            try:
                inspect.signature(method).bind(*values, **keywords)
            except TypeError as error:
                raise Unsupported(f"{path[-1]} has no translation with these arguments ({error})") from None
            return method(*values, **keywords)
        if not keywords:
            if isinstance(function, np.ufunc) and len(values) == function.nin:
                value = elementwise.apply(self.module, function, *values)
                return replace(value, type=replace(value.type, weak=False))
            if isinstance(function, type) and issubclass(function, np.generic) and len(values) == 1:
                return library.np_array(values[0])
            if (scalar := self.scalar_call(name, values, result)) is not None:
                return scalar
        raise Unsupported(f"{'.'.join([root, *path])} has no translation for Pythran")

    def scalar_call(self, name: str, values: list[Value], result: Type) -> Value | None:
        """Python's own functions."""
        kinds = {value.type.kind for value in values}
        if name == "abs":
            return elementwise.apply(self.module, np.absolute, *values)
        if name == "len" and kinds <= {"array", "list", "tuple"}:
            return Value(f"len({values[0].text})", result)
        if name in ("int", "float", "bool") and kinds == {"scalar"}:
            return Value(values[0].cast(result.dtype, force=True).text, result)
        if name in ("min", "max") and kinds == {"scalar"}:
            joined = values[0].type
            for value in values:
                joined = joined.join(value.type)
            return Value(f"{name}({', '.join(value.cast(joined.dtype).text for value in values)})", joined)
        if (
            name in ("min", "max", "sum")
            and kinds == {"list"}
            and len(values) == 1
            and result.kind == "scalar"
        ):
            return Value(f"{name}({values[0].text})", result).cast(result.dtype, force=True)
        if name.removeprefix("math.") in _MATH and "." in name and kinds == {"scalar"}:
            texts = ", ".join(value.cast(np.dtype(np.float64)).text for value in values)
            return Value(Value(f"{name}({texts})", result).cast(result.dtype, force=True).text, result)
        return None


def _stored(text: str, value: Type) -> Value:
    """What a variable, a container or a helper holds."""
    return Value(text, value, "whole", live=True)


def _tuple(items: tuple[Value, ...], result: Type) -> Value:
    if any(item.type.kind == "array" for item in items):
        raise Unsupported("joining or slicing tuples of arrays cannot be translated")
    return Value(f"({''.join(f'{item.text}, ' for item in items)})", result, items=items)
