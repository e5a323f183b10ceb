"""What can be looped over, as a length and a way to get the k-th item."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from npbench.derive.onnx.graph import INDEX, Dynamic
from npbench.derive.onnx.library.arithmetic import maximum, minimum
from npbench.derive.onnx.library.creation import steps_between
from npbench.derive.onnx.memory import Array, Heap, List, Stack
from npbench.derive.onnx.tensor import Tensor, cast, is_literal
from npbench.errors import Unsupported

_MOST_SPELT_OUT = 256


@dataclass(frozen=True, eq=False)
class Items:
    count: Any
    at: Callable[[Any], Any]
    #: Whether `at` takes a number that is known only at run time, as a `Loop` needs.
    rollable: bool = True

    def spelt_out(self) -> list[Any]:
        if isinstance(self.count, Tensor):
            raise Dynamic("this needs a length that is known before the graph runs")
        if self.count > _MOST_SPELT_OUT:
            raise Unsupported(f"this would unroll {self.count} items")
        return [self.at(k) for k in range(self.count)]


def items_of(heap: Heap, value: Any) -> Items:
    if isinstance(value, Items):
        return value
    if isinstance(value, range):
        return _progression(value.start, value.stop, value.step, len(value))
    if isinstance(value, Array):
        return Items(heap.read(value).dims[0], lambda k: heap.get(value, k))
    if isinstance(value, List):
        content = heap.content(value)
        count = content.rows.dims[0] if isinstance(content, Stack) else len(content)
        return Items(count, lambda k: item_of(heap, value, k), isinstance(content, Stack))
    if isinstance(value, tuple | str | dict):
        return Items(len(value), list(value).__getitem__, rollable=False)
    raise Unsupported(f"looping over a {type(value).__name__} is not translated")


def item_of(heap: Heap, holder: List, index: Any) -> Any:
    content = heap.content(holder)
    if isinstance(content, list):
        if isinstance(index, slice):
            return heap.new_list(content[index])
        if not isinstance(index, Tensor) or (rows := heap.rows(content)) is None:
            return content[index]
        heap.hold(holder.buffer, content)
    else:
        rows = content.rows
    picked = replace(rows[index], weak=rows.weak)
    if isinstance(index, slice):
        sliced = List(heap.allocate(Stack(picked)))
        sliced.buffer.origins |= holder.buffer.origins
        return sliced
    return heap.alias(picked, holder) if picked.ndim else picked


def as_index(x: Any) -> Any:
    """An integer as `range` takes it: one of Python's."""
    return replace(cast(x, INDEX), weak=True) if isinstance(x, Tensor) else x.__index__()


def make_range(*limits: Any) -> Any:
    if is_literal(limits):
        return range(*limits)
    start, stop, step = map(as_index, {1: (0, *limits, 1), 2: (*limits, 1), 3: limits}[len(limits)])
    return _progression(start, stop, step, maximum(steps_between(start, stop, step), 0))


def _progression(start: Any, stop: Any, step: Any, count: Any) -> Items:
    def at(k: Any) -> Any:
        item = start + k * step
        first, last = (x.value.bounds if isinstance(x, Tensor) else (x, x) for x in (start, stop))
        if isinstance(k, Tensor) and isinstance(step, int) and first and last:
            item.value.bounds = (first[0], last[1] - 1) if step > 0 else (last[0] + 1, first[1])
        return item

    return Items(count, at)


def enumerated(items: Items, start: Any = 0) -> Items:
    return replace(items, at=lambda k: (start + k, items.at(k)))


def backwards(items: Items) -> Items:
    return replace(items, at=lambda k: items.at(items.count - 1 - k))


def zipped(*columns: Items) -> Items:
    counts = [column.count for column in columns]
    count = min(counts) if is_literal(counts) else functools.reduce(minimum, counts)
    rollable = all(column.rollable for column in columns)
    return Items(count, lambda k: tuple(column.at(k) for column in columns), rollable)
