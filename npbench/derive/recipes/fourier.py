"""Fourier transforms, in O(n log n) steps for any length, and windows."""

from typing import Any

import numpy as np

from npbench.derive.recipes.arranging import along, on_axis
from npbench.derive.recipes.table import Array, Operand, Static, helper, is_zero, recipe


@helper
def _stockham(x: Array) -> Array:
    """The Fourier transform along the first axis, in one pass for each prime factor of its length."""
    n = len(x)
    roots = np.exp(np.arange(n) * (-2j * np.pi / n)).astype(x.dtype, copy=False)
    x = x.copy()
    done = 1
    while done < n:
        radix = 2
        while n // done % radix:
            radix += 1
        part = n // radix
        count = part // done
        y = np.empty_like(x)
        if radix == 2:
            for q in range(count):
                for k in range(done):
                    i = q * done + k
                    y[i + q * done] = x[i] + roots[k * count] * x[i + part]
                    y[i + q * done + done] = x[i] - roots[k * count] * x[i + part]
        else:
            for q in range(count):
                for h in range(radix):
                    for k in range(done):
                        j = (q * radix + h) * done + k
                        y[j] = x[q * done + k]
                        turn = 0
                        for r in range(1, radix):
                            turn += (h * done + k) * count
                            turn -= n if turn >= n else 0
                            y[j] += roots[turn] * x[q * done + k + r * part]
        x = y
        done *= radix
    return x


@helper
def _transform(x: Array) -> Array:
    """The Fourier transform along the first axis. A large prime factor takes Bluestein's convolution."""
    n = len(x)
    rest, factor = n, 2
    while factor < 50 and rest > 1:
        if rest % factor:
            factor += 1
        else:
            rest //= factor
    if rest == 1:
        return _stockham(x)
    size = 1
    while size < 2 * n:
        size *= 2
    chirp = np.exp(np.arange(n) ** 2 % (2 * n) * (-1j * np.pi / n)).astype(x.dtype, copy=False)
    taps = np.zeros(size, x.dtype)
    taps[np.arange(n)] = chirp.conj()
    taps[-np.arange(n)] = chirp.conj()
    padded = np.zeros((size, *x.shape[1:]), x.dtype)
    padded[np.arange(n)] = x * on_axis(chirp, 0, x.ndim)
    product = _stockham(padded) * on_axis(_stockham(taps), 0, x.ndim)
    return _stockham(product)[-np.arange(n)] * on_axis(chirp, 0, x.ndim) / size


def _fitted(a: Array, n: Any, axis: int) -> Array:
    """Complex, with the axis first, and cut or padded with zeros to a length."""
    x = np.moveaxis(a, axis, 0)
    kind = np.result_type(a, 1j)
    if n is None or is_zero(n - len(x)):
        return x.astype(kind, copy=False)
    fitted = np.zeros((n, *x.shape[1:]), kind)
    fitted[: min(n, len(x))] = x[: min(n, len(x))]
    return fitted


def _scaled(x: Array, n: Any, norm: Any, direction: str) -> Array:
    if norm == "ortho":
        return x / n**0.5
    return x / n if (norm or "backward") == direction else x


@recipe("fft.fft")
def fft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    x = _fitted(a, n, axis)
    return np.moveaxis(_scaled(_transform(x), len(x), norm, "forward"), 0, axis)


@recipe("fft.ifft")
def ifft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    x = _fitted(a, n, axis)
    return np.moveaxis(_scaled(_transform(x.conj()).conj(), len(x), norm, "backward"), 0, axis)


