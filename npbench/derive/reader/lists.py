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
from npbench.derive.reader import indexing, packing
from npbench.derive.reader import values as v
from npbench.derive.reader.scope import Scope
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_SHORT = 16  # steps


class _Grows(Exception):
    """A list needs a buffer, or one of a wider dtype, before the outermost loop or branch that it is older than."""

    def __init__(self, items: list[Any], row: n.Type, form: Any) -> None:
        self.items, self.row, self.form = items, row, form


def new(reader: "Reader", node: Any) -> Any:
    """An empty list, or what stands for one whose items an earlier reading found to differ in length."""
    site = node, reader.scope.place, reader.frame.function.is_recipe
    if site in reader.lessons.ragged:
        return reader.call(table.by_name("list.ragged"), [reader.lessons.ragged[site]])
    made: list[Any] = []
    reader.lists[id(made)] = made, site
    return made


def _ragged(reader: "Reader", owner: int, form: Any) -> Exception:
    """The items of a list differ in shape. A short loop is unrolled instead, unless the list is a recipe's."""
    _, site = reader.lists.get(owner, (None, None))
    if site and (isinstance(form, list) or form is None):
        lessons = reader.lessons
        is_long = _is_in_long_loop(reader) and not lessons.last_resort
        if lessons.pins_tests or (site[2] and form) or is_long:
            lessons.ragged[site] = form is None
            lessons.wants_last_resort |= is_long and not lessons.pins_tests
            return v.Reread()
    return reader.refusal("the items of a list that grows here differ in shape; fill an array instead")


def _is_in_long_loop(reader: "Reader") -> bool:
    """Whether a loop that is being read has so many steps in the example that writing them out would be slow."""
    ranges = (one for one in v.reachable(reader.scope.held) if isinstance(one, v.Range))
    counts = (reader.sizes.example(trips(reader.sizes.facts, one)) or 0 for one in ranges)
    return any(count > _SHORT for count in counts)


def from_array(reader: "Reader", array: n.Expr, form: Any = None) -> list[Any]:
    """A list of the rows of an array that nothing else holds."""
    origin, dtype = _new_buffer(reader, array.dtype)
    array = reader.scope.settled(build.cast(array, dtype), "items")
    rows = v.Rows({"buffer": array, "count": reader.length(array, 0)})
    rows.form, rows.origin = form, origin
    return [rows]


def from_items(reader: "Reader", items: Any) -> list[Any]:
    """The same items as rows."""
    return from_array(reader, reader.call(np.array, [items]), common_form(items))


def common_form(items: Any) -> Any:
    """As a tuple's items are, so that Python's numbers stay those."""
    return functools.reduce(_common, form_of(tuple(items)))


def as_rows(reader: "Reader", items: list[Any], is_resized: bool = False) -> v.Rows:
    """A list that is about to be changed at a place that only the port knows."""
    is_older = any(id(items) in older for older in reader.constructs)
    rows = v.rows_of(items)
    if is_older and (rows is None or (is_resized and not rows.is_open)):
        if not items:
            raise reader.not_yet("an item is taken from a list that is empty")
        row, form = _as_row(reader, item(reader, rows, 0) if rows else items[0])
        raise _Grows(items, row.type, rows.form if rows else form)
    if rows is None:
        items[:] = from_items(reader, items)
        items[0].owner = id(items)
    return items[0]


def pop(reader: "Reader", items: list[Any], from_start: bool) -> Any:
    rows, scope = as_rows(reader, items, is_resized=True), reader.scope
    found = item(reader, rows, 0 if from_start else -1)
    if inner := v.rows_of(found):
        found = from_array(reader, reader.call(np.copy, [as_array(inner)]), inner.form)
    else:  # Its place may be taken by the next item.
        found = scope.settled(reader.call(np.copy, [found]) if getattr(found, "ndim", 0) else found, "item")
    key, op = ("first", "add") if from_start else ("count", "subtract")
    if rows.is_open:
        scope.emit(_Removed(rows.fields["buffer"]))
    with scope.holding(found):
        scope.bind(rows.fields, key, build.python(op, reader.operand(rows.fields[key]), build.const(1)), key)
    return found


