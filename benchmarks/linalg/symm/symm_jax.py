"""With S spelt out once, the loops over rows and columns vectorise into one contraction."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array, B: Array) -> Array:
    S = jnp.where(jnp.tri(len(A), dtype=bool), A, A.T)
    return alpha * (S @ B) + beta * C
