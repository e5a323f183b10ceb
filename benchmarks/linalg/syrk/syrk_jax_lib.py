"""The loops as one matrix product."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array) -> Array:
    return jnp.where(jnp.tri(len(C), dtype=bool), alpha * (A @ A.T) + beta * C, C)
