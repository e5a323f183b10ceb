"""The statements that DaCe's passes add to the program, and what the passes share."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.nodes import Independent

T = TypeVar("T")
ZERO, ONE = build.const(0), build.const(1)


@dataclass(frozen=True)
class Mapped(n.Stmt):
    """A `dace.map`. Its body is a scope: what is first assigned in it belongs to one iteration.

    Only a `Raise` leaves it early, and only if it is `Sequential`.
    """

    targets: tuple[n.Var, ...]
    ranges: tuple[tuple[n.Expr, n.Expr], ...]
    body: n.Block
    #: A member of `dace.ScheduleType`.
    schedule: str


@dataclass(frozen=True)
class Scope(n.For):
    """A loop of one iteration. As a map, it makes a symbol of a number, and arrays can be declared with that length."""


@dataclass(frozen=True)
class Declare(n.Stmt):
    """A variable's memory: an array of these lengths, or a number."""

    target: n.Var
    lengths: tuple[n.Expr, ...] = ()


@dataclass(frozen=True)
class OnStack(Declare):
    """A short array that the C++ compiler may keep in registers."""


@dataclass(frozen=True)
class Point(n.Assign):
    """Makes a variable name another's array, which has these lengths. What is left of these become references."""

    lengths: tuple[n.Expr, ...] = ()


@dataclass(frozen=True)
class Room(n.Expr):
    """A length that the file guesses. If it is too small, the file raises the guess and runs the program again."""

    key: str


@dataclass(frozen=True)
class Outgrown(n.Raise):
    """The `Room` whose key is the message is too small."""


class Variables(walk.Names):
    """Hands out new variables, and remembers the name that each should be printed with if that can be."""

    def __init__(self, taken: Iterable[str], temporaries: Iterable[str]) -> None:
        super().__init__(taken)
        self.wishes = {name: re.sub(r"_\d+$", "", name) for name in temporaries}

    def wish(self, name: str) -> str:
        return self.wishes.get(name, name)

    def var(self, wish: str, dtype: np.dtype[Any] = build.INT, like: n.Expr | None = None) -> n.Var:
        wish = self.wish(wish)
        name = self.new(wish)
        self.wishes[name] = wish
        return n.Var(name, type=n.Type(dtype) if like is None else n.Type(like.dtype, like.shape))


def renamed(node: T, names: Mapping[str, str]) -> T:
    def rule(one: Any) -> Any:
        wanted = isinstance(one, n.Var | n.Dim) and one.name in names
        return dataclasses.replace(one, name=names[one.name]) if wanted else None

    return walk.rewrite(node, rule)


def each_block(statement: T, change: Callable[[n.Block], Sequence[n.Stmt]]) -> T:
    names = [name for name in ("body", "orelse") if hasattr(statement, name)]
    blocks = {name: tuple(change(getattr(statement, name))) for name in names}
    return dataclasses.replace(statement, **blocks) if blocks else statement  # type: ignore[type-var]


def used(node: Any) -> set[str]:
    return walk.mentions(node, in_sizes=False)


def integers(op: str, *args: n.Expr) -> n.Expr:
    return build.python(
        op, *(build.retyped(build.cast(arg, build.INT, arg.type.weak), weak=True) for arg in args)
    )


def element(array: n.Var, *indices: n.Expr) -> n.Expr:
    return n.Index(array, tuple(map(n.At, indices)), type=n.Type(array.dtype))


def sweep(
    variables: Variables,
    lengths: Sequence[n.Expr],
    body: Callable[[Sequence[n.Expr]], n.Stmt],
    threads: bool = False,
) -> n.Stmt:
    """A nest of independent loops over a shape."""
    counters = [variables.var("ijk"[min(axis, 2)]) for axis in range(len(lengths))]
    statement = body(counters)
    for axis, counter in reversed(list(enumerate(counters))):
        statement = Independent(counter, ZERO, lengths[axis], ONE, (statement,), threads=threads and not axis)
    return statement


def jumps_out(node: n.Stmt | Sequence[n.Stmt]) -> bool:
    """Whether there is a `break` or a `continue` of a loop further out."""
    if isinstance(node, n.Stmt):
        return isinstance(node, n.Break | n.Continue) or (
            isinstance(node, n.If) and jumps_out(node.body + node.orelse)
        )
    return any(map(jumps_out, node))
