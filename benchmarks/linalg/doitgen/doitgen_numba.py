"""The reference's stack of vector products is one matrix product, taken in blocks that stay in the cache."""

import numpy as np
from numba import njit

BLOCK = 512


@njit
def kernel(NR: int, NQ: int, NP: int, A: np.ndarray, C4: np.ndarray) -> None:
    fibres = A.reshape(NR * NQ, NP)
    for start in range(0, NR * NQ, BLOCK):
        block = fibres[start : start + BLOCK]
        product = block @ C4
        for i in range(len(block)):
            for j in range(NP):
                block[i, j] = product[i, j]
