"""One step of Kingma and Ba's Adam, with Loshchilov and Hutter's weight decay and a clipped gradient."""

import numpy as np

BETA1, BETA2, EPS = 0.9, 0.95, 1e-8


def kernel(
    weights: np.ndarray,
    gradient: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    step: int,
    rate: float,
    decay: float,
    max_norm: float,
) -> None:
    norm = np.sqrt(np.sum(gradient**2))
    g = gradient * np.minimum(1.0, max_norm / (norm + 1e-6))
    m *= BETA1
    m += (1.0 - BETA1) * g
    v *= BETA2
    v += (1.0 - BETA2) * g**2
    m_hat = m / (1.0 - BETA1**step)
    v_hat = v / (1.0 - BETA2**step)
    weights -= rate * (m_hat / (np.sqrt(v_hat) + EPS) + decay * weights)
