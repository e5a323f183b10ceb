"""NumPy's mutable arrays and Python's lists on top of immutable tensors.

An array is a buffer and the steps that view it. The heap holds each buffer's present tensor, and a write replaces
that tensor, so every view sees it. Where only the running program could tell whether two arrays share memory,
they get a buffer each, and a write to one makes the other unreadable.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from npbench.derive.onnx.graph import Dynamic
from npbench.derive.onnx.library import indexing
from npbench.derive.onnx.tensor import NUMBERS, Tensor, concatenate, strong, tensor, unsqueeze
from npbench.errors import Unsupported

next_token = itertools.count().__next__


@dataclass(frozen=True)
class Undefined:
    """In place of a value that cannot be told. It is refused only if it is used."""

    reason: str


@dataclass(eq=False)
class Buffer:
    #: The tokens of buffers whose memory this may be, and of those that it is known not to be.
    origins: frozenset[int] = frozenset()
    apart: frozenset[int] = frozenset()
    #: The argument or constant that it holds, which must stay readable.
    owner: str | None = None
    writable: bool = True
    token: int = field(default_factory=next_token)

    def __post_init__(self) -> None:
        self.origins |= {self.token}

    def may_share(self, other: "Buffer") -> bool:
        return other.token not in self.apart and not self.origins.isdisjoint(other.origins)


@dataclass(frozen=True)
class Index:
    """A step by basic indexing."""

    index: Any

    def __call__(self, x: Tensor) -> Tensor:
        return x[self.index]


@dataclass(frozen=True, eq=False)
class Array:
    buffer: Buffer
    steps: tuple[Callable[[Tensor], Tensor], ...] = ()
    #: Whether NumPy's array is sure to have falling strides, and no gaps either. Then `reshape` makes a view.
    ordered: bool = True
    contiguous: bool = True


@dataclass(frozen=True, eq=False)
class List:
    """Its buffer holds a list of the items, or a `Stack` once a `Loop` or `If` has appended to it."""

    buffer: Buffer


@dataclass(frozen=True, eq=False)
class Stack:
    """A list's items as the rows of one tensor."""

    rows: Tensor


