"""The mean cross-entropy of a softmax over logits (Bridle), and its gradient with respect to them."""

import numpy as np


def kernel(logits: np.ndarray, targets: np.ndarray) -> tuple[np.floating, np.ndarray]:
    T = logits.shape[0]
    rows = np.arange(T)
    shifted = logits - logits.max(axis=1, keepdims=True)
    gradient = np.exp(shifted)
    totals = gradient.sum(axis=1)
    loss = np.mean(np.log(totals) - shifted[rows, targets])
    gradient /= totals[:, None]
    gradient[rows, targets] -= 1.0
    gradient /= T
    return loss, gradient
