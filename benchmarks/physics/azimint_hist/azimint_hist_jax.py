"""A bin comes from a multiplication, not a search, and one complex scatter adds up counts and totals."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="npt")
def kernel(data: Array, radius: Array, npt: int) -> Array:
    low, high = radius.min(), radius.max()
    margin = jnp.where(low == high, 0.5, 0.0)
    low, high = low - margin, high + margin
    # The barrier and `abs` keep XLA from rewriting this, so that the edges are NumPy's to the last bit.
    edges = low + jnp.abs(jnp.arange(npt + 1) * ((high - low) / lax.optimization_barrier(npt)))
    guess = jnp.minimum(((radius - low) * (npt / (high - low))).astype(jnp.int32), npt - 1)
    # Rounding can put the guess one off; the edges decide, as in NumPy.
    below = radius < edges.at[guess].get(mode="promise_in_bounds")
    above = (radius >= edges.at[guess + 1].get(mode="promise_in_bounds")) & (guess < npt - 1)
    sums = jax.ops.segment_sum(lax.complex(data, jnp.ones_like(data)), guess - below + above, npt)
    return sums.real / sums.imag