class Heap:
    def __init__(self) -> None:
        self.contents: WeakKeyDictionary[Buffer, Any] = WeakKeyDictionary()

    def allocate(self, content: Any, buffer: Buffer | None = None) -> Buffer:
        buffer = buffer or Buffer()
        self.contents[buffer] = content
        return buffer

    def new(self, x: Tensor, ordered: bool = True) -> Array:
        ordered = ordered or x.ndim < 2
        return Array(self.allocate(strong(x)), (), ordered, ordered)

    def alias(self, x: Tensor, source: Array | List) -> Array:
        """An array that may or may not be a view of `source`."""
        ordered = x.ndim < 2 or (isinstance(source, Array) and source.ordered)
        return Array(self.allocate(strong(x), Buffer(source.buffer.origins)), (), ordered, False)

    def new_list(self, items: Any) -> List:
        return List(self.allocate(list(items)))

    def adopt(self, value: Any, name: str) -> Any:
        """A constant from outside the kernel, which the kernel may not change."""
        if isinstance(value, np.ndarray):
            return Array(self.allocate(tensor(value), Buffer(owner=name, writable=False)), (), False, False)
        if type(value) is list:
            items = [self.adopt(item, name) for item in value]
            return List(self.allocate(items, Buffer(owner=name, writable=False)))
        if type(value) is tuple:
            return tuple(self.adopt(item, name) for item in value)
        if type(value) is dict:
            return {key: self.adopt(item, name) for key, item in value.items()}
        return value

    def content(self, holder: Array | List) -> Any:
        content = self.contents[holder.buffer]
        if isinstance(content, Undefined):
            raise Dynamic(content.reason)
        return content

    def read(self, array: Array) -> Tensor:
        return _view(self.content(array), array)

    def lower(self, value: Any) -> Any:
        """`value` with the present tensor in place of each array, and plain lists."""
        if isinstance(value, Array):
            return self.read(value)
        if isinstance(value, List):
            content = self.content(value)
            return strong(content.rows) if isinstance(content, Stack) else list(map(self.lower, content))
        if isinstance(value, slice):
            return slice(*self.lower((value.start, value.stop, value.step)))
        return tuple(map(self.lower, value)) if isinstance(value, tuple) else value

    def get(self, array: Array, index: Any) -> Any:
        x, index = self.read(array), self.lower(index)
        picked = x[index]
        if not picked.ndim:
            return picked
        if not indexing.is_basic(x, index):
            return self.new(picked, ordered=False)
        contiguous = array.contiguous and _keeps_contiguous(index)
        return Array(array.buffer, (*array.steps, Index(index)), array.ordered or picked.ndim < 2, contiguous)

    def put(self, array: Array, index: Any, value: Any) -> None:
        whole, index, value = self.content(array), self.lower(index), self.lower(value)
        indices = [step.index for step in array.steps if isinstance(step, Index)]
        if len(indices) == len(array.steps):
            self.store(array.buffer, _put_nested(whole, [*indices, index], value))
        else:
            self.store(array.buffer, indexing.scatter(whole, self.places(array)[index], value))

    def places(self, array: Array) -> Tensor:
        """Where each element of a view lies in its buffer."""
        return _view(indexing.positions(self.content(array)), array)

    def store(self, buffer: Buffer, content: Any) -> None:
        if not buffer.writable:
            raise Unsupported(f"this changes {buffer.owner}, which lives on between calls")
        for other, held in list(self.contents.items()):
            if other is not buffer and buffer.may_share(other) and not isinstance(held, list):
                if other.owner:
                    raise Dynamic(
                        f"whether this writes to {other.owner} cannot be told before the graph runs"
                    )
                self.contents[other] = Undefined(
                    "this array may share memory with one that was written since"
                )
        self.contents[buffer] = content

    def append(self, target: List, item: Any) -> None:
        content = self.content(target)
        if not target.buffer.writable:
            self.store(target.buffer, content)
        if isinstance(content, list):
            self.contents[target.buffer] = [*content, item]
            return
        rows = self.rows([item])
        if rows is None or not stack_together(content.rows, rows):
            raise Dynamic("a list that grows at run time must hold values of one shape and type")
        self.hold(target.buffer, [item])
        joined = concatenate([content.rows, rows])
        self.contents[target.buffer] = Stack(replace(joined, weak=content.rows.weak and rows.weak))

    def rows(self, items: list[Any]) -> Tensor | None:
        """The items stacked, if they are numbers or readable arrays of one type and one fixed shape."""
        if not items or not all(self.is_numeric(item) for item in items):
            return None
        rows = [replace(unsqueeze(x, 0), weak=x.weak) for x in map(tensor, map(self.lower, items))]
        if None in rows[0].shape or not all(stack_together(rows[0], row) for row in rows):
            return None
        return replace(concatenate(rows), weak=all(row.weak for row in rows))

    def is_numeric(self, value: Any) -> bool:
        if isinstance(value, Array):
            return not isinstance(self.contents[value.buffer], Undefined)
        return isinstance(value, (Tensor, *NUMBERS)) and not (isinstance(value, int) and abs(value) >= 2**63)

    def hold(self, stack: Buffer, items: list[Any]) -> None:
        """Note that a stack has copies of arrays that the real list refers to."""
        stack.origins = stack.origins.union(
            *(item.buffer.origins for item in items if isinstance(item, Array))
        )


def stack_together(a: Any, b: Any) -> bool:
    """Whether two stacks' rows keep their values and precision in one."""
    wide = np.promote_types(a.dtype, b.dtype)
    return a.shape[1:] == b.shape[1:] and all(x.weak or x.dtype == wide for x in (a, b))


def _view(x: Tensor, array: Array) -> Tensor:
    for step in array.steps:
        x = step(x)
    return x


def _put_nested(x: Tensor, indices: list[Any], value: Any) -> Tensor:
    first, *rest = indices
    return indexing.put(x, first, _put_nested(x[first], rest, value) if rest else value)


def _keeps_contiguous(index: Any) -> bool:
    """Whether a basic index is some integers, then at most one slice that cuts, with step 1."""
    entries = [entry for entry in (index if isinstance(index, tuple) else [index]) if entry is not None]
    rest = list(itertools.dropwhile(lambda entry: isinstance(entry, (Tensor, *NUMBERS)), entries))
    if rest and isinstance(rest[0], slice) and rest[0].step is None:
        rest = rest[1:]
    return all(entry is ... or indexing.is_whole(entry) for entry in rest)
