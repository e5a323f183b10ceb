"""A linear layer whose weights are stored in 4 bits, the low half of a byte first, and scaled in groups."""

import numpy as np


def kernel(x: np.ndarray, packed: np.ndarray, scales: np.ndarray, zeros: np.ndarray) -> np.ndarray:
    N, groups = scales.shape
    codes = np.stack([packed & 0x0F, packed >> 4], axis=-1).reshape(N, groups, -1)
    weights = (codes.astype(x.dtype) - zeros[:, :, None]) * scales[:, :, None]
    return x @ weights.reshape(N, -1).T
