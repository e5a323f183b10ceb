"""Differences, integrals, interpolation, convolution and rounding."""

from typing import Any

import torch

from npbench.derive.torch.creation import array
from npbench.derive.torch.dtypes import cast, inexact
from npbench.derive.torch.registry import axes_of, provide, provides
from npbench.derive.torch.shapes import along, concatenate
from npbench.derive.torch.values import Array, common, tensor_of, value_of, wrap
from npbench.errors import Unsupported


def _part(a: Any, axis: int, start: int | None, stop: int | None) -> Any:
    return a[along(axis, a.ndim, slice(start, stop))]


@provides("diff")
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = value_of(a)
    if n and not (prepend is None and append is None):
        edge = _part(a, axis, 0, 1).shape
        parts = [value_of(part) for part in (prepend, a, append) if part is not None]
        a = concatenate([part if part.ndim else Array(part.tensor.expand(edge)) for part in parts], axis)
    for _ in range(n):
        later, earlier = _part(a, axis, 1, None), _part(a, axis, None, -1)
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@provides("gradient")
def gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    f = Array(inexact(tensor_of(f)))
    axes = axes_of(axis, f.ndim)
    steps = spacings * len(axes) if len(spacings) == 1 else spacings or (1.0,) * len(axes)
    if any(value_of(step).ndim for step in steps):
        raise Unsupported("np.gradient with coordinates has no counterpart here; give it the spacing")
    results = []
    for each, step in zip(axes, steps, strict=True):
        first = (_part(f, each, 1, 2) - _part(f, each, 0, 1)) / step
        inner = (_part(f, each, 2, None) - _part(f, each, None, -2)) / (2.0 * step)
        last = (_part(f, each, -1, None) - _part(f, each, -2, -1)) / step
        results.append(array(concatenate((first, inner, last), each), f.dtype, copy=None))
    return tuple(results) if len(results) > 1 else results[0]


@provides("trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = value_of(y)
    if x is not None and value_of(x).ndim == 1:
        dx = diff(x).reshape(-1, *[1] * (y.ndim - 1 - axis % y.ndim))
    elif x is not None:
        dx = diff(x, axis=axis)
    return (dx * (_part(y, axis, 1, None) + _part(y, axis, None, -1)) / 2.0).sum(axis)


@provides("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    points, knots = tensor_of(x, torch.float64).contiguous(), tensor_of(xp, torch.float64).contiguous()
    values = common(fp, 0.0)[0]
    low = (torch.searchsorted(knots, points.reshape(-1), right=True) - 1).clamp(0, len(knots) - 1)
    high = (low + 1).clamp(max=len(knots) - 1)
    slope = torch.where(low == high, 0, (values[high] - values[low]) / (knots[high] - knots[low]))
    result = (slope * (points.reshape(-1) - knots[low]) + values[low]).reshape(points.shape)
    result = torch.where(
        points < knots[0], values[0] if left is None else tensor_of(left, values.dtype), result
    )
    return wrap(
        torch.where(
            points > knots[-1], values[-1] if right is None else tensor_of(right, values.dtype), result
        )
    )


@provides("polyval")
def polyval(p: Any, x: Any) -> Any:
    x = value_of(x)
    result: Any = Array(torch.zeros_like(x.storage))
    for coefficient in value_of(p):
        result = result * x + coefficient
    return result


@provides("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> Array:
    signal, taps = sorted(common(a, v), key=len, reverse=True)
    padding = {"full": len(taps) - 1, "same": len(taps) // 2, "valid": 0}[mode]
    result = torch.conv1d(signal[None], taps.flip(0)[None, None], padding=padding)[0]
    return Array(result[: len(signal)] if mode == "same" else result)


@provides("correlate")
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    a, v = value_of(a), value_of(v)
    if len(v) > len(a):
        return correlate(v, a, mode)[::-1].conj().copy()
    return convolve(a, v[::-1].conj(), mode)


@provides("round", "around")
def around(a: Any, decimals: int = 0) -> Any:
    a = value_of(a)
    if a.dtype.kind in "iu" and decimals >= 0:
        return +a
    if decimals == 0:
        return wrap(a.tensor.round())
    scale = 10.0 ** abs(decimals)
    result = around(a * scale) / scale if decimals > 0 else around(a / scale) * scale
    return wrap(cast(result.tensor, a.storage.dtype))


@provides("angle")
def angle(z: Any, deg: bool = False) -> Any:
    radians = inexact(tensor_of(z)).angle()
    return wrap(radians.rad2deg() if deg else radians)


provide(
    {
        "sinc": lambda x: wrap(inexact(tensor_of(x)).sinc()),
        "fix": lambda x: wrap(tensor_of(x).trunc()),
        "divmod": lambda x1, x2: divmod(value_of(x1), x2),
        "nan_to_num": lambda x, *, nan=0.0, posinf=None, neginf=None: wrap(
            tensor_of(x).nan_to_num(nan, posinf, neginf)
        ),
        "iscomplexobj": lambda x: value_of(x).dtype.kind == "c",
    }
)
