"""For this polynomial the eight steps of a byte fold into three shifts, with no branch."""

import numpy as np
from numba import njit


@njit
def kernel(data: np.ndarray) -> int:
    register = 0xFFFF
    for byte in data:
        x = (register ^ byte) & 0xFF
        x ^= (x << 4) & 0xFF
        register = (register >> 8) ^ (x << 8) ^ (x << 3) ^ (x >> 4)
    register ^= 0xFFFF
    return ((register & 0xFF) << 8) | (register >> 8)
