# ruff: noqa: F821
# mypy: ignore-errors
"""NumPy's functions of each element that ONNX lacks, or for which ONNX Runtime has no float64 kernel."""

import math

import numpy as np


def remainder(a, b):
    if tensor(a).dtype.kind != "f" and tensor(b).dtype.kind != "f":
        return op.Mod(a, _nonzero(b))
    rest = op.Mod(a, b, fmod=1)
    return op.Where(_opposed(rest, b), rest + b, rest)


def floor_divide(a, b):
    if tensor(a).dtype.kind != "f" and tensor(b).dtype.kind != "f":
        quotient = op.Div(a - remainder(a, b), _nonzero(b))
        return quotient if _nonzero(b) is b else quotient * cast(b != 0, quotient.dtype.type)
    rest = op.Mod(a, b, fmod=1)
    return op.Where(
        tensor(b == 0), op.Div(a, b), op.Round((a - rest) / b) - cast(_opposed(rest, b), rest.dtype.type)
    )


def _nonzero(b):
    """An integer divisor that cannot trap."""
    return b + cast(b == 0, b.dtype.type) if isinstance(b, Tensor) else b or b + 1


def _opposed(rest, b):
    """Where C's remainder has the wrong sign for Python."""
    return (rest != 0) & ((rest < 0) ^ (b < 0))


def fmod(a, b):
    return op.Mod(a, b, fmod=1) if a.dtype.kind == "f" else remainder(op.Abs(a), op.Abs(b)) * sign(a)


def _by_squaring(x, exponent):
    if exponent < 0:
        return 1 / _by_squaring(x, -exponent)
    if exponent == 1:
        return x
    half, is_odd = divmod(exponent, 2)
    root = _by_squaring(x, half)
    return root * root * x if is_odd else root * root


def integer_power(base, exponent):
    """Pow would go through float64, and lose the low bits."""

    def square_and_multiply(product, base, exponent):
        return product * (1 + (base - 1) * (exponent & 1)), base * base, op.Div(exponent, 2)

    def has_bits(product, base, exponent):
        return any_of(op.Unsqueeze(exponent > 0, [0]), list(range(exponent.ndim + 1)))

    return while_loop(has_bits, square_and_multiply, base * exponent * 0 + 1, base, exponent)[0]


def integer_reciprocal(x):
    """Through float64, as NumPy does."""
    return cast(1 / cast(x, np.float64), x.dtype.type)


def checked_add(a, b):
    return _fitting(a + b, cast(a, np.float64) + cast(b, np.float64))


def checked_multiply(a, b):
    return _fitting(a * b, cast(a, np.float64) * cast(b, np.float64))


def checked_left_shift(a, b):
    return _fitting(left_shift(a, b), cast(a, np.float64) * exp2(cast(b, np.float64)))


def checked_power(a, b):
    fail_if(b < 0, OverflowError, "a negative power of a Python integer is no integer")
    power = integer_power(a, b) if isinstance(b, Tensor) or b < 1 else a ** int(b)
    return _fitting(power, op.Pow(cast(a, np.float64), cast(b, np.float64)))


def _fitting(result, estimate):
    """Python's integers do not wrap round, so stop the graph where ONNX's would."""
    fail_if(op.Abs(estimate) >= 2.0**63, OverflowError, "a Python integer has outgrown 64 bits")
    return result


def left_shift(a, b):
    return cast(_shift(a, b, "LEFT"), a.dtype.type)


def right_shift(a, b):
    if a.dtype.kind == "u":
        return cast(_shift(a, b, "RIGHT"), a.dtype.type)
    if not isinstance(b, Tensor) and 0 <= b < 31:
        return op.Div(a & -(2 ** int(b)), 2 ** int(b))
    flip = -cast(a < 0, a.dtype.type)  # BitShift is for unsigned types, so a negative number is complemented.
    return cast(_shift(a ^ flip, b, "RIGHT"), a.dtype.type) ^ flip


def _shift(bits, count, direction):
    count = cast(count, np.uint64)
    shifted = op.BitShift(cast(bits, np.uint64), count, direction=direction)
    return shifted * cast(count < 64, np.uint64) if isinstance(count, Tensor) or count >= 64 else shifted


def gcd(a, b):
    def step(a, b):
        return b + a * cast(b == 0, a.dtype.type), remainder(a, b)

    def goes_on(a, b):
        return any_of(op.Unsqueeze(b != 0, [0]), list(range(b.ndim + 1)))

    return while_loop(goes_on, step, op.Abs(a + 0 * b), op.Abs(b + 0 * a))[0]


def lcm(a, b):
    return op.Abs(floor_divide(a, gcd(a, b)) * b)


def sign(x):
    signs = cast(x > 0, x.dtype.type) - cast(x < 0, x.dtype.type)
    return op.Where(op.IsNaN(x), x, signs) if x.dtype.kind == "f" else signs


def signbit(x):
    return (x < 0) | (op.Div(1, x) < 0)


def copysign(a, b):
    return op.Abs(a) * (1 - 2 * cast(signbit(b), a.dtype.type))


def trunc(x):
    return copysign(op.Floor(op.Abs(x)), x)


def isinf(x):
    return op.Abs(x) == np.inf


def isfinite(x):
    return op.Abs(x) < np.inf


def fmax(a, b):
    return op.Where(op.IsNaN(a) | (b > a), b, a)


def fmin(a, b):
    return op.Where(op.IsNaN(a) | (b < a), b, a)


def first_max(a, b):
    """Python's `max`, which keeps its first argument where either is NaN."""
    return op.Where(b > a, b, a)


def first_min(a, b):
    """Python's `min`, which keeps its first argument where either is NaN."""
    return op.Where(b < a, b, a)


