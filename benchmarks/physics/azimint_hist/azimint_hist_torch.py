"""azimint_hist in PyTorch: each point's bin is computed once, by arithmetic, and serves both histograms."""

import torch


def kernel(data: torch.Tensor, radius: torch.Tensor, npt: int) -> torch.Tensor:
    low, high = radius.aminmax()
    margin = (low == high) / 2  # NumPy widens an empty range.
    low, high = low - margin, high + margin
    step = (high - low) / radius.new_full((), npt)
    edges = torch.arange(npt + 1, dtype=radius.dtype, device=radius.device) * step + low
    edges[-1] = torch.inf  # The last bin includes its upper edge.
    bins = (radius - low).div_(step).int().clamp_(max=npt - 1)
    # Rounding may have put a point that is close to an edge on its other side.
    below, above = radius < edges.index_select(0, bins), radius >= edges[1:].index_select(0, bins)
    bins += above.int() - below.int()
    return torch.bincount(bins, data, npt) / torch.bincount(bins, minlength=npt)
