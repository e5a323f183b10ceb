"""Doing without negative strides: a reversed view is read through a flipped copy, and written by flipping the value."""

import dataclasses
from collections import Counter
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Liveness, Lookup, Sharing, sources, written
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.arrays.nodes import Flip
from npbench.errors import Unsupported

_ADVICE = "tensors have no reversed views; index the array itself, or take a copy"


class CrossesCall(Unsupported):
    """A reversed view is written through a helper, or comes out of one. With helpers inlined it may do."""


def without_reversed_views(function: n.Function, lookup: Lookup, is_entry: bool) -> n.Function:
    reversal = _Reversal(function, lookup)
    if not any(map(reversal.reverses, walk.find(function, n.Index))):
        return function
    while (named := reversal.first_shared(function)) is not None:
        function = _written_out(function, named)
    reversal.check_calls(function, is_entry)
    return walk.rewrite(function, reversal.rule)


class _Reversal:
    def __init__(self, function: n.Function, lookup: Lookup) -> None:
        self.facts = Facts(*function.requires)
        self.lookup = lookup

    def backwards(self, item: n.Item) -> bool:
        return isinstance(item, n.Span) and self.facts.at_most(item.stride, -1)

    def reverses(self, view: n.Expr) -> bool:
        while isinstance(view, n.VIEWS) and view.ndim:
            if isinstance(view, n.Index) and any(map(self.backwards, view.items)):
                return True
            view = view.array
        return False

    def named(self, function: n.Function) -> list[n.Assign]:
        every = walk.find(function.body, n.Assign)
        return [one for one in every if self.reverses(one.value) and sources(one.value, self.lookup)]

    def first_shared(self, function: n.Function) -> n.Assign | None:
        """An assignment of a reversed view that a copy cannot stand for, because one of the two is written to."""
        sharing, liveness = Sharing(function, self.lookup), Liveness(function, in_sizes=False)
        statements = list(walk.find(function.body, n.Stmt))
        for assignment in self.named(function):
            views = _views_of(assignment.target.name, function, self.lookup)
            if assignment.target.name not in walk.reads([*map(walk.own_parts, statements), function.results]):
                continue
            for statement in statements:
                through = written(statement, self.lookup)
                stale = sharing.aliases(through, statement) & views & liveness.after(statement)
                if (through | stale) & views:
                    return assignment
        return None

    def check_calls(self, function: n.Function, is_entry: bool) -> None:
        for statement in walk.find(function.body, n.Stmt):
            for call in walk.find(walk.own_parts(statement), n.Invoke):
                callee = self.lookup(call.name)
                shared = callee.writes.union(*callee.returns)
                if any(
                    self.reverses(arg)
                    for param, arg in zip(callee.params, call.args, strict=True)
                    if param.name in shared
                ):
                    raise CrossesCall(statement.place.describe(_ADVICE))
        views = set().union(
            *(_views_of(one.target.name, function, self.lookup) for one in self.named(function))
        )
        for result, shared in zip(function.results, function.returns, strict=False):
            if shared and not is_entry and (self.reverses(result) or sources(result, self.lookup) & views):
                raise CrossesCall(function.place.describe(_ADVICE))

    def rule(self, node: Any) -> Any:
        """Moves each flip outwards, past the views that are taken of it."""
        match node:
            case n.Index(array):
                return (
                    self.indexed(node)
                    if isinstance(array, Flip) or any(map(self.backwards, node.items))
                    else None
                )
            case n.Transpose(Flip(array, axes), order):
                return _flipped(dataclasses.replace(node, array=array), [order.index(axis) for axis in axes])
            case n.Store(Flip(view, axes), value):
                extra = view.ndim - value.ndim
                value = _flipped(value, [axis - extra for axis in axes if axis >= extra])
                return self.rule(store := dataclasses.replace(node, target=view, value=value)) or store
            case n.Store(n.Gather(Flip(view, axes), indices, first) as target) if all(
                0 <= axis - first < len(indices) for axis in axes
            ):
                mirrored = tuple(
                    _mirrored(one) if first + k in axes else one for k, one in enumerate(indices)
                )
                return dataclasses.replace(
                    node, target=dataclasses.replace(target, array=view, indices=mirrored)
                )
            case n.Store(target):
                while isinstance(target, (*n.VIEWS, n.Gather, n.Compress)):
                    target = target.array
                if isinstance(target, Flip):
                    raise node.place.refusal(_ADVICE)
        return None

    def indexed(self, node: n.Index) -> n.Expr:
        array, flipped = (
            (node.array.array, node.array.axes) if isinstance(node.array, Flip) else (node.array, ())
        )
        items, axes, axis, kept = [], [], 0, 0
        for item in node.items:
            if isinstance(item, n.At) and axis in flipped:
                item = n.At(_mirrored(item.index))
            elif isinstance(item, n.Span) and (axis in flipped or self.backwards(item)):
                axes += [kept] * ((axis in flipped) != self.backwards(item))
                item = self.forwards(item, array.shape[axis], node.shape[kept], axis in flipped)
            items.append(item)
            axis += not isinstance(item, n.NewAxis)
            kept += not isinstance(item, n.At)
        whole = all(item == n.Span() for item in items)
        return _flipped(array if whole else n.Index(array, tuple(items), type=node.type), axes)

    def forwards(self, span: n.Span, extent: Size, length: Size, mirrored: bool) -> n.Span:
        """The span of the same elements in rising order. If `mirrored`, it counts from the axis's end."""
        if span.start is span.stop is None and span.stride in (1, -1):
            return n.Span()
        ends = [span.first, span.first + (length - 1) * span.stride]
        low, high = ends[:: -1 if self.backwards(span) else 1]
        if mirrored:
            low, high = extent - 1 - high, extent - 1 - low
        stride = -span.stride if self.backwards(span) else span.stride
        stop = self.facts.apply(
            "max", high + 1, Size.of(0)
        )  # Python would count a negative one from the end.
        start, end, step = (
            None if size == usual else build.from_size(size)
            for size, usual in ((low, 0), (stop, extent), (stride, 1))
        )
        return n.Span(start, end, step, low, stride)


