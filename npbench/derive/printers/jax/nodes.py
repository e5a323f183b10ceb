"""What the tuning for XLA adds to the nodes of the lowering to values."""

from dataclasses import dataclass

from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v


@dataclass(frozen=True)
class Helper(n.Expr):
    """A call of a function in `support.py`, or of one of JAX's. A string is an argument as it is printed."""

    name: str
    args: tuple[n.Expr | str, ...]


@dataclass(frozen=True)
class Table(n.Expr):
    """`value` as a function of some counters, each between a static start and stop. Only an `Entry` reads it."""

    counters: tuple[str, ...]
    ranges: tuple[tuple[n.Expr, n.Expr], ...]
    value: n.Expr


@dataclass(frozen=True)
class Counter(n.Expr):
    """In the value of a `Table`."""

    name: str


@dataclass(frozen=True)
class Entry(n.Expr):
    """The value that a variable's `Table` has for these counters."""

    table: n.Var
    counters: tuple[n.Expr, ...]


@dataclass(frozen=True)
class Unrolled(v.Loop):
    """JAX writes out its steps."""


@dataclass(frozen=True)
class Paired(v.Loop):
    """JAX makes two of its steps at a time."""


@dataclass(frozen=True)
class FusedLoop(v.Loop):
    """XLA compiles it to one function, with all that it contains."""


@dataclass(frozen=True)
class FusedRepeat(v.Repeat):
    """As `FusedLoop`."""
