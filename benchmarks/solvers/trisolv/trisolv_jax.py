"""Rows go in blocks, each of which reads only the columns up to its diagonal."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

BLOCKS = 8


def substitute(L: Array, b: Array, x: Array, i: Array) -> tuple[Array, None]:
    # The entries of x yet to come are 0, and the upper triangle is not to be read.
    row = jnp.where(jnp.arange(len(x)) < i, lax.dynamic_slice(L, (i, 0), (1, len(x)))[0], 0.0)
    return x.at[i].set((b[i] - row @ x) / L[i, i]), None


@partial(jax.jit, donate_argnames="x", keep_unused=True)
def kernel(L: Array, x: Array, b: Array) -> Array:
    N = len(x)
    height = -(-N // BLOCKS)
    solved = x[:0]
    for start in range(0, N, height):
        rows = jnp.arange(start, min(start + height, N))
        solved, _ = lax.scan(partial(substitute, L, b), jnp.pad(solved, (0, len(rows))), rows)
    return solved
