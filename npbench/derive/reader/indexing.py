"""Subscripts of arrays: views, gathers and masks."""

from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ONE, ZERO, Size, apply, product
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


def index(reader: "Reader", array: n.Expr, key: Any) -> n.Expr:
    """`array[key]`."""
    chosen, axes = locate(reader, array, key)
    return chosen if axes is None else build.transpose(chosen, axes)


def locate(reader: "Reader", array: n.Expr, key: Any) -> tuple[n.Expr, list[int] | None]:
    """`array[key]` as something that can be stored to, and the order in which NumPy has its axes if that differs."""
    parts = [_part(reader, part) for part in (key if isinstance(key, tuple) else (key,))]
    written = list(parts)
    used = sum(part.ndim if _is_mask(part) else part is not None and part is not ... for part in parts)
    if used > array.ndim:
        raise reader.refusal(f"{v.described(array)} is given {used} indices")
    place = next((place for place, part in enumerate(parts) if part is ...), len(parts))
    parts[place : place + 1] = [slice(None)] * (array.ndim - used)
    arrays = [part for part in parts if _is_array(part)]
    if not arrays:
        return _basic(reader, array, parts), None
    # Beside an array, a number counts as one: where such indices are not adjacent, their axes come first.
    places = [place for place, part in enumerate(written) if isinstance(part, n.Expr)]
    comes_first = places != list(range(places[0], places[-1] + 1))
    if len(arrays) > 1:
        parts = [
            one for part in parts for one in (reader.call(np.nonzero, [part]) if _is_mask(part) else [part])
        ]
    whole = [
        one
        for part in parts
        for one in ([slice(None)] * (part.ndim if _is_mask(part) else 1) if _is_array(part) else [part])
    ]
    view = _basic(reader, array, whole)
    kept = [part for part in parts if _is_array(part) or not isinstance(part, n.Expr)]
    axes = [axis for axis, part in enumerate(kept) if _is_array(part)]
    indices, axis = [kept[axis] for axis in axes], axes[0]
    if _is_mask(indices[0]):
        chosen = _compress(reader, view, indices[0], axis)
    else:
        if axes != list(range(axis, axis + len(axes))):
            view, axis = build.transpose(view, axes + [one for one in range(view.ndim) if one not in axes]), 0
        indices = reader.broadcast(*indices)
        shape = (
            *view.shape[:axis],
            *build.broadcast_shape(*(one.shape for one in indices)),
            *view.shape[axis + len(axes) :],
        )
        chosen = n.Gather(view, tuple(indices), axis, type=n.Type(view.dtype, shape))
    if not (comes_first and axis):
        return chosen, None
    end = axis + (1 if _is_mask(indices[0]) else max(one.ndim for one in indices))
    return chosen, [*range(axis, end), *range(axis), *range(end, chosen.ndim)]


def _part(reader: "Reader", part: Any) -> Any:
    if part is None or part is ... or isinstance(part, slice):
        return part
    if isinstance(part, v.Instance) and hasattr(part.kind, "_as_ndarray"):
        part = reader.call(reader.attribute(part, "_as_ndarray"), [])
    found = (
        reader.operand(part)
        if v.is_number(part)
        else reader.array(part, np.dtype(int) if part in ([], ()) else None)
    )
    if found.dtype.kind not in "iu" and not _is_mask(found):
        raise reader.refusal(
            f"an index must be an integer or an array of integers or booleans, not {found.dtype}"
        )
    return found


def _is_array(part: Any) -> bool:
    return isinstance(part, n.Expr) and part.ndim > 0


def _is_mask(part: Any) -> bool:
    return _is_array(part) and part.dtype == build.BOOL


def _compress(reader: "Reader", array: n.Expr, mask: n.Expr, axis: int) -> n.Expr:
    for own, other in zip(mask.shape, array.shape[axis:], strict=False):
        reader.require_length(own, other)
    total = build.reduce("sum", mask, range(mask.ndim))
    count = reader.scope.size(total, "count", ZERO, product(mask.shape)).type.value
    assert count is not None
    shape = (*array.shape[:axis], count, *array.shape[axis + mask.ndim :])
    return n.Compress(array, mask, axis, type=n.Type(array.dtype, shape))


def _basic(reader: "Reader", array: n.Expr, parts: list[Any]) -> n.Expr:
    items: list[n.Item] = []
    shape, lengths = [], iter(array.shape)
    for part in parts:
        if part is None:
            items.append(n.NewAxis())
            shape.append(ONE)
        elif isinstance(part, slice):
            span, length = _span(reader, part, next(lengths))
            items.append(span)
            shape.append(length)
        else:
            items.append(n.At(part, _position(reader, part.type.value, next(lengths))))
    if all(item == n.Span() for item in items):
        return array
    if not array.ndim:
        return n.Broadcast(array, (build.const(1),) * len(shape), type=n.Type(array.dtype, tuple(shape)))
    if isinstance(array, n.Index) and (joined := _joined(array.items, items)):
        array, items = array.array, joined
    return n.Index(array, tuple(items), type=n.Type(array.dtype, tuple(shape)))


