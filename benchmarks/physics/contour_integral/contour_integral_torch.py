"""contour_integral in PyTorch: all points form one batch, and the sums over them are matrix products."""

import torch


def kernel(
    NR: int, NM: int, slab_per_bc: int, Ham: torch.Tensor, int_pts: torch.Tensor, Y: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    exponents = slab_per_bc / 2 - torch.arange(slab_per_bc + 1, dtype=torch.float64, device=Ham.device)
    T = torch.tensordot(int_pts[:, None] ** exponents, Ham[: slab_per_bc + 1], dims=1)
    X = torch.linalg.inv(T) if NR == NM else torch.linalg.solve(T, Y[None])
    sign = torch.where(int_pts.abs() < 1.0, -1, 1)
    # The solutions are column-major, so their transposes flatten without a copy.
    P0, P1 = torch.tensordot(torch.stack([sign, sign * int_pts]), X.mT, dims=1).mT
    return P0, P1
