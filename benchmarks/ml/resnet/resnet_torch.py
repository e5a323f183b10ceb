"""resnet in PyTorch, on channels-last tensors, which the convolution operator takes as they are."""

import torch
from torch.nn import functional


def convolve(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    # As in the reference, the sums have the precision of `x` and are stored as float32.
    filters = weights.permute(3, 2, 0, 1).to(x.dtype)
    return torch.conv2d(x.permute(0, 3, 1, 2), filters).permute(0, 2, 3, 1).float()


def normalize(x: torch.Tensor) -> torch.Tensor:
    # Two means vectorise along the channels, which `torch.std` does not.
    centred = x - x.mean(dim=0)
    deviation = centred.square().mean(dim=0).sqrt_()
    return centred.div_(deviation.add_(1e-5).sqrt_())


def kernel(
    input: torch.Tensor, conv1: torch.Tensor, conv2: torch.Tensor, conv3: torch.Tensor
) -> torch.Tensor:
    padded = functional.pad(convolve(input, conv1).double(), (0, 0, 1, 1, 1, 1))
    A = normalize(padded).relu_()
    B = normalize(convolve(A, conv2)).relu_()
    return normalize(convolve(B, conv3)).add_(input).relu_()
