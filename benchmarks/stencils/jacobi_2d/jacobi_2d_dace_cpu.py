"""A map over rows with a plain loop inside, which the compiler vectorises without checks for overlap."""

import dace

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))


@dace.program
def sweep(source: dace.float64[M, N], target: dace.float64[M, N]):
    for i in dace.map[1 : M - 1]:
        for j in range(1, N - 1):
            target[i, j] = 0.2 * (
                source[i, j] + source[i - 1, j] + source[i + 1, j] + source[i, j - 1] + source[i, j + 1]
            )


@dace.program
def kernel(TSTEPS: dace.int64, A: dace.float64[M, N], B: dace.float64[M, N]):
    for _t in range(1, TSTEPS):
        sweep(A, B)
        sweep(B, A)
