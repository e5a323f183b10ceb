"""Linear systems and factorisations."""

import math
from typing import Any, NamedTuple

import numpy as np

from npbench.derive.recipes import rotations
from npbench.derive.recipes.algebra import conjugate, inexact
from npbench.derive.recipes.table import Array, Static, has_no_library, helper, is_zero, recipe, same_length
from npbench.errors import Unsupported


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


@recipe("linalg.cholesky", helper=True)
def cholesky(a: Array, *, upper: Static = False) -> Array:
    if upper:
        return conjugate(np.linalg.cholesky(conjugate(a.mT)).mT)
    if a.ndim != 2:
        lower = np.empty(a.shape, inexact(a).dtype)
        for i in range(len(a)):
            lower[i] = np.linalg.cholesky(a[i])
        return lower
    n = same_length(*a.shape)
    lower = np.zeros((n, n), inexact(a).dtype)
    for j in range(n):
        row = conjugate(lower[j, :j])
        column = a[j:, j] - lower[j:, :j] @ row
        lower[j:, j] = column / np.sqrt(column[0].real)
    return lower


@recipe("linalg.solve", helper=True)
def solve(a: Array, b: Array) -> Array:
    """Gaussian elimination with partial pivoting."""
    if a.ndim != 2 or b.ndim > 2:
        return _solve_each(a, b)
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


def _solve_each(a: Array, b: Array) -> Array:
    stack, own = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), b.shape[-2:]
    x = np.empty(stack + own, np.result_type(inexact(a), inexact(b)))
    a = np.broadcast_to(a, stack + a.shape[-2:]) if a.ndim > 2 else a
    b = np.broadcast_to(b, stack + own) if b.ndim > 2 else b
    for i in range(len(x)):
        x[i] = np.linalg.solve(a[i] if a.ndim > 2 else a, b[i] if b.ndim > 2 else b)
    return x


@recipe("linalg.inv")
def inv(a: Array) -> Array:
    return np.linalg.solve(a, np.eye(a.shape[-1], dtype=inexact(a).dtype))


@recipe("linalg.tensorinv")
def tensorinv(a: Array, ind: Static = 2) -> Array:
    n = math.prod(a.shape[ind:])
    return np.linalg.inv(a.reshape(n, n)).reshape(a.shape[ind:] + a.shape[:ind])


@recipe("linalg.tensorsolve")
def tensorsolve(a: Array, b: Array) -> Array:
    return np.linalg.solve(a.reshape(b.size, b.size), b.ravel()).reshape(a.shape[b.ndim :])


@helper
def _pivots(a: Array) -> Array:
    """The pivots of Gaussian elimination, with signs that make their product the determinant."""
    n = same_length(*a.shape[-2:])
    pivots = np.empty(a.shape[:-1], inexact(a).dtype)
    if a.ndim > 2:
        for i in range(len(a)):
            pivots[i] = _pivots(a[i])
        return pivots
    rows = a.astype(pivots.dtype)
    for k in range(n):
        best = k + np.argmax(np.abs(rows[k:, k]))
        chosen = rows[best].copy()
        rows[best] = rows[k]
        pivots[k] = chosen[k] if best == k else -chosen[k]
        factors = rows[k + 1 :, k] / (chosen[k] if chosen[k] != 0 else 1)
        rows[k + 1 :, k:] -= factors[:, None] * chosen[k:]
    return pivots


@recipe("linalg.det")
def det(a: Array) -> Array:
    # By logarithms, as in NumPy, since a part of the product may overflow where the whole does not.
    sign, size = _signed_logarithm(a)
    return sign * np.exp(size)


@recipe("linalg.slogdet")
def slogdet(a: Array) -> Any:
    return SlogdetResult(*_signed_logarithm(a))


def _signed_logarithm(a: Array) -> tuple[Array, Array]:
    pivots = _pivots(a)
    signs = pivots / np.where(pivots == 0, 1, np.abs(pivots)) if a.dtype.kind == "c" else np.sign(pivots)
    return signs.prod(-1), np.log(np.abs(pivots)).sum(-1)


# These are a library's work, and their signs and order are its choice.


def _like(a: Array, *lengths: Any, real: bool = False) -> Array:
    return np.empty(a.shape[:-2] + lengths, inexact(a).real.dtype if real else inexact(a).dtype)


def _shorter(a: Array) -> Any:
    return a.shape[-1] if is_zero(a.shape[-1] - a.shape[-2]) else min(a.shape[-2:])


@recipe("linalg.eigh", only_types=True)
def eigh(a: Array, UPLO: Static = "L") -> Any:
    if has_no_library():
        return EigResult(*rotations.symmetric(a, UPLO == "L"))
    n = same_length(*a.shape[-2:])
    return EigResult(_like(a, n, real=True), _like(a, n, n))


