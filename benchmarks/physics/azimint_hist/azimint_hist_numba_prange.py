"""One pass finds the range and one fills both histograms, of which each thread has its own."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def extremes(values: np.ndarray) -> tuple[float, float]:
    low = high = values[0]
    for i in range(values.size):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
    return (low, high) if low < high else (low - 0.5, high + 0.5)


@njit
def fill(data: np.ndarray, radius: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    last = edges.size - 2
    low, scale = edges[0], (last + 1) / (edges[-1] - edges[0])
    for i in range(radius.size):
        r = radius[i]
        b = min(int((r - low) * scale), last)
        # Rounding may land one bin off; the edges decide, as in NumPy.
        if r < edges[np.uint64(b)]:
            b -= 1
        elif r >= edges[np.uint64(b + 1)] and b < last:
            b += 1
        bins[np.uint64(b), 0] += data[i]
        bins[np.uint64(b), 1] += 1.0


@njit(parallel=True)
def fill_parts(data: np.ndarray, radius: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    parts = len(bins)
    for t in prange(parts):
        start, stop = radius.size * t // parts, radius.size * (t + 1) // parts
        fill(data[start:stop], radius[start:stop], edges, bins[t])


@njit(error_model="numpy")
def kernel(data: np.ndarray, radius: np.ndarray, npt: int) -> np.ndarray:
    low, high = extremes(radius)
    bins = np.zeros((config.NUMBA_NUM_THREADS, npt, 2))
    fill_parts(data, radius, np.linspace(low, high, npt + 1), bins)
    means = np.empty(npt)
    for b in range(npt):
        means[b] = bins[:, b, 0].sum() / bins[:, b, 1].sum()
    return means
