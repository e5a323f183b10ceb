"""Long lists among the arguments: of objects of one class, such as particles, and of items that differ in length."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench import nesting
from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO
from npbench.derive.reader import indexing, lists
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_FEWEST = 9


def fields_of(items: Any) -> dict[str, np.ndarray] | None:
    """The arrays, if the objects are different ones and each field is alike in all of them."""
    if len(items) < _FEWEST or len(set(map(type, items))) > 1 or len(set(map(id, items))) < len(items):
        return None
    every = [nesting.fields(item) or {} for item in items]
    if not every[0] or any(own.keys() != every[0].keys() for own in every):
        return None
    columns = {name: [own[name] for own in every] for name in every[0]}
    for column in columns.values():
        kinds = {
            (np.shape(one), getattr(one, "dtype", None))
            for one in column
            if isinstance(one, (np.ndarray, *v.NUMBERS))
        }
        arrays = [id(one) for one in column if isinstance(one, np.ndarray)]
        if (
            len(kinds) != 1
            or len(set(arrays)) < len(arrays)
            or not all(isinstance(one, (np.ndarray, *v.NUMBERS)) for one in column)
        ):
            return None
    return {name: np.array(column) for name, column in columns.items()}


class Crowd(v.Holder, v.Special):
    """The objects from `first` up to `stop`. `weak` are the fields that hold Python's numbers."""

    def __init__(
        self, kind: type, columns: dict[str, Any], weak: set[str], first: n.Expr, stop: n.Expr
    ) -> None:
        super().__init__({"columns": columns, "first": first, "stop": stop})
        self.of, self.weak = kind, weak
        #: The fields that are assigned.
        self.assigned: set[str] = set()
        #: The one that this is a slice of.
        self.whole = self

    def __str__(self) -> str:
        return f"a long list of {self.of.__name__} objects"

    def read_attribute(self, reader: "Reader", name: str) -> Any:
        count = build.python("subtract", self.fields["stop"], self.fields["first"])
        return v.Partial(int, (count,)) if name == "__len__" else NotImplemented

    def read_item(self, reader: "Reader", key: Any) -> Any:
        first, stop = self.fields["first"], self.fields["stop"]
        if not isinstance(key, slice):
            place = reader.integer(key, "place")
            is_negative = reader.sizes.facts.at_most(indexing.value_of(place), -1)
            if not is_negative and first != build.const(0):
                reader.insist(
                    build.python("greater_equal", place, build.const(0)), "this index is not negative"
                )
            at = reader.scope.settled(build.python("add", stop if is_negative else first, place), "place")
            return self.member(reader, at)
        part = indexing.index(reader, n.Arange(stop, type=n.Type(build.INT, (indexing.value_of(stop),))), key)
        span = part.items[0] if isinstance(part, n.Index) else n.Span()
        if first != build.const(0) or not isinstance(span, n.Span) or span.stride != 1:
            raise reader.refusal(f"this slice of {self} is not supported; loop over a range of indices")
        made = copy.copy(self)
        first, stop = map(build.from_size, (span.first, span.first + part.shape[0]))
        made.fields = self.fields | {"first": first, "stop": stop}
        return made

    def member(self, reader: "Reader", at: n.Expr) -> Any:
        return Member(self.of, {"<crowd>": self.whole, "<at>": at})


class Segments(Crowd):
    """Lists or arrays that differ in length. Their `values` stand in one array, which is cut at `ends`."""

    #: As `lists.form_of` gives it for each of them.
    form: Any = None

    def __str__(self) -> str:
        return "a long list of items that differ in length"

    def member(self, reader: "Reader", at: n.Expr) -> Any:
        values, ends, longest = (self.fields["columns"][name] for name in ("values", "ends", "longest"))
        first, stop = (
            indexing.index(reader, ends, build.python("add", at, build.const(by))) for by in (0, 1)
        )
        start = reader.scope.size(first, "start", ZERO, values.shape[0])
        count = reader.scope.size(build.python("subtract", stop, start), "length", ZERO, longest.type.value)
        span = n.Span(start, build.python("add", start, count), None, indexing.value_of(start))
        kind = n.Type(values.dtype, (indexing.value_of(count), *values.shape[1:]))
        item = n.Index(values, (span, *[n.Span()] * (values.ndim - 1)), type=kind)
        if self.form is None:
            return item
        made = lists.from_array(reader, item, self.form[0])
        reader.outside.fixed[id(made)] = made, f"in {self} is changed; change a copy of it"
        return made

    def joined(self, reader: "Reader") -> Any:
        values, ends = (self.fields["columns"][name] for name in ("values", "ends"))
        if self is not self.whole:
            values = reader.item(
                values, slice(*(reader.item(ends, self.fields[end]) for end in ("first", "stop")))
            )
        if self.form and values.dtype.kind != "f":  # To NumPy an empty list has floats.
            reader.insist(
                reader.call(np.all, [reader.call(np.diff, [ends])]), "no list that is joined is empty"
            )
        return reader.call(np.copy, [values])


class Member(v.Instance):
    """One of a crowd. Its fields are elements of the crowd's arrays."""

    def has(self, name: str) -> bool:
        return name in self.fields["<crowd>"].fields["columns"]

    def _place(self, reader: "Reader", name: str) -> n.Expr:
        return indexing.index(reader, self.fields["<crowd>"].fields["columns"][name], self.fields["<at>"])

    def get(self, reader: "Reader", name: str) -> n.Expr:
        found = self._place(reader, name)
        return build.cast(found, found.dtype, name in self.fields["<crowd>"].weak)

    def set(self, reader: "Reader", name: str, value: Any) -> None:
        crowd, value = self.fields["<crowd>"], reader.operand(value)
        place = self._place(reader, name) if self.has(name) else None
        if place is None or value.ndim != place.ndim or build.promote(value.type, place.type) != place.dtype:
            raise reader.refusal(f"{name} gets a new type in {crowd}; give it that type from the start")
        if place.ndim and _is_held(reader, place):
            raise reader.refusal(
                f"{name} is assigned while a name may hold the old array; take a .copy() of that"
            )
        crowd.assigned.add(name)
        reader.store(place, value)


def _is_held(reader: "Reader", place: n.Expr) -> bool:
    """Whether a variable was ever given a view of the same field, which Python would leave as it is."""
    statements = walk.find(reader.scope.blocks, n.Assign)
    views = {
        one.target
        for one in statements
        if walk.is_view(one.value) and walk.root(one.value) == walk.root(place)
    }
    return any(one in views for one in v.expressions(tuple(reader.scope.frames)))
