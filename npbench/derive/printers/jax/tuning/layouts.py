"""An array that loops cut across its last axis, as in `a[:, :, k]`, is kept with that axis first."""

import dataclasses
from collections import Counter
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values import updates
from npbench.derive.printers.jax.tuning.context import LOOPS, Context

#: In elements. A smaller array stays in the first cache, and a shorter axis leaves no cache line half used.
_SMALLEST, _SHORTEST_AXIS = 2**14, 16


def move_last_axes(function: n.Function, context: Context) -> n.Function:
    for array in _cut_across(function, context):
        function = _moved(function, array)
    return function


def _cut_across(function: n.Function, context: Context) -> list[n.Var]:
    """The arrays that loops go through in that way, and use in no other."""
    volumes, others = Counter[n.Var](), {one for call in walk.find(function, n.Call) for one in call.targets}

    def visit(node: Any, steps: int) -> Any:
        """`steps` is 0 outside loops."""
        if isinstance(node, LOOPS):
            steps = max(steps, 1) * (context.example.trips(node) if isinstance(node, v.Loop) else 1)
        match node:
            case n.Assign(target, v.Update(part) as update) if part.array == target:
                visit(update, steps)
            case n.Index(n.Var() as array, (*_, n.At(last))) if steps and not v.is_static(last):
                volumes[array] += steps * context.count(node)
                others.update([array] * (context.count(node) < _SHORTEST_AXIS), walk.find(node.items, n.Var))
            case n.Var() if steps:
                others.add(node)
            case _:
                walk.map_parts(node, lambda one: visit(one, steps))
        return node

    visit(function, 0)
    return [
        array
        for array, volume in volumes.items()
        if array not in others
        and 2 * volume >= context.count(array) >= _SMALLEST
        and context.example.size(array.shape[-1]) >= _SHORTEST_AXIS
        and all(one.ndim == array.ndim for one in walk.find(function, n.Var) if one == array)
    ]


def _moved(function: n.Function, array: n.Var) -> n.Function:
    rank = array.ndim
    forth, back = (rank - 1, *range(rank - 1)), (*range(1, rank), 0)

    def moved(var: n.Expr) -> n.Var:
        return n.Var(array.name, type=build.transpose(var, forth).type)

    def visit(node: Any) -> Any:
        match node:
            case n.Assign(target, v.Update(n.Index(old) as part, value, "")) if old == target == array:
                part = walk.map_parts(part, visit)
                new = updates.put(part, visit(value))[1]
                return n.Assign(moved(target), new, place=node.place)
            case n.Assign(target, value) if target == array:
                return n.Assign(moved(target), build.transpose(visit(value), forth), place=node.place)
            case v.Update(part, value):
                return dataclasses.replace(node, part=walk.map_parts(part, visit), value=visit(value))
            case n.Index(old) if old == array:
                return updates.direct(walk.map_parts(node, visit))
            case n.Var() if node == array:
                return build.transpose(moved(node), back)
            case n.Dim(array.name, axis):
                return dataclasses.replace(node, axis=back[axis])
        return walk.map_parts(node, visit)

    first = [
        n.Assign(moved(param), build.transpose(param, forth)) for param in function.params if param == array
    ]
    body = (*first, *walk.map_parts(function.body, visit))
    return dataclasses.replace(function, body=body, results=walk.map_parts(function.results, visit))
