"""The functions that a Numba port may carry, as text.

Numba hands `np.exp` and its like to the C library, one number at a time, which keeps a whole loop from using vectors.
The versions here have no call. They hold for every argument, to within a few units in the last place.
"""

import re

_INLINED = '@njit(forceinline=True, fastmath={"contract"}, error_model="numpy")'
# 1 / (2 pi) in binary, times 2**1120.
_TURNS = """
28be60db9391054a7f09d5f47d4d377036d8a5664f10e4107f9458eaf7aef1586dc91b8e909374b801924bba827464
873f877ac72c4a69cfba208d7d4baed1213a671c09ad17df904e64758e60d4ce7d272117e2ef7e4a0ec7fe25fff781
6603fbcbc462d6829b47db4d9fb3c9f2c26dd3d18fd9a797fa8b5d49eeb1faf97c5ecf41ce7de294a4ba9afed7ec
""".split()


def _search(name: str) -> str:
    return f'''\
@intrinsic
def _{name}(_context, a, b):
    """`np.{name}`, in the form with which LLVM vectorises a search."""

    def generate(_context, builder, _signature, args):
        kind = type(builder.function.function_type)(args[0].type, [one.type for one in args])
        return builder.call(builder.module.declare_intrinsic("llvm.{name}", [args[0].type], kind), args)

    return a(a, a), generate'''


def _exponentials(single: bool) -> dict[str, str]:
    """`<…>` stands for a number of the dtype. The high part of log(2) is short, so that its multiples are exact."""
    end, whole, real = ("32", "np.int32", "np.float32") if single else ("", "np.int64", "np.float64")
    bits, bias, terms, most = (23, 127, 7, 104) if single else (52, 1023, 13, 746)
    high, low = (
        ("0.693359375", "-2.1219444e-4") if single else ("0.6931471803691238", "1.9082149292705877e-10")
    )
    texts = {
        "exp_parts": f'''\
_EXP{end} = tuple(<1 / math.factorial(k)> for k in range({terms}, 1, -1))


{_INLINED}
def _exp_parts{end}(x):
    """q, a and b such that exp(x) is (1 + q) * a * b. The last two are powers of 2."""
    rounded = x * <1.4426950408889634> + <1.5 * 2**{bits}>  # Its low bits are a whole number.
    k = rounded - <1.5 * 2**{bits}>
    r = x - k * <{high}> - k * <{low}>
    power = {whole}({real}(rounded).view({whole}) - {real}(1.5 * 2**{bits}).view({whole}))
    a = {whole}(((power >> 1) + {bias}) << {bits}).view({real})
    b = {whole}((power - (power >> 1) + {bias}) << {bits}).view({real})
    return r + r * r * _polynomial(r, _EXP{end}), a, b''',
        "exp": f'''\
{_INLINED}
def _exp{end}(x):
    """`np.exp`, in a form that vectorises."""
    q, a, b = _exp_parts{end}(<-{most}.0> if x < <-{most}.0> else <{most}.0> if x > <{most}.0> else x)
    return (<1.0> + q) * a * b''',
        "tanh": f'''\
{_INLINED}
def _tanh{end}(x):
    """`np.tanh`, in a form that vectorises."""
    q, a, b = _exp_parts{end}(<40.0> if abs(x) > <20.0> else <2.0> * abs(x))
    rise = q * (a * b) + (a * b - <1.0>)
    return math.copysign(rise / (rise + <2.0>), x)''',
    }
    number = r"np.float32(\1)" if single else r"\1"
    return {name + end: re.sub(r"<(-?\d[^<>]*)>", number, text) for name, text in texts.items()}


