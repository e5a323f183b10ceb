"""Loops as a person would write them."""

import dataclasses

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Symbol
from npbench.derive.lowerings.loops.dependence import positions
from npbench.derive.lowerings.loops.drafts import Axis, Buffer, Formula, Replacement, formula, with_blocks


def shifted(block: n.Block) -> n.Block:
    """Each loop over the range that makes its indices simplest: `b[i] = a[i - 1]` and not `b[i + 1] = a[i]`."""
    return tuple(with_blocks(_shifted(one) if isinstance(one, Axis) else one, shifted) for one in block)


def _shifted(loop: Axis) -> Axis:
    symbol, varying = loop.symbol.atom, walk.assigned(loop)
    assert isinstance(symbol, Symbol)
    splits = [
        one.size.split(symbol) for one in walk.find(loop.body, Formula) if symbol.name in one.size.names
    ]
    if any(scale == 0 or symbol.name in rest.names for scale, rest in splits):
        return loop
    rests = dict.fromkeys(rest for scale, rest in splits if scale == 1 and varying.isdisjoint(rest.names))
    # A formula may only go into the bounds if that takes it out of every index.
    offsets = [one for one in rests if one.is_constant or all((rest - one).is_constant for _, rest in splits)]
    offset = min(
        [*offsets, ZERO], key=lambda offset: sum(len((rest - scale * offset).terms) for scale, rest in splits)
    )
    if offset == 0:
        return loop
    var = build.integer(symbol.name, offset, offset + loop.length - 1)
    assert var.type.value is not None
    body = Replacement({symbol.name: var.type.value - offset})(loop.body)
    return dataclasses.replace(
        loop, var=var, start=formula(offset), stop=formula(offset + loop.length), body=body
    )


def prefilled(block: n.Block) -> n.Block:
    """With `np.zeros` and the like in place of a buffer and the loops that set all of it to one number."""
    new: list[n.Stmt] = []
    for statement in block:
        if new and (filled := _filled(new[-1], statement)) is not None:
            new[-1] = filled
        else:
            new.append(with_blocks(statement, prefilled))
    return tuple(new)


def _filled(allocation: n.Stmt, inner: n.Stmt) -> n.Stmt | None:
    if not (isinstance(allocation, n.Assign) and isinstance(buffer := allocation.value, Buffer)):
        return None
    counters = []
    for length in buffer.lengths:
        if not (
            isinstance(inner, n.For)
            and len(inner.body) == 1
            and (inner.start, inner.stop) == (formula(0), length)
        ):
            return None
        counters.append(inner.var.type.value)
        [inner] = inner.body
    match inner:
        case n.Store(n.Index(allocation.target) as element, n.Const() as fill) if [
            *positions(element)
        ] == counters:
            return dataclasses.replace(allocation, value=n.Allocate(buffer.lengths, fill, type=buffer.type))
    return None
