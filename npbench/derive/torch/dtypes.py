"""NumPy's types as torch's. NumPy decides every result's type, and torch computes the values."""

import functools
from typing import Any

import numpy as np
import torch

from npbench.errors import Unsupported

_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
TO_TORCH = {np.dtype(name): getattr(torch, name) for name in _NAMES.split()}
TO_NUMPY = {value: key for key, value in TO_TORCH.items()}

# Torch stores and converts these, but has hardly any operator for them.
SIGNED_TWIN = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def to_torch(dtype: Any) -> torch.dtype:
    """The torch type for anything that NumPy takes as a dtype."""
    found = TO_TORCH.get(np.dtype(dtype))
    if found is None:
        raise Unsupported(f"torch has no tensors of {np.dtype(dtype)}")
    return found


def cast(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return tensor if tensor.dtype is dtype else tensor.to(dtype)


def bits(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory under a type that torch can move around."""
    twin = SIGNED_TWIN.get(tensor.dtype)
    return tensor if twin is None else tensor.view(twin)


def ordered(tensor: torch.Tensor) -> torch.Tensor:
    """Values that torch can compare, in the same order as those of `tensor`."""
    if tensor.dtype is torch.uint64:
        return tensor.view(torch.int64) ^ -(2**63)
    if tensor.dtype in SIGNED_TWIN:
        return tensor.to(torch.int64)
    return tensor.to(torch.uint8) if tensor.dtype is torch.bool else tensor


def unordered(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """The inverse of `ordered`."""
    return cast(tensor ^ -(2**63) if dtype is torch.uint64 else tensor, dtype)


def inexact(tensor: torch.Tensor) -> torch.Tensor:
    """Integers and truth values as float64, where torch would choose float32."""
    return tensor if tensor.is_floating_point() or tensor.is_complex() else tensor.to(torch.float64)


@functools.cache
def promote(*kinds: Any) -> torch.dtype:
    """The common type of torch types and of `int`, `float` and `complex`, which adapt to the others."""
    return to_torch(np.result_type(*(kind() if isinstance(kind, type) else TO_NUMPY[kind] for kind in kinds)))


def accumulator(dtype: torch.dtype) -> torch.dtype:
    """The type of a sum or product of `dtype`."""
    return {"b": torch.int64, "i": torch.int64, "u": torch.uint64}.get(TO_NUMPY[dtype].kind, dtype)
