"""Subscripts: slices are views, index arrays gather and scatter."""

import itertools
from collections.abc import Callable
from typing import Any

from npbench.derive.dace.elementwise import common_shape, select
from npbench.derive.dace.index import Index, Int, atom, count, from_end, maximum, minimum
from npbench.derive.dace.values import (
    BOOL,
    INT64,
    Array,
    Layout,
    List,
    Position,
    allocate,
    as_array,
    as_index,
    broadcast,
    row,
    settle,
    size_of,
    store,
)
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported


def get(w: Writer, array: Array, key: Any) -> Array:
    view, gathered = subscript(w, array, key)
    return view.copy() if gathered or not view.shape else view


def put(w: Writer, array: Array, key: Any, value: Any) -> None:
    if not array.shape:
        raise Unsupported("a write to an array without axes has no translation")
    source = as_array(w, value)
    if isinstance(key, Array) and key.dtype == BOOL and key.shape == array.shape and not source.shape:
        store(w, array, select(w, key, source, array, array.dtype))
    else:
        view, scattered = subscript(w, array, key, writing=True)
        store(w, view, source, in_order=scattered)


def subscript(w: Writer, array: Array, key: Any, writing: bool = False) -> tuple[Array, bool]:
    """The elements that `key` names as a view, and whether it holds index arrays."""
    parts = _expand(w, array, key if isinstance(key, tuple) else (key,))
    fancy = any(isinstance(part, Array) for part in parts)
    if writing:  # The write may change the very array that indexes it.
        parts = [settle(w, part.copy()) if isinstance(part, Array) else part for part in parts]
    block = common_shape(w, [part.shape for part in parts if isinstance(part, Array)] or [()])
    joined = [n for n, part in enumerate(parts) if fancy and isinstance(part, Array | Index | int)]
    # Index arrays side by side put their axes in their own place; apart, they put them first.
    adjacent = bool(joined) and joined[-1] - joined[0] == len(joined) - 1
    shape: list[Int] = [] if adjacent else list(block)
    first = 0
    sources: list[Callable[[Position], Int]] = []
    for number, part in enumerate(parts):
        if adjacent and number == joined[0]:
            first = len(shape)
            shape += block
        if part is None:
            shape.append(1)
        elif part is not ...:
            size = array.shape[len(sources)]
            if isinstance(part, slice):
                start, step, length = _slice(w, part, size)
                sources.append(_strided(start, step, len(shape)))
                shape.append(length)
            elif isinstance(part, Array):
                sources.append(_gathered(broadcast(part.copy(INT64), block), size, first))
            else:
                sources.append(_fixed(from_end(part, size)))
    layout = Layout.UNKNOWN if fancy else _layout(array, parts)
    return array.view(shape, lambda index: tuple(source(index) for source in sources), layout), fancy


def _layout(array: Array, parts: list[Any]) -> Layout:
    """Integers, then one slice without a step, then whole axes keep an array contiguous."""
    indices = [part for part in parts if part is not None and part is not ...]
    first, *rest = list(itertools.dropwhile(lambda part: not isinstance(part, slice), indices)) or [
        slice(None)
    ]
    contiguous = first.step is None and all(part == slice(None) for part in rest)
    return array.layout if contiguous else min(array.layout, Layout.ORDERED)


def _strided(start: Int, step: int, axis: int) -> Callable[[Position], Int]:
    return lambda index: start + index[axis] * step


def _fixed(position: Int) -> Callable[[Position], Int]:
    return lambda _: position


def _gathered(positions: Array, size: Int, first: int) -> Callable[[Position], Int]:
    return lambda index: from_end(atom(positions.at(index[first : first + positions.ndim])), size)


def _expand(w: Writer, array: Array, key: tuple[Any, ...]) -> list[Any]:
    """One entry for each axis, with `None` and `...` left between them: a slice, an integer or an index array."""
    parts: list[Any] = []
    for part in key:
        if part is None or part is ... or isinstance(part, slice):
            parts.append(part)
            continue
        positions = as_array(w, part) if isinstance(part, List | tuple | Array | bool) else None
        if positions is not None and positions.dtype == BOOL:
            parts += nonzero(w, positions)
        else:
            parts.append(positions if positions is not None and positions.shape else as_index(w, part))
    missing = array.ndim - sum(part is not None and part is not ... for part in parts)
    if missing < 0:
        raise Unsupported("this has more indices than axes")
    place = next((number for number, part in enumerate(parts) if part is ...), len(parts))
    return parts[:place] + [slice(None)] * missing + parts[place:]


def _slice(w: Writer, part: slice, size: Int) -> tuple[Int, int, Int]:
    step = 1 if part.step is None else as_index(w, part.step)
    if isinstance(step, Index):
        raise Unsupported("the step of a slice must be known before the program runs")
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def clamp(bound: Any, default: Int) -> Int:
        if bound is None:
            return default
        return _named(w, minimum(maximum(from_end(as_index(w, bound), size), low), high))

    start, stop = clamp(part.start, low if step > 0 else high), clamp(part.stop, high if step > 0 else low)
    return start, step, maximum(count(start, stop, step), 0)


def _named(w: Writer, value: Int) -> Int:
    """`value` computed once, if it is a single clamped atom that would be repeated in every access."""
    if not isinstance(value, Index) or " if " not in str(value):
        return value
    name = settle(w, as_array(w, value)).at()
    return atom(name, [value], [value])


def nonzero(w: Writer, mask: Array) -> tuple[Array, ...]:
    if not mask.shape:
        raise Unsupported("a single truth value as an index has no translation")
    capacity = size_of(mask.shape)
    found = allocate(w, (), INT64, "found").at()
    # Every element writes its place, and only a true one moves on: hence the spare entry.
    places = allocate(w, (mask.ndim, capacity + 1), INT64, "places")
    w.assign(found, "0")
    index, loops = w.sweep(mask.shape)
    with w.loops(loops):
        for axis, position in enumerate(index):
            w.assign(places.at((axis, atom(found))), str(position))
        w.assign(found, f"{found} + dace.int64({mask.copy(BOOL).at(index)})")
    length = atom(found, [0], [capacity])
    return tuple(row(places, axis).view([length], tuple, Layout.ORDERED) for axis in range(mask.ndim))
