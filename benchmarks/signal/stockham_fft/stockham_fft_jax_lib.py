"""XLA's own transform."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, static_argnames=("N", "R", "K"), donate_argnames="y", keep_unused=True)
def kernel(N: int, R: int, K: int, x: Array, y: Array) -> Array:
    return jnp.fft.fft(x.astype(y.dtype))
