"""Sines and cosines in vector loops. To be ready for a huge angle would take a vector loop twice the time.

So the loop only counts such angles, and if there were any it is done again with the C library's functions.
"""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Sharing
from npbench.derive.lowerings.loops.dependence import positions
from npbench.derive.lowerings.loops.nests import is_innermost
from npbench.derive.lowerings.loops.nodes import Independent

#: Each function, and its version for angles up to `LARGEST`.
NEAR = {"sin": "near_sin", "cos": "near_cos"}
LARGEST = 1e6
_STEPS = ("floor", "ceil", "trunc", "floor_divide", "remainder")


def may_use_own_functions(loop: n.Stmt) -> bool:
    """Whether it is a vector loop in which the last bit of a function's value decides nothing."""

    def is_step(node: n.Map) -> bool:
        rounds = node.op in _STEPS or (node.op == "astype" and node.dtype.kind in "iu")
        return rounds and node.args[0].dtype.kind == "f"

    return (
        isinstance(loop, Independent)
        and is_innermost(loop)
        and not any(map(is_step, walk.find(loop.body, n.Map)))
    )


def with_small_angles(program: n.Program) -> n.Program:
    return tidy.each_function(program, functools.partial(_function, program))


def _function(program: n.Program, function: n.Function) -> n.Function:
    if not any(one.op in NEAR for one in walk.find(function, n.Map)):
        return function
    sharing, names = Sharing(function, program.function), walk.Names.within(function, program)

    def block(old: n.Block) -> n.Block:
        return tuple(new for one in old for new in statement(one))

    def statement(one: n.Stmt) -> n.Block:
        if isinstance(one, Independent) and may_use_own_functions(one) and any(_sines(one.body)):
            read = walk.reads([*map(_sources, walk.find(one.body, n.Stmt))])
            is_repeatable = not (read & sharing.changed_by(one) or any(map(walk.blocks, one.body)))
            return _twice(one, names) if is_repeatable else (one,)
        sides: Any = {key: block(vars(one)[key]) for key in ("body", "orelse") if key in vars(one)}
        return (dataclasses.replace(one, **sides),) if sides else (one,)

    return dataclasses.replace(function, body=block(function.body))


def _sources(statement: n.Stmt) -> Any:
    """What it reads. An element whose place depends on the data might be another the second time."""
    if isinstance(statement, n.Store) and isinstance(statement.target, n.Index) and not statement.combine:
        if None not in positions(statement.target):
            return statement.value
    return walk.own_parts(statement)


def _sines(node: Any) -> Iterator[n.Map]:
    """Those that are computed whatever the data, and hold no other."""
    if isinstance(node, tuple):
        yield from (found for one in node for found in _sines(one))
    elif isinstance(node, n.Assign | n.Store):
        yield from _sines(node.value)
    elif isinstance(node, n.Map):
        inner = [*_sines(node.args)]
        yield from inner or [node] * (node.op in NEAR and node.dtype.kind == "f")


def _twice(loop: Independent, names: walk.Names) -> n.Block:
    far = n.Var(names.new("huge_angles"), type=n.Type(build.INT))
    body: list[n.Stmt] = []
    for statement in loop.body:
        sines: Any = {one: dataclasses.replace(one, op=NEAR[one.op]) for one in _sines(statement)}
        for angle in dict.fromkeys(one.args[0] for one in sines):
            is_far = build.ufunc("greater", build.ufunc("absolute", angle), build.const(LARGEST))
            body.append(n.Assign(far, build.ufunc("add", far, build.cast(is_far, build.INT))))
        body.append(walk.rewrite(statement, sines.get))
    totals = {one.name: one for one in walk.find(loop, n.Var) if one.name in dict(loop.reductions)}
    saved = {one: n.Var(names.new(f"{name}_before"), type=one.type) for name, one in totals.items()}
    again = n.For(loop.var, loop.start, loop.stop, loop.step, loop.body, place=loop.place)
    return (
        *(n.Assign(copy, total) for total, copy in saved.items()),
        n.Assign(far, build.const(0)),
        dataclasses.replace(loop, body=tuple(body), reductions=(*loop.reductions, (far.name, "add"))),
        n.If(build.truth(far), (*(n.Assign(total, copy) for total, copy in saved.items()), again)),
    )