def is_reusable(reader: "Reader", items: Any, is_emptied: bool = False) -> bool:
    """Whether it is a list of numbers that a loop fills, and that only one name holds."""
    rows = v.rows_of(items)
    if rows and rows.is_open:
        buffer = rows.fields["buffer"]
        is_in_use = any(one.ndim and walk.root(one) == buffer for one in v.expressions(reader.scope.held))
        if is_in_use or buffer.ndim > 1 + isinstance(rows.form, tuple):
            return False
    elif not (is_emptied and items == [] and reader.exits):
        return False
    held = v.reachable((*reader.scope.frames, *reader.scope.held))
    holders = (one for one in held if isinstance(one, tuple | list | dict))
    return (
        sum(one is items for own in holders for one in (own.values() if isinstance(own, dict) else own)) == 1
    )


def start_again(reader: "Reader", items: list[Any], new: list[Any]) -> None:
    """`items = new`, in the same buffer."""
    scope = reader.scope
    with scope.holding(scope.settled(new, "item")):
        if rows := v.rows_of(items):
            scope.emit(_Removed(rows.fields["buffer"]))
            scope.bind(rows.fields, "count", reader.operand(rows.fields["first"]), "count")
        for one in new:
            append(reader, items, one)


def length(rows: v.Rows) -> n.Expr:
    first, count = rows.fields["first"], rows.fields["count"]
    return count if isinstance(first, int) else build.python("subtract", count, first)


def _new_buffer(reader: "Reader", dtype: np.dtype[Any]) -> tuple[v.Origin, np.dtype[Any]]:
    """Its origin, and a dtype that also holds what earlier readings saw stored in it."""
    scope = reader.scope
    scope.buffers[scope.place] += 1
    origin = scope.place, scope.buffers[scope.place]
    return origin, np.result_type(dtype, reader.lessons.widened.get(origin, dtype))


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


def _as_row(reader: "Reader", value: Any) -> tuple[n.Expr, Any]:
    """An item as the buffer holds it, and its form."""
    if packing.is_needed(reader, value):
        return packing.packed(reader, value)
    return reader.array(value), form_of(value)


def _common(left: Any, right: Any) -> Any:
    if isinstance(left, packing.Packed) or isinstance(right, packing.Packed):
        return left.common(right) if isinstance(left, packing.Packed) else right.common(left)
    if isinstance(left, n.Type) and isinstance(right, n.Type):
        return n.Type(build.promote(left, right), (), left.weak and right.weak)
    if isinstance(left, tuple) and isinstance(right, tuple) and len(left) == len(right):
        return v.like(left, map(_common, left, right))
    return [_common(*left, *right)] if isinstance(left, list) and isinstance(right, list) else None


def item(reader: "Reader", rows: v.Rows, at: Any) -> Any:
    def formed(row: n.Expr, form: Any) -> Any:
        if isinstance(form, packing.Packed):
            return form.item(row)
        if isinstance(form, tuple):
            return v.like(form, [formed(indexing.index(reader, row, at), one) for at, one in enumerate(form)])
        if not isinstance(form, list):
            return (
                row
                if form is None
                else build.cast(row, row.dtype if form is rows.form else form.dtype, form.weak)
            )
        row = reader.scope.settled(row, "row")
        inner = v.Rows({"buffer": row, "count": reader.length(row, 0)})
        inner.form, inner.origin, inner.is_item, inner.owner = form[0], rows.origin, True, rows.owner
        return [inner]

    array, at = in_buffer(reader, rows, at) if v.is_number(at) else (as_array(rows), at)
    return formed(indexing.index(reader, array, at), rows.form)


def in_buffer(reader: "Reader", rows: v.Rows, at: Any) -> tuple[n.Expr, Any]:
    """An array and the place of an item in it. While a list grows that is the buffer, whose shape stays the same."""
    if not rows.is_open:
        return as_array(rows), at
    at, facts = reader.integer(at, "place"), reader.sizes.facts
    start, end = (build.python("add", reader.operand(rows.fields[key]), at) for key in ("first", "count"))
    if facts.at_most(0, indexing.value_of(at)) or facts.at_most(indexing.value_of(at), -1):
        place = start if facts.at_most(0, indexing.value_of(at)) else end
    else:
        place = n.Choose(
            build.python("less", at, build.const(0)), end, start, type=n.Type(build.INT, weak=True)
        )
    return rows.fields["buffer"], place


