"""k2mm in PyTorch: the second product takes both scalings and accumulates into D."""

import torch


def kernel(
    alpha: float, beta: float, A: torch.Tensor, B: torch.Tensor, C: torch.Tensor, D: torch.Tensor
) -> None:
    D.addmm_(A @ B, C, beta=beta, alpha=alpha)
