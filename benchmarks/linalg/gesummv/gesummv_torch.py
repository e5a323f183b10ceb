"""gesummv in PyTorch: the scalars multiply the vectors, so no matrix is copied."""

import torch


def kernel(alpha: float, beta: float, A: torch.Tensor, B: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    return (B @ x).addmv_(A, x, beta=beta, alpha=alpha)
