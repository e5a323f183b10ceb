"""Convolutions and recursive filters from `scipy.signal`, and `scipy.fft`."""

import functools
import math
from typing import Any

import numpy as np
import scipy

from npbench.derive.recipes.algebra import conjugate, inexact
from npbench.derive.recipes.arranging import along, on_axis
from npbench.derive.recipes.scipy.ndimage import folded, median_filter
from npbench.derive.recipes.table import (
    Array,
    Operand,
    Static,
    example,
    has_no_library,
    helper,
    needs_compiled_loops,
    recipe,
    static,
)
from npbench.errors import Unsupported

_MOST_TAPS = 400  # A larger kernel goes through the Fourier transform, as it does in SciPy.
_BOUNDARIES: dict[str, Any] = {
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "symmetric",
    "symmetric": "symmetric",
}


def _in_order(a: Array, b: Array, mode: str) -> tuple[Array, Array]:
    if a.ndim != b.ndim:
        raise Unsupported("the two arrays must have as many axes")
    return (
        (b, a)
        if mode == "valid" and static(any([p < q for p, q in zip(a.shape, b.shape, strict=True)]))
        else (a, b)
    )


@helper
def _convolved(
    a: Array, taps: Array, mode: str, boundary: str, fill: Operand, is_centred_early: bool
) -> Array:
    """The convolution, as a sum of shifted copies."""
    kind = np.result_type(a, taps)
    centres = [(size - 1) // 2 if is_centred_early else size // 2 for size in taps.shape]
    widths = [
        (size - 1, size - 1) if mode == "full" else (before, size - 1 - before)
        for size, before in zip(taps.shape, centres, strict=True)
    ]
    a, flipped = a.astype(kind, copy=False), np.flip(taps)
    if mode != "valid":
        a = (
            np.pad(a, widths, _BOUNDARIES[boundary])
            if boundary in _BOUNDARIES
            else np.pad(a, widths, constant_values=fill)
        )
    return folded(a, taps.shape, kind.type(0), lambda total, part, place: total + flipped[place] * part)


@recipe("scipy.signal.fftconvolve", "scipy.signal.oaconvolve")
def fftconvolve(in1: Array, in2: Array, mode: Static = "full") -> Array:
    a, b = _in_order(inexact(in1), inexact(in2), mode)
    if math.prod([example(size) for size in b.shape]) <= _MOST_TAPS // 8:
        return _convolved(a, b, mode, "fill", 0, False)
    axes, full = list(range(a.ndim)), [p + q - 1 for p, q in zip(a.shape, b.shape, strict=True)]
    # A multiple of a power of 2 has few other factors.
    units = [2 ** max(int(math.log2(example(length))) - 3, 0) for length in full]
    shape = [(length + unit - 1) // unit * unit for length, unit in zip(full, units, strict=True)]
    if np.result_type(a, b).kind == "c":
        whole: Array = np.fft.ifftn(np.fft.fftn(a, shape, axes) * np.fft.fftn(b, shape, axes), shape, axes)
    else:
        whole = np.fft.irfftn(np.fft.rfftn(a, shape, axes) * np.fft.rfftn(b, shape, axes), shape, axes)
    spans = [
        slice(p + q - 1)
        if mode == "full"
        else slice(q - 1, p)
        if mode == "valid"
        else slice((q - 1) // 2, (q - 1) // 2 + p)
        for p, q in zip(a.shape, b.shape, strict=True)
    ]
    return whole[tuple(spans)].copy()


@recipe("scipy.signal.convolve")
def convolve(in1: Array, in2: Array, mode: Static = "full", method: Static = "auto") -> Array:
    a, b = _in_order(in1, in2, mode)
    is_large = math.prod([example(size) for size in b.shape]) > _MOST_TAPS and method != "direct"
    return (
        fftconvolve(a, b, mode)
        if is_large and np.result_type(a, b).kind in "fc"
        else _convolved(a, b, mode, "fill", 0, False)
    )


@recipe("scipy.signal.correlate")
def correlate(in1: Array, in2: Array, mode: Static = "full", method: Static = "auto") -> Array:
    return convolve(in1, conjugate(np.flip(in2)), mode, method)


@recipe("scipy.signal.convolve2d")
def convolve2d(
    in1: Array, in2: Array, mode: Static = "full", boundary: Static = "fill", fillvalue: Operand = 0
) -> Array:
    return _convolved(*_in_order(in1, in2, mode), mode, boundary, fillvalue, False)


@recipe("scipy.signal.correlate2d")
def correlate2d(
    in1: Array, in2: Array, mode: Static = "full", boundary: Static = "fill", fillvalue: Operand = 0
) -> Array:
    return _convolved(*_in_order(in1, conjugate(np.flip(in2)), mode), mode, boundary, fillvalue, True)


@recipe("scipy.signal.medfilt", "scipy.signal.medfilt2d")
def medfilt(volume: Array, kernel_size: Any = 3) -> Array:
    return median_filter(volume, kernel_size, mode="constant")


@recipe("scipy.signal.lfilter", helper=True)
def lfilter(b: Array, a: Array, x: Array, axis: Static = -1, zi: Array = None) -> Any:
    """The transposed direct form II."""
    b, a = np.atleast_1d(b), np.atleast_1d(a)
    needs_compiled_loops()
    kind, order = np.result_type(inexact(b), a, x, *([] if zi is None else [zi])), max(len(a), len(b)) - 1
    forward, back = np.zeros(order + 1, kind), np.zeros(order + 1, kind)
    forward[: len(b)] = b / a[0]
    back[: len(a)] = a / a[0]
    samples = np.moveaxis(x, axis, 0)
    found, state = np.empty(samples.shape, kind), np.zeros((order + 1, *samples.shape[1:]), kind)
    if zi is not None:
        state[:order] = np.moveaxis(zi, axis, 0)
    for i in range(len(samples)):
        new = state[0] + forward[0] * samples[i]
        found[i] = new
        for k in range(order):
            state[k] = state[k + 1] + samples[i] * forward[k + 1] - new * back[k + 1]
    found = np.moveaxis(found, 0, axis)
    return found if zi is None else (found, np.moveaxis(state[:order], 0, axis).copy())


@recipe("scipy.signal.sosfilt")
def sosfilt(sos: Array, x: Array, axis: Static = -1) -> Array:
    found = x.astype(np.result_type(sos, x))
    for section in sos:
        found = lfilter(section[:3], section[3:6], found, axis)
    return found


@recipe("scipy.signal.filtfilt", only_types=True)
def filtfilt(b: Array, a: Array, x: Array, axis: Static = -1) -> Array:
    """Each pass starts in the steady state, on a signal that is continued by its mirror image in its end points."""
    if not has_no_library() or static(len(a) != len(b)) or np.result_type(b, a, x) != np.float64:
        raise Unsupported("only a filter of float64 with as many coefficients in a as in b is supported")
    b, a, x, edge = b / a[0], a / a[0], np.moveaxis(x, axis, 0), 3 * len(a)
    steady = np.cumsum((b - a * (b.sum() / a.sum()))[:0:-1])[::-1]
    found = np.concatenate([2 * x[:1] - x[edge:0:-1], x, 2 * x[-1:] - x[-2 : -edge - 2 : -1]])
    for _ in (0, 1):
        found = lfilter(b, a, found, 0, np.multiply.outer(steady, found[0]))[0][::-1]
    return np.moveaxis(found[edge:-edge], 0, axis)


@recipe("scipy.signal.detrend")
def detrend(data: Array, axis: Static = -1, type: Static = "linear") -> Array:
    centred = inexact(data) - data.mean(axis, keepdims=True)
    if type in ("constant", "c"):
        return centred
    count = data.shape[axis]
    steps = on_axis((np.arange(count) - (count - 1) / 2).astype(centred.dtype), axis, data.ndim)
    return centred - steps * (centred * steps).sum(axis, keepdims=True) / np.maximum(
        (steps * steps).sum(), 0.5
    )


@functools.cache
def _savgol_weights(length: int, order: int, deriv: int) -> Array:
    """For each place in a window, the weights of the window's values."""
    return scipy.signal.savgol_filter(np.eye(length), length, order, deriv, axis=0)


@recipe("scipy.signal.savgol_filter")
def savgol_filter(
    x: Array, window_length: Static, polyorder: Static, deriv: Static = 0, delta: Any = 1.0, axis: Static = -1
) -> Array:
    if window_length % 2 == 0 or x.dtype != np.float64:
        raise Unsupported("only a window of odd length is supported, on float64")
    weights, half = _savgol_weights(window_length, polyorder, deriv) / delta**deriv, window_length // 2
    x = np.moveaxis(x, axis, -1)
    middle = _convolved(x, on_axis(weights[half, ::-1], -1, x.ndim), "valid", "fill", 0, False)
    first, last = x[..., :window_length] @ weights[:half].T, x[..., -window_length:] @ weights[half + 1 :].T
    return np.moveaxis(np.concatenate([first, middle, last], -1), -1, axis)


# Fourier transforms


def _register(name: str, *packages: str) -> None:
    """SciPy's transform is NumPy's, with other names for its parameters."""
    own = getattr(np.fft, name)

    def along_one(
        x: Array, n: Any = None, axis: Static = -1, norm: Static = None, *, workers: Any = None
    ) -> Array:
        return own(x, n, axis, norm)

    def along_several(
        x: Array, s: Any = None, axes: Static = None, norm: Static = None, *, workers: Any = None
    ) -> Array:
        count = 2 if name.endswith("2") else x.ndim if s is None else len(s)
        return own(x, s, tuple(range(-count, 0)) if axes is None else axes, norm)

    recipe(*(f"scipy.{package}.{name}" for package in packages))(
        along_one if name[-1] == "t" else along_several
    )


for _ending in ("", "2", "n"):
    for _name in ("fft", "ifft"):
        _register(_name + _ending, "fft", "fftpack")
        _register(_name.replace("fft", "rfft") + _ending, "fft")


@recipe("scipy.fft.fftshift")
def fftshift(x: Array, axes: Static = None) -> Array:
    return np.fft.fftshift(x, axes)


@recipe("scipy.fft.ifftshift")
def ifftshift(x: Array, axes: Static = None) -> Array:
    return np.fft.ifftshift(x, axes)


@recipe("scipy.fft.fftfreq")
def fftfreq(n: Any, d: Any = 1.0) -> Array:
    return np.fft.fftfreq(n, d)


@recipe("scipy.fft.rfftfreq")
def rfftfreq(n: Any, d: Any = 1.0) -> Array:
    return np.fft.rfftfreq(n, d)


@functools.cache
def _fast_length(target: int, real: bool) -> int:
    return int(scipy.fft.next_fast_len(target, real))


@recipe("scipy.fft.next_fast_len")
def next_fast_len(target: Static, real: Static = False) -> int:
    return _fast_length(target, real)


def _cosines(x: Array, kind: int, axis: int, scales: tuple[Any, Any]) -> Array:
    """The cosine transform of type 2 or 3. `scales` are for the constant term and for the others."""
    if kind not in (2, 3) or x.dtype.kind == "c":
        raise Unsupported("only the types 2 and 3 are supported, of real numbers")
    n, k = x.shape[axis], np.arange(x.shape[axis])
    turns = on_axis(np.exp(k * (-0.5j * np.pi / n)) * np.where(k == 0, *scales), axis, x.ndim)
    first = along(axis % x.ndim, slice(n))
    found = (
        (np.fft.fft(x, 2 * n, axis)[first] * turns)
        if kind == 2
        else np.fft.fft(x * turns, 2 * n, axis)[first]
    )
    return found.real.astype(inexact(x).dtype)


@recipe("scipy.fft.dct", "scipy.fftpack.dct")
def dct(x: Array, type: Static = 2, *, axis: Static = -1, norm: Static = None) -> Array:
    n = x.shape[axis]
    if norm not in (None, "ortho"):
        raise Unsupported(f"norm={norm!r} is not supported")
    return _cosines(x, type, axis, (math.sqrt(1 / n), math.sqrt(2 / n)) if norm else (4.0 - type, 2.0))


@recipe("scipy.fft.idct")
def idct(x: Array, type: Static = 2, *, axis: Static = -1, norm: Static = None) -> Array:
    found = dct(x, 5 - type, axis=axis, norm=norm)
    return found if norm else found / (2 * x.shape[axis])
