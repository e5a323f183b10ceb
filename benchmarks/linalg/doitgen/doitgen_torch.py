"""doitgen in PyTorch: all fibres form the rows of one matrix product."""

import torch


def kernel(NR: int, NQ: int, NP: int, A: torch.Tensor, C4: torch.Tensor) -> None:
    A.copy_(A @ C4)
