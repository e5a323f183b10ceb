"""Noise, and sections like an equaliser's: zeros near the poles, and both well inside the unit circle."""

import numpy as np


def initialize(N: int, channels: int, sections: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    x = rng.uniform(-1.0, 1.0, (N, channels))
    cos = np.cos(rng.uniform(0.3, 2.8, sections))
    zero, pole, gain = rng.uniform(0.5, 0.9, (3, sections))
    coefficients = np.column_stack([gain, -2 * gain * zero * cos, gain * zero**2, -2 * pole * cos, pole**2])
    return x, coefficients
