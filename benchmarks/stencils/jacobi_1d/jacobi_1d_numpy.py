"""Three-point Jacobi smoothing that alternates between two vectors. From PolyBench."""

import numpy as np


def kernel(TSTEPS: int, A: np.ndarray, B: np.ndarray) -> None:
    for _t in range(1, TSTEPS):
        B[1:-1] = 0.33333 * (A[:-2] + A[1:-1] + A[2:])
        A[1:-1] = 0.33333 * (B[:-2] + B[1:-1] + B[2:])
