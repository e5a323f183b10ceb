"""Small factorisations by rotations and reflections, for frameworks that have no LAPACK and cannot call NumPy's."""

from typing import Any

import numpy as np

from npbench.derive.recipes.algebra import inexact
from npbench.derive.recipes.table import Array, example, helper, insist, static
from npbench.errors import Unsupported

_WIDEST, _MOST_SWEEPS = 64, 30


def _small(a: Array) -> Array:
    if a.ndim != 2 or a.dtype.kind == "c" or min([example(length) for length in a.shape]) > _WIDEST:
        raise Unsupported(
            f"this framework factorises only one real matrix with at most {_WIDEST} rows or columns; "
            "do this outside the function"
        )
    return a.astype(float)


@helper
def _made_orthogonal(rows: Array) -> tuple[Array, Array]:
    """Jacobi's rotations of pairs of rows, until all are orthogonal. Also gives the product of the rotations."""
    n, width = rows.shape
    both = np.concatenate([rows, np.eye(n)], axis=1)
    sweep, is_moving = 0, True
    while is_moving and sweep < _MOST_SWEEPS:
        sweep, is_moving = sweep + 1, False
        for p in range(n):
            for q in range(p):
                x, y = both[p].copy(), both[q].copy()
                a, b, c = (x[:width] ** 2).sum(), (y[:width] ** 2).sum(), (x[:width] * y[:width]).sum()
                is_moving = is_moving or bool(c * c > 1e-28 * a * b)
                angle = np.arctan(2 * c / (a - b)) / 2 if c != 0 else 0.0
                both[p] = np.cos(angle) * x + np.sin(angle) * y
                both[q] = np.cos(angle) * y - np.sin(angle) * x
    return both[:, :width].copy(), both[:, width:].copy()


def singular(a: Array, full_matrices: bool, compute_uv: bool) -> Any:
    is_tall, kind = example(a.shape[0]) >= example(a.shape[-1]), inexact(a).dtype
    insist(
        a.shape[0] >= a.shape[-1] if is_tall else a.shape[0] <= a.shape[-1],
        "this matrix is as tall or wide as in the example",
    )
    if compute_uv and full_matrices and static(a.shape[0] != a.shape[-1]):
        raise Unsupported("this framework has only the reduced factors; pass full_matrices=False")
    rows, turned = _made_orthogonal(_small(a).T if is_tall else _small(a))
    lengths = np.sqrt((rows**2).sum(axis=1))
    order = np.argsort(-lengths, kind="stable")
    values = lengths[order]
    long, short = (
        (rows[order] / np.where(values == 0, 1, values)[:, None]).astype(kind),
        turned[order].astype(kind),
    )
    return (long.T, values.astype(kind), short) if is_tall else (short.T, values.astype(kind), long)


def eigenvalues(a: Array, is_lower: bool) -> Array:
    if a.dtype.kind != "c" or a.ndim != 2:
        return symmetric(a, is_lower)[0]
    # A real matrix of twice the size has each of them twice.
    half = np.tril(a if is_lower else a.T, -1)
    real, imag = np.tril(a.real if is_lower else a.real.T), half.imag - half.imag.T
    return symmetric(np.block([[real, np.zeros_like(imag)], [imag, real]]), True)[0][::2].copy()


def symmetric(a: Array, is_lower: bool) -> tuple[Array, Array]:
    """A shift makes the eigenvalues positive, and so singular values."""
    half = np.tril(_small(a) if is_lower else _small(a).T)
    whole = half + np.tril(half, -1).T
    _, vectors = _made_orthogonal(whole + 2 * np.sqrt((whole**2).sum()) * np.eye(len(a)))
    values = ((vectors @ whole) * vectors).sum(axis=1)
    order = np.argsort(values, kind="stable")
    return values[order].astype(inexact(a).dtype), vectors[order].T.astype(inexact(a).dtype)


def reflected(a: Array, count: Any) -> tuple[Array, Array]:
    """Householder's reflections, with LAPACK's signs. Gives the first `count` columns of Q, and R."""
    m, k = len(a), min(a.shape)
    r, normals, q = _small(a), np.zeros((k, m)), np.eye(m, count)
    for j in range(k):
        v = np.where(np.arange(m) > j, r[:, j], 0.0)
        rest = (v * v).sum()
        v[j] = r[j, j] + np.copysign(np.sqrt(rest + r[j, j] ** 2), r[j, j])
        normals[j] = v * (np.sqrt(2 / (rest + v[j] ** 2)) if rest > 0 else 0.0)
        r -= np.outer(normals[j], normals[j] @ r)
    for j in range(k - 1, -1, -1):
        q -= np.outer(normals[j], normals[j] @ q)
    return q.astype(inexact(a).dtype), np.triu(r[:count]).astype(inexact(a).dtype)
