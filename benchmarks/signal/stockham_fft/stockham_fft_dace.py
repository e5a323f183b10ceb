"""One table of roots of unity serves every stage, which shuffles, twiddles and transforms in a single map."""

# A tasklet names its inputs and outputs with << and >>, which linters take for shifts.
# ruff: noqa: F821, F841
# mypy: disable-error-code="name-defined, used-before-def, has-type"

import dace
import numpy as np

N, R, K = (dace.symbol(name, dace.int64) for name in ("N", "R", "K"))


@dace.program
def kernel(x: dace.complex128[N], y: dace.complex128[N]):
    roots = np.exp(np.arange(N) / N * (-2j * np.pi))
    previous = np.empty_like(x)
    y[:] = x
    sizes = np.full(1, N, dtype=np.int64)
    for _stage in range(K):
        previous[:] = y
        sizes[0] = sizes[0] // R
        for n in dace.map[0:N]:
            with dace.tasklet:
                Q << sizes[0]
                source << previous(R)[:]
                root << roots(R)[:]
                out >> y[n]
                q = n % Q
                turn = n - q
                start = turn * R % N + q
                total = source[start]
                for r in range(1, R):
                    total = total + root[r * turn % N] * source[start + r * Q]
                out = total
