"""How many tokens hold most of the probability, and which is likeliest."""

import numpy as np


def initialize(batch=6, vocabulary=40):
    return 2 * np.random.default_rng(13).normal(size=(batch, vocabulary)), 0.9


def kernel(logits, top_p):
    p = np.exp(logits)
    p = p / p.sum(axis=1)[:, None]
    ranked = np.sort(p, axis=1)[:, ::-1]
    mass = np.cumsum(ranked, axis=1)
    kept = np.argmax(mass >= top_p, axis=1) + 1
    return kept, mass[np.arange(len(kept)), kept - 1], logits.argmax(axis=1)
