"""Edge strength of a float32 image, with constant filters."""

import numpy as np

SOBEL_X = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], dtype=np.float32)


def initialize(height=18, width=24):
    return (np.random.default_rng(19).random((height, width), dtype=np.float32),)


def correlate(image, weights):
    h, w = image.shape
    out = np.zeros((h - 2, w - 2), dtype=image.dtype)
    for i in range(3):
        for j in range(3):
            out += weights[i, j] * image[i : i + h - 2, j : j + w - 2]
    return out


def kernel(image):
    gx = correlate(image, SOBEL_X)
    gy = correlate(image, SOBEL_X.T)
    strength = np.sqrt(gx**2 + gy**2)
    return strength / strength.max()
