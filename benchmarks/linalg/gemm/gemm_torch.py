"""gemm in PyTorch: one BLAS call scales, multiplies and adds, with no temporary."""

import torch


def kernel(alpha: float, beta: float, C: torch.Tensor, A: torch.Tensor, B: torch.Tensor) -> None:
    C.addmm_(A, B, beta=beta, alpha=alpha)
