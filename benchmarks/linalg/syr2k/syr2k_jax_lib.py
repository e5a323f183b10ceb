"""The loops as one matrix product and its transpose."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array, B: Array) -> Array:
    product = A @ B.T
    return jnp.where(jnp.tri(len(C), dtype=bool), alpha * (product + product.T) + beta * C, C)
