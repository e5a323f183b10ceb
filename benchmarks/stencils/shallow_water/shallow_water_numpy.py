"""Saint-Venant's equations for depth and momentum, by the Lax-Friedrichs scheme on a periodic grid."""

import numpy as np

GRAVITY = 9.81


def advance(q: np.ndarray, flux_x: np.ndarray, flux_y: np.ndarray, dt_over_dx: float) -> np.ndarray:
    quarter, x, y = 0.25 * q, 0.5 * dt_over_dx * flux_x, 0.5 * dt_over_dx * flux_y
    along_x = np.roll(quarter + x, 1, axis=0) + np.roll(quarter - x, -1, axis=0)
    along_y = np.roll(quarter + y, 1, axis=1) + np.roll(quarter - y, -1, axis=1)
    return along_x + along_y


def kernel(h: np.ndarray, hu: np.ndarray, hv: np.ndarray, dt_over_dx: float, steps: int) -> None:
    for _ in range(steps):
        u, v = hu / h, hv / h
        pressure = 0.5 * GRAVITY * h**2
        shear = hu * v
        h[:] = advance(h, hu, hv, dt_over_dx)
        hu[:] = advance(hu, hu * u + pressure, shear, dt_over_dx)
        hv[:] = advance(hv, shear, hv * v + pressure, dt_over_dx)
