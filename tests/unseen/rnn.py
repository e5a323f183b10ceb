"""A gated recurrent network that collects its states in a list."""

import numpy as np


def initialize(steps=10, batch=4, inputs=6, hidden=8):
    rng = np.random.default_rng(4)
    xs = rng.normal(size=(steps, batch, inputs))
    W = rng.normal(size=(inputs, 2 * hidden)) * 0.4
    U = rng.normal(size=(hidden, 2 * hidden)) * 0.4
    return xs, W, U, rng.normal(size=2 * hidden)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def kernel(xs, W, U, b):
    n = U.shape[0]
    h = np.zeros((xs.shape[1], n))
    states = []
    for x in xs:
        gates = x @ W + h @ U + b
        z = sigmoid(gates[:, :n])
        h = (1 - z) * h + z * np.tanh(gates[:, n:])
        states.append(h)
    return np.stack(states), h
