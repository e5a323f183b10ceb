"""The values that are known while reading, or that can be if the port assumes something of its arguments."""

from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.interpreter import Interpreter
from npbench.derive.reader import assuming, texts
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


def is_constant(reader: "Reader", value: Any) -> bool:
    if not isinstance(value, n.Expr):
        return isinstance(value, v.NUMBERS)
    if value.type.value is not None and value.type.value.is_constant:
        return True
    return all(isinstance(one, n.Const | n.Map) for one in walk.find(value, n.Expr))


def plain_if_constant(reader: "Reader", value: Any) -> Any:
    return reader.plain(value) if isinstance(value, n.Expr) and reader.is_constant(value) else value


def plain(reader: "Reader", value: Any) -> Any:
    """The value itself, now. An integer or a test that rests on the arguments is assumed to be the example's."""
    if isinstance(value, slice):
        return slice(*map(reader.plain, (value.start, value.stop, value.step)))
    if isinstance(value, v.Range):
        return range(*map(reader.plain, (value.start, value.stop, value.step)))
    if isinstance(value, tuple | list | dict) and not v.rows_of(value):
        return v.mapped(value, lambda one, name: reader.plain(one))
    if isinstance(value, v.Message):
        return texts.evaluated(reader, value)
    if isinstance(value, v.OneOf):
        return value.options[reader.plain(value.index)]
    if not isinstance(value, n.Expr | v.Maybe | v.Counted | v.Generator | list):
        return value
    if isinstance(value, n.Expr) and (found := _plain_number(reader, value)) is not None:
        return found
    raise reader.refusal(
        f"{v.described(value)} must be known before the function runs, but depends on the data or on a loop; "
        "use a constant or an integer argument, or an array in place of a list"
    )


def _plain_number(reader: "Reader", value: n.Expr) -> Any:
    if value.type.value is not None:
        return reader.sizes.pinned(value.type.value)
    if isinstance(value, n.Var) and value.dtype == build.BOOL:
        meaning = reader.scope.meanings.get(value.name)
        is_of_sizes = isinstance(meaning, n.Map) and assuming.implied(meaning, True)
        return (
            _plain_number(reader, meaning)
            if meaning and is_of_sizes
            else reader.sizes.pinned_flag(value.name)
        )
    if isinstance(value, n.Const):
        return value.value
    if isinstance(value, n.Choose):
        return reader.plain(value.yes if reader.plain(value.test) else value.no)
    if not isinstance(value, n.Map) or value.ndim:
        return None
    for outcome in (True, False):
        if (implied := assuming.implied(value, outcome)) and all(
            reader.sizes.is_example(one) for one in implied
        ):
            return outcome if all(map(reader.sizes.assume, implied)) else None
    args = tuple(
        build.retyped(build.const(arg.dtype.type(reader.plain(arg))), value=None) for arg in value.args
    )
    with np.errstate(all="ignore"):
        found = Interpreter().compute(n.Map(value.op, args, value.dtypes, type=value.type))[()]
    return found.item() if value.type.weak else found
