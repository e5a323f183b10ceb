"""How far rounding moves each element of the reference's outputs, found by running it with other roundings.

Honest ports differ from NumPy in the order of their arithmetic and in their `exp`, `sin` and the like. So the
reference runs with its arithmetic rounded up, and down; and twice with its inputs off in their last bits. In all
four runs, those functions' results are off in their last bits too.
"""

import contextlib
import ctypes
import functools
import math
import platform
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from npbench.measure.validation import values
from npbench.tolerance import Margins, Tolerance, largest, magnitude, widened

# C's FE_UPWARD and FE_DOWNWARD. On other processors the arithmetic stays as it is.
_DIRECTIONS = {
    "x86_64": (0x800, 0x400),
    "aarch64": (0x400000, 0x800000),
    "arm64": (0x400000, 0x800000),
    "ppc64le": (2, 3),
}.get(platform.machine(), (0, 0))
_ELEMENTARY = """
    exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan arctan2 arcsinh arccosh arctanh
    asin acos atan atan2 asinh acosh atanh cbrt hypot erf erfc ndtr expit gamma gammaln lgamma
""".split()
# Multiples of a measured move. Rounding in one direction adds up, so it is nearly a bound already.
_DIRECTED, _NUDGED = 4, 8
# A move that leaves an element this many digits is noise, however large it is.
_STEADY = 1e-4

Outputs = Sequence[Any]
Run = Callable[[Mapping[str, Any], contextlib.AbstractContextManager[None]], Outputs | None]


def measure(
    run: Run, namespace: dict[str, Any], inputs: Mapping[str, Any], expected: Outputs, tolerance: Tolerance
) -> list[Margins]:
    """The margins of each output.

    `run` calls the reference on some inputs inside a context, and gives None if it fails. `namespace` is its module's.
    """
    wanted = [np.asarray(value) for value in expected]
    nudged, directed = _Moves(wanted), _Moves(wanted)
    for seed in (1, 2):
        changed = values.each_array(inputs, functools.partial(_nudged_input, seed=seed))
        nudged.add(run(changed, _other_rounding(namespace, seed, 0)))
    for seed, direction in enumerate(_DIRECTIONS, 3):
        directed.add(run(inputs, _other_rounding(namespace, seed, direction)))
    floats = [array for array in values.arrays(inputs) if array.dtype.kind in "fc"]
    narrowest = max((array.dtype for array in floats), key=_eps, default=np.dtype(float))
    given = _Given(
        max(map(largest, floats), default=1.0), max((array.size for array in floats), default=1), narrowest
    )
    if _eps(narrowest) > _eps(np.dtype(float)):
        wide = values.each_array(inputs, lambda array: widened(array) if array.dtype.kind in "fc" else array)
        _discount_drift(directed, nudged, run(wide, contextlib.nullcontext()) or ())
    with np.errstate(all="ignore"):
        return [
            _margins(want, nudged, directed, place, given, tolerance) for place, want in enumerate(wanted)
        ]


class _Moves:
    """The farthest and the nearest that each element came to lie from the expected value, over some runs."""

    def __init__(self, wanted: list[np.ndarray]) -> None:
        self.wanted = wanted
        self.most = [np.zeros(want.shape) for want in wanted]
        self.least = [np.full(want.shape, np.inf) for want in wanted]

    def add(self, outputs: Outputs | None) -> None:
        if outputs is None or len(outputs) != len(self.wanted):
            return
        for got, want, most, least in zip(outputs, self.wanted, self.most, self.least, strict=True):
            if want.dtype.kind in "fciub" and np.shape(got) == want.shape:
                with np.errstate(all="ignore"):
                    distance = np.abs(widened(np.asarray(got)) - widened(want))
                distance = np.where(np.isfinite(distance), distance, 0.0)
                np.maximum(most, distance, out=most)
                np.minimum(least, distance, out=least)


class _Given(NamedTuple):
    """Of the floats among the inputs."""

    largest: float
    most: int  # the elements of the largest array
    narrowest: np.dtype


def _discount_drift(directed: _Moves, nudged: _Moves, exact: Outputs) -> None:
    """Rounding one way adds up over a long float32 sum, to far more than any order of summing loses.

    `exact` are the outputs for inputs in float64, which show how far the reference is really off.
    """
    for got, want, drift, nudge in zip(exact, directed.wanted, directed.most, nudged.most, strict=False):
        got = np.asarray(got)
        if got.dtype.kind in "fc" and got.shape == want.shape and got.itemsize > want.itemsize:
            with np.errstate(all="ignore"):
                np.minimum(drift, _DIRECTED * (largest(got - want) + largest(nudge)), out=drift)


