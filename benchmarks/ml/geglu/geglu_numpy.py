"""Shazeer's GEGLU feed-forward layer, with Hendrycks and Gimpel's tanh form of GELU."""

import math

import numpy as np


def gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1.0 + np.tanh(math.sqrt(2.0 / math.pi) * (x + 0.044715 * x * x * x)))


def kernel(
    x: np.ndarray, w_in: np.ndarray, b_in: np.ndarray, w_out: np.ndarray, b_out: np.ndarray
) -> np.ndarray:
    value, gate = np.split(x @ w_in.T + b_in, 2, axis=-1)
    return x + (value * gelu(gate)) @ w_out.T + b_out
