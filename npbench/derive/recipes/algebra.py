"""Products and norms."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.recipes.table import (
    Array,
    DType,
    Operand,
    Static,
    as_view,
    example,
    helper,
    is_zero,
    recipe,
    same_length,
    static,
)


def inexact(a: Array) -> Array:
    return a if a.dtype.kind in "fc" else a.astype(float)


def conjugate(a: Array) -> Array:
    return a.conj() if a.dtype.kind == "c" else a


@recipe()
def dot(a: Array, b: Array) -> Array:
    if not (a.ndim and b.ndim):
        return a * b
    return a @ b if b.ndim <= 2 else np.tensordot(a, b, (-1, -2))


@recipe()
def vdot(a: Array, b: Array) -> Array:
    return conjugate(a).ravel() @ b.ravel()


@recipe()
def inner(a: Array, b: Array) -> Array:
    return np.tensordot(a, b, (-1, -1)) if b.ndim > 2 and a.ndim else np.dot(a, b.T if a.ndim else b)


@recipe("vecdot", "linalg.vecdot")
def vecdot(x1: Array, x2: Array, *, axis: Static = -1) -> Array:
    a, b = np.moveaxis(conjugate(x1), axis, -1), np.moveaxis(x2, axis, -1)
    return a @ b if b.ndim == 1 else np.sum(a * b, -1, np.result_type(a, b))


@recipe()
def matvec(x1: Array, x2: Array) -> Array:
    return x1 @ x2 if x2.ndim == 1 else (x1 @ x2[..., None])[..., 0]


@recipe()
def vecmat(x1: Array, x2: Array) -> Array:
    return conjugate(x1) @ x2 if x1.ndim == 1 else (conjugate(x1)[..., None, :] @ x2)[..., 0, :]


@recipe("linalg.matmul")
def matmul(x1: Array, x2: Array) -> Array:
    return x1 @ x2


@recipe("linalg.multi_dot")
def multi_dot(arrays: Any) -> Array:
    """In the order that is cheapest for the example, as NumPy would choose it."""
    parts = [np.asarray(one) for one in tuple(arrays)]
    if len(parts) < 3:
        return np.dot(*parts) if len(parts) == 2 else parts[0]
    lengths = [example(len(one)) for one in parts] + [
        example(parts[-1].shape[-1]) if parts[-1].ndim > 1 else 1
    ]
    lengths[0] = lengths[0] if parts[0].ndim > 1 else 1
    return _chained(parts, _cheapest(lengths), 0, len(parts))


def _cheapest(lengths: list[int]) -> dict[tuple[int, int], tuple[int, int]]:
    """For each run of factors, the cost of its product and where to split it."""
    best = {(first, first + 1): (0, 0) for first in list(range(len(lengths) - 1))}
    for width in list(range(2, len(lengths))):
        for first in list(range(len(lengths) - width)):
            end = first + width
            splits = [
                (best[first, cut][0] + best[cut, end][0] + lengths[first] * lengths[cut] * lengths[end], cut)
                for cut in list(range(first + 1, end))
            ]
            best[first, end] = min(splits)
    return best


def _chained(parts: list[Array], best: Any, first: int, end: int) -> Array:
    if end == first + 1:
        return parts[first]
    cut = best[first, end][1]
    return _chained(parts, best, first, cut) @ _chained(parts, best, cut, end)


@recipe("linalg.matrix_power")
def matrix_power(a: Array, n: Any) -> Array:
    for small in (1, 2, 3):
        if is_zero(n - small):
            return a if small == 1 else a @ a if small == 2 else a @ a @ a
    if static(n < 0) if a.dtype.kind not in "fc" else n < 0:
        a = np.linalg.inv(a)
    return _power(a, abs(n))


@helper
def _power(a: Array, n: Operand) -> Array:
    """A power of a matrix, by repeated squaring."""
    power = a.copy() if n > 0 else np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape).copy()
    bit = 1
    while 2 * bit <= n:
        bit *= 2
    while bit > 1:
        bit //= 2
        power = power @ power
        if n // bit % 2:
            power = power @ a
    return power


@recipe()
def kron(a: Array, b: Array) -> Array:
    rank = max(a.ndim, b.ndim)
    a, b = a[(None,) * (rank - a.ndim)], b[(None,) * (rank - b.ndim)]
    shape = [a.shape[axis] * b.shape[axis] for axis in range(rank)]
    return (a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]).reshape(shape)


@recipe("cross", "linalg.cross")
def cross(
    a: Array, b: Array, axisa: Static = -1, axisb: Static = -1, axisc: Static = -1, axis: Static = None
) -> Array:
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = tuple(np.moveaxis(a, axisa, 0)), tuple(np.moveaxis(b, axisb, 0))
    if len(u) == len(v) == 2:
        return u[0] * v[1] - u[1] * v[0]
    u, v = (*u, 0)[:3], (*v, 0)[:3]
    return np.stack([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))], axisc)


@recipe()
def trace(a: Array, offset: Any = 0, axis1: Static = 0, axis2: Static = 1, dtype: DType = None) -> Array:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1, dtype)


@recipe("linalg.trace")
def last_trace(x: Array, *, offset: Any = 0, dtype: DType = None) -> Array:
    return np.trace(x, offset, -2, -1, dtype)


@recipe("linalg.diagonal")
def last_diagonal(x: Array, *, offset: Any = 0) -> Array:
    return np.diagonal(x, offset, -2, -1)


@recipe("outer", "linalg.outer")
def outer(a: Array, b: Array) -> Array:
    return a.ravel()[:, None] * b.ravel()


@recipe("tensordot", "linalg.tensordot")
def tensordot(a: Array, b: Array, axes: Static = 2) -> Array:
    if isinstance(axes, int):
        axes = list(range(-axes, 0)), list(range(axes))
    left, right = normalize_axis_tuple(axes[0], a.ndim), normalize_axis_tuple(axes[1], b.ndim)
    rows = [axis for axis in range(a.ndim) if axis not in left]
    columns = [axis for axis in range(b.ndim) if axis not in right]
    inner = math.prod(same_length(a.shape[i], b.shape[j]) for i, j in zip(left, right, strict=True))
    height, width = [a.shape[axis] for axis in rows], [b.shape[axis] for axis in columns]
    first = a.transpose([*rows, *left]).reshape(math.prod(height), inner)
    return (first @ b.transpose([*right, *columns]).reshape(inner, math.prod(width))).reshape(height + width)


@recipe()
def einsum(subscripts: Static, *operands: Any, optimize: Any = False) -> Array:
    arrays = [np.asarray(operand) for operand in operands]
    labels, wanted = _labels(subscripts, [array.ndim for array in arrays])
    kind = np.result_type(*arrays)
    found, have = _diagonals(arrays[0].astype(kind, copy=False), labels[0])
    for place in range(1, len(arrays)):
        other, its = _diagonals(arrays[place].astype(kind, copy=False), labels[place])
        found, have = _contract(found, have, other, its, wanted + "".join(labels[place + 1 :]))
    found, have = _summed(found, have, wanted)
    return found.transpose([have.index(label) for label in wanted])


def _labels(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """Digits stand for the axes that `...` covers."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    extra = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    digits = "0123456789"[: max(extra)]
    labels = [
        term.replace("...", digits[len(digits) - count :]) for term, count in zip(terms, extra, strict=True)
    ]
    once = "".join(sorted([label for label in inputs if label.isalpha() and inputs.count(label) == 1]))
    return labels, output.replace("...", digits) if arrow else digits + once


