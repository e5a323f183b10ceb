"""Each row is finished while it is in the cache, with a vectorised exponential."""

import dace
import numpy as np

N, H, SM, SN = (dace.symbol(name, dace.int64) for name in ("N", "H", "SM", "SN"))


@dace.program
def kernel(x: dace.float32[N, H, SM, SN]):
    result = np.empty_like(x)
    for n, h, i in dace.map[0:N, 0:H, 0:SM]:
        largest = x[n, h, i, 0]
        for j in range(SN):
            largest = max(largest, x[n, h, i, j])
        total = dace.float32(0.0)
        for j in range(SN):
            power = np.exp(x[n, h, i, j] - largest)
            result[n, h, i, j] = power
            total = total + power
        scale = dace.float32(1.0) / total
        for j in range(SN):
            result[n, h, i, j] = result[n, h, i, j] * scale
    return result
