"""The matrices are too small for BLAS, so the products are loops; threads share the atoms."""

import numpy as np
from numba import njit, prange


@njit(fastmath=True)
def add_product(out: np.ndarray, scale: complex, left: np.ndarray, right: np.ndarray) -> None:
    n = out.shape[0]
    for r in range(n):
        for c in range(n):
            total = 0j
            for m in range(n):
                total += left[r, m] * right[m, c]
            out[r, c] += scale * total


@njit
def scatter(
    a: int, neigh_idx: np.ndarray, dH: np.ndarray, G: np.ndarray, D: np.ndarray, Sigma: np.ndarray
) -> None:
    Nqz, Nw, _, NB, N3D, _ = D.shape
    electron = np.empty(G.shape[3:], dtype=np.complex128)
    for k, E, b, i in np.ndindex(G.shape[0], G.shape[1], NB, N3D):
        for w in range(min(Nw, E + 1)):
            electron[:] = 0.0
            add_product(electron, 1.0 + 0j, G[k, E - w, neigh_idx[a, b]], dH[a, b, i])
            for q in range(Nqz):
                for j in range(N3D):
                    add_product(Sigma[k, E, a], D[q, w, a, b, i, j], electron, dH[a, b, j])


@njit(parallel=True)
def kernel(neigh_idx: np.ndarray, dH: np.ndarray, G: np.ndarray, D: np.ndarray, Sigma: np.ndarray) -> None:
    for a in prange(D.shape[2]):
        scatter(a, neigh_idx, dH, G, D, Sigma)
