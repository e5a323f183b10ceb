"""The products of all columns vectorise into one contraction, where the loop would be padded to full width."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="M", donate_argnames="data")
def kernel(M: int, float_n: float, data: Array) -> tuple[Array, Array]:
    # As a product, the column sums run along the rows in memory.
    data -= jnp.ones(len(data), data.dtype) @ data / len(data)
    # XLA's faster product on a CPU wants its left operand as it lies in memory.
    columns = lax.optimization_barrier(data.T)
    return columns @ data / (float_n - 1.0), data
