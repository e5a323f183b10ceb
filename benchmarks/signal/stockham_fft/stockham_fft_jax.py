"""Each stage is one fused pass, with twiddles from one table that takes few exponentials to make."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def butterflies(R: int, P: int, y: Array, roots: Array) -> Array:
    y = y.reshape(P, R, -1)
    Q = y.shape[2]
    total = y[None, :, 0]
    for r in range(1, R):
        dft = roots[jnp.arange(R) * r % R * P * Q, None, None]
        total += dft * (y[:, r] * roots[: r * P * Q : r * Q, None])
    return total.ravel()


@partial(jax.jit, static_argnames=("N", "R", "K"), donate_argnames="y", keep_unused=True)
def kernel(N: int, R: int, K: int, x: Array, y: Array) -> Array:
    width = math.isqrt(N) + 1
    angles = -2j * jnp.pi * jnp.arange(width) / N
    roots = jnp.outer(jnp.exp(angles * width), jnp.exp(angles)).ravel()[:N]

    # The stages differ in shape. Simply unrolled, they would be fused and each computed many times over.
    stages = [partial(butterflies, R, R**stage) for stage in range(K)]
    return lax.fori_loop(0, K, lambda stage, y: lax.switch(stage, stages, y, roots), x.astype(y.dtype))
