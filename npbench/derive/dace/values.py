"""What a name can hold while the reference is followed, and how arrays are stored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from npbench.derive.dace.index import Index, Int, atom, highest, lowest, minimum
from npbench.derive.dace.memlets import Buffer
from npbench.derive.dace.writer import Writer, loaded, type_name
from npbench.errors import Unsupported

Position = tuple[Int, ...]
BOOL, INT64, FLOAT64 = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
NUMBERS = (bool, int, float, complex, np.number, np.bool_)


class Layout(IntEnum):
    """What is known of the order in which NumPy would hold the elements; it decides whether `reshape` copies."""

    UNKNOWN = 0
    ORDERED = 1
    CONTIGUOUS = 2


@dataclass(frozen=True, eq=False)
class Array:
    """An array, or with no axes a scalar: a view of a buffer, or a formula that is yet to be computed.

    A formula lives no longer than its statement. A `weak` scalar is one of Python's, which yields in promotion.
    """

    shape: Position
    dtype: np.dtype
    formula: Callable[[Position], str] | None = None
    buffer: Buffer | None = None
    locate: Callable[[Position], Position] = tuple
    weak: bool = False
    layout: Layout = Layout.CONTIGUOUS

    def __bool__(self) -> bool:
        raise TypeError("this value must be known before the program runs")

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def extents(self) -> tuple[int, ...]:
        if any(isinstance(size, Index) for size in self.shape):
            raise Unsupported("this needs a shape that is known before the program runs")
        return tuple(int(highest(size)) for size in self.shape)

    def at(self, index: Position = ()) -> str:
        if self.buffer is not None:
            return self.buffer.at(self.locate(index))
        assert self.formula is not None
        return self.formula(index)

    def view(self, shape: Sequence[Int], source: Callable[[Position], Position], layout: Layout) -> "Array":
        """The array of `shape` whose element at an index is this one's at `source(index)`."""
        if self.buffer is None or not self.shape:
            return Array(tuple(shape), self.dtype, lambda index: self.at(source(index)), layout=layout)
        return replace(self, shape=tuple(shape), locate=lambda i: self.locate(source(i)), layout=layout)

    def copy(self, dtype: np.dtype | None = None) -> "Array":
        """A formula for the same elements, converted if need be."""
        to = self.dtype if dtype is None else dtype
        return Array(self.shape, to, lambda i: cast(self.at(i), self.dtype, to), layout=fresh_layout([self]))


class List:
    """A Python list. Once a loop has filled it, its items are the rows of one array."""

    def __init__(self, items: list[Any] | Array, block: object) -> None:
        self.held: list[Any] | Array = items
        self.block = block  # only code in this block runs exactly once for each such list
        self.weak = False  # whether those rows are Python's numbers
        self.sink: Callable[[Any], None] | None = None  # takes what a running loop appends

    @property
    def items(self) -> list[Any] | Array:
        if self.sink is not None:
            raise Unsupported("a list is read in the loop that fills it; fill an array instead")
        return self.held

    def change(self, w: Writer) -> list[Any]:
        """The items, for a statement that is about to change them."""
        if self.block is not w.lines or not isinstance(self.items, list):
            raise Unsupported(
                "a list is changed in a branch, or by more than one append in a loop; use an array"
            )
        state = vars(self) | {"held": list(self.items)}
        w.undoers.append(lambda: vars(self).update(state))
        return self.items


def is_static(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(is_static, value))
    return not isinstance(value, Array | Index | List)


def fresh_layout(operands: Sequence[Array]) -> Layout:
    known = all(operand.layout > Layout.UNKNOWN or operand.ndim < 2 for operand in operands)
    return Layout.CONTIGUOUS if known else Layout.UNKNOWN


def cast(text: str, source: np.dtype | None, to: np.dtype) -> str:
    """`text` converted; a `source` of None is whatever C++ makes of it."""
    if source is not None and source == to:
        return text
    if to.kind == "b":
        return f"({text} != {'0.0' if source is not None and source.kind == 'c' else '0'})"
    if source is not None and source.kind == "c" and to.kind != "c":
        text = f"{text}.real()"
    return f"{type_name(to)}({text})"


def literal(value: Any) -> str:
    dtype = np.asarray(value).dtype
    if dtype.kind == "b":
        return str(bool(value))
    if dtype.kind == "c":
        return f"{type_name(dtype)}({literal(value.real)}, {literal(value.imag)})"
    if dtype.kind == "f":
        if not math.isfinite(value):  # DaCe would take INFINITY and NAN for symbols.
            return cast(f"{np.nan_to_num(np.sign(value))} / dace.float64(0.0)", None, dtype)
        return f"({float(value)})" if dtype == FLOAT64 else cast(repr(float(value)), None, dtype)
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise Unsupported(f"the integer {value} does not fit 64 bits")
    return cast("-9223372036854775807 - 1" if value == -(2**63) else str(int(value)), None, dtype)


