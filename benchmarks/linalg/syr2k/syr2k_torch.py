"""syr2k in PyTorch: with the factors side by side, each row of the triangle is one matrix-vector product."""

import torch


def kernel(alpha: float, beta: float, C: torch.Tensor, A: torch.Tensor, B: torch.Tensor) -> None:
    left, right = torch.hstack([A, B]), torch.hstack([B, A])
    for i in range(len(C)):
        C[i, : i + 1].addmv_(left[: i + 1], right[i], beta=beta, alpha=alpha)
