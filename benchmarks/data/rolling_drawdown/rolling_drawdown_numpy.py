"""The maximum drawdown of each window: the largest share of an earlier peak that the price has lost."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def kernel(prices: np.ndarray, width: int) -> np.ndarray:
    windows = sliding_window_view(prices, width, axis=1)
    peaks = np.maximum.accumulate(windows, axis=-1)
    return np.max((peaks - windows) / peaks, axis=-1)
