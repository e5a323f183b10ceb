"""Both electric fields are updated in one pass over the rows."""

import dace

NX, NY, TMAX = (dace.symbol(name, dace.int64) for name in ("NX", "NY", "TMAX"))


@dace.program
def kernel(
    ex: dace.float64[NX, NY], ey: dace.float64[NX, NY], hz: dace.float64[NX, NY], _fict_: dace.float64[TMAX]
):
    for t in range(TMAX):
        for i in dace.map[0:NX]:
            if i == 0:
                for j in range(NY):
                    ey[i, j] = _fict_[t]
            else:
                for j in range(NY):
                    ey[i, j] = ey[i, j] - 0.5 * (hz[i, j] - hz[i - 1, j])
            for j in range(1, NY):
                ex[i, j] = ex[i, j] - 0.5 * (hz[i, j] - hz[i, j - 1])
        for i, j in dace.map[0 : NX - 1, 0 : NY - 1]:
            hz[i, j] = hz[i, j] - 0.7 * (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j])
