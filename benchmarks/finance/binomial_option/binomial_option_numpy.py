"""Cox, Ross and Rubinstein's tree for American puts, with a row for each node and a column for each put."""

import numpy as np


def kernel(
    spot: np.ndarray, strike: np.ndarray, years: np.ndarray, volatility: np.ndarray, rate: float, steps: int
) -> np.ndarray:
    dt = years / steps
    jump = volatility * np.sqrt(dt)
    up, down, growth = np.exp(jump), np.exp(-jump), np.exp(rate * dt)
    p = (growth - down) / (up - down)
    weight_up, weight_down = p / growth, (1.0 - p) / growth

    levels = np.arange(-steps, steps + 1, dtype=spot.dtype)
    exercise = strike - spot * np.exp(levels[:, None] * jump)
    value = np.maximum(exercise[::2], 0.0)
    for back in range(1, steps + 1):
        hold = weight_up * value[1:] + weight_down * value[:-1]
        value = np.maximum(hold, exercise[back:-back:2])
    return value[0]
