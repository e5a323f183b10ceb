"""Arithmetic, comparisons and logic, with NumPy's promotion and Python's rules for Python's own numbers."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.onnx.graph import BOOL, INDEX, emit
from npbench.derive.onnx.tensor import (
    LOWERINGS,
    Tensor,
    broadcast,
    broadcast_shape,
    cast,
    common_type,
    guard,
    lowers,
    python_type,
    strong,
    tensor,
    widened,
)
from npbench.errors import Unsupported

Lowering = Callable[..., Tensor]

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
# Functions whose extremes lie at the corners of their operands' ranges.
_MONOTONIC: dict[Any, Callable[..., int]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.negative: operator.neg,
    np.maximum: max,
    np.minimum: min,
}
_GROWING = (np.add, np.subtract, np.multiply, np.power, np.left_shift)


def elementwise(ufunc: np.ufunc, takes_complex: bool = False) -> Callable[[Lowering], Lowering]:
    """Register a function that gets its operands in the types that NumPy would compute in."""

    def register(compute: Lowering) -> Lowering:
        def lowering(*given: Any) -> Tensor:
            operands = [tensor(x) for x in given]
            weak = all(x.weak for x in operands)
            *types, result_type = _resolve(ufunc, operands)
            if types[0].kind == "c" and not takes_complex:
                raise Unsupported(f"np.{ufunc.__name__} of complex numbers is not translated")
            result = cast(compute(*map(cast, operands, types)), result_type)
            if result_type == INDEX and not result.ndim:
                _track_range(ufunc, operands, result)
                if weak and result.value.bounds is None and ufunc in _GROWING:
                    result = _within_64_bits(ufunc, operands, result)
            return replace(result, weak=weak)

        return lowers(ufunc)(lowering)

    return register


def _resolve(ufunc: np.ufunc, operands: list[Tensor]) -> tuple[np.dtype, ...]:
    weak = all(x.weak for x in operands)
    # A Python integer is compared by its value, even with a type that cannot hold it.
    by_value = ufunc in _COMPARISONS and all(x.dtype.kind in "iu" for x in operands)
    if weak or (by_value and all(x.dtype != np.uint64 for x in operands)):
        types: list[Any] = [INDEX if x.weak and x.dtype == np.uint64 else x.dtype for x in operands]
    else:
        types = [python_type(x.dtype) if x.weak and x.dtype != BOOL else x.dtype for x in operands]
    resolved = ufunc.resolve_dtypes((*types, None))
    if ufunc in _COMPARISONS and resolved[0] != resolved[1]:
        raise Unsupported("ONNX cannot compare signed with unsigned 64-bit integers")
    return resolved


def _track_range(ufunc: np.ufunc, operands: list[Tensor], result: Tensor) -> None:
    ranges = [x.value.bounds for x in operands]
    first, last = operands[0], operands[-1]
    if result.known is not None or any(result.value is x.value for x in operands):
        return
    corners = []
    if ufunc in _MONOTONIC and all(ranges):
        corners = [_MONOTONIC[ufunc](*ends) for ends in itertools.product(*filter(None, ranges))]
    elif ufunc is np.floor_divide and ranges[0] and last.known:
        corners = [end // last.known for end in ranges[0]]
    elif ufunc is np.remainder and ranges[1] and ranges[1][0] > 0:
        corners = [0, ranges[1][1] - 1]
    if corners and max(map(abs, corners)) < 2**63:
        result.value.bounds = (min(corners), max(corners))
    if ufunc is np.add and first.known is not None:
        first, last = last, first
    if ufunc in (np.add, np.subtract) and last.known is not None:
        base, offset = first.value.offset or (first.value, 0)
        result.value.offset = (base, _MONOTONIC[ufunc](offset, last.known))


def _within_64_bits(ufunc: np.ufunc, operands: list[Tensor], result: Tensor) -> Tensor:
    """Python's integers do not wrap round, so stop the graph where ONNX's would."""
    small = any(x.value.bounds and max(map(abs, x.value.bounds)) <= 2**40 for x in operands)
    if small and ufunc in (np.add, np.subtract):
        return result
    a, b = (cast(x, np.float64) for x in operands)
    estimate = a * tensor(2.0) ** b if ufunc is np.left_shift else LOWERINGS[ufunc](a, b)
    failed = abs(estimate) >= 2.0**63
    if ufunc is np.power:
        failed = failed | (b < 0)
    return guard(result, failed, "the result of Python's integer arithmetic here is no 64-bit integer")


def node(op: str, *operands: Tensor, dtype: Any = None, **attributes: Any) -> Tensor:
    """One broadcasting operator on real tensors as they are."""
    shape = broadcast_shape(*(x.shape for x in operands))
    return Tensor(emit(op, [x.value for x in operands], dtype or operands[-1].dtype, shape, **attributes))


def _wide(op: str, *operands: Tensor, **attributes: Any) -> Tensor:
    """An operator for which the order of unsigned 64-bit integers matters."""
    return node(op, *(x if x.dtype == np.uint64 else widened(x) for x in operands), **attributes)


def complex_of(real: Tensor, imaginary: Tensor) -> Tensor:
    if real.shape != imaginary.shape:
        real, imaginary = broadcast(real, imaginary)
    return Tensor(real.value, imaginary.value)


@lowers(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return LOWERINGS[np.nonzero](condition)
    dtype = common_type(*map(tensor, choices))
    a, b = (cast(x, dtype) for x in choices)
    if dtype.kind == "c":
        return complex_of(where(condition, a.real, b.real), where(condition, a.imag, b.imag))
    return cast(node("Where", cast(condition, BOOL), widened(a), widened(b)), dtype)


@elementwise(np.add, takes_complex=True)
def add(a: Tensor, b: Tensor) -> Tensor:
    if a.imaginary:
        return complex_of(a.real + b.real, a.imag + b.imag)
    if a.dtype == INDEX and 0 in (a.known, b.known):
        return a if b.known == 0 else b
    return node("Add", widened(a), widened(b))


@elementwise(np.subtract, takes_complex=True)
def subtract(a: Tensor, b: Tensor) -> Tensor:
    if a.imaginary:
        return complex_of(a.real - b.real, a.imag - b.imag)
    return a if b.known == 0 else node("Sub", widened(a), widened(b))


@elementwise(np.multiply, takes_complex=True)
def multiply(a: Tensor, b: Tensor) -> Tensor:
    if a.imaginary:
        return complex_of(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)
    if a.dtype == INDEX and 1 in (a.known, b.known):
        return a if b.known == 1 else b
    return node("Mul", widened(a), widened(b))


@elementwise(np.divide, takes_complex=True)
def divide(a: Tensor, b: Tensor) -> Tensor:
    if not a.imaginary:
        return node("Div", widened(a), widened(b))
    scale = maximum(abs(b.real), abs(b.imag))
    c, d = b.real / scale, b.imag / scale
    divisor = b.real * c + b.imag * d
    return complex_of((a.real * c + a.imag * d) / divisor, (a.imag * c - a.real * d) / divisor)


@elementwise(np.negative, takes_complex=True)
def negative(x: Tensor) -> Tensor:
    return complex_of(-x.real, -x.imag) if x.imaginary else node("Neg", widened(x))


@elementwise(np.conjugate, takes_complex=True)
def conjugate(x: Tensor) -> Tensor:
    return complex_of(x.real, -x.imag) if x.imaginary else x


@elementwise(np.hypot)
def hypot(a: Tensor, b: Tensor) -> Tensor:
    limits = np.finfo(a.dtype)
    scale = clip(maximum(abs(a), abs(b)), limits.tiny, limits.max)
    length = scale * node("Sqrt", widened((a / scale) ** 2 + (b / scale) ** 2))
    return where(isinf(a) | isinf(b), np.inf, length)  # even beside a NaN


@elementwise(np.absolute, takes_complex=True)
def absolute(x: Tensor) -> Tensor:
    if x.imaginary:
        return hypot(x.real, x.imag)
    return x if x.dtype.kind in "bu" else node("Abs", widened(x))


def _nonzero(b: Tensor) -> Tensor:
    """An integer divisor that cannot trap."""
    return b if b.known else b + b.equals(0)


@elementwise(np.remainder)
def remainder(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype.kind != "f":
        return _wide("Mod", a, _nonzero(b))
    rest = _wide("Mod", a, b, fmod=1)
    return where(_opposed(rest, b), rest + b, rest)


def _opposed(rest: Tensor, b: Tensor) -> Tensor:
    """Where C's remainder has the wrong sign for Python."""
    return ~rest.equals(0) & ((rest < 0) ^ (b < 0))


