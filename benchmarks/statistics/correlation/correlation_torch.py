"""correlation in PyTorch: the products of all columns are one matrix product."""

import torch


def kernel(M: int, float_n: float, data: torch.Tensor) -> torch.Tensor:
    data -= data.mean(dim=0)
    sigma = data.square().mean(dim=0).sqrt()
    data /= float_n**0.5 * sigma.masked_fill(sigma <= 0.1, 1.0)
    return (data.T @ data).fill_diagonal_(1.0)
