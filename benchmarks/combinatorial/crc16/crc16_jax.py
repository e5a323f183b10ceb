"""The eight shifts of a byte are unrolled and free of branches, so the scan compiles to one tight loop."""

import jax
import jax.numpy as jnp
from jax import Array, lax


@jax.jit
def kernel(data: Array) -> Array:
    def absorb(register: Array, byte: Array) -> tuple[Array, None]:
        register ^= byte.astype(jnp.int64) & 0xFF
        for _bit in range(8):
            register = (register >> 1) ^ (-(register & 1) & 0x8408)
        return register, None

    register = lax.scan(absorb, jnp.int64(0xFFFF), data)[0] ^ 0xFFFF
    return ((register & 0xFF) << 8) | (register >> 8)
