"""gemver in PyTorch: three BLAS calls in place, the first for both outer products."""

import torch


def kernel(
    alpha: float,
    beta: float,
    A: torch.Tensor,
    u1: torch.Tensor,
    v1: torch.Tensor,
    u2: torch.Tensor,
    v2: torch.Tensor,
    w: torch.Tensor,
    x: torch.Tensor,
    y: torch.Tensor,
    z: torch.Tensor,
) -> None:
    A.addmm_(torch.stack([u1, u2], dim=1), torch.stack([v1, v2]))
    x.addmv_(A.T, y, alpha=beta).add_(z)
    w.addmv_(A, x, alpha=alpha)
