"""Neighbouring points iterate together in vector lanes, until the last of them has escaped."""

import numpy as np
from numba import config, njit, prange

LANES = 32
# Where each quantity starts in a group's state. Offsets into one array show LLVM that nothing overlaps.
REAL, IMAG, STEPS, X = range(0, 4 * LANES, LANES)


@njit
def advance(state: np.ndarray, y: float, limit: float) -> int:
    """One step of the points that have not escaped. Returns how many those were."""
    moved = 0
    for j in range(state.size // 4):
        a, b = state[REAL + j], state[IMAG + j]
        live = a * a + b * b < limit
        state[REAL + j] = a * a - b * b + state[X + j] if live else a
        state[IMAG + j] = 2.0 * a * b + y if live else b
        state[STEPS + j] += 1.0 if live else 0.0
        moved += live
    return moved


@njit
def iterate(x: np.ndarray, y: float, maxiter: int, limit: float, Z: np.ndarray, count: np.ndarray) -> None:
    """One row of the grid."""
    state = np.empty(4 * LANES)
    for start in range(0, x.size, LANES):
        for j in range(LANES):  # Lanes past the end repeat the last point.
            state[REAL + j] = state[IMAG + j] = state[STEPS + j] = 0.0
            state[X + j] = x[min(start + j, x.size - 1)]
        for _n in range(maxiter):
            if advance(state, y, limit) == 0:
                break
        for j in range(min(LANES, x.size - start)):
            steps = int(state[STEPS + j])
            Z[start + j] = complex(state[REAL + j], state[IMAG + j])
            count[start + j] = steps - 1 if 0 < steps < maxiter else 0


@njit
def grid(start: float, stop: float, count: int) -> np.ndarray:
    """Outside the parallel function, where Numba's linspace would round differently."""
    return np.linspace(start, stop, count)


@njit(parallel=True)
def kernel(
    xmin: float, xmax: float, ymin: float, ymax: float, XN: int, YN: int, maxiter: int, horizon: float
) -> tuple[np.ndarray, np.ndarray]:
    x, y = grid(xmin, xmax, XN), grid(ymin, ymax, YN)
    Z, count = np.empty((YN, XN), dtype=np.complex128), np.empty((YN, XN), dtype=np.int64)
    parts = config.NUMBA_NUM_THREADS
    for t in prange(parts):
        for i in range(t, YN, parts):  # Rows differ in cost, so threads take them in turn.
            iterate(x, y[i], maxiter, horizon * horizon, Z[i], count[i])
    return Z, count