def as_array(w: Writer, value: Any) -> Array:
    if isinstance(value, Array):
        return value
    if isinstance(value, Index):
        return Array((), INT64, lambda _: f"dace.int64({value})", weak=True)
    if isinstance(value, NUMBERS):
        text = literal(value)
        return Array((), np.asarray(value).dtype, lambda _: text, weak=not isinstance(value, np.generic))
    items = value.items if isinstance(value, List) else value
    if isinstance(items, Array):
        return items.copy()
    if not isinstance(items, list | tuple):
        raise Unsupported(f"a {type(value).__name__} is used as an array")
    if len(items) > 2 and all(isinstance(item, NUMBERS) for item in items):
        return constant(w, np.array(items)).copy()
    parts = [as_array(w, item) for item in items]
    dtype = np.result_type(*(part.dtype for part in parts)) if parts else FLOAT64
    result = allocate(w, (len(parts), *(parts[0].shape if parts else ())), dtype)
    for number, part in enumerate(parts):
        fill(w, row(result, number), part)
    return result


def as_index(w: Writer, value: Any) -> Int:
    if isinstance(value, Index):
        return value
    if isinstance(value, Array) and value.ndim == 0 and value.dtype.kind in "iub":
        held = value if value.dtype == INT64 else value.copy(INT64)
        return atom(settle(w, held).at(), [0] * (value.dtype.kind != "i"))
    if isinstance(value, int | np.integer):
        return int(value)
    raise Unsupported("this is not an integer")


def constant(w: Writer, content: np.ndarray) -> Array:
    buffer = w.buffer(content.shape, content.dtype, "constant", "constant")
    buffer.content = content
    layout = Layout.CONTIGUOUS if content.flags.c_contiguous else Layout.UNKNOWN
    return Array(content.shape, content.dtype, buffer=buffer, layout=layout)


def allocate(w: Writer, shape: Sequence[Int], dtype: np.dtype, hint: str = "t") -> Array:
    return Array(tuple(shape), dtype, buffer=w.buffer(shape, dtype, hint))


def row(array: Array, number: Int) -> Array:
    """A row as a view, even if it is a single element."""
    return array.view(array.shape[1:], lambda index: (number, *index), array.layout)


def broadcast(array: Array, shape: Position) -> Array:
    surplus = max(array.ndim - len(shape), 0)

    def source(index: Position) -> Position:
        pairs = zip(index[::-1], shape[::-1], array.shape[::-1], strict=False)
        # Sizes that cannot be shown equal are equal at run time, or else this one is 1.
        inner = [0 if own == 1 else i if own == size else minimum(i, own - 1) for i, size, own in pairs]
        return (*[0] * surplus, *inner[::-1])

    return array if array.shape == shape else array.view(shape, source, Layout.UNKNOWN)


def settle(w: Writer, value: Any, hint: str = "t") -> Any:
    """`value` with its formulas computed, so that it can outlive its statement."""
    if isinstance(value, tuple):
        return tuple(settle(w, item, hint) for item in value)
    if not isinstance(value, Array) or value.buffer is not None:
        return value
    result = allocate(w, value.shape, value.dtype, hint)
    fill(w, result, value)
    return replace(result, weak=value.weak, layout=value.layout)


def fill(w: Writer, target: Array, value: Array, in_order: bool = False) -> None:
    """Write a value that does not overlap its target; `in_order` if the target may name an element twice."""
    index, loops = w.sweep(target.shape)
    text = cast(broadcast(value, target.shape).at(index), value.dtype, target.dtype)
    if text == target.at(index):
        return
    with w.loops(loops if in_order else ()):
        w.assign(target.at(index), text, () if in_order else loops)


def store(w: Writer, target: Array, value: Array, in_order: bool = False) -> None:
    """Write in place as NumPy does: as if all of the value were read first."""
    if target.buffer is None:
        raise Unsupported("this writes to a temporary or a scalar")
    if _overlaps(w, target, value, in_order):
        value = settle(w, value.copy())
    fill(w, target, value, in_order)
    w.note_write(target.buffer)


def _overlaps(w: Writer, target: Array, value: Array, repeats: bool) -> bool:
    """Whether one iteration may read what another writes."""
    assert target.buffer is not None
    index, loops = w.sweep(target.shape)
    text = broadcast(value, target.shape).at(index)
    others = text if repeats else text.replace(target.at(index), "")
    return bool(loops) and target.buffer.name in loaded(others)


def size_of(shape: Sequence[Int]) -> Int:
    size: Int = 1
    for extent in shape:
        size = size * extent
    return size


def fits(value: Int) -> bool:
    """Whether 64 bits surely hold `value`."""
    return -(2**62) < lowest(value) and highest(value) < 2**62
