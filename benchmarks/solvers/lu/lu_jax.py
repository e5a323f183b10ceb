"""Each pivot updates the rest of the matrix in one fused pass, in place of a loop of dot products.

Shapes must be static, so the part that is still active is cut down in a few stages, not at every pivot.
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
def kernel(A: Array) -> Array:
    N = len(A)
    width = -(-N // STAGES)
    for k in range(0, N, width):
        A = A.at[k:, k:].set(lax.fori_loop(0, min(width, N - k), eliminate, A[k:, k:]))
    return A
