"""mlp in PyTorch: each layer is one product that starts from its bias."""

import torch


def kernel(
    input: torch.Tensor,
    w1: torch.Tensor,
    b1: torch.Tensor,
    w2: torch.Tensor,
    b2: torch.Tensor,
    w3: torch.Tensor,
    b3: torch.Tensor,
) -> torch.Tensor:
    hidden1 = torch.addmm(b1, input, w1).relu_()
    hidden2 = torch.addmm(b2, hidden1, w2).relu_()
    return torch.addmm(b3, hidden2, w3).softmax(dim=-1)
