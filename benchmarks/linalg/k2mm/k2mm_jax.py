"""`multi_dot` picks the cheaper bracketing, and the scaling is fused into the final sum."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="D")
def kernel(alpha: float, beta: float, A: Array, B: Array, C: Array, D: Array) -> Array:
    return alpha * jnp.linalg.multi_dot([A, B, C]) + beta * D
