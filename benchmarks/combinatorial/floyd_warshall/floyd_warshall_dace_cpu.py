"""In place: only row k has to be set aside for the other rows to be independent."""

import dace
import numpy as np

N = dace.symbol("N", dace.int64)


@dace.program
def kernel(path: dace.int32[N, N]):
    onward = np.empty(N, dtype=np.int32)
    for k in range(N):
        for j in range(N):
            onward[j] = path[k, j]
        for i in dace.map[0:N]:
            to_k = path[i, k]
            for j in range(N):
                path[i, j] = min(path[i, j], to_k + onward[j])
