"""All points are solved in one batched call, and the two moments are contractions over the batch."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, static_argnames=("NR", "NM", "slab_per_bc"))
def kernel(NR: int, NM: int, slab_per_bc: int, Ham: Array, int_pts: Array, Y: Array) -> tuple[Array, Array]:
    z = int_pts[:, None, None]
    T = sum(z ** (slab_per_bc / 2 - n) * Ham[n] for n in range(slab_per_bc + 1))
    X = jnp.linalg.inv(T)
    if NR != NM:
        X = X @ Y
    signs = jnp.where(jnp.abs(int_pts) < 1.0, -1.0, 1.0)
    P0, P1 = jnp.tensordot(jnp.stack([signs, signs * int_pts]), X, 1)
    return P0, P1
