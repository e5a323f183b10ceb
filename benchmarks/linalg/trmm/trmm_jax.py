"""No dot product reads an entry that an earlier one wrote, so they all vectorise into one contraction."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="B")
def kernel(alpha: float, A: Array, B: Array) -> Array:
    rows, columns = jnp.indices(A.shape, sparse=True)
    upper = alpha * jnp.where(rows < columns, A.T, rows == columns)
    return upper @ B
