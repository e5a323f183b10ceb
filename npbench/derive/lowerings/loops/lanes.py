"""Running the steps of independent loops side by side, by moving those loops inside the ones that they hold.

Each step is then a *lane*. A variable that lasts from one of the new inner loops to the next becomes an array, with a
place for each lane. The statements of one lane keep their order, so its results stay the same.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO, Size, product
from npbench.derive.lowerings.loops.dependence import padded
from npbench.derive.lowerings.loops.drafts import (
    HINTED,
    Axis,
    Buffer,
    Replacement,
    at,
    divides,
    formula,
    jumps,
    stem,
    with_blocks,
)
from npbench.derive.lowerings.loops.nests import Nests, has_fixed_range, value_of


def can_pass(statement: n.Stmt, lanes: Sequence[n.For]) -> bool:
    """Whether it is a loop that takes the same steps in all lanes."""
    if not isinstance(statement, n.For) or jumps(statement.body):
        return False
    inside = walk.find(lanes[-1].body, n.Stmt)
    numbers = {var.name for one in inside if not isinstance(one, n.For) for var in walk.targets(one)}
    return has_fixed_range(statement, numbers | {loop.var.name for loop in lanes})


class Lanes:
    """`loops` are independent, and all have the body of the last. They move inside each loop for which `passes` holds.

    The lanes are the last axis of the new arrays if they are to fill `vectors`, and else the first.
    """

    def __init__(
        self, nests: Nests, loops: Sequence[n.For], passes: Callable[[n.Stmt], bool], vectors: bool
    ) -> None:
        self.writer, self.loops, self.vectors = nests.writer, loops, vectors
        self.passes = lambda one: can_pass(one, loops) and passes(one)
        self.body = loops[-1].body
        self.liveness = Liveness(n.Function("", (), (loops[-1],), ()))
        self.lengths = [value_of(loop.stop) - value_of(loop.start) for loop in loops]
        self.count = self.lengths[0] if len(loops) == 1 else product(map(self._at_least_zero, self.lengths))
        self.buffers: dict[str, n.Var] = {}

    def result(self, most: int | None = None) -> list[n.Stmt] | None:
        """None if a variable cannot have a copy for each lane. `most` is a known bound on the number of lanes."""
        runs = list(self._runs(self.body))
        steps = [one for one in walk.find(runs, n.Stmt) if not isinstance(one, n.For)]
        variables = {var.name: var for one in steps for var in walk.targets(one)}
        lasting = variables.keys() & set[str]().union(*(self.liveness.before(run[0]) for run in runs))
        if not lasting.isdisjoint(loop.var.name for loop in walk.find(self.body, n.For)):
            return None
        count = self._at_least_zero(self.count) if most is None else Size.of(most)
        for name in sorted(lasting):
            var = variables[name]
            if (shape := self._room(var, runs)) is None:
                return None
            shape = [*shape, count] if self.vectors else [count, *shape]
            hint = stem(name) if var.ndim else f"{stem(name)}_lanes"
            self.buffers[name] = self.writer.temporary(hint, var.dtype, shape)
        allocations = (
            n.Assign(
                one, Buffer(tuple(map(formula, one.shape)), None, type=one.type), place=self.loops[0].place
            )
            for one in self.buffers.values()
        )
        return [*allocations, *self._block(self.body, in_axis=False)]

    def _at_least_zero(self, size: Size) -> Size:
        return self.writer.facts.apply("max", size, ZERO)

    def _runs(self, block: n.Block) -> Iterator[n.Block]:
        """The stretches of statements that each get a loop over the lanes."""
        for passes, group in itertools.groupby(block, self.passes):
            if passes:
                yield from (run for loop in group for run in self._runs(*walk.blocks(loop)))
            else:
                yield tuple(group)

    def _room(self, var: n.Var, runs: list[n.Block]) -> list[Size] | None:
        """The lengths that are enough for the variable in any lane."""
        if not var.ndim:
            return []
        made = [one for run in runs for one in run if isinstance(one, n.Assign) and one.target == var]
        if not made or not isinstance(made[0].value, Buffer) or var.name not in padded(self.body):
            return None
        varying = walk.assigned(self.body) | {loop.var.name for loop in self.loops}
        shape = []
        for length in made[0].value.shape:
            bound = self.writer.facts.extreme(length, lambda leaf: leaf.name in varying, greatest=True)
            if bound is None or divides(bound) or not varying.isdisjoint(bound.names):
                return None
            shape.append(self._at_least_zero(bound))
        return shape

    def _block(self, block: n.Block, in_axis: bool) -> n.Block:
        new: list[n.Stmt] = []
        for passes, group in itertools.groupby(block, self.passes):
            if not passes:
                new += self._run(tuple(group), Axis if in_axis else n.For)
                continue
            for loop in group:
                new.append(with_blocks(loop, functools.partial(self._block, in_axis=isinstance(loop, Axis))))
        return tuple(new)

    def _run(self, run: n.Block, kind: type[n.For]) -> n.Block:
        before, after = self.liveness.before(run[0]), self.liveness.after(run[-1])
        run = tuple(one for one in run if not self._is_allocation(one))
        if all(isinstance(one, n.Comment) for one in run):
            return run
        if len(self.loops) > 1 and walk.mentions(run).isdisjoint(loop.var.name for loop in self.loops):
            var = build.integer(self.writer.drafts.new("i"), ZERO, self.count - 1)
            body = self._in_lane(run, at(value_of(var)), before, after)
            return (kind(var, formula(0), formula(self.count), build.const(1), body, place=run[0].place),)
        lane = ZERO
        for loop, length in zip(self.loops, self.lengths, strict=True):
            lane = lane * length + value_of(loop.var) - value_of(loop.start)
        run = self._in_lane(run, at(lane), before, after)
        for loop in reversed(self.loops):
            start, stop = formula(value_of(loop.start)), formula(value_of(loop.stop))
            run = (kind(loop.var, start, stop, loop.step, run, place=loop.place),)
        drafts = (loop.var.name for loop in self.loops if HINTED in loop.var.name)
        return Replacement({name: self.writer.drafts.new("i") for name in drafts})(run)

    def _is_allocation(self, statement: n.Stmt) -> bool:
        return (
            isinstance(statement, n.Assign)
            and bool(statement.target.ndim)
            and statement.target.name in self.buffers
        )

    def _in_lane(self, run: n.Block, lane: n.At, before: set[str], after: set[str]) -> n.Block:
        """A number stays a variable in a loop or in an index, and is then loaded and stored around the statements."""
        used = {var.name: var for var in walk.find(run, n.Var)}
        numbers = [name for name, one in self.buffers.items() if one.ndim == 1 and name in walk.mentions(run)]
        in_sizes = set[str]().union(*(size.names for size in walk.sizes(run)))
        is_flat = not any(isinstance(one, n.For | n.While | n.Call) for one in walk.everything(run))
        held = [name for name in numbers if name in in_sizes or not is_flat]

        def element(name: str, items: tuple[n.Item, ...] = ()) -> n.Index:
            buffer = self.buffers[name]
            return n.Index(
                buffer, (*items, lane) if self.vectors else (lane, *items), type=n.Type(buffer.dtype)
            )

        def rule(node: Any) -> Any:
            match node:
                case n.Var(name) if name in numbers and name not in held:
                    return element(name)
                case n.Index(n.Var(name), items) if name in self.buffers:
                    return element(name, items)
                case n.Assign(target, value) if isinstance(target, n.Index):
                    return n.Store(target, value, place=node.place)
            return None

        variables = {name: used.get(name) or build.integer(name) for name in held}
        loads = [n.Assign(var, element(name)) for name, var in variables.items() if name in before]
        changed = after & walk.assigned(run)
        stores = [n.Store(element(name), var) for name, var in variables.items() if name in changed]
        own = Replacement({name: self.writer.drafts.new(name) for name in held})
        return own((*loads, *walk.rewrite(run, rule), *stores))
