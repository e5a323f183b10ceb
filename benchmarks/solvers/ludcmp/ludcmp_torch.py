"""ludcmp in PyTorch: Doolittle's order and substitution by columns, so that every step updates a vector."""

import torch


def kernel(A: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    y = b.clone()
    for k in range(len(A)):
        A[k, k:].addmv_(A[:k, k:].T, A[k, :k], alpha=-1)
        column = A[k + 1 :, k].addmv_(A[k + 1 :, :k], A[:k, k], alpha=-1).div_(A[k, k])
        y[k + 1 :].addcmul_(column, y[k], value=-1)
    x = y.clone()
    for k in reversed(range(len(A))):
        x[:k].addcmul_(A[:k, k], x[k].div_(A[k, k]), value=-1)
    return x, y
