"""nussinov in PyTorch: by diagonals, whose cells depend only on earlier diagonals."""

import torch


def kernel(N: int, seq: torch.Tensor) -> torch.Tensor:
    T = torch.zeros((N, N), dtype=torch.int32, device=seq.device)
    # Neighbours never pair, so the first diagonal above the main one stays zero.
    for d in range(2, N):
        # Row i holds T[i, k] and T[k + 1, i + d] for k from i to i + d - 1; the two ends skip one base.
        left = T.as_strided((N - d, d), (N + 1, 1))
        right = T.as_strided((N - d, d), (N + 1, N), N + d)
        paired = T.diagonal(d - 2)[1:-1] + (seq[:-d] + seq[d:] == 3)
        torch.maximum((left + right).amax(dim=1), paired, out=T.diagonal(d))
    return T