def _flipped(array: n.Expr, axes: list[int]) -> n.Expr:
    if isinstance(array, Flip):
        return _flipped(array.array, [*set(axes) ^ set(array.axes)])
    return Flip(array, tuple(sorted(axes)), type=array.type) if axes else array


def _mirrored(index: n.Expr) -> n.Expr:
    if isinstance(index, n.Const):
        return build.const(-1 - int(index.value))
    return build.python("subtract", build.const(-1), build.cast(index, build.INT, index.type.weak))


def _views_of(name: str, function: n.Function, lookup: Lookup) -> set[str]:
    """A variable, and those that are assigned views of it."""
    names, assignments = {name}, list(walk.find(function.body, n.Assign))
    while more := {one.target.name for one in assignments if sources(one.value, lookup) & names} - names:
        names |= more
    return names


def _written_out(function: n.Function, assignment: n.Assign) -> n.Function:
    """With the view itself wherever its variable was read. The assignment stays for the sake of its shape."""
    name, statements = assignment.target.name, list(walk.find(function.body, n.Stmt))
    counts = Counter(target.name for statement in statements for target in walk.targets(statement))
    needs, liveness = walk.mentions(assignment.value), Liveness(function, in_sizes=False)
    outdated = any(
        name in liveness.after(one) and needs & {target.name for target in walk.targets(one)}
        for one in statements
    )
    indices = [one for one in walk.find(assignment.value, n.Expr) if not one.ndim]
    if (
        counts[name] > 1
        or outdated
        or not walk.is_view(assignment.value)
        or any(var.ndim for var in walk.find(indices, n.Var))
    ):
        raise assignment.place.refusal(_ADVICE)

    def visit(node: Any) -> Any:
        if node is assignment:
            return node
        return (
            assignment.value if isinstance(node, n.Var) and node.name == name else walk.map_parts(node, visit)
        )

    return walk.map_parts(function, visit)
