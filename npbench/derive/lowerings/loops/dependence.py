"""Whether two iterations of a loop, or two statements, may touch the same memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Lookup, Sharing, written
from npbench.derive.core.sizes import Size, Symbol
from npbench.derive.lowerings.loops.drafts import Formula, Replacement, uses


@dataclass(frozen=True)
class Access:
    name: str
    #: None where it may be anywhere on the axis.
    positions: tuple[Size | None, ...]
    writes: bool = False


def elements(node: Any) -> list[n.Index]:
    return [one for one in walk.find(node, n.Index) if not one.ndim and isinstance(one.array, n.Var)]


def positions(element: n.Index) -> tuple[Size | None, ...]:
    return tuple(item.position for item in element.items if isinstance(item, n.At))


def only_indexed(body: n.Block) -> dict[str, int]:
    """The arrays that are mentioned once but for their elements, and how often those are."""
    mentions = Counter[str]()
    for node in walk.everything(body):
        if isinstance(node, n.Var | n.Dim | Formula):
            mentions.update(uses(node))
    indexed = Counter(one.array.name for one in elements(body) if isinstance(one.array, n.Var))
    return {name: count for name, count in indexed.items() if mentions[name] == count + 1}


def padded(body: n.Block) -> set[str]:
    """The arrays that may be larger than they need be: they are only ever indexed, and never from the end."""
    from_end = {
        name
        for one in elements(body)
        for name in walk.reads(one.array)
        if not all(map(_counts_up, one.items))
    }
    return only_indexed(body).keys() - from_end


def _counts_up(item: n.Item) -> bool:
    assert isinstance(item, n.At)
    return item.index.dtype.kind == "u" or (
        item.position is not None and item.position == item.index.type.value
    )


def shared_memory(function: n.Function, lookup: Lookup) -> dict[str, set[str]]:
    """For each variable that is written through, the others that may see it."""
    sharing, found = Sharing(function, lookup), dict[str, set[str]]()
    for statement in walk.find(function.body, n.Stmt):
        for name in written(statement, lookup):
            found.setdefault(name, set()).update(sharing.aliases([name], statement) - {name})
    return found


class Dependence:
    """For lowered statements. What cannot be proved apart is taken to meet."""

    def __init__(self, facts: Facts, shared: Mapping[str, set[str]], lookup: Lookup) -> None:
        self.facts, self.shared, self.lookup = facts, shared, lookup
        self._differs: dict[Size, bool] = {}
        self._accesses: dict[int, tuple[n.Stmt, set[Access]]] = {}

    def accesses(self, block: Iterable[n.Stmt]) -> set[Access]:
        found: set[Access] = set()
        for statement in block:
            if id(statement) not in self._accesses:
                inner = map(self.accesses, walk.blocks(statement))
                self._accesses[id(statement)] = statement, self._own(statement).union(*inner)
            found |= self._accesses[id(statement)][1]
        return found

    def _own(self, statement: n.Stmt) -> set[Access]:
        found, indexed = set(), None
        target = statement.target if isinstance(statement, n.Store) else None
        for node in walk.everything(walk.own_parts(statement)):
            if isinstance(node, n.Index) and not node.ndim and isinstance(node.array, n.Var):
                found.add(Access(node.array.name, positions(node), node is target))
                indexed = node.array
            elif isinstance(node, n.Var) and node.ndim:
                if node is not indexed:
                    found.add(
                        Access(node.name, (None,) * node.ndim, node.name in written(statement, self.lookup))
                    )
                indexed = None
        return found

    def pairs(self, first: Iterable[Access], second: set[Access]) -> list[tuple[Access, Access]]:
        """Those that may be to the same array, and of which one writes."""

        def seen(write: Access, other: Access) -> bool:
            return write.writes and (
                write.name == other.name or other.name in self.shared.get(write.name, ())
            )

        return [(a, b) for a in first for b in second if seen(a, b) or seen(b, a)]

    def carried(self, earlier: Iterable[Access], later: set[Access], var: n.Var, varying: set[str]) -> bool:
        """Whether an access may meet one that is made at a higher value of the loop's variable.

        `varying` has the variables that the loop's body assigns; an array among them belongs to one iteration.
        """
        pairs = [(a, b) for a, b in self.pairs(earlier, later) if a.name != b.name or a.name not in varying]
        symbol = None if var.type.value is None else var.type.value.atom
        if not pairs or not isinstance(symbol, Symbol) or symbol.name != var.name:
            return bool(pairs)
        higher = Size.of(Symbol(f"{symbol.name}'", Size.of(symbol) + 1, symbol.high))
        then = Replacement({symbol.name: higher, **{name: f"{name}'" for name in varying}})
        return not all(a.name == b.name and self._apart(a, b, then) for a, b in pairs)

    def may_meet(self, access: Access, others: set[Access], varying: set[str]) -> bool:
        """Whether it may meet one of the others, whatever values the variables in `varying` have at either time."""
        then = Replacement({name: f"{name}'" for name in varying})
        return not all(a.name == b.name and self._apart(a, b, then) for a, b in self.pairs([access], others))

    def _apart(self, a: Access, b: Access, then: Replacement) -> bool:
        known = [
            (p, q) for p, q in zip(a.positions, b.positions, strict=True) if p is not None and q is not None
        ]
        return any(self._nonzero(then.size(q) - p) for p, q in known)

    def _nonzero(self, size: Size) -> bool:
        if size not in self._differs:
            self._differs[size] = self.facts.at_most(1, size) or self.facts.at_most(size, -1)
        return self._differs[size]
