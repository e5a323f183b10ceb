"""Comparing one output with the reference's: shape, dtype, then every element."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

# Elements compared at a time, so that the temporaries stay small beside the arrays.
_CHUNK = 2**15
_PYTHON_NUMBERS = (bool, int, float, complex)
# By the bytes of the real part. Reordered sums stay well inside these, and the next lower precision does not.
_RTOL = {2: 1e-2, 4: 1e-4}
_RTOL_DOUBLE = 1e-9
# NPBench's default, to which its inputs are conditioned.
_RTOL_FOREIGN = 1e-5
# A port may differ in this share of the elements, if rounding decides the reference's own answer there.
_UNDECIDED_SHARE = 0.01
_MANY = 8


@dataclass(frozen=True)
class Tolerance:
    """What a descriptor says about tolerance; the dtype decides the rest."""

    rtol: float | None = None
    atol: float | None = None
    norm_error: float | None = None
    outlier_share: float = 0.0
    least_rtol: float = 0.0

    @classmethod
    def of(cls, info: Mapping[str, Any], foreign: bool) -> Self:
        least = _RTOL_FOREIGN if foreign else 0.0
        return cls(
            info.get("rtol"), info.get("atol"), info.get("norm_error"), info.get("outlier_share", 0.0), least
        )

    def relative(self, dtype: np.dtype) -> float:
        if dtype.kind not in "fc":
            return 0.0
        default = max(_RTOL.get(np.finfo(dtype).dtype.itemsize, _RTOL_DOUBLE), self.least_rtol)
        return default if self.rtol is None else self.rtol


EXACT = Tolerance(rtol=0.0, atol=0.0)


@dataclass(frozen=True)
class Margins:
    """How far each element of one output may be off through rounding, beyond the relative tolerance."""

    noise: np.ndarray
    # The same, and also the jumps of elements whose value rounding decides, such as those of a chaotic orbit.
    jumps: np.ndarray | None


class Undecided(str):
    """A difference that does not show the port to be wrong: the reference's own answer is no steadier."""


def difference(
    name: str,
    got: Any,
    want: Any,
    tolerance: Tolerance,
    margins: Callable[[], Margins] | None = None,
    coarse: bool = False,
    exact: np.ndarray | None = None,
) -> str | None:
    """How `got` differs from `want`, or None if it matches.

    `margins` is called only if the relative tolerance does not settle it. Without it, or if `coarse`, every element
    may also be off by that share of the array's typical one. `exact` is `want` in a higher precision, and an element
    that is at least as near to it matches too.
    """
    if got is None:
        return f"{name} is None"
    actual, expected = np.asarray(got), np.asarray(want)
    if actual.shape != expected.shape:
        return f"{name} has shape {actual.shape}, expected {expected.shape}"
    if type(want) in _PYTHON_NUMBERS or type(got) in _PYTHON_NUMBERS:  # These have a kind, but no width.
        same_type = actual.dtype.kind.replace("u", "i") == expected.dtype.kind.replace("u", "i")
    else:
        same_type = actual.dtype == expected.dtype
    if not same_type:
        return f"{name} has dtype {actual.dtype}, expected {expected.dtype}"
    if all((ours == theirs).all() for _, ours, theirs in _chunks(actual, expected)):
        return None

    inexact, rtol = expected.dtype.kind in "fc", tolerance.relative(expected.dtype)
    if inexact and tolerance.atol is not None:
        atol, margins = tolerance.atol, None
    elif inexact:
        atol = rtol * magnitude(expected) if coarse or margins is None else _underflow(expected)
    else:
        atol = 0.0
    wrong, worst, worst_error = _mismatches(actual, expected, rtol, atol)
    is_empty = bool(wrong) and not actual.any()
    if wrong and exact is not None and expected.dtype.kind in "fciub":
        actual = np.where(_as_accurate(actual, expected, exact, rtol), expected, actual)
        wrong, worst, worst_error = _mismatches(actual, expected, rtol, atol)
    if not wrong:
        return None
    # A point on the wrong side of a boundary still has a value of the usual size.
    outliers = tolerance.outlier_share * expected.size
    if wrong <= outliers and worst_error <= 2 * largest(expected):
        return None
    if inexact and tolerance.norm_error is not None and _norm_error(actual, expected) < tolerance.norm_error:
        return None
    undecided = False
    if margins is not None and expected.dtype.kind in "fciub":
        measured = margins()
        if is_empty and np.count_nonzero(expected) >= _MANY:  # A port that does nothing gives this.
            measured = Margins(
                np.zeros(expected.shape), measured.noise if measured.jumps is None else measured.jumps
            )
        wrong, worst, worst_error = _mismatches(actual, expected, rtol, atol, measured.noise)
        if not wrong or (wrong <= outliers and worst_error <= 2 * largest(expected)):
            return None
        if measured.jumps is not None:
            undecided = not _mismatches(actual, expected, rtol, atol, measured.jumps)[0]
        if undecided and wrong <= _UNDECIDED_SHARE * expected.size:
            return None
    index = np.unravel_index(worst, expected.shape)
    place = f"[{', '.join(map(str, index))}]" if index else ""
    count = f" ({wrong:,} of {expected.size:,} elements differ)" if index else ""
    found = f"{name}{place} is {actual[index]!s}, expected {expected[index]!s}{count}"
    return Undecided(found) if undecided else found


