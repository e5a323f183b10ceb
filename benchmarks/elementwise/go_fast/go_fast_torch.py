"""go_fast in PyTorch: the loop over the diagonal is one operation on a view of it."""

import torch


def kernel(a: torch.Tensor) -> torch.Tensor:
    return a + a.diagonal().tanh().sum()
