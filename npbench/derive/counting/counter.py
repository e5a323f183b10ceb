"""Counting a whole call. Loops are not run step by step: NumPy takes all steps at once, each as a lane."""

import collections
import contextlib
import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sharing import Sharing
from npbench.derive.counting import costs
from npbench.derive.counting.expressions import DATA, Expressions, weight
from npbench.derive.counting.footprint import READ, WRITTEN, Footprint, Lanes, varies
from npbench.derive.counting.scope import Array, Scope, Unknown, Window, either
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported

TARGET = Target(costs.stays_a_call, keeps_helpers=False, calls_back=True, loops_are_fast=True)
#: The least work stands for the call's, if no data could make it more than this many times as much.
MOST_DOUBT = 1.5
_WEIGHT_PER_BYTE = 4  # Moving a float64 takes as long as four operations on it, which it therefore hides.
MOST_STATEMENTS, MOST_LANES = 20_000, 500_000_000
_LANES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Counts:
    operations: dict[int, int]  # by the width of their operands in bytes
    read: int  # bytes
    written: int
    touched: int  # the bytes that are read, written or both


class _TooLong(Exception):
    pass


class _Break(Exception):
    pass


def count(program: n.Program) -> Counts:
    """Of a call on the example, for a program that was read for `TARGET`. Raises `Unsupported` with the cause."""
    for place, name in program.calls:
        if name in costs.OWN_METHOD:
            raise Expressions.foreign(name, place)
    for statement in walk.find([program.prologue, *program.functions], n.Call):
        if isinstance(statement.call, n.Host):
            raise Expressions.foreign(statement.call.name, statement.place)
    least = _Counter(program, most=False)
    counts = least.run()
    if least.doubts:
        most = _Counter(program, most=True)
        most.run()
        hidden = _WEIGHT_PER_BYTE * (counts.read + counts.written)
        if weight(most.operations) > MOST_DOUBT * max(weight(least.operations), hidden):
            place, what = next(iter(least.doubts))
            raise place.refusal(f"{what} depends {DATA}")
    return counts


