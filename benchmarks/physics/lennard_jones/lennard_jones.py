"""Atoms near the sites of a cubic lattice, and each pair of sites within 3.0: the cut-off and a skin."""

import numpy as np

SPACING, REACH = 1.1, 3.0


def initialize(
    NX: int, NY: int, NZ: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, float]:
    rng = np.random.default_rng(42)
    shape = np.array([NX, NY, NZ])
    sites = np.indices((NX, NY, NZ)).reshape(3, -1).T
    positions = np.ascontiguousarray(SPACING * (sites - shape / 2) + rng.uniform(-0.05, 0.05, sites.shape))
    velocities = rng.normal(0.0, 0.5, sites.shape)
    # The second half of the offsets holds one of each opposite pair.
    offsets = (np.indices((5, 5, 5)).reshape(3, -1).T - 2)[63:]
    others = sites[:, None] + offsets[SPACING * np.linalg.norm(offsets, axis=1) < REACH]
    inside = ((others >= 0) & (others < shape)).all(axis=2)
    first = np.nonzero(inside)[0].copy()
    second = others[inside] @ np.array([NY * NZ, NZ, 1])
    cutoff, dt = 2.5, 0.004
    return positions, velocities, first, second, cutoff, dt