@elementwise(np.fmod)
def fmod(a: Tensor, b: Tensor) -> Tensor:
    return _wide("Mod", a, b, fmod=1) if a.dtype.kind == "f" else abs(a) % abs(b) * sign(a)


@elementwise(np.floor_divide)
def floor_divide(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype.kind == "f":
        rest = fmod(a, b)
        return where(b.equals(0), a / b, rint((a - rest) / b) - _opposed(rest, b))
    if a.dtype == INDEX and b.known == 1:
        return a
    a, b = (x if x.dtype == np.uint64 else cast(x, INDEX) for x in (a, b))
    quotient = node("Div", a - a % b, _nonzero(b))
    return quotient if b.known else quotient * ~b.equals(0)


maximum = elementwise(np.maximum)(lambda a, b: _wide("Max", a, b))
minimum = elementwise(np.minimum)(lambda a, b: _wide("Min", a, b))


def _comparison(op: str) -> Lowering:
    return lambda a, b: _wide(op, a, b, dtype=BOOL)


@elementwise(np.equal, takes_complex=True)
def equal(a: Tensor, b: Tensor) -> Tensor:
    if a.imaginary:
        return equal(a.real, b.real) & equal(a.imag, b.imag)
    return node("Equal", widened(a), widened(b), dtype=BOOL)


def _bitwise(op: str) -> Lowering:
    return lambda *operands: node(op if operands[0].dtype == BOOL else f"Bitwise{op}", *operands)


def _logical(op: str) -> Lowering:
    return lambda *operands: node(op, *(cast(x, BOOL) for x in operands))


def _shift(bits: Tensor, count: Tensor, direction: str) -> Tensor:
    shifted = node("BitShift", cast(bits, np.uint64), cast(count, np.uint64), direction=direction)
    return shifted if count.known is not None and count.known < 64 else shifted * (count < 64)


@elementwise(np.right_shift)
def right_shift(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype.kind == "u":
        return _shift(a, b, "RIGHT")
    # BitShift is for unsigned types, so a negative number is complemented before and after.
    flip = -cast(a < 0, a.dtype)
    return cast(_shift(a ^ flip, b, "RIGHT"), a.dtype) ^ flip


@elementwise(np.sign)
def sign(x: Tensor) -> Tensor:
    signs = cast(x > 0, x.dtype) - cast(x < 0, x.dtype)
    return where(isnan(x), x, signs) if x.dtype.kind == "f" else signs


@elementwise(np.isnan, takes_complex=True)
def isnan(x: Tensor) -> Tensor:
    if x.imaginary:
        return isnan(x.real) | isnan(x.imag)
    return node("IsNaN", x, dtype=BOOL) if x.dtype.kind == "f" else x < x


@elementwise(np.signbit)
def signbit(x: Tensor) -> Tensor:
    return (x < 0) | (1 / x < 0)


@elementwise(np.copysign)
def copysign(a: Tensor, b: Tensor) -> Tensor:
    return abs(a) * (1 - 2 * cast(signbit(b), a.dtype))


def _rounding(op: str) -> Lowering:
    return lambda x: node(op, widened(x)) if x.dtype.kind == "f" else x


floor = elementwise(np.floor)(_rounding("Floor"))
ceil = elementwise(np.ceil)(_rounding("Ceil"))
rint = elementwise(np.rint)(_rounding("Round"))
isinf = elementwise(np.isinf)(lambda x: abs(x).equals(np.inf))
isfinite = elementwise(np.isfinite, takes_complex=True)(lambda x: abs(x) < np.inf)

_SIMPLE: dict[np.ufunc, Lowering] = {
    np.less: _comparison("Less"),
    np.less_equal: _comparison("LessOrEqual"),
    np.greater: _comparison("Greater"),
    np.greater_equal: _comparison("GreaterOrEqual"),
    np.bitwise_and: _bitwise("And"),
    np.bitwise_or: _bitwise("Or"),
    np.bitwise_xor: _bitwise("Xor"),
    np.invert: _bitwise("Not"),
    np.logical_and: _logical("And"),
    np.logical_or: _logical("Or"),
    np.logical_xor: _logical("Xor"),
    np.logical_not: _logical("Not"),
    np.left_shift: lambda a, b: _shift(a, b, "LEFT"),
    np.fabs: absolute,
    np.trunc: lambda x: copysign(floor(abs(x)), x) if x.dtype.kind == "f" else x,
    np.fmax: lambda a, b: where(isnan(a) | (b > a), b, a),
    np.fmin: lambda a, b: where(isnan(a) | (b < a), b, a),
    np.heaviside: lambda x, middle: where(x.equals(0), middle, maximum(sign(x), 0)),
}
for _ufunc, _compute in _SIMPLE.items():
    elementwise(_ufunc)(_compute)
elementwise(np.not_equal, takes_complex=True)(lambda a, b: ~equal(a, b))
elementwise(np.positive, takes_complex=True)(lambda x: x)
elementwise(np.square, takes_complex=True)(lambda x: x * x)
elementwise(np.reciprocal, takes_complex=True)(lambda x: 1 / x)


@lowers(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Tensor:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    x = strong(tensor(a))
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


@lowers(np.round, np.around)
def round_to(a: Any, decimals: int = 0) -> Tensor:
    x, scale = tensor(a), 10.0 ** abs(operator.index(decimals))
    if x.dtype.kind in "iu" and decimals >= 0:
        return x
    return cast(rint(x * scale) / scale if decimals >= 0 else rint(x / scale) * scale, x.dtype)


@lowers(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Tensor:
    x, y = tensor(a), tensor(b)
    return ((abs(x - y) <= atol + rtol * abs(y)) & isfinite(y)) | x.equals(y)


@lowers(np.nan_to_num)
def nan_to_num(x: Tensor, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Tensor:
    if x.dtype.kind in "biu":
        return x
    limits = np.finfo(x.dtype)
    finite = where(x > limits.max, cast(limits.max if posinf is None else posinf, x.dtype), x)
    finite = where(x < limits.min, cast(limits.min if neginf is None else neginf, x.dtype), finite)
    return where(isnan(x), cast(nan, x.dtype), finite)


@lowers(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    result = tensor(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = where(condition, choice, result)
    return result


lowers(np.real, memory="unknown")(lambda val: tensor(val).real)
lowers(np.imag, memory="unknown")(lambda val: tensor(val).imag)
