"""Viterbi's algorithm for a batch of sequences: the likeliest states of each, and that path's log weight."""

import numpy as np


def kernel(
    log_start: np.ndarray, log_transition: np.ndarray, log_emission: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    B, T, K = log_emission.shape
    came_from = np.zeros((T, B, K), dtype=np.int64)
    score = log_start + log_emission[:, 0]
    for t in range(1, T):
        candidates = score[:, :, None] + log_transition
        came_from[t] = candidates.argmax(axis=1)
        score = candidates.max(axis=1) + log_emission[:, t]

    path = np.empty((B, T), dtype=np.int64)
    path[:, -1] = score.argmax(axis=1)
    sequences = np.arange(B)
    for t in range(T - 1, 0, -1):
        path[:, t - 1] = came_from[t, sequences, path[:, t]]
    return path, score.max(axis=1)
