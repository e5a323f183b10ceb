"""The stages are unrolled, since their shapes differ. Each is one fused pass, with twiddles from one table."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def roots(order: int, count: int) -> Array:
    """The first powers of the root of unity of this order, as products of two short tables of exponentials."""
    width = math.isqrt(count) + 1
    angles = -2j * jnp.pi * jnp.arange(width) / order
    coarse, fine = lax.optimization_barrier((jnp.exp(angles * width), jnp.exp(angles)))
    return lax.optimization_barrier(jnp.outer(coarse, fine).ravel()[:count])


@partial(jax.jit, static_argnames=("N", "R", "K"), donate_argnames="y", keep_unused=True)
def kernel(N: int, R: int, K: int, x: Array, y: Array) -> Array:
    table = roots(N, N)
    y = x.astype(y.dtype)
    for stage in range(K):
        P, Q = R**stage, R ** (K - stage - 1)
        y = y.reshape(P, R, Q)
        total = y[None, :, 0]
        for r in range(1, R):
            dft = table[jnp.arange(R) * r % R * (N // R), None, None]
            total += dft * (y[:, r] * table[: r * Q * P : r * Q, None])
        y = lax.optimization_barrier(total)
    return y.reshape(N)
