"""BLAS's triangular solve. The transpose is the column-major matrix that it expects, so nothing is copied."""

import jax
from jax import Array
from jax.scipy.linalg import solve_triangular


@jax.jit
def kernel(L: Array, x: Array, b: Array) -> Array:
    return solve_triangular(L.T, b, trans="T", lower=False)
