"""With the pivot's row and column taken out first, the update can overwrite the donated matrix."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="path")
def kernel(path: Array) -> Array:
    def relax(k: Array, path: Array) -> Array:
        column, row = lax.optimization_barrier((path[:, k, None], path[k]))
        return jnp.minimum(path, column + row)

    return lax.fori_loop(0, len(path), relax, path)
