"""All fibres as the rows of one matrix, which the BLAS reads where it lies."""

import dace
import numpy as np

NR, NQ, NP = (dace.symbol(name, dace.int64) for name in ("NR", "NQ", "NP"))


@dace.program
def kernel(A: dace.float64[NR, NQ, NP], C4: dace.float64[NP, NP]):
    product = np.reshape(A, (NR * NQ, NP)) @ C4
    for r, q, p in dace.map[0:NR, 0:NQ, 0:NP]:
        A[r, q, p] = product[r * NQ + q, p]
