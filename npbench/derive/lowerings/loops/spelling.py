"""Sizes as expressions, in terms of the variables that already hold them: `N - 1` and not `x.shape[0] - 1`."""

import functools
from collections.abc import Iterator
from typing import Any, TypeAlias

from npbench.derive.core import build, sizes, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ZERO, Apply, Atom, Extent, Size, Symbol
from npbench.derive.lowerings.loops.drafts import Drafts, Formula, divides, with_blocks

# For a size without its constant term, a shorter one that is equal.
_Known: TypeAlias = dict[Size, Size]
# A longer formula gets a variable of its own.
_LONGEST = 30
_from_size = functools.lru_cache(4096)(build.from_size)


class Spelling:
    def __init__(self, facts: Facts, drafts: Drafts) -> None:
        self.facts, self.drafts = facts, drafts

    def block(self, block: n.Block, outer: _Known) -> n.Block:
        known, new = dict(outer), list[n.Stmt]()
        for statement in block:
            changing = walk.assigned(statement)
            if walk.blocks(statement):
                _forget(known, changing)
            for size in _long_parts(statement):
                if changing.isdisjoint(size.names) and len(str(short := self._short(size, known))) > _LONGEST:
                    var = build.retyped(build.integer(self.drafts.new("extent")), value=size)
                    new.append(n.Assign(var, _from_size(short), place=statement.place))
                    self._learn(known, size, Symbol(var.name))
            new.append(self._statement(statement, known))
            _forget(known, changing)
            if isinstance(statement, n.Assign):
                self._assigned(known, statement.target, statement.value)
        return tuple(new)

    def _statement(self, statement: n.Stmt, known: _Known) -> n.Stmt:
        def rule(node: Any) -> Any:
            if isinstance(node, Formula):
                return build.retyped(_from_size(self._short(node.size, known)), value=node.size)
            return None

        head = walk.map_parts(
            statement, lambda part: part if isinstance(part, n.Stmt) else walk.rewrite(part, rule)
        )
        return with_blocks(head, lambda inner: self.block(inner, known))

    def _assigned(self, known: _Known, target: n.Var, value: n.Expr) -> None:
        size = value.type.value
        if size is not None and target.dtype == build.INT and not isinstance(size.atom, Symbol):
            # A loop's counter should stay in sight, for compilers as for people.
            if not any(isinstance(leaf, Symbol) and leaf.low is not None for leaf in size.leaves()):
                self._learn(known, size, Symbol(target.name))
        for axis, length in enumerate(value.shape):
            if len(str(self._short(length, known))) > _LONGEST:
                self._learn(known, length, Extent(target.name, axis))

    def _learn(self, known: _Known, size: Size, holder: Symbol | Extent) -> None:
        size = self.facts.canonical(size)
        if not size.is_constant and holder.name not in size.names:
            known.setdefault(size - size.offset, Size.of(holder) - size.offset)

    def _short(self, size: Size, known: _Known) -> Size:
        if size.is_constant or not known:
            return size
        whole = self.facts.canonical(size)
        if (found := known.get(whole - whole.offset)) is not None:
            if len(str(found + whole.offset)) <= len(str(size)):
                return found + whole.offset

        def part(atom: Atom) -> Size:
            if (found := known.get(self.facts.canonical(Size.of(atom)))) is not None and found.atom:
                return found
            if isinstance(atom, Apply):
                return sizes.apply(atom.op, self._short(atom.left, known), self._short(atom.right, known))
            return Size.of(atom)

        return sum((sizes.product(map(part, factors)) * c for factors, c in size.terms.items()), ZERO)


def _forget(known: _Known, names: set[str]) -> None:
    for size, short in list(known.items()):
        if not (names.isdisjoint(size.names) and names.isdisjoint(short.names)):
            del known[size]


def _long_parts(statement: n.Stmt) -> Iterator[Size]:
    """The operations in the sizes that a statement is sure to compute, if its loops run. Inner ones come first."""

    def parts(size: Size) -> Iterator[Size]:
        for atom in size.atoms():
            if isinstance(atom, Apply):
                yield from (*parts(atom.left), *parts(atom.right))
                yield from [Size.of(atom)] * (not divides(Size.of(atom)))

    for one in walk.find(walk.own_parts(statement), Formula):
        yield from parts(one.size)
    for inner in statement.body if isinstance(statement, n.For) else ():
        yield from _long_parts(inner)
