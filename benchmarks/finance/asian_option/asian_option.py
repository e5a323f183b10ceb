"""A standard normal draw for each path and date, and strikes on both sides of the spot price."""

import numpy as np


def initialize(paths: int, dates: int, K: int) -> tuple[np.ndarray, np.ndarray, float, float, float, float]:
    rng = np.random.default_rng(42)
    normals = rng.standard_normal((paths, dates))
    strikes = np.sort(rng.uniform(80.0, 115.0, K))
    spot, years, volatility, rate = 100.0, 1.5, 0.3, 0.03
    return normals, strikes, spot, years, volatility, rate
