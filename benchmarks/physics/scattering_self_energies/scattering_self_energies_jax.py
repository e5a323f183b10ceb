"""The eight loops become two batched products: q, w, b, i and j join the inner dimension of the second."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, donate_argnames="Sigma")
def kernel(neigh_idx: Array, dH: Array, G: Array, D: Array, Sigma: Array) -> Array:
    Nqz, Nw, _, _, N3D, _ = D.shape
    shifts = jnp.arange(G.shape[1])[:, None] - jnp.arange(Nw)
    electron = jnp.einsum("kEabxy,abiyz->akExbiz", G[:, :, neigh_idx], dH)
    electron = jnp.where((shifts >= 0)[..., None, None, None, None], electron[:, :, shifts], 0)
    electron = jnp.broadcast_to(electron[..., None, None], (*electron.shape, Nqz, N3D))
    phonon = jnp.einsum("qwabij,abjzy->awbizqjy", D, dH)
    return Sigma + jnp.einsum("akEwxbizqj,awbizqjy->kEaxy", electron, phonon)
