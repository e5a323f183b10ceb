"""Lists whose length is not known while reading. Each becomes the first rows of an array that has room for all."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ONE, ZERO, Extent, Size
from npbench.derive.reader import indexing
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


class _Grows(Exception):
    """A list needs a buffer, or one of a wider dtype, before the outermost loop or branch that it is older than."""

    def __init__(self, items: list[Any], row: n.Type, form: Any) -> None:
        self.items, self.row, self.form = items, row, form


class MustWiden(Exception):
    """A list that was made at a place, as by `[0] * n`, is given an item that its buffer's dtype cannot hold.

    Reading starts again with the wider dtype there.
    """


def from_array(reader: "Reader", array: n.Expr, form: Any = None) -> list[Any]:
    """A list of the rows of an array that nothing else holds."""
    origin, dtype = _new_buffer(reader, array.dtype)
    array = reader.scope.settled(build.cast(array, dtype), "items")
    rows = v.Rows({"buffer": array, "count": reader.length(array, 0)})
    rows.form, rows.origin = form, origin
    return [rows]


def _new_buffer(reader: "Reader", dtype: np.dtype[Any]) -> tuple[v.Origin, np.dtype[Any]]:
    """Its origin, and a dtype that also holds what earlier readings saw stored in it."""
    scope = reader.scope
    scope.buffers[scope.place] += 1
    origin = scope.place, scope.buffers[scope.place]
    return origin, np.result_type(dtype, reader.widened.get(origin, dtype))


def form_of(value: Any) -> Any:
    """A list with its items' form, a tuple with each item's, the type of a number in a tuple, or else None."""
    if isinstance(value, list):
        return [rows.form if (rows := v.rows_of(value)) else form_of(value[0]) if value else None]
    if not isinstance(value, tuple):
        return None
    numbers = (build.const(one) if isinstance(one, v.NUMBERS) else one for one in value)
    return v.like(
        value, [n.Type(one.dtype, (), one.type.weak) if v.is_number(one) else form_of(one) for one in numbers]
    )


def _common(left: Any, right: Any) -> Any:
    if isinstance(left, n.Type) and isinstance(right, n.Type):
        return n.Type(build.promote(left, right), (), left.weak and right.weak)
    if isinstance(left, tuple) and isinstance(right, tuple) and len(left) == len(right):
        return v.like(left, map(_common, left, right))
    return [_common(*left, *right)] if isinstance(left, list) and isinstance(right, list) else None


def item(reader: "Reader", rows: v.Rows, at: Any) -> Any:
    def formed(row: n.Expr, form: Any) -> Any:
        if isinstance(form, tuple):
            return v.like(form, [formed(indexing.index(reader, row, at), one) for at, one in enumerate(form)])
        if not isinstance(form, list):
            return row if form is None else build.cast(row, form.dtype, form.weak)
        row = reader.scope.settled(row, "row")
        inner = v.Rows({"buffer": row, "count": reader.length(row, 0)})
        inner.form, inner.origin, inner.is_item = form[0], rows.origin, True
        return [inner]

    return formed(indexing.index(reader, as_array(rows), at), rows.form)


def check_room(reader: "Reader", rows: v.Rows, value: n.Expr) -> None:
    """Before `value` becomes one of the items."""
    dtype = rows.fields["buffer"].dtype
    if (wanted := build.promote(value.type, n.Type(dtype))) == dtype:
        return
    if np.can_cast(wanted, reader.widened.get(rows.origin, dtype)):
        raise reader.refusal(
            "this list holds numbers of several types; start it with the widest, such as 0.0"
        )
    raise MustWiden(rows.origin, wanted)


def as_array(rows: v.Rows) -> n.Expr:
    buffer, count = rows.fields["buffer"], rows.fields["count"]
    if count.type.value == buffer.shape[0]:
        return buffer
    items = (n.Span(None, count), *[n.Span()] * (buffer.ndim - 1))
    return n.Index(buffer, items, type=n.Type(buffer.dtype, (count.type.value, *buffer.shape[1:])))


def append(reader: "Reader", items: list[Any], value: Any) -> None:
    rows, scope = v.rows_of(items), reader.scope
    is_older = any(id(items) in older for older in reader.constructs)
    if rows and rows.is_item:
        raise reader.refusal("the items of a list that grows here differ in shape; fill an array instead")
    if rows is None and not is_older:
        items.append(scope.settled(value, "item"))
    elif not is_older:
        growing(reader, lambda: append(reader, items, value), items)
    else:
        row = reader.array(value)
        buffer = rows.fields["buffer"] if rows else None
        if not (rows and buffer and rows.is_open) or build.promote(row.type, buffer.type) != buffer.dtype:
            raise _Grows(items, row.type, form_of(value))
        if (form := _common(rows.form, form_of(value))) != rows.form:
            raise _Grows(items, row.type, form)
        if row.ndim != buffer.ndim - 1 or not all(map(reader.same_length, row.shape, buffer.shape[1:])):
            raise reader.refusal(
                "the items of this list differ in shape; fill an array that is made beforehand"
            )
        scope.freeze(row, "an array is written to after it was appended to a list; append a copy")
        count = rows.fields["count"]
        scope.emit(_Appended(buffer, count))
        scope.emit(n.Store(build.element(buffer, count.type.value), row))
        scope.bind(rows.fields, "count", build.python("add", count, build.const(1)), f"{buffer.name}_count")


@dataclass(frozen=True)
class _Appended(n.Stmt):
    """Marks the place of an append until the buffer's length is known."""

    buffer: n.Var
    count: n.Expr


