"""jacobi_1d in PyTorch: the views are taken once, and each step sums into its destination."""

import torch


def kernel(TSTEPS: int, A: torch.Tensor, B: torch.Tensor) -> None:
    sweeps = [(new[1:-1], old[:-2], old[1:-1], old[2:]) for old, new in ((A, B), (B, A))]
    weight = A.new_full((), 0.33333)
    for _t in range(1, TSTEPS):
        for inner, left, centre, right in sweeps:
            torch.add(left, centre, out=inner).add_(right).mul_(weight)
