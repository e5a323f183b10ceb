"""Shazeer's SwiGLU, the gated feed-forward layer of many language models."""

import numpy as np


def silu(x: np.ndarray) -> np.ndarray:
    return x / (1.0 + np.exp(-x))


def kernel(x: np.ndarray, w_gate: np.ndarray, w_up: np.ndarray, w_down: np.ndarray) -> np.ndarray:
    return (silu(x @ w_gate) * (x @ w_up)) @ w_down
