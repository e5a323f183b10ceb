"""jacobi_2d in PyTorch: the views are taken once, and each step sums into its destination."""

import torch


def kernel(TSTEPS: int, A: torch.Tensor, B: torch.Tensor) -> None:
    sweeps = [
        (new[1:-1, 1:-1], old[1:-1, 1:-1], old[:-2, 1:-1], old[2:, 1:-1], old[1:-1, :-2], old[1:-1, 2:])
        for old, new in ((A, B), (B, A))
    ]
    for _t in range(1, TSTEPS):
        for inner, centre, up, down, left, right in sweeps:
            torch.add(centre, up, out=inner).add_(down).add_(left).add_(right).mul_(0.2)
