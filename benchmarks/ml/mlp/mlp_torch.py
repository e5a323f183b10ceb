"""mlp in PyTorch: three affine layers, shaped so that each thread streams its own rows of the weights."""

import math

import torch


def layer(x: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    # With so few inputs, the time goes into reading the weights.
    parts = 1 if x.is_cuda else math.gcd(len(weights), torch.get_num_threads())
    if parts == 1:
        return torch.addmm(bias, x, weights)
    partial = x.unflatten(1, (parts, -1)).transpose(0, 1) @ weights.unflatten(0, (parts, -1))
    return partial.sum(dim=0).add_(bias)


def kernel(
    input: torch.Tensor,
    w1: torch.Tensor,
    b1: torch.Tensor,
    w2: torch.Tensor,
    b2: torch.Tensor,
    w3: torch.Tensor,
    b3: torch.Tensor,
) -> torch.Tensor:
    hidden1 = layer(input, w1, b1).relu_()
    hidden2 = layer(hidden1, w2, b2).relu_()
    return layer(hidden2, w3, b3).softmax(dim=-1)
