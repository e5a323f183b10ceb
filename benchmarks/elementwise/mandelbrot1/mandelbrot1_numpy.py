"""Escape-time Mandelbrot set that masks the full grid, from Rougier's "From Python to NumPy"."""

import numpy as np


def kernel(
    xmin: float, xmax: float, ymin: float, ymax: float, XN: int, YN: int, maxiter: int, horizon: float
) -> tuple[np.ndarray, np.ndarray]:
    x = np.linspace(xmin, xmax, XN)
    y = np.linspace(ymin, ymax, YN)
    C = x + 1j * y.reshape(YN, 1)
    Z = np.zeros((YN, XN), dtype=C.dtype)
    count = np.zeros((YN, XN), dtype=np.int64)
    for n in range(maxiter):
        live = np.abs(Z) < horizon
        count[live] = n
        Z[live] = Z[live] ** 2 + C[live]
    count[count == maxiter - 1] = 0
    return Z, count