def growing(reader: "Reader", read: Callable[[], Any], *others: list[Any]) -> None:
    """Read a loop or a branch, and again with a buffer for each list that it turns out to append to."""
    scope = reader.scope
    with scope.holding(others):
        start = scope.checkpoint()
    wanted: dict[int, _Grows] = {}
    while True:
        opened = [_Buffer(reader, one.items, one.row, one.form) for one in wanted.values()]
        first = len(scope.block)
        reader.constructs.append(start.state)
        try:
            read()
        except _Grows as grows:
            key = id(grows.items)
            if key not in start.state or any(key in older for older in reader.constructs[:-1]):
                raise
            if key in wanted:
                grows.row = n.Type(build.promote(grows.row, wanted[key].row), grows.row.shape)
                grows.form = _common(grows.form, wanted[key].form)
            wanted[key] = grows
            scope.roll_back(start)
            continue
        finally:
            reader.constructs.pop()
        for buffer in reversed(opened):
            first = buffer.close(first)
        return


class _Buffer:
    def __init__(self, reader: "Reader", items: list[Any], row: n.Type, form: Any) -> None:
        self.scope = scope = reader.scope
        self.before = set(scope.variables)
        if not all(size.names <= self.before for size in row.shape) or not all(map(_is_item, items)):
            raise reader.refusal("the items of a list that grows here differ in shape; fill an array instead")
        old = [as_array(rows)] if (rows := v.rows_of(items)) else [reader.array(item) for item in items]
        self.used = old[0].shape[0] if rows else Size.of(len(old))
        names = (
            key for frame in reversed(scope.frames) for key, held in frame.fields.items() if held is items
        )
        origin, dtype = _new_buffer(reader, build.promote(row, *(one.type for one in old)))
        name = scope.declare(next(names, "items"), n.Type(dtype, (ONE, *row.shape)), temporary=False).name
        self.var = n.Var(name, type=n.Type(dtype, (Size.of(Extent(name, 0)), *row.shape)))
        self.position = len(scope.block)
        self.rows = v.Rows({"buffer": self.var})
        self.rows.form = functools.reduce(_common, [rows.form] if rows else map(form_of, items), form)
        self.rows.origin = origin
        for number, one in enumerate(old):
            scope.freeze(
                one, "an array is written to after it was put in a list that grows; put a copy in it"
            )
            target = build.element(self.var, Size.of(number))
            reader.store(
                as_array(v.Rows({"buffer": self.var, "count": build.from_size(self.used)}))
                if rows
                else target,
                one,
            )
        scope.bind(self.rows.fields, "count", build.from_size(self.used), f"{name}_count")
        self.rows.is_open = True
        items[:] = [self.rows]

    def close(self, first: int) -> int:
        """Make the buffer, now that the statements from `first` on show how much room it needs."""
        scope, block = self.scope, self.scope.block[first:]
        changed = walk.assigned(block)
        if any(
            not size.names.isdisjoint(changed - {one.name for one in scope.params})
            for size in self.var.shape[1:]
        ):
            raise scope.place.refusal(
                "the items of a list that grows here differ in shape; fill an array instead"
            )
        most, is_exact = self._growth(block, changed, scope.sizes.facts)
        room = self.used + (16 if most is None else most)
        made = build.allocate((room, *self.var.shape[1:]), self.var.dtype)

        def marked(node: Any) -> list[n.Stmt] | None:
            if not (isinstance(node, _Appended) and node.buffer == self.var):
                return None
            return [] if most is not None else [self._doubling(node)]

        scope.block[first:] = walk.rewrite(tuple(block), marked)
        scope.block.insert(self.position, n.Assign(self.var, made, place=scope.place))
        self.rows.is_open = False
        count = self.rows.fields["count"]
        if most is not None:
            count = build.from_size(room) if is_exact else build.integer(count.name, ZERO, room)
            self.rows.fields = {"buffer": build.retyped(self.var, shape=made.shape), "count": count}
        return first + 1

    def _growth(self, block: Any, changed: set[str], facts: Facts) -> tuple[Size | None, bool]:
        """The most items that a block appends, and whether it always appends just so many."""
        total, is_exact = ZERO, True
        for node in block:
            if not any(one.buffer == self.var for one in walk.find(node, _Appended)):
                is_exact &= not any(isinstance(one, n.Break | n.Continue) for one in walk.everything(node))
                continue
            inner = [self._growth(part, changed, facts) for part in walk.blocks(node)]
            sizes = [size for size, _ in inner if size is not None]
            if len(sizes) < len(inner) or isinstance(node, n.While):
                return None, False
            is_exact &= all(exact for _, exact in inner) and len(set(sizes)) < 2
            if isinstance(node, n.For):
                each = trips(facts, v.Range(node.start, node.stop, node.step))
                fixed = {one.name for one in self.scope.params}
                most = facts.extreme(each, lambda leaf: leaf.name in changed - fixed, greatest=True)  # noqa: B023
                if most is None:
                    return None, False
                total, is_exact = total + most * sizes[0], is_exact and most == each
            else:
                total += facts.apply("max", *sizes) if sizes else ONE
        return total, is_exact

    def _doubling(self, mark: _Appended) -> n.Stmt:
        buffer, length = self.var, self.var.shape[0]
        larger = build.allocate((length * 2, *buffer.shape[1:]), buffer.dtype)
        var = self.scope.declare(f"larger_{buffer.name}", larger.type)
        copied = n.Store(as_array(v.Rows({"buffer": var, "count": build.from_size(length)})), buffer)
        full = build.python("equal", mark.count, build.from_size(length))
        return n.If(full, (n.Assign(var, larger), copied, n.Assign(buffer, var)), place=mark.place)


def trips(facts: Facts, counted: v.Range) -> Size:
    start, stop, step = (part.type.value for part in (counted.start, counted.stop, counted.step))
    assert start is not None and stop is not None and step is not None
    if facts.at_most(step, -1):
        start, stop, step = stop, start, -step
    elif not facts.at_most(1, step):
        return facts.apply("max", -((start - stop) // step), ZERO)
    return facts.apply("max", (stop - start + step - 1) // step, ZERO)


def _is_item(value: Any) -> bool:
    return isinstance(value, (n.Expr, tuple, list, v.Rows, *v.NUMBERS))