def check_room(reader: "Reader", rows: v.Rows, value: n.Expr) -> None:
    """Before `value` becomes one of the items. If it does not fit, reading starts again with a wider dtype."""
    reader.written_lists.add(rows.origin)
    dtype = rows.fields["buffer"].dtype
    if (wanted := build.promote(value.type, n.Type(dtype))) == dtype:
        return
    if np.can_cast(wanted, reader.lessons.widened.get(rows.origin, dtype)):
        raise reader.refusal(
            "this list holds numbers of several types; start it with the widest, such as 0.0"
        )
    reader.lessons.widened[rows.origin] = np.result_type(
        wanted, reader.lessons.widened.get(rows.origin, wanted)
    )
    raise v.Reread


def as_array(rows: v.Rows) -> n.Expr:
    buffer, first, count = (rows.fields[key] for key in ("buffer", "first", "count"))
    size = indexing.value_of(length(rows))
    if size == buffer.shape[0]:
        return buffer
    span = n.Span(None, count) if isinstance(first, int) else n.Span(first, count, None, first.type.value)
    return n.Index(
        buffer, (span, *[n.Span()] * (buffer.ndim - 1)), type=n.Type(buffer.dtype, (size, *buffer.shape[1:]))
    )


def append(reader: "Reader", items: list[Any], value: Any) -> None:
    rows, scope = v.rows_of(items), reader.scope
    is_older = any(id(items) in older for older in reader.constructs)
    if rows and rows.is_item:
        raise _ragged(reader, rows.owner, [None])
    if rows is None and not is_older:
        items.append(scope.settled(value, "item"))
    elif not is_older:
        growing(reader, lambda: append(reader, items, value), items)
    else:
        row, form = _as_row(reader, value)
        buffer = rows.fields["buffer"] if rows else None
        if not (rows and buffer and rows.is_open) or build.promote(row.type, buffer.type) != buffer.dtype:
            raise _Grows(items, row.type, form)
        if (form := _common(rows.form, form)) != rows.form:
            raise _Grows(items, row.type, form)
        if row.ndim != buffer.ndim - 1 or not all(map(reader.same_length, row.shape, buffer.shape[1:])):
            raise _ragged(reader, id(items), form)
        for one in v.expressions((row, value) if isinstance(value, tuple) else row):
            if one.ndim:
                scope.freeze(one, "an array is written to after it was appended to a list; append a copy")
        count = rows.fields["count"]
        scope.emit(_Appended(buffer, count))
        scope.emit(n.Store(build.element(buffer, count.type.value), row))
        scope.bind(rows.fields, "count", build.python("add", count, build.const(1)), f"{buffer.name}_count")


@dataclass(frozen=True)
class _Appended(n.Stmt):
    """Marks the place of an append until the buffer's length is known."""

    buffer: n.Var
    count: n.Expr


