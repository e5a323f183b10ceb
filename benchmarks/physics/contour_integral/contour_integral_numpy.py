"""Two moments of a matrix polynomial's inverse over complex points. From OMEN quantum transport."""

import numpy as np


def kernel(
    NR: int, NM: int, slab_per_bc: int, Ham: np.ndarray, int_pts: np.ndarray, Y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    P0 = np.zeros((NR, NM), dtype=Ham.dtype)
    P1 = np.zeros((NR, NM), dtype=Ham.dtype)
    for z in int_pts:
        T = np.zeros((NR, NR), dtype=Ham.dtype)
        for n in range(slab_per_bc + 1):
            T += z ** (slab_per_bc / 2 - n) * Ham[n]
        if NR == NM:
            X = np.linalg.inv(T)
        else:
            X = np.linalg.solve(T, Y)
        if np.abs(z) < 1.0:
            X = -X
        P0 += X
        P1 += z * X
    return P0, P1
