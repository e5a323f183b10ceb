"""Computing under a mask in place of selecting with it, so that no size depends on the data."""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n

# On the elements that the mask leaves out, these could raise or never end.
_PARTIAL = ("floor_divide", "remainder", "fmod", "power", "gcd", "lcm")


def unmask(function: n.Function) -> n.Function:
    """`a[m] = f(b[m])` becomes `a[:] = where(m, f(b), a)`, and `sum(f(b[m]))` becomes `sum(where(m, f(b), 0))`."""
    return walk.rewrite(function, _rule)


def _rule(node: Any) -> Any:
    match node:
        case n.Store(n.Compress(array) as target, value, ""):
            if (whole := _whole(value, target)) is not None:
                merged = build.ufunc("where", _spread(target), _as(whole, array.dtype), array)
                return n.Store(array, merged, place=node.place)
        case n.Reduce(op, array, axes, False) if not op.startswith("arg"):
            chosen = next((one for one in walk.find(array, n.Compress) if one.ndim == array.ndim), None)
            if chosen is not None and chosen.axis in axes and (whole := _whole(array, chosen)) is not None:
                if whole.ndim == chosen.array.ndim and whole is not array:
                    extra = chosen.mask.ndim - 1
                    moved = {axis + extra * (axis > chosen.axis) for axis in axes}
                    merged = build.ufunc("where", _spread(chosen), whole, neutral(op, whole.dtype))
                    every = sorted(moved | set(range(chosen.axis, chosen.axis + extra + 1)))
                    return dataclasses.replace(node, array=merged, axes=tuple(every))
    return None


def _whole(value: n.Expr, chosen: n.Compress) -> n.Expr | None:
    """`value` for all elements, if it depends on the chosen ones only by selecting with the same mask."""
    trailing = chosen.ndim - chosen.axis - 1
    if value.ndim <= trailing:
        return value
    if (
        isinstance(value, n.Compress)
        and value.mask == chosen.mask
        and value.ndim - value.axis - 1 == trailing
    ):
        return value.array
    if not isinstance(value, n.Map) or (value.op in _PARTIAL and _may_fail(value)):
        return None
    args = [whole for arg in value.args if (whole := _whole(arg, chosen)) is not None]
    if len(args) < len(value.args):
        return None
    shape = build.broadcast_shape(*(arg.shape for arg in args))
    return build.retyped(dataclasses.replace(value, args=tuple(args)), shape=shape)


def _may_fail(value: n.Map) -> bool:
    return value.dtype.kind in "iu" and value.args[1].ndim > 0


def _spread(chosen: n.Compress) -> n.Expr:
    """The mask, with a new axis for each one that follows it."""
    mask, trailing = chosen.mask, chosen.ndim - chosen.axis - 1
    if not trailing:
        return mask
    items: list[n.Item] = [*[n.Span()] * mask.ndim, *[n.NewAxis()] * trailing]
    return n.Index(mask, tuple(items), type=n.Type(mask.dtype, mask.shape + (build.ONE,) * trailing))


def _as(value: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    return value if build.promote(value.type, n.Type(dtype)) == dtype else build.cast(value, dtype)


def neutral(op: str, dtype: np.dtype[Any]) -> n.Expr:
    if op in ("sum", "any", "prod", "all") or dtype.kind == "b":
        return build.const(dtype.type(op in ("prod", "all", "min")).item())
    if dtype.kind in "iu":
        return build.const(dtype.type(np.iinfo(dtype).min if op == "max" else np.iinfo(dtype).max))
    return build.const(-np.inf if op == "max" else np.inf)
