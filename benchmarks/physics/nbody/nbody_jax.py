"""Coordinates come first, so that loops run over bodies, and a square root stands in for the power of -1.5."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def forces(mass: Array, pos: Array, G: float, softening: float) -> tuple[Array, Array]:
    """The accelerations and the potential energy."""
    # Entry [:, i, j] points from body i to body j.
    d = pos[:, None, :] - pos[:, :, None]
    squared = sum(d * d)
    softened = squared + softening**2
    weight = jnp.where(softened > 0.0, 1.0 / (softened * jnp.sqrt(softened)), 0.0)
    inverse = jnp.where(squared > 0.0, 1.0 / jnp.sqrt(squared), 0.0)
    return G * ((d * weight) @ mass), -0.5 * G * (mass @ (inverse @ mass))


@partial(jax.jit, static_argnames=("N", "Nt"), donate_argnames=("pos", "vel"))
def kernel(
    mass: Array, pos: Array, vel: Array, N: int, Nt: int, dt: float, G: float, softening: float
) -> tuple[Array, Array, Array, Array]:
    mass, pos, vel = mass[:, 0], pos.T, vel.T
    vel -= (vel @ mass / mass.sum())[:, None]

    def kinetic(vel: Array) -> Array:
        return 0.5 * (sum(vel * vel) @ mass)

    def step(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], Array]:
        pos, vel, acc = state
        vel += acc * dt / 2.0
        pos += vel * dt
        acc, potential = forces(mass, pos, G, softening)
        vel += acc * dt / 2.0
        return (pos, vel, acc), jnp.stack([kinetic(vel), potential])

    acc, potential = forces(mass, pos, G, softening)
    first = jnp.stack([kinetic(vel), potential])
    (pos, vel, _), later = lax.scan(step, (pos, vel, acc), length=Nt)
    KE, PE = jnp.vstack([first, later]).T
    return KE, PE, pos.T, vel.T
