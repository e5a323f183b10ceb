"""Carrying y in reverse as well makes every step work on whole vectors, padded with zeros, without a gather."""

import jax
import jax.numpy as jnp
from jax import Array, lax


@jax.jit
def kernel(r: Array) -> Array:
    def step(k: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        y, flipped, kappa, beta = state
        beta = (1.0 - kappa * kappa) * beta
        kappa = -(r[k] + r @ flipped) / beta
        shifted = jnp.concatenate([kappa[None], (flipped + kappa * y)[:-1]])
        return lax.dynamic_update_slice(y + kappa * flipped, kappa[None], (k,)), shifted, kappa, beta

    y = jnp.zeros_like(r).at[0].set(-r[0])
    return lax.fori_loop(1, len(r), step, (y, y, -r[0], jnp.ones((), r.dtype)))[0]
