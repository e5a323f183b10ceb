"""softmax in ONNX: one operator, which finishes each row while it is in the cache."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(x: np.ndarray) -> np.ndarray:
    return op.Softmax(x, axis=-1)
