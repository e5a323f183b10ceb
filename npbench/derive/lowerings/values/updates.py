"""What an array becomes when a part of it is written to."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.values.nodes import Update

WHOLE = n.Span()


def converted(value: n.Expr, dtype: np.dtype) -> n.Expr:
    """`value` in `dtype`, unless it is a literal that any framework takes to be that."""
    if isinstance(value, n.Const) and value.type.weak and build.promote(value.type, n.Type(dtype)) == dtype:
        return value
    return value if value.dtype == dtype else build.cast(value, dtype)


def spread(value: n.Expr, like: n.Expr) -> n.Expr:
    """`value` with the shape and dtype of `like`."""
    if value.ndim == like.ndim and all(
        (a == 1) == (b == 1) for a, b in zip(value.shape, like.shape, strict=True)
    ):
        return build.retyped(value, shape=like.shape) if like.ndim else build.cast(value, like.dtype)
    lengths = tuple(build.length(like, axis) for axis in range(like.ndim))
    if not value.ndim:
        return n.Allocate(lengths, build.cast(value, like.dtype), type=like.type)
    return n.Broadcast(value, lengths, type=like.type)


def reshaped(array: n.Expr, shape: Sequence[Size]) -> n.Expr:
    return n.Reshape(array, tuple(map(build.from_size, shape)), type=n.Type(array.dtype, tuple(shape)))


def put(part: n.Expr, value: n.Expr, combine: str = "", until: n.Expr | None = None) -> tuple[n.Expr, n.Expr]:
    """The array that `part` is a view or a selection of, and its content after `part[...] = value`.

    That array is `until`, or else the first that is no view or selection itself.
    """
    match None if part == until else (part := direct(part, until)):
        case n.Index(array, items) if n.NewAxis() in items:
            kept = [item for item in items if not isinstance(item, n.At)]
            shape = tuple(size for size, item in zip(part.shape, kept, strict=True) if item != n.NewAxis())
            kind = n.Type(part.dtype, shape)
            if value.ndim:
                picks = tuple(n.At(build.const(0), ZERO) if item == n.NewAxis() else WHOLE for item in kept)
                value = n.Index(spread(value, part), picks, type=kind)
            outer: n.Expr = n.Index(array, tuple(item for item in items if item != n.NewAxis()), type=kind)
        case n.Index(outer, items) if all(item == WHOLE for item in items):
            pass
        case n.Index(outer) | n.Gather(outer) | n.Compress(outer) as chosen:
            value = Update(chosen, value, combine, type=outer.type)
        case n.Transpose(outer, axes):
            value = build.transpose(spread(value, part), np.argsort(axes).tolist()) if value.ndim else value
        case n.Reshape(outer):
            lengths = tuple(build.length(outer, axis) for axis in range(outer.ndim))
            value = n.Reshape(spread(value, part), lengths, type=outer.type) if value.ndim else value
        case _:
            return part, spread(value, part)
    return put(outer, value, until=until)


def direct(part: n.Expr, until: n.Expr | None = None) -> n.Expr:
    """`a[i][j]` as `a[i, j]` and `a.T[i]` as `a[:, i]`, so that nothing larger than the part is rewritten."""
    if not isinstance(part, n.Index) or n.NewAxis() in part.items or part.array == until:
        return part
    match direct(part.array, until):
        case n.Index(array, items) if all(isinstance(item, n.At) or item == WHOLE for item in items):
            outer = iter(part.items)
            merged = tuple(next(outer) if item == WHOLE else item for item in items)
            return direct(dataclasses.replace(part, array=array, items=merged), until)
        case n.Transpose(array, axes):
            kept = [axis for axis, item in zip(axes, part.items, strict=True) if isinstance(item, n.Span)]
            shape = tuple(part.shape[position] for position in np.argsort(kept))
            items = tuple(part.items[position] for position in np.argsort(axes))
            inner = direct(n.Index(array, items, type=n.Type(part.dtype, shape)), until)
            return build.transpose(inner, [sorted(kept).index(axis) for axis in kept])
    return part