def _joined(inner: tuple[n.Item, ...], outer: list[n.Item]) -> list[n.Item] | None:
    """`a[i][j]` as `a[i, j]`."""
    if n.NewAxis() in outer or not all(isinstance(item, n.At) or item == n.Span() for item in inner):
        return None
    rest = iter(outer)
    return [item if isinstance(item, n.At) else next(rest) for item in inner]


def _position(reader: "Reader", value: Size | None, length: Size) -> Size | None:
    facts = reader.scope.sizes.facts
    if value is None:
        return None
    if facts.at_most(value, -1):
        value += length
    elif not _assumed(reader, 0, value):
        return None
    # NumPy would raise an IndexError where compiled code reads on, so `drop_in` checks what it can beforehand.
    _assumed(reader, 0, value)
    _assumed(reader, value, length - 1)
    return value


def _assumed(reader: "Reader", left: Size | int, right: Size | int) -> bool:
    sizes = reader.scope.sizes
    return (
        sizes.assume_at_most(left, right)
        if reader.target.assumes_bounds
        else sizes.facts.at_most(left, right)
    )


def _span(reader: "Reader", part: slice, length: Size) -> tuple[n.Span, Size]:
    start, stop = _ends(reader, part)
    step = None if part.step is None else reader.integer(part.step, "step")
    stride = ONE if step is None else value_of(step)
    if start is stop is None and stride == 1:
        return n.Span(), length
    backwards = is_negative(reader, stride)
    if reader.lessons.whole_windows and start and stop and stride == 1:
        _keep_whole(reader, start, stop, length)

    def bound(given: n.Expr | None, otherwise: Size) -> Size:
        if given is None:
            return otherwise
        size = value_of(given)
        if _assumed(reader, 0, size):
            return size
        return size + length if _assumed(reader, size, -1) else apply("wrap", size, length)

    def at_least(size: Size, least: Size) -> Size:
        return size if _assumed(reader, least, size) else apply("max", size, least)

    def at_most(size: Size, most: Size) -> Size:
        return size if _assumed(reader, size, most) else apply("min", size, most)

    if backwards:
        first = at_most(bound(start, length - 1), length - 1)
        extent = first - at_least(bound(stop, -ONE), -ONE)
    else:
        first = at_least(bound(start, ZERO), ZERO)
        extent = at_most(bound(stop, length), length) - first
        # A window is no longer than it is written, wherever it lies.
        width = None if start is None or stop is None else value_of(stop) - value_of(start)
        if width is not None and width != extent and len(width.terms) == 1 and _assumed(reader, 1, width):
            extent = apply("min", extent, width)
    pace = -stride if backwards else stride
    return n.Span(start, stop, step, first, stride), (at_least(extent, ZERO) + pace - 1) // pace


def _ends(reader: "Reader", part: slice) -> list[n.Expr | None]:
    """Ends that differ by a formula, as in `x[p - h : p + h]`, become formulas in what they share."""
    ends = {"start": part.start, "stop": part.stop}

    def is_sum(end: n.Expr) -> bool:
        is_wide = end.type.value is None and end.dtype.kind == "i" and end.dtype.itemsize >= 4
        return is_wide and isinstance(end, n.Map) and end.op in ("add", "subtract") and not end.ndim

    def unknowns(end: Any) -> set[n.Expr]:
        if not isinstance(end, n.Expr) or end.type.value is not None:
            return set()
        return set().union(*map(unknowns, end.args)) if isinstance(end, n.Map) and is_sum(end) else {end}

    def formula(end: Any, name: str) -> n.Expr:
        if is_window and isinstance(end, n.Map) and is_sum(end):
            return build.python(end.op, *(formula(one, "at") for one in end.args))
        return reader.integer(end, name)

    is_window = unknowns(part.start) == unknowns(part.stop)
    return [None if end is None else formula(end, name) for name, end in ends.items()]


def _keep_whole(reader: "Reader", start: n.Expr, stop: n.Expr, length: Size) -> None:
    """Have the port insist that a window at a place from the data is not cut short, so that its length is known."""
    first, width = value_of(start), value_of(stop) - value_of(start)
    fixed = {param.name for param in reader.scope.params}
    is_steady = not width.names <= fixed and width.names <= fixed | reader.scope.pinned
    if is_steady or (
        width.names <= fixed and not first.names <= fixed and reader.scope.sizes.assume_at_most(1, width)
    ):
        for left, right in ((build.const(0), start), (start, stop), (stop, build.from_size(length))):
            if not _assumed(reader, value_of(left), value_of(right)):
                reader.insist(build.python("less_equal", left, right), "this window lies inside its array")


def is_negative(reader: "Reader", step: Size) -> bool:
    """The sign of a step. If nothing shows it, the port insists on a positive one."""
    sizes = reader.scope.sizes
    if sizes.assume_at_most(step, -1):
        return True
    if not sizes.assume_at_most(1, step):
        reader.insist(
            build.python("greater", build.from_size(step), build.const(0)), f"the step {step} is positive"
        )
    return False


def value_of(integer: n.Expr) -> Size:
    assert integer.type.value is not None
    return integer.type.value
