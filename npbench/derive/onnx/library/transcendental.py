"""Powers, logarithms and trigonometry. Those without a float64 kernel are built from those with one."""

import math
from typing import Any

import numpy as np

from npbench.derive.onnx.library.arithmetic import (
    Lowering,
    clip,
    complex_of,
    copysign,
    elementwise,
    hypot,
    isinf,
    maximum,
    node,
    signbit,
    where,
)
from npbench.derive.onnx.tensor import Tensor, broadcast, cast, full, iterate, lowers, tensor, widened

_LARGEST_EXPANDED_POWER = 16


@elementwise(np.exp, takes_complex=True)
def exp(x: Tensor) -> Tensor:
    if x.imaginary:
        return complex_of(exp(x.real) * cos(x.imag), exp(x.real) * sin(x.imag))
    return node("Exp", widened(x))


@elementwise(np.log, takes_complex=True)
def log(x: Tensor) -> Tensor:
    return complex_of(log(abs(x)), angle(x)) if x.imaginary else node("Log", widened(x))


@elementwise(np.sqrt, takes_complex=True)
def sqrt(x: Tensor) -> Tensor:
    return x**0.5 if x.imaginary else node("Sqrt", widened(x))


def _native(op: str) -> Lowering:
    return lambda x: node(op, widened(x))


sin = elementwise(np.sin)(_native("Sin"))
cos = elementwise(np.cos)(_native("Cos"))
tanh = elementwise(np.tanh)(_native("Tanh"))


@elementwise(np.power, takes_complex=True)
def power(base: Tensor, exponent: Tensor) -> Tensor:
    known = exponent.real.known if exponent.imag.known == 0 else None
    integers = base.dtype.kind in "iu"
    if known is not None and (integers or (abs(known) <= _LARGEST_EXPANDED_POWER and known == int(known))):
        return _by_squaring(base, int(known))
    if integers:  # Pow would go through float64, and lose the low bits.
        base, exponent = broadcast(base, exponent)
        return iterate(8 * base.dtype.itemsize, _square_and_multiply, base**0, base, exponent)[0]
    if base.imaginary:
        return where(base.equals(0), cast(exponent.equals(0), base.dtype), exp(exponent * log(base)))
    return sqrt(base) if known == 0.5 else node("Pow", widened(base), widened(exponent))


def _by_squaring(base: Tensor, exponent: int) -> Tensor:
    if exponent < 0:
        return 1 / _by_squaring(base, -exponent)
    if exponent < 2:
        return base if exponent else full(base.dims, 1, base.dtype)
    root = _by_squaring(base, exponent // 2)
    return root * root * base if exponent % 2 else root * root


def _square_and_multiply(_: Tensor, product: Tensor, base: Tensor, exponent: Tensor) -> list[Tensor]:
    return [where(exponent & 1, product * base, product), base * base, exponent // 2]


@elementwise(np.arctan)
def arctan(x: Tensor) -> Tensor:
    estimate = node("Atan", cast(x, np.float32))
    if x.dtype != np.float64:
        return estimate
    # tan(a - b) gives the error of the float32 estimate, to its third power.
    x, estimate = clip(x, -1e300, 1e300), cast(estimate, np.float64)
    return estimate + (x * cos(estimate) - sin(estimate)) / (cos(estimate) + x * sin(estimate))


@elementwise(np.arctan2)
def arctan2(y: Tensor, x: Tensor) -> Tensor:
    # 0/0 and inf/inf have no quotient, but they have an angle.
    diagonal = cast(~y.equals(0), x.dtype)
    acute = arctan(where(abs(y).equals(abs(x)), diagonal, abs(y / x)))
    return copysign(cast(signbit(x), x.dtype) * math.pi - acute, y)


@lowers(np.angle)
def angle(z: Any) -> Tensor:
    return arctan2(tensor(z).imag, tensor(z).real)


@elementwise(np.log1p)
def log1p(x: Tensor) -> Tensor:
    # Kahan's way: the rounding of 1 + x cancels in the quotient.
    u = 1 + x
    return where(u.equals(1) | u.equals(np.inf), x, log(u) * (x / (u - 1)))


@elementwise(np.expm1)
def expm1(x: Tensor) -> Tensor:
    u = exp(x)
    return where(u.equals(1), x, where(abs(x) < 1, (u - 1) * (x / log(u)), u - 1))


@elementwise(np.arcsinh)
def arcsinh(x: Tensor) -> Tensor:
    size = abs(x)
    return copysign(where(isinf(x), x, log1p(size + size * (size / (1 + hypot(size, 1))))), x)


@elementwise(np.logaddexp)
def logaddexp(a: Tensor, b: Tensor) -> Tensor:
    return where(a.equals(b), a + math.log(2), maximum(a, b) + log1p(exp(-abs(a - b))))


@elementwise(np.cbrt)
def cbrt(x: Tensor) -> Tensor:
    root = abs(x) ** (1 / 3)
    # A Newton step makes up for the rounded exponent, so that a cube's root is exact.
    return copysign(where((root > 0) & ~isinf(root), root - (root - abs(x) / root**2) / 3, root), x)


def _logarithm(base: float) -> Lowering:
    def compute(x: Tensor) -> Tensor:
        # At a power of the base the result is exactly whole, which a `floor` or `int` after it relies on.
        wide = cast(x, np.float64)
        quotient = log(wide) / math.log(base)
        whole = node("Round", quotient)
        return where((tensor(base) ** whole).equals(wide), whole, quotient)

    return compute


@lowers(np.sinc)
def sinc(x: Any) -> Tensor:
    y = math.pi * where(tensor(x).equals(0), 1e-20, x)
    return sin(y) / y


@lowers(math.erf)
def erf(x: Any) -> Tensor:
    """The series in exp(-x²), whose terms share a sign. Beyond 6 the function is 1 in float64."""
    near = clip(cast(x, np.float64), -6, 6)

    def add_term(k: Tensor, term: Tensor, total: Tensor) -> list[Tensor]:
        return [term * (2 * near * near) / (2 * k + 3), total + term]

    return iterate(110, add_term, near, near * 0)[1] * exp(-near * near) * (2 / math.sqrt(math.pi))


for _ufunc, _compute in {
    np.tan: lambda x: sin(x) / cos(x),
    np.arcsin: lambda x: arctan(x / sqrt((1 - x) * (1 + x))),
    np.arccos: lambda x: 2 * arctan(sqrt((1 - x) / (1 + x))),
    np.sinh: lambda x: (expm1(x) - expm1(-x)) / 2,
    np.cosh: lambda x: (exp(x) + exp(-x)) / 2,
    np.arccosh: lambda x: log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)),
    np.arctanh: lambda x: (log1p(x) - log1p(-x)) / 2,
    np.exp2: lambda x: tensor(2.0) ** x,
    np.log2: _logarithm(2.0),
    np.log10: _logarithm(10.0),
    np.float_power: power,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.radians: lambda x: x * (math.pi / 180),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.degrees: lambda x: x * (180 / math.pi),
}.items():
    elementwise(_ufunc)(_compute)
