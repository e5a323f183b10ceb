"""A matrix polynomial that is well-conditioned at points on both sides of the unit circle."""

import numpy as np


def initialize(
    NR: int, NM: int, slab_per_bc: int, num_int_pts: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # Each matrix gets a norm of about 1.
    Ham = rng.uniform(-1.0, 1.0, (slab_per_bc + 1, NR, 2 * NR)).view(np.complex128)
    Ham *= 0.6 / np.sqrt(NR)
    # One large entry per row and column outweighs the rest. It is off the diagonal, so a solver must pivot.
    rows = np.arange(NR)
    Ham[slab_per_bc // 2, rows, (rows + 1) % NR] += 2.0 * (slab_per_bc + 1)

    # Every third point is inside the circle, and none is so near it that rounding decides its side.
    modulus = rng.uniform(1.1, 1.4, num_int_pts)
    modulus[::3] = 1.0 / modulus[::3]
    int_pts = modulus * np.exp(1j * rng.uniform(-3.0, 3.0, num_int_pts))

    Y = rng.uniform(-1.0, 1.0, (NR, 2 * NM)).view(np.complex128)
    return Ham, int_pts, Y
