"""Arrays with padding: where the elements of an axis are, and how to line two arrays up."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ONE, ZERO, Size
from npbench.derive.lowerings.values.nodes import Positions
from npbench.derive.lowerings.values.updates import WHOLE


@dataclass(frozen=True)
class Axis:
    """`length` elements in a static `room`: in a run from `offset`, or where `mask` is true. The rest is junk."""

    room: Size
    length: Size
    offset: Size = ZERO
    mask: n.Expr | None = None

    @staticmethod
    def full(size: Size) -> "Axis":
        return Axis(size, size)

    @property
    def is_full(self) -> bool:
        return self.mask is None and self.room == self.length

    def ranks(self) -> n.Expr:
        """For each place that holds an element, how many come before it."""
        if self.mask is None:
            return shifted(places(self.room), -self.offset)
        return shifted(n.Scan("add", self.mask, 0, type=n.Type(build.INT, (self.room,))), -ONE)

    def place_of(self, ranks: n.Expr) -> n.Expr:
        """Where the elements with these indices are. No index is negative."""
        if self.mask is None:
            return shifted(ranks, self.offset)
        order = Positions(self.mask, type=n.Type(build.INT, (self.room,)))
        if ranks == places(self.room):
            return order
        return take(order, ranks, 0) if ranks.ndim else n.Index(order, (n.At(ranks),), type=n.Type(build.INT))


STRETCHED = Axis.full(ONE)


@dataclass(frozen=True)
class Padded:
    """`array` has the rooms of `axes` as its shape."""

    array: n.Expr
    axes: tuple[Axis, ...]

    @staticmethod
    def of(array: n.Expr, axes: Iterable[Axis]) -> "Padded":
        axes = tuple(axes)
        shape = tuple(axis.room for axis in axes)
        return Padded(array if array.shape == shape else build.retyped(array, shape=shape), axes)

    @property
    def is_full(self) -> bool:
        return all(axis.is_full for axis in self.axes)

    def having(self, array: n.Expr, position: int, axis: Axis) -> "Padded":
        return Padded.of(array, (*self.axes[:position], axis, *self.axes[position + 1 :]))


def places(room: Size) -> n.Expr:
    return n.Arange(build.from_size(room), type=n.Type(build.INT, (room,)))


def shifted(index: n.Expr, by: Size) -> n.Expr:
    if by == 0:
        return index
    back = all(coefficient < 0 for coefficient in by.terms.values())
    return build.python("subtract" if back else "add", index, build.from_size(-by if back else by))


def take(array: n.Expr, indices: n.Expr, axis: int) -> n.Gather:
    shape = (*array.shape[:axis], *indices.shape, *array.shape[axis + 1 :])
    return n.Gather(array, (indices,), axis, type=n.Type(array.dtype, shape))


def along(array: n.Expr, position: int, item: n.Span) -> n.Expr:
    """`array` with one axis sliced. Its type is left to the caller."""
    if isinstance(array, n.Index) and item.step is None:
        slot = [slot for slot, one in enumerate(array.items) if not isinstance(one, n.At)][position]
        if array.items[slot] == WHOLE:
            return dataclasses.replace(array, items=(*array.items[:slot], item, *array.items[slot + 1 :]))
    return n.Index(
        array, tuple(item if axis == position else WHOLE for axis in range(array.ndim)), type=array.type
    )


def between(first: Size, stop: Size | None) -> n.Span:
    start = None if first == 0 else build.from_size(first)
    return n.Span(start, None if stop is None else build.from_size(stop), first=first)


def both(tests: Iterable[n.Expr]) -> n.Expr:
    return functools.reduce(functools.partial(build.ufunc, "bitwise_and"), tests)


class Aligner:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def valid(self, axis: Axis) -> n.Expr:
        """The mask of the places that hold elements."""
        if axis.mask is not None:
            return build.retyped(axis.mask, shape=(axis.room,))
        end, tests = axis.offset + axis.length, []
        if axis.offset != 0:
            strict = axis.offset.offset == 1 and not axis.offset.is_constant
            tests.append(("greater", axis.offset - 1) if strict else ("greater_equal", axis.offset))
        if not self.facts.at_most(axis.room, end):
            tests.append(
                ("less_equal", end - 1) if end.offset == 1 and not end.is_constant else ("less", end)
            )
        if not tests:
            return build.allocate([axis.room], build.BOOL, build.const(True))
        return both(build.ufunc(op, places(axis.room), build.from_size(size)) for op, size in tests)

    def mask(self, axes: Sequence[Axis], positions: Iterable[int]) -> n.Expr | None:
        """What tells elements from padding on some axes, ready to broadcast; None if they have none."""
        tests = []
        for position in sorted(positions):
            if not axes[position].is_full:
                test, after = self.valid(axes[position]), len(axes) - position - 1
                kind = n.Type(build.BOOL, test.shape + (ONE,) * after)
                tests.append(n.Index(test, (WHOLE, *[n.NewAxis()] * after), type=kind) if after else test)
        return both(tests) if tests else None

    def filled(self, value: Padded, positions: Iterable[int], filler: n.Expr) -> n.Expr:
        mask = self.mask(value.axes, positions)
        return (
            value.array
            if mask is None
            else build.retyped(build.ufunc("where", mask, value.array, filler), shape=value.array.shape)
        )

    def alike(self, a: Axis, b: Axis) -> bool:
        """Whether two axes of one length have their elements in the same places."""
        if a.is_full and b.is_full:
            return True
        return a.mask == b.mask and self.facts.same(a.offset, b.offset) and self.facts.same(a.room, b.room)

    def moved(self, value: Padded, position: int, target: Axis) -> Padded:
        """`value` with the elements of one axis where `target`, which is as long, has them."""
        own = value.axes[position]
        if self.alike(own, target):
            return value.having(value.array, position, target)
        if own.room == 0:  # There is nothing to take.
            shape = [target.room if at == position else axis.room for at, axis in enumerate(value.axes)]
            zero = build.cast(build.const(False), value.array.dtype)
            return value.having(build.allocate(shape, value.array.dtype, zero), position, target)
        runs = own.mask is None and target.mask is None
        if runs and self.facts.same(own.offset, target.offset) and self.facts.at_most(target.room, own.room):
            return value.having(along(value.array, position, between(ZERO, target.room)), position, target)
        index = (
            shifted(places(target.room), own.offset - target.offset) if runs else own.place_of(target.ranks())
        )
        return value.having(take(value.array, index, position), position, target)

    def packed(self, value: Padded, position: int) -> Padded:
        """With the elements at the front."""
        own = value.axes[position]
        return self.moved(value, position, Axis(own.room, own.length))

    def common(self, axes: Iterable[Axis]) -> Axis:
        """Where to line up axes that broadcast together."""
        others = [axis for axis in axes if axis != STRETCHED] or [STRETCHED]
        best = min(others, key=lambda axis: (not axis.is_full, axis.mask is None, axis.offset != 0))
        for axis in others:
            if (
                not best.is_full
                and best.mask is axis.mask is None
                and self.facts.same(axis.offset, best.offset)
            ):
                best = dataclasses.replace(best, room=self.facts.apply("min", best.room, axis.room))
        return best

    def aligned(self, value: Padded, axes: Sequence[Axis]) -> n.Expr:
        """The array, ready to broadcast to `axes`."""
        for position, target in enumerate(axes[len(axes) - len(value.axes) :]):
            if value.axes[position] != STRETCHED and not (value.axes[position].is_full and target.is_full):
                value = self.moved(value, position, target)
        return value.array

    def broadcast(self, values: Sequence[Padded]) -> tuple[tuple[n.Expr, ...], tuple[Axis, ...]]:
        rank = max(len(value.axes) for value in values)
        axes = tuple(
            self.common(value.axes[position] for value in values if len(value.axes) >= -position)
            for position in range(-rank, 0)
        )
        return tuple(self.aligned(value, axes) for value in values), axes
