"""The functions that only ask about types and shapes, and those through which a recipe asks the reader."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.reader import crowds, host, indexing, layouts, packing
from npbench.derive.reader import values as v
from npbench.derive.reader.primitives import TABLE, lengths_of, reads
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

# What only asks about types and shapes


def _asks(function: Callable[..., Any], reader: "Reader", *args: Any, **keywords: Any) -> Any:
    """NumPy answers for a stand-in of the same dtype and rank."""

    def stand_in(value: Any, name: str) -> Any:
        value = reader.array(value) if isinstance(value, v.Range | v.Flat) else value
        if isinstance(value, v.Rows):
            return stand_in(build.element(value.fields["buffer"], ZERO), name)
        if not isinstance(value, n.Expr):
            return value
        made = np.ones((1,) * value.ndim, value.dtype)[()]
        return made.item() if value.type.weak else made

    return reader.evaluated(function, *v.mapped(args, stand_in), **keywords)


_QUESTIONS = (
    np.result_type,
    np.ndim,
    np.isscalar,
    np.iterable,
    np.common_type,
    np.iscomplexobj,
    np.isrealobj,
    np.can_cast,
    np.finfo,
    np.iinfo,
)
TABLE |= {function: functools.partial(_asks, function) for function in _QUESTIONS}


@reads(isinstance)
def _isinstance(reader: "Reader", value: Any, kinds: Any) -> Any:
    if isinstance(value, v.Instance):
        return issubclass(getattr(value.kind, "ACTS_AS", value.kind), kinds)
    if isinstance(value, host.Foreign):
        return isinstance(value.example, kinds)
    if isinstance(value, crowds.Crowd):
        return issubclass(value.of if isinstance(value, crowds.Segments) else list, kinds)
    return _asks(isinstance, reader, value, kinds) if isinstance(value, n.Expr) else isinstance(value, kinds)


# What recipes use


@reads(table.static)
def _static(reader: "Reader", value: Any) -> Any:
    return reader.plain(value)


@reads(table.example)
def _example(reader: "Reader", length: Any) -> int:
    return reader.sizes.example(indexing.value_of(reader.integer(length, "length"))) or 100


@reads(table.between)
def _between(reader: "Reader", value: Any, low: Any, high: Any) -> n.Expr:
    bounds = [indexing.value_of(reader.integer(one, "bound")) for one in (low, high)]
    unknown = build.retyped(build.cast(reader.operand(value), build.INT, weak=True), value=None)
    return reader.scope.size(unknown, "count", *bounds)


@reads(table.as_view)
def _as_view(reader: "Reader", copy: n.Expr, source: n.Expr) -> n.Expr:
    made = reader.scope.temporary(copy, "view")
    reader.scope.stand_ins[made.name] = reader.scope.temporary(source, "<kept>").name
    return made


@reads(table.overwritten)
def _overwritten(reader: "Reader", array: n.Expr) -> None:
    reader.lessons.wants_last_resort = True  # The call may be able to stay in its library.
    if not reader.lessons.last_resort:
        raise reader.refusal(layouts.OVERWRITTEN)
    reader.scope.overwritten.add(reader.scope.temporary(array, "<overwritten>").name)


@reads(table.same_length)
def _same_length(reader: "Reader", *lengths: Any) -> Any:
    sizes: Sequence[Size] = [indexing.value_of(reader.integer(one, "length")) for one in lengths]
    for size in sizes[1:]:
        reader.require_length(sizes[0], size)
    return lengths[0]


@reads(np.broadcast_shapes)
def _broadcast_shapes(reader: "Reader", *shapes: Any) -> tuple[Any, ...]:
    stand_ins = [n.Var("", type=n.Type(build.BOOL, lengths_of(reader, shape)[1])) for shape in shapes]
    shape = build.broadcast_shape(*(one.shape for one in reader.broadcast(*stand_ins)))
    return tuple(reader.plain_if_constant(build.from_size(size)) for size in shape)


@reads(table.insist)
def _insist(reader: "Reader", test: Any, assumption: str) -> None:
    reader.first_possible(
        lambda: reader.plain(test) or reader.refuse(),
        lambda: reader.insist(build.truth(reader.operand(test)), assumption),
    )


@reads(table.special)
def _special(reader: "Reader", name: str, x: Any) -> n.Expr:
    return build.ufunc(name, reader.array(x))


@reads(table.leave_to_library)
def _leave_to_library(reader: "Reader", stand_in: Any) -> None:
    raise reader.lacking(stand_in, "cannot be used in this way")


TABLE[table.kept] = packing.kept
TABLE[table.has_no_library] = lambda reader: reader.frame.fields["<computes>"]
TABLE[table.trusts_minlength] = lambda reader: reader.target.trusts_minlength
TABLE[table.loops_are_fast] = lambda reader: reader.target.loops_are_fast


@reads(table.needs_compiled_loops)
def _needs_compiled_loops(reader: "Reader") -> None:
    if reader.target.is_eager:
        raise reader.refusal("this framework would go through the elements in Python; call SciPy outside")


@reads(table.is_zero)
def _is_zero(reader: "Reader", value: Any) -> bool:
    return table.is_zero(reader.plain_if_constant(value))


@reads(table.is_sequence)
def _is_sequence(reader: "Reader", value: Any) -> bool:
    return table.is_sequence(value) and not v.rows_of(value)
