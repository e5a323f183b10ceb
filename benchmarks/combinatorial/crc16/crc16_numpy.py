"""Bit-serial CRC-16 with the reflected CCITT polynomial, after a public Python snippet for CRC-16-CCITT."""

import numpy as np


def kernel(data: np.ndarray) -> int:
    register = 0xFFFF
    for byte in data:
        bits = byte
        for _bit in range(8):
            if (register & 1) ^ (bits & 1):
                register = (register >> 1) ^ 0x8408
            else:
                register = register >> 1
            bits = bits >> 1
    register = register ^ 0xFFFF
    return ((register & 0xFF) << 8) | (register >> 8)
