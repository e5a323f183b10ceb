"""The walls come from padding the interior, so that a sweep is one pass in place of five updates."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def neighbours(f: Array) -> tuple[Array, Array, Array, Array, Array]:
    """The interior, and its neighbours to the east, west, north and south."""
    return f[1:-1, 1:-1], f[1:-1, 2:], f[1:-1, :-2], f[2:, 1:-1], f[:-2, 1:-1]


@partial(jax.jit, static_argnames=("nx", "ny", "nt", "nit"), donate_argnames=("u", "v", "p"))
def kernel(
    nx: int,
    ny: int,
    nt: int,
    nit: int,
    u: Array,
    v: Array,
    dt: float,
    dx: float,
    dy: float,
    p: Array,
    rho: float,
    nu: float,
) -> tuple[Array, Array, Array]:
    scale = 1.0 / (2.0 * (dx**2 + dy**2))
    lid = jnp.arange(ny)[:, None] == ny - 1

    def relax(b: Array, _: Array, p: Array) -> Array:
        if min(nx, ny) < 3:  # Without inner points, the walls take each other's values.
            p = p.at[:, -1].set(p[:, -2])
            p = p.at[0].set(p[1])
            return p.at[:, 0].set(p[:, 1]).at[-1].set(0.0)
        _, east, west, north, south = neighbours(p)
        inner = (dy**2 * (east + west) + dx**2 * (north + south) - b) * scale
        return jnp.pad(jnp.pad(inner, ((1, 0), (1, 1)), "edge"), ((0, 1), (0, 0)))

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        u, v, p = state
        U, V = neighbours(u), neighbours(v)
        u_x, u_y = (U[1] - U[2]) / (2.0 * dx), (U[3] - U[4]) / (2.0 * dy)
        v_x, v_y = (V[1] - V[2]) / (2.0 * dx), (V[3] - V[4]) / (2.0 * dy)
        b = dx**2 * dy**2 * rho * ((u_x + v_y) / dt - u_x**2 - 2.0 * u_y * v_x - v_y**2)
        p = lax.fori_loop(0, nit, partial(relax, b), p)
        P = neighbours(p)

        def advance(F: tuple[Array, ...], gradient: Array) -> Array:
            own, east, west, north, south = F
            advected = (
                own - dt / dx * U[0] * (own - west) - dt / dy * V[0] * (own - south) - dt / rho * gradient
            )
            diffused = nu * dt / dx**2 * (east - 2.0 * own + west) + nu * dt / dy**2 * (
                north - 2.0 * own + south
            )
            return jnp.pad(advected + diffused, 1)

        u = jnp.where(lid, 1.0, advance(U, (P[1] - P[2]) / (2.0 * dx)))
        return u, advance(V, (P[3] - P[4]) / (2.0 * dy)), p

    return lax.fori_loop(0, nt, step, (u, v, p))
