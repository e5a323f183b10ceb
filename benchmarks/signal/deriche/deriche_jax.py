"""Scans over contiguous rows carry the last two results, and the image is transposed for the other axis."""

import jax
import jax.numpy as jnp
from jax import Array, lax


@jax.jit
def kernel(alpha: float, imgIn: Array) -> Array:
    E = jnp.exp(-alpha)
    k = (1.0 - E) ** 2 / (1.0 + alpha * E - jnp.exp(2.0 * alpha))
    c0, c1, d1, d2 = k, k * E * (alpha - 1.0), k * E * (alpha + 1.0), -k * E * E
    b1, b2 = 2.0**-alpha, -E * E

    def recur(last: tuple[Array, Array], drive: Array) -> tuple[tuple[Array, Array], Array]:
        new = drive + b1 * last[0] + b2 * last[1]
        return (new, last[0]), new

    def smooth(img: Array) -> Array:
        padded = jnp.pad(img, ((1, 2), (0, 0)))
        zeros = (jnp.zeros_like(img[0]),) * 2
        _, F = lax.scan(recur, zeros, c0 * img + c1 * padded[:-3])
        _, G = lax.scan(recur, zeros, d1 * padded[2:-1] + d2 * padded[3:], reverse=True)
        return F + G

    return smooth(smooth(imgIn.T).T)
