"""Signed complex inputs. Sigma does not start at zero, so overwriting it differs from adding to it."""

import numpy as np


def signed_complex(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.uniform(-1.0, 1.0, (*shape[:-1], 2 * shape[-1])).view(np.complex128)


def initialize(
    Nkz: int, NE: int, Nqz: int, Nw: int, N3D: int, NA: int, NB: int, Norb: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    # The atoms form a ring.
    neigh_idx = ((np.arange(NA).reshape(NA, 1) + np.arange(NB) - (NB + 1) // 2) % NA).astype(np.int32)
    dH = signed_complex(rng, (NA, NB, N3D, Norb, Norb))
    G = signed_complex(rng, (Nkz, NE, NA, Norb, Norb))
    D = signed_complex(rng, (Nqz, Nw, NA, NB, N3D, N3D))
    Sigma = signed_complex(rng, (Nkz, NE, NA, Norb, Norb))
    return neigh_idx, dH, G, D, Sigma
