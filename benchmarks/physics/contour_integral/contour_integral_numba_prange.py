"""Threads share the points. LAPACK's own threads would fight them, so the elimination is written out."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def subtract_rows(X: np.ndarray, i: int, first: int, stop: int, column: int) -> None:
    """X[i, column:] -= X[i, first:stop] @ X[first:stop, column:], two rows to each load and store."""
    real, imag = X[i, 0], X[i, 1]
    for k in range(first, stop, 2):
        l = min(k + 1, stop - 1)
        a, b = real[k], imag[k]
        c, d = (real[l], imag[l]) if l > k else (0.0, 0.0)
        # An unsigned index needs no check for a negative one.
        for j in range(np.uint64(column), np.uint64(real.size)):
            p, q, r, s = X[k, 0, j], X[k, 1, j], X[l, 0, j], X[l, 1, j]
            real[j] -= a * p - b * q + c * r - d * s
            imag[j] -= a * q + b * p + c * s + d * r


@njit(fastmath=True)
def solve(X: np.ndarray) -> None:
    """Crout's method with pivoting on the rows [T | Y], each split in real and imaginary parts. Y becomes T^-1 Y."""
    N, _, width = X.shape
    column = np.empty((2, N))
    for k in range(N):
        for m in range(k):
            column[0, m], column[1, m] = X[m, 0, k], X[m, 1, k]
        pivot, largest = k, 0.0
        for i in range(k, N):
            a, b = X[i, 0, k], X[i, 1, k]
            for m in range(k):
                a -= X[i, 0, m] * column[0, m] - X[i, 1, m] * column[1, m]
                b -= X[i, 0, m] * column[1, m] + X[i, 1, m] * column[0, m]
            X[i, 0, k], X[i, 1, k] = a, b
            if abs(a) + abs(b) > largest:
                pivot, largest = i, abs(a) + abs(b)
        for part in range(2):
            for j in range(width):
                X[k, part, j], X[pivot, part, j] = X[pivot, part, j], X[k, part, j]
        subtract_rows(X, k, 0, k, k + 1)
        inverse = 1.0 / complex(X[k, 0, k], X[k, 1, k])
        real, imag = X[k, 0, k + 1 :], X[k, 1, k + 1 :]
        for j in range(real.size):
            value = inverse * complex(real[j], imag[j])
            real[j], imag[j] = value.real, value.imag
    for k in range(N - 2, -1, -1):
        subtract_rows(X, k, k + 1, N, N)


@njit(fastmath=True)
def integrate(Ham: np.ndarray, slabs: int, points: np.ndarray, Y: np.ndarray, P: np.ndarray) -> None:
    NR, NM = Y.shape
    X = np.empty((NR, 2, NR + NM))
    for z in points:
        X[:] = 0.0
        for n in range(slabs + 1):
            power = z ** (slabs / 2 - n)
            for i in range(NR):
                for j in range(NR):
                    term = power * Ham[n, i, j]
                    X[i, 0, j] += term.real
                    X[i, 1, j] += term.imag
        for i in range(NR):
            for j in range(NM):
                value = complex(1.0 if i == j else 0.0) if NR == NM else Y[i, j]
                X[i, 0, NR + j], X[i, 1, NR + j] = value.real, value.imag
        solve(X)
        sign = -1.0 if abs(z) < 1.0 else 1.0
        for i in range(NR):
            real, imag = X[i, 0, NR:], X[i, 1, NR:]
            for j in range(NM):
                value = complex(sign * real[j], sign * imag[j])
                P[0, i, j] += value
                P[1, i, j] += z * value


@njit(parallel=True)
def share(Ham: np.ndarray, slabs: int, points: np.ndarray, Y: np.ndarray, P: np.ndarray) -> None:
    for t in prange(len(P)):
        integrate(Ham, slabs, points[t :: len(P)], Y, P[t])


@njit
def kernel(
    NR: int, NM: int, slab_per_bc: int, Ham: np.ndarray, int_pts: np.ndarray, Y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    P = np.zeros((config.NUMBA_NUM_THREADS, 2, NR, NM), dtype=np.complex128)
    share(Ham, slab_per_bc, int_pts, Y, P)
    total = P[0].ravel()
    for part in P[1:]:
        for k, value in enumerate(part.ravel()):
            total[k] += value
    return P[0, 0], P[0, 1]