def _diagonals(a: Array, labels: str) -> tuple[Array, str]:
    unique = "".join([label for place, label in enumerate(labels) if label not in labels[:place]])
    if unique == labels:
        return a, labels
    steps = {label: _spread(np.arange(a.shape[labels.index(label)]), label, unique) for label in unique}
    return as_view(a[tuple(steps[label] for label in labels)], a), unique


def _spread(a: Array, have: str, wanted: str) -> Array:
    """With its axes in the order of `wanted`, and a new one for each label that it lacks."""
    ordered = a.transpose([have.index(label) for label in wanted if label in have])
    return ordered[tuple(slice(None) if label in have else None for label in wanted)]


def _summed(a: Array, have: str, kept: str) -> tuple[Array, str]:
    axes = tuple(axis for axis, label in enumerate(have) if label not in kept)
    return a.sum(axes, a.dtype) if axes else a, "".join([label for label in have if label in kept])


def _contract(a: Array, left: str, b: Array, right: str, kept: str) -> tuple[Array, str]:
    a, left = _summed(a, left, kept + right)
    b, right = _summed(b, right, kept + left)
    batch = "".join([label for label in left if label in right and label in kept])
    inner = "".join([label for label in left if label not in kept])
    rows = "".join([label for label in left if label not in right])
    columns = "".join([label for label in right if label not in left])
    if not (inner and rows and columns):
        every = batch + rows + columns + inner
        return _summed(_spread(a, left, every) * _spread(b, right, every), every, kept)
    a, b = _spread(a, left, batch + rows + inner), _spread(b, right, batch + inner + columns)
    count, height, width = len(batch), a.shape[len(batch) : -len(inner)], b.shape[-len(columns) :]
    length = math.prod(a.shape[-len(inner) :])
    found = a.reshape(*a.shape[:count], math.prod(height), length) @ b.reshape(
        *b.shape[:count], length, math.prod(width)
    )
    return found.reshape(found.shape[:count] + height + width), batch + rows + columns


@recipe("linalg.norm")
def norm(x: Array, ord: Static = None, axis: Static = None, keepdims: Static = False) -> Array:
    x = inexact(x)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if ord is None or ord == "fro" or len(axes) == 1:
        return _vector_norm(x, 2 if ord in (None, "fro") else ord, axes, keepdims)
    if ord in (2, -2, "nuc"):
        values = np.linalg.svd(np.moveaxis(x, axes, (-2, -1)), compute_uv=False)
        found = values.sum(-1) if ord == "nuc" else values[..., 0 if ord == 2 else -1]
        return np.expand_dims(found, axes) if keepdims else found
    sums = np.abs(x).sum(axes[abs(ord) != 1], keepdims=True)
    return sums.max(axes, keepdims=keepdims) if ord > 0 else sums.min(axes, keepdims=keepdims)


def _vector_norm(x: Array, ord: Any, axes: Any, keepdims: bool) -> Array:
    if ord == 2:
        return np.sqrt(
            np.sum(x.real**2 + x.imag**2 if x.dtype.kind == "c" else x**2, axes, keepdims=keepdims)
        )
    sizes = np.abs(x)
    if abs(ord) == math.inf:
        return sizes.max(axes, keepdims=keepdims) if ord > 0 else sizes.min(axes, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(sizes if ord else sizes != 0, axes, sizes.dtype, keepdims=keepdims)
    return np.sum(sizes**ord, axes, keepdims=keepdims) ** (1 / ord)


@recipe("linalg.vector_norm")
def vector_norm(x: Array, *, axis: Static = None, keepdims: Static = False, ord: Static = 2) -> Array:
    return _vector_norm(inexact(x), ord, tuple(range(x.ndim)) if axis is None else axis, keepdims)


@recipe("linalg.matrix_norm")
def matrix_norm(x: Array, *, keepdims: Static = False, ord: Static = "fro") -> Array:
    return np.linalg.norm(x, ord, (-2, -1), keepdims)
