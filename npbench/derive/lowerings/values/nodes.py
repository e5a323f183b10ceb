"""What the lowering to values adds to the core's nodes."""

from dataclasses import dataclass

from npbench.derive.core import nodes as n
from npbench.derive.core import walk


@dataclass(frozen=True)
class Update(n.Expr):
    """A new array: `part.array`, with `part` replaced as `Store` would replace it.

    `part` is an `Index` without `NewAxis`, a `Gather` or a `Compress`. `value` has the array's dtype, or is a Python
    number that fits it, and broadcasts to `part`.
    """

    part: n.Index | n.Gather | n.Compress
    value: n.Expr
    combine: str = ""


@dataclass(frozen=True)
class Window(n.Span):
    """`start:start + length` in bounds, for a traced `start` that is not negative and a static `length`."""

    length: n.Expr | None = None


@dataclass(frozen=True)
class Positions(n.Expr):
    """The indices of a vector's true elements, followed by any others up to its length. Only with `static_shapes`."""

    mask: n.Expr


@dataclass(frozen=True)
class Known(n.Var):
    """A variable, where it holds a static number."""


@dataclass(frozen=True)
class Length(n.Dim):
    """The length of an axis, where that is traced."""


@dataclass(frozen=True)
class Loop(n.For):
    """A loop in the graph. Its counter is traced, and its bounds may be. Its step is static."""

    #: The variables that the body assigns, and that a later iteration or later code reads. All have a value before.
    carried: tuple[n.Var, ...] = ()


@dataclass(frozen=True)
class Repeat(n.While):
    """A loop in the graph, which carries variables as `Loop` does."""

    carried: tuple[n.Var, ...] = ()


@dataclass(frozen=True)
class Branch(n.If):
    """A branch in the graph."""

    #: The variables that a side assigns and later code reads. Each has a value at the end of both sides.
    targets: tuple[n.Var, ...] = ()


def is_static(expr: n.Expr) -> bool:
    """Whether an expression of a lowered program is a number that plain Python computes, before the graph runs."""
    return all(
        not one.ndim and type(one) in (n.Const, Known, n.Dim, n.Map, n.Choose)
        for one in walk.find(expr, n.Expr)
    )


def moves(part: n.Index) -> bool:
    """Whether its place in the array is traced."""
    return not all(map(is_static, walk.find(part.items, n.Expr)))