def identical(first: Any, second: Any, depth: int = 8) -> bool:
    """Whether two inputs hold the same values, down to `depth` levels of containers and attributes."""
    if type(first) is type(second) and type(first) in (
        str,
        bytes,
        *_PYTHON_NUMBERS,
    ):  # A list may hold millions.
        return first == second or (first != first and second != second)
    if names := getattr(getattr(first, "dtype", None), "names", None):  # a record array
        return first.dtype == getattr(second, "dtype", None) and all(
            identical(first[one], second[one]) for one in names
        )
    if isinstance(first, (np.ndarray, np.generic, str, *_PYTHON_NUMBERS)):
        return difference("", first, second, EXACT) is None
    if not depth or first is second:
        return True
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    if isinstance(first, dict) and isinstance(second, dict):
        if first.keys() != second.keys():
            return False
    else:  # An object may well add a cached attribute, or change a private one.
        first, second = (getattr(value, "__dict__", {}) for value in (first, second))
        first = {key: value for key, value in first.items() if key in second and not key.startswith("_")}
    return all(identical(value, second[key], depth - 1) for key, value in first.items())


def magnitude(array: np.ndarray) -> float:
    """The size of a typical element, below which cancellation leaves only rounding noise.

    The mean, but never above both the median and 1: a few huge elements must not excuse errors in the rest.
    """
    sizes = _finite_sizes(_sample(array))
    if not sizes.size:
        return 0.0
    return min(float((sizes / sizes.size).sum()), max(float(np.median(sizes)), 1.0))


def largest(array: np.ndarray) -> float:
    return max((float(_finite_sizes(part).max(initial=0)) for _, part in _chunks(array)), default=0.0)


def _underflow(array: np.ndarray) -> float:
    """Values this close to underflow may be flushed to zero, unless the array holds little else."""
    limits = np.finfo(array.dtype)
    largest_sampled = _finite_sizes(_sample(array)).max(initial=0)
    return float(min(limits.smallest_normal / limits.eps, limits.eps * largest_sampled))


def _sample(array: np.ndarray) -> np.ndarray:
    return array.flat[:: array.size // _CHUNK | 1]


def _finite_sizes(values: np.ndarray) -> np.ndarray:
    sizes = np.abs(widened(values))
    return sizes[np.isfinite(sizes)]


def widened(values: np.ndarray) -> np.ndarray:
    return values.astype(np.result_type(values.dtype, np.float64), copy=False)


def _chunks(*arrays: np.ndarray) -> Iterator[tuple[Any, ...]]:
    flat = [array.reshape(-1) if array.flags.c_contiguous else array.flat for array in arrays]
    for start in range(0, arrays[0].size, _CHUNK):
        yield start, *(values[start : start + _CHUNK] for values in flat)


def _mismatches(
    got: np.ndarray, want: np.ndarray, rtol: float, atol: float, *margin: np.ndarray
) -> tuple[int, int, float]:
    """How many elements differ, and the flat index and distance of the worst."""
    wrong, worst, worst_error = 0, 0, -1.0
    for start, ours, theirs, *own in _chunks(got, want, *margin):
        errors = _errors(ours, theirs, rtol, sum(own, atol))
        wrong += int(np.count_nonzero(errors))
        if errors.max() > worst_error:
            worst, worst_error = start + int(errors.argmax()), float(errors.max())
    return wrong, worst, worst_error


def _errors(got: np.ndarray, want: np.ndarray, rtol: float, atol: float | np.ndarray) -> np.ndarray:
    """Each element's distance from the reference's, or 0 where it matches."""
    if want.dtype.kind not in "fciub":
        return ((got != want) & ((got == got) | (want == want))).astype(float)  # NaT is not equal to itself.
    with np.errstate(all="ignore"):
        distance = np.abs(widened(got) - widened(want))
        if want.dtype.kind in "iub":  # Large integers that differ may be the same float.
            distance = np.maximum(distance, got != want)
        matches = distance - rtol * np.abs(widened(want)) <= atol  # Never, if either is not finite.
    if matches.all():
        return np.zeros(1)
    matches |= (got == want) | (np.isnan(got) & np.isnan(want))
    return np.where(matches, 0.0, np.nan_to_num(distance, nan=np.inf, posinf=np.inf))


def _as_accurate(got: np.ndarray, want: np.ndarray, exact: np.ndarray, rtol: float) -> np.ndarray:
    """Which elements are no farther from `exact` than those of `want`. An index between two others is not nearer."""
    if want.dtype.kind not in "fc":
        return np.asarray(got == exact)
    with np.errstate(all="ignore"):
        allowed = np.nan_to_num(np.abs(want - exact), posinf=0.0) + rtol * np.abs(exact)
        return np.asarray(np.abs(got - exact) - allowed <= 0)


def relative_error(got: np.ndarray, exact: np.ndarray) -> float:
    """In the 2-norm, over the elements that are finite in both. It is 0 if those of `exact` all are."""
    if not (finite := np.isfinite(got) & np.isfinite(exact)).all():
        got, exact = got[finite], exact[finite]
    return _norm_error(got, exact) if exact.any() else 0.0


def _norm_error(got: np.ndarray, want: np.ndarray) -> float:
    scale = largest(want) or 1.0  # Squares of large elements would overflow.
    error = size = np.float64(0)
    with np.errstate(all="ignore"):
        for _, ours, theirs in _chunks(got, want):
            error += (np.abs((widened(ours) - theirs) / scale) ** 2).sum()
            size += (np.abs(widened(theirs) / scale) ** 2).sum()
        return float(np.sqrt(error / size))
