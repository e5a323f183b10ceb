"""An ensemble of Lorenz systems under the classical Runge-Kutta method."""

import numpy as np

SIGMA, RHO, BETA = 10.0, 28.0, 8 / 3


def initialize(members=10, steps=25):
    return np.random.default_rng(20).normal(size=(3, members)), 0.01, steps


def slope(state):
    x, y, z = state
    return np.stack([SIGMA * (y - x), x * (RHO - z) - y, x * y - BETA * z])


def kernel(state, dt, steps):
    path = np.empty((steps,) + state.shape)
    for step in range(steps):
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        k4 = slope(state + dt * k3)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        path[step] = state
    return path
