"""Mean detector intensity per radial bin, by histograms. From pyFAI's azimuthal integration."""

import numpy as np


def kernel(data: np.ndarray, radius: np.ndarray, npt: int) -> np.ndarray:
    counts = np.histogram(radius, npt)[0]
    totals = np.histogram(radius, npt, weights=data)[0]
    return totals / counts.astype(totals.dtype)
