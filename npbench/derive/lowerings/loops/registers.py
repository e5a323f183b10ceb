"""Keeping an element in a register while it is used many times. The order of its updates stays."""

import dataclasses

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.drafts import Axis
from npbench.derive.lowerings.loops.elements import hint_for, operation
from npbench.derive.lowerings.loops.nests import Nests, access, is_innermost

_FEWEST = 4  # steps of a loop that is worth a read ahead of it


def held(nests: Nests) -> n.Block:
    """`for k: c[j] += …` adds to a variable, which is stored once."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        if not is_innermost(loop) or loop.step.type.value != 1 or nests.may_stop(loop):
            return None
        fixed = (one.target for one in loop.body if isinstance(one, n.Store) and _is_fixed(one.target, loop))
        element = next((one for one in fixed if nests.is_alone(one, loop)), None)
        if element is None:
            return None
        var = nests.writer.temporary(hint_for(element, "item"), element.dtype)

        def in_register(node: n.Expr | n.Stmt) -> n.Expr | n.Stmt | None:
            if isinstance(node, n.Store) and node.target is var:
                return n.Assign(var, node.value, place=node.place)
            return var if node == element else None

        inside = dataclasses.replace(loop, body=walk.rewrite(loop.body, in_register))
        steps = (n.Assign(var, element, place=loop.place), inside, n.Store(element, var, place=loop.place))
        # If the loop never runs, the element may not exist.
        return [n.If(operation("less", loop.start, loop.stop), steps, place=loop.place)]

    return nests.rewritten(nests.function.body, rule)


def preloaded(nests: Nests) -> n.Block:
    """An element that stays the same along an axis is read once. A compiler would have to test for overlap first."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        if not isinstance(loop, Axis) or not is_innermost(loop) or nests.trips(loop) < _FEWEST:
            return None
        accesses, names = nests.dependence.accesses(loop.body), {}
        for one in dict.fromkeys(elements(loop.body)):
            own = access(one)
            if (
                _is_fixed(one, loop)
                and None not in own.positions
                and not nests.dependence.pairs([own], accesses)
            ):
                names[one] = nests.writer.temporary(hint_for(one, "item"), one.dtype)
        body = walk.rewrite(loop.body, lambda node: names.get(node) if isinstance(node, n.Index) else None)
        reads = (n.Assign(var, one, place=loop.place) for one, var in names.items())
        return [*reads, dataclasses.replace(loop, body=body)]

    return nests.rewritten(nests.function.body, rule)


def _is_fixed(element: n.Expr, loop: n.For) -> bool:
    assert isinstance(element, n.Index)
    is_plain = not any(isinstance(one, n.Index | n.Invoke) for one in walk.everything(element.items))
    return is_plain and walk.assigned(loop).isdisjoint(walk.mentions(element))
