"""Making expressions with the types that NumPy would give them."""

import dataclasses
import enum
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ONE, OPERATIONS, Apply, Atom, Extent, Size, Symbol, apply

E = TypeVar("E", bound=n.Expr)
BOOL, INT, FLOAT, COMPLEX = map(np.dtype, (bool, np.int64, np.float64, np.complex128))
#: Python's operator for a ufunc. It is what is meant where all operands are Python numbers.
OPERATORS: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": ("+", operator.add),
    "subtract": ("-", operator.sub),
    "multiply": ("*", operator.mul),
    "divide": ("/", operator.truediv),
    "floor_divide": ("//", operator.floordiv),
    "remainder": ("%", operator.mod),
    "power": ("**", operator.pow),
    "left_shift": ("<<", operator.lshift),
    "right_shift": (">>", operator.rshift),
    "bitwise_and": ("&", operator.and_),
    "bitwise_or": ("|", operator.or_),
    "bitwise_xor": ("^", operator.xor),
    "less": ("<", operator.lt),
    "less_equal": ("<=", operator.le),
    "greater": (">", operator.gt),
    "greater_equal": (">=", operator.ge),
    "equal": ("==", operator.eq),
    "not_equal": ("!=", operator.ne),
    "negative": ("-", operator.neg),
    "positive": ("+", operator.pos),
    "invert": ("~", operator.invert),
}
COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
SPECIAL_FUNCTIONS = ("erf", "erfc", "gamma", "lgamma")
_PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def const(value: Any, name: str = "") -> n.Const:
    """A Python number or a NumPy scalar."""
    value = value.value if isinstance(value, enum.Enum) else value
    weak = not isinstance(value, np.generic)
    dtype = np.dtype(type(value))
    if weak and dtype == INT and value >= 2**63:
        dtype = np.dtype(np.uint64)
    size = Size.of(int(value)) if dtype.kind in "iu" else None
    return n.Const(value, name, type=n.Type(dtype, (), weak, size))


def retyped(expr: E, **changes: Any) -> E:
    return dataclasses.replace(expr, type=dataclasses.replace(expr.type, **changes))


def integer(name: str, low: Size | None = None, high: Size | None = None) -> n.Var:
    """A variable that holds a Python integer."""
    return n.Var(name, type=n.Type(INT, (), True, Size.of(Symbol(name, low, high))))


def from_size(size: Size | int) -> n.Expr:
    """The expression that computes a size."""
    total: n.Expr | None = None
    for factors, c in Size.of(size).ordered():
        parts: list[n.Expr] = [const(c if total is None else abs(c))]
        term = functools.reduce(lambda a, b: python("multiply", a, b), [*parts, *map(_from_atom, factors)])
        total = term if total is None else python("subtract" if c < 0 else "add", total, term)
    return const(0) if total is None else retyped(total, value=Size.of(size))


def _from_atom(atom: Atom) -> n.Expr:
    known = n.Type(INT, (), True, Size.of(atom))
    match atom:
        case Symbol(name):
            return n.Var(name, type=known)
        case Extent(name, axis):
            return n.Dim(name, axis, type=known)
        case Apply("wrap", left, right):
            negative = python("less", from_size(left), const(0))
            return n.Choose(negative, from_size(left + right), from_size(left), type=known)
    return python(atom.op, from_size(atom.left), from_size(atom.right))


def length(array: n.Expr, axis: int) -> n.Expr:
    """The length of an axis, in the words of the variable if there is one."""
    if isinstance(array, n.Var) and not array.shape[axis].is_constant:
        return n.Dim(array.name, axis % array.ndim, type=n.Type(INT, (), True, array.shape[axis]))
    return from_size(array.shape[axis])


def promote(*types: n.Type) -> np.dtype[Any]:
    return np.result_type(*(_PYTHON_TYPES[one.dtype.kind]() if one.weak else one.dtype for one in types))


def broadcast_shape(*shapes: Sequence[Size]) -> tuple[Size, ...]:
    """For shapes that are known to fit."""
    rank = max(map(len, shapes))
    columns = zip(*([ONE] * (rank - len(shape)) + list(shape) for shape in shapes), strict=True)
    return tuple(next((size for size in column if size != 1), ONE) for column in columns)


