"""Hochreiter and Schmidhuber's LSTM, with a forget gate. It returns every output and the last cell state."""

import numpy as np


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1.0 / (1.0 + np.exp(-x))


def kernel(
    x: np.ndarray, h: np.ndarray, c: np.ndarray, w_x: np.ndarray, w_h: np.ndarray, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    outputs = []
    for x_t in x:
        i, f, g, o = np.split(x_t @ w_x + h @ w_h + bias, 4, axis=1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        outputs.append(h)
    return np.stack(outputs), c
