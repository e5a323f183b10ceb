"""Functions with static shapes: following the padding of each variable through statements, branches and loops."""

import dataclasses
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO, Extent, Size, Symbol
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values.axes import Axis, Padded
from npbench.derive.lowerings.values.padded_selections import Padder
from npbench.derive.lowerings.values.padded_values import NeedsStatic, assumption
from npbench.derive.lowerings.values.timing import DATA, Causes, Moment, Timing

_Layouts: TypeAlias = dict[str, tuple[Axis, ...]]
#: Axes of variables that have their elements in the same places where paths meet, and so share one mask.
_Group: TypeAlias = tuple[Extent, ...]
_STEPS = 2048


def pad(
    function: n.Function, timing: Timing, names: walk.Names, is_entry: bool
) -> tuple[n.Function, tuple[tuple[int, int], ...]]:
    """Also gives the position and axis of each padded result, whose lengths the function then returns."""
    flow = _Flow(function, timing, names)
    body = list(flow.block(function.body))
    padder = flow.padder(timing.at(function))
    padder.before, padder.place = body, body[-1].place if body else function.place
    results, cuts, lengths = [], [], []
    for number, result in enumerate(function.results):
        try:
            value = padder(result)
            if not is_entry and not value.is_full:
                raise padder.failure(f"{function.name} returns an array whose length varies", result)
        except NeedsStatic as need:
            need.place = padder.place
            raise
        for position, axis in enumerate(value.axes):
            if not axis.is_full:
                value = padder.packed(value, position)
                cuts.append((number, position))
                lengths.append(build.from_size(axis.length))
        results.append(value.array)
    return dataclasses.replace(function, body=tuple(body), results=(*results, *lengths)), tuple(cuts)


