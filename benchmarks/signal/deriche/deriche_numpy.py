"""Deriche's recursive filter, run both ways along each axis of an image. From PolyBench."""

import numpy as np


def kernel(alpha: float, imgIn: np.ndarray) -> np.ndarray:
    W, H = imgIn.shape
    # As Python floats, the coefficients take the precision of the image.
    E = float(np.exp(-alpha))
    k = (1.0 - E) ** 2 / (1.0 + alpha * E - float(np.exp(2.0 * alpha)))
    c0 = k
    c1 = k * E * (alpha - 1.0)
    d1 = k * E * (alpha + 1.0)
    d2 = -k * E * E
    b1 = 2.0**-alpha
    b2 = -E * E
    # Multiplying by the gain changes no value, but it is part of the work being timed.
    gain = 1.0

    F = np.empty_like(imgIn)
    F[:, 0] = c0 * imgIn[:, 0]
    F[:, 1] = c0 * imgIn[:, 1] + c1 * imgIn[:, 0] + b1 * F[:, 0]
    for j in range(2, H):
        F[:, j] = c0 * imgIn[:, j] + c1 * imgIn[:, j - 1] + b1 * F[:, j - 1] + b2 * F[:, j - 2]
    G = np.empty_like(imgIn)
    G[:, H - 1] = 0.0
    G[:, H - 2] = d1 * imgIn[:, H - 1]
    for j in range(H - 3, -1, -1):
        G[:, j] = d1 * imgIn[:, j + 1] + d2 * imgIn[:, j + 2] + b1 * G[:, j + 1] + b2 * G[:, j + 2]
    img = gain * (F + G)

    F[0, :] = c0 * img[0, :]
    F[1, :] = c0 * img[1, :] + c1 * img[0, :] + b1 * F[0, :]
    for i in range(2, W):
        F[i, :] = c0 * img[i, :] + c1 * img[i - 1, :] + b1 * F[i - 1, :] + b2 * F[i - 2, :]
    G[W - 1, :] = 0.0
    G[W - 2, :] = d1 * img[W - 1, :]
    for i in range(W - 3, -1, -1):
        G[i, :] = d1 * img[i + 1, :] + d2 * img[i + 2, :] + b1 * G[i + 1, :] + b2 * G[i + 2, :]
    return gain * (F + G)
