"""What a `for` can go through: items that are known while reading, or a count and a way to get each item."""

import copy
from typing import TYPE_CHECKING, Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.reader import indexing, lists, objects
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

LONGEST_UNROLLED = 64


def is_known(value: Any) -> bool:
    return isinstance(value, tuple | list | dict | str | set | frozenset | range) and not v.rows_of(value)


def is_long_table(value: Any) -> bool:
    """Whether it is a list of numbers, or of rows of them, that is too long to go through one by one."""
    is_long = isinstance(value, tuple | list) and len(value) > LONGEST_UNROLLED // 2
    return is_long and all(isinstance(one, (tuple, list, *v.NUMBERS)) for one in v.reachable(value))


def source_of(reader: "Reader", value: Any) -> Any:
    """What a `for` really goes through."""
    if own := objects.method(value, "__iter__"):
        return reader.call(own, [])
    if isinstance(value, type):
        return reader.evaluated(list, value)
    return value if isinstance(value, v.Generator) else reader.unwrapped(value)


def counted(reader: "Reader", value: Any) -> v.Counted:
    value = reader.unwrapped(source_of(reader, value))
    if isinstance(value, v.Counted):
        return value
    if isinstance(value, tuple | list) and value and not v.rows_of(value):
        value = lists.from_items(reader, value)
    if isinstance(value, v.Special) or objects.method(value, "__getitem__"):
        count = reader.integer(reader.call(len, [value]), "count")
        return v.Counted(count, lambda at: reader.item(value, at), (value,))
    if isinstance(value, v.Range):
        start, stop, step = (indexing.value_of(part) for part in (value.start, value.stop, value.step))
        if step == 1:
            reader.scope.sizes.assume_at_most(start, stop)
        length = lists.trips(reader.scope.sizes.facts, value)
        is_plain = start == 0 and step == 1 and length == stop
        return v.Counted(
            value.stop if is_plain else build.from_size(length),
            lambda at: build.python("add", value.start, build.python("multiply", at, value.step)),
            (value,),
        )
    if rows := v.rows_of(value):
        now = copy.copy(rows)
        now.fields = dict(rows.fields)
        array = lists.as_array(now)
        return v.Counted(reader.length(array, 0), lambda at: lists.item(reader, now, at), (array,))
    if not (isinstance(value, v.Flat) or (isinstance(value, n.Expr) and value.ndim)):
        raise reader.refusal(f"{v.described(value)} cannot be gone through here; use an array or a range")
    array = reader.scope.settled(reader.array(value), "items")
    return v.Counted(reader.length(array, 0), lambda at: indexing.index(reader, array, at), (array,))


def first(reader: "Reader", value: Any, count: int) -> list[Any]:
    """At most so many of them."""
    if not is_known(value):
        sequence = counted(reader, value)
        if reader.sizes.assume_at_most(count, indexing.value_of(sequence.length)):
            return [sequence.item(build.const(position)) for position in range(count)]
    return items(reader, value)[:count]


def items(reader: "Reader", value: Any, count: int | None = None) -> list[Any]:
    """All of them, now. `count` is how many there must be."""
    value = reader.unwrapped(source_of(reader, value))
    if is_known(value):
        found = list(value)
        if count is not None and len(found) != count:
            raise reader.refusal(f"{len(found)} values are unpacked into {count} names")
        return found
    sequence = counted(reader, value)
    length = indexing.value_of(sequence.length)
    if count is not None or (count := _steady(reader, length)) is not None:
        reader.require_length(length, ZERO + count)
    elif (count := reader.scope.sizes.pinned(length)) is None or count > LONGEST_UNROLLED:
        raise reader.refusal(
            f"this needs a number of items that is known from the arguments and at most {LONGEST_UNROLLED}; "
            "use an array in place of a list or tuple"
        )
    return [sequence.item(build.const(position)) for position in range(count)]


def _steady(reader: "Reader", length: Size) -> int | None:
    """The length of a library's result, such as the parameters of a fit, if other data gave the same."""
    for call in walk.find(reader.scope.blocks, n.Call) if reader.lessons.last_resort else ():
        for target, shape in zip(call.targets, getattr(call.call, "shapes", ()), strict=False):
            if shape and target.shape[0] == length and shape[0] <= LONGEST_UNROLLED:
                return int(shape[0])
    return None
