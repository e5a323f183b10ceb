"""With the pivot's row and column carried beside the matrix, the update needs no copy of it."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="path")
def kernel(path: Array) -> Array:
    def relax(k: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        path, column, row = state
        path = jnp.minimum(path, column[:, None] + row)
        return path, path[:, k + 1], path[k + 1]

    return lax.fori_loop(0, len(path), relax, (path, path[:, 0], path[0]))[0]
