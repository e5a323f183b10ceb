"""A sparsely gated mixture of experts (Shazeer et al.): each token visits its top_k two-layer networks."""

import numpy as np


def kernel(
    x: np.ndarray, w_router: np.ndarray, w_in: np.ndarray, w_out: np.ndarray, top_k: int
) -> np.ndarray:
    scores = x @ w_router
    chosen = np.argsort(-scores, axis=1)[:, :top_k]
    best = np.take_along_axis(scores, chosen, axis=1)
    gates = np.exp(best - best[:, :1])
    gates /= gates.sum(axis=1, keepdims=True)

    out = np.zeros_like(x)
    for expert in range(w_in.shape[0]):
        tokens, ranks = np.nonzero(chosen == expert)
        hidden = np.maximum(x[tokens] @ w_in[expert], 0.0)
        out[tokens] += gates[tokens, ranks][:, None] * (hidden @ w_out[expert])
    return out
