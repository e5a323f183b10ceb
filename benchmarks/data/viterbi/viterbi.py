"""Every second step has one clear state. Between those the transitions matter, and the winner gets a margin."""

import numpy as np


def initialize(B: int, T: int, K: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    log_start = rng.uniform(-3.0, 0.0, K)
    log_transition = rng.uniform(-3.0, 0.0, (K, K))
    log_emission = rng.uniform(-10.0, -8.0, (B, T, K))
    path = rng.integers(0, K, (B, T))
    # A bonus of 9 outweighs the most that an emission and two transitions can differ by.
    bonus = np.full((T, 1), 9.0)
    free = np.arange(1, T - 1, 2)
    through = log_transition[path[:, free - 1]] + log_emission[:, free] + log_transition.T[path[:, free + 1]]
    path[:, free] = through.argmax(axis=2)
    bonus[free] = 0.1
    log_emission += bonus * (path[:, :, None] == np.arange(K))
    return log_start, log_transition, log_emission
