"""Radix-R Stockham fast Fourier transform of N = R**K points, after a KTH publication on the algorithm."""

import numpy as np


def kernel(N: int, R: int, K: int, x: np.ndarray, y: np.ndarray) -> None:
    grid = np.indices((R, N), dtype=x.real.dtype)
    rows = grid[0]
    columns = grid[1]
    dft = np.exp(-2j * np.pi * rows[:, :R] * columns[:, :R] / R)

    y[:] = x
    for stage in range(K):
        P = R**stage
        Q = R ** (K - stage - 1)
        shuffled = np.transpose(y.reshape(P, R, Q), (1, 0, 2)).copy()
        twiddles = np.exp(-2j * np.pi * rows[:, :P] * columns[:, :P] / (R * P))
        twiddled = shuffled.reshape(N) * np.repeat(twiddles.reshape(R * P), Q)
        y[:] = (dft @ twiddled.reshape(R, N // R)).reshape(N)
