"""Keeping a part of an array in a variable while it is updated again and again.

An update in place is not vectorised if its value reads the same array, and a read after it costs a pass of its own.
"""

import dataclasses
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values import updates
from npbench.derive.printers.jax.tuning.context import Context, each_loop, is_fixed, replaced, updated_part


def merge_updates(function: n.Function, context: Context) -> n.Function:
    """In a loop, `a[i] += b; a[i] /= c` becomes `a_item = a[i] + b; a[i] = a_item / c`."""

    def merged(loop: Any) -> list[n.Stmt]:
        body: list[Any] = []
        for statement in loop.body:
            part = updated_part(statement)
            if body and isinstance(part, n.Index) and part == updated_part(body[-1]):
                name, stand_in = statement.target.name, n.Var("", type=part.type)
                if name not in walk.reads([part.items, replaced(statement.value.value, part, stand_in)]):
                    own = _variable(part, context)
                    body[-1] = n.Assign(own, updates.spread(body[-1].value.value, part), place=body[-1].place)
                    value = replaced(statement.value.value, part, own)
                    statement = dataclasses.replace(
                        statement, value=v.Update(part, value, type=part.array.type)
                    )
            body.append(statement)
        return [dataclasses.replace(loop, body=tuple(body))]

    return each_loop(function, merged)


def carry_parts(function: n.Function, context: Context) -> n.Function:
    """A loop that uses only `a[i]`, for an `i` that it does not change, carries that in place of `a`."""

    def carried(loop: n.Stmt) -> list[n.Stmt]:
        before, after = [], []
        for part in dict.fromkeys(map(updated_part, loop.body)):  # type: ignore[attr-defined]
            if not (isinstance(part, n.Index) and isinstance(array := part.array, n.Var)):
                continue
            if not is_fixed(part.items, loop) or part.ndim == array.ndim:
                continue
            if array not in walk.find(_on_part(loop, part, n.Var("", type=part.type)), n.Var):
                own = _variable(part, context)
                loop = _on_part(loop, part, own)
                before.append(n.Assign(own, part, place=loop.place))
                after.append(n.Assign(array, v.Update(part, own, type=array.type), place=loop.place))
        return [*before, loop, *after]

    return each_loop(function, carried)


def _variable(part: n.Index, context: Context) -> n.Var:
    assert isinstance(part.array, n.Var)
    return context.variable(part, f"{part.array.name}_{'part' if part.ndim else 'item'}")


def _on_part(loop: n.Stmt, part: n.Index, own: n.Var) -> n.Stmt:
    def visit(node: Any) -> Any:
        if updated_part(node) == part:
            return n.Assign(own, updates.spread(visit(node.value.value), part), place=node.place)
        return own if isinstance(node, n.Index) and node == part else walk.map_parts(node, visit)

    return walk.map_parts(loop, visit)
