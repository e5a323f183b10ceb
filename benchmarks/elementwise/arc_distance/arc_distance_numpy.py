"""Great-circle distance between paired points on the unit sphere, from Pythran's NumPy benchmarks."""

import numpy as np


def kernel(theta_1: np.ndarray, phi_1: np.ndarray, theta_2: np.ndarray, phi_2: np.ndarray) -> np.ndarray:
    haversine = (
        np.sin((theta_2 - theta_1) / 2) ** 2
        + np.cos(theta_1) * np.cos(theta_2) * np.sin((phi_2 - phi_1) / 2) ** 2
    )
    return 2 * np.arctan2(np.sqrt(haversine), np.sqrt(1 - haversine))
