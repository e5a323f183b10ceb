"""One loop for all the arrays that are selected with one mask, as in `x = x[alive]; v = v[alive]`."""

import dataclasses
from typing import NamedTuple

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.dependence import Dependence
from npbench.derive.lowerings.loops.drafts import Axis, Buffer, Replacement, formula, with_blocks
from npbench.derive.lowerings.loops.fusion import may_overtake

# How far back to look for a selection with the same mask, in statements.
_REACH = 16


class _Selection(NamedTuple):
    """`filled = 0`, and loops around `if mask: …; filled += 1`."""

    filled: n.Var
    loops: list[Axis]
    choice: n.If


def merged(block: n.Block, dependence: Dependence) -> n.Block:
    new: list[n.Stmt] = []
    for statement in block:
        new.append(with_blocks(statement, lambda inner: merged(inner, dependence)))
        if _selection(new[-2:]) is not None:
            for start in reversed(range(len(new) - 3)[-_REACH:]):
                if (joined := _joined(new[start:], dependence)) is not None:
                    new[start:] = joined
                    break
    return tuple(new)


def _selection(pair: list[n.Stmt]) -> _Selection | None:
    match pair:
        case [n.Assign(count, start), inner] if start == formula(0):
            loops = []
            while isinstance(inner, Axis) and inner.ordered and len(inner.body) == 1:
                loops.append(inner)
                [inner] = inner.body
            if (
                loops
                and isinstance(inner, n.If)
                and not inner.orelse
                and walk.targets(inner.body[-1]) == (count,)
            ):
                return _Selection(count, loops, inner)
    return None


def _joined(statements: list[n.Stmt], dependence: Dependence) -> list[n.Stmt] | None:
    """With the selection that ends them moved up into the one that starts them, if it can be."""
    first, second = _selection(statements[:2]), _selection(statements[-2:])
    if first is None or second is None:
        return None
    lengths = [[dependence.facts.canonical(loop.length) for loop in one.loops] for one in (first, second)]
    if lengths[0] != lengths[1]:
        return None
    counters = {late.var.name: early.symbol for early, late in zip(first.loops, second.loops, strict=True)}
    choice = Replacement({**counters, second.filled.name: first.filled.name})(second.choice)
    if choice.test != first.choice.test:
        return None
    moving, between = statements[-1], statements[2:-2]
    filled = {one.name for one in dependence.accesses([moving]) if one.writes}
    own = [
        one
        for one in between
        if isinstance(one, n.Assign) and isinstance(one.value, Buffer) and one.target.name in filled
    ]
    rest = [one for one in between if one not in own]
    if not may_overtake([*own, moving], [statements[1], *rest], dependence):
        return None
    inner: n.Stmt = dataclasses.replace(first.choice, body=first.choice.body[:-1] + choice.body)
    for loop in reversed(first.loops):
        inner = dataclasses.replace(loop, body=(inner,))
    return [*own, statements[0], inner, *rest]