class _Counter(Expressions):
    def __init__(self, program: n.Program, most: bool) -> None:
        super().__init__(program, most)
        self.changed = Sharing(program.entry, program.function).changed_by(program.entry.body)
        self.memories: dict[int, Footprint] = {}
        self.depth = self.statements = self.lanes = 0  # of loops and calls; and the effort so far
        self.may_break = False
        self.constants = {name: self._given(value, False) for name, value in program.constants.items()}

    def _given(self, value: Any, is_written: bool) -> Any:
        array = np.asarray(value)
        if not array.ndim:
            return array[()]
        memory = self.memories.setdefault(id(value), Footprint(array))
        return Array(array.shape, memory, Window.whole(array.shape), None if is_written else lambda: array)

    def run(self) -> Counts:
        entry, scope = self.program.entry, Scope()
        scope.values |= self.constants | {
            param.name: self._given(self.program.example[param.name], param.name in entry.writes)
            for param in entry.params
        }
        try:
            with np.errstate(all="ignore"):
                self.block(entry.body, scope)
                self.place, self.seen = entry.end, self._still_seen(entry.body[-1:], entry.end)
                new = sum(self._result(result, scope) for result in dict.fromkeys(entry.results))
        except _TooLong:
            raise self.place.refusal("its loops have too many steps to follow") from None
        except Unknown:
            raise self.place.refusal(f"how many elements there are depends {DATA}") from None
        memories = self.memories.values()
        return Counts(
            {width: round(count) for width, count in sorted(self.operations.items()) if count},
            sum(memory.bytes(READ) for memory in memories),
            sum(memory.bytes(WRITTEN) for memory in memories) + new,
            sum(memory.bytes(READ | WRITTEN) for memory in memories) + new,
        )

    def _result(self, result: n.Expr, scope: Scope) -> int:
        """The bytes that it takes to hand a result over. A number stays in a register."""
        if not result.ndim:
            self.use(result, scope)
            return 0
        if self.view(result, scope).memory:
            return 0
        while isinstance(result, n.Broadcast):
            result = result.array
        return math.prod(self.shape(result, scope)) * result.dtype.itemsize

    def block(self, block: Sequence[n.Stmt], scope: Scope) -> None:
        for at, statement in enumerate(block):
            before = block[at - 1 : at] if not walk.blocks(statement) else ()
            self.place, self.seen = statement.place, self._still_seen(before, statement.place)
            self.statements += 1
            if self.statements > MOST_STATEMENTS or self.lanes > MOST_LANES:
                raise _TooLong
            if isinstance(statement, n.Continue | n.Raise):
                return
            if isinstance(statement, n.Break):
                if self.may_break:
                    raise _Break
                raise self.place.refusal(f"when the loop ends depends {DATA}")
            if isinstance(statement, n.If) and _continues(statement):
                rest = tuple(block[at + 1 :])
                return self._branch(statement.test, statement.body + rest, statement.orelse + rest, scope)
            try:
                self._statement(statement, scope)
            except Unknown:
                raise self.place.refusal(f"how many elements there are depends {DATA}") from None

    def _still_seen(self, before: Sequence[n.Stmt], place: n.Place) -> set[n.Expr]:
        """The reader may make several statements of a line, and repeat a part in them, as the mask of `a[a > 0]`."""
        match before:
            case [n.Assign(target) as last] if last.place == place:
                return {one for one in self.seen if target.name not in walk.mentions(one)}
        return set()

    def _statement(self, statement: n.Stmt, scope: Scope) -> None:
        match statement:
            case n.Assign(target, value):
                scope.values[target.name] = self._value(value, scope, target.name not in self.changed)
            case n.Store(target, value, combine):
                self.use(value, scope)
                if combine:
                    self.charge(scope, math.prod(self.shape(target, scope)), target.dtype)
                for access in (READ, WRITTEN)[not combine :]:
                    if isinstance(target, n.Gather | n.Compress):
                        self.select(target, scope, access)
                    else:
                        self.touch(self.view(target, scope), access)
            case n.Call(targets, n.Invoke() as call):
                scope.values |= zip((one.name for one in targets), self.invoke(call, scope), strict=True)
            case n.Call(targets, n.Library() as call):
                self.library(call, targets, scope)
                scope.values |= {
                    one.name: Array(self.shape(one, scope)) if one.ndim else None for one in targets
                }
            case n.If(test, body, orelse):
                self._branch(test, body, orelse, scope)
            case n.For():
                self._for(statement, scope)
            case n.While():
                self._while(statement, scope)

    def _value(self, expr: n.Expr, scope: Scope, stays: bool = False) -> Any:
        """In a loop, only a view is computed later: anything else would be to run the whole function."""
        is_fixed = walk.is_view(expr) or (not self.depth and (stays or not expr.ndim))
        later = scope.later(expr) if is_fixed else None
        if expr.ndim:
            return dataclasses.replace(self.view(expr, scope), shape=self.shape(expr, scope), data=later)
        self.use(expr, scope)
        if (value := scope.known(expr, insists=False)) is not None:
            return value
        return later or (scope.known(expr) if expr.dtype.kind in "iu" else None)

    def invoke(self, call: n.Invoke, scope: Scope) -> list[Any]:
        function, inner = self.program.function(call.name), Scope(scope.lanes, times=scope.times)
        given = zip(function.params, call.args, strict=True)
        inner.values |= self.constants | {param.name: self._value(arg, scope) for param, arg in given}
        place, seen = self.place, self.seen
        with self._inside(may_break=False):
            self.block(function.body, inner)
            self.seen = set()
            results = [self._value(result, inner) for result in function.results]
        self.place, self.seen = place, seen
        return results

    @contextlib.contextmanager
    def _inside(self, may_break: bool) -> Iterator[None]:
        before = self.depth, self.may_break
        self.depth, self.may_break = self.depth + 1, may_break
        try:
            yield
        finally:
            self.depth, self.may_break = before

    def _branch(self, test: n.Expr, body: n.Block, orelse: n.Block, scope: Scope) -> None:
        self.use(test, scope)
        # The reference has run, and so has raised nothing.
        taken: Lanes = False if _raises(body) else True if _raises(orelse) else scope.known(test)
        if varies(taken) and (taken.all() or not taken.any()):
            taken = taken[0]
        if taken is not None and not varies(taken):
            return self.block(body if taken else orelse, scope)
        with self._inside(may_break=False):
            if taken is None:
                yes, no = self.cheaper(
                    scope, *(functools.partial(self.block, side) for side in (body, orelse))
                )
            else:
                yes, no = (Scope(len(pick), scope, pick) for pick in map(np.flatnonzero, (taken, taken == 0)))
                self.block(body, yes)
                self.block(orelse, no)
        found = {name: (yes[name], no[name]) for name in walk.assigned((body, orelse))}
        for name, sides in found.items():
            if taken is not None and all(
                isinstance(side, np.ndarray | np.generic | int | float) for side in sides
            ):
                scope.values[name] = merged = np.empty(scope.lanes, np.result_type(*sides))
                merged[yes.pick], merged[no.pick] = sides
            else:
                scope.values[name] = either(*sides)

    def _while(self, loop: n.While, scope: Scope) -> None:
        with self._inside(may_break=True), contextlib.suppress(_Break):
            while True:
                self.place, self.seen = loop.place, set()
                self.use(loop.test, scope)
                if (goes_on := scope.known(loop.test)) is None or np.any(goes_on) != np.all(goes_on):
                    raise loop.place.refusal(f"when the loop ends depends {DATA}")
                if not np.all(goes_on):
                    return
                self.block(loop.body, scope)

    def _for(self, loop: n.For, scope: Scope) -> None:
        bounds = []
        for part in (loop.start, loop.stop, loop.step):
            self.use(part, scope)
            if (value := scope.known(part)) is None and part.type.value is not None:
                with contextlib.suppress(Unknown):
                    value = self.size(part.type.value, scope)
            if value is None:
                raise loop.place.refusal(f"the number of steps depends {DATA}")
            bounds.append(value.astype(np.int64) if varies(value) else int(value))
        start, stop, step = bounds
        trips = np.maximum(-((start - stop) // step), 0)
        carried = _read_first(loop.body) & walk.assigned(loop.body)
        if any(map(varies, bounds)):
            return self._at_once(loop, scope, start, step, trips, carried)
        steps = range(start, stop, step)
        # An array that changes its name, as in `a, b = b, a`, can be located only one step at a time.
        first = 2 * any(isinstance(scope[name], Array) for name in carried)
        with contextlib.suppress(_Break):
            self._in_turn(loop, scope, steps[:first])
            if not (steps := steps[first:]):
                return
            before = collections.defaultdict(float, self.operations), dict(self.doubts)
            try:
                self._at_once(loop, scope, steps.start, step, len(steps), carried)
            except Unsupported as refusal:  # What one step hands to the next may tell.
                self.operations, self.doubts = before
                try:
                    self._in_turn(loop, scope, steps)
                except _TooLong:
                    raise refusal from None

    def _in_turn(self, loop: n.For, scope: Scope, steps: range) -> None:
        with self._inside(may_break=True):
            for value in steps:
                scope.values[loop.var.name] = value
                self.block(loop.body, scope)

    def _at_once(
        self, loop: n.For, scope: Scope, start: Lanes, step: Lanes, trips: Lanes, carried: set[str]
    ) -> None:
        if not varies(trips) and loop.var.name not in walk.mentions(loop.body):
            parts: Any = [Scope(scope.lanes, scope, times=int(trips))] if trips else []
        else:
            parts = scope.steps(loop.var.name, start, step, trips, _LANES_AT_ONCE)
        after: dict[str, Any] = {}
        with self._inside(may_break=False):
            for inner in parts:
                self.lanes += inner.lanes
                entering = {name: _shape_only(inner[name]) for name in carried}
                inner.values |= entering
                self.block(loop.body, inner)
                if not all(_has_same_shape(inner[name], entering[name]) for name in carried):
                    raise loop.place.refusal("an array changes its shape from one step to the next")
                for name in walk.assigned(loop.body):
                    after[name] = either(inner[name], after.get(name, inner[name]))
        may_skip = not np.all(trips)
        scope.values |= {name: either(one, scope[name]) if may_skip else one for name, one in after.items()}


def _shape_only(value: Any) -> Array | None:
    return Array(value.shape, value.memory) if isinstance(value, Array) else None


def _has_same_shape(value: Any, before: Array | None) -> bool:
    if before is None or before.shape is None:
        return True
    shape = value.shape if isinstance(value, Array) else None
    return shape is not None and all(np.all(a == b) for a, b in zip(shape, before.shape, strict=True))


def _read_first(block: Sequence[n.Stmt]) -> set[str]:
    """The variables that a block may use before it has assigned them."""
    found, assigned = set[str](), set[str]()
    for statement in block:
        own = {target.name for target in walk.targets(statement)}
        inner = set[str]().union(*map(_read_first, walk.blocks(statement))) - own
        found |= (walk.mentions(walk.own_parts(statement)) | inner) - assigned
        assigned |= own
    return found


def _continues(statement: n.Stmt) -> bool:
    """Whether it may go on with the next step of the loop around it."""
    if isinstance(statement, n.If):
        return any(map(_continues, statement.body + statement.orelse))
    return isinstance(statement, n.Continue)


def _raises(block: n.Block) -> bool:
    return any(isinstance(statement, n.Raise) for statement in block)
