"""Branches and loops. A loop stays a loop unless only writing it out can give its body a meaning."""

import ast
import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npbench.derive.dace import merging
from npbench.derive.dace.elementwise import truth
from npbench.derive.dace.functions import items_of
from npbench.derive.dace.index import Index, Int, lowest
from npbench.derive.dace.merging import Mismatch, same
from npbench.derive.dace.values import Array, Layout, List, allocate, as_array, fill, row
from npbench.derive.dace.writer import Block, Writer
from npbench.errors import Unsupported

MAX_UNROLLED = 24
_MAX_PASSES = 6

Names = dict[str, Any]


@dataclass(frozen=True)
class Items:
    """What a loop runs over. `length` may be negative; unless `regular`, `get` takes only known numbers."""

    length: Int
    get: Callable[[Int], Any]
    regular: bool = True


def iterate(value: Any) -> Items:
    items = value.items if isinstance(value, List) else value
    if isinstance(items, Items):
        return items
    if isinstance(items, Array):
        weak = isinstance(value, List) and value.weak
        if items.ndim > 1:
            return Items(items.shape[0], lambda n: row(items, n))
        return Items(items.shape[0], lambda n: replace(row(items, n).copy(), weak=weak))
    listed: Any = items_of(items)
    return Items(len(listed), listed.__getitem__, regular=False)


def unpack(value: Any) -> list[Any]:
    items = iterate(value)
    if isinstance(items.length, Index) or items.length > 1000:
        raise Unsupported("this sequence must be short, and its length known before the program runs")
    return [items.get(number) for number in range(items.length)]


def branch(
    w: Writer, names: Names, condition: Any, arms: Sequence[Callable[[], None]], kept: Sequence[str]
) -> None:
    """Run the first arm if `condition` holds and else the second; of what they bind, `kept` is used later."""
    condition = truth(w, condition)
    if isinstance(condition, bool):
        return arms[not condition]()
    before = dict(names)
    ends: list[tuple[Block, Names]] = []
    for header, arm in zip([f"if {w.variable(condition.at(), np.bool_)}:", "else:"], arms, strict=True):
        with w.block(header) as block:
            arm()
        ends.append((block, dict(names)))
        _restore(names, before)
    for name in kept:
        paths = [(block, end[name]) for block, end in ends if name in end]
        if paths:
            names[name] = merging.holder(w, name, [value for _, value in paths])
        for block, value in paths:
            with w.inside(block):
                merging.transfer(w, merging.pairs([names[name]], [value]))
    if not ends[1][0]:
        del w.lines[-2:]
    return None


def _restore(names: Names, to: Names) -> None:
    names.clear()
    names.update(to)


class _Rotation(Exception):
    """The body only trades arrays between names, which are back in place after `period` iterations."""

    def __init__(self, period: int) -> None:
        self.period = period


