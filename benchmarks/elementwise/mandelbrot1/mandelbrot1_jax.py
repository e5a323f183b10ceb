"""Real and imaginary parts are separate arrays, which vectorise, and the test needs no square root."""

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

    def step(n: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        re, im, count = state
        live = re * re + im * im < horizon * jnp.abs(horizon)
        return (
            jnp.where(live, re * re - im * im + x, re),
            jnp.where(live, 2.0 * re * im + y, im),
            jnp.where(live, n, count),
        )

    zeros = jnp.zeros((YN, XN))
    re, im, count = lax.fori_loop(0, maxiter, step, (zeros, zeros, zeros.astype(jnp.int64)), unroll=2)
    return lax.complex(re, im), jnp.where(count == maxiter - 1, 0, count)
