"""One step fills a whole diagonal, whose entries do not depend on each other.

The table is kept twice, by the start and by the end of a subsequence, so that both halves of every split are
plain slices.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="N")
def kernel(N: int, seq: Array) -> Array:
    positions = jnp.arange(N)
    partners = jnp.pad(seq[:N], (0, N))

    # by_start[d + 1, i] and by_end[N - d, i + d] hold T[i, i + d]. The rest stays 0, which never wins.
    def diagonal(d: Array, tables: tuple[Array, Array]) -> tuple[Array, Array]:
        by_start, by_end = tables
        right = lax.dynamic_slice(by_end, (N - d + 1, d), (N, N))
        best = jnp.max(by_start[1:, :N] + right, axis=0)
        pairs = (seq[:N] + lax.dynamic_slice(partners, (d,), (N,)) == 3) & (d >= 2)
        best = jnp.maximum(best, by_start[d - 1, 1:] + pairs)
        best = jnp.where(positions + d < N, best, 0)[None]
        return (
            lax.dynamic_update_slice(by_start, best, (d + 1, 0)),
            lax.dynamic_update_slice(by_end, best, (N - d, d)),
        )

    empty = jnp.zeros((N + 1, N + 1), jnp.int32), jnp.zeros((2 * N, 2 * N), jnp.int32)
    by_start, _ = lax.fori_loop(1, N, diagonal, empty)
    return by_start[jnp.maximum(positions - positions[:, None] + 1, 0), positions[:, None]]
