"""cholesky in PyTorch: by columns, whose elements do not depend on each other as those of a row do."""

import torch


def kernel(A: torch.Tensor) -> None:
    for j in range(len(A)):
        column = A[j:, j].addmv_(A[j:, :j], A[j, :j], alpha=-1)
        column /= column[0].sqrt()
