"""gramschmidt in PyTorch: each new direction leaves all later columns in one rank-one update."""

import torch


def kernel(A: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    N = A.shape[1]
    Q, R = torch.empty_like(A), A.new_zeros(N, N)
    for k in range(N):
        column, later = A[:, k], A[:, k + 1 :]
        length = torch.sqrt(column @ column, out=R[k, k])
        direction = torch.div(column, length, out=Q[:, k])
        later.addr_(direction, torch.mv(later.T, direction, out=R[k, k + 1 :]), alpha=-1)
    return Q, R
