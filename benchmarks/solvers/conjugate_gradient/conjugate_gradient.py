"""Diffusion with absorption on a grid, scaled on both sides: positive definite, with no empty row."""

import numpy as np


def initialize(
    NX: int, NY: int, max_steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(42)
    N = NX * NY
    cell = np.pad(np.arange(N).reshape(NX, NY), 1, constant_values=-1)
    around = [cell[:-2, 1:-1], cell[1:-1, :-2], cell[1:-1, 1:-1], cell[1:-1, 2:], cell[2:, 1:-1]]
    columns = np.stack(around, axis=-1).reshape(N, 5)
    entries = np.full((N, 5), -1.0)
    entries[:, 2] = rng.uniform(4.0, 4.05, N)
    scale = rng.uniform(0.5, 2.0, N)
    entries *= scale[:, None] * scale[columns]
    inside = columns >= 0
    indptr = np.concatenate([[0], np.cumsum(inside.sum(axis=1))])
    indices, data, diagonal = columns[inside], entries[inside], entries[:, 2].copy()
    b, x = (rng.uniform(-1.0, 1.0, N) for _ in range(2))
    # After N steps the residual is zero, and another would divide by it.
    steps = min(max_steps, N)
    return indptr, indices, data, diagonal, b, x, steps
