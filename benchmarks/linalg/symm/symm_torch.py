"""symm in PyTorch: each row of the triangle acts on all columns at once."""

import torch


def kernel(alpha: float, beta: float, C: torch.Tensor, A: torch.Tensor, B: torch.Tensor) -> None:
    C *= beta
    for i in range(len(C)):
        C[:i].addr_(A[i, :i], B[i], alpha=alpha)
        C[i].addmv_(B[: i + 1].T, A[i, : i + 1], alpha=alpha)
