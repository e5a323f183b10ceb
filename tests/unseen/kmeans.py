"""One step of Lloyd's algorithm."""

import numpy as np


def initialize(n=120, d=3, k=4):
    points = np.random.default_rng(7).normal(size=(n, d))
    return points, points[:k].copy()


def kernel(points, centres):
    distances = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
    labels = np.argmin(distances, axis=1)
    moved = np.zeros_like(centres)
    for j in range(centres.shape[0]):
        moved[j] = points[labels == j].mean(axis=0)
    return moved, labels
