"""Lists that grow without a bound, such as a history of residuals or a stack of places, where shapes are static."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size, apply, product
from npbench.derive.lowerings.values.padded_values import assumption

ROOM = 20_000
# A list of integers may hold the neighbours of each element of an argument.
_NEIGHBOURS, _MOST_NUMBERS = 8, 2**24


def fix_room(function: n.Function, names: walk.Names) -> n.Function:
    """The reader doubles such a list's buffer when it is full. Here it starts large, and is assumed to suffice."""
    buffers, params = set(), {param.name for param in function.params}
    own = {one.target.name for one in walk.find(function, n.Assign) if isinstance(one.value, n.Allocate)}
    elements = sum((product(param.shape) for param in function.params if param.ndim), ZERO)

    def doubling(node: Any) -> n.Stmt | None:
        match node:
            case n.If(full, (n.Assign(larger, n.Allocate()), n.Store(_, old), n.Assign(buffer, new)), ()):
                if (
                    larger.name in function.temporaries
                    and (old, new) == (buffer, larger)
                    and buffer.name in own
                ):
                    buffers.add(buffer)
                    more = f", and {_NEIGHBOURS} for each element of the arguments" * (old.dtype.kind == "i")
                    full = dataclasses.replace(full, op="greater_equal")  # type: ignore[call-arg]
                    return assumption(
                        full,
                        f"this list grows by at most {ROOM} items{more}, within {_MOST_NUMBERS} numbers",
                        node.place,
                    )
        return None

    def allocation(node: Any) -> n.Stmt | None:
        match node:
            case n.Assign(buffer, n.Allocate() as made) if buffer in buffers:
                first = made.shape[0] if made.shape[0].names <= params else elements
                wanted = ROOM + elements * (_NEIGHBOURS * (made.dtype.kind == "i"))
                room = first + apply("min", wanted, Size.of(_MOST_NUMBERS) // (product(made.shape[1:]) + 1))
                return dataclasses.replace(node, value=build.allocate([room, *made.shape[1:]], made.dtype))
        return None

    return walk.rewrite(walk.rewrite(function, doubling), allocation)