@recipe("linalg.eigvalsh", only_types=True)
def eigvalsh(a: Array, UPLO: Static = "L") -> Array:
    if has_no_library():
        return rotations.eigenvalues(a, UPLO == "L")
    return _like(a, same_length(*a.shape[-2:]), real=True)


@recipe("linalg.eig", only_types=True)
def eig(a: Array) -> Any:
    if a.dtype.kind != "c":
        raise Unsupported("the values decide whether the result is real; use eigh, or a complex matrix")
    n = same_length(*a.shape[-2:])
    return EigResult(_like(a, n), _like(a, n, n))


@recipe("linalg.eigvals", only_types=True)
def eigvals(a: Array) -> Array:
    return eig(a).eigenvalues


@recipe("linalg.svd", only_types=True)
def svd(a: Array, full_matrices: Static = True, compute_uv: Static = True, hermitian: Static = False) -> Any:
    if has_no_library():
        found = SVDResult(*rotations.singular(a, full_matrices, compute_uv))
        return found if compute_uv else found.S
    (m, n), k = a.shape[-2:], _shorter(a)
    values = _like(a, k, real=True)
    if not compute_uv:
        return values
    return SVDResult(_like(a, m, m if full_matrices else k), values, _like(a, n if full_matrices else k, n))


@recipe("linalg.qr", only_types=True)
def qr(a: Array, mode: Static = "reduced") -> Any:
    if mode not in ("reduced", "complete", "r"):
        raise Unsupported(f"the mode {mode} is not supported; use reduced, complete or r")
    m, n = a.shape[-2:]
    k = m if mode == "complete" else _shorter(a)
    found = (
        QRResult(*rotations.reflected(a, k)) if has_no_library() else QRResult(_like(a, m, k), _like(a, k, n))
    )
    return found.R if mode == "r" else found


# From the singular values


@recipe("linalg.svdvals")
def svdvals(x: Array) -> Array:
    return np.linalg.svd(x, compute_uv=False)


@recipe("linalg.cond")
def cond(x: Array, p: Static = None) -> Array:
    if p not in (None, 2, -2):
        return np.linalg.norm(x, p, (-2, -1)) * np.linalg.norm(np.linalg.inv(x), p, (-2, -1))
    values = np.linalg.svdvals(x)
    ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    return np.where(values[..., 0] == 0, np.inf, ratio)


def _rounding(a: Array) -> Any:
    return max(a.shape[-2:]) * np.finfo(inexact(a).dtype).eps


@recipe("linalg.matrix_rank")
def matrix_rank(A: Array, tol: Array = None, *, rtol: Array = None) -> Array:
    if A.ndim < 2:
        return int(np.any(A != 0))
    values = np.linalg.svdvals(A)
    if tol is None:
        tol = values[..., 0] * (_rounding(A) if rtol is None else rtol)
    return np.sum(values > tol[..., None], -1)


def _inverted(values: Array, share: Any) -> Array:
    """The reciprocals of the singular values, and 0 for those that are too small to count."""
    return np.where(values > np.asarray(share)[..., None] * values[..., :1], 1 / values, 0)


@recipe("linalg.pinv", helper=True)
def pinv(a: Array, rcond: Any = None, *, rtol: Any = 1e-15) -> Array:
    u, values, vh = np.linalg.svd(a, full_matrices=False)
    share = rcond if rcond is not None else _rounding(a) if rtol is None else rtol
    return conjugate(vh.mT @ (_inverted(values, share)[..., None] * u.mT))


@recipe("linalg.lstsq", helper=True)
def lstsq(a: Array, b: Array, rcond: Any = None) -> tuple[Array, ...]:
    # NumPy works in double precision whatever it is given.
    kind = np.result_type(inexact(a), inexact(b))
    wide = a.astype(np.result_type(kind, np.float64), copy=False)
    u, values, vh = np.linalg.svd(wide, full_matrices=False)
    share = _rounding(wide) if rcond is None else rcond if rcond >= 0 else np.finfo(float).eps / 2
    inverted = _inverted(values, share)
    x = conjugate(vh.T) @ ((inverted if b.ndim == 1 else inverted[:, None]) * (conjugate(u.T) @ b))
    rank = np.sum(inverted != 0)
    real = np.finfo(kind).dtype
    squares = np.atleast_1d(np.sum(np.abs(b - wide @ x) ** 2, 0)).astype(real, copy=False)
    residuals = squares[np.full(len(squares), (rank == a.shape[1]) & (a.shape[0] > a.shape[1]))]
    return x.astype(kind, copy=False), residuals, np.int32(rank), values.astype(real, copy=False)