def ufunc(op: str, *args: n.Expr) -> n.Expr:
    """Any operation of `Map` but `astype`, as NumPy does it. NumPy's `TypeError` says that it has no such loop."""
    types = [arg.type for arg in args]
    if op == "where":
        result = promote(*types[1:])
        dtypes = [BOOL, result, result]
    elif op in ("min", "max"):
        dtypes = [result := promote(*types)] * 2
    elif op in ("real", "imag"):
        dtypes, result = [args[0].dtype], np.zeros(0, args[0].dtype).real.dtype
    elif op in SPECIAL_FUNCTIONS:
        dtypes = [result := args[0].dtype if args[0].dtype == np.float32 else FLOAT]
    else:
        given = [
            _PYTHON_TYPES[one.dtype.kind] if one.weak and one.dtype != BOOL else one.dtype for one in types
        ]
        if all(one.weak for one in types):
            given = [one.dtype for one in types]
        *dtypes, result = getattr(np, op).resolve_dtypes((*given, None))
        if op in COMPARISONS and dtypes[0].kind in "iu" and not all(map(_fits, args, dtypes)):
            dtypes = [INT, INT]  # NumPy compares with a Python integer exactly, however large.
    shape = broadcast_shape(*(arg.shape for arg in args))
    value = _value(op, args) if result.kind == "i" and result.itemsize >= 4 and not shape else None
    return n.Map(op, args, tuple(dtypes), type=n.Type(result, shape, False, value))


def _fits(arg: n.Expr, dtype: np.dtype[Any]) -> bool:
    if not arg.type.weak or dtype.itemsize == 8 or arg.dtype == BOOL:
        return True
    return isinstance(arg, n.Const) and np.iinfo(dtype).min <= arg.value <= np.iinfo(dtype).max


def _value(op: str, args: Sequence[n.Expr]) -> Size | None:
    sizes = [arg.type.value for arg in args if arg.type.value is not None]
    if len(sizes) < len(args):
        return None
    if op in ("add", "subtract", "multiply", "negative", "positive"):
        found: Size = OPERATORS[op][1](*sizes)
        return found if len(found.terms) <= 16 else None  # The rest is arithmetic, and no one's index.
    if (name := op.removesuffix("imum")) in OPERATIONS:
        return apply(name, *sizes)
    if op == "absolute":
        return apply("max", sizes[0], -sizes[0])
    if (
        op in OPERATORS
        and all(size.is_constant and 0 <= size.offset for size in sizes)
        and sizes[-1].offset < 65
    ):
        return Size.of(OPERATORS[op][1](*(size.constant for size in sizes)))
    return sizes[0] * sizes[0] if op == "power" and sizes[1] == 2 else None


def python(op: str, *args: n.Expr) -> n.Expr:
    """An operator or a built-in: NumPy's ufunc, unless all operands are Python numbers."""
    if not all(arg.type.weak for arg in args):
        # A float64 is a Python float too, so a Python complex on its left does the arithmetic itself.
        is_pythons = args[0].type.weak and args[0].dtype == COMPLEX and args[-1].dtype == FLOAT
        return retyped(ufunc(op, *args), weak=is_pythons and not args[-1].ndim)
    if op in OPERATORS and op not in COMPARISONS and not op.startswith("bitwise"):
        args = tuple(cast(arg, INT, weak=True) if arg.dtype == BOOL else arg for arg in args)
    if all(arg.dtype.kind in "iu" for arg in args):
        if op == "power" and args[1].type.value is not None and (args[1].type.value.constant or 0) < 0:
            args = (cast(args[0], FLOAT, weak=True), args[1])
        elif op in ("add", "subtract", "multiply") and (simple := _without_identity(op, *args)) is not None:
            return simple
        elif len({arg.dtype for arg in args}) > 1:  # NumPy would take int64 and uint64 to float64.
            args = tuple(cast(arg, np.dtype(np.uint64), weak=True) for arg in args)
    return retyped(ufunc(op, *args), weak=True)


