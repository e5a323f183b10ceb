"""A wide cloud of unequal masses. Packed into a unit cube, the bodies would amplify rounding hugely."""

import math

import numpy as np


def initialize(N: int, tEnd: float, dt: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(42)
    mass = rng.uniform(10.0 / N, 30.0 / N, (N, 1))
    # Close enough for gravity to change every velocity, far enough apart for close encounters to be few.
    pos = rng.uniform(-5.0, 5.0, (N, 3))
    # The drift gives the kernel a centre-of-mass velocity to remove.
    vel = rng.uniform(-0.75, 1.25, (N, 3))
    Nt = math.ceil(tEnd / dt)
    return mass, pos, vel, Nt
