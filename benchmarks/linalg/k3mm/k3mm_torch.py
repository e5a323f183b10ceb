"""k3mm in PyTorch: `multi_dot` takes the products in their cheapest order."""

import torch


def kernel(A: torch.Tensor, B: torch.Tensor, C: torch.Tensor, D: torch.Tensor) -> torch.Tensor:
    return torch.linalg.multi_dot([A, B, C, D])
