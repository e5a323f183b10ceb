"""`scipy.linalg`'s solves and factorisations, of one matrix at a time."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.algebra import conjugate, inexact
from npbench.derive.recipes.table import (
    Array,
    Static,
    insist,
    needs_compiled_loops,
    overwritten,
    recipe,
    same_length,
    static,
)
from npbench.errors import Unsupported


def _matrix(a: Array) -> Array:
    if a.ndim != 2:
        raise Unsupported("only one matrix at a time is supported")
    return inexact(a)


def _common(a: Array, b: Array) -> Any:
    if b.ndim > 2:
        raise Unsupported("only one system at a time is supported")
    return np.result_type(_matrix(a), inexact(b))


def _hermitian(a: Array, lower: bool) -> Array:
    """The whole of a matrix of which only one triangle counts."""
    return np.tril(a) + conjugate(np.tril(a, -1)).T if lower else np.triu(a) + conjugate(np.triu(a, 1)).T


@recipe("scipy.linalg.solve")
def solve(
    a: Array, b: Array, lower: Static = False, *, assume_a: Static = None, check_finite: Any = True
) -> Array:
    if assume_a in ("pos", "her", "positive definite") or (assume_a == "sym" and a.dtype.kind != "c"):
        a = _hermitian(_matrix(a), lower)
    elif assume_a not in (None, "gen", "general"):
        raise Unsupported(f"assume_a={assume_a!r} is not supported")
    return np.linalg.solve(a.astype(_common(a, b), copy=False), b.astype(_common(a, b), copy=False))


@recipe("scipy.linalg.solve_triangular", helper=True)
def solve_triangular(
    a: Array,
    b: Array,
    trans: Static = 0,
    lower: Static = False,
    unit_diagonal: Static = False,
    *,
    check_finite: Any = True,
) -> Array:
    """Substitution, forwards or backwards."""
    x = b.astype(_common(a, b))
    if trans not in (0, "N"):
        a, lower = conjugate(a.T) if trans in (2, "C") else a.T, not lower
    n = same_length(*a.shape, len(b))
    for i in range(n) if lower else range(n - 1, -1, -1):
        rest = x[i] - (a[i, :i] @ x[:i] if lower else a[i, i + 1 :] @ x[i + 1 :])
        x[i] = rest if unit_diagonal else rest / a[i, i]
    return x


@recipe("scipy.linalg.cholesky")
def cholesky(a: Array, lower: Static = False, overwrite_a: Any = False, check_finite: Any = True) -> Array:
    return np.linalg.cholesky(_matrix(a)) if lower else np.linalg.cholesky(_matrix(a).T).T.copy()


@recipe("scipy.linalg.cho_factor")
def cho_factor(a: Array, lower: Static = False, overwrite_a: Any = False, check_finite: Any = True) -> Any:
    return cholesky(a, lower) + (np.triu(a, 1) if lower else np.tril(a, -1)), lower


@recipe("scipy.linalg.cho_solve")
def cho_solve(c_and_lower: Any, b: Array, overwrite_b: Any = False, check_finite: Any = True) -> Array:
    c, lower = c_and_lower
    first, second = ("N", "C") if static(lower) else ("C", "N")
    return solve_triangular(c, solve_triangular(c, b, first, lower), second, lower)


@recipe("scipy.linalg.lu_factor", helper=True)
def lu_factor(a: Array, overwrite_a: Static = False, check_finite: Static = True) -> Any:
    """Gaussian elimination with partial pivoting: both factors in one matrix, and the rows' swaps."""
    n = same_length(*_matrix(a).shape)
    lu, swaps = a.astype(inexact(a).dtype), np.empty(n, np.int32)
    for k in range(n):
        column = lu[k:, k]
        pivot = k + np.argmax(
            np.abs(column.real) + np.abs(column.imag) if a.dtype.kind == "c" else np.abs(column)
        )
        swaps[k] = pivot
        row = lu[pivot].copy()
        lu[pivot] = lu[k]
        lu[k] = row
        factors = lu[k + 1 :, k] / (row[k] if row[k] != 0 else 1)
        lu[k + 1 :, k] = factors
        lu[k + 1 :, k + 1 :] -= factors[:, None] * row[k + 1 :]
    return lu, swaps


def _order(swaps: Array) -> Array:
    order = np.arange(len(swaps))
    for k in range(len(swaps)):
        order[k], order[swaps[k]] = order[swaps[k]], order[k]
    return order


@recipe("scipy.linalg.lu_solve")
def lu_solve(lu_and_piv: Any, b: Array, *, overwrite_b: Any = False, check_finite: Any = True) -> Array:
    lu, swaps = lu_and_piv
    return solve_triangular(lu, solve_triangular(lu, b[_order(swaps)], 0, True, True))


