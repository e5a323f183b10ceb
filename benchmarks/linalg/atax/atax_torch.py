"""atax in PyTorch: each block of rows is used twice while it is in the cache, so A is read once."""

import torch

BLOCK_BYTES = 4 * 2**20


def kernel(A: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    rows = len(A) if A.is_cuda else BLOCK_BYTES // x.nbytes + 1
    y = torch.zeros_like(x)
    for block in A.split(rows):
        y.addmv_(block.T, block @ x)
    return y
