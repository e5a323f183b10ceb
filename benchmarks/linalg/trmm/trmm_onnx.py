"""trmm in ONNX: each row is one product with the rows below it, and B is written once."""

import numpy as np


def kernel(alpha: float, A: np.ndarray, B: np.ndarray) -> None:
    B += np.stack([A[i + 1 :, i] @ B[i + 1 :] for i in range(len(B))])
    B *= alpha
