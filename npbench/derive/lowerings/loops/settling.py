"""A loop that updates the same elements again and again, as in `for n: live = abs(z) < 2; z[live] = …`.

A few elements at a time go through all its steps, in small arrays that hold the parts of complex numbers apart. If a
step changes none of them and the next would do the same, the loop ends there.
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.drafts import Axis, Buffer, Replacement, at, formula, stem
from npbench.derive.lowerings.loops.elements import Writer, convert, hint_for, operation
from npbench.derive.lowerings.loops.nests import Nests, access, bounds, is_innermost, value_of

# So many elements go together, if the loop has at least so many steps.
LANES, FEWEST_STEPS = 32, 8


def settled(nests: Nests) -> n.Block:
    def rule(outer: n.For) -> list[n.Stmt] | None:
        if nests.trips(outer) < FEWEST_STEPS or not bounds(outer) or not nests.is_closed(outer):
            return None
        if not (parts := nests.parts(outer)) or not isinstance(inner := parts[1], Axis):
            return None
        if not is_innermost(inner) or nests.trips(inner) < LANES or not nests.separates(inner, outer):
            return None
        changing = {outer.var.name}
        for one in parts[0]:
            changing |= walk.assigned(one) if changing & walk.mentions(one) else set()
        if not (own := _own_elements(nests, outer, inner)):
            return None
        if _changes(_joined(inner.body), changing) is None and not any(one.dtype.kind == "c" for one in own):
            return None
        tiles, part = nests.tiled(inner, LANES)
        body = _in_lanes(nests, dataclasses.replace(outer, body=(*parts[0], part)), part, changing)
        # If the loop never runs, the elements may not exist.
        runs = operation("less", outer.start, outer.stop)
        return [n.If(runs, (dataclasses.replace(tiles, body=body),), place=outer.place)]

    return nests.rewritten(nests.function.body, rule)


def _moving(outer: n.For, inner: n.For) -> list[n.Index]:
    """The elements that depend on the inner loop's counter alone."""
    others = walk.assigned(outer) - {inner.var.name}
    return [
        one
        for one in dict.fromkeys(elements(inner.body))
        if inner.var.name in walk.mentions(one.items)
        and others.isdisjoint(walk.mentions(one))
        and not elements(one.items)
    ]


def _own_elements(nests: Nests, outer: n.For, inner: n.For) -> list[n.Index]:
    """Those, if nothing else is written, and nothing else reads what is."""
    own, written = _moving(outer, inner), {one.target for one in walk.find(inner, n.Store)}
    if any(walk.find(outer, n.Invoke)) or not all(
        one in own and nests.is_alone(one, outer) for one in written
    ):
        return []
    return own if written else []


def _joined(body: n.Block) -> n.Block:
    """With one `if` for the stores that follow each other under one mask."""
    new: list[n.Stmt] = []
    for one in body:
        match new[-1:], one:
            case [n.If(n.Var() as mask, first, ())], n.If(test, second, ()) if (
                test == mask and not walk.assigned(first)
            ):
                new[-1] = dataclasses.replace(one, body=first + second)
            case _:
                new.append(one)
    return tuple(new)


def _changes(body: n.Block, changing: set[str]) -> list[n.Expr | None] | None:
    """For each statement that writes, a test that holds if it may change anything in this step or a later one.

    `changing` has the variables that differ from step to step by themselves. None if there are no such tests.
    """
    changing, tests = set(changing), list[n.Expr | None]()
    for one in body:
        mask, store = (one.test, one.body[0]) if isinstance(one, n.If) and len(one.body) == 1 else (None, one)
        is_steady = changing.isdisjoint(walk.mentions(one))
        if isinstance(one, n.Assign | n.Comment):
            changing |= set() if is_steady else walk.assigned(one)
            tests.append(None)
        elif getattr(one, "orelse", ()) or walk.assigned(one):
            return None
        elif isinstance(store, n.Store) and is_steady and store.target.dtype.kind in "biu":
            differs = operation("not_equal", store.value, store.target)
            tests.append(differs if mask is None else operation("logical_and", mask, differs))
        elif isinstance(one, n.If) and changing.isdisjoint(walk.mentions(one.test)):
            tests.append(one.test)
        else:
            return None
    return tests if any(isinstance(one, n.If) for one in body) else None


def _in_lanes(nests: Nests, outer: n.For, part: n.For, changing: set[str]) -> n.Block:
    writer, first = nests.writer, value_of(part.start)
    count = value_of(part.stop) - first

    def each_lane(body: list[n.Stmt]) -> n.For:
        lane = build.integer(writer.drafts.new("i"), ZERO, count - 1)
        moved = Replacement({part.var.name: first + value_of(lane)})(tuple(body))
        return n.For(lane, formula(0), formula(count), part.step, moved, place=part.place)

    body, written = _joined(part.body), {one.target for one in walk.find(part, n.Store)}
    places = {one: _Place(writer, one, at(value_of(part.var) - first)) for one in _moving(outer, part)}
    changed = [place for one, place in places.items() if one in written]
    start, leaving = list[n.Stmt](), list[n.Stmt]()
    if (tests := _changes(body, changing)) is not None:
        moved = writer.temporary("changed", build.INT)
        counted: list[n.Stmt] = []
        for test, statement in zip(tests, body, strict=True):
            if test is not None:
                counted.append(n.Assign(moved, operation("add", moved, convert(test, build.INT))))
            counted.append(statement)
        body = tuple(counted)
        start.append(n.Assign(moved, build.const(0)))
        leaving.append(n.If(operation("equal", moved, build.const(0)), (n.Break(),)))

    def in_register(node: Any) -> Any:
        if isinstance(node, n.Store) and isinstance(node.target, n.Var):
            return n.Assign(node.target, node.value, place=node.place)
        return places[node].var if isinstance(node, n.Index) and node in places else None

    step: list[n.Stmt] = [n.Assign(place.var, place.value) for place in places.values()]
    step += [*walk.rewrite(body, in_register), *(one for place in changed for one in place.stores(place.var))]
    return (
        *(one for place in places.values() for one in place.allocations),
        each_lane([one for place in places.values() for one in place.stores(place.element)]),
        dataclasses.replace(outer, body=(*outer.body[:-1], *start, each_lane(step), *leaving)),
        each_lane([n.Store(place.element, place.value) for place in changed]),
    )


class _Place:
    """Where one lane keeps an element between the steps, and the variable that holds it during one."""

    def __init__(self, writer: Writer, element: n.Index, lane: n.At) -> None:
        self.element, self.var = element, writer.temporary(hint_for(element, "item"), element.dtype)
        self.is_split = element.dtype.kind == "c" and writer.options.joins_parts
        dtype = build.ufunc("real", element).dtype
        ends, dtype = (("real", "imag"), dtype) if self.is_split else (("lanes",), element.dtype)
        arrays = [
            writer.temporary(f"{stem(access(element).name)}_{end}", dtype, [Size.of(LANES)]) for end in ends
        ]
        self.allocations = [n.Assign(one, Buffer((formula(LANES),), None, type=one.type)) for one in arrays]
        self.parts = tuple(n.Index(one, (lane,), type=n.Type(dtype)) for one in arrays)
        self.value = (
            n.Map("complex", self.parts, (dtype, dtype), type=element.type)
            if self.is_split
            else self.parts[0]
        )

    def stores(self, value: n.Expr) -> list[n.Stmt]:
        values = [build.ufunc(op, value) for op in ("real", "imag")] if self.is_split else [value]
        return [n.Store(*pair) for pair in zip(self.parts, values, strict=True)]