def _margins(
    want: np.ndarray,
    nudges: _Moves,
    directions: _Moves,
    place: int,
    given: _Given,
    tolerance: Tolerance,
) -> Margins:
    nudged, directed = nudges.most[place], directions.most[place]
    # Rounding one way only also sways `round` and `int`, which is no jump of the function's own.
    swayed = np.where(directions.least[place] > 0, directed, 0.0)
    if want.dtype.kind not in "fc":
        jumps = _DIRECTED * np.maximum(nudged, swayed)
        return Margins(np.zeros(want.shape, np.float32), jumps if jumps.any() else None)

    sizes, scale = np.abs(widened(want)), max(given.largest, largest(want))
    narrowest = given.narrowest
    precision, noise = want.dtype, np.zeros(want.shape)
    if _eps(narrowest) > _eps(precision):
        if largest(directed) > _eps(narrowest) / 1000 * largest(want):
            # What has been through float32 arithmetic is no more exact for ending up in a float64.
            precision, noise = narrowest, tolerance.relative(narrowest) * sizes
        else:  # The narrow input was only widened, which rounds nothing.
            nudged = np.zeros(want.shape)
    eps, rtol = _eps(precision), tolerance.relative(precision)
    steady = np.maximum(_STEADY * sizes, math.sqrt(eps) * scale)
    jumps = _DIRECTED * np.maximum(np.where(nudged > steady, nudged, 0), np.where(swayed > steady, swayed, 0))
    # An element that jumps by its own size may land anywhere, and four runs may all have landed near.
    jumps = np.where(jumps > sizes / 8, np.maximum(jumps, _DIRECTED * largest(want)), jumps)
    farthest = np.maximum(nudged, directed)
    nudged, directed = (np.where(move > steady, 0.0, move) for move in (nudged, directed))
    seen = np.maximum(_NUDGED * nudged, _DIRECTED * directed)

    # Four runs may miss the worst, and other orders of summation lose more than NumPy's. So an element also gets
    # what a quarter of the relative tolerance in the inputs would do to it; but no more than that tolerance of the
    # array's typical element, unless it has no correct digit anyway.
    typical, cancelled = magnitude(want), sizes <= 2 * seen
    moved = np.where(cancelled | (nudged == 0), np.maximum(nudged, directed), nudged)
    generous = np.minimum(rtol / eps / 4 * moved, rtol * np.where(cancelled, scale, typical))
    noise += np.maximum(seen, generous)
    # `a * b - b * a` is zero in every run, but not with a fused multiply-add.
    noise = np.where((sizes == 0) & (seen == 0), min(64 * eps, rtol) * (typical or scale), noise)
    # Noise comes in whole steps, so among many elements that are only noise, a few stay put in every run.
    is_noise = (sizes <= 2 * _DIRECTED * farthest) & (farthest <= 8 * math.sqrt(eps) * scale)
    floor = _DIRECTED * largest(np.where(is_noise, farthest, 0.0))
    noise = np.maximum(noise, np.where((seen == 0) & (sizes <= floor), floor, 0.0))
    # A loop that sums in order loses more with every term, which NumPy's sums in pairs do not.
    noise += np.where(seen > 0, min(given.most / max(want.size, 1) * eps / 128, 10 * rtol) * sizes, 0.0)
    return Margins(noise, noise + jumps if jumps.any() else None)


def _eps(dtype: np.dtype) -> float:
    return float(np.finfo(dtype).eps)


def _nudged_input(array: np.ndarray, seed: int) -> np.ndarray:
    """Counts, labels and markers such as -999 hold no rounding error, and code compares them exactly."""
    if not values.is_measured(array):
        return array
    nudged = _nudged(array, seed)
    np.copyto(nudged, array, where=~values.has_fraction(array))
    return nudged


def _nudged(array: np.ndarray, seed: int) -> np.ndarray:
    eps = _eps(array.dtype)
    return values.rescaled(
        array, seed, lambda chance: 1 + eps * np.array([-2, -1, 1, 2])[(4 * chance).astype(int)]
    )


class _Inexact:
    """An elementary function as another library might compute it."""

    def __init__(self, function: Any, seed: int | None, direction: int) -> None:
        self.function, self.seed, self.direction = function, seed, direction

    def __getattr__(self, name: str) -> Any:
        return getattr(self.function, name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        _round(0)  # Their algorithms count on it.
        try:
            result = self.function(*arguments, **options)
            if self.seed is None or "where" in options:
                return result
            if type(result) is np.ndarray and result.dtype.kind in "fc":
                result[...] = _nudged(result, self.seed)
            elif isinstance(result, float | complex | np.inexact):
                step = (-2, -1, 1, 2)[hash((abs(result), self.seed)) % 4]
                result = result * (1 + step * _eps(np.result_type(result)))
            return result
        finally:
            _round(self.direction)


def _round(direction: int) -> None:
    _C.fesetround(direction)


_C = ctypes.CDLL(None)


@contextlib.contextmanager
def _other_rounding(namespace: dict[str, Any], seed: int, direction: int) -> Iterator[None]:
    libraries = [
        vars(sys.modules[name]) for name in ("numpy", "math", "scipy.special") if name in sys.modules
    ]
    stand_ins = {
        id(library[name]): _Inexact(library[name], seed if name in _ELEMENTARY else None, direction)
        for library in libraries
        for name in (*_ELEMENTARY, "rint", "round", "around")
        if name in library
    }
    replaced = [
        (names, name, value)
        for names in (*libraries, namespace)
        for name, value in names.items()
        if id(value) in stand_ins
    ]
    for names, name, value in replaced:
        names[name] = stand_ins[id(value)]
    _round(direction)
    try:
        yield
    finally:
        _round(0)
        for names, name, value in replaced:
            names[name] = value
