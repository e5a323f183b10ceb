"""Escaped points keep their value instead of being dropped, since shapes must be static.

Real and imaginary parts are separate arrays, which vectorise, and the test needs no square root.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def linspace(start: float, stop: float, count: int) -> Array:
    """NumPy's formula; that of `jnp.linspace` rounds differently, and orbits amplify it."""
    points = jnp.arange(count) * ((stop - start) / max(count - 1, 1)) + start
    return points.at[-1].set(stop) if count > 1 else points


@partial(jax.jit, static_argnames=("XN", "YN", "maxiter"))
def kernel(
    xmin: float, xmax: float, ymin: float, ymax: float, XN: int, YN: int, maxiter: int, horizon: float
) -> tuple[Array, Array]:
    x = linspace(xmin, xmax, XN)
    y = linspace(ymin, ymax, YN)[:, None]

    def escaped(re: Array, im: Array) -> Array:
        return re * re + im * im > horizon * horizon

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        re, im, count = state
        live = ~escaped(re, im)
        return (
            jnp.where(live, re * re - im * im + x, re),
            jnp.where(live, 2.0 * re * im + y, im),
            count + live,
        )

    zeros = jnp.zeros((YN, XN))
    re, im, count = lax.fori_loop(0, maxiter, step, (zeros, zeros, zeros.astype(jnp.int64)), unroll=2)
    return jnp.where(escaped(re, im), lax.complex(re, im), 0), jnp.where(escaped(re, im), count, 0)
