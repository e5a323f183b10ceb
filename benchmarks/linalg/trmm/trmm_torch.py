"""trmm in PyTorch: each row is one product with the rows below it, which are still unchanged."""

import torch


def kernel(alpha: float, A: torch.Tensor, B: torch.Tensor) -> None:
    for i in range(len(B) - 1):
        B[i].addmv_(B[i + 1 :].T, A[i + 1 :, i])
    B *= alpha
