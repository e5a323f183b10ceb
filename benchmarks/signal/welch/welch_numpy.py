"""Welch's one-sided power spectral density of each row: the mean periodogram of half-overlapping segments."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def kernel(x: np.ndarray, sample_rate: float, hop: int) -> np.ndarray:
    width = 2 * hop
    window = 0.5 - 0.5 * np.cos(2.0 * np.pi * np.arange(width, dtype=x.dtype) / width)
    segments = sliding_window_view(x, width, axis=1)[:, ::hop]
    spectra = np.fft.rfft((segments - segments.mean(axis=-1, keepdims=True)) * window)
    density = np.mean(spectra.real**2 + spectra.imag**2, axis=1) / (sample_rate * np.sum(window**2))
    density[:, 1:-1] *= 2.0
    return density
