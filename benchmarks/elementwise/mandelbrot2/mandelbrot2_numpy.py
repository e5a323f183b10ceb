"""Escape-time Mandelbrot set that drops escaped points, from Rougier's "From Python to NumPy"."""

import numpy as np


def kernel(
    xmin: float, xmax: float, ymin: float, ymax: float, XN: int, YN: int, maxiter: int, horizon: float
) -> tuple[np.ndarray, np.ndarray]:
    x = np.linspace(xmin, xmax, XN)
    y = np.linspace(ymin, ymax, YN)

    # One entry per point that has not escaped yet.
    grid = np.indices((XN, YN))
    i = grid[0].ravel()
    j = grid[1].ravel()
    c = x[i] + 1j * y[j]
    z = np.zeros(XN * YN, dtype=c.dtype)
    Z = np.zeros((XN, YN), dtype=c.dtype)
    count = np.zeros((XN, YN), dtype=np.int64)
    for n in range(maxiter):
        if z.size == 0:
            break
        z *= z
        z += c
        escaped = np.abs(z) > horizon
        count[i[escaped], j[escaped]] = n + 1
        Z[i[escaped], j[escaped]] = z[escaped]
        live = ~escaped
        z = z[live]
        c = c[live]
        i = i[live]
        j = j[live]
    return Z.T, count.T
