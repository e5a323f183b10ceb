"""Logistic regression whose optimiser updates its arguments inside a helper."""

import numpy as np

BETA1, BETA2 = 0.9, 0.999


def initialize(n=40, d=6, epochs=8):
    rng = np.random.default_rng(16)
    X = rng.normal(size=(n, d))
    return X, (X @ rng.normal(size=d) > 0).astype(float), rng.normal(size=d), epochs


def adam_step(w, grad, m, v, t, rate=0.001, eps=1e-8):
    m *= BETA1
    m += (1 - BETA1) * grad
    v[:] = BETA2 * v + (1 - BETA2) * grad**2
    w -= rate * (m / (1 - BETA1**t)) / (np.sqrt(v / (1 - BETA2**t)) + eps)


def kernel(X, y, w, epochs):
    m, v = np.zeros_like(w), np.zeros_like(w)
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        p = 1 / (1 + np.exp(-X @ w))
        losses[epoch] = -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        adam_step(w, X.T @ (p - y) / len(y), m, v, epoch + 1, rate=0.05)
    return losses
