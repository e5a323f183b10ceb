"""From the passes' drafts to code for a person: natural loop bounds, plain expressions and names."""

import builtins
import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO, Symbol
from npbench.derive.lowerings.loops.drafts import (
    HINTED,
    USERS,
    Axis,
    Formula,
    Replacement,
    formula,
    stem,
    with_blocks,
)
from npbench.derive.lowerings.loops.nodes import Independent

_COUNTERS = "ijkmpqrs"
_from_size = functools.lru_cache(4096)(build.from_size)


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
    offsets = dict.fromkeys(rest for scale, rest in splits if scale == 1 and varying.isdisjoint(rest.names))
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


def spelt_out(block: n.Block) -> n.Block:
    return walk.rewrite(block, lambda node: _from_size(node.size) if isinstance(node, Formula) else None)


def named(function: n.Function, program: n.Program) -> n.Function:
    """With a name in place of each draft. Values that are never needed at once may have the same."""
    statements = list(walk.find(function.body, n.Stmt))
    variables = {
        var.name: var for var in (*function.params, *(v for one in statements for v in walk.targets(one)))
    }
    counters = {one.var.name for one in statements if isinstance(one, n.For)}
    others = {var.name for one in statements if not isinstance(one, n.For) for var in walk.targets(one)}
    outer = {*program.constants, *(one.name for one in program.functions), *vars(builtins)}
    clashes = _clashes(function, statements)
    holders = {name: [var] for name, var in variables.items() if stem(name) == name}
    names = {}

    def fits(var: n.Var, name: str) -> bool:
        if name in outer and not (USERS in var.name and name == stem(var.name)):
            return False
        return all(
            _may_share(var, other) and other.name not in clashes[var.name] for other in holders.get(name, ())
        )

    for var in sorted(variables.values(), key=lambda var: HINTED in var.name):
        if stem(var.name) != var.name and var.name not in counters:
            names[var.name] = next(name for name in _numbered(stem(var.name)) if fits(var, name))
            holders.setdefault(names[var.name], []).append(var)
    taken = outer | others | {*names.values(), *(param.name for param in function.params)}
    _name_counters(function.body, taken, names)

    def rule(node: Any) -> Any:
        if isinstance(node, Independent):
            return dataclasses.replace(
                node, reductions=tuple((names.get(a, a), op) for a, op in node.reductions)
            )
        return n.Allocate(node.lengths, node.fill, type=node.type) if isinstance(node, n.Allocate) else None

    temporaries = frozenset(new for old, new in names.items() if HINTED in old) | function.temporaries
    body = walk.rewrite(Replacement(names)(function.body), rule)
    return dataclasses.replace(function, body=body, temporaries=temporaries)


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))


def _may_share(var: n.Var, other: n.Var) -> bool:
    if (var.dtype, var.ndim, stem(var.name)) != (other.dtype, other.ndim, stem(other.name)):
        return False
    return HINTED not in var.name or (HINTED in other.name and not var.ndim)


def _clashes(function: n.Function, statements: list[n.Stmt]) -> dict[str, set[str]]:
    """For each variable, those that are needed while it is assigned, and the reverse."""
    liveness, found = Liveness(function, in_sizes=False), defaultdict[str, set[str]](set)
    for statement in statements:
        own = {var.name for var in walk.targets(statement)}
        needed = liveness.after(statement) | own
        if isinstance(statement, Independent):  # What its iterations own is not what it sums up.
            own, needed = {name for name, _ in statement.reductions}, walk.assigned(statement)
        for name, other in itertools.product(own, needed):
            found[name].add(other)
            found[other].add(name)
    return found


def _name_counters(block: n.Block, taken: set[str], names: dict[str, str]) -> None:
    for statement in block:
        inner = taken
        if isinstance(statement, n.For):
            name = statement.var.name
            if HINTED in name:
                choices = itertools.chain(_COUNTERS, _numbered("i"))
                name = names.setdefault(name, next(one for one in choices if one not in taken))
            inner = taken | {name}
        for nested in walk.blocks(statement):
            _name_counters(nested, inner, names)
