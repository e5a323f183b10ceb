"""About a third of array_1 lies below the clamp's range, a third inside it and a third above."""

import numpy as np


def initialize(M: int, N: int) -> tuple[np.ndarray, np.ndarray, int, int, int]:
    rng = np.random.default_rng(42)
    array_1 = rng.integers(-6, 19, (M, N), dtype=np.int64)
    array_2 = rng.integers(0, 1000, (M, N), dtype=np.int64)
    a, b, c = 4, 3, 9
    return array_1, array_2, a, b, c
