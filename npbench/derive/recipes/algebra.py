"""Products, norms and linear systems."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.recipes.table import Array, Static, recipe, same_length
from npbench.errors import Unsupported


def inexact(a: Array) -> Array:
    return a if a.dtype.kind in "fc" else a.astype(float)


@recipe()
def dot(a: Array, b: Array) -> Array:
    if not (a.ndim and b.ndim):
        return a * b
    return a @ b if b.ndim <= 2 else np.tensordot(a, b, (-1, -2))


@recipe()
def vdot(a: Array, b: Array) -> Array:
    return (a.conj() if a.dtype.kind == "c" else a).ravel() @ b.ravel()


@recipe()
def outer(a: Array, b: Array) -> Array:
    return a.ravel()[:, None] * b.ravel()


@recipe()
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
    return a[tuple(steps[label] for label in labels)], unique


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
    if ord is None or ord == "fro" or (ord == 2 and len(axes) == 1):
        return np.sqrt(
            np.sum(x.real**2 + x.imag**2 if x.dtype.kind == "c" else x**2, axes, keepdims=keepdims)
        )
    sizes = np.abs(x)
    if len(axes) == 2:
        if ord not in (1, -1, math.inf, -math.inf):
            raise Unsupported(f"the matrix norm {ord} is not supported; use the singular values")
        sizes, ord = sizes.sum(axes[abs(ord) != 1], keepdims=True), math.inf * ord
    if abs(ord) == math.inf:
        return sizes.max(axes, keepdims=keepdims) if ord > 0 else sizes.min(axes, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(sizes if ord else sizes != 0, axes, sizes.dtype, keepdims=keepdims)
    return np.sum(sizes**ord, axes, keepdims=keepdims) ** (1 / ord)


@recipe("linalg.cholesky", helper=True)
def cholesky(a: Array) -> Array:
    if a.ndim != 2:
        raise Unsupported("a stack of matrices is not supported here; loop over them")
    n = same_length(*a.shape)
    lower = np.zeros((n, n), inexact(a).dtype)
    for j in range(n):
        row = lower[j, :j].conj() if a.dtype.kind == "c" else lower[j, :j]
        column = a[j:, j] - lower[j:, :j] @ row
        lower[j:, j] = column / np.sqrt(column[0].real)
    return lower


@recipe("linalg.solve", helper=True)
def solve(a: Array, b: Array) -> Array:
    """Gaussian elimination with partial pivoting."""
    if a.ndim != 2 or b.ndim > 2:
        raise Unsupported("a stack of matrices is not supported here; loop over them")
    n = same_length(*a.shape, len(b))
    rows = np.concatenate(
        [a, b[:, None] if b.ndim == 1 else b], 1, dtype=np.result_type(inexact(a), inexact(b))
    )
    for k in range(n):
        pivot = k + np.argmax(np.abs(rows[k:, k]))
        chosen = rows[pivot] / rows[pivot, k]
        rows[pivot] = rows[k]
        rows[k] = chosen
        factors = rows[k + 1 :, k].copy()
        rows[k + 1 :, k:] -= factors[:, None] * chosen[k:]
    x = rows[:, n:].copy()
    for k in range(n - 2, -1, -1):
        x[k] -= rows[k, k + 1 : n] @ x[k + 1 :]
    return x[:, 0].copy() if b.ndim == 1 else x


@recipe("linalg.inv")
def inv(a: Array) -> Array:
    return np.linalg.solve(a, np.eye(a.shape[-1], dtype=inexact(a).dtype))
