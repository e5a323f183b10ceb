"""bicg in PyTorch: each block of rows is used twice while it is in the cache, so A is read once."""

import torch

BLOCK_BYTES = 4 * 2**20


def kernel(A: torch.Tensor, p: torch.Tensor, r: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    rows = len(A) if A.is_cuda else BLOCK_BYTES // p.nbytes + 1
    s, q = torch.zeros_like(p), torch.empty_like(r)
    for block, r_part, q_part in zip(A.split(rows), r.split(rows), q.split(rows), strict=True):
        torch.mv(block, p, out=q_part)
        s.addmv_(block.T, r_part)
    return s, q
