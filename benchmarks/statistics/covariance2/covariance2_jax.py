"""What `jnp.cov` computes, with operands in the layouts that XLA multiplies fastest on a CPU."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="M")
def kernel(M: int, float_n: float, data: Array) -> Array:
    data -= jnp.ones(len(data), data.dtype) @ data / len(data)
    return jnp.squeeze(lax.optimization_barrier(data.T) @ data / (len(data) - 1))
