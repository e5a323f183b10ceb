"""covariance in PyTorch: the products of all columns are one matrix product."""

import torch


def kernel(M: int, float_n: float, data: torch.Tensor) -> torch.Tensor:
    data -= data.mean(dim=0)
    return (data.T @ data).div_(float_n - 1.0)
