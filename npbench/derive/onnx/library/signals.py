"""Differences, convolutions, polynomials and Fourier transforms."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from npbench.derive.onnx.graph import BOOL, emit
from npbench.derive.onnx.library.arithmetic import complex_of, conjugate, where
from npbench.derive.onnx.library.arranging import flip, pad, roll, stack
from npbench.derive.onnx.library.indexing import along
from npbench.derive.onnx.library.reductions import total
from npbench.derive.onnx.library.transcendental import cos, sin
from npbench.derive.onnx.tensor import (
    Tensor,
    cast,
    common_type,
    concatenate,
    expand,
    full,
    iota,
    iterate,
    lowers,
    moveaxis,
    reshape,
    strong,
    tensor,
)
from npbench.errors import Unsupported


@lowers(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    x = tensor(a)
    edge = along(x, axis, slice(1)).dims
    pieces = [tensor(piece) for piece in (prepend, x, append) if piece is not None]
    x = concatenate([piece if piece.ndim else expand(piece, edge) for piece in pieces], axis)
    for _ in range(n):
        later, earlier = along(x, axis, slice(1, None)), along(x, axis, slice(-1))
        x = later ^ earlier if x.dtype == BOOL else later - earlier
    return x


@lowers(np.gradient)
def gradient(f: Tensor, *spacings: Any, axis: Any = None) -> Any:
    x = f if f.dtype.kind in "fc" else cast(f, np.float64)
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis).tolist()
    steps = [tensor(step) for step in spacings or [1.0]]
    if any(step.ndim for step in steps):
        raise Unsupported("np.gradient with coordinates is not translated")
    results = []
    for k, step in zip(axes, steps * (len(axes) // len(steps)), strict=True):
        y = moveaxis(x, k, 0)
        slopes = concatenate([y[1:2] - y[:1], (y[2:] - y[:-2]) / 2, y[-1:] - y[-2:-1]]) / step
        results.append(cast(moveaxis(slopes, 0, k), x.dtype))
    return results[0] if len(results) == 1 else tuple(results)


@lowers(np.trapezoid)
def trapezoid(y: Tensor, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Tensor:
    heights = moveaxis(y, axis, -1)
    widths = dx if x is None else diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    return total(widths * (heights[..., 1:] + heights[..., :-1]) / 2.0, -1)


@lowers(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> Tensor:
    """One pass over the longer operand for each element of the shorter; `Conv` has no float64 kernel."""
    taps, signal = sorted((tensor(a), tensor(v)), key=lambda x: x.fixed_shape())
    width = taps.size
    padded = pad(signal, {"full": width - 1, "same": (width // 2, (width - 1) // 2), "valid": 0}[mode])
    length = padded.size - width + 1

    def add_tap(k: Tensor, sums: Tensor) -> list[Tensor]:
        return [sums + taps[width - 1 - k] * padded[k : k + length]]

    return iterate(width, add_tap, full([length], 0, common_type(taps, signal)))[0]


@lowers(np.correlate)
def correlate(a: Tensor, v: Tensor, mode: str = "valid") -> Tensor:
    if a.fixed_shape() < v.fixed_shape():
        return flip(conjugate(correlate(v, a, mode)))
    return convolve(a, flip(conjugate(v)), mode)


@lowers(np.polyval)
def polyval(p: Any, x: Any) -> Tensor:
    coefficients, at = tensor(p), strong(tensor(x))
    zeros = full(at.dims, 0, common_type(coefficients, at))
    return iterate(coefficients.dims[0], lambda k, y: [y * at + coefficients[k]], zeros)[0]


def _dft(x: Tensor) -> Tensor:
    """The transform of complex128 rows."""
    n = x.fixed_shape()[-1]
    if n & (n - 1):
        # DFT is not accurate to float64 at other lengths. Bluestein's convolution brings it to a power of two.
        size = 2 ** (2 * n - 2).bit_length()
        angle = iota(n) * iota(n) % (2 * n) * (math.pi / n)
        chirp = complex_of(cos(angle), -sin(angle))
        kernel = concatenate([_resized(conjugate(chirp), size - n + 1), conjugate(chirp)[:0:-1]])
        return (
            conjugate(_dft(conjugate(_dft(_resized(x * chirp, size)) * _dft(kernel))))[..., :n] * chirp / size
        )
    if n == 1:
        return x
    pairs = reshape(stack([x.real, x.imag], -1), (-1, n, 2))
    result = Tensor(emit("DFT", [pairs.value], pairs.dtype, pairs.shape, axis=1))
    return reshape(complex_of(result[..., 0], result[..., 1]), x.dims)


def _resized(x: Tensor, n: int) -> Tensor:
    return pad(x[..., :n], [(0, 0)] * (x.ndim - 1) + [(0, max(n - x.fixed_shape()[-1], 0))])


def _transform(compute: Callable[[Tensor, int | None], Tensor]) -> Callable[..., Tensor]:
    def transform(a: Tensor, n: int | None = None, axis: int = -1) -> Tensor:
        rows = cast(moveaxis(a, axis, -1), np.complex128)
        result = moveaxis(compute(rows, None if n is None else operator.index(n)), -1, axis)
        if a.dtype in (np.float32, np.complex64):
            return cast(result, np.complex64 if result.imaginary else np.float32)
        return result

    return transform


def _forward(x: Tensor, n: int | None) -> Tensor:
    return _dft(x if n is None else _resized(x, n))


def _inverse(x: Tensor, n: int | None) -> Tensor:
    return conjugate(_forward(conjugate(x), n)) / (n or x.dims[-1])


def _inverse_real(x: Tensor, n: int | None) -> Tensor:
    n = n or 2 * (x.fixed_shape()[-1] - 1)
    half = _resized(x, n // 2 + 1)
    return _inverse(concatenate([half, conjugate(flip(half[..., 1 : (n + 1) // 2], -1))], -1), n).real


fft = lowers(np.fft.fft)(_transform(_forward))
ifft = lowers(np.fft.ifft)(_transform(_inverse))
rfft = lowers(np.fft.rfft)(_transform(lambda x, n: _forward(x, n)[..., : (n or x.dims[-1]) // 2 + 1]))
irfft = lowers(np.fft.irfft)(_transform(_inverse_real))


def _over_axes(last: Callable[..., Tensor], others: Callable[..., Tensor], count: int | None) -> Any:
    def transform(a: Tensor, s: Any = None, axes: Any = None) -> Tensor:
        axes = list(range(-(count or len(s or a.shape)), 0) if axes is None else axes)
        steps = list(zip([others] * (len(axes) - 1) + [last], s or [None] * len(axes), axes, strict=True))
        for step, n, axis in steps if last is irfft else reversed(steps):
            a = step(a, n, axis)
        return a

    return transform


for _name, (_last, _others) in {
    "fft": (fft, fft),
    "ifft": (ifft, ifft),
    "rfft": (rfft, fft),
    "irfft": (irfft, ifft),
}.items():
    lowers(getattr(np.fft, f"{_name}2"))(_over_axes(_last, _others, 2))
    lowers(getattr(np.fft, f"{_name}n"))(_over_axes(_last, _others, None))

lowers(np.fft.fftfreq)(lambda n, d=1.0: where(2 * iota(n) < n, iota(n), iota(n) - n) * (1.0 / (n * d)))
lowers(np.fft.rfftfreq)(lambda n, d=1.0: iota(n // 2 + 1) * (1.0 / (n * d)))
lowers(np.fft.fftshift)(lambda x: roll(x, [n // 2 for n in x.dims], range(x.ndim)))
lowers(np.fft.ifftshift)(lambda x: roll(x, [-(n // 2) for n in x.dims], range(x.ndim)))