@dataclass
class Loop:
    """One loop of the reference, as the evaluator sees it."""

    w: Writer
    names: Names
    body: Callable[[Any], None]  # binds the item and runs once
    carried: Sequence[str] = ()
    assigned: frozenset[str] = frozenset()
    exit: str | None = None
    lists: Sequence[List] = ()  # those that each iteration appends to

    def run_while(self, condition: Callable[[], Any]) -> None:
        def step() -> None:
            self._leave_if(condition(), "not ")
            self.body(None)

        self._roll(lambda: self.w.block("while True:"), step, surely_runs=False)

    def run_for(self, items: Items) -> None:
        length = items.length
        if isinstance(length, Index):
            return self._counted(items, 0, length)
        if length <= 1 or not items.regular:
            return self._unrolled(items, 0, length)
        refusal = self._attempt(lambda: self._rotated(items, 0, length))
        if isinstance(refusal, Mismatch):  # The first iteration may start from None, or from a narrower type.
            if self._attempt(lambda: self._rotated(items, 1, length)) is None:
                return None
        if refusal and (length > MAX_UNROLLED or self._attempt(lambda: self._unrolled(items, 0, length))):
            raise refusal
        return None

    def _attempt(self, way: Callable[[], None]) -> Unsupported | None:
        undo = self._undo()
        try:
            way()
        except Unsupported as refusal:
            undo()
            return refusal
        return None

    def _undo(self) -> Callable[[], None]:
        checkpoint, names = self.w.checkpoint(), dict(self.names)

        def undo() -> None:
            self.w.roll_back(checkpoint)
            _restore(self.names, names)

        return undo

    def _unrolled(self, items: Items, start: int, stop: int) -> None:
        for number in range(start, stop):
            ended = self.names[self.exit] if self.exit else False
            step = functools.partial(self._iteration, items, number)
            branch(self.w, self.names, ended, [lambda: None, step], self.carried)

    def _iteration(self, items: Items, number: Int) -> None:
        self.body(items.get(number))

    def _rotated(self, items: Items, start: int, stop: int) -> None:
        self._unrolled(items, 0, start)
        undo = self._undo()
        try:
            if self.exit and start:
                arms = [lambda: None, lambda: self._counted(items, start, stop - start)]
                branch(self.w, self.names, self.names[self.exit], arms, self.carried)
            else:
                self._counted(items, start, stop - start, may_rotate=not self.exit and not self.lists)
        except _Rotation as rotation:
            undo()
            rounds, left = divmod(stop - start, rotation.period)
            if rounds:
                self._counted(items, start, rounds, rotation.period)
            self._unrolled(items, stop - left, stop)

    def _counted(
        self, items: Items, start: int, rounds: Int, period: int = 1, may_rotate: bool = False
    ) -> None:
        counter = self.w.counter(rounds)
        collecting = not self.exit and not isinstance(rounds, Index)
        collectors = [_Collector(self.w, entry, counter, rounds) for entry in self.lists if collecting]

        def step() -> None:
            for collector in collectors:
                collector.start()
            for offset in range(period):
                self._iteration(items, counter * period + start + offset)

        self._roll(lambda: self.w.loops([(counter, rounds)]), step, lowest(rounds) > 0, may_rotate)
        for collector in collectors:
            collector.finish()

    def _roll(
        self,
        header: Callable[[], contextlib.AbstractContextManager[Any]],
        step: Callable[[], None],
        surely_runs: bool,
        may_rotate: bool = False,
    ) -> None:
        """Write the body once, and again until what it carries to the next iteration is what it started from."""
        w, names = self.w, self.names
        entry = {name: names[name] for name in self.carried if name in names}
        seen = {name: [value] for name, value in entry.items()}
        for _ in range(_MAX_PASSES):
            undo = self._undo()
            held = {name: self._holder(name, values, name in entry) for name, values in seen.items()}
            merging.transfer(w, merging.pairs([held[name] for name in entry], list(entry.values())))
            _restore(
                names, {name: value for name, value in names.items() if name not in self.assigned} | held
            )
            older, reads, writes = set(w.buffers), len(w.reads), len(w.writes)
            with header():
                step()
                ends = {name: names[name] for name in self.carried if name in names}
                if may_rotate and (period := _period(entry, ends)):
                    raise _Rotation(period)
                seen = {name: [entry[name], end] if name in entry else [end] for name, end in ends.items()}
                stable = all(name in held and self._holds(held[name], name, seen[name]) for name in seen)
                if stable:
                    moves = merging.pairs([held[name] for name in ends], list(ends.values()))
                    fresh = self._close(moves, older, reads, writes)
                    if self.exit:
                        self._leave_if(held[self.exit])
            if stable:
                for name in fresh if surely_runs else ():
                    w.aliases.unlink(name)
                return _restore(names, {n: v for n, v in names.items() if n not in self.assigned} | held)
            undo()
        raise Mismatch("the types of this loop's variables keep changing")

    def _holder(self, name: str, values: list[Any], initialised: bool) -> Any:
        # A value from an abandoned pass lends only its type, so it must not be taken for one that stays.
        return merging.holder(
            self.w, name, values if initialised else [*values, _twin(values[0])], varies=True
        )

    def _holds(self, held: Any, name: str, values: list[Any]) -> bool:
        def agree(old: Any, new: Any, end: Any) -> bool:
            if isinstance(old, tuple):
                return isinstance(new, tuple) and all(map(agree, old, new, end))
            if not isinstance(old, Array) or not isinstance(new, Array):
                return same(old, new)
            if old.shape and len(values) > 1 and not _is_own(old, values[0]):
                return old is end
            return (old.dtype, old.weak, old.shape, old.layout) == (
                new.dtype,
                new.weak,
                new.shape,
                new.layout,
            )

        return agree(held, self._holder(name, values, len(values) > 1), values[-1])

    def _close(self, moves: list[tuple[Array, Any]], older: set[str], reads: int, writes: int) -> list[str]:
        """End an iteration. Returns the holders whose new value shares memory with nothing else."""
        w = self.w
        arrays = [(held.buffer.name, end.buffer.name) for held, end in moves if held.buffer and held.shape]
        groups = [w.aliases.group(source) for _, source in arrays]
        fresh = [
            name
            for (name, _), g in zip(arrays, groups, strict=True)
            if not g & older and groups.count(g) == 1
        ]
        merging.transfer(w, moves)
        # The next iteration repeats these writes and reads, under the links that this one has made.
        for name in older.intersection(w.writes[writes:]):
            w.aliases.write(name)
        w.aliases.check(older.intersection(w.reads[reads:]))
        return fresh

    def _leave_if(self, condition: Any, negation: str = "") -> None:
        condition = truth(self.w, condition)
        if condition is not bool(negation):
            with self.w.block(f"if {negation}{self.w.variable(as_array(self.w, condition).at(), np.bool_)}:"):
                self.w.lines.append("break")


