"""Long sums and extremes of floats in a form that the C++ compiler vectorises: with a total for each lane.

It may not reorder them itself, and a flag that allowed that would apply to all other arithmetic too.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.loops.nodes import Independent
from npbench.derive.printers.dace.nodes import ONE, ZERO, OnStack, Variables, element, integers, renamed

LANES = 16
FEWEST_STEPS = 6 * LANES


@dataclass(frozen=True)
class Long(Independent):
    """An innermost loop whose reductions are worth lanes."""


def marked(function: n.Function, example: Example) -> n.Function:
    """This needs the example's sizes, which the later passes lose."""

    def rule(loop: Any) -> Long | None:
        if not (isinstance(loop, Independent) and _totals(loop)) or example.trips(loop) < FEWEST_STEPS:
            return None
        for one in walk.find(loop.body, n.Stmt):
            if isinstance(one, n.For | n.While) or any(var.ndim for var in walk.targets(one)):
                return None
        return Long(**{field.name: getattr(loop, field.name) for field in dataclasses.fields(loop)})

    return walk.rewrite(function, rule)


def _totals(loop: Independent) -> dict[n.Var, str]:
    ufuncs = dict(loop.reductions)
    return {
        var: ufuncs[var.name]
        for var in walk.find(loop.body, n.Var)
        if var.name in ufuncs and var.dtype.kind == "f"
    }


def in_lanes(function: n.Function, variables: Variables) -> n.Function:
    def rule(loop: Any) -> list[n.Stmt] | None:
        if not isinstance(loop, Long):
            return None
        count, first, lane = build.const(LANES), variables.var("first"), variables.var("lane")
        before, loads, stores, after, names = list[n.Stmt](), [], [], [], {}
        for total, ufunc in _totals(loop).items():
            lanes = n.Var(variables.var("lanes").name, type=n.Type(total.dtype, (Size.of(LANES),)))
            own, clearing, adding = (
                variables.var("own", total.dtype),
                variables.var("lane"),
                variables.var("lane"),
            )
            names[total.name] = own.name
            start = n.Store(
                element(lanes, clearing), build.const(total.dtype.type(0)) if ufunc == "add" else total
            )
            before += [OnStack(lanes, (count,)), n.For(clearing, ZERO, count, ONE, (start,))]
            loads.append(n.Assign(own, element(lanes, lane)))
            stores.append(n.Store(element(lanes, lane), own))
            combined = n.Map(ufunc, (total, element(lanes, adding)), (total.dtype,) * 2, type=own.type)
            after.append(n.For(adding, ZERO, count, ONE, (n.Assign(total, combined),)))
        step = walk.substitute(renamed(loop.body, names), {loop.var.name: integers("add", first, lane)})
        group = n.For(lane, ZERO, count, ONE, (*loads, *step, *stores))
        whole = n.For(
            first, loop.start, integers("subtract", loop.stop, build.const(LANES - 1)), count, (group,)
        )
        left = integers(
            "remainder", integers("max", integers("subtract", loop.stop, loop.start), ZERO), count
        )
        rest = n.For(loop.var, integers("subtract", loop.stop, left), loop.stop, ONE, loop.body)
        return [dataclasses.replace(one, place=loop.place) for one in (*before, whole, *after, rest)]

    return walk.rewrite(function, rule)
