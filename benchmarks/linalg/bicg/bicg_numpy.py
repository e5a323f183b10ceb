"""The products A^T r and A p of one biconjugate gradient step. From PolyBench."""

import numpy as np


def kernel(A: np.ndarray, p: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return r @ A, A @ p
