"""doitgen in ONNX: all fibres are the rows of one matrix, so C4 is packed once."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(NR: int, NQ: int, NP: int, A: np.ndarray, C4: np.ndarray) -> None:
    A[:] = op.MatMul(A, C4)
