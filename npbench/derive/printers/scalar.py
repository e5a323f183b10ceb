"""What the printers of loop nests share: scalar arithmetic for a compiler that widens narrow numbers, as C does.

The text of an expression has exactly its dtype. Only what `loosely` gives may be a wider integer.
"""

from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import ATOM, NOT, UNARY, Code, call, infix, within

WIDE = (build.BOOL, build.INT, build.FLOAT, build.COMPLEX)
# The low bits of their result depend on the low bits of their operands alone.
_MODULAR = ("add", "subtract", "multiply", "negative", "invert", "bitwise_and", "bitwise_or", "bitwise_xor")
_PROMOTING = ("add", "subtract", "multiply", "divide", *build.COMPARISONS)
_LOGICAL = {"logical_and": "&", "logical_or": "|", "logical_xor": "^"}
_SUPPORT = {
    "left_shift": '''\
def _left_shift(value, count):
    """As in NumPy, a long shift leaves nothing."""
    return value << count if 0 <= count < 64 else value ^ value''',
    "right_shift": '''\
def _right_shift(value, count):
    """As in NumPy, a long shift leaves only the sign."""
    return value >> count if 0 <= count < 64 else value >> 32 >> 32''',
}


def refuse_odd_dtypes(program: n.Program, title: str) -> None:
    for function in program.functions:
        parts: list[tuple[n.Place, Any]] = [(function.place, (function.params, function.results))]
        parts += [(one.place, walk.own_parts(one)) for one in walk.find(function.body, n.Stmt)]
        for place, part in parts:
            for expr in walk.find(part, n.Expr):
                if expr.dtype.char in "egG":
                    raise place.refusal(f"{title} has no {expr.dtype}; use float32 or float64")


def widened(expr: n.Expr) -> n.Expr | None:
    """The operand, if this is a conversion that loses nothing, or no more than an integer does as a float64."""
    if isinstance(expr, n.Map) and expr.op == "astype" and expr.dtype in WIDE:
        inner = expr.args[0]
        if np.can_cast(inner.dtype, expr.dtype) and inner.dtype.kind != "b":
            return inner if expr.dtype != build.COMPLEX or inner.dtype == build.FLOAT else None
    return None


class ScalarPrinter(PortPrinter):
    #: The text of a function `_name` for each ufunc that the framework gets wrong.
    replacements = _SUPPORT

    def supporting(self, name: str, *args: str) -> str:
        """A call of one of `replacements`, which is added to the file."""
        self.support[name] = self.replacements[name]
        return call(f"_{name}", *args)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        return text if value.ndim or value.type.weak else call(self.dtype(value.dtype), text)

    def print_Const(self, node: n.Const) -> str:
        if node.name:
            return node.name
        text = self.number(np.asarray(node.value).item())
        return text if node.dtype in WIDE else call(self.dtype(node.dtype), text)

    def cast(self, value: n.Expr, to: n.Type) -> str:
        narrows = (
            value.dtype.kind in "iu" and to.dtype.kind in "iu" and to.dtype.itemsize <= value.dtype.itemsize
        )
        return call(self.dtype(to.dtype), self.loosely(value) if narrows else self(value))

    def print_Map(self, node: n.Map) -> str:
        if node.op == "astype":
            return self.cast(node.args[0], node.type)
        text = self.operation(node, self.operands(node))
        return text if self.is_exact(node) else call(self.dtype(node.dtype), text)

    def is_exact(self, node: n.Map) -> bool:
        """Whether the framework's own result has the node's dtype."""
        return node.dtype in WIDE or (
            node.dtype.kind in "fc" and node.op in ("add", "subtract", "multiply", "negative")
        )

    def loosely(self, expr: n.Expr) -> str:
        if isinstance(expr, n.Map) and expr.op != "astype" and expr.dtype.kind in "iu":
            return self.operation(expr, self.operands(expr))
        return self(expr)

    def operands(self, node: n.Map) -> list[str]:
        """Without the conversions that the compiler makes by itself."""
        args = list(node.args)
        if node.op in _PROMOTING:
            position = next((k for k in (1, 0) if widened(args[k]) is not None), None)
            if position is not None:
                args[position] = widened(args[position]) or args[position]
            if node.op == "divide" and (first := widened(args[0])) is not None:
                args[0] = first if first.dtype == args[1].dtype == build.INT else args[0]
        texts = [*map(self.loosely if node.op in _MODULAR and node.args == tuple(args) else self, args)]
        for position, arg in enumerate(args):
            literal = arg.args[0] if isinstance(arg, n.Map) and arg.op == "astype" else arg
            small = arg.dtype.kind in "iu" and arg.dtype.itemsize < 8 and node.op in build.OPERATORS
            if small and isinstance(literal, n.Const) and literal.dtype.kind in "iu" and not literal.name:
                texts[position] = self.number(int(literal.value))
        return texts

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, last = node.op, node.args[-1]
        known: Any = last.value if isinstance(last, n.Const) else None
        if op in _LOGICAL:
            return infix(_LOGICAL[op], *args)
        if op == "logical_not":
            return Code.at(NOT, f"not {within(NOT, args[0])}")
        if op == "power" and node.dtype.kind in "fc" and known in (0.5, 2, 3, 4):
            return call("np.sqrt", args[0]) if known == 0.5 else infix("**", args[0], str(int(known.real)))
        if op in ("left_shift", "right_shift") and not node.type.weak and known not in range(64):
            return self.supporting(op, *args)
        if op in build.OPERATORS:
            symbol = build.OPERATORS[op][0]
            return infix(symbol, *args) if len(args) == 2 else Code.at(UNARY, symbol + within(UNARY, args[0]))
        if op in ("real", "imag"):
            return f"{within(ATOM, args[0])}.{op}"
        if op in ("min", "max") or (op in ("minimum", "maximum") and node.dtype.kind in "iu"):
            return call(op[:3], *args)
        if op in build.SPECIAL_FUNCTIONS:
            return call(f"math.{op}", *args)
        return call("abs" if op == "absolute" else f"np.{op}", *args)

    def print_Store(self, node: n.Store) -> list[str]:
        """To store a number converts it."""
        value, target = node.value, self(node.target)
        text = self.loosely(value)
        if (inner := widened(value)) is not None:
            text = self(inner)
        if update := build.update_of(node.target, value):
            assert isinstance(value, n.Map)
            symbol, other = build.OPERATORS[update[0]][0], self.operands(value)[1]
            if text == infix(symbol, target, other):
                return [f"{target} {symbol}= {other}"]
        return [f"{target} = {text}"]

    def print_Independent(self, node: Independent) -> list[str]:
        return self.print_For(node)

    def print_Accumulate(self, node: Accumulate) -> list[str]:
        return self.print_Assign(node)
