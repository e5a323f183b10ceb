"""Each row is finished while in the cache. The C library's exp does not vectorise, so a polynomial takes its place."""

import math

import numpy as np
from numba import njit, prange

# ln 2 in two parts. The first is short, so that its multiples are exact.
LN2_HIGH, LN2_LOW = np.float32(0.693359375), np.float32(-2.12194440e-4)
LOG2_E = np.float32(1.0 / math.log(2.0))
UNDERFLOW = np.float32(-88.0)
TAYLOR = tuple(np.float32(1.0 / math.factorial(n)) for n in range(7, -1, -1))


@njit(fastmath={"contract"})
def exp(x: np.float32) -> np.float32:
    """To float32 precision for x <= 0; results below the smallest normal number become 0."""
    x = UNDERFLOW if x < UNDERFLOW else x
    k = np.rint(x * LOG2_E)
    r = x - k * LN2_HIGH - k * LN2_LOW
    series = np.float32(0.0)
    for coefficient in TAYLOR:
        series = series * r + coefficient
    # Adding 2**23 leaves the biased exponent in the lowest bits.
    exponent = np.float32(k + np.float32(2**23 + 127)).view(np.int32)
    return series * np.int32(exponent << 23).view(np.float32)


@njit(fastmath={"nnan", "nsz", "reassoc"})
def largest(row: np.ndarray) -> np.float32:
    top = row[0]
    for j in range(row.size):
        top = row[j] if row[j] > top else top
    return top


@njit(fastmath={"nsz", "reassoc"}, error_model="numpy")
def normalise(row: np.ndarray, out: np.ndarray) -> None:
    top, total = largest(row), np.float32(0.0)
    for j in range(row.size):
        out[j] = exp(row[j] - top)
        total += out[j]
    scale = np.float32(1.0) / total
    for j in range(row.size):
        out[j] *= scale


@njit(parallel=True)
def normalise_rows(rows: np.ndarray, out: np.ndarray) -> None:
    for i in prange(len(rows)):
        normalise(rows[i], out[i])


def kernel(x: np.ndarray) -> np.ndarray:
    # NumPy asks for huge pages and Numba does not; the page faults would take longer than the work.
    out = np.empty(x.shape, dtype=np.float32)
    normalise_rows(x.reshape(-1, x.shape[-1]), out.reshape(-1, x.shape[-1]))
    return out
