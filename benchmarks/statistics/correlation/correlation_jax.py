"""The products of all columns vectorise into one contraction, where the loop would be padded to full width."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="M", donate_argnames="data")
def kernel(M: int, float_n: float, data: Array) -> tuple[Array, Array]:
    # As products, the column sums run along the rows in memory.
    ones = jnp.ones(len(data), data.dtype)
    data -= ones @ data / len(data)
    sigma = jnp.sqrt(ones @ data**2 / len(data))
    data /= jnp.sqrt(float_n) * jnp.where(sigma <= 0.1, 1.0, sigma)
    # XLA's faster product on a CPU wants its left operand as it lies in memory.
    columns = lax.optimization_barrier(data.T)
    return jnp.where(jnp.eye(M, dtype=bool), 1.0, columns @ data), data
