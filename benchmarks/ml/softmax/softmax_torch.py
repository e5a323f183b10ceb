"""softmax in PyTorch: the operator finishes each row while it is in the cache."""

import torch


def kernel(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=-1)
