"""Taking several steps of an outer loop at once, for one load and store of the row that they all add to.

`for k: for j: c[j] += b[k, j]` becomes `c[j] = c[j] + b[k, j] + b[k + 1, j] + …`. The order of the updates stays.
"""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import cost
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.drafts import Axis, Replacement, formula
from npbench.derive.lowerings.loops.nests import (
    Nests,
    access,
    bounds,
    has_fixed_range,
    is_innermost,
    value_of,
)

# How many rows are added at a time, and the most that the work on one element may cost, in additions.
_TOGETHER, _CHEAP = 4, 8
# A shorter row gains nothing by it, and copies of more statements would be hard to read.
SHORTEST, _MOST_STATEMENTS = 24, 12


def jammed(nests: Nests) -> n.Block:
    def rule(outer: n.For) -> list[n.Stmt] | None:
        trips = nests.trips(outer)
        if trips < 2 or not (ends := bounds(outer)) or not _is_simple(outer):
            return None
        if isinstance(outer, Axis) and outer.ordered and not outer.reduces:
            return None
        changing = {outer.var.name, *(one.target.name for one in walk.find(outer, n.Assign))}
        rows = {
            target: loops
            for target, loops in _updates(outer.body, ())
            if changing.isdisjoint(walk.mentions(target))
        }
        if not rows or not all(_is_row(nests, *one, outer) for one in rows.items()):
            return None
        others = nests.dependence.accesses(outer.body) - {
            access(one, way) for one in rows for way in (False, True)
        }
        if nests.dependence.carried(others, others, outer.var, walk.assigned(outer.body)):
            return None
        count = trips if trips <= _TOGETHER + 1 else _TOGETHER
        return _jammed(nests, outer, *ends, count, set(rows)) if nests.is_closed(outer) else None

    return nests.rewritten(nests.function.body, rule)


def _is_simple(outer: n.For) -> bool:
    """Whether it holds only a few cheap statements on numbers, and loops that are the same in each step."""
    statements = [one for one in walk.find(outer.body, n.Stmt) if not isinstance(one, n.Comment)]
    loops = [one for one in statements if isinstance(one, n.For)]
    plain = [one for one in statements if isinstance(one, n.Assign | n.Store) and not one.target.ndim]
    if len(statements) > min(len(loops) + len(plain), _MOST_STATEMENTS) or any(walk.find(outer, n.Invoke)):
        return False
    work = sum(map(cost, walk.find([one.body for one in loops if is_innermost(one)], n.Map)))
    return work <= _CHEAP and all(has_fixed_range(one, walk.assigned(outer)) for one in (outer, *loops))


def _updates(block: n.Block, loops: tuple[n.For, ...]) -> Iterator[tuple[n.Expr, tuple[n.For, ...]]]:
    """The elements in statements such as `c[j] += …`, each with the loops around it."""
    for one in block:
        match one:
            case n.For():
                yield from _updates(one.body, (*loops, one))
            case n.Store(target, n.Map(args=(old, _))) if old == target:
                yield target, loops


def _is_row(nests: Nests, target: n.Expr, loops: tuple[n.For, ...], outer: n.For) -> bool:
    """Whether each step updates each element of a long row once, and nothing else reads that."""
    if len(loops) not in (1, 2) or nests.trips(loops[-1]) < SHORTEST or elements(outer).count(target) != 2:  # type: ignore[arg-type]
        return False
    own = {access(target, writes=True)}
    return nests.is_alone(target, outer) and not any(
        nests.dependence.carried(own, own, loop.var, walk.assigned(outer) - {loop.var.name}) for loop in loops
    )


def _jammed(
    nests: Nests, outer: n.For, start: Size, stop: Size, count: int, rows: set[n.Expr]
) -> list[n.Stmt]:
    numbers, copies = sorted({one.target.name for one in walk.find(outer, n.Assign)}), []
    var = build.integer(outer.var.name, start, stop - count)
    for offset in range(count):
        own = {name: nests.writer.drafts.new(name) for name in numbers}
        copies.append(Replacement({**own, outer.var.name: value_of(var) + offset})(outer.body))
    facts = nests.writer.facts
    rest = stop - facts.apply("remainder", facts.apply("max", stop - start, ZERO), Size.of(count))
    ends = outer.start, formula(stop - count + 1), build.const(count)
    many = n.For(var, *ends, _together(copies, rows), place=outer.place)
    return [many] if rest == stop else [many, dataclasses.replace(outer, start=formula(rest))]


def _together(copies: Sequence[n.Block], rows: set[n.Expr]) -> n.Block:
    new: list[n.Stmt] = []
    alike: Any
    for alike in zip(*copies, strict=True):
        first = alike[0]
        if isinstance(first, n.For):
            new.append(dataclasses.replace(first, body=_together([one.body for one in alike], rows)))
        elif isinstance(first, n.Store) and first.target in rows:
            updates = (one.value for one in alike)
            value = functools.reduce(lambda a, b: dataclasses.replace(b, args=(a, b.args[1])), updates)
            new.append(dataclasses.replace(first, value=value))
        else:
            new += [first] if isinstance(first, n.Comment) else alike
    return tuple(new)
