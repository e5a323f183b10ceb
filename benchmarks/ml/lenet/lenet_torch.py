"""lenet in PyTorch, on channels-last tensors, which convolution and pooling take as they are."""

import torch


def stage(x: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    # Pooling first gives the same values and leaves a quarter of them to rectify.
    return torch.max_pool2d(torch.conv2d(x, weights.permute(3, 2, 0, 1), bias), 2).relu_()


def kernel(
    input: torch.Tensor,
    conv1: torch.Tensor,
    conv1bias: torch.Tensor,
    conv2: torch.Tensor,
    conv2bias: torch.Tensor,
    fc1w: torch.Tensor,
    fc1b: torch.Tensor,
    fc2w: torch.Tensor,
    fc2b: torch.Tensor,
    fc3w: torch.Tensor,
    fc3b: torch.Tensor,
    N: int,
    C_before_fc1: int,
) -> torch.Tensor:
    A = stage(input.permute(0, 3, 1, 2), conv1, conv1bias)
    B = stage(A, conv2, conv2bias)
    features = B.permute(0, 2, 3, 1).reshape(N, C_before_fc1)
    hidden1 = torch.addmm(fc1b, features, fc1w).relu_()
    hidden2 = torch.addmm(fc2b, hidden1, fc2w).relu_()
    return torch.addmm(fc3b, hidden2, fc3w)
