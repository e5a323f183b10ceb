"""The selective scan of Gu and Dao's Mamba: a linear recurrence whose coefficients depend on the token."""

import numpy as np


def kernel(
    x: np.ndarray, delta: np.ndarray, A: np.ndarray, b: np.ndarray, c: np.ndarray, skip: np.ndarray
) -> np.ndarray:
    B, T, D = x.shape
    step = np.log1p(np.exp(delta))
    state = np.zeros((B, D, A.shape[1]), dtype=x.dtype)
    y = np.empty_like(x)
    for t in range(T):
        dt = step[:, t, :, None]
        state = np.exp(dt * A) * state + dt * x[:, t, :, None] * b[:, t, None, :]
        y[:, t] = np.einsum("bdn,bn->bd", state, c[:, t])
    return y + x * skip
