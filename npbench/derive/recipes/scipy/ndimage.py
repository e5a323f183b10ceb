"""The filters of `scipy.ndimage`: a window slides over an array whose borders are extended."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.arranging import on_axis
from npbench.derive.recipes.table import Array, Operand, Static, has_no_library, helper, is_zero, recipe
from npbench.errors import Unsupported

_MODES: dict[str, Any] = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}
_MODES |= {"grid-mirror": "symmetric", "grid-wrap": "wrap"}


def _extended(a: Array, window: Any, mode: Any, cval: Any, is_flipped: bool = False) -> Array:
    widths = [((size - 1) // 2, size // 2) if is_flipped else (size // 2, (size - 1) // 2) for size in window]
    if mode in ("constant", "grid-constant"):
        return np.pad(a, widths, constant_values=cval)
    if not isinstance(mode, str) or a.dtype.kind == "c":
        raise Unsupported("only one mode for all axes is supported, and only real numbers")
    return np.pad(a, widths, _MODES[mode])


def folded(padded: Array, window: Any, start: Any, step: Any) -> Array:
    """`step(total, part, place)` for each place in the window, where `part` is what lies there for each result."""
    shape = [length - size + 1 for length, size in zip(padded.shape, window, strict=True)]
    total = np.full(shape, start)
    for place in np.ndindex(tuple(window)):
        total = step(
            total,
            padded[tuple([slice(at, at + length) for at, length in zip(place, shape, strict=True)])],
            place,
        )
    return total


def _per_axis(value: Any, rank: int) -> list[Any]:
    return list(value) if np.ndim(value) else [value] * rank


# Sums with weights


@helper
def _weighted(a: Array, weights: Array, mode: str, cval: Operand, is_flipped: bool) -> Array:
    """The sum of each window times the weights. SciPy adds in float64, and leaves out the weights that are 0."""
    is_exact = a.dtype.kind in "biu" and weights.dtype.kind in "biu"
    if a.dtype.kind != "f" and not is_exact or weights.dtype.kind == "c":
        raise Unsupported("the last bit of a sum would decide how it is cut to an integer")
    wide = np.dtype(int if is_exact else float)
    weights = (np.flip(weights) if is_flipped else weights).astype(wide)
    padded = _extended(a.astype(wide), weights.shape, mode, cval, is_flipped)

    def add(total: Array, part: Array, place: Any) -> Array:
        return total + np.where(weights[place] == 0, 0, weights[place] * part)

    return folded(padded, weights.shape, wide.type(0), add).astype(a.dtype)


@recipe("scipy.ndimage.correlate")
def correlate(input: Array, weights: Array, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    return _weighted(input, weights, mode, cval, False)


@recipe("scipy.ndimage.convolve")
def convolve(input: Array, weights: Array, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    return _weighted(input, weights, mode, cval, True)


def _along(weights: Array, axis: int, rank: int) -> Array:
    return on_axis(weights, axis, rank)[(None,) * (axis % rank)]


@recipe("scipy.ndimage.correlate1d")
def correlate1d(
    input: Array, weights: Array, axis: Static = -1, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return _weighted(input, _along(weights, axis, input.ndim), mode, cval, False)


@recipe("scipy.ndimage.convolve1d")
def convolve1d(
    input: Array, weights: Array, axis: Static = -1, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return _weighted(input, _along(weights, axis, input.ndim), mode, cval, True)


@recipe("scipy.ndimage.gaussian_filter1d")
def gaussian_filter1d(
    input: Array,
    sigma: Any,
    axis: Static = -1,
    order: Static = 0,
    *,
    mode: Static = "reflect",
    cval: Operand = 0.0,
    truncate: Any = 4.0,
    radius: Any = None,
) -> Array:
    if order > 2:
        raise Unsupported("a derivative of an order over 2 is not supported")
    sigma = float(sigma)
    radius = int(truncate * sigma + 0.5) if radius is None else radius
    x = np.arange(2 * max(radius, 0) + 1) - radius
    bell = np.exp(-0.5 / max(sigma * sigma, 1e-300) * x**2)
    bell = bell / bell.sum()
    weights = (
        bell if not order else x / sigma**2 * bell if order == 1 else (x**2 / sigma**4 - 1 / sigma**2) * bell
    )
    return correlate1d(input, weights, axis, mode=mode, cval=cval)


@recipe("scipy.ndimage.gaussian_filter")
def gaussian_filter(
    input: Array,
    sigma: Any,
    order: Static = 0,
    *,
    mode: Static = "reflect",
    cval: Operand = 0.0,
    truncate: Any = 4.0,
    radius: Any = None,
) -> Array:
    each = [_per_axis(one, input.ndim) for one in (sigma, order, radius)]
    for axis in range(input.ndim):
        own, derivative, reach = [one[axis] for one in each]
        if not is_zero(own):
            input = gaussian_filter1d(
                input, own, axis, derivative, mode=mode, cval=cval, truncate=truncate, radius=reach
            )
    return input


def _derivatives(input: Array, sigma: Any, order: int, options: Any) -> list[Array]:
    axes = list(range(input.ndim))
    return [
        gaussian_filter(input, sigma, [order * (own == axis) for own in axes], **options) for axis in axes
    ]


@recipe("scipy.ndimage.gaussian_laplace")
def gaussian_laplace(input: Array, sigma: Any, **options: Any) -> Array:
    return sum(_derivatives(input, sigma, 2, options))


@recipe("scipy.ndimage.gaussian_gradient_magnitude")
def gaussian_gradient_magnitude(input: Array, sigma: Any, **options: Any) -> Array:
    return np.sqrt(sum([one * one for one in _derivatives(input, sigma, 1, options)]))


@recipe("scipy.ndimage.uniform_filter1d")
def uniform_filter1d(
    input: Array, size: Any, axis: Static = -1, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return correlate1d(input, np.full(size, 1 / size), axis, mode=mode, cval=cval)


@recipe("scipy.ndimage.uniform_filter")
def uniform_filter(input: Array, size: Any = 3, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    for axis, own in enumerate(_per_axis(size, input.ndim)):
        input = uniform_filter1d(input, own, axis, mode=mode, cval=cval)
    return input


@recipe("scipy.ndimage.laplace")
def laplace(input: Array, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    return sum(
        [correlate1d(input, [1, -2, 1], axis, mode=mode, cval=cval) for axis in list(range(input.ndim))]
    )


def _edges(input: Array, axis: int, smoothing: list[int], mode: Any, cval: Any) -> Array:
    found = correlate1d(input, [-1, 0, 1], axis, mode=mode, cval=cval)
    for other in range(input.ndim):
        found = (
            found
            if other == axis % input.ndim
            else correlate1d(found, smoothing, other, mode=mode, cval=cval)
        )
    return found


@recipe("scipy.ndimage.sobel")
def sobel(input: Array, axis: Static = -1, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    return _edges(input, axis, [1, 2, 1], mode, cval)


@recipe("scipy.ndimage.prewitt")
def prewitt(input: Array, axis: Static = -1, *, mode: Static = "reflect", cval: Operand = 0.0) -> Array:
    return _edges(input, axis, [1, 1, 1], mode, cval)


# The largest, the smallest and the middle


def _extreme(pick: Any, input: Array, size: Any, footprint: Any, mode: Any, cval: Any) -> Array:
    window = _per_axis(size, input.ndim) if footprint is None else footprint.shape
    kind = input.dtype.kind
    ends = (
        (-np.inf, np.inf)
        if kind == "f"
        else (0, 1)
        if kind == "b"
        else (np.iinfo(input.dtype).min, np.iinfo(input.dtype).max)
    )
    start = ends[pick is np.minimum]

    def step(total: Array, part: Array, place: Any) -> Array:
        return (
            pick(total, part) if footprint is None else np.where(footprint[place], pick(total, part), total)
        )

    return folded(_extended(input, window, mode, cval), window, input.dtype.type(start), step)


@recipe("scipy.ndimage.maximum_filter", helper=True)
def maximum_filter(
    input: Array, size: Any = None, footprint: Array = None, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return _extreme(np.maximum, input, size, footprint, mode, cval)


@recipe("scipy.ndimage.minimum_filter", helper=True)
def minimum_filter(
    input: Array, size: Any = None, footprint: Array = None, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return _extreme(np.minimum, input, size, footprint, mode, cval)


def _one_axis(size: Any, axis: int, rank: int) -> list[Any]:
    return [size if own == axis % rank else 1 for own in list(range(rank))]


@recipe("scipy.ndimage.maximum_filter1d")
def maximum_filter1d(input: Array, size: Any, axis: Static = -1, **options: Any) -> Array:
    return maximum_filter(input, _one_axis(size, axis, input.ndim), **options)


@recipe("scipy.ndimage.minimum_filter1d")
def minimum_filter1d(input: Array, size: Any, axis: Static = -1, **options: Any) -> Array:
    return minimum_filter(input, _one_axis(size, axis, input.ndim), **options)


def _windows(input: Array, size: Any, mode: Any, cval: Any) -> Array:
    """With a last axis for the elements of each window."""
    window = _per_axis(size, input.ndim)
    every = np.lib.stride_tricks.sliding_window_view(_extended(input, window, mode, cval), window)
    return every.copy().reshape(*input.shape, math.prod(window))


@recipe("scipy.ndimage.rank_filter", helper=True)
def rank_filter(
    input: Array, rank: Any, size: Any, *, mode: Static = "reflect", cval: Operand = 0.0
) -> Array:
    return np.sort(_windows(input, size, mode, cval))[..., rank].copy()


@recipe("scipy.ndimage.median_filter")
def median_filter(input: Array, size: Any, **options: Any) -> Array:
    return rank_filter(input, math.prod(_per_axis(size, input.ndim)) // 2, size, **options)


@recipe("scipy.ndimage.percentile_filter")
def percentile_filter(input: Array, percentile: Any, size: Any, **options: Any) -> Array:
    count = math.prod(_per_axis(size, input.ndim))
    share = percentile + 100 if percentile < 0 else percentile
    return rank_filter(input, min(int(count * share / 100), count - 1), size, **options)


@recipe("scipy.ndimage.generic_filter")
def generic_filter(
    input: Array,
    function: Any,
    size: Any,
    *,
    mode: Static = "reflect",
    cval: Operand = 0.0,
    extra_arguments: Any = (),
) -> Array:
    windows = _windows(input.astype(float), size, mode, cval)
    rows = windows.reshape(input.size, windows.shape[-1])
    found = np.empty(input.size, input.dtype)
    for k in range(input.size):
        found[k] = function(rows[k], *extra_arguments)
    return found.reshape(input.shape)


# Shapes


@recipe("scipy.ndimage.generate_binary_structure")
def generate_binary_structure(rank: Static, connectivity: Any) -> Array:
    return np.abs(np.indices([3] * rank) - 1).sum(axis=0) <= max(connectivity, 1)


def _morphed(is_dilation: bool, input: Array, structure: Any, iterations: int, border: Any) -> Array:
    if iterations < 1:
        raise Unsupported("repeating until nothing changes is not supported")
    structure = generate_binary_structure(input.ndim, 1) if structure is None else structure != 0
    structure, found = np.flip(structure) if is_dilation else structure, input != 0

    def step(total: Array, part: Array, place: Any) -> Array:
        return total | (part & structure[place]) if is_dilation else total & (part | ~structure[place])

    for _ in range(iterations):
        padded = _extended(found, structure.shape, "constant", bool(border), is_dilation)
        found = folded(padded, structure.shape, not is_dilation, step)
    return found


@recipe("scipy.ndimage.binary_dilation", helper=True)
def binary_dilation(
    input: Array, structure: Array = None, iterations: Static = 1, *, border_value: Static = 0
) -> Array:
    return _morphed(True, input, structure, iterations, border_value)


@recipe("scipy.ndimage.binary_erosion", helper=True)
def binary_erosion(
    input: Array, structure: Array = None, iterations: Static = 1, *, border_value: Static = 0
) -> Array:
    return _morphed(False, input, structure, iterations, border_value)


@recipe("scipy.ndimage.binary_opening")
def binary_opening(input: Array, structure: Array = None, iterations: Static = 1) -> Array:
    return binary_dilation(binary_erosion(input, structure, iterations), structure, iterations)


@recipe("scipy.ndimage.binary_closing")
def binary_closing(input: Array, structure: Array = None, iterations: Static = 1) -> Array:
    return binary_erosion(binary_dilation(input, structure, iterations), structure, iterations)


@recipe("scipy.ndimage.label", only_types=True)
def label(input: Array, structure: Array = None) -> tuple[Array, int]:
    """Each element points at the first of its region that is known so far, and the background past the end."""
    if not has_no_library():
        raise Unsupported("SciPy's own is faster")
    inside, size = (input != 0).ravel(), input.size
    near = generate_binary_structure(input.ndim, 1) if structure is None else structure != 0
    roots = np.append(np.where(inside, np.arange(size), size), size)
    while True:
        own = roots[:size].copy()
        least = minimum_filter(own.reshape(input.shape), footprint=near, mode="constant", cval=size).ravel()
        least = np.where(inside, np.minimum(least, own), size)
        if (least == own).all():
            break
        roots[:size] = least
        np.minimum.at(roots, own, least)
        roots[:] = roots[roots]
    numbers = np.cumsum(roots[:size] == np.arange(size))
    return np.append(numbers, 0)[roots[:size]].reshape(input.shape).astype(np.int32), int(numbers[-1])