def _twin(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_twin, value))
    if isinstance(value, List):
        raise Mismatch("a list that is made in a loop is used after it")
    return replace(value) if isinstance(value, Array) else value


def _is_own(held: Array, entry: Any) -> bool:
    """Whether `held` is a buffer of the loop's, and not the value that the name had before it."""
    return all(_is_own(held, part) for part in entry) if isinstance(entry, tuple) else held is not entry


def _period(entry: Names, ends: Names) -> int | None:
    """After how many iterations the names of arrays are back in place, if all that changes is their order."""
    arrays = {name: value for name, value in entry.items() if isinstance(value, Array) and value.shape}
    source = {name: next((key for key in arrays if arrays[key] is ends.get(name)), "") for name in arrays}
    moved = {name: key for name, key in source.items() if key not in ("", name)}
    if not moved or set(moved.values()) != set(moved):
        return None
    period, current = 1, moved
    while any(name != key for name, key in current.items()):
        period, current = period + 1, {name: moved[key] for name, key in current.items()}
    return period


class _Collector:
    """Turns the appends of a loop, one an iteration, into the rows of an array."""

    def __init__(self, w: Writer, entry: List, counter: Index, rounds: Int) -> None:
        self.w, self.entry, self.counter, self.rounds = w, entry, counter, rounds
        self.earlier: list[Any] = entry.change(w)
        self.rows: Array | None = None

    def start(self) -> None:
        self.rows, self.block, self.entry.sink = None, self.w.lines, self.append

    def append(self, value: Any) -> None:
        if self.rows is not None or self.w.lines is not self.block:
            raise Unsupported("a loop may append to a list only once in every iteration")
        item = as_array(self.w, value)
        dtype = np.result_type(*(as_array(self.w, each).dtype for each in [*self.earlier, item]))
        self.rows = allocate(self.w, (len(self.earlier) + self.rounds, *item.extents), dtype, "rows")
        self.entry.weak = all(as_array(self.w, each).weak for each in [*self.earlier, item])
        self.put(self.counter + len(self.earlier), item)

    def put(self, number: Int, item: Array) -> None:
        assert self.rows is not None and self.rows.buffer is not None
        if item.shape != self.rows.shape[1:]:
            raise Unsupported("the items of a list that a loop fills must have one shape")
        if item.buffer is not None and item.shape:
            self.w.aliases.link(self.rows.buffer.name, item.buffer.name)
        self.rows = replace(
            self.rows, layout=self.rows.layout if item.layout is Layout.CONTIGUOUS else Layout.UNKNOWN
        )
        fill(self.w, row(self.rows, number), item)

    def finish(self) -> None:
        self.entry.sink = None
        if self.rows is not None:
            for number, item in enumerate(self.earlier):
                self.put(number, as_array(self.w, item))
            self.entry.held = self.rows


def appended(body: Sequence[ast.stmt]) -> list[str]:
    """The names on which `body` calls `append` in every iteration."""
    found = []
    for node in body:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"))):
                found.append(name)
    return found
