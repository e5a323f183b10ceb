"""Stages for a framework that needs static shapes, where padding cannot give them.

A length that one stage computes is static in the next, which the framework compiles anew for each value of it. So the
program is cut before each line that is refused: first outside all the loops around it, and then further in.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings import stages
from npbench.derive.lowerings.values import Lowered
from npbench.errors import Unsupported

_MOST_STAGES, _MOST_TRIES = 24, 24


def cut(program: n.Program, lower: Callable[[n.Program], Lowered]) -> tuple[n.Program, list[Lowered]] | None:
    """What Python runs, and the stages. None if no cuts help. `program` has no helpers."""
    depths: dict[n.Place, int] = {}
    entry = program.entry
    for _ in range(_MOST_TRIES):
        try:
            whole = dataclasses.replace(program, functions=(entry,))
            rest, parts = stages.cut(whole, _MOST_STAGES, passes_lengths=True)
        except Unsupported:
            return None
        try:
            return rest, [lower(dataclasses.replace(one, varying=frozenset())) for one in parts]
        except Unsupported as refusal:
            if not isinstance(place := refusal.place, n.Place):
                return None
        depths[place] = depths.get(place, -1) + 1
        lengths = {leaf.name for leaf in stages.in_shapes(entry)}
        body = _paused(entry.body, place, depths[place], lengths)
        if body == entry.body and depths[place] > _depth(entry.body):
            return None
        entry = dataclasses.replace(entry, body=body)
    return None


def skipping_idle_loops(stage: n.Program) -> n.Program:
    """A framework traces a loop even if it has no steps, and then cannot index an array without elements."""

    def guarded(one: n.Stmt) -> n.Stmt:
        if not isinstance(one, n.For) or one.step != build.const(1) or isinstance(one.stop, n.Const):
            return one
        return n.If(build.python("less", one.start, one.stop), (one,), place=one.place)

    entry = dataclasses.replace(stage.entry, body=tuple(map(guarded, stage.entry.body)))
    return dataclasses.replace(stage, functions=(entry,))


def _depth(block: n.Block) -> int:
    return max((1 + _depth(inner) for one in block for inner in walk.blocks(one)), default=0)


def _paused(block: n.Block, place: n.Place, depth: int, lengths: set[str]) -> n.Block:
    """With cuts for a line, inside `depth` of the loops and branches around it."""
    new: list[n.Stmt] = []
    is_first = True

    def pause() -> None:
        new.extend([stages.Pause(place=place)] * (not (new and isinstance(new[-1], stages.Pause))))

    for one in block:
        if isinstance(one, stages.Pause):
            pause()
        elif all(inner.place != place for inner in walk.find(one, n.Stmt)):
            new.append(one)
        elif depth and walk.blocks(one):
            sides: Any = {
                key: _paused(vars(one)[key], place, depth - 1, lengths)
                for key in ("body", "orelse")
                if key in vars(one)
            }
            if (
                one.place == place and sides["body"] == vars(one)["body"]
            ):  # A shape changes from step to step.
                sides["body"] = _paused((stages.Pause(), *sides["body"]), place, 0, lengths)
            new.append(dataclasses.replace(one, **sides))
        else:
            if is_first:
                pause()
            is_first = False
            new.append(one)
            numbers = {
                var.name for inner in walk.find(one, n.Stmt) for var in walk.targets(inner) if not var.ndim
            }
            if one.place == place and not lengths.isdisjoint(numbers) and _reads_data(one):
                pause()
    return tuple(new)


def _reads_data(statement: n.Stmt) -> bool:
    return any(one.ndim for one in walk.find(statement, n.Var))