@recipe("fft.rfft")
def rfft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    whole = np.fft.fft(a, n, axis, norm)
    return whole[along(axis % a.ndim, slice(whole.shape[axis] // 2 + 1))].copy()


@recipe("fft.irfft")
def irfft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    length = 2 * (a.shape[axis] - 1) if n is None else n
    # The real part of the inverse is the same if each frequency also counts for its negative.
    steps = np.arange(length)
    weights = np.where(2 * steps > length, 0, np.where((steps == 0) | (2 * steps == length), 1, 2))
    x = _fitted(a, length, axis)
    weighted = x * on_axis(weights.astype(x.real.dtype), 0, a.ndim)
    return np.moveaxis(np.fft.ifft(weighted, None, 0, norm).real, 0, axis)


def _opposite(norm: Any) -> Any:
    return {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}[norm]


@recipe("fft.hfft")
def hfft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    return np.fft.irfft(a.conj(), n, axis, _opposite(norm))


@recipe("fft.ihfft")
def ihfft(a: Array, n: Any = None, axis: Static = -1, norm: Static = None) -> Array:
    return np.fft.rfft(a, n, axis, _opposite(norm)).conj()


def _plan(a: Array, s: Any, axes: Any) -> list[tuple[Any, int]]:
    """The length and the axis of each transform."""
    if axes is None:
        axes = list(range(-(a.ndim if s is None else len(s)), 0))
    lengths = [None] * len(axes) if s is None else tuple(s)
    return [
        (a.shape[axis] if n is not None and is_zero(n + 1) else n, axis)
        for n, axis in zip(lengths, axes, strict=True)
    ]


def _in_turn(function: Any, a: Array, plan: list[tuple[Any, int]], norm: Any) -> Array:
    for n, axis in plan[::-1]:
        a = function(a, n, axis, norm)
    return a


@recipe("fft.fftn")
def fftn(a: Array, s: Any = None, axes: Static = None, norm: Static = None) -> Array:
    return _in_turn(np.fft.fft, a, _plan(a, s, axes), norm)


@recipe("fft.ifftn")
def ifftn(a: Array, s: Any = None, axes: Static = None, norm: Static = None) -> Array:
    return _in_turn(np.fft.ifft, a, _plan(a, s, axes), norm)


@recipe("fft.rfftn")
def rfftn(a: Array, s: Any = None, axes: Static = None, norm: Static = None) -> Array:
    plan = _plan(a, s, axes)
    return _in_turn(np.fft.fft, np.fft.rfft(a, *plan[-1], norm), plan[:-1], norm)


@recipe("fft.irfftn")
def irfftn(a: Array, s: Any = None, axes: Static = None, norm: Static = None) -> Array:
    plan = _plan(a, s, axes)
    return np.fft.irfft(_in_turn(np.fft.ifft, a, plan[:-1], norm), *plan[-1], norm)


@recipe("fft.fft2")
def fft2(a: Array, s: Any = None, axes: Static = (-2, -1), norm: Static = None) -> Array:
    return np.fft.fftn(a, s, axes, norm)


@recipe("fft.ifft2")
def ifft2(a: Array, s: Any = None, axes: Static = (-2, -1), norm: Static = None) -> Array:
    return np.fft.ifftn(a, s, axes, norm)


@recipe("fft.rfft2")
def rfft2(a: Array, s: Any = None, axes: Static = (-2, -1), norm: Static = None) -> Array:
    return np.fft.rfftn(a, s, axes, norm)


@recipe("fft.irfft2")
def irfft2(a: Array, s: Any = None, axes: Static = (-2, -1), norm: Static = None) -> Array:
    return np.fft.irfftn(a, s, axes, norm)


@recipe("fft.fftfreq")
def fftfreq(n: Any, d: Operand = 1.0) -> Array:
    return ((np.arange(n) + n // 2) % n - n // 2) * (1.0 / (n * d))


@recipe("fft.rfftfreq")
def rfftfreq(n: Any, d: Operand = 1.0) -> Array:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))


def _centred(x: Array, axes: Any, sign: int) -> Array:
    axes = list(range(x.ndim)) if axes is None else [axes] if isinstance(axes, int) else axes
    return np.roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes)


@recipe("fft.fftshift")
def fftshift(x: Array, axes: Static = None) -> Array:
    return _centred(x, axes, 1)


@recipe("fft.ifftshift")
def ifftshift(x: Array, axes: Static = None) -> Array:
    return _centred(x, axes, -1)


# Windows


def _across(count: Any) -> Array:
    """From -1 to 1, or just 0 for a single point."""
    return (2 * np.arange(count) - (count - 1)) / max(count - 1, 1)


@recipe()
def hanning(M: Any) -> Array:
    return 0.5 + 0.5 * np.cos(np.pi * _across(M))


@recipe()
def hamming(M: Any) -> Array:
    return 0.54 + 0.46 * np.cos(np.pi * _across(M))


@recipe()
def blackman(M: Any) -> Array:
    angle = np.pi * _across(M)
    return 0.42 + 0.5 * np.cos(angle) + 0.08 * np.cos(2 * angle)


@recipe()
def bartlett(M: Any) -> Array:
    return 1 - np.abs(_across(M))


@recipe()
def kaiser(M: Any, beta: Any) -> Array:
    return np.i0(beta * np.sqrt(1 - _across(M) ** 2)) / np.i0(np.float64(beta))
