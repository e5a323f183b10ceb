"""seidel_2d in PyTorch: by wavefronts. Points with the same 2i + j do not depend on each other."""

import torch


def kernel(TSTEPS: int, N: int, A: torch.Tensor) -> None:
    grid = A.contiguous()
    fronts = []
    for front in range(3, 3 * (N - 2) + 1):
        first, last = max(1, (front - N + 3) // 2), min(N - 2, (front - 1) // 2)
        corner = grid.storage_offset() + (first - 1) * N + front - 2 * first - 1
        windows = grid.as_strided((last - first + 1, 3, 3), (N - 2, N, 1), corner)
        fronts.append((windows, windows[:, 1, 1]))
    for _t in range(1, TSTEPS):
        for windows, centres in fronts:
            torch.div(windows.sum(dim=(1, 2)), 9.0, out=centres)
    A.copy_(grid)
