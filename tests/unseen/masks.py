"""Cleaning sensor readings in place with boolean masks."""

import numpy as np

MISSING = -999.0


def initialize(sensors=8, samples=40):
    rng = np.random.default_rng(14)
    readings = rng.normal(0.5, 2.0, (sensors, samples))
    readings[rng.random(readings.shape) < 0.1] = MISSING
    return readings, 3.0


def kernel(readings, limit):
    missing = readings == MISSING
    readings[missing] = readings[~missing].mean()
    readings[readings < 0] *= 0.5
    np.clip(readings, -1.0, limit, out=readings)
    return np.count_nonzero(missing), missing.any(axis=0)