@dataclass(frozen=True)
class _Removed(n.Stmt):
    buffer: n.Var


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
        self.reader, self.scope, scope = reader, reader.scope, reader.scope
        self.before = set(scope.variables)
        if not all(size.names <= self.before for size in row.shape) or not all(map(_is_item, items)):
            if not reader.lessons.whole_windows:
                reader.lessons.whole_windows = True
                raise v.Reread
            raise _ragged(reader, id(items), form)
        rows = v.rows_of(items)
        known = [(as_array(rows), rows.form)] if rows else [_as_row(reader, item) for item in items]
        old = [one for one, _ in known]
        self.used = old[0].shape[0] if rows else Size.of(len(old))
        names = (
            key for frame in reversed(scope.frames) for key, held in frame.fields.items() if held is items
        )
        origin, dtype = _new_buffer(reader, build.promote(row, *(one.type for one in old)))
        name = scope.declare(next(names, "items"), n.Type(dtype, (ONE, *row.shape)), temporary=False).name
        self.var = n.Var(name, type=n.Type(dtype, (Size.of(Extent(name, 0)), *row.shape)))
        self.position = len(scope.block)
        self.rows = v.Rows({"buffer": self.var})
        self.rows.form = functools.reduce(_common, [one for _, one in known], form)
        self.rows.origin, self.rows.owner = origin, id(items)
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
            raise _ragged(self.reader, self.rows.owner, self.rows.form)
        most, is_exact = total(
            scope, block, lambda one: ONE if isinstance(one, _Appended) and one.buffer == self.var else None
        )
        is_exact &= _Removed(self.var) not in walk.find(block, _Removed)
        room = self.used + (16 if most is None else most)
        made = build.allocate((room, *self.var.shape[1:]), self.var.dtype)

        def marked(node: Any) -> list[n.Stmt] | None:
            if not (isinstance(node, _Appended | _Removed) and node.buffer == self.var):
                return None
            return [] if most is not None or isinstance(node, _Removed) else [self._doubling(node)]

        scope.block[first:] = walk.rewrite(tuple(block), marked)
        scope.block.insert(self.position, n.Assign(self.var, made, place=scope.place))
        self.rows.is_open = False
        count = self.rows.fields["count"]
        if most is not None:
            count = build.from_size(room) if is_exact else build.integer(count.name, ZERO, room)
            self.rows.fields |= {"buffer": build.retyped(self.var, shape=made.shape), "count": count}
        return first + 1

    def _doubling(self, mark: _Appended) -> n.Stmt:
        buffer, length = self.var, self.var.shape[0]
        larger = build.allocate((length * 2, *buffer.shape[1:]), buffer.dtype)
        var = self.scope.declare(f"larger_{buffer.name}", larger.type)
        copied = n.Store(as_array(v.Rows({"buffer": var, "count": build.from_size(length)})), buffer)
        full = build.python("equal", mark.count, build.from_size(length))
        return n.If(full, (n.Assign(var, larger), copied, n.Assign(buffer, var)), place=mark.place)


def total(scope: Scope, block: Any, amount: Callable[[n.Stmt], Size | None]) -> tuple[Size | None, bool]:
    """The most that the amounts of a block's statements add up to as it runs, and whether they always do."""
    changed = walk.assigned(block) - {one.name for one in scope.params}
    facts = scope.sizes.facts

    def greatest(size: Size) -> Size | None:
        return facts.extreme(size, lambda leaf: leaf.name in changed, greatest=True)

    def of(block: Any) -> tuple[Size | None, bool]:
        found, is_exact = ZERO, True
        for node in block:
            if all(amount(one) is None for one in walk.find(node, n.Stmt)):
                is_exact &= not _leaves(node)
                continue
            inner = [of(part) for part in walk.blocks(node)]
            sizes = [size for size, _ in inner if size is not None]
            if len(sizes) < len(inner) or isinstance(node, n.While):
                return None, False
            is_exact &= all(exact for _, exact in inner) and len(set(sizes)) < 2
            if isinstance(node, n.For):
                own, each = trips(facts, v.Range(node.start, node.stop, node.step)), sizes[0]
            else:
                own, each = facts.apply("max", *sizes) if sizes else amount(node) or ZERO, ONE
            if (most := greatest(own)) is None:
                return None, False
            found, is_exact = found + most * each, is_exact and most == own
        return found, is_exact

    return of(block)


def _leaves(node: n.Stmt) -> bool:
    """Whether it may leave an iteration of the loop that it is in."""
    inner = () if isinstance(node, n.For | n.While) else [one for part in walk.blocks(node) for one in part]
    return isinstance(node, n.Break | n.Continue) or any(map(_leaves, inner))


def trips(facts: Facts, counted: v.Range) -> Size:
    start, stop, step = (part.type.value for part in (counted.start, counted.stop, counted.step))
    assert start is not None and stop is not None and step is not None
    if facts.at_most(step, -1):
        start, stop, step = stop, start, -step
    elif not facts.at_most(1, step):
        return facts.apply("max", -((start - stop) // step), ZERO)
    return facts.apply("max", (stop - start + step - 1) // step, ZERO)


def _is_item(value: Any) -> bool:
    return isinstance(value, (n.Expr, tuple, list, dict, v.Instance, v.Rows, *v.NUMBERS))
