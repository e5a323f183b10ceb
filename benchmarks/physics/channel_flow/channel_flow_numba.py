"""Ghost columns make the periodic edges ordinary points, so each stage is one fused vector loop."""

import numpy as np
from numba import njit

# The stencils run over the flattened grid, straight through the ends of the rows, which are set afterwards.


@njit
def neighbours(f: np.ndarray) -> tuple[np.ndarray, ...]:
    """Flat views that start at the first inner point, and at the points west, east, south and north of it."""
    flat, n = f.reshape(f.size), f.shape[1]
    return flat[n + 1 : f.size - n - 1], flat[n:], flat[n + 2 :], flat[1:], flat[2 * n + 1 :]


@njit(fastmath=True, error_model="numpy")
def pressure_source(
    u: np.ndarray, v: np.ndarray, b: np.ndarray, dt: float, dx: float, dy: float, rho: float
) -> None:
    """Already scaled as the pressure update needs it."""
    scale = rho * dx**2 * dy**2 / (2.0 * (dx**2 + dy**2))
    by_x, by_y, by_t = 0.5 / dx, 0.5 / dy, 1.0 / dt
    (_, u_w, u_e, u_s, u_n), (_, v_w, v_e, v_s, v_n), out = neighbours(u), neighbours(v), neighbours(b)[0]
    for k in range(out.size):
        u_x, u_y = by_x * (u_e[k] - u_w[k]), by_y * (u_n[k] - u_s[k])
        v_x, v_y = by_x * (v_e[k] - v_w[k]), by_y * (v_n[k] - v_s[k])
        out[k] = scale * (by_t * (u_x + v_y) - u_x * u_x - 2.0 * u_y * v_x - v_y * v_y)


@njit(fastmath=True, error_model="numpy")
def relax(old: np.ndarray, new: np.ndarray, b: np.ndarray, dx: float, dy: float) -> None:
    along, across = dy**2 / (2.0 * (dx**2 + dy**2)), dx**2 / (2.0 * (dx**2 + dy**2))
    (_, west, east, south, north), source, out = neighbours(old), neighbours(b)[0], neighbours(new)[0]
    for k in range(out.size):
        out[k] = along * (east[k] + west[k]) + across * (north[k] + south[k]) - source[k]


@njit(fastmath=True, error_model="numpy")
def transport(
    old: np.ndarray,
    new: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    p_before: np.ndarray,
    p_after: np.ndarray,
    push: float,
    force: float,
    dt: float,
    dx: float,
    dy: float,
    nu: float,
) -> None:
    """Advance one component of the velocity, which the pressure difference drives with the weight `push`."""
    (f, west, east, south, north), out = neighbours(old), neighbours(new)[0]
    u_here, v_here = neighbours(u)[0], neighbours(v)[0]
    carry_x, carry_y, spread_x, spread_y = dt / dx, dt / dy, nu * dt / dx**2, nu * dt / dy**2
    for k in range(out.size):
        out[k] = (
            f[k]
            - carry_x * u_here[k] * (f[k] - west[k])
            - carry_y * v_here[k] * (f[k] - south[k])
            - push * (p_after[k] - p_before[k])
            + spread_x * (east[k] - 2.0 * f[k] + west[k])
            + spread_y * (north[k] - 2.0 * f[k] + south[k])
            + force
        )


@njit
def wrap(f: np.ndarray) -> None:
    for i in range(f.shape[0]):
        f[i, 0], f[i, -1] = f[i, -2], f[i, 1]


@njit
def with_ghosts(f: np.ndarray) -> np.ndarray:
    wide = np.empty((f.shape[0], f.shape[1] + 2))
    for i in range(f.shape[0]):
        for j in range(f.shape[1]):
            wide[i, j + 1] = f[i, j]
    wrap(wide)
    return wide


@njit
def drop_ghosts(wide: np.ndarray, f: np.ndarray) -> None:
    for i in range(f.shape[0]):
        for j in range(f.shape[1]):
            f[i, j] = wide[i, j + 1]


@njit(fastmath=True)
def net_flow(u: np.ndarray) -> float:
    flat, total = u.reshape(u.size), 0.0
    for k in range(flat.size):
        total += flat[k]
    for i in range(u.shape[0]):
        total -= u[i, 0] + u[i, -1]
    return total


@njit(error_model="numpy")
def kernel(
    nit: int,
    u: np.ndarray,
    v: np.ndarray,
    dt: float,
    dx: float,
    dy: float,
    p: np.ndarray,
    rho: float,
    nu: float,
    F: float,
) -> int:
    u0, v0, p0 = with_ghosts(u), with_ghosts(v), with_ghosts(p)
    u1, v1, p1, b = np.zeros(u0.shape), np.zeros(u0.shape), np.zeros(u0.shape), np.zeros(u0.shape)
    steps, change, flow = 0, 1.0, net_flow(u0)
    while change > 0.001:
        pressure_source(u0, v0, b, dt, dx, dy, rho)
        for _sweep in range(nit):
            relax(p0, p1, b, dx, dy)
            wrap(p1)
            inner = p1 if len(p1) > 2 else p0  # Without inner rows, the walls take an old value.
            for j in range(p1.shape[1]):
                p1[-1, j] = inner[-2, j]
                p1[0, j] = p1[1, j]
            p0, p1 = p1, p0
        _, west, east, south, north = neighbours(p0)
        transport(u0, u1, u0, v0, west, east, dt / (2.0 * rho * dx), F * dt, dt, dx, dy, nu)
        transport(v0, v1, u0, v0, south, north, dt / (2.0 * rho * dy), 0.0, dt, dx, dy, nu)
        for f in (u1, v1):
            f[0, :] = f[-1, :] = 0.0
            wrap(f)
        u0, u1, v0, v1 = u1, u0, v1, v0
        before, flow = flow, net_flow(u0)
        change = (flow - before) / flow
        steps += 1
    drop_ghosts(u0, u)
    drop_ghosts(v0, v)
    drop_ghosts(p0, p)
    return steps
