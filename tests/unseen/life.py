"""Conway's game of life on a torus, in bytes."""

import numpy as np


def initialize(rows=16, columns=20, steps=5):
    return (np.random.default_rng(10).random((rows, columns)) < 0.35).astype(np.uint8), steps


def kernel(board, steps):
    for _ in range(steps):
        neighbours = np.zeros_like(board)
        for dy in (-1, 0, 1):
            for dx in (-1, 0, 1):
                if dy != 0 or dx != 0:
                    neighbours += np.roll(np.roll(board, dy, axis=0), dx, axis=1)
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(np.uint8)
    return board
