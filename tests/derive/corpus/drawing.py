"""Random numbers. Each case must also leave its generator as NumPy would."""

import random

import numpy as np


def _samples(other):
    return {"rng": np.random.default_rng(5 + other), "legacy": np.random.RandomState(5 + other)}


def arrays_before_the_work(n, h):
    shocks = np.random.standard_normal(n)
    shocks *= h
    jumps = np.random.gamma(2.0, h, size=(n, 2))
    return np.maximum(np.exp(shocks) - 1, 0).mean(), jumps.sum(1) + np.random.randint(5)


def seeded_inside(x, c):
    np.random.seed(7)
    own = np.random.default_rng(c)
    picked = x[own.choice(len(x), 3, replace=False)]
    return picked * np.random.rand(2, 3), x + own.normal(0, 0.5, x.shape)


def an_array_in_each_step(x, n, h):
    for _ in range(n):
        x = x - h * x + np.random.normal(0, h**0.5, len(x))
    return x + np.random.random(len(x))


def two_numbers_in_each_step(n):
    inside = np.zeros(2)
    for _ in range(10 * n):
        inside[int(np.random.rand() ** 2 + np.random.uniform(-1, 1) ** 2 < 1)] += 1
    return inside


def a_bootstrap(x, n, rng):
    return np.array([rng.choice(x, len(x)).mean() for _ in range(n)])


def _flip(spins, h):
    row, column = np.random.randint(len(spins)), np.random.randint(0, spins.shape[1])
    cost = 2 * spins[row, column] * (spins[row - 1, column] + spins[row, column - 1])
    if cost < 0 or np.random.random() < np.exp(-cost * h):
        spins[row, column] *= -1


def metropolis(R, n, h):
    spins = np.sign(R) + np.random.rand()
    for _ in range(10 * n):
        _flip(spins, h)
    return spins, np.random.randn()


def every_kind_from_a_generator(rng, n):
    found = np.zeros((8 * n, 6))
    for at in range(len(found)):
        found[at, :3] = rng.normal(), rng.exponential(2.0), rng.integers(3, 1000)
        found[at, 3:] = rng.random(), rng.poisson(at % 30), rng.choice(3, p=[0.2, 0.5, 0.3])
    return found


def every_kind_from_a_random_state(legacy, x, n):
    found = np.zeros((n, 4))
    for at in range(n):
        legacy.shuffle(x)
        found[at] = legacy.randn(), legacy.exponential(), legacy.binomial(9, 0.7), legacy.poisson(at)
    return found


def pythons_own(x, n):
    total = random.random()
    while total < n:
        total += random.expovariate(2.0) + random.choice([-1, 1]) * random.gauss(0, 0.1)
        x[random.randint(0, len(x) - 1)] = random.uniform(0, total)
    return total


def shuffled(x, R):
    np.random.shuffle(R)
    return x[np.random.permutation(len(x))] * 2


def a_distribution_that_only_numpy_has(x, c):
    for _ in range(c):
        x = x + np.random.beta(1 + abs(x[0]), 2.0, len(x))
    return x
