"""Every bin still tests every pixel, but with the bins in the vector lanes and the pixels read only once."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

LANES = 64  # independent partial sums, which give each step enough work to share between threads
GROUP = 16  # pixels that are added to a partial sum before it is stored again


@partial(jax.jit, static_argnames="npt")
def kernel(data: Array, radius: Array, npt: int) -> Array:
    # The barrier keeps XLA from multiplying by a reciprocal, which would move the edges by a last bit.
    edges = radius.max() * jnp.arange(npt + 1) / lax.optimization_barrier(jnp.full(npt + 1, npt))
    inner, outer = edges[:-1], edges[1:]

    def chunks(x: Array) -> Array:
        return jnp.pad(x, (0, -x.size % (GROUP * LANES)), constant_values=jnp.nan).reshape(
            -1, GROUP, LANES, 1
        )

    def add(sums: tuple[Array, Array], chunk: tuple[Array, Array]) -> tuple[tuple[Array, Array], None]:
        totals, counts = sums
        for value, r in zip(*chunk, strict=True):
            in_bin = (inner <= r) & (r < outer)
            totals += jnp.where(in_bin, value, 0.0)
            counts += in_bin
        return (totals, counts), None

    zeros = jnp.zeros((LANES, npt)), jnp.zeros((LANES, npt), jnp.int64)
    (totals, counts), _ = lax.scan(add, zeros, (chunks(data), chunks(radius)))
    return totals.sum(axis=0) / counts.sum(axis=0)
