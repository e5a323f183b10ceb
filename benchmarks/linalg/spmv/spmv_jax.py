"""One gather and one sorted segment sum over all entries replace the loop over rows."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def kernel(A_row: Array, A_col: Array, A_val: Array, x: Array) -> Array:
    # An entry's row is the number of rows that start at or before it, less one.
    starts = jnp.zeros(A_val.size, jnp.int32).at[A_row].add(1, mode="drop", indices_are_sorted=True)
    rows = jnp.cumsum(starts) - 1
    products = A_val * x.at[A_col].get(mode="clip")
    return jax.ops.segment_sum(products, rows, A_row.size - 1, indices_are_sorted=True)
