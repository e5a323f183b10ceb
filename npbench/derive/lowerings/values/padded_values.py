"""Expressions with static shapes: an axis of traced length gets the most room that it can need."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from npbench.derive.core import build, masks, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ZERO, Apply, Atom, Extent, Size, product
from npbench.derive.lowerings.values import axes as ax
from npbench.derive.lowerings.values import elements, updates
from npbench.derive.lowerings.values.axes import Axis, Padded
from npbench.derive.lowerings.values.timing import DATA, Causes, Moment

_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "argmax": "max",
    "argmin": "min",
}
_SPARE_ROOM = 256


class NeedsStatic(Exception):
    """Something cannot be padded. It can be done if none of `causes` traces it, or perhaps if `library` is expanded."""

    def __init__(self, what: str, causes: Causes, library: str = "") -> None:
        self.what, self.causes, self.library = what, causes, library
        self.place = n.Place()


class ValuePadder(ax.Aligner):
    """For the expressions of one statement. `pad_X` rewrites a node of class `X`."""

    def __init__(
        self, facts: Facts, moment: Moment, layouts: Mapping[str, tuple[Axis, ...]], names: walk.Names
    ) -> None:
        super().__init__(facts)
        self.moment, self.layouts, self.names = moment, layouts, names
        #: What must run before the statement; None where nothing can.
        self.before: list[n.Stmt] | None = None
        self.place, self.looping = n.Place(), False
        #: For a variable that was assigned `max(traced, static)`, the second.
        self.floors: Mapping[str, Size] = {}

    # Sizes

    def actual(self, size: Size) -> Size:
        """A size of the reader's, without the shapes of variables that now have padding."""
        lengths: dict[Atom, Size] = {
            Extent(name, position): axis.length
            for name in size.names
            for position, axis in enumerate(self.layouts.get(name, ()))
            if not axis.is_full or self.moment.causes(Size.of(Extent(name, position)))
        }
        return size.substitute(lengths)

    def traced(self, size: Size) -> bool:
        return bool(self.moment.causes(size))

    def extreme(self, size: Size) -> Size | None:
        return self.facts.extreme(size, lambda leaf: self.traced(Size.of(leaf)), greatest=True)

    def ceilings(self, size: Size) -> Iterator[Size]:
        """Static sizes that are at least `size`. Each side of a `min` gives one."""
        for atom in size.atoms():
            scale, rest = size.split(atom)
            if isinstance(atom, Apply) and self.traced(Size.of(atom)) and scale.is_constant:
                if atom.op == ("min" if scale.offset > 0 else "max"):
                    yield from self.ceilings(scale * atom.left + rest)
                    yield from self.ceilings(scale * atom.right + rest)
                    return
                if size.atom == atom and atom.op == "max" and ZERO in (atom.left, atom.right):
                    yield from (
                        self.facts.apply("max", one, ZERO) for one in self.ceilings(atom.left + atom.right)
                    )
                    return
        if (bound := self.extreme(size)) is not None:
            yield bound

    def least(self, sizes: list[Size]) -> Size:
        return sizes[0] if len(sizes) == 1 else self.facts.apply("min", sizes[0], self.least(sizes[1:]))

    def new_axis(self, size: Size) -> Axis:
        size = self.actual(size)
        if not self.traced(size):
            return Axis.full(size)
        for axes in self.layouts.values():
            if like := next((axis for axis in axes if axis.length == size and not axis.is_full), None):
                return like
        if bounds := list(self.ceilings(size)):
            return Axis(self.least(bounds), size)
        causes, least = self.moment.causes(size), self.floors.get(str(size))
        if DATA not in causes or self.before is None:
            raise NeedsStatic("the length of this array has no bound", causes)
        # A guess. The `minlength` of `np.bincount` is usually its length.
        room = self.facts.apply("max", least or Size.of(0), Size.of(_SPARE_ROOM))
        test = build.python("greater", build.from_size(size), build.from_size(room))
        text, is_avoidable = f"this array has at most {room} elements", not (least or self.looping)
        self.before.append(assumption(test, text, self.place, is_avoidable))
        return Axis(room, size)

    def failure(self, what: str, *nodes: n.Expr, library: str = "") -> NeedsStatic:
        sizes = (size for node in nodes for size in node.shape)
        return NeedsStatic(what, frozenset().union(*map(self.moment.causes, sizes)), library)

    # Values

    def __call__(self, expr: n.Expr) -> Padded:
        padded: Padded = getattr(self, f"pad_{type(expr).__name__}")(expr)
        return padded

    def number(self, expr: n.Expr) -> n.Expr:
        return self(expr).array

    def whole(self, expr: n.Expr, what: str, library: str = "") -> n.Expr:
        """For an operation that knows nothing of padding."""
        value = self(expr)
        for position, size in enumerate(map(self.actual, expr.shape)):
            if not value.axes[position].is_full:
                if self.traced(size):
                    raise self.failure(what, expr, library=library)
                value = self.moved(value, position, Axis.full(size))
        return value.array

    def pad_Const(self, node: n.Const) -> Padded:
        return Padded(node, ())

    def pad_Var(self, node: n.Var) -> Padded:
        own = self.layouts.get(node.name) or map(Axis.full, node.shape)
        axes = [
            axis
            if axis.is_full and self.traced(size)
            else Axis.full(size)
            if axis.is_full
            else dataclasses.replace(axis, length=size)
            for axis, size in zip(own, map(self.actual, node.shape), strict=True)
        ]
        return Padded.of(node, axes)

    def pad_Dim(self, node: n.Dim) -> Padded:
        own = self.layouts.get(node.name)
        return Padded(
            node if not own or own[node.axis].is_full else build.from_size(own[node.axis].length), ()
        )

    def pad_Choose(self, node: n.Choose) -> Padded:
        return Padded(walk.map_parts(node, self.number), ())

    def pad_Map(self, node: n.Map) -> Padded:
        args, axes = self.broadcast([*map(self, node.args)])
        return Padded.of(dataclasses.replace(node, args=args), axes)

    def pad_Transpose(self, node: n.Transpose) -> Padded:
        value = self(node.array)
        return Padded.of(
            dataclasses.replace(node, array=value.array), (value.axes[axis] for axis in node.axes)
        )

    def lengths(self, given: tuple[n.Expr, ...], axes: list[Axis]) -> tuple[n.Expr, ...]:
        pairs = zip(given, axes, strict=True)
        return tuple(
            one if axis.is_full and not self.moment.causes(one) else build.from_size(axis.room)
            for one, axis in pairs
        )

    def pad_Allocate(self, node: n.Allocate) -> Padded:
        axes = [*map(self.new_axis, node.shape)]
        fill = node.fill and self.number(node.fill)
        return Padded.of(dataclasses.replace(node, lengths=self.lengths(node.lengths, axes), fill=fill), axes)

    def pad_Arange(self, node: n.Arange) -> Padded:
        axis = self.new_axis(node.shape[0])
        return Padded.of(axis.ranks() if self.moment.causes(node.length) else node, [axis])

    def pad_Broadcast(self, node: n.Broadcast) -> Padded:
        value = self(node.array)
        own = (ax.STRETCHED,) * (node.ndim - node.array.ndim) + value.axes
        axes = [
            self.new_axis(size) if axis == ax.STRETCHED else axis
            for axis, size in zip(own, node.shape, strict=True)
        ]
        return Padded.of(n.Broadcast(value.array, self.lengths(node.lengths, axes), type=node.type), axes)

    def pad_Reshape(self, node: n.Reshape) -> Padded:
        value, shape = self(node.array), [*map(self.actual, node.shape)]
        if value.is_full and node.ndim == 1:
            shape = [product(value.array.shape)] if self.traced(shape[0]) else shape
        if not any(map(self.traced, shape)):
            axes = [*map(Axis.full, shape)]
            array = self.whole(node.array, "this reshapes an array whose length varies")
            return Padded.of(n.Reshape(array, self.lengths(node.lengths, axes), type=node.type), axes)
        if (kept := self.kept_axes(value, shape)) is not None:
            return Padded.of(updates.reshaped(value.array, [axis.room for axis in kept]), kept)
        if node.ndim == 1 and (mask := self.mask(value.axes, range(len(value.axes)))) is not None:
            return self.flattened(
                value, 0, updates.spread(mask, build.retyped(value.array, dtype=build.BOOL)), shape[0]
            )
        raise self.failure("this reshapes to lengths that vary", node)

    def kept_axes(self, value: Padded, shape: list[Size]) -> list[Axis] | None:
        """The axes after a reshape that neither splits nor merges one with padding."""
        varying = [position for position, axis in enumerate(value.axes) if not axis.is_full]
        axes = []
        for position, size in enumerate(shape):
            if not self.traced(size):
                axes.append(Axis.full(size))
                continue
            if not varying:
                return None
            old = varying.pop(0)
            before = product(axis.length for axis in value.axes[:old])
            if not (
                self.facts.same(size, value.axes[old].length)
                and self.facts.same(before, product(shape[:position]))
            ):
                return None
            axes.append(value.axes[old])
        return None if varying else axes

    def flattened(self, value: Padded, start: int, mask: n.Expr, length: Size) -> Padded:
        """The mask's axes become one, on which the elements that it leaves out are padding."""
        room, array = product(mask.shape), value.array
        axes = [*value.axes[:start], Axis(room, length, mask=mask), *value.axes[start + mask.ndim :]]
        if mask.ndim > 1:
            axes[start] = Axis(room, length, mask=updates.reshaped(mask, [room]))
            array = updates.reshaped(array, [axis.room for axis in axes])
        return Padded.of(array, axes)

    # Operations along an axis

    def total(self, terms: Padded, kind: n.Type) -> Padded:
        """The sum of a vector."""
        (axis,) = terms.axes
        # Outside a loop, padding costs no more than one pass.
        sparse = self.looping and axis.mask is None and DATA in self.moment.causes(axis.offset)
        if sparse and self.before is not None:
            statements, total = elements.summed(terms.array, axis, kind, self.names)
            self.before += statements
            return Padded(total, ())
        array = self.filled(terms, [0], neutral("sum", terms.array.dtype))
        return Padded(n.Reduce("sum", array, (0,), type=kind), ())

    def pad_Reduce(self, node: n.Reduce) -> Padded:
        value = self(node.array)
        if node.op == "sum" and node.array.ndim == 1 and not node.ndim:
            return self.total(value, node.type)
        array = (
            self.filled(value, node.axes, neutral(node.op, node.array.dtype))
            if not value.is_full
            else value.array
        )
        axes = [
            ax.STRETCHED if position in node.axes else axis
            for position, axis in enumerate(value.axes)
            if node.keepdims or position not in node.axes
        ]
        found = Padded.of(dataclasses.replace(node, array=array), axes)
        axis = value.axes[node.axes[0]] if node.op.startswith("arg") else ax.STRETCHED
        if axis.mask is None and axis.offset == 0:
            return found
        # Padding wins only over elements that all equal it, and comes before the first of them.
        rank = Axis.full(axis.room).place_of(found.array)
        rank = (
            ax.take(axis.ranks(), rank, 0)
            if rank.ndim
            else n.Index(axis.ranks(), (n.At(rank),), type=rank.type)
        )
        return Padded.of(build.ufunc("maximum", rank, build.const(0)), axes)

    def pad_Scan(self, node: n.Scan) -> Padded:
        value = self(node.array)
        array = (
            value.array
            if value.is_full
            else self.filled(value, [node.axis], neutral(node.op, node.array.dtype))
        )
        return Padded.of(dataclasses.replace(node, array=array), value.axes)

    def pad_Sort(self, node: n.Sort) -> Padded:
        value = self(node.array)
        axis, dtype = value.axes[node.axis], node.array.dtype
        if axis.is_full:
            return Padded.of(dataclasses.replace(node, array=value.array), value.axes)
        if dtype.kind == "c":
            raise self.failure("this sorts complex numbers whose count varies", node)
        value = self.packed(value, node.axis) if node.indices else value
        array = self.filled(
            value, [node.axis], build.const(np.nan, "np.nan") if dtype.kind == "f" else neutral("min", dtype)
        )
        return value.having(dataclasses.replace(node, array=array), node.axis, Axis(axis.room, axis.length))

    def pad_Matmul(self, node: n.Matmul) -> Padded:
        left, right = self(node.left), self(node.right)
        if left.is_full and right.is_full and not any(map(self.traced, node.shape)):
            return Padded.of(
                dataclasses.replace(node, left=left.array, right=right.array), map(Axis.full, node.shape)
            )
        last, inner = node.left.ndim - 1, max(node.right.ndim - 2, 0)
        summed = self.common([left.axes[last], right.axes[inner]])
        rows, columns = left.axes[-2:-1], right.axes[inner + 1 :]
        stacks = left.axes[:-2], right.axes[:-2]
        stack = [
            self.common(axes[position] for axes in stacks if len(axes) >= -position)
            for position in range(-max(map(len, stacks)), 0)
        ]
        sides = []
        for side, own, position in ((left, (*rows, summed), last), (right, (summed, *columns), inner)):
            axes = (*stack, *own)[-len(side.axes) :]
            sides.append((Padded(self.aligned(side, axes), axes), position))
        if not node.ndim and node.dtype != build.BOOL:
            terms = Padded(build.ufunc("multiply", sides[0][0].array, sides[1][0].array), (summed,))
            return self.total(terms, node.type)
        # Both are masked, since zero times what the padding holds may be NaN.
        arrays = [self.filled(side, [position], neutral("sum", side.array.dtype)) for side, position in sides]
        return Padded.of(n.Matmul(*arrays, type=node.type), (*stack, *rows, *columns))

    def pad_Library(self, node: n.Library) -> Padded:
        what = f"np.{node.name} needs lengths and integers that are the same whatever the data"

        def argument(given: n.Expr) -> n.Expr:
            if not given.ndim and given.dtype.kind in "biu" and (causes := self.moment.causes(given)):
                raise NeedsStatic(what, causes, node.name)
            return self.whole(given, what, node.name)

        return self.opaque(walk.map_parts(node, argument), what, node.name)

    def pad_Host(self, node: n.Host) -> Padded:
        what = f"{node.name} gives an array whose length varies"
        for length in filter(None, (one for own in node.lengths for one in own)):
            if causes := self.moment.causes(length):
                raise NeedsStatic(what, causes)
        arguments, fields = list(node.arguments), []
        for position, (_, given) in enumerate(node.arguments):  # The padding is cut off in Python.
            value, cuts = self(given), []
            for axis, own in enumerate(value.axes):
                value = value if own.is_full else self.packed(value, axis)
                cuts.append(":" if own.is_full else f":{{{len(arguments)}}}")
                arguments += [("", build.from_size(own.length))] * (not own.is_full)
            arguments[position] = ("", value.array)
            fields.append(f"{{{position}}}" + f"[{', '.join(cuts)}]" * (not value.is_full))
        lengths = tuple(tuple(one and self.number(one) for one in own) for own in node.lengths)
        code = re.sub(r"(?<!{){(\d+)}", lambda field: fields[int(field[1])], node.code)
        return Padded(dataclasses.replace(node, arguments=tuple(arguments), code=code, lengths=lengths), ())

    def pad_Invoke(self, node: n.Invoke) -> Padded:
        what = f"{node.name} gets or returns an array whose length varies"
        return self.opaque(walk.map_parts(node, lambda arg: self.whole(arg, what)), what)

    def opaque(self, call: n.Expr, what: str, library: str = "") -> Padded:
        shape = [*map(self.actual, call.shape)]
        if any(map(self.traced, shape)):
            raise self.failure(what, call, library=library)
        return Padded.of(call, map(Axis.full, shape))


def assumption(fails: n.Expr, text: str, place: n.Place, is_avoidable: bool = False) -> n.Stmt:
    error = n.Raise("ValueError", place.describe(f"this port assumes that {text}"), is_avoidable, place=place)
    return n.If(fails, (error,), place=place)


def neutral(op: str, dtype: np.dtype[Any]) -> n.Expr:
    return masks.neutral(_REDUCTIONS.get(op, "sum" if op == "subtract" else op), dtype)
