"""conv2d_bias in PyTorch. The permutations copy nothing: they present the data as channels-last tensors."""

import torch


def kernel(input: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.conv2d(input.permute(0, 3, 1, 2), weights.permute(3, 2, 0, 1), bias).permute(0, 2, 3, 1)
