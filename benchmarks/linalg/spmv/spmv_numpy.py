"""Product of a matrix in compressed sparse row form and a dense vector, a staple of sparse linear algebra."""

import numpy as np


def kernel(A_row: np.ndarray, A_col: np.ndarray, A_val: np.ndarray, x: np.ndarray) -> np.ndarray:
    M = A_row.size - 1
    y = np.empty(M, dtype=x.dtype)
    for i in range(M):
        columns = A_col[A_row[i] : A_row[i + 1]]
        values = A_val[A_row[i] : A_row[i + 1]]
        y[i] = values @ x[columns]
    return y
