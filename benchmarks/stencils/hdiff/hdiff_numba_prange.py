"""All stages are fused: each thread keeps three planes of the Laplacian, and every loop is one flat vector loop."""

import numpy as np
from numba import config, njit, prange


@njit
def laplacian(field: np.ndarray, i: int, K: int, out: np.ndarray) -> None:
    """Of plane i, from its second row to its last but one."""
    centre, before, after = field[i, K:], field[i - 1, K:], field[i + 1, K:]
    left, right = field[i], field[i, 2 * K :]
    for p in range(out.size):
        out[p] = 4.0 * centre[p] - (after[p] + before[p] + right[p] + left[p])


@njit
def flux(raw: float, slope: float) -> float:
    return 0.0 if raw * slope > 0.0 else raw


@njit
def diffuse(field: np.ndarray, out: np.ndarray, coeff: np.ndarray, K: int, start: int, stop: int) -> None:
    planes = np.empty((3, out.shape[1] + 2 * K))
    previous, current, following = planes[0], planes[1], planes[2]
    laplacian(field, start + 1, K, previous)
    laplacian(field, start + 2, K, current)
    for i in range(start, stop):
        laplacian(field, i + 3, K, following)
        f, f_before, f_after = field[i + 2, 2 * K :], field[i + 1, 2 * K :], field[i + 3, 2 * K :]
        f_left, f_right = field[i + 2, K:], field[i + 2, 3 * K :]
        l, l_before, l_after, l_left, l_right = (
            current[K:],
            previous[K:],
            following[K:],
            current,
            current[2 * K :],
        )
        weight, result = coeff[i], out[i]
        for p in range(result.size):
            result[p] = f[p] - weight[p] * (
                flux(l_after[p] - l[p], f_after[p] - f[p])
                - flux(l[p] - l_before[p], f[p] - f_before[p])
                + flux(l_right[p] - l[p], f_right[p] - f[p])
                - flux(l[p] - l_left[p], f[p] - f_left[p])
            )
        previous, current, following = current, following, previous


@njit(parallel=True)
def kernel(in_field: np.ndarray, out_field: np.ndarray, coeff: np.ndarray) -> None:
    I, J, K = out_field.shape
    field = in_field.reshape(I + 4, (J + 4) * K)
    out, weights = out_field.reshape(I, J * K), coeff.reshape(I, J * K)
    parts = config.NUMBA_NUM_THREADS
    for t in prange(parts):
        diffuse(field, out, weights, K, I * t // parts, I * (t + 1) // parts)
