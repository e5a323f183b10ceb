"""Add A y_1 to x1 and A^T y_2 to x2. From PolyBench."""

import numpy as np


def kernel(x1: np.ndarray, x2: np.ndarray, y_1: np.ndarray, y_2: np.ndarray, A: np.ndarray) -> None:
    x1 += A @ y_1
    x2 += y_2 @ A
