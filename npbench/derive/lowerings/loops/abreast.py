"""Where it pays to run the steps of an independent loop side by side. `lanes.py` makes the change."""

import dataclasses
from collections.abc import Callable

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.dependence import elements, positions
from npbench.derive.lowerings.loops.lanes import Lanes, can_pass
from npbench.derive.lowerings.loops.nests import Nests, access, bounds, has_fixed_range, is_innermost

# In steps: the fewest that are worth a vector loop, the most that leave one mostly idle, and the most lanes.
FEWEST, SHORT, MOST_LANES = 24, 32, 512
# So many steps share a sweep over an array of at least so many bytes. A sweep along a vector goes by strips.
SHARING, UNCACHED, STRIP = 8, 2**20, 1024
_LEAST_FOR_THREADS = 200_000  # steps


def along_rows(nests: Nests) -> n.Block:
    """`for j: b[j] += a @ B[:, j]` keeps a sum for each `j`, and reads `B` by rows."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        inner = [one for one in loop.body if walk.blocks(one)]
        if not inner or nests.trips(loop) < FEWEST or not nests.is_independent(loop):
            return None
        for one in inner:
            if not (isinstance(one, n.For) and can_pass(one, [loop])) or any(map(walk.blocks, one.body)):
                return None
            if any(None in positions(element) for element in elements(one)):
                return None
            if nests.spread(loop, one) > 0 or nests.spread(one, one) == 0:
                return None
        return _in_vectors(nests, loop)

    return nests.rewritten(nests.function.body, rule)


def around_short_rows(nests: Nests) -> n.Block:
    """A sum of short rows, as over the channels of a convolution, is made for many positions at once."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        loops = [loop]
        match loop.body:
            case [n.For() as second] if nests.trips(second) < 2 * SHORT and has_fixed_range(
                second, {loop.var.name}
            ):
                loops.append(second)
        if len(loops[-1].body) < 2 or (row := _short_row(nests, loops)) is None:
            return None
        count = nests.trips(loop) * (nests.trips(loops[1]) if loops[1:] else 1)
        if count < max(FEWEST, 2 * nests.trips(row)) or not all(map(nests.is_independent, loops)):
            return None
        if len(loops) == 1:
            return _in_vectors(nests, loop)
        loops = [dataclasses.replace(one, body=loops[-1].body) for one in sorted(loops, key=nests.trips)]
        return Lanes(nests, loops, lambda _: True, vectors=True).result()

    return nests.rewritten(nests.function.body, rule)


def _short_row(nests: Nests, loops: list[n.For]) -> n.For | None:
    """The busiest loop in them, if it is short, and reads only their own arrays and what is the same for all lanes."""
    row, depth = loops[-1], 0
    while not is_innermost(row):
        busiest = max(row.body, key=nests.steps)
        if not (isinstance(busiest, n.For) and can_pass(busiest, loops)):
            return None
        row, depth = busiest, depth + 1
    if depth < 2 or nests.trips(row) > SHORT or not any(walk.find(row, n.Store)):
        return None
    own = {one.target.name for one in walk.find(loops[-1], n.Assign)}
    varying = own | {loop.var.name for loop in loops}
    fits = all(access(one).name in own or varying.isdisjoint(walk.mentions(one)) for one in elements(row))
    return row if fits else None


def _in_vectors(nests: Nests, loop: n.For) -> list[n.Stmt] | None:
    trips = nests.trips(loop)
    if trips < 4 * SHORT or (trips <= MOST_LANES and nests.steps(loop) < _LEAST_FOR_THREADS):
        return Lanes(nests, [loop], lambda _: True, vectors=True).result()
    width = min(max(trips // (8 * SHORT), 2) * SHORT, MOST_LANES)
    return _by_tiles(nests, loop, width, lambda _: True, vectors=True)


def _by_tiles(
    nests: Nests, loop: n.For, width: int, passes: Callable[[n.Stmt], bool], vectors: bool
) -> list[n.Stmt] | None:
    tiles, part = nests.tiled(loop, width)
    body = Lanes(nests, [part], passes, vectors).result(width)
    return None if body is None else [dataclasses.replace(tiles, body=tuple(body))]


def sharing_sweeps(nests: Nests) -> n.Block:
    """Steps that each read all of a large array read it together, a row or a strip at a time."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        sweeps = [one for one in loop.body if isinstance(one, n.For) and _is_sweep(nests, one, loop)]
        if not sweeps or nests.trips(loop) < SHARING**2 or not nests.is_independent(loop):
            return None
        body, passed = list[n.Stmt](), set[tuple[str, n.Expr]]()
        for one in loop.body:
            if isinstance(one, n.For) and one in sweeps:
                if is_innermost(one):
                    strips, strip = nests.tiled(one, STRIP)
                    one = dataclasses.replace(strips, body=(strip,))
                passed.add((one.var.name, one.step))
            body.append(one)

        def passes(one: n.Stmt) -> bool:
            return isinstance(one, n.For) and (one.var.name, one.step) in passed

        return _by_tiles(nests, dataclasses.replace(loop, body=tuple(body)), SHARING, passes, vectors=False)

    return nests.rewritten(nests.function.body, rule)


def _is_sweep(nests: Nests, sweep: n.For, loop: n.For) -> bool:
    """Whether it goes through the same rows of a large array in each step of the loop."""
    if not can_pass(sweep, [loop]) or (is_innermost(sweep) and bounds(sweep) is None):
        return False
    if not is_innermost(sweep) and nests.steps(sweep) < SHORT * nests.trips(sweep):
        return False
    varying = walk.assigned(loop) - {sweep.var.name}
    for one in elements(sweep.body):
        first = positions(one)[0]
        if (
            first is not None
            and sweep.var.name in first.names
            and varying.isdisjoint(first.names | walk.reads(one.array))
        ):
            size = nests.example.count(one.array.shape[1:]) * nests.trips(sweep) * one.dtype.itemsize
            is_whole = one.array.ndim == 1 or not is_innermost(sweep)
            if is_whole and size * abs(nests.example.number(sweep.step) or 1) >= UNCACHED:
                return True
    return False
