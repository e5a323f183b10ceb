"""Diffusion that writes through named views of its argument."""

import numpy as np


def initialize(rows=12, columns=15, steps=4):
    return np.random.default_rng(15).random((rows, columns)), steps


def kernel(grid, steps):
    inner = grid[1:-1, 1:-1]
    top = grid[0]
    for _ in range(steps):
        inner += 0.1 * (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2] - 4 * inner)
        top[:] = grid[1]
        grid.T[0] *= 0.9
    for row in grid:
        row -= row.mean()
