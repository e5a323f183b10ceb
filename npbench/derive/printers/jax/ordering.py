"""Keeping XLA from copying a whole array in each iteration that updates a part of it.

XLA moves a read to where its value is used, and does not order it before an update that does not need it. It then keeps
the old element by copying the array. So what was read from an array and outlives its update is pinned before that.
It also repeats an update inside a read that follows it, which needs the old array too. So that update is pinned.
A row that is read for a new value of the whole array is pinned too, so that the new value can take the old one's place.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax.tuning.context import replaced, surely_computed


@dataclass(frozen=True)
class Pin(n.Stmt):
    """Assigns `values` to `targets`, all at once and no later."""

    targets: tuple[n.Var, ...]
    values: tuple[n.Expr, ...]


def pin_reads(function: n.Function, names: walk.Names) -> n.Function:
    liveness = Liveness(function, in_sizes=False)

    def visit(old: Any, looping: bool) -> Any:
        if isinstance(old, n.Expr):
            return old
        looping = looping or isinstance(old, v.Loop | v.Repeat)
        new = walk.map_parts(old, lambda part: visit(part, looping))
        if looping and isinstance(old, n.For | n.While | n.If):
            live = [*map(liveness.after, old.body)]
            new = dataclasses.replace(new, body=_rows_first(_pinned(new.body, live, names), names))
        return new

    return visit(function, False)


def _pinned(block: n.Block, live: list[set[str]], names: walk.Names) -> n.Block:
    new: list[n.Stmt] = []
    #: The arrays whose present content each variable comes from.
    sources: dict[n.Var, set[str]] = {}
    #: Those that are surely in memory, so that reading one reads nothing else.
    stored: set[n.Var] = set()
    for position, statement in enumerate(block):
        read = set(walk.find([*walk.own_parts(statement), *walk.blocks(statement)], n.Var))
        small = {one.part.array.name for one in walk.find(statement, v.Update) if _is_small(one)}  # type: ignore[attr-defined]
        assigned = walk.assigned(statement)
        early = [
            var
            for var, arrays in sources.items()
            if arrays & small and var.name in live[position] - assigned and var not in stored & read
        ]
        update = statement.value if isinstance(statement, n.Assign) else None
        if early and isinstance(update, v.Update):
            value = n.Var(names.new("new"), type=update.value.type)
            names.taken.remove(value.name)
            new.append(Pin((value, *early), (update.value, *early)))
            statement = dataclasses.replace(statement, value=dataclasses.replace(update, value=value))  # type: ignore[call-arg]
        elif lazy := tuple(var for var in early if var not in stored):
            new.append(Pin(lazy, lazy))
        if (
            small
            and isinstance(statement, n.Assign)
            and _is_read_back(statement.target, block[position + 1 :])
        ):
            statement = Pin((statement.target,), (statement.value,), place=statement.place)
        new.append(statement)
        found = {var.name for var in read if var.ndim}.union(*(sources.get(var, ()) for var in read - stored))
        sources = {var: arrays - assigned for var, arrays in sources.items()}
        for var in getattr(statement, "carried", walk.targets(statement)):
            sources[var] = found - assigned
            is_stored = isinstance(update, v.Update) or bool(walk.blocks(statement))
            stored = stored | {var} if is_stored else stored - {var}
    return tuple(new)


def _rows_first(block: n.Block, names: walk.Names) -> n.Block:
    new: list[n.Stmt] = []
    for statement in block:
        if isinstance(statement, n.Assign) and statement.target in _operands(statement.value):
            array = statement.target
            reads = (one for one in surely_computed(statement.value) if isinstance(one, n.Index))
            rows = [one for one in dict.fromkeys(reads) if one.array == array and _is_cut(one)]
            targets = [n.Var(names.new(f"{array.name}_part"), type=one.type) for one in rows]
            new += [Pin(tuple(targets), tuple(rows))] * bool(rows)
            for row, target in zip(rows, targets, strict=True):
                statement = replaced(statement, row, target)
        new.append(statement)
    return tuple(new)


def _operands(expr: n.Expr) -> list[n.Expr]:
    """What it is computed from element by element."""
    return [one for arg in expr.args for one in _operands(arg)] if isinstance(expr, n.Map) else [expr]


def _is_cut(read: n.Index) -> bool:
    return any(isinstance(item, n.At) for item in read.items)


def _is_small(update: v.Update) -> bool:
    """Whether it looks much smaller than its array: one element, or a part that moves."""
    part = update.part
    if not isinstance(part, n.Index) or not isinstance(part.array, n.Var):
        return False
    return not part.ndim or v.moves(part)


def _is_read_back(array: n.Var, rest: n.Block) -> bool:
    """Whether it is read on the way to another update."""
    values = []
    for statement in rest:
        value = getattr(statement, "value", ())
        values.append(value.value if isinstance(value, v.Update) else value)
        if array.name in walk.assigned(statement):
            return any(one.array == array for one in walk.find(values, n.Index))
    return False
