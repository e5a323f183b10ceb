"""A transposed copy of a matrix, for a nest that goes down its columns many times.

Either the nest works on the copy alone, which is copied back; or it writes to both, and reads whichever lies better.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.drafts import Buffer, formula, stem, uses, with_blocks
from npbench.derive.lowerings.loops.nests import Nests

# Even rows this short keep a loop down the columns from using vectors.
SHORTEST_ROW = 2
# How many elements have to be read the wrong way round for each that is copied.
LEAST_REUSE = 4


class _Use(NamedTuple):
    element: n.Index
    writes: bool
    #: The axis along which the nearest loop moves it, if only one.
    axis: int | None
    times: int


def transposed(nests: Nests) -> n.Block:
    def rule(loop: n.For) -> list[n.Stmt] | None:
        every = list(_uses(nests, loop, "", 1))
        before, after = list[n.Stmt](), list[n.Stmt]()
        for array in dict.fromkeys(use.element.array for use in every if use.axis == 0):
            assert isinstance(array, n.Var)
            own = [use for use in every if use.element.array == array]
            keeps_both = _choice(nests, array, own)
            if keeps_both is None or not _may_copy(nests, array, loop):
                continue
            is_written = any(use.writes for use in own)
            if is_written and not keeps_both and nests.may_stop(loop):
                continue
            copy = nests.writer.temporary(f"{stem(array.name)}_columns", array.dtype, array.shape[::-1])
            buffer = Buffer(tuple(map(formula, copy.shape)), None, type=copy.type)
            before += [n.Assign(copy, buffer, place=loop.place), *_copied(nests, copy, array)]
            after += _copied(nests, array, copy) if is_written and not keeps_both else []
            [loop] = _redirected(loop, "", array, copy, keeps_both)  # type: ignore[assignment]
        return [*before, loop, *after] if before else None

    return nests.rewritten(nests.function.body, rule)


def _uses(nests: Nests, statement: n.Stmt, moving: str, times: int) -> Iterator[_Use]:
    for one in elements(walk.own_parts(statement)):
        if len(one.items) == 2:
            yield _Use(one, one is getattr(statement, "target", None), _axis(one, moving), times)
    moving = statement.var.name if isinstance(statement, n.For) else moving
    for inner in (one for block in walk.blocks(statement) for one in block):
        yield from _uses(nests, inner, moving, times * nests.trips(statement))


def _axis(element: n.Index, moving: str) -> int | None:
    found = [axis for axis, item in enumerate(element.items) if moving in uses(item)]
    return found[0] if len(found) == 1 else None


def _choice(nests: Nests, array: n.Var, own: list[_Use]) -> bool | None:
    """Whether to keep both, or None if a copy would not pay. The costs count elements that are out of line."""
    example = nests.example
    if example.stride(array, 0) < SHORTEST_ROW * example.stride(array, 1):
        return None
    now, alone = (sum(use.times for use in own if use.axis == axis) for axis in (0, 1))
    both = sum(use.times for use in own if use.writes)
    copying = LEAST_REUSE * example.count(array.shape)
    return None if 2 * min(alone, both) + copying > now else both < alone


def _may_copy(nests: Nests, array: n.Var, loop: n.For) -> bool:
    """Whether the nest knows this memory only as elements of this variable."""
    own = [one for one in elements(loop) if one.array == array]
    if len(own) != sum(var == array for var in walk.find(loop, n.Var)):
        return False
    if not walk.assigned(loop).isdisjoint(walk.mentions(array)):
        return False
    if any(array.name in walk.reads(one.items) for one in own):
        return False
    accesses = nests.dependence.accesses([loop])
    pairs = nests.dependence.pairs((one for one in accesses if one.name == array.name), accesses)
    return all(a.name == b.name for a, b in pairs)


def _copied(nests: Nests, target: n.Var, source: n.Var) -> list[n.Stmt]:
    writer = nests.writer
    index = writer.counters(target.shape)
    return writer.nest(index, [n.Store(writer.element(target, index), writer.element(source, index[::-1]))])


def _redirected(statement: n.Stmt, moving: str, array: n.Var, copy: n.Var, keeps_both: bool) -> list[n.Stmt]:
    def in_copy(element: n.Index) -> n.Index:
        return n.Index(copy, element.items[::-1], type=element.type)

    def rule(node: Any) -> n.Index | None:
        is_own = isinstance(node, n.Index) and node.array == array
        return in_copy(node) if is_own and (not keeps_both or _axis(node, moving) == 0) else None

    head = walk.map_parts(
        statement, lambda part: part if isinstance(part, n.Stmt) else walk.rewrite(part, rule)
    )
    if keeps_both and isinstance(statement, n.Store) and isinstance(head, n.Store):
        if isinstance(target := statement.target, n.Index) and target.array == array:
            twin = dataclasses.replace(head, target=in_copy(target), value=target)
            return [dataclasses.replace(head, target=target), twin]
    inner = statement.var.name if isinstance(statement, n.For) else moving
    return [
        with_blocks(
            head,
            lambda block: tuple(
                new for one in block for new in _redirected(one, inner, array, copy, keeps_both)
            ),
        )
    ]
