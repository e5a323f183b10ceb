"""Lists of numbers that grow without a bound, such as a history of residuals, where shapes are static."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values.padded_values import assumption

ROOM = 20_000


def fix_room(function: n.Function, names: walk.Names) -> n.Function:
    """The reader doubles such a list's buffer when it is full. Here it starts large, and is assumed to suffice."""
    buffers = set()

    def doubling(node: Any) -> n.Stmt | None:
        match node:
            case n.If(full, (n.Assign(larger, n.Allocate()), n.Store(_, old), n.Assign(buffer, new)), ()):
                if larger.name in function.temporaries and (old, new) == (buffer, larger) and old.ndim == 1:
                    buffers.add(buffer)
                    return assumption(full, f"this list grows by at most {ROOM} items", node.place)
        return None

    def allocation(node: Any) -> n.Stmt | None:
        match node:
            case n.Assign(buffer, n.Allocate() as made) if buffer in buffers:
                return dataclasses.replace(node, value=build.allocate([made.shape[0] + ROOM], made.dtype))
        return None

    return walk.rewrite(walk.rewrite(function, doubling), allocation)
