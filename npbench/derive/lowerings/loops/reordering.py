"""Changing the order of a nest's loops, so that it runs along memory and comes back to what is still in the cache.

Each element goes through the same operations in the same order as before.
"""

import dataclasses

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.example import cost
from npbench.derive.lowerings.loops.nests import Nests, bounds, is_innermost

# In elements: about what the first cache holds, and the least that is worth a vector loop.
CACHED, ROW = 2048, 32
# So many rows are swept side by side. That hides each one's latency, and their cache lines stay.
ABREAST = 16
_CHEAP = 16  # additions


def turned(nests: Nests) -> n.Block:
    """`for j: for k: c[j] += b[k, j]` becomes `for k: for j:`."""

    def rule(outer: n.For) -> list[n.Stmt] | None:
        if len(outer.body) != 1 or not is_innermost(outer.body[0]) or not (parts := nests.parts(outer)):
            return None
        inner = parts[1]
        if nests.trips(outer) < ABREAST or not nests.is_closed(outer):
            return None
        if nests.spread(outer, outer) < nests.spread(inner, outer) and nests.separates(outer, outer):
            return [dataclasses.replace(inner, body=(dataclasses.replace(outer, body=inner.body),))]
        return None

    return nests.rewritten(nests.function.body, rule)


def sunk(nests: Nests) -> n.Block:
    """A loop that sweeps whole arrays again and again moves inside, and sweeps a row or a tile at a time.

    What is left outside it can then go to threads.
    """

    def rule(outer: n.For) -> list[n.Stmt] | None:
        is_sweep = outer.body and nests.trips(outer) > 2 and nests.parts(outer) and nests.is_closed(outer)
        if not is_sweep or getattr(outer, "in_parts", False) or nests.separates(outer, outer):
            return None
        return None if (new := _sunk(nests, outer)) is outer else [new]

    return nests.rewritten(nests.function.body, rule)


def _sunk(nests: Nests, outer: n.For) -> n.For:
    if (parts := nests.parts(outer)) is None:
        return outer
    numbers, inner = parts
    if sum(map(cost, walk.find(numbers, n.Map))) > _CHEAP:  # They would be worked out again for each row.
        return outer
    nearer = nests.spread(outer, outer) - nests.spread(inner, outer)
    steps, trips = nests.steps(inner), nests.trips(inner)
    if not is_innermost(inner):
        if nearer <= 0 and steps >= CACHED and steps // trips >= ROW and nests.separates(inner, outer):
            moved = dataclasses.replace(outer, body=(*numbers, *inner.body))
            return dataclasses.replace(inner, body=(_sunk(nests, moved),))
        return outer
    width = ABREAST if nearer < 0 else CACHED // 2
    if trips < 8 * width or bounds(inner) is None or not nests.separates(inner, outer):
        return outer
    tiles, part = nests.tiled(inner, width)
    return dataclasses.replace(tiles, body=(dataclasses.replace(outer, body=(*numbers, part)),))
