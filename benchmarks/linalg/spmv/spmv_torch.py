"""spmv in PyTorch: all products at once, then one sum for each row's segment of them."""

import torch


def kernel(A_row: torch.Tensor, A_col: torch.Tensor, A_val: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    return torch.segment_reduce(A_val * x[A_col.long()], "sum", offsets=A_row.long())
