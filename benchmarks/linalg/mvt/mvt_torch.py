"""mvt in PyTorch: each block of rows is used twice while it is in the cache, so A is read once."""

import torch

BLOCK_BYTES = 4 * 2**20


def kernel(x1: torch.Tensor, x2: torch.Tensor, y_1: torch.Tensor, y_2: torch.Tensor, A: torch.Tensor) -> None:
    rows = len(A) if A.is_cuda else BLOCK_BYTES // y_1.nbytes + 1
    for block, x1_part, y_2_part in zip(A.split(rows), x1.split(rows), y_2.split(rows), strict=True):
        x1_part.addmv_(block, y_1)
        x2.addmv_(block.T, y_2_part)
