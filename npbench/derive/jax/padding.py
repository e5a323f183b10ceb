"""Lining up arrays whose lengths are known only at run time, such as `x[:i]` and `x[x > 0]`."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax.memory import TRACE
from npbench.derive.jax.values import Extent, Refusal, Value, span_of

# The size of an axis with its padding, and its extent.
Axis = tuple[int, Extent | None]


def axes_of(value: Value) -> list[Axis]:
    return list(zip(value.shape, value.extents, strict=True))


def moved(value: Value, axis: int, target: Axis) -> Value:
    """`value` with its elements along `axis` where `target` has them. The lengths must agree."""
    size, extent = target
    own = value.extents[axis]
    if own is None and (extent is None or value.shape[axis] == 1):
        return value
    data = value.data
    if not (own and extent and own.key == extent.key):
        mine, theirs = value.length(axis), extent.count if extent else size
        if span_of(mine).key != span_of(theirs).key:
            first, second = (n.data if isinstance(n, Value) else n for n in (mine, theirs))
            TRACE.get().forbid(first != second, "an array of varying length is broadcast or cut short")
        picks = extent.ranks() if extent else lax.iota(np.int64, size)
        if own:
            picks = jnp.take(own.positions(), picks, mode="clip")
        if size <= value.shape[axis] and all(e is None or e.at_front for e in (own, extent)):
            data = lax.slice_in_dim(data, 0, size, axis=axis % data.ndim)
        else:
            data = jnp.take(data, picks, axis, mode="clip")
    extents = list(value.extents)
    extents[axis] = extent
    return Value(data, tuple(extents))


def packed(value: Value, axis: int) -> Value:
    """`value` with its elements along `axis` at the front."""
    extent = value.extents[axis]
    if extent is None:
        return value
    size = value.shape[axis]
    return moved(value, axis, (size, Extent.run(size, extent.count, full=extent.usually_full)))


def full(value: Value) -> jax.Array:
    """The data, for an operation that knows nothing of padding."""
    for axis, extent in enumerate(value.extents):
        if extent and not extent.usually_full:
            raise Refusal(
                "this operation needs arrays whose length depends neither on the data nor on a loop"
            )
        value = moved(value, axis, (value.shape[axis], None))
    return value.data


def common(axes: Sequence[Axis]) -> Axis:
    """The axis that `axes` broadcast to."""
    fixed = [axis for axis in axes if axis[1] is None and axis[0] != 1]
    varying = [axis for axis in axes if axis[1] is not None]
    if fixed or not varying:
        return (fixed or axes)[0]
    # One with room for a single element is most likely there to be broadcast.
    return min(varying, key=lambda axis: (axis[0] == 1, axis[0]))


def aligned(value: Value, axes: Sequence[Axis]) -> jax.Array:
    """The data of `value`, ready to be broadcast to `axes`."""
    for axis in range(-min(value.ndim, len(axes)), 0):
        spread = value.shape[axis] == 1 and axes[axis][0] != 1
        value = moved(value, axis, (1, None) if spread else axes[axis])
    return value.data


def broadcast(values: Sequence[Value]) -> tuple[list[jax.Array], tuple[Extent | None, ...]]:
    """The data of `values`, ready for an elementwise operation, and the extents of its result."""
    if not any(value.padded for value in values):
        return [value.data for value in values], ()
    rank = max(value.ndim for value in values)
    axes = [common([axes_of(v)[axis] for v in values if v.ndim >= -axis]) for axis in range(-rank, 0)]
    return [aligned(value, axes) for value in values], tuple(extent for _, extent in axes)


def filled(value: Value, axes: tuple[int, ...], filler: object) -> jax.Array:
    """The data with `filler` in the padding along `axes`."""
    mask = value.mask(axes)
    return value.data if mask is None else jnp.where(mask, value.data, np.array(filler, value.dtype))
