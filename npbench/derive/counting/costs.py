"""How many operations one step of a program takes. Where methods differ, it is the cheapest that is in use."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.counting.footprint import Lanes
from npbench.derive.recipes import table

Shape = tuple[Lanes, ...]

#: Reducing the argument and a short polynomial. No vectorised `exp` or `sin` takes fewer.
ELEMENTARY = 16
_FREE = {"astype", "real", "imag", "where", "negative", "positive", "conjugate"}
_ELEMENTARY = {
    *"exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 cbrt arctan2".split(),
    *(f"{arc}{name}{h}" for arc in ("", "arc") for name in ("sin", "cos", "tan") for h in ("", "h")),
    *build.SPECIAL_FUNCTIONS,
}
_COMPLEX = {"multiply": 6, "square": 4, "divide": 8, "reciprocal": 5, "absolute": 4}


def width(*dtypes: np.dtype[Any]) -> int:
    """The bytes that an operand takes in a vector register."""
    return min(8, max(dtype.itemsize // (1 + (dtype.kind == "c")) for dtype in dtypes))


def of_element(node: n.Map, exponent: Any = None) -> int:
    """`exponent` is that of a power, if it is one known number."""
    complexes = sum(arg.dtype.kind == "c" for arg in node.args)
    if node.op in _FREE:
        return 0
    if node.op in ("power", "float_power"):
        return _of_power(exponent, node.dtype) * (4 if node.dtype.kind == "c" else 1)
    if node.op in _ELEMENTARY:
        return ELEMENTARY * (1 + bool(complexes))
    if node.op == "hypot":
        return 4
    if complexes == len(node.args):
        return _COMPLEX.get(node.op, 2)
    return 2 if complexes and node.op in ("multiply", "divide") else 1


def _of_power(exponent: Any, dtype: np.dtype[Any]) -> int:
    """By squaring, with a root for a half and a division for a minus."""
    if exponent is None or np.iscomplexobj(exponent) or not float(2 * exponent).is_integer():
        return 1 if dtype.kind in "iu" else ELEMENTARY
    whole, half = divmod(abs(int(2 * float(exponent))), 2)
    squarings = max(whole.bit_length() + whole.bit_count() - 2, 0)
    return min(squarings + half * (1 + bool(whole)) + bool(exponent < 0), ELEMENTARY)


def of_product(node: n.Matmul, left: Shape, result: Shape) -> Lanes:
    """A matrix times its own transpose is symmetric, and BLAS computes one triangle of that."""
    elements = math.prod(result)
    if _is_transpose(node.left, node.right) or _is_transpose(node.right, node.left):
        elements = math.prod(result[:-1]) * (result[-1] + 1) // 2
    return 2 * elements * left[-1] * 2 ** sum(side.dtype.kind == "c" for side in (node.left, node.right))


def _is_transpose(one: n.Expr, other: n.Expr) -> bool:
    if isinstance(one, n.Map) and one.op == "conjugate":
        one = one.args[0]
    swapped = (*range(one.ndim - 2), one.ndim - 1, one.ndim - 2)
    return isinstance(one, n.Transpose) and one.axes == swapped and one.array == other


def of_sort(shape: Shape, axis: int) -> Lanes:
    return math.prod(shape) * _log2(shape[axis])


def _log2(length: Lanes) -> Lanes:
    return np.log2(np.maximum(length, 1))


def _transform(factor: float, real_input: bool = False) -> Callable[..., Lanes]:
    def cost(result: Shape, a: Shape, n: Lanes = None, axis: int = -1, **_: Any) -> Lanes:
        length = n if n is not None else (a if real_input else result)[axis]
        return factor * math.prod(result) / np.maximum(result[axis], 1) * length * _log2(length)

    return cost


def _cubic(factor: float) -> Callable[..., Lanes]:
    return lambda result, a, **_: factor * math.prod(a) * a[-1]


def _qr(result: Shape, a: Shape, mode: str = "reduced") -> Lanes:
    short, long = np.minimum(*a[-2:]), np.maximum(*a[-2:])
    return math.prod(a[:-2]) * 2.0 * short**2 * (long - short / 3) * (1 if mode == "r" else 2)


def _histogram(result: Shape, a: Shape, bins: Any = 10, range: Any = None, **_: Any) -> Lanes:
    """Finding each element's bin and adding to it, after the two ends of the range unless they are given."""
    if isinstance(bins, tuple):
        return math.prod(a) * (_log2(result[0]) + 1)
    return math.prod(a) * (3 if range else 5)


#: Each takes the shape of the first result, and the arguments: an array as its shape, and a number as its value.
LIBRARY: Mapping[str, Callable[..., Lanes]] = {
    "fft.fft": _transform(5),
    "fft.ifft": _transform(5),
    "fft.rfft": _transform(2.5, real_input=True),
    "fft.irfft": _transform(2.5),
    "linalg.cholesky": _cubic(1 / 3),
    "linalg.det": _cubic(2 / 3),
    "linalg.slogdet": _cubic(2 / 3),
    "linalg.inv": _cubic(2),
    "linalg.solve": lambda result, a, b: (2 / 3 * math.prod(a) + 2 * math.prod(result)) * a[-1],
    "linalg.qr": _qr,
    "histogram": _histogram,
    "searchsorted": lambda result, a, **_: math.prod(result) * _log2(a[0]),
    # Their recipes sort, where selecting is enough.
    **dict.fromkeys(
        ("partition", "argpartition", "median", "quantile", "percentile"),
        lambda result, a, **_: math.prod(a),
    ),
}
#: The library may take far fewer operations for these than their recipes do.
OWN_METHOD = frozenset(
    [f"scipy.signal.{name}" for name in ("fftconvolve", "convolve", "correlate", "medfilt")]
    + [f"scipy.ndimage.{name}_filter{d}" for name in ("uniform", "maximum", "minimum") for d in ("", "1d")]
    + [f"scipy.ndimage.{name}_filter" for name in ("rank", "median", "percentile")]
)


def stays_a_call(name: str, arguments: Mapping[str, Any]) -> bool:
    """Whether to count a function by a formula or not at all, rather than by its recipe."""
    chooses_order = name == "einsum" and arguments.get("optimize") and len(arguments["operands"]) > 2
    return name in LIBRARY or table.recipes()[name].only_types or bool(chooses_order)