@recipe("scipy.linalg.lu")
def lu(a: Array, permute_l: Static = False) -> Any:
    if static(a.shape[0] != a.shape[-1]):
        raise Unsupported("only a square matrix is supported")
    both, swaps = lu_factor(a)
    lower, back = (
        np.tril(both, -1) + np.eye(len(a), dtype=both.dtype),
        np.argsort(_order(swaps), kind="stable"),
    )
    if permute_l:
        return lower[back], np.triu(both)
    return np.eye(len(a), dtype=both.real.dtype)[back], lower, np.triu(both)


@recipe("scipy.linalg.solve_banded", helper=True)
def solve_banded(
    l_and_u: Static,
    ab: Array,
    b: Array,
    overwrite_ab: Static = False,
    overwrite_b: Static = False,
    check_finite: Static = True,
) -> Array:
    """Gaussian elimination with partial pivoting, within the band."""
    needs_compiled_loops()
    (below, above), n = l_and_u, same_length(ab.shape[1], len(b))
    width = below + above + 1
    # Element k of row i is the matrix's in column i + k - below. Swaps need the room on the right.
    rows = np.zeros((n + width, below + width), _common(ab, b))
    for k in range(width):
        for i in range(max(below - k, 0), n - max(k - below, 0)):
            rows[i, k] = ab[width - 1 - k, i + k - below]
    x = np.zeros((n + width, *b.shape[1:]), rows.dtype)
    x[:n] = b
    if overwrite_ab:
        overwritten(ab)
    if overwrite_b:
        overwritten(b)
    for i in range(n):
        for down in range(1, below + 1):
            is_swapped = abs(rows[i + down, below - down]) > abs(rows[i, below])
            factor = (
                rows[i, below] / rows[i + down, below - down]
                if is_swapped
                else _ratio(rows[i + down, below - down], rows[i, below])
            )
            for k in range(width):
                rows[i, below + k], rows[i + down, below - down + k] = _eliminated(
                    rows[i, below + k], rows[i + down, below - down + k], factor, is_swapped
                )
            x[i], x[i + down] = _eliminated(x[i], x[i + down], factor, is_swapped)
    for i in range(n - 1, -1, -1):
        rest = x[i]
        for k in range(1, width):
            rest = rest - rows[i, below + k] * x[i + k]
        x[i] = rest / rows[i, below]
    return x[:n].copy()


def _ratio(a: Any, b: Any) -> Any:
    return a / (b if b != 0 else 1)


def _eliminated(upper: Array, lower: Array, factor: Any, is_swapped: Any) -> tuple[Array, Array]:
    kept, other = np.where(is_swapped, lower, upper), np.where(is_swapped, upper, lower)
    return kept, other - factor * kept


@recipe("scipy.linalg.lapack.dgtsv", helper=True)
def dgtsv(dl: Array, d: Array, du: Array, b: Array) -> Any:
    """A tridiagonal system, with partial pivoting. It gives the upper factor's diagonals too."""
    needs_compiled_loops()
    n = same_length(len(d), len(b))
    # Row i has the elements from the diagonal on.
    rows, x = np.zeros((n + 2, 3)), np.zeros((n + 2, *b.shape[1:]))
    rows[:n, 0], rows[: n - 1, 1], x[:n] = d, du, b
    for i in range(n - 1):
        is_swapped = abs(dl[i]) > abs(rows[i, 0])
        factor = rows[i, 0] / dl[i] if is_swapped else _ratio(dl[i], rows[i, 0])
        rows[i, 0] = dl[i] if is_swapped else rows[i, 0]
        for k in range(2):
            rows[i, k + 1], rows[i + 1, k] = _eliminated(rows[i, k + 1], rows[i + 1, k], factor, is_swapped)
        x[i], x[i + 1] = _eliminated(x[i], x[i + 1], factor, is_swapped)
    insist(np.all(rows[:n, 0] != 0), "the tridiagonal matrix is not singular")
    for i in range(n - 1, -1, -1):
        x[i] = (x[i] - rows[i, 1] * x[i + 1] - rows[i, 2] * x[i + 2]) / rows[i, 0]
    second = np.where(np.arange(n - 1) == n - 2, dl, rows[: n - 1, 2])  # LAPACK leaves the last as it was.
    return second, rows[:n, 0].copy(), rows[: n - 1, 1].copy(), x[:n].copy(), 0


@recipe("scipy.linalg.solveh_banded")
def solveh_banded(ab: Array, b: Array, *, lower: Static = False, check_finite: Any = True) -> Array:
    side, n = static(len(ab)) - 1, ab.shape[1]
    whole = np.zeros((2 * side + 1, n), ab.dtype)
    for k in range(side + 1):
        diagonal = conjugate(ab[k, : n - k]) if lower else ab[side - k, k:]
        whole[side - k, k:] = diagonal
        whole[side + k, : n - k] = conjugate(diagonal)
    return solve_banded((side, side), whole, b)


