"""Nine-point Gauss-Seidel sweeps over a grid, in row-major order. From PolyBench."""

import numpy as np


def kernel(TSTEPS: int, N: int, A: np.ndarray) -> None:
    for _t in range(1, TSTEPS):
        for i in range(1, N - 1):
            A[i, 1:-1] += (
                A[i - 1, :-2]
                + A[i - 1, 1:-1]
                + A[i - 1, 2:]
                + A[i, 2:]
                + A[i + 1, :-2]
                + A[i + 1, 1:-1]
                + A[i + 1, 2:]
            )
            # Only the left neighbour depends on this row's new values.
            for j in range(1, N - 1):
                A[i, j] += A[i, j - 1]
                A[i, j] /= 9.0
