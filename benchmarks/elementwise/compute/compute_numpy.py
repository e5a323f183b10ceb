"""Clamp and linear combination of integer arrays, from the Cython tutorial for NumPy users."""

import numpy as np


def kernel(array_1: np.ndarray, array_2: np.ndarray, a: int, b: int, c: int) -> np.ndarray:
    return a * np.clip(array_1, 2, 10) + b * array_2 + c
