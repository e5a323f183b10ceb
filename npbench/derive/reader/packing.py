"""Items of a growing list that are no array by themselves, such as `(vector, matrix)`, a dict or an object.

All the numbers of such an item stand one after another in its row of the list's buffer.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, product
from npbench.derive.reader import indexing
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_CHANGED = "is changed while it is in a list that grows; append a copy, or keep each field in an array"


@dataclasses.dataclass(frozen=True)
class Packed:
    #: The item's tuples, dicts, objects and text, as one value that can be compared.
    outline: str
    #: The type of each array and number in it.
    parts: tuple[n.Type, ...]
    #: The item with `...` for each of those.
    blank: Any = dataclasses.field(compare=False)
    reader: "Reader" = dataclasses.field(compare=False)

    def common(self, other: Any) -> "Packed":
        """What holds both items."""
        reader = self.reader
        if not (isinstance(other, Packed) and other.outline == self.outline) or not all(
            len(a.shape) == len(b.shape) and all(map(reader.same_length, a.shape, b.shape))
            for a, b in zip(self.parts, other.parts, strict=True)
        ):
            raise reader.refusal("the items of this list differ in kind or shape; keep a list for each kind")
        pairs = zip(self.parts, other.parts, strict=True)
        parts = tuple(n.Type(build.promote(a, b), a.shape, a.weak and b.weak) for a, b in pairs)
        return dataclasses.replace(self, parts=parts)

    def filled(self, parts: Iterator[Any]) -> Any:
        return v.mapped(self.blank, lambda one, _: next(parts) if one is ... else one)

    def columns(self, rows: n.Expr) -> Iterator[n.Expr]:
        """Each part of one row, or of every row."""
        reader = self.reader
        ends = itertools.accumulate((product(part.shape) for part in self.parts), initial=ZERO)
        for part, ends_of_part in zip(self.parts, itertools.pairwise(ends), strict=True):
            start, stop = map(build.from_size, ends_of_part)
            found = indexing.index(reader, rows, (..., slice(start, stop) if part.shape else start))
            if len(part.shape) > 1:
                found = reader.call(
                    np.reshape, [found, (*map(build.from_size, rows.shape[:-1] + part.shape),)]
                )
            found = found if part.dtype.kind == "c" else reader.call(np.real, [found])
            yield reader.call(np.copy, [build.cast(found, part.dtype)])

    def item(self, row: n.Expr) -> Any:
        scope, pairs = self.reader.scope, zip(self.columns(row), self.parts, strict=True)
        parts = [scope.settled(build.cast(one, part.dtype, part.weak), "part") for one, part in pairs]
        return kept(self.reader, self.filled(iter(parts)))


def is_in(rows: v.Rows) -> bool:
    return any(isinstance(form, Packed) for form in v.reachable(rows.form))


def is_needed(reader: "Reader", item: Any) -> bool:
    if hasattr(getattr(item, "kind", None), "_apply"):  # a masked array or the like
        return True
    if not isinstance(item, tuple | dict | v.Instance) or table.is_recipe(getattr(item, "kind", tuple)):
        return False
    if any(isinstance(one, v.Rows) for one in v.reachable(item)):
        return False
    plain = (tuple, list, n.Expr, *v.NUMBERS)
    if not isinstance(item, tuple) or not all(isinstance(one, plain) for one in v.reachable(item)):
        return True
    shapes = [_shape(one) for one in item]
    return any(
        len(one) != len(shapes[0]) or not all(map(reader.same_length, one, shapes[0])) for one in shapes
    )


def _shape(value: Any) -> tuple[Any, ...]:
    if isinstance(value, tuple | list):
        return (ZERO + len(value), *(_shape(value[0]) if value else ()))
    return getattr(value, "shape", ())


def packed(reader: "Reader", item: Any) -> tuple[n.Expr, Packed]:
    """The item's row, and how to get the item back from it."""
    parts: list[n.Expr] = []

    def blanked(value: Any, name: str) -> Any:
        if value is None or type(value) is str:
            return value
        parts.append(reader.scope.settled(reader.operand(value), "part"))
        return ...

    blank, fixed = v.mapped(kept(reader, item), blanked), {one.name for one in reader.scope.params}
    shapes = [tuple(map(reader.sizes.facts.canonical, one.shape)) for one in parts]
    shapes = [
        tuple(own if own.names <= fixed else other for own, other in zip(one.shape, shape, strict=True))
        for one, shape in zip(parts, shapes, strict=True)
    ]
    if not parts or not all(size.names <= fixed for shape in shapes for size in shape):
        raise reader.refusal(
            "the arrays in this item have no fixed shape; keep each kind in a list of its own"
        )
    dtype = np.result_type(*(one.dtype for one in parts))
    row = reader.call(np.concatenate, [[reader.call(np.ravel, [build.cast(one, dtype)]) for one in parts]])
    kinds = tuple(n.Type(one.dtype, shape, one.type.weak) for one, shape in zip(parts, shapes, strict=True))
    return row, Packed(repr(list(map(_outline, v.reachable(blank)))), kinds, blank, reader)


def _outline(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value), len(value)
    return list(value) if isinstance(value, dict) else getattr(value, "kind", value)


def kept(reader: "Reader", item: Any) -> Any:
    """The list has only a copy of the item, so a later change to it is refused."""
    for one in v.reachable(item):
        if isinstance(one, list | dict):
            reader.outside.fixed[id(one)] = one, _CHANGED
        elif isinstance(one, n.Expr) and one.ndim:
            reader.scope.freeze(one, f"an array {_CHANGED}")
    return item
