"""Rotary embedding (Su et al.): pairs of features turn by angles that grow with the token's position."""

import numpy as np


def rotate(x: np.ndarray, cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
    half = x.shape[-1] // 2
    first, second = x[..., :half], x[..., half:]
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def kernel(
    q: np.ndarray, k: np.ndarray, positions: np.ndarray, frequencies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    angles = positions[:, :, None, None].astype(frequencies.dtype) * frequencies
    cos, sin = np.cos(angles), np.sin(angles)
    return rotate(q, cos, sin), rotate(k, cos, sin)