@recipe("scipy.linalg.inv")
def inv(a: Array, *, check_finite: Any = True) -> Array:
    return np.linalg.inv(_matrix(a))


@recipe("scipy.linalg.det")
def det(a: Array, *, check_finite: Any = True) -> Array:
    return np.linalg.det(_matrix(a)).astype(np.result_type(a, np.float64))


@recipe("scipy.linalg.norm")
def norm(
    a: Array, ord: Static = None, axis: Static = None, keepdims: Static = False, check_finite: Any = True
) -> Any:
    found = np.linalg.norm(a, ord, axis, keepdims)
    # From the BLAS it comes as a Python number.
    return (
        float(found)
        if a.ndim == 1 and a.dtype.kind in "fc" and ord in (None, 2) and axis is None and not keepdims
        else found
    )


@recipe("scipy.linalg.eigh")
def eigh(
    a: Array, b: Array = None, *, lower: Static = True, eigvals_only: Static = False, check_finite: Any = True
) -> Any:
    a = _matrix(a) if lower else conjugate(_matrix(a).T)
    if b is not None:  # The factor of b turns it into a plain problem.
        back = conjugate(np.linalg.inv(np.linalg.cholesky(b if lower else conjugate(b.T))).T)
        plain = conjugate(back.T) @ (np.tril(a) + conjugate(np.tril(a, -1).T)) @ back
        found = eigh(plain, eigvals_only=eigvals_only)
        return found if eigvals_only else (found[0], back @ found[1])
    return np.linalg.eigvalsh(a) if eigvals_only else tuple(np.linalg.eigh(a))


@recipe("scipy.linalg.eigvalsh")
def eigvalsh(a: Array, *, lower: Static = True, check_finite: Any = True) -> Array:
    return eigh(a, lower=lower, eigvals_only=True)


@recipe("scipy.linalg.svd")
def svd(
    a: Array, full_matrices: Static = True, compute_uv: Static = True, *, check_finite: Any = True
) -> Any:
    return tuple(np.linalg.svd(_matrix(a), full_matrices)) if compute_uv else np.linalg.svdvals(_matrix(a))


@recipe("scipy.linalg.svdvals")
def svdvals(a: Array, *, check_finite: Any = True) -> Array:
    return np.linalg.svdvals(_matrix(a))


@recipe("scipy.linalg.qr")
def qr(a: Array, *, mode: Static = "full", check_finite: Any = True) -> Any:
    if mode not in ("full", "economic"):
        raise Unsupported(f"the mode {mode} is not supported")
    return tuple(np.linalg.qr(_matrix(a), "complete") if mode == "full" else np.linalg.qr(_matrix(a)))


@recipe("scipy.linalg.pinv")
def pinv(a: Array, *, rtol: Any = None, check_finite: Any = True) -> Array:
    return np.linalg.pinv(_matrix(a), rtol=rtol)


@recipe("scipy.linalg.expm", helper=True)
def expm(A: Array) -> Array:
    """Padé's approximant of degree 8 to the exponential of a fraction of the matrix, squared until it is whole."""
    n = same_length(*_matrix(A).shape)
    halvings = max(0, int(np.ceil(np.log2(np.abs(A).sum(axis=0).max() + 1e-30))))
    small = inexact(A) / 2.0**halvings
    square, one = small @ small, np.eye(n, dtype=small.dtype)
    terms = [math.comb(8, k) / math.perm(16, k) for k in range(9)]
    even, odd = terms[8] * square + terms[6] * one, terms[7] * square + terms[5] * one
    even = ((even @ square + terms[4] * one) @ square + terms[2] * one) @ square + one
    odd = ((odd @ square + terms[3] * one) @ square + terms[1] * one) @ small
    found = np.linalg.solve(even - odd, even + odd)
    for _ in range(halvings):
        found = found @ found
    return found


@recipe("scipy.linalg.toeplitz")
def toeplitz(c: Array, r: Array = None) -> Array:
    r = conjugate(c) if r is None else r
    return np.concatenate([r[:0:-1], c])[np.arange(len(c))[:, None] - np.arange(len(r)) + (len(r) - 1)]


@recipe("scipy.linalg.circulant")
def circulant(c: Array) -> Array:
    return c[np.arange(len(c))[:, None] - np.arange(len(c))]


@recipe("scipy.linalg.block_diag")
def block_diag(*arrs: Any) -> Array:
    blocks, row, column = [np.atleast_2d(one) for one in arrs], 0, 0
    whole = np.zeros([sum([one.shape[axis] for one in blocks]) for axis in (0, 1)], np.result_type(*blocks))
    for one in blocks:
        whole[row : row + one.shape[0], column : column + one.shape[1]] = one
        row, column = row + one.shape[0], column + one.shape[1]
    return whole
