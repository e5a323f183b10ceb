"""Conjugate gradients, until the residual is small."""

import numpy as np


def initialize(n=30):
    rng = np.random.default_rng(11)
    M = rng.normal(size=(n, n))
    return M @ M.T / n + 4 * np.eye(n), rng.normal(size=n)


def kernel(A, b, tolerance=1e-6, limit=100):
    x = np.zeros_like(b)
    r = b - A @ x
    p = r.copy()
    rs = r @ r
    iterations = 0
    while np.sqrt(rs) > tolerance and iterations < limit:
        Ap = A @ p
        alpha = rs / np.dot(p, Ap)
        x += alpha * p
        r -= alpha * Ap
        rs_new = r.dot(r)
        p = r + (rs_new / rs) * p
        rs = rs_new
        iterations += 1
    return x, iterations
