"""Scaling the products, not the matrices, saves two temporary matrices."""

import jax
from jax import Array


@jax.jit
def kernel(alpha: float, beta: float, A: Array, B: Array, x: Array) -> Array:
    return alpha * (A @ x) + beta * (B @ x)
