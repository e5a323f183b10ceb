"""Nussinov's RNA folding: the most base pairs that each subsequence can form. From PolyBench."""

import numpy as np


def pair_score(first: int, second: int) -> int:
    return 1 if first + second == 3 else 0


def kernel(N: int, seq: np.ndarray) -> np.ndarray:
    T = np.zeros((N, N), dtype=np.int32)
    for i in range(N - 1, -1, -1):
        for j in range(i + 1, N):
            T[i, j] = max(T[i, j], T[i, j - 1])
            T[i, j] = max(T[i, j], T[i + 1, j])
            # Neighbours never pair.
            if j - i >= 2:
                T[i, j] = max(T[i, j], T[i + 1, j - 1] + pair_score(seq[i], seq[j]))
            else:
                T[i, j] = max(T[i, j], T[i + 1, j - 1])
            for k in range(i + 1, j):
                T[i, j] = max(T[i, j], T[i, k] + T[k + 1, j])
    return T
