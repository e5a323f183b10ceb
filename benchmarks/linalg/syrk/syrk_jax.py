"""The rank-one updates are fused eight at a time, so that C is read and written an eighth as often."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

GROUP = 8


@partial(jax.jit, donate_argnames="C")
def kernel(alpha: float, beta: float, C: Array, A: Array) -> Array:
    N, M = A.shape
    groups = jnp.pad(A.T, ((0, -M % GROUP), (0, 0))).reshape(-1, GROUP, N)

    def update(total: Array, columns: Array) -> tuple[Array, None]:
        return sum((jnp.outer(a, a) for a in columns), total), None

    total, _ = lax.scan(update, jnp.zeros_like(C), groups)
    return jnp.where(jnp.tri(N, dtype=bool), alpha * total + beta * C, C)
