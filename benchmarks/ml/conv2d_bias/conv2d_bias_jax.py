"""XLA's own convolution, which takes the channels last as they are."""

import jax
from jax import Array, lax


@jax.jit
def kernel(input: Array, weights: Array, bias: Array) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(input, weights, (1, 1), "VALID", dimension_numbers=layout) + bias
