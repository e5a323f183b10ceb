"""What the passes use among themselves, and take out again at the end: nodes, names and ways to rewrite sizes."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from npbench.derive.core import build, sizes, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Apply, Atom, Extent, Size, Symbol

T = TypeVar("T")
#: A draft name is a stem, a mark and a number. The stem is the user's name for the value, or only a hint.
USERS, HINTED = "#", "@"


@dataclass(frozen=True)
class Formula(n.Expr):
    """An integer that stays a size for as long as loops are merged and shifted."""

    size: Size


@dataclass(frozen=True)
class Buffer(n.Allocate):
    """An array that the lowering allocates and then fills completely."""


@dataclass(frozen=True)
class Axis(n.For):
    """A loop over an axis of an array statement. One that is `ordered` is never merged with another."""

    ordered: bool = False
    #: Whether it is one of a reduction's loops.
    reduces: bool = False
    #: Whether its steps add to one array, and are so many that threads should share them.
    in_parts: bool = False

    @property
    def symbol(self) -> Size:
        assert self.var.type.value is not None
        return self.var.type.value

    @property
    def length(self) -> Size:
        assert isinstance(self.start, Formula) and isinstance(self.stop, Formula)
        return self.stop.size - self.start.size


@dataclass(frozen=True)
class Return(n.Stmt):
    """The function's results as its last statement."""

    values: tuple[n.Expr, ...]


class Drafts:
    """Hands out draft names."""

    def __init__(self, temporaries: frozenset[str]) -> None:
        self._temporaries = temporaries
        self._numbers = itertools.count()

    def new(self, hint: str) -> str:
        return f"{stem(hint)}{HINTED}{next(self._numbers)}"

    def version(self, name: str) -> str:
        """For one of the values that a variable has."""
        return self.new(name) if name in self._temporaries else f"{name}{USERS}{next(self._numbers)}"


def stem(name: str) -> str:
    return name.replace(USERS, HINTED).partition(HINTED)[0]


def formula(size: Size | int) -> Formula:
    return Formula(Size.of(size), type=n.Type(build.INT, (), True, Size.of(size)))


def at(position: Size) -> n.At:
    return n.At(formula(position), position)


def uses(node: Any) -> set[str]:
    """The variables that printed code would mention."""
    found = set()
    for one in walk.everything(node):
        if isinstance(one, n.Var | n.Dim):
            found.add(one.name)
        elif isinstance(one, Formula):
            found |= {leaf.name for leaf in one.size.leaves()}
    return found


def with_blocks(statement: T, change: Callable[[n.Block], n.Block]) -> T:
    parts = {
        name: change(getattr(statement, name)) for name in ("body", "orelse") if hasattr(statement, name)
    }
    return dataclasses.replace(statement, **parts) if parts else statement  # type: ignore[type-var]


def jumps(block: n.Block) -> list[n.Stmt]:
    """The breaks and continues that leave a block."""
    found: list[n.Stmt] = []
    for statement in block:
        if isinstance(statement, n.Break | n.Continue):
            found.append(statement)
        elif isinstance(statement, n.If):
            found += jumps(statement.body + statement.orelse)
    return found


class Replacement:
    """Puts another name in the place of a variable, a view in that of an array, or a size in that of an integer."""

    def __init__(self, values: Mapping[str, str | Size | n.Expr]) -> None:
        self.values = values
        self._known: dict[Size, Size] = {}

    def __call__(self, node: T) -> T:
        return walk.rewrite(node, self._rule) if self.values else node

    def size(self, size: Size) -> Size:
        if size.is_constant or size.names.isdisjoint(self.values):
            return size
        if size not in self._known:
            terms = (sizes.product(map(self._atom, factors)) * c for factors, c in size.terms.items())
            self._known[size] = sum(terms, ZERO)
        return self._known[size]

    def type(self, old: n.Type) -> n.Type:
        shape, value = tuple(map(self.size, old.shape)), self._optional(old.value)
        return old if (shape, value) == (old.shape, old.value) else n.Type(old.dtype, shape, old.weak, value)

    def _optional(self, size: Size | None) -> Size | None:
        return None if size is None else self.size(size)

    def _atom(self, atom: Atom) -> Size:
        if isinstance(atom, Apply):
            return sizes.apply(atom.op, self.size(atom.left), self.size(atom.right))
        new = self.values.get(atom.name, atom.name)
        if isinstance(atom, Extent):
            return new.shape[atom.axis] if isinstance(new, n.Expr) else Size.of(Extent(str(new), atom.axis))
        if isinstance(new, Size):
            return new
        return Size.of(Symbol(str(new), self._optional(atom.low), self._optional(atom.high)))

    def _item(self, item: n.Item) -> n.Item:
        if isinstance(item, n.At):
            return n.At(item.index, self._optional(item.position))
        if isinstance(item, n.Span):
            return dataclasses.replace(item, first=self.size(item.first), stride=self.size(item.stride))
        return item

    def _rule(self, node: Any) -> Any:
        if not isinstance(node, n.Expr):
            return None
        if isinstance(node, Formula):
            return formula(self.size(node.size))
        changes: dict[str, Any] = {}
        if isinstance(node, n.Var | n.Dim) and (new := self.values.get(node.name)) is not None:
            if isinstance(new, n.Expr):
                return new if isinstance(node, n.Var) else formula(new.shape[node.axis])
            if isinstance(new, Size):
                return formula(new)
            changes["name"] = new
        if isinstance(node, n.Index):
            changes["items"] = tuple(map(self._item, node.items))
        if (kind := self.type(node.type)) is not node.type:
            changes["type"] = kind
        return dataclasses.replace(node, **changes) if changes else None


def divides(size: Size) -> bool:
    """Whether it divides by what may be zero."""
    return any(
        (atom.op in ("floor_divide", "remainder") and not atom.right.is_constant)
        or divides(atom.left)
        or divides(atom.right)
        for atom in size.atoms()
        if isinstance(atom, Apply)
    )
