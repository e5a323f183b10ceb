"""Each pivot updates the rest of the matrix in one fused pass, in place of a loop of dot products.

With b as a last column, the elimination solves L y = b as well. Shapes must be static, so the part that is
still active is cut down in a few stages, not at every pivot.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

STAGES = 4


def eliminate(k: Array, A: Array) -> Array:
    rows, columns = jnp.indices(A.shape, sparse=True)
    factors = A[:, k, None] / A[k, k]
    updated = jnp.where(columns == k, factors, A - factors * A[k])
    return jnp.where((rows > k) & (columns >= k), updated, A)


@partial(jax.jit, donate_argnames="A")
def kernel(A: Array, b: Array) -> tuple[Array, Array, Array]:
    N = len(A)
    width = -(-N // STAGES)
    both = jnp.column_stack([A, b])
    for k in range(0, N, width):
        both = both.at[k:, k:].set(lax.fori_loop(0, min(width, N - k), eliminate, both[k:, k:]))
    A, y = both[:, :N], both[:, N]

    # The entries of x yet to come are 0, so a whole row can enter the product.
    def substitute(x: Array, i: Array) -> tuple[Array, None]:
        return x.at[i].set((y[i] - A[i] @ x) / A[i, i]), None

    x, _ = lax.scan(substitute, jnp.zeros_like(b), jnp.arange(N), reverse=True)
    return x, y, A
