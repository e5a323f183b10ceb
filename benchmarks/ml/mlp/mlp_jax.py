"""With the batch as the last axis, each product streams its weights once and makes no packed copy of them."""

import jax
from jax import Array, lax


def layer(x: Array, weights: Array, bias: Array) -> Array:
    return lax.dot_general(weights, x, (((0,), (0,)), ((), ()))) + bias[:, None]


@jax.jit
def kernel(input: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array) -> Array:
    hidden1 = jax.nn.relu(layer(input.T, w1, b1))
    hidden2 = jax.nn.relu(layer(hidden1, w2, b2))
    return jax.nn.softmax(layer(hidden2, w3, b3).T)
