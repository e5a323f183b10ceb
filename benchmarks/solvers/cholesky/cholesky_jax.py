"""A whole column of L comes from one matrix-vector product, in place of a loop of dot products."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="A")
def kernel(A: Array) -> Array:
    N = len(A)
    rows = jnp.arange(N)
    columns = A.T

    # L is built transposed, so that each step writes a contiguous row. Rows yet to come are 0.
    def step(j: Array, U: Array) -> Array:
        column = columns[j] - U[:, j] @ U
        pivot = jnp.sqrt(column[j])
        return U.at[j].set(jnp.where(rows > j, column / pivot, jnp.where(rows == j, pivot, 0.0)))

    U = lax.fori_loop(0, N, step, jnp.zeros_like(A))
    return jnp.where(jnp.tri(N, dtype=bool), U.T, A)
