"""By blocks of rows: what they take from the earlier blocks is summed in parallel, the rest in order."""

import dace
import numpy as np

N = dace.symbol("N", dace.int64)
BLOCK = 64


@dace.program
def kernel(L: dace.float64[N, N], x: dace.float64[N], b: dace.float64[N]):
    rest = np.empty(N, dtype=np.float64)
    for start in range(0, N, BLOCK):
        stop = min(start + BLOCK, N)
        for i in dace.map[start:stop]:
            earlier = 0.0
            for j in range(start):
                earlier = earlier + L[i, j] * x[j]
            rest[i] = b[i] - earlier
        for i in range(start, stop):
            near = 0.0
            for j in range(start, i):
                near = near + L[i, j] * x[j]
            x[i] = (rest[i] - near) / L[i, i]
