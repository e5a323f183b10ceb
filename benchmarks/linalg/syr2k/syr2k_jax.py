"""B A^T is the transpose of A B^T, so one sum of outer products serves, fused eight at a time."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

GROUP = 8


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array, B: Array) -> Array:
    N, M = A.shape
    groups = [jnp.pad(X.T, ((0, -M % GROUP), (0, 0))).reshape(-1, GROUP, N) for X in (A, B)]

    def update(total: Array, columns: list[Array]) -> tuple[Array, None]:
        return sum((jnp.outer(a, b) for a, b in zip(*columns, strict=True)), total), None

    total, _ = lax.scan(update, jnp.zeros_like(C), groups)
    return jnp.where(jnp.tri(N, dtype=bool), alpha * (total + total.T) + beta * C, C)
