"""One search for each point's bin serves both histograms, and each band of points has its own pair of them."""

import dace
import numpy as np

N, npt = (dace.symbol(name, dace.int64) for name in ("N", "npt"))
BANDS = 16


@dace.program
def kernel(data: dace.float64[N], radius: dace.float64[N]):
    lows = np.empty(BANDS, dtype=np.float64)
    highs = np.empty(BANDS, dtype=np.float64)
    for band in dace.map[0:BANDS]:
        least = radius[0]
        most = radius[0]
        for i in range(band * N // BANDS, (band + 1) * N // BANDS):
            least = min(least, radius[i])
            most = max(most, radius[i])
        lows[band] = least
        highs[band] = most
    low = np.min(lows)
    high = np.max(highs)
    if low == high:
        low = low - 0.5
        high = high + 0.5
    step = (high - low) / npt
    scale = npt / (high - low)
    edges = np.arange(npt + 1) * step + low

    counts = np.zeros((BANDS, npt), dtype=np.float64)
    totals = np.zeros((BANDS, npt), dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for i in range(band * N // BANDS, (band + 1) * N // BANDS):
            r = radius[i]
            b = min(dace.int64((r - low) * scale), npt - 1)
            # As in NumPy, the edges overrule a guess that rounding has put one bin off.
            if r < edges[b]:
                b = b - 1
            elif b < npt - 1 and r >= edges[b + 1]:
                b = b + 1
            counts[band, b] = counts[band, b] + 1.0
            totals[band, b] = totals[band, b] + data[i]
    return np.sum(totals, axis=0) / np.sum(counts, axis=0)
