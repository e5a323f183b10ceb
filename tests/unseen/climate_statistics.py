"""Reductions over one axis, several and all."""

import numpy as np


def initialize(months=12, lat=9, lon=14):
    rng = np.random.default_rng(6)
    return 280 + 10 * rng.normal(size=(months, lat, lon)), np.linspace(-80, 80, lat)


def kernel(temperature, latitude):
    weights = np.cos(np.deg2rad(latitude))[None, :, None]
    anomaly = temperature - temperature.mean(axis=0, keepdims=True)
    series = (anomaly * weights).sum(axis=(1, 2)) / (weights.sum() * temperature.shape[2])
    spread = np.std(anomaly, axis=0, ddof=1)
    extent = temperature.max(axis=2) - temperature.min(axis=2)
    return series, spread, extent, np.abs(anomaly).max()
