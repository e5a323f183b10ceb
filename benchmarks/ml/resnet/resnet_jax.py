"""Each convolution is one matrix product over shifted copies, and each normalisation one fused pass."""

import jax
import jax.numpy as jnp
from jax import Array


def convolve(x: Array, weights: Array) -> Array:
    _, H, W, _ = x.shape
    K = len(weights)
    windows = [x[:, i : i + H - K + 1, j : j + W - K + 1] for i in range(K) for j in range(K)]
    product = jnp.concatenate(windows, axis=-1) @ weights.reshape(-1, weights.shape[3]).astype(x.dtype)
    return product.astype(jnp.float32)


def batch_mean(x: Array) -> Array:
    # A sum of slices vectorises and fuses, where a reduction over the first axis does neither.
    return sum(x) / len(x)


def normalize(x: Array) -> Array:
    mean = batch_mean(x)
    deviation = jnp.sqrt(batch_mean((x - mean) ** 2))
    return (x - mean) * (1.0 / jnp.sqrt(deviation + 1e-5))


@jax.jit
def kernel(input: Array, conv1: Array, conv2: Array, conv3: Array) -> Array:
    A = jax.nn.relu(normalize(convolve(input, conv1).astype(jnp.float64)))
    # The border is 0 before normalising, and after.
    A = jnp.pad(A, ((0, 0), (1, 1), (1, 1), (0, 0)))
    B = jax.nn.relu(normalize(convolve(A, conv2)))
    return jax.nn.relu(normalize(convolve(B, conv3)) + input)
