"""Every bin still tests every point, but on chunks that stay in the nearest cache, and without a branch."""

# A tasklet names its inputs and outputs with << and >>, which linters take for shifts.
# ruff: noqa: F821, F841
# mypy: disable-error-code="name-defined, used-before-def, has-type"

import dace
import numpy as np

N, npt = (dace.symbol(name, dace.int64) for name in ("N", "npt"))
BANDS = 16
CHUNK = 1024


@dace.program
def kernel(data: dace.float64[N], radius: dace.float64[N]):
    largest = np.max(radius)
    edges = largest * np.arange(npt + 1) / npt
    counts = np.zeros((BANDS, npt), dtype=np.float64)
    totals = np.zeros((BANDS, npt), dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for start in range(band * N // BANDS, (band + 1) * N // BANDS, CHUNK):
            for b in range(npt):
                count = 0.0
                total = 0.0
                for i in range(start, min(start + CHUNK, (band + 1) * N // BANDS)):
                    with dace.tasklet:
                        r << radius[i]
                        value << data[i]
                        inner << edges[b]
                        outer << edges[b + 1]
                        old_count << count
                        old_total << total
                        new_count >> count
                        new_total >> total
                        new_count = old_count + (1.0 if (inner <= r) & (r < outer) else 0.0)
                        new_total = old_total + (value if (inner <= r) & (r < outer) else 0.0)
                counts[band, b] = counts[band, b] + count
                totals[band, b] = totals[band, b] + total
    return np.sum(totals, axis=0) / np.sum(counts, axis=0)
