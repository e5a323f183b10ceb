"""The three second differences are gathered into one weighted sum, which halves the arithmetic."""

import dace

L, M, N = (dace.symbol(name, dace.int64) for name in ("L", "M", "N"))


@dace.program
def sweep(u: dace.float64[L, M, N], target: dace.float64[L, M, N]):
    for i in dace.map[1 : L - 1]:
        for j in range(1, M - 1):
            for k in range(1, N - 1):
                around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                target[i, j, k] = 0.25 * u[i, j, k] + 0.125 * (around + u[i, j, k - 1] + u[i, j, k + 1])


@dace.program
def kernel(TSTEPS: dace.int64, A: dace.float64[L, M, N], B: dace.float64[L, M, N]):
    for _t in range(1, TSTEPS):
        sweep(A, B)
        sweep(B, A)
