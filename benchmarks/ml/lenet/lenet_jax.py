"""XLA's own convolution, and pooling as a maximum of four strided slices that fuses with the activation."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax


def layer(x: Array, weights: Array, bias: Array) -> Array:
    x = lax.conv_general_dilated(x, weights, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    _, H, W, _ = x.shape
    x = jnp.maximum(x[:, 0 : H - 1 : 2], x[:, 1::2])
    x = jnp.maximum(x[:, :, 0 : W - 1 : 2], x[:, :, 1::2])
    return jax.nn.relu(x + bias)


@partial(jax.jit, static_argnames=("N", "C_before_fc1"))
def kernel(
    input: Array,
    conv1: Array,
    conv1bias: Array,
    conv2: Array,
    conv2bias: Array,
    fc1w: Array,
    fc1b: Array,
    fc2w: Array,
    fc2b: Array,
    fc3w: Array,
    fc3b: Array,
    N: int,
    C_before_fc1: int,
) -> Array:
    features = layer(layer(input, conv1, conv1bias), conv2, conv2bias).reshape(N, C_before_fc1)
    hidden1 = jax.nn.relu(features @ fc1w + fc1b)
    hidden2 = jax.nn.relu(hidden1 @ fc2w + fc2b)
    return hidden2 @ fc3w + fc3b
