"""With the levels as the first axis, both sweeps are scans over contiguous planes."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="utens_stage")
def kernel(
    utens_stage: Array, u_stage: Array, wcon: Array, u_pos: Array, utens: Array, dtr_stage: float
) -> Array:
    K = utens_stage.shape[2]
    wind = 0.125 * (wcon[:-1, :, 1:K] + wcon[1:, :, 1:K])
    flux = wind * (u_stage[:, :, 1:] - u_stage[:, :, :-1])
    below, above = ((0, 0), (0, 0), (1, 0)), ((0, 0), (0, 0), (0, 1))
    d = dtr_stage * u_pos + utens + utens_stage - jnp.pad(flux, below) - jnp.pad(flux, above)

    def eliminate(
        last: tuple[Array, ...], level: tuple[Array, Array]
    ) -> tuple[tuple[Array, ...], tuple[Array, Array]]:
        (a, C, D), (c, d) = last, level
        inverse_pivot = 1.0 / (dtr_stage - a - c - a * C)
        C, D = c * inverse_pivot, (d - a * D) * inverse_pivot
        return (-c, C, D), (C, D)

    def substitute(X: Array, level: tuple[Array, Array]) -> tuple[Array, Array]:
        C, D = level
        return (D - C * X,) * 2

    zeros = jnp.zeros_like(d[:, :, 0])
    _, eliminated = lax.scan(
        eliminate, (zeros,) * 3, (jnp.moveaxis(jnp.pad(wind, above), 2, 0), jnp.moveaxis(d, 2, 0))
    )
    _, X = lax.scan(substitute, zeros, eliminated, reverse=True)
    return dtr_stage * (jnp.moveaxis(X, 0, 2) - u_pos)
