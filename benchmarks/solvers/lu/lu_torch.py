"""lu in PyTorch, in Doolittle's order: a whole row of U, then a whole column of L, each by one product."""

import torch


def kernel(A: torch.Tensor) -> None:
    for k in range(len(A)):
        A[k, k:].addmv_(A[:k, k:].T, A[k, :k], alpha=-1)
        A[k + 1 :, k].addmv_(A[k + 1 :, :k], A[:k, k], alpha=-1).div_(A[k, k])
