"""Scaling the product, not A, saves a temporary matrix. The result takes the place of the donated C."""

from functools import partial

import jax
from jax import Array


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array, B: Array) -> Array:
    return alpha * (A @ B) + beta * C
