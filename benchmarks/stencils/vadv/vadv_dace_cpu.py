"""One column at a time, along contiguous memory, with scratch space that stays in the cache."""

import dace
import numpy as np

I, J, K = (dace.symbol(name, dace.int64) for name in ("I", "J", "K"))


@dace.program
def kernel(
    utens_stage: dace.float64[I, J, K],
    u_stage: dace.float64[I, J, K],
    wcon: dace.float64[I + 1, J, K],
    u_pos: dace.float64[I, J, K],
    utens: dace.float64[I, J, K],
    dtr_stage: dace.float64,
):
    for i in dace.map[0:I]:
        # Entry k is the face below level k. The zeros at the ends stand for the levels that are not there.
        wind = np.zeros(K + 1, dtype=np.float64)
        flux = np.zeros(K + 1, dtype=np.float64)
        C = np.zeros(K + 1, dtype=np.float64)
        D = np.zeros(K + 1, dtype=np.float64)
        for j in range(J):
            for k in range(1, K):
                wind[k] = 0.125 * (wcon[i, j, k] + wcon[i + 1, j, k])
                flux[k] = wind[k] * (u_stage[i, j, k] - u_stage[i, j, k - 1])
            for k in range(K):
                d = dtr_stage * u_pos[i, j, k] + utens[i, j, k] + utens_stage[i, j, k] - flux[k] - flux[k + 1]
                inverse_pivot = 1.0 / (dtr_stage + wind[k] - wind[k + 1] + wind[k] * C[k])
                C[k + 1] = wind[k + 1] * inverse_pivot
                D[k + 1] = (d + wind[k] * D[k]) * inverse_pivot
            X = 0.0
            for k in range(K - 1, -1, -1):
                X = D[k + 1] - C[k + 1] * X
                utens_stage[i, j, k] = dtr_stage * (X - u_pos[i, j, k])
