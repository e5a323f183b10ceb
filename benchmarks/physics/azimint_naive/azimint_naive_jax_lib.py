"""Each pixel goes straight to its bin, so the work no longer grows with the number of bins."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


@partial(jax.jit, static_argnames="npt")
def kernel(data: Array, radius: Array, npt: int) -> Array:
    largest = radius.max()
    # The barrier keeps XLA from multiplying by a reciprocal, which would move the edges by a last bit.
    edges = largest * jnp.arange(npt + 1) / lax.optimization_barrier(jnp.full(npt + 1, npt))
    guess = jnp.clip((radius * (npt / largest)).astype(jnp.int32), 0, npt - 1)
    # Rounding can put the guess one off; the edges decide. Pixels outside all bins are dropped.
    bins = guess - (radius < edges[guess]) + (radius >= edges[guess + 1])
    sums = jax.ops.segment_sum(lax.complex(data, jnp.ones_like(data)), bins, npt)
    return sums.real / sums.imag
