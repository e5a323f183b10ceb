"""The left neighbour is carried in a register, and XLA compiles the loop over a row into scalar code."""

from functools import partial

import jax
from jax import Array, lax


@partial(jax.jit, static_argnames=("TSTEPS", "N"), donate_argnames="A")
def kernel(TSTEPS: int, N: int, A: Array) -> Array:
    def point(left: Array, others: Array) -> tuple[Array, Array]:
        new = (others + left) / 9.0
        return new, new

    def row(i: Array, A: Array) -> Array:
        above, own, below = lax.dynamic_slice_in_dim(A, i - 1, 3)
        others = own[1:-1] + (
            above[:-2] + above[1:-1] + above[2:] + own[2:] + below[:-2] + below[1:-1] + below[2:]
        )
        return lax.dynamic_update_slice(A, lax.scan(point, own[0], others)[1][None], (i, 1))

    if N < 3:  # There are no inner points, and no three rows to trace.
        return A
    return lax.fori_loop(1, TSTEPS, lambda _, A: lax.fori_loop(1, N - 1, row, A), A)
