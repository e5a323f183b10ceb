"""One table of roots serves every stage, and each stage shuffles, twiddles and transforms in one pass."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def roots_of_unity(N: int, count: int) -> np.ndarray:
    """The first `count` powers of exp(-2 pi i / N), each the product of a coarse and a fine one."""
    step = int(np.sqrt(count)) + 1
    fine = np.array([np.exp(-2j * np.pi * k / N) for k in range(step)])
    roots = np.empty(count + step, dtype=np.complex128)
    for start in range(0, count, step):
        coarse, block = np.exp(-2j * np.pi * start / N), roots[start:]
        for k in range(step):
            block[k] = coarse * fine[k]
    return roots


@njit(fastmath=True)
def radix_two(old: np.ndarray, new: np.ndarray, roots: np.ndarray) -> None:
    P, _, Q = old.shape
    if Q >= 4:
        for p in range(P):
            twiddle = roots[p * Q]
            for q in range(Q):
                a, b = old[p, 0, q], twiddle * old[p, 1, q]
                new[0, p, q], new[1, p, q] = a + b, a - b
    else:  # The longer loop goes inside.
        for q in range(Q):
            for p in range(P):
                a, b = old[p, 0, q], roots[np.uint64(p * Q)] * old[p, 1, q]
                new[0, p, q], new[1, p, q] = a + b, a - b


@njit(fastmath=True)
def any_radix(old: np.ndarray, new: np.ndarray, roots: np.ndarray) -> None:
    P, R, Q = old.shape
    for s in range(R):
        for p in range(P):
            for q in range(Q):
                new[s, p, q] = old[p, 0, q]
            for r in range(1, R):
                weight = roots[r * s % R * P * Q] * roots[r * p * Q]
                for q in range(Q):
                    new[s, p, q] += weight * old[p, r, q]


@njit
def kernel(N: int, R: int, K: int, x: np.ndarray, y: np.ndarray) -> None:
    roots = roots_of_unity(N, N // 2 if R == 2 else N)
    # The two buffers alternate so that the last stage writes y.
    spare = np.empty_like(y)
    source, target, other = (x, y, spare) if K % 2 else (x, spare, y)
    if K == 0:
        y[0] = x[0]
    for stage in range(K):
        P, Q = R**stage, R ** (K - stage - 1)
        if R == 2:
            radix_two(source.reshape(P, R, Q), target.reshape(R, P, Q), roots)
        else:
            any_radix(source.reshape(P, R, Q), target.reshape(R, P, Q), roots)
        source, target, other = target, other, target
