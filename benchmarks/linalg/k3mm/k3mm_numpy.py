"""Three chained matrix products, ((A B) C) D. From PolyBench (3mm)."""

import numpy as np


def kernel(A: np.ndarray, B: np.ndarray, C: np.ndarray, D: np.ndarray) -> np.ndarray:
    return A @ B @ C @ D
