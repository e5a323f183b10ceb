"""fdtd_2d in PyTorch: every term is added in place with its factor, so there is no temporary."""

import torch


def kernel(TMAX: int, ex: torch.Tensor, ey: torch.Tensor, hz: torch.Tensor, _fict_: torch.Tensor) -> None:
    for t in range(TMAX):
        ey[0] = _fict_[t]
        ey[1:].sub_(hz[1:], alpha=0.5).add_(hz[:-1], alpha=0.5)
        ex[:, 1:].sub_(hz[:, 1:], alpha=0.5).add_(hz[:, :-1], alpha=0.5)
        inner = hz[:-1, :-1]
        inner.sub_(ex[:-1, 1:], alpha=0.7).add_(ex[:-1, :-1], alpha=0.7)
        inner.sub_(ey[1:, :-1], alpha=0.7).add_(ey[:-1, :-1], alpha=0.7)
