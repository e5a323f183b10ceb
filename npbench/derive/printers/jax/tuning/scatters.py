"""Masked writes through indices that a loop does not change, done once after the loop.

`out[index[done]] = x[done]` is a scatter of all elements in every step, of which the mask drops most. In its place the
loop keeps, for each element of `index`, the last value and the turn in which it was written.
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values import updates
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax.tuning.context import Context, each_loop, is_fixed, updated_part

_FEWEST_STEPS = 4


def defer(function: n.Function, context: Context) -> n.Function:
    def deferred(loop: Any) -> list[n.Stmt]:
        if isinstance(loop, v.Loop) and context.example.trips(loop) < _FEWEST_STEPS:
            return [loop]
        before: list[n.Stmt] = []
        body: list[n.Stmt] = []
        after: list[n.Stmt] = []
        turn, last_mask = n.Var("", type=n.Type(build.INT, (), True)), None
        for statement in loop.body:
            if (found := _masked_write(statement, loop, context)) is None:
                body.append(statement)
                last_mask = None
                continue
            (mask, indices), array, update = found, statement.target, statement.value
            if not before:
                turn = dataclasses.replace(turn, name=context.names.new("turn"))
                before.append(n.Assign(turn, build.const(0)))
            if mask != last_mask:
                turns, last_mask = context.variable(build.cast(indices[0], build.INT), "turns"), mask
                before.append(n.Assign(turns, _zeros(indices[0], turns)))
                body.append(n.Assign(turns, build.ufunc("where", mask, turn, turns)))
            values = context.variable(update.part, f"{array.name}_values")
            before.append(n.Assign(values, _zeros(indices[0], values)))
            new = updates.converted(build.ufunc("where", mask, update.value, values), values.dtype)
            body.append(n.Assign(values, new, place=statement.place))
            counts = x.Helper("_is_latest", (turns, array, *indices), type=n.Type(build.BOOL, turns.shape))
            first = update.part.indices[0]
            first = dataclasses.replace(first, args=(counts, *first.args[1:]))
            part = dataclasses.replace(update.part, indices=(first, *indices[1:]))
            after.append(n.Assign(array, v.Update(part, values, type=update.type), place=statement.place))
        if not before:
            return [loop]
        count = n.Assign(turn, build.python("add", turn, build.const(1)))
        return [*before, dataclasses.replace(loop, body=(count, *body)), *after]

    return each_loop(function, deferred)


def _masked_write(statement: n.Stmt, loop: n.Stmt, context: Context) -> tuple[n.Expr, list[n.Expr]] | None:
    """The mask and the indices, if the loop has no other use for the array."""
    match part := updated_part(statement):
        case n.Gather(array, (n.Map("where", (mask, index, beyond)), *others), 0) if part.ndim == 1:
            indices, place = [index, *others], beyond.type.value
            drops = place is not None and context.facts.same(place, array.shape[0])
            uses = sum(var == array for var in walk.find(loop, n.Var))
            if (
                drops
                and uses == 2
                and is_fixed(indices, loop)
                and all(one.shape == part.shape for one in indices)
            ):
                return mask, indices
    return None


def _zeros(like: n.Expr, var: n.Var) -> n.Expr:
    return n.Library("zeros_like", (("a", like), ("dtype", var.dtype)), 1, type=var.type)