def heaviside(x, middle):
    return op.Where(x == 0, middle, op.Max(sign(x), 0))


def hypot(a, b):
    limits = np.finfo(a.dtype)
    scale = op.Min(op.Max(op.Abs(a), op.Abs(b), limits.tiny), limits.max)
    length = scale * op.Sqrt((a / scale) ** 2 + (b / scale) ** 2)
    return op.Where(isinf(a) | isinf(b), np.inf, length)  # even beside a NaN


def cbrt(x):
    root = op.Pow(op.Abs(x), 1 / 3)
    # A Newton step makes up for the rounded exponent, so that a cube's root is exact.
    return copysign(op.Where((root > 0) & ~isinf(root), root - (root - op.Abs(x) / root**2) / 3, root), x)


def exp2(x):
    return op.Pow(2, x)


def expm1(x):
    u = op.Exp(x)
    return op.Where(u == 1, x, op.Where(op.Abs(x) < 1, (u - 1) * (x / op.Log(u)), u - 1))


def log1p(x):
    u = 1 + x  # Kahan's way: the rounding of this sum cancels in the quotient.
    return op.Where((u == 1) | (u == np.inf), x, op.Log(u) * (x / (u - 1)))


def log2(x):
    return _logarithm(x, 2)


def log10(x):
    return _logarithm(x, 10)


def _logarithm(x, base):
    """At a power of the base the result is exactly whole, which a `floor` or an `int` after it relies on."""
    wide = cast(x, np.float64)
    quotient = op.Log(wide) / math.log(base)
    whole = op.Round(quotient)
    return cast(op.Where(op.Pow(base, whole) == wide, whole, quotient), x.dtype.type)


def logaddexp(a, b):
    return op.Where(a == b, a + math.log(2), op.Max(a, b) + log1p(op.Exp(-op.Abs(a - b))))


def logaddexp2(a, b):
    return op.Where(a == b, a + 1, op.Max(a, b) + log1p(exp2(-op.Abs(a - b))) / math.log(2))


def radians(x):
    return x * (math.pi / 180)


def degrees(x):
    return x * (180 / math.pi)


def tan(x):
    return op.Sin(x) / op.Cos(x)


def arctan(x):
    estimate = op.Atan(cast(x, np.float32))
    if x.dtype == np.float32:
        return estimate
    # tan(a - b) gives the error of the float32 estimate, to its third power.
    x, estimate = op.Min(op.Max(x, -1e300), 1e300), cast(estimate, np.float64)
    return estimate + (x * op.Cos(estimate) - op.Sin(estimate)) / (op.Cos(estimate) + x * op.Sin(estimate))


def arctan2(y, x):
    # 0/0 and inf/inf have no quotient, but they have an angle.
    acute = arctan(op.Where(op.Abs(y) == op.Abs(x), cast(y != 0, x.dtype.type), op.Abs(y / x)))
    return copysign(cast(signbit(x), x.dtype.type) * math.pi - acute, y)


def arcsin(x):
    return arctan(x / op.Sqrt((1 - x) * (1 + x)))


def arccos(x):
    return 2 * arctan(op.Sqrt((1 - x) / (1 + x)))


def sinh(x):
    return (expm1(x) - expm1(-x)) / 2


def cosh(x):
    return (op.Exp(x) + op.Exp(-x)) / 2


def arcsinh(x):
    size = op.Abs(x)
    return copysign(op.Where(isinf(x), x, log1p(size + size * (size / (1 + hypot(size, 1 + 0 * size))))), x)


def arccosh(x):
    return log1p(x - 1 + op.Sqrt(x - 1) * op.Sqrt(x + 1))


def arctanh(x):
    return (log1p(x) - log1p(-x)) / 2


def erf(x):
    """The series in exp(-x²), whose terms share a sign. Beyond 6 the function is 1 in float64."""
    if x.dtype == np.float32:
        return op.Erf(x)
    near = op.Min(op.Max(x, -6), 6)
    twice_square = 2 * near * near

    def add_term(k, term, so_far):
        return term * twice_square / cast(2 * k + 3, np.float64), so_far + term

    return for_loop([110], add_term, near, near * 0)[1] * op.Exp(-near * near) * (2 / math.sqrt(math.pi))


def erfc(x):
    """Beyond 2, where `1 - erf(x)` has lost digits, Laplace's continued fraction converges."""
    wide = cast(x, np.float64)
    far = op.Max(wide, 2)
    fraction = for_loop([80, 0, -1], lambda k, rest: far + cast(k, np.float64) / 2 / rest, far)
    tail = op.Exp(-far * far) / (math.sqrt(math.pi) * fraction)
    return cast(op.Where(wide > 2, tail, 1 - erf(wide)), x.dtype.type)


def lgamma(x):
    """Stirling's series beyond 10, and the reflection formula below 0."""
    wide = cast(x, np.float64)
    far = op.Abs(wide) + 10
    passed = for_loop([10], lambda k, so_far: so_far + op.Log(op.Abs(wide) + cast(k, np.float64)), wide * 0)
    series = 1 / 156
    for term in (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12):
        series = term + series / (far * far)
    size = (far - 0.5) * op.Log(far) - far + math.log(2 * math.pi) / 2 + series / far - passed
    sine = op.Abs(wide * op.Sin(math.pi * (wide - op.Round(wide))))
    return cast(op.Where(wide < 0, math.log(math.pi) - op.Log(sine) - size, size), x.dtype.type)


def gamma(x):
    wide = cast(x, np.float64)
    size = op.Exp(lgamma(wide))
    return cast(op.Where((wide < 0) & (op.Floor(wide / 2) * 2 + 1 < wide), -size, size), x.dtype.type)
