"""A linear layer on 8-bit integers, which stand for scale * (value - zero point). After Jacob et al."""

import numpy as np


def kernel(
    x: np.ndarray,
    x_zero: np.ndarray,
    x_scale: np.ndarray,
    w: np.ndarray,
    w_scale: np.ndarray,
    bias: np.ndarray,
) -> np.ndarray:
    centred = x.astype(np.int32) - x_zero[:, None]
    sums = centred @ w.astype(np.int32).T
    return sums.astype(x_scale.dtype) * x_scale[:, None] * w_scale + bias
