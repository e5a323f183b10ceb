"""Each column is projected out of all later ones at once: a matrix-vector product and a fused update."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="A")
def kernel(A: Array) -> tuple[Array, Array, Array]:
    columns = jnp.arange(A.shape[1])

    def step(A: Array, k: Array) -> tuple[Array, Array]:
        products = A[:, k] @ A
        norm = jnp.sqrt(products[k])
        q, r = A[:, k] / norm, jnp.where(columns >= k, products / norm, 0.0)
        return jnp.where(columns > k, A - q[:, None] * r, A), r

    A, R = lax.scan(step, A, columns)
    return A / jnp.diag(R), R, A
