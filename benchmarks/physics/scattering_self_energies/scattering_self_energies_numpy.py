"""Electron-phonon scattering self-energy, from OMEN quantum transport."""

import numpy as np


def kernel(neigh_idx: np.ndarray, dH: np.ndarray, G: np.ndarray, D: np.ndarray, Sigma: np.ndarray) -> None:
    Nkz, NE = G.shape[0], G.shape[1]
    Nqz, Nw, NA, NB, N3D, _ = D.shape
    for k in range(Nkz):
        for E in range(NE):
            for q in range(Nqz):
                for w in range(Nw):
                    for i in range(N3D):
                        for j in range(N3D):
                            for a in range(NA):
                                for b in range(NB):
                                    if w <= E:
                                        electron = G[k, E - w, neigh_idx[a, b]] @ dH[a, b, i]
                                        phonon = D[q, w, a, b, i, j] * dH[a, b, j]
                                        Sigma[k, E, a] += electron @ phonon
