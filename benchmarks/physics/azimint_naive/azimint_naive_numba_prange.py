"""Every bin still tests every sample, but without masks or branches, on a block that stays in the cache."""

import numpy as np
from numba import config, njit, prange

BLOCK = 1536


@njit(fastmath={"reassoc", "nsz"})
def scan(data: np.ndarray, radius: np.ndarray, inner: float, outer: float) -> tuple[float, int]:
    total, count = 0.0, 0
    for i in range(radius.size):
        value = data[i]
        inside = (inner <= radius[i]) & (radius[i] < outer)
        total += value if inside else 0.0
        count += inside
    return total, count


@njit(error_model="numpy")
def average(
    data: np.ndarray, radius: np.ndarray, largest: float, means: np.ndarray, first: int, stop: int
) -> None:
    npt = means.size
    totals, counts = np.zeros(npt), np.zeros(npt)
    for start in range(0, radius.size, BLOCK):
        values, radii = data[start : start + BLOCK], radius[start : start + BLOCK]
        for b in range(first, stop):
            total, count = scan(values, radii, largest * b / npt, largest * (b + 1) / npt)
            totals[b] += total
            counts[b] += count
    for b in range(first, stop):
        means[b] = totals[b] / counts[b]


@njit(parallel=True)
def kernel(data: np.ndarray, radius: np.ndarray, npt: int) -> np.ndarray:
    largest, means, parts = radius.max(), np.empty(npt), config.NUMBA_NUM_THREADS
    for t in prange(parts):
        average(data, radius, largest, means, npt * t // parts, npt * (t + 1) // parts)
    return means