class _Flow:
    def __init__(self, function: n.Function, timing: Timing, names: walk.Names) -> None:
        self.timing, self.names = timing, names
        self.liveness = Liveness(function)
        self.facts = Facts(*function.requires)
        self.layouts: _Layouts = {
            one.name: tuple(map(Axis.full, one.shape)) for one in function.params if one.ndim
        }
        self.dtypes = {var.name: var.dtype for var in walk.find(function, n.Var)}
        #: What traces the numbers that this pass adds.
        self.added: dict[str | Extent, Causes] = {}
        self.out: list[n.Stmt] = []
        self.looping = 0
        self.floors: dict[str, Size] = {}

    def padder(self, moment: Moment) -> Padder:
        padder = Padder(self.facts, Moment(moment.state | self.added), self.layouts, self.names)
        padder.floors, padder.looping = self.floors, bool(self.looping)
        return padder

    def block(self, block: n.Block) -> n.Block:
        outer, self.out = self.out, []
        for statement in block:
            padder = self.padder(self.timing.at(statement))
            padder.before, padder.place = self.out, statement.place
            try:
                self.statement(statement, padder)
            except NeedsStatic as need:
                need.place = need.place if need.place.line else statement.place
                raise
        new, self.out = self.out, outer
        return tuple(new)

    def statement(self, statement: n.Stmt, padder: Padder) -> None:
        match statement:
            case n.Assign(target, value):
                new = padder(value)
                self.forget(statement, padder, {target.name: new.axes} if target.ndim else {})
                if isinstance(value, n.Map) and value.op == "max" and not padder.moment.causes(value.args[1]):
                    for size in value.args[1].type.sizes():
                        self.floors[target.name] = padder.actual(size)
                self.out.append(n.Assign(Padded.of(target, new.axes).array, new.array, place=statement.place))  # type: ignore[arg-type]
            case n.Call(targets, call):
                new_call: Any = padder(dataclasses.replace(call, type=n.Type(call.dtype))).array
                shapes = {
                    one.name: [Size.of(Extent(one.name, axis)) for axis in range(one.ndim)] for one in targets
                }
                self.forget(statement, padder)
                self.layouts |= {
                    name: tuple(map(Axis.full, shape)) for name, shape in shapes.items() if shape
                }
                self.out.append(dataclasses.replace(statement, call=new_call))
            case n.Check(left, right):
                self.check(padder.number(left), padder.number(right), statement, padder)
            case n.If():
                self.branch(statement, padder)
            case n.For() | n.While():
                self.looping += 1
                self.loop(statement, padder)
                self.looping -= 1
            case _:
                self.out.append(statement)

    def check(self, left: n.Expr, right: n.Expr, statement: n.Stmt, padder: Padder) -> None:
        if not (padder.moment.causes(left) or padder.moment.causes(right)):
            self.out.append(n.Check(left, right, place=statement.place))
        elif left != right:
            differ = build.python("not_equal", left, right)
            self.out.append(assumption(differ, "arrays of varying length are equally long", statement.place))

    # Variables that change

    def forget(self, statement: n.Stmt, padder: Padder, new: _Layouts | None = None) -> None:
        """Before a statement, save whatever it assigns that a layout rests on. `new` are those that it makes."""
        changing = walk.assigned(statement)
        resized = {name for one in walk.find(statement, n.Stmt) for name in self.resized_by(one)}
        saved: dict[Any, Any] = {}

        def size(old: Size, high: Size | None = None) -> Size:
            if resized.isdisjoint(old.names):
                return old
            if old not in saved:
                causes = frozenset() if high is None else padder.moment.causes(old)
                saved[old] = self.saved_size(old, "room" if high is None else "length", causes, high)
            return saved[old]

        def mask(old: n.Expr | None) -> n.Expr | None:
            if old is None or changing.isdisjoint(walk.mentions(old, in_sizes=False)):
                return old
            if old not in saved:
                saved[old] = self.saved(old, "valid")
            return saved[old]

        def axis(old: Axis) -> Axis:
            room = size(old.room)
            return (
                Axis.full(room)
                if old.is_full
                else Axis(room, size(old.length, room), size(old.offset, room), mask(old.mask))
            )

        live = self.liveness.after(statement) | (
            self.liveness.before(statement) if walk.blocks(statement) else set()
        )
        layouts = {name: axes for name, axes in self.layouts.items() if name in live} | (new or {})
        self.layouts = {name: tuple(map(axis, axes)) for name, axes in layouts.items()}
        self.facts = self.facts.without(resized)
        self.floors = {
            name: one for name, one in self.floors.items() if resized.isdisjoint({name, *one.names})
        }

    def resized_by(self, statement: n.Stmt) -> Iterable[str]:
        """The numbers that it assigns itself, and the arrays whose shape it may change."""
        for target in walk.targets(statement):
            value = statement.value if isinstance(statement, n.Assign) else target
            own = [Size.of(Extent(target.name, axis)) for axis in range(target.ndim)]
            updated = isinstance(value, v.Update) and value.part.array == target
            if not (updated or (own and all(map(self.facts.same, value.shape, own)))):
                yield target.name

    def saved(self, value: n.Expr, hint: str) -> n.Var:
        var = n.Var(self.names.new(hint), type=dataclasses.replace(value.type, value=None))
        self.out.append(n.Assign(var, value))
        return var

    def saved_size(self, size: Size, hint: str, causes: Causes, high: Size | None) -> Size:
        name = self.saved(build.from_size(size), hint).name
        self.added[name] = causes
        return Size.of(Symbol(name, ZERO if high is None or hint == "length" else None, high))

    # Where paths meet

    def varying(self, control: n.Stmt, live: set[str]) -> list[Extent]:
        """The axes that have a traced length after a branch or at the head of a loop, of the arrays that it assigns."""
        ranks = {one.name: one.ndim for inner in walk.find(control, n.Stmt) for one in walk.targets(inner)}
        axes = (Extent(name, axis) for name, rank in ranks.items() if name in live for axis in range(rank))
        return [axis for axis in axes if self.timing.after(control).causes(Size.of(axis))]

    def axis_of(self, extent: Extent, layouts: _Layouts, control: n.Stmt) -> Axis:
        if extent.name not in layouts:
            raise self.changes(extent, control)
        return layouts[extent.name][extent.axis]

    def changes(self, extent: Extent, control: n.Stmt) -> NeedsStatic:
        causes = self.timing.after(control).causes(Size.of(extent))
        return NeedsStatic(f"{extent.name} changes its shape here, and may grow", causes)

    def shared_axis(self, group: _Group, room: Size) -> Axis:
        count = self.names.new(f"{group[0].name}_length")
        self.added[count] = frozenset([DATA])
        mask = n.Var(self.names.new(f"{group[0].name}_valid"), type=n.Type(build.BOOL, (room,)))
        return Axis(room, Size.of(Symbol(count, ZERO, room)), mask=mask)

    def settled(
        self, layouts: _Layouts, shared: dict[_Group, Axis], control: n.Stmt, checked: Container[Extent] = ()
    ) -> n.Block:
        """The statements that take the arrays of one path to the shared axes. Those in `checked` are known to fit."""
        self.layouts = layouts
        padder = self.padder(self.timing.after(control))
        arrays: dict[str, Padded] = {}
        values: dict[n.Var, n.Expr] = {}
        for group, target in shared.items():
            own = self.axis_of(group[0], layouts, control)
            if not self.facts.same(own.room, target.room):
                if not (group[0] in checked or self.fits(own, target.room)):
                    raise self.changes(group[0], control)
                own = Axis(target.room, own.length)
                for one in group:
                    var = Padded.of(n.Var(one.name, type=n.Type(self.dtypes[one.name])), layouts[one.name])
                    arrays[one.name] = padder.moved(arrays.get(one.name, var), one.axis, own)
            length = build.from_size(target.length)
            assert isinstance(target.mask, n.Var) and isinstance(length, n.Var)
            values |= {target.mask: padder.valid(own), length: build.from_size(own.length)}
        values |= {n.Var(name, type=value.array.type): value.array for name, value in arrays.items()}
        outer, self.out = self.out, []
        new = {target: self.saved(value, f"new_{target.name}") for target, value in values.items()}
        block, self.out = (*self.out, *(n.Assign(target, value) for target, value in new.items())), outer
        return block

    def joined(
        self, before: _Layouts, control: n.Stmt, shared: dict[_Group, Axis], ends: Sequence[_Layouts]
    ) -> _Layouts:
        """The layouts where paths meet. An axis that is in no group is full on all of them."""
        own = {extent: axis for group, axis in shared.items() for extent in group}
        layouts = dict(before)
        for name in walk.assigned(control) & {name for end in ends for name in end}:
            shapes = [end[name] for end in ends if name in end]
            axes = []
            for position, axis in enumerate(shapes[0]):
                extent = Extent(name, position)
                unchanged = name in before and all(
                    shape[position] == before[name][position] for shape in shapes
                )
                axes.append(own.get(extent) or (axis if unchanged else Axis.full(Size.of(extent))))
                if not (extent in own or unchanged or all(shape[position].is_full for shape in shapes)):
                    if name in self.liveness.after(control) | self.liveness.before(control):
                        raise self.changes(extent, control)
            layouts[name] = tuple(axes)
        return layouts

    def branch(self, branch: n.If, padder: Padder) -> None:
        test = padder.number(branch.test)
        self.forget(branch, padder)
        before, blocks, ends = self.layouts, [], []
        for block in walk.blocks(branch):
            self.layouts = dict(before)
            blocks.append(self.block(block))
            ends.append(self.layouts)
        inside, shared = walk.assigned(blocks), {}
        axes = self.varying(branch, self.liveness.after(branch))
        for group in _grouped(
            [tuple(axes)], lambda one: tuple(self.axis_of(one, end, branch) for end in ends)
        ):
            rooms = [self.axis_of(group[0], end, branch).room for end in ends]
            if any(self.changing_size(room, inside, branch) for room in rooms):
                raise self.changes(group[0], branch)
            shared[group] = self.shared_axis(group, self.facts.apply("max", *rooms))
        body, orelse = (
            block + self.settled(end, shared, branch) for block, end in zip(blocks, ends, strict=True)
        )
        self.layouts = self.joined(before, branch, shared, ends)
        self.out.append(n.If(test, body, orelse, place=branch.place))

    def changing_size(self, size: Size, assigned: set[str], control: n.Stmt) -> bool:
        resized = {name for one in walk.find(control, n.Stmt) for name in self.resized_by(one)}
        return not size.names.isdisjoint(resized | (assigned - walk.assigned(control)))

    def fits(self, axis: Axis, room: Size) -> bool:
        return any(self.facts.at_most(size, room) for size in (axis.room, axis.length))

    def growth(self, end: Axis, room: Size, loop: n.Stmt) -> Size | None:
        """The most that a step adds to an axis, as `a = np.append(a, x)` does. None for nothing, or no bound."""
        if self.facts.same(end.room, room) or self.fits(end, room):
            return None
        step = self.facts.canonical(end.room - room)
        return step if step.names.isdisjoint(walk.assigned(loop)) and self.facts.at_most(0, step) else None

    def most_steps(self, loop: n.For | n.While, padder: Padder) -> Size:
        """A guess, unless the loop has a range with a bound."""
        ends = (
            [one.type.value for one in (loop.start, loop.stop, loop.step)] if isinstance(loop, n.For) else []
        )
        match ends:
            case [Size() as start, Size() as stop, Size() as step] if step.constant:
                span = padder.actual(stop - start if step.constant > 0 else start - stop)
                if (most := padder.extreme(span)) is not None:
                    return self.facts.apply("max", most, ZERO)
        return Size.of(_STEPS)

    def loop(self, loop: n.For | n.While, padder: Padder) -> None:
        new: Any = loop
        if isinstance(loop, n.For):
            new = dataclasses.replace(
                loop,
                start=padder.number(loop.start),
                stop=padder.number(loop.stop),
                step=padder.number(loop.step),
            )
        self.forget(loop, padder)
        before = self.layouts
        axes = self.varying(loop, self.liveness.before(loop))
        groups = _grouped([tuple(axes)], lambda one: self.axis_of(one, before, loop))
        #: The room that an axis needs beyond its first, and for one that keeps growing the most that a step adds.
        spare, growing = dict[Extent, Size](), dict[Extent, Size]()
        while True:
            starts = {one: self.axis_of(one, before, loop).room for one in axes}
            rooms = starts | {one: starts[one] + room for one, room in spare.items()}
            shared = {group: self.shared_axis(group, rooms[group[0]]) for group in groups}
            head = self.joined(before, loop, shared, [before])
            self.layouts = dict(head)
            body, end = self.block(loop.body), self.layouts
            finer = _grouped(groups, lambda one, end=end: self.axis_of(one, end, loop))  # type: ignore[misc]
            steps = {one: self.growth(self.axis_of(one, end, loop), rooms[one], loop) for one in axes}
            more = {one: step for one, step in steps.items() if step is not None and one not in growing}
            if len(finer) == len(groups) and not more:
                break
            for one, step in more.items():  # It may have grown only to a bound, which one more pass shows.
                if one in spare:
                    growing[one] = step
                spare[one] = spare.get(one, ZERO) + step * (
                    self.most_steps(loop, padder) if one in spare else 1
                )
            groups = finer
        for one, step in growing.items():
            if steps[one] != step:  # It grows faster the longer it is.
                raise self.changes(one, loop)
            own = self.axis_of(one, end, loop)
            is_full = build.python("greater", build.from_size(own.length), build.from_size(rooms[one]))
            body += (assumption(is_full, f"{one.name} grows to at most {rooms[one]} items", loop.place),)
        new = dataclasses.replace(new, body=body + self.settled(end, shared, loop, growing))
        self.out += self.settled(before, shared, loop)
        self.layouts = self.joined(before, loop, shared, [before, end])
        if isinstance(loop, n.While):
            new = dataclasses.replace(new, test=self.padder(self.timing.at(loop)).number(loop.test))
        self.out.append(new)


def _grouped(groups: Iterable[_Group], key: Callable[[Extent], Hashable]) -> list[_Group]:
    """The groups, split where `key` differs."""
    found: dict[Hashable, _Group] = {}
    for number, group in enumerate(groups):
        for extent in group:
            found[number, key(extent)] = (*found.get((number, key(extent)), ()), extent)
    return list(found.values())
