"""Joining the states that two branches, or successive iterations, leave behind.

A state is the function's names and the heap. Whatever differs between the states becomes a slot: an output of the
`If`, or a variable of the `Loop`.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import EllipsisType, NoneType
from typing import Any, Literal

import numpy as np

from npbench.derive.onnx.graph import Shape, Value
from npbench.derive.onnx.memory import Array, Buffer, Heap, Stack, Undefined, next_token, stack_together
from npbench.derive.onnx.tensor import NUMBERS, Tensor, cast, common_type, full, placeholder, tensor

#: A name or a buffer, then positions inside tuples and lists.
Path = tuple[Any, ...]


@dataclass(frozen=True)
class Group:
    """A tuple or list, whose items have paths of their own."""

    kind: type
    length: int


@dataclass(frozen=True)
class Slot:
    kind: Literal["number", "array", "content", "stack"]
    dtype: np.dtype
    shape: Shape
    weak: bool = False
    origins: frozenset[int] = frozenset()
    ordered: bool = True
    contiguous: bool = True


@dataclass(frozen=True, eq=False)
class Leaf:
    """What one state has at a path, and how a slot could carry it."""

    value: Any
    tensor: Tensor | None = None
    slot: Slot | None = None


Snapshot = dict[Path, Leaf]
Form = Leaf | Slot | Undefined

_PORTABLE = (*NUMBERS, str, NoneType, EllipsisType, Group, Undefined, np.dtype, type)


def number_type(a: Any, b: Any) -> np.dtype | None:
    """A type in which either of two scalars behaves as it would in its own, if there is one."""
    dtype = common_type(a, b)
    if a.dtype == b.dtype:
        return a.dtype
    narrow = dtype.kind in "iu" and dtype.itemsize < 4
    return None if narrow or any(not x.weak and x.dtype != dtype for x in (a, b)) else dtype


class Merge:
    def __init__(self, heap: Heap, names: dict[str, Any]) -> None:
        self.heap = heap
        self.names = names
        self.old_names = dict(names)
        self.old_contents = dict(heap.contents)
        self.forms: dict[Path, Form] = {}
        self.sharing: set[frozenset[Path]] = set()
        self.states = 0

    def restore(self) -> None:
        """Go back to the state before the branches or the loop."""
        self.names.clear()
        self.names.update(self.old_names)
        self.heap.contents.update(self.old_contents)

    def capture(self) -> Snapshot:
        """The present state. Call it in the scope that the state belongs to."""
        contents = {buffer: self.heap.contents[buffer] for buffer in self.old_contents}
        return dict(
            leaf for key, value in (self.names | contents).items() for leaf in self._leaves((key,), value)
        )

    def _leaves(self, path: Path, value: Any) -> Iterator[tuple[Path, Leaf]]:
        if isinstance(value, tuple | list):
            rows = self.heap.rows(value) if isinstance(value, list) else None
            slot = None if rows is None else Slot("stack", rows.dtype, (None, *rows.shape[1:]), rows.weak)
            yield path, Leaf(Group(type(value), len(value)), rows, slot)
            for k, item in enumerate(value):
                yield from self._leaves((*path, k), item)
        elif isinstance(value, Stack):
            yield (
                path,
                Leaf(value, value.rows, Slot("stack", value.rows.dtype, value.rows.shape, value.rows.weak)),
            )
        elif not self.heap.is_numeric(value):
            yield path, Leaf(value)
        elif isinstance(value, Array):
            x = self.heap.read(value)
            origins = frozenset(old.token for old in self.old_contents if value.buffer.may_share(old))
            yield (
                path,
                Leaf(
                    value, x, Slot("array", x.dtype, x.shape, False, origins, value.ordered, value.contiguous)
                ),
            )
        else:
            x, content = tensor(value), isinstance(path[-1], Buffer)
            yield path, Leaf(value, x, Slot("content" if content else "number", x.dtype, x.shape, x.weak))

    def expect_change(self, numbers: set[str], arrays: set[str]) -> None:
        """Give slots at once to the named numbers and arrays and to all contents, which spares a pass."""
        for path, form in self.forms.items():
            if isinstance(form, Leaf) and form.slot is not None:
                names = {"number": numbers, "array": arrays}.get(form.slot.kind, ())
                if form.slot.kind == "content" or path[0] in names:
                    self.forms[path] = form.slot

    def admit(self, state: Snapshot) -> bool:
        """Widen the forms to hold `state` too. Returns whether they changed."""
        before = (dict(self.forms), set(self.sharing))
        for path in self.forms | state:
            self.forms[path] = (
                _join(path, self.forms.get(path), state.get(path)) if self.states else state[path]
            )
        self.states += 1
        arrays = [(path, leaf.value.buffer) for path, leaf in state.items() if isinstance(leaf.value, Array)]
        for (path, buffer), (other_path, other) in itertools.combinations(arrays, 2):
            if buffer.may_share(other):
                self.sharing.add(frozenset((path, other_path)))
        slots = self.slots().keys()
        return before[0] != self.forms or any(pair <= slots for pair in self.sharing - before[1])

    def slots(self) -> dict[Path, Slot]:
        return {path: form for path, form in self.forms.items() if isinstance(form, Slot)}

    def placeholders(self) -> dict[Path, Tensor]:
        return {path: placeholder(slot.dtype, slot.shape, slot.weak) for path, slot in self.slots().items()}

    def operands(self, state: Snapshot) -> list[Value]:
        """What `state` puts into the slots: zeros where it has nothing."""
        values = []
        for path, slot in self.slots().items():
            leaf = state.get(path)
            if leaf is None or leaf.tensor is None:
                values += full([n or 0 for n in slot.shape], 0, slot.dtype).parts
            else:
                values += cast(leaf.tensor, slot.dtype).parts
        return values

    def note_stacked(self, *states: Snapshot) -> None:
        """Let each list that became a stack remember the arrays that it referred to."""
        for path in (path for path, slot in self.slots().items() if slot.kind == "stack"):
            for state in states:
                self.heap.hold(path[0], [leaf.value for inner, leaf in state.items() if inner[:-1] == path])

    def install(self, tensors: dict[Path, Tensor]) -> None:
        """Make the joined state the present one, with `tensors` in the slots."""
        slots = self.slots()
        buffers = {path: Buffer(slot.origins) for path, slot in slots.items() if slot.kind == "array"}
        for pair in map(frozenset, itertools.combinations(buffers, 2)):
            first, second = (buffers[path] for path in pair)
            if pair in self.sharing:
                first.origins |= (link := {next_token()})
                second.origins |= link
            else:
                first.apart |= {second.token}
                second.apart |= {first.token}

        def build(path: Path) -> Any:
            form = self.forms[path]
            if isinstance(form, Leaf) and isinstance(form.value, Group):
                return form.value.kind(build((*path, k)) for k in range(form.value.length))
            if not isinstance(form, Slot):
                return form.value if isinstance(form, Leaf) else form
            if form.kind == "array":
                return Array(
                    self.heap.allocate(tensors[path], buffers[path]), (), form.ordered, form.contiguous
                )
            return Stack(tensors[path]) if form.kind == "stack" else tensors[path]

        self.names.clear()
        for key, *_ in (path for path in self.forms if len(path) == 1):
            (self.names if isinstance(key, str) else self.heap.contents)[key] = build((key,))


def _join(path: Path, form: Form | None, leaf: Leaf | None) -> Form:
    if isinstance(form, Undefined):
        return form
    for side in (form, leaf):
        if isinstance(side, Leaf) and isinstance(side.value, Undefined):
            return side.value
    if isinstance(form, Leaf) and leaf is not None and _same(form.value, leaf.value):
        return form
    sides = [side for side in (form, leaf) if side is not None]
    if len(sides) == 1 and isinstance(sides[0], Leaf) and isinstance(sides[0].value, _PORTABLE):
        return sides[0]  # The other state would fail on using the name, so it does not use it.
    sides = [side for side in sides if not (isinstance(side, Leaf) and _same(side.value, Group(list, 0)))]
    slots = [side.slot if isinstance(side, Leaf) else side for side in sides]
    joined = _join_slots(slots[0], slots[-1])
    name = path[0] if isinstance(path[0], str) and path[0].isidentifier() else "this value"
    return joined or Undefined(f"the type, rank or memory of {name} depends on the path that the code takes")


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, _PORTABLE) and repr(a) == repr(b))


def _join_slots(a: Slot | None, b: Slot | None) -> Slot | None:
    if a is None or b is None or a.kind != b.kind or len(a.shape) != len(b.shape):
        return None
    if a.kind == "stack":
        dtype = np.promote_types(a.dtype, b.dtype) if stack_together(a, b) else None
    else:
        dtype = number_type(a, b)
    if dtype is None:
        return None
    return replace(
        a,
        dtype=dtype,
        shape=tuple(n if n == m else None for n, m in zip(a.shape, b.shape, strict=True)),
        weak=a.weak and b.weak,
        origins=a.origins | b.origins,
        ordered=a.ordered and b.ordered,
        contiguous=a.contiguous and b.contiguous,
    )
