"""Cholesky factorisation by LAPACK; L replaces the lower triangle of A. NPBench's variant of cholesky."""

import numpy as np


def kernel(A: np.ndarray) -> None:
    A[:] = np.linalg.cholesky(A) + np.triu(A, 1)