_DIGITS = "\n".join(f'    "{line}"' for line in _TURNS)
TEXTS = {
    "add": '''\
@njit(fastmath={"reassoc", "nsz"})
def _add(total, term):
    """One step of a sum. Its order is left open, as it is in NumPy, so that the loop vectorises."""
    return total + term''',
    "each_time": '''\
@njit
def _each_time(counter):
    """The same number, but LLVM cannot tell. It would test the rows of all steps for overlap at once, and find some."""
    return counter << 1 >> 1''',
    "maximum": _search("maximum"),
    "minimum": _search("minimum"),
    "large": '''\
_IS_LINUX = sys.platform == "linux"
_madvise = ExternalFunction("madvise", intp(intp, intp, intp))


@njit
def _large(array):
    """Asks for huge pages, as NumPy does and Numba does not. That spares a new array most of its page faults."""
    if _IS_LINUX and array.nbytes >= 2**22:
        _madvise((np.intp(array.ctypes.data) + 4095) & -4096, array.nbytes - 4096, 14)
    return array''',
    "large_product": """\
@njit
def _large_product(a, b):
    return np.dot(a, b, _large(np.empty((a.shape[0], b.shape[1]), a.dtype)))""",
    "polynomial": f"""\
{_INLINED}
def _polynomial(x, coefficients):
    total = coefficients[0]
    for one in coefficients[1:]:
        total = total * x + one
    return total""",
    **_exponentials(single=False),
    **_exponentials(single=True),
    "log": f'''\
_LOG = tuple(2 / k for k in range(21, 1, -2))


{_INLINED}
def _log(x):
    """`np.log`, in a form that vectorises: x is (1 + f) * 2**k, and log(1 + f) is 2 * arctanh(s)."""
    bits = np.float64(x * 2.0**64 if x < 1e-300 else x).view(np.int64)
    power = (bits - np.float64(0.7071067811865476).view(np.int64)) >> 52
    f = np.int64(bits - (power << 52)).view(np.float64) - 1.0
    k = np.float64(np.int32(power)) - (64.0 if x < 1e-300 else 0.0)
    s = f / (2.0 + f)
    rest = k * 1.9082149292705877e-10 - s * (f - s * s * _polynomial(s * s, _LOG))
    found = k * 0.6931471803691238 + (f + rest)
    return -np.inf if x == 0.0 else np.nan if x < 0.0 else found if x < np.inf else x''',
    "log1p": f'''\
{_INLINED}
def _log1p(x):
    """`np.log1p`, in a form that vectorises. It puts back what the sum rounded off."""
    total = 1.0 + x
    lost = (x - (total - 1.0)) / total if (total > 0.0) & (total < np.inf) else 0.0
    return x if total == 1.0 else _log(total) + lost''',
    "near_sine": f'''\
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8, 0, -1))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, 0, -1))


{_INLINED}
def _near_sine(x, quarters):
    """The sine of x plus so many quarters of a turn, in a form that vectorises. The size of x is at most 1e6."""
    rounded = x * 0.6366197723675814 + 1.5 * 2**52  # Its low bits are a whole number.
    k = rounded - 1.5 * 2**52
    r = x - k * 1.5707963267341256 - k * 6.077100506303966e-11 - k * 2.0222662487959506e-21
    quarter = np.float64(rounded).view(np.int64) + quarters
    sine, cosine = r + r * (r * r) * _polynomial(r * r, _SIN), 1.0 + r * r * _polynomial(r * r, _COS)
    found = cosine if quarter & 1 else x if x == 0.0 else sine
    return -found if quarter & 2 else found''',
    "sine": f'''\
# For each exponent of a float, the part of a turn that its last bit is worth, from the digits of 1 / (2 pi).
_DIGITS = int(
{_DIGITS},
    16,
)
_TURN = np.array([(_DIGITS << k >> 2131) % 2**64 for k in range(2048)], np.uint64)
_FINER = np.array([(_DIGITS << k >> 2067) % 2**64 / 2**64 for k in range(2048)])


{_INLINED}
def _sine(x, quarters):
    """Likewise for an x of any size."""
    if (abs(x) > 1e6) & (abs(x) < np.inf):
        bits = np.float64(abs(x)).view(np.uint64)
        digits, power = bits & np.uint64(2**52 - 1) | np.uint64(2**52), bits >> np.uint64(52)
        turn = np.int64(digits * _TURN[power] + np.uint64(digits * _FINER[power]))
        x = math.copysign(2.0 * math.pi / 2.0**64, x) * turn
    return _near_sine(x, quarters)''',
    "near_sin": f"""\
{_INLINED}
def _near_sin(x):
    return _near_sine(x, 0)""",
    "near_cos": f"""\
{_INLINED}
def _near_cos(x):
    return _near_sine(x, 1)""",
    "sin": f"""\
{_INLINED}
def _sin(x):
    return _sine(x, 0)""",
    "cos": f"""\
{_INLINED}
def _cos(x):
    return _sine(x, 1)""",
    "arctan2": f'''\
_ARCTAN_ODD = tuple(-1 / k for k in range(39, 0, -4))
_ARCTAN_EVEN = tuple(1 / k for k in range(41, 1, -4))


{_INLINED}
def _arctan2(y, x):
    """`np.arctan2`, in a form that vectorises."""
    is_steep = abs(y) > abs(x)
    slope = (abs(x) if is_steep else abs(y)) / (abs(y) if is_steep else abs(x))
    slope = (0.0 if x == 0.0 else 1.0) if abs(x) == abs(y) else slope
    t = (slope - 1.0) / (slope + 1.0) if slope > 0.4142 else slope
    rest = _polynomial(t**4, _ARCTAN_ODD) + t * t * _polynomial(t**4, _ARCTAN_EVEN)
    angle = (math.pi / 4 if slope > 0.4142 else 0.0) + (t + t**3 * rest)
    angle = math.pi / 2 - angle if is_steep else angle
    return math.copysign(math.pi - angle if math.copysign(1.0, x) < 0.0 else angle, y)''',
    "hypot": '''\
@njit(forceinline=True, error_model="numpy")
def _hypot(a, b):
    """`np.hypot`, in a form that vectorises."""
    size = abs(a) + abs(b)
    down, up = (2.0**-600, 2.0**600) if size > 1e150 else (2.0**600, 2.0**-600) if size < 1e-140 else (1.0, 1.0)
    found = np.sqrt((a * down) ** 2 + (b * down) ** 2) * up
    return np.inf if (abs(a) == np.inf) | (abs(b) == np.inf) else found''',
    "raised": '''\
@njit(forceinline=True)
def _raised(z, times):
    """`z ** times`, in a form that vectorises."""
    found = z
    for _ in range(times - 1):
        found *= z
    return found''',
    "quotient": '''\
@njit(forceinline=True, error_model="numpy")
def _quotient(a, b):
    """`a / b` for complex numbers, by Smith's method. As in NumPy, a divisor of zero is no error."""
    is_flat = abs(b.real) >= abs(b.imag)
    large, small = (b.real, b.imag) if is_flat else (b.imag, b.real)
    ratio = small / large
    scale = 1.0 / (large + small * ratio)
    real = (a.real + a.imag * ratio if is_flat else a.real * ratio + a.imag) * scale
    imag = (a.imag - a.real * ratio if is_flat else a.imag * ratio - a.real) * scale
    is_zero = (b.real == 0.0) & (b.imag == 0.0)
    return complex(a.real * np.inf if is_zero else real, a.imag * np.inf if is_zero else imag)''',
    "complex_exp": f'''\
{_INLINED}
def _complex_exp(z):
    """`np.exp` of a complex number, in a form that vectorises."""
    x, y = z.real, z.imag
    size, more = _exp(x - 700.0 if x > 700.0 else x), math.exp(700.0) if x > 700.0 else 1.0
    real, imag = size * _cos(y) * more, size * _sin(y) * more
    is_open = (abs(x) == np.inf) & (real != real)  # The angle is not known, but the size is.
    return complex(size if is_open else real, y if y == 0.0 else 0.0 if x == -np.inf else imag)''',
}
#: The ufuncs that have a version here. Those without one for float32 compute it in float64.
VECTORISED = ("exp", "tanh", "log", "log1p", "sin", "cos", "arctan2", "hypot")
IMPORTS = {"sys": "import sys", "intrinsic": "from numba.extending import intrinsic"}
IMPORTS |= dict.fromkeys(("ExternalFunction", "intp"), "from numba.types import ExternalFunction, intp")
NAMES = frozenset({*IMPORTS, *re.findall(r"(?m)^(?:def )?(_\w+)", "\n".join(TEXTS.values()))})


def needed(name: str) -> list[str]:
    """A function, after those that it calls."""
    called = (one for one in re.findall(r"\b_(\w+)\(", TEXTS.get(name, "")) if one != name and one in TEXTS)
    return [*(one for other in called for one in needed(other)), name]
