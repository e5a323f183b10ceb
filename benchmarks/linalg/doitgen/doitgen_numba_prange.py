"""The reference's stack of vector products is one matrix product; threads copy it back."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def kernel(NR: int, NQ: int, NP: int, A: np.ndarray, C4: np.ndarray) -> None:
    fibres = A.reshape(NR * NQ, NP)
    product = fibres @ C4
    for i in prange(NR * NQ):
        for j in range(NP):
            fibres[i, j] = product[i, j]
