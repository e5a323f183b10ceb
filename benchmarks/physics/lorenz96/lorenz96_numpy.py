"""Lorenz's 1996 model of weather on a circle of latitude, by fourth-order Runge-Kutta steps."""

import numpy as np


def tendency(x: np.ndarray, forcing: float) -> np.ndarray:
    return (np.roll(x, -1, axis=1) - np.roll(x, 2, axis=1)) * np.roll(x, 1, axis=1) - x + forcing


def kernel(x: np.ndarray, forcing: float, dt: float, steps: int) -> np.ndarray:
    for _ in range(steps):
        k1 = tendency(x, forcing)
        k2 = tendency(x + 0.5 * dt * k1, forcing)
        k3 = tendency(x + 0.5 * dt * k2, forcing)
        k4 = tendency(x + dt * k3, forcing)
        x = x + dt / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4)
    return x
