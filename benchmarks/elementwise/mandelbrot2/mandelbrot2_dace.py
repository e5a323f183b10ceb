"""Each point iterates in registers and stops when it escapes, so no list of live points is needed."""

# A tasklet names its inputs and outputs with << and >>, which linters take for shifts.
# ruff: noqa: F821, F841
# mypy: disable-error-code="name-defined, used-before-def, has-type"

import dace
import numpy as np

XN, YN, maxiter = (dace.symbol(name, dace.int64) for name in ("XN", "YN", "maxiter"))


@dace.program
def kernel(
    xmin: dace.float64, xmax: dace.float64, ymin: dace.float64, ymax: dace.float64, horizon: dace.float64
):
    x = np.arange(XN) * ((xmax - xmin) / max(XN - 1, 1))
    y = np.arange(YN) * ((ymax - ymin) / max(YN - 1, 1))
    x += xmin
    y += ymin
    if XN > 1:
        x[XN - 1] = xmax
    if YN > 1:
        y[YN - 1] = ymax
    Z = np.empty((YN, XN), dtype=np.complex128)
    count = np.empty((YN, XN), dtype=np.int64)
    for j, i in dace.map[0:YN, 0:XN]:
        with dace.tasklet:
            real << x[i]
            imag << y[j]
            limit << horizon
            z >> Z[j, i]
            steps >> count[j, i]
            a = 0.0
            b = 0.0
            n = 0
            escaped = False
            while n < maxiter and not escaped:
                # Orbits magnify rounding, so the square is rounded as NumPy rounds it.
                square = dace.float64(fma(a, a, -b * b))
                b = fma(a, b, a * b) + imag
                a = square + real
                n = n + 1
                escaped = a * a + b * b > limit * abs(limit)
            z = dace.complex128(a, b) if escaped else dace.complex128(0.0, 0.0)
            steps = n if escaped else 0
    return Z, count
