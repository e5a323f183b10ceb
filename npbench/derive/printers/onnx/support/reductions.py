# ruff: noqa: F821
# mypy: ignore-errors
"""Reductions, scans, products and sorting."""

import math

import numpy as np


def _matmul(a, b):
    if a.ndim == b.ndim == 1 and a.dtype.kind not in "iu":
        return op.ReduceSum(op.Mul(a, b), keepdims=0)
    if b.ndim == 1 and a.ndim != 1:  # MatMul is many times faster with a column than with a vector.
        return op.Squeeze(op.MatMul(a, op.Unsqueeze(b, [1])), [-1])
    return op.MatMul(a, b)


def float_sum(x, axes, keepdims=0):
    """Along the last axis NumPy adds in pairs and ReduceSum in order, so a long float32 sum is taken in float64."""
    lengths = [x.lengths[axis] for axis in axes]
    is_long = None in lengths or math.prod(lengths) > 65536
    wide = np.promote_types(x.dtype, np.float64 if is_long else x.dtype)
    return cast(op.ReduceSum(cast(x, wide.type), axes, keepdims=keepdims), x.dtype.type)


def count_true(x, axes, keepdims=0):
    """ReduceSum is fastest in float32, which holds every count up to 2**24."""
    lengths = [x.lengths[axis] for axis in axes]
    dtype = np.int64 if None in lengths or math.prod(lengths) > 2**24 else np.float32
    return cast(op.ReduceSum(cast(x, dtype), axes, keepdims=keepdims), np.int64)


def exact_sum(x, axes, keepdims=0):
    """ReduceSum rounds large integers and does not wrap round. A product with ones is exact."""
    rows = _as_rows(x, axes)
    return _reduced(op.MatMul(full(rows.shape[:1], 1, x.dtype.type), rows), x, axes, keepdims)


def exact_product(x, axes, keepdims=0):
    """ReduceProd is only for real floats."""
    rows = _as_rows(x, axes)
    ones = full(rows.shape[1:], 1, x.dtype.type)
    return _reduced(for_loop(rows.shape[:1], lambda k, so_far: so_far * rows[k], ones), x, axes, keepdims)


def _as_rows(x, axes):
    """A matrix whose columns are to be reduced."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    moved = op.Transpose(x, perm=axes + kept) if axes[-1] >= len(axes) else x
    return reshape(moved, [math.prod(x.shape[axis] for axis in group) for group in (axes, kept)])


def _reduced(flat, x, axes, keepdims):
    return reshape(flat, [1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes])


def any_of(x, axes, keepdims=0):
    return cast(op.ReduceMax(cast(x, np.uint8), axes, keepdims=keepdims), np.bool_)


def all_of(x, axes, keepdims=0):
    return op.Not(any_of(op.Not(x), axes, keepdims))


def extreme(reduce, x, axes, keepdims=0):
    """ReduceMax and ReduceMin pass over NaN."""
    return op.Where(any_of(op.IsNaN(x), axes, keepdims), np.nan, reduce(x, axes, keepdims=keepdims))


def place_of_extreme(find, x, axis, keepdims=0):
    """The first NaN comes before what ArgMax or ArgMin finds."""
    first_nan = op.ArgMax(cast(op.IsNaN(x), np.int32), axis=axis, keepdims=keepdims)
    return op.Where(any_of(op.IsNaN(x), [axis], keepdims), first_nan, find(x, axis=axis, keepdims=keepdims))


def accumulate(combine, x, axis):
    """A running result, by doubling the distance that each element has seen."""
    outer = (slice(None),) * axis

    def double(distance, x):
        later, earlier = (*outer, slice(distance, None)), (*outer, slice(-distance))
        return 2 * distance, put(x, later, combine(x[earlier], x[later]))

    return while_loop(lambda distance, x: distance < x.shape[axis], double, 1, x)[1]


def sort(x, axis):
    return op.GatherElements(x, argsort(x, axis), axis=axis)


def argsort(x, axis):
    """Equal keys keep their order, and NaN comes last."""

    def order_of(keys):
        count = tensor(_vector([x.shape[axis]]))
        types = [(keys.dtype, x.lengths), (np.int64, x.lengths)]
        return _graphs[-1].add("TopK", [keys, count], types, axis=axis, largest=0)[1]

    def with_nan():
        order = order_of(op.Where(op.IsNaN(x), np.inf, x))
        is_nan = cast(op.IsNaN(op.GatherElements(x, order, axis=axis)), np.int32)
        return op.GatherElements(order, order_of(is_nan), axis=axis)

    if x.dtype.kind != "f":
        return order_of(x)
    return if_else(any_of(op.IsNaN(x), list(range(x.ndim))), with_nan, lambda: order_of(x))


def cholesky(a):
    """By panels, so that the loop over columns copies only a panel and the rest is MatMul."""
    n = a.shape[0]
    width = 32 if isinstance(n, Tensor) else max(32, int(n / 32))

    def conjugate(x):
        if _is_complex(x):
            x = complex_conjugate(x)
        return x

    def finish_row(k, panel):
        above = op.Where(arange(panel.shape[0]) < k, conjugate(panel[:, k]), a.dtype.type(0))
        row = panel[k] - above @ panel
        pivot = cast(row[k], np.finfo(a.dtype).dtype.type)
        fail_if(~(pivot > 0), ValueError, "Matrix is not positive definite")
        return put(panel, k, op.Where(arange(row.shape[0]) < k, a.dtype.type(0), row / op.Sqrt(pivot)))

    def finish_panel(start, upper, rest):
        panel = for_loop(rest[:width].shape[:1], finish_row, rest[:width])
        rows = op.Concat(full([panel.shape[0], start], 0, a.dtype.type), panel, axis=1)
        right = panel[:, width:]
        return op.Concat(upper, rows, axis=0), rest[width:, width:] - conjugate(right).T @ right

    # Only the lower triangle counts. Transposed, its columns are contiguous.
    return sized(for_loop([0, n, width], finish_panel, a[:0], a.T)[0].T, *a.lengths)
