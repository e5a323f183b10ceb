"""syrk in PyTorch: each row of the triangle is one matrix-vector product."""

import torch


def kernel(alpha: float, beta: float, C: torch.Tensor, A: torch.Tensor) -> None:
    for i in range(len(C)):
        C[i, : i + 1].addmv_(A[: i + 1], A[i], beta=beta, alpha=alpha)
