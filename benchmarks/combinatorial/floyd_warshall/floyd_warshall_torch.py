"""floyd_warshall in PyTorch: one buffer serves every step, and the minimum is taken in place."""

import torch


def kernel(path: torch.Tensor) -> None:
    detour = torch.empty_like(path)
    for column, row in zip(path.split(1, dim=1), path, strict=True):
        torch.minimum(path, torch.add(column, row, out=detour), out=path)
