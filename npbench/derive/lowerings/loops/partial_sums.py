"""A long sum into an array, in parts that threads can share: `r @ A`, `A.sum(axis=0)` or a histogram.

The number of parts follows from the sizes, so the result does not depend on the number of threads.
"""

import dataclasses
from collections import Counter
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ONE, ZERO, Size, apply, product
from npbench.derive.lowerings.loops.drafts import Axis, Buffer, at, formula, stem
from npbench.derive.lowerings.loops.elements import number, operation
from npbench.derive.lowerings.loops.nests import Nests, bounds, value_of
from npbench.derive.lowerings.loops.threads import ENOUGH_TRIPS

_MOST_PARTS = 32
# A part has at least so many terms for each of its elements, which must be cleared and then added up.
LEAST_SHARE = 16


def split(nests: Nests) -> n.Block:
    def rule(loop: n.For) -> list[n.Stmt] | None:
        if nests.trips(loop) >= ENOUGH_TRIPS and nests.is_independent(loop):
            return [loop]  # The threads will be busy with this one.
        if not (isinstance(loop, Axis) and loop.in_parts) or not (ends := bounds(loop)):
            return None
        if not (sums := _sums(nests, loop)):
            return None
        steps = ends[1] - ends[0]
        scattered = (array for array, is_scattered in sums.items() if is_scattered)
        share = LEAST_SHARE * apply("max", sum((product(one.shape) for one in scattered), ZERO), ONE)
        count = apply("max", apply("min", steps // share, Size.of(_MOST_PARTS)), ONE)
        return _in_parts(nests, loop, list(sums), steps, count) if nests.example.size(count) > 1 else None

    return nests.rewritten(nests.function.body, rule)


def _sums(nests: Nests, loop: n.For) -> dict[n.Var, bool]:
    """The arrays that the steps only add to, and for each whether the data say where."""
    found, uses = dict[n.Var, bool](), Counter[n.Var]()
    for one in walk.find(loop, n.Store):
        match one:
            case n.Store(n.Index(n.Var() as array, items) as target, n.Map("add", (old, _))) if old == target:
                inner = {other.var.name for other in walk.find(loop.body, n.For)}
                moving = walk.mentions(items) & (walk.assigned(loop) - inner)
                is_scattered = any(walk.find(items, n.Index)) or bool(moving - {loop.var.name})
                if is_scattered or not moving:
                    found[array] = is_scattered
                    uses[array] += 2
    mentions, accesses = Counter(walk.find(loop, n.Var)), nests.dependence.accesses(loop.body)
    aliased = {
        one.name for a, b in nests.dependence.pairs(accesses, accesses) if a.name != b.name for one in (a, b)
    }
    return {
        array: is_scattered
        for array, is_scattered in found.items()
        if mentions[array] == uses[array] and (aliased | walk.assigned(loop)).isdisjoint(walk.mentions(array))
    }


def _in_parts(nests: Nests, loop: n.For, arrays: list[n.Var], steps: Size, count: Size) -> list[n.Stmt]:
    writer = nests.writer
    parts, width = (
        build.integer(writer.drafts.new("parts"), ONE),
        build.integer(writer.drafts.new("width"), ZERO),
    )
    before: list[n.Stmt] = [
        n.Assign(parts, formula(count)),
        n.Assign(width, formula((steps + value_of(parts) - 1) // value_of(parts))),
    ]
    for one in before:
        nests.example.learn(one)
    every, part = nests.tiled(loop, value_of(width), value_of(parts))
    own = at(value_of(every.var))
    clearing, after, buffers = list[n.Stmt](), list[n.Stmt](), {}
    for array in arrays:
        shape = (value_of(parts), *array.shape)
        hint = stem(array.name).rstrip("_0123456789")
        buffers[array] = buffer = writer.temporary(f"{hint}_parts", array.dtype, shape)
        before.append(n.Assign(buffer, Buffer(tuple(map(formula, shape)), None, type=buffer.type)))
        index = writer.counters(array.shape)
        clearing += writer.nest(
            index, [n.Store(writer.element(buffer, [own, *index]), number(0, array.dtype))]
        )
        index = writer.counters(shape)
        total = writer.element(array, index[1:])
        step = n.Store(total, operation("add", total, writer.element(buffer, index)))
        after += writer.nest(index, [step], ordered=True)

    def in_part(node: Any) -> n.Index | None:
        if isinstance(node, n.Index) and isinstance(node.array, n.Var) and node.array in buffers:
            return n.Index(buffers[node.array], (own, *node.items), type=node.type)
        return None

    return [*before, dataclasses.replace(every, body=(*clearing, walk.rewrite(part, in_part))), *after]
