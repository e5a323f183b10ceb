"""Euclidean and cosine distances between two sets of points."""

import numpy as np
from numpy.linalg import norm


def initialize(n=30, m=25, d=5):
    rng = np.random.default_rng(8)
    return rng.normal(size=(n, d)), rng.normal(size=(m, d))


def kernel(X, Y):
    dots = np.dot(X, Y.T)
    squared = np.sum(X**2, axis=1)[:, np.newaxis] + np.sum(Y**2, axis=1) - 2 * dots
    cosine = 1 - dots / np.outer(norm(X, axis=1), norm(Y, axis=1))
    return np.sqrt(np.maximum(squared, 0)), cosine
