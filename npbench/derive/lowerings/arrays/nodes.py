"""What the lowering adds to a program, and the tensors that it assumes.

A tensor is like NumPy's array, except that an element is a view of it, no stride is negative, a write may not overlap
what it reads, and a repeated index is written in any order. It lives on a device, where a Python number does not.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n


@dataclass(frozen=True)
class OnDevice(n.Type):
    """The type of a number that is held in a tensor without axes. Any other number is on the host, as in NumPy."""


@dataclass(frozen=True)
class Flip(n.Expr):
    """A new array with these axes reversed."""

    array: n.Expr
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Fetch(n.Expr):
    """A tensor without axes as a Python number. The host waits for it."""

    value: n.Expr


@dataclass(frozen=True)
class Lift(n.Expr):
    """A number on the host as a new tensor without axes."""

    value: n.Expr


@dataclass(frozen=True)
class Bits(n.Expr):
    """A view of integers as those of the same width and the other signedness."""

    array: n.Expr
    to: np.dtype[Any]


@dataclass(frozen=True)
class Scatter(n.Stmt):
    """`array[indices] = value` on the first axes, where the last value for a place wins or all are combined."""

    array: n.Expr
    indices: tuple[n.Expr, ...]
    value: n.Expr
    combine: str


def on_device(expr: n.Expr) -> bool:
    return expr.ndim > 0 or isinstance(expr.type, OnDevice)


def tensor_type(dtype: np.dtype[Any], like: n.Expr) -> n.Type:
    return OnDevice(dtype, like.shape)


def as_tensor(expr: build.E) -> build.E:
    """The same node, marked as a tensor."""
    return dataclasses.replace(expr, type=tensor_type(expr.dtype, expr))


def converted(expr: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    """A tensor of this dtype."""
    if not on_device(expr):
        return Lift(expr, type=OnDevice(dtype))
    return expr if expr.dtype == dtype else n.Map("astype", (expr,), (dtype,), type=tensor_type(dtype, expr))


def fetched(expr: n.Expr) -> n.Expr:
    """A number on the host."""
    return Fetch(expr, type=n.Type(expr.dtype, (), True)) if on_device(expr) else expr


def operation(op: str, *args: n.Expr, dtype: np.dtype[Any] | None = None) -> n.Expr:
    """A `Map` on operands that need no conversion, of which the first is a tensor."""
    shape = build.broadcast_shape(*(arg.shape for arg in args))
    return n.Map(op, args, (args[0].dtype,) * len(args), type=OnDevice(dtype or args[0].dtype, shape))