def _without_identity(op: str, left: n.Expr, right: n.Expr) -> n.Expr | None:
    a, b = (side.value if isinstance(side, n.Const) and not side.name else None for side in (left, right))
    if b == (op == "multiply"):
        return left
    if a == (op == "multiply") and op != "subtract":
        return right
    if op == "multiply" and a == -1:
        return python("negative", right)
    if op != "multiply" and b is not None and b < 0:
        return python("add" if op == "subtract" else "subtract", left, const(-b))
    return None


def cast(expr: n.Expr, dtype: np.dtype[Any], weak: bool = False) -> n.Expr:
    """`expr` in this dtype; itself if it has it already."""
    if expr.dtype == dtype and expr.type.weak == weak:
        return expr
    is_plain = isinstance(expr, n.Const) and not expr.name
    if (
        isinstance(expr, n.Const)
        and is_plain
        and (np.can_cast(expr.dtype, dtype, "same_kind") or expr.value in (0, 1) and expr.dtype.kind != "c")
    ):
        value = np.asarray(expr.value).astype(dtype)[()]
        return const(value.item() if weak and dtype != np.uint64 else value)
    exact = expr.dtype.kind in "iu" and dtype.kind == "i" and dtype.itemsize >= 4
    kind = n.Type(dtype, expr.shape, weak, expr.type.value if exact else None)
    return n.Map("astype", (expr,), (dtype,), type=kind)


def truth(expr: n.Expr) -> n.Expr:
    return expr if expr.dtype == BOOL else python("not_equal", expr, const(0))


def negation(test: n.Expr) -> n.Expr:
    if isinstance(test, n.Const):
        return const(not test.value)
    if isinstance(test, n.Map) and test.op == "logical_not" and test.args[0].dtype == BOOL:
        return test.args[0]
    return retyped(ufunc("logical_not", test), weak=not test.ndim)


def both(left: n.Expr, right: n.Expr) -> n.Expr:
    return n.Choose(left, right, const(False), type=n.Type(BOOL, (), True))


def either(left: n.Expr, right: n.Expr) -> n.Expr:
    return n.Choose(left, const(True), right, type=n.Type(BOOL, (), True))


def element(array: n.Expr, *positions: Size) -> n.Expr:
    """`array[i, j]` on its first axes, for positions that are not negative."""
    if not positions:
        return array
    items = [n.At(from_size(position), position) for position in positions]
    rest = array.shape[len(positions) :]
    return n.Index(array, (*items, *[n.Span()] * len(rest)), type=n.Type(array.dtype, rest))


def allocate(shape: Sequence[Size], dtype: np.dtype[Any], fill: n.Expr | None = None) -> n.Expr:
    filled = None if fill is None else cast(fill, dtype)
    return n.Allocate(tuple(map(from_size, shape)), filled, type=n.Type(dtype, tuple(shape)))


def transpose(array: n.Expr, axes: Sequence[int]) -> n.Expr:
    if isinstance(array, n.Transpose):
        axes, array = [array.axes[axis] for axis in axes], array.array
    if list(axes) == list(range(array.ndim)):
        return array
    return n.Transpose(
        array, tuple(axes), type=n.Type(array.dtype, tuple(array.shape[axis] for axis in axes))
    )


def reduce(op: str, array: n.Expr, axes: Sequence[int], keepdims: bool = False) -> n.Expr:
    dtype = getattr(np, op)(np.ones(1, array.dtype)).dtype
    shape = [
        ONE if axis in axes else size for axis, size in enumerate(array.shape) if keepdims or axis not in axes
    ]
    return n.Reduce(op, array, tuple(sorted(axes)), keepdims, type=n.Type(dtype, tuple(shape)))


def update_of(target: n.Expr, value: n.Expr) -> tuple[str, n.Expr] | None:
    """The ufunc and the other operand, if assigning `value` can be written as in `target += other`."""
    if isinstance(value, n.Map) and len(value.args) == 2 and value.args[0] == target:
        if value.op in OPERATORS and value.op not in COMPARISONS:
            return value.op, value.args[1]
    return None
