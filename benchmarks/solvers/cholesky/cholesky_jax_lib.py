"""LAPACK's or cuSOLVER's factorisation."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, donate_argnames="A")
def kernel(A: Array) -> Array:
    return jnp.where(jnp.tri(len(A), dtype=bool), lax.linalg.cholesky(A, symmetrize_input=False), A)
