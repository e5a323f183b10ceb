"""Tomasi and Manduchi's bilateral filter: a neighbour counts by how near it is in place and in value."""

import numpy as np


def kernel(image: np.ndarray, sigma_space: float, sigma_value: float, radius: int) -> np.ndarray:
    H, W = image.shape
    padded = np.pad(image, radius, mode="edge")
    total = np.zeros_like(image)
    weights = np.zeros_like(image)
    for i in range(2 * radius + 1):
        for j in range(2 * radius + 1):
            neighbour = padded[i : i + H, j : j + W]
            apart = ((i - radius) ** 2 + (j - radius) ** 2) / sigma_space**2
            weight = np.exp(-0.5 * (apart + ((neighbour - image) / sigma_value) ** 2))
            total += weight * neighbour
            weights += weight
    return total / weights
