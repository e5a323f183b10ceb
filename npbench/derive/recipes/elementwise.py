"""Functions of single elements that few frameworks have, and the methods of ufuncs."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.arranging import with_length
from npbench.derive.recipes.table import Array, DType, Operand, Static, insist, recipe, static
from npbench.errors import Unsupported


def _floats(*operands: Any) -> list[Array]:
    """In the dtype that a ufunc for floats would compute in."""
    kind = np.hypot(operands[0], operands[-1]).dtype
    return [np.asarray(one, kind) for one in operands]


@recipe("deg2rad", "radians")
def deg2rad(x: Operand) -> Array:
    return _floats(x)[0] * (math.pi / 180)


@recipe("rad2deg", "degrees")
def rad2deg(x: Operand) -> Array:
    return _floats(x)[0] * (180 / math.pi)


@recipe()
def logaddexp(x1: Operand, x2: Operand) -> Array:
    a, b = _floats(x1, x2)
    return np.maximum(a, b) + np.log1p(np.exp(np.where(a == b, 0, -np.abs(a - b))))


@recipe()
def logaddexp2(x1: Operand, x2: Operand) -> Array:
    a, b = _floats(x1, x2)
    return np.maximum(a, b) + np.log1p(2 ** np.where(a == b, 0, -np.abs(a - b))) / math.log(2)


@recipe()
def heaviside(x1: Operand, x2: Operand) -> Array:
    x, at_zero = _floats(x1, x2)
    return np.where(x == 0, at_zero, np.where(x > 0, 1, np.where(x < 0, 0, x)))


@recipe("divmod")
def divmod_(x1: Operand, x2: Operand) -> tuple[Array, Array]:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)


@recipe()
def modf(x: Operand) -> tuple[Array, Array]:
    [x] = _floats(x)
    whole = np.trunc(x)
    return np.copysign(np.where(np.isinf(x), 0, x - whole), x), whole


@recipe(helper=True)
def frexp(x: Operand) -> tuple[Array, Array]:
    [x] = _floats(x)
    guess = np.floor(np.log2(np.abs(np.where(np.isfinite(x) & (x != 0), x, 0.5)))).astype(np.int32) + 1
    # The logarithm may round across a power of two.
    size = np.abs(np.ldexp(x, -guess))
    exponent = guess + ((size >= 1) & np.isfinite(x)) - ((size < 0.5) & (x != 0))
    return np.ldexp(x, -exponent), exponent


@recipe()
def ldexp(x1: Operand, x2: Array) -> Array:
    [x] = _floats(x1)
    # In three factors, since the whole power of two may lie outside the range of floats.
    exponent = np.clip(x2.astype(float), -2200, 2200)
    third = np.trunc(exponent / 3)
    return (x * 2**third * 2**third * 2 ** (exponent - 2 * third)).astype(x.dtype, copy=False)


@recipe()
def float_power(x1: Array, x2: Array) -> Array:
    kind = np.result_type(x1, x2, np.float64)
    return x1.astype(kind, copy=False) ** x2.astype(kind, copy=False)


@recipe()
def fmax(x1: Operand, x2: Operand) -> Array:
    return np.where(np.greater_equal(x1, x2) | np.not_equal(x2, x2), x1, x2)


@recipe()
def fmin(x1: Operand, x2: Operand) -> Array:
    return np.where(np.less_equal(x1, x2) | np.not_equal(x2, x2), x1, x2)


@recipe(helper=True)
def cbrt(x: Operand) -> Array:
    [x] = _floats(x)
    root = np.copysign(np.abs(x) ** (1 / 3), x)
    # One of Newton's steps removes the error of 1 / 3, so that a cube gives its root exactly.
    return np.where(np.isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x)


@recipe(helper=True)
def gcd(x1: Operand, x2: Operand) -> Array:
    kind = np.add(x1, x2).dtype
    a, b = np.broadcast_arrays(np.asarray(x1, kind), np.asarray(x2, kind))
    a, b = np.abs(a), np.abs(b)
    while np.any(b != 0):
        a, b = np.where(b != 0, b, a), a % np.where(b != 0, b, 1)
    return a


@recipe()
def lcm(x1: Operand, x2: Operand) -> Array:
    divisor = np.gcd(x1, x2)
    return np.abs(np.multiply(np.floor_divide(x1, np.maximum(divisor, 1)), x2))


@recipe(helper=True)
def bitwise_count(x: Array) -> Array:
    bits = np.abs(x).astype(np.uint64)
    bits = bits - ((bits >> 1) & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F
    return ((bits * 0x0101010101010101) >> 56).astype(np.uint8)


@recipe()
def packbits(a: Array, axis: Static = None, bitorder: Static = "big") -> Array:
    bits = (a.ravel() if axis is None else np.moveaxis(a, axis, -1)) != 0
    count = (bits.shape[-1] + 7) // 8
    padded = np.zeros((*bits.shape[:-1], 8 * count), np.uint8)
    padded[..., : bits.shape[-1]] = bits
    packed = (padded.reshape(*bits.shape[:-1], count, 8) << _shifts(bitorder)).sum(-1, np.uint8)
    return np.moveaxis(packed, -1, axis or 0)


@recipe()
def unpackbits(a: Array, axis: Static = None, count: Any = None, bitorder: Static = "big") -> Array:
    packed = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
    bits = ((packed[..., None] >> _shifts(bitorder)) & 1).reshape(*packed.shape[:-1], 8 * packed.shape[-1])
    if count is not None and not static(count <= bits.shape[-1]):
        raise Unsupported("a count beyond the bits is not supported; use np.pad")
    return np.moveaxis(bits[..., :count], -1, axis or 0)


def _shifts(bitorder: str) -> Array:
    return (7 - np.arange(8) if bitorder == "big" else np.arange(8)).astype(np.uint8)


@recipe("round", "around")
def round_(a: Array, decimals: Static = 0) -> Array:
    if a.dtype.kind == "c":
        return np.round(a.real, decimals) + 1j * np.round(a.imag, decimals)
    if a.dtype.kind in "iu" and decimals >= 0:
        return a.copy()
    if decimals == 0:
        return np.rint(a)
    scale = 10.0 ** abs(decimals)
    return (
        np.rint(a * scale) / scale
        if decimals > 0
        else (np.rint(a / scale) * scale).astype(a.dtype, copy=False)
    )


@recipe()
def fix(x: Array) -> Array:
    return np.trunc(x)


@recipe()
def sinc(x: Array) -> Array:
    angle = np.pi * np.where(x == 0, 1e-20 if x.dtype != np.float16 else 1e-4, x)
    return np.sin(angle) / angle


@recipe(helper=True)
def i0(x: Array) -> Array:
    # The terms of the power series are positive, so it is accurate however many it takes.
    quarter = x.astype(float) ** 2 / 4
    term, total, k = np.ones(x.shape), np.ones(x.shape), 1
    while np.any(term > 1e-17 * total):
        term = term * (quarter / (k * k))
        total = total + term
        k += 1
    return total.astype(np.result_type(x, 1.0), copy=False)


@recipe()
def angle(z: Array, deg: Static = False) -> Array:
    turn = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return turn * (180 / math.pi) if deg else turn


@recipe()
def isposinf(x: Array) -> Array:
    return x == np.inf


@recipe()
def isneginf(x: Array) -> Array:
    return x == -np.inf


@recipe()
def iscomplex(x: Array) -> Array:
    return x.imag != 0


@recipe()
def isreal(x: Array) -> Array:
    return x.imag == 0


@recipe()
def isclose(a: Operand, b: Operand, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Static = False) -> Array:
    b = b * 1.0 if np.result_type(b).kind in "biu" else b
    close = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return close | (a != a) & (b != b) if equal_nan else close


@recipe()
def allclose(a: Operand, b: Operand, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Static = False) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


@recipe()
def array_equal(a1: Array, a2: Array, equal_nan: Static = False) -> Any:
    if a1.shape != a2.shape:
        return False
    return bool(np.all((a1 == a2) | (a1 != a1) & (a2 != a2) if equal_nan else a1 == a2))


@recipe()
def array_equiv(a1: Array, a2: Array) -> Any:
    return bool(np.all(a1 == a2))


# Methods of ufuncs, and the like


@recipe("ufunc.outer")
def outer(function: Any, A: Array, B: Array, **options: Any) -> Array:
    return function(A[(...,) + (None,) * B.ndim], B, **options)


@recipe("ufunc.reduce")
def reduce(
    function: Any,
    array: Array,
    axis: Static = 0,
    dtype: DType = None,
    *,
    keepdims: Static = False,
    initial: Any = None,
) -> Array:
    if isinstance(axis, tuple):
        raise Unsupported(f"np.{function.__name__}.reduce is supported on one axis; reduce each in turn")
    items = array.ravel() if axis is None else np.moveaxis(array, axis, 0)
    kind = function(items, items).dtype if dtype is None else dtype
    start = function.identity if initial is None else initial
    if start is None:
        total = items[0].astype(kind)
    else:
        total = np.full(items.shape[1:], np.asarray(start).astype(kind))
    for place in range(int(start is None), len(items)):
        total = function(total, items[place].astype(kind, copy=False))
    return np.expand_dims(total, tuple(range(array.ndim)) if axis is None else axis) if keepdims else total


@recipe("ufunc.accumulate")
def accumulate(function: Any, array: Array, axis: Static = 0, dtype: DType = None) -> Array:
    totals = array.astype(function(array, array).dtype if dtype is None else dtype)
    items = np.moveaxis(totals, axis, 0)
    for place in range(1, len(items)):
        items[place] = function(items[place - 1], items[place])
    return totals


@recipe("ufunc.reduceat")
def reduceat(function: Any, array: Array, indices: Array, axis: Static = 0, dtype: DType = None) -> Array:
    items = np.moveaxis(array, axis, 0)
    totals = items[indices].astype(function.reduce(items, 0, dtype).dtype, copy=False)
    for part in range(len(indices)):
        end = indices[part + 1] if part + 1 < len(indices) else len(items)
        for place in range(indices[part] + 1, end):
            totals[part] = function(totals[part], items[place])
    return np.moveaxis(totals, 0, axis)


@recipe()
def apply_along_axis(func1d: Any, axis: Static, arr: Array, *args: Any, **kwargs: Any) -> Array:
    axis = axis % arr.ndim
    others = with_length(arr.shape, axis)
    lines = np.moveaxis(arr, axis, -1)
    found = _each(lines, lambda line: func1d(line, *args, **kwargs))
    new = list(range(len(others), found.ndim))
    return np.moveaxis(found, new, [axis + place for place in range(len(new))])


def _each(lines: Array, function: Any) -> Array:
    if lines.ndim == 1:
        return np.asarray(function(lines))
    return np.array([_each(part, function) for part in lines])


@recipe()
def apply_over_axes(func: Any, a: Array, axes: Static) -> Array:
    for axis in [axes] if isinstance(axes, int) else axes:
        found = func(a, axis % a.ndim)
        a = found if found.ndim == a.ndim else np.expand_dims(found, axis % a.ndim)
    return a


@recipe("ndarray.tolist")
def tolist(a: Array) -> Any:
    return [part.tolist() for part in a] if a.ndim else a.item()


@recipe("int.bit_length")
def bit_length(number: Any) -> int:
    rest, count = abs(number), 0
    while rest > 0:
        rest, count = rest // 2, count + 1
    return count


@recipe()
def real_if_close(a: Array, tol: Any = 100) -> Array:
    if a.dtype.kind == "c":
        insist(np.all(np.abs(a.imag) < tol * np.finfo(a.dtype).eps), "`real_if_close` gives real numbers")
    return a.real
