"""Slices, indices and masks with static shapes, where they are read and where they are written."""

import dataclasses

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ONE, ZERO, Extent, Size
from npbench.derive.lowerings.values import axes as ax
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values import updates
from npbench.derive.lowerings.values.axes import Axis, Padded
from npbench.derive.lowerings.values.padded_values import NeedsStatic, ValuePadder, neutral
from npbench.derive.lowerings.values.updates import WHOLE

_BACKWARDS = n.Span(step=build.const(-1), stride=-ONE)


class Padder(ValuePadder):
    #: Whether indices are those of a write, whose padding must be out of bounds so that it is dropped.
    writing = False

    def pad_Compress(self, node: n.Compress) -> Padded:
        writing, self.writing = self.writing, False
        chosen = self(node.mask)
        self.writing = writing
        value = self(node.array)
        axes = value.axes[node.axis : node.axis + node.mask.ndim]
        tests = [self.aligned(chosen, axes), self.mask(axes, range(len(axes)))]
        mask = build.retyped(ax.both(filter(None, tests)), shape=tuple(axis.room for axis in axes))
        return self.flattened(value, node.axis, mask, self.actual(node.shape[node.axis]))

    def pad_Gather(self, node: n.Gather) -> Padded:
        writing, self.writing = self.writing, False
        given, axes = self.broadcast([*map(self, node.indices)])
        self.writing = writing
        value, end = self(node.array), node.axis + len(given)
        indices = [*map(self.placed, given, value.axes[node.axis : end])]
        indices[0] = self.dropping(indices[0], axes, value.axes[node.axis].room)
        gather = dataclasses.replace(node, array=value.array, indices=tuple(indices))
        return Padded.of(gather, (*value.axes[: node.axis], *axes, *value.axes[end:]))

    def placed(self, index: n.Expr, axis: Axis) -> n.Expr:
        """Where the elements are whose indices may count from the end."""
        if axis.is_full:
            return index
        index = build.cast(index, build.INT)
        negative = build.ufunc("less", index, build.const(0))
        return axis.place_of(build.ufunc("where", negative, ax.shifted(index, axis.length), index))

    def dropping(self, index: n.Expr, axes: tuple[Axis, ...], room: Size) -> n.Expr:
        mask = self.mask(axes, range(len(axes))) if self.writing else None
        return (
            index
            if mask is None
            else build.ufunc("where", mask, build.cast(index, build.INT), build.from_size(room))
        )

    def pad_Index(self, node: n.Index) -> Padded:
        value = self(node.array)
        writing, self.writing = self.writing, False
        own, lengths = iter(value.axes), iter(node.shape)
        items: list[n.Item] = []
        axes: list[Axis] = []
        later: list[tuple[int, n.Expr | n.Span, Axis]] = []
        for item in node.items:
            if isinstance(item, n.At):
                items.append(self.position(item, next(own)))
            elif isinstance(item, n.NewAxis):
                items.append(item)
                axes.append(Axis.full(next(lengths)))
            else:
                (first, axis), *more = self.span(item, next(own), self.actual(next(lengths)))
                later += [(len(axes), *step) for step in more]
                assert isinstance(first, n.Span)
                items.append(first)
                axes.append(axis)
        self.writing = writing
        whole = all(item == WHOLE for item in items)
        value = Padded.of(value.array if whole else n.Index(value.array, tuple(items), type=node.type), axes)
        for position, how, axis in later:
            if isinstance(how, n.Span):
                array = ax.along(value.array, position, how)
            else:
                array = ax.take(value.array, self.dropping(how, (axis,), value.axes[position].room), position)
            value = value.having(array, position, axis)
        return value

    def position(self, item: n.At, axis: Axis) -> n.At:
        index = self.number(item.index)
        if axis.is_full:
            return n.At(index, item.position)
        if item.position is None:
            return n.At(self.placed(index, axis))
        return n.At(axis.place_of(build.from_size(self.actual(item.position))))

    def span(self, item: n.Span, axis: Axis, length: Size) -> list[tuple[n.Span | n.Expr, Axis]]:
        """How to take a slice: steps that are a static slice, a window or indices, each with the axis after it."""
        if item == WHOLE:
            return [(item, axis)]
        parts = filter(None, (item.start, item.stop, item.step))
        if axis.is_full and not any(map(self.moment.causes, parts)) and not self.traced(length):
            return [(item, Axis.full(length))]
        first, stride = self.actual(item.first), self.actual(item.stride)
        if axis.mask is None and stride in (1, -1):
            run = self.run(axis.offset + (first if stride == 1 else first - length + 1), length, axis.room)
            if run is not None and stride == 1:
                return [run]
            if run is not None:
                own = run[1]
                return [run, (_BACKWARDS, Axis(own.room, length, own.room - own.offset - length))]
        new = Axis(self.least([*self.ceilings(length), axis.room]) if self.traced(length) else length, length)
        steps = ax.places(new.room)
        if stride != 1:
            steps = build.python("multiply", build.from_size(stride), steps)
        return [(WHOLE, axis), (axis.place_of(ax.shifted(steps, first)), new)]

    def run(self, first: Size, length: Size, room: Size) -> tuple[n.Span, Axis] | None:
        """A slice that holds a run of elements wherever it is, unless indices would hold it in much less room."""
        causes = self.moment.causes(first) | self.moment.causes(length)
        if self.traced(length) and all(isinstance(cause, str) and cause.isidentifier() for cause in causes):
            raise NeedsStatic("this length depends on an argument", causes)
        start, end = (ZERO if self.traced(first) else first), self.reach(first + length, room)
        short = (
            [length]
            if not self.traced(length)
            else [one for one in self.ceilings(length) if self.is_less(one, end - start)]
        )
        if not short:
            span = ax.between(start, None if end == room else end)
            fits = self.facts.at_most(0, start) and self.facts.at_most(start, end)
            return (
                (span, Axis(end - start, length, first - start))
                if fits
                else (WHOLE, Axis(room, length, first))
            )
        most = self.least(short)
        if most != length and not self.facts.at_most(first + most, room):
            return None
        if self.traced(first):
            return v.Window(build.from_size(first), first=first, length=build.from_size(most)), Axis(
                most, length
            )
        return ax.between(first, first + most), Axis(most, length)

    def reach(self, end: Size, room: Size) -> Size:
        """How much of an axis a slice may touch, rounded up so that it is a plain formula and not negative."""
        bound = self.extreme(end)
        if bound is None or (self.facts.canonical(room - bound).is_constant and not bound.is_constant):
            return room
        bound -= min(bound.offset, 0)
        return bound if self.facts.at_most(0, bound) and self.facts.at_most(bound, room) else room

    def is_less(self, size: Size, room: Size) -> bool:
        """Whether `size` looks much less than `room`: it does not grow with it, or not as fast."""
        if size.is_constant and room.is_constant:
            return 2 * size.offset <= room.offset
        if self.facts.canonical(room - size).is_constant or self.facts.at_most(room, size):
            return False
        return (
            size.is_constant
            or not any(isinstance(leaf, Extent) for leaf in size.leaves())
            and not self.facts.at_most(size - size.offset, room)
        )

    def pad_Update(self, node: v.Update) -> Padded:
        base, value = self(node.part.array), self(node.value)
        old = self(node.part)
        self.writing = True
        part = self(node.part)
        self.writing = False
        new = self.aligned(value, part.axes)
        # An index drops its own padding. Elsewhere the padding of the part is the array's other elements.
        gathered = part.array != old.array and sum(not axis.is_full for axis in part.axes) == 1
        if not gathered and (mask := self.mask(part.axes, range(len(part.axes)))) is not None:
            other = neutral(node.combine, node.dtype) if node.combine else old.array
            new = updates.converted(build.ufunc("where", mask, new, other), node.dtype)
        return Padded.of(updates.put(part.array, new, node.combine, until=base.array)[1], base.axes)
