"""Python's functions that look into objects, copy them, or make text of them."""

import copy
import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.reader import lists, objects, subscripts, texts
from npbench.derive.reader import values as v
from npbench.derive.reader.built_ins import TABLE, reads

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


@reads(getattr)
def _getattr(reader: "Reader", owner: Any, name: Any, *default: Any) -> Any:
    return (
        default[0]
        if default and not _hasattr(reader, owner, name)
        else reader.attribute(owner, reader.plain(name))
    )


@reads(hasattr)
def _hasattr(reader: "Reader", owner: Any, name: Any) -> bool:
    name = reader.plain(name)
    if isinstance(owner, v.Instance) and name in reader.lessons.defaults.get(owner.kind, ()):
        reader.usable(owner.fields.get(name))
    return (
        name in getattr(owner, "fields", ())
        or hasattr(_type(reader, owner), name)
        or (not texts.is_open(owner) and hasattr(owner, name))
    )


@reads(setattr, object.__setattr__)
def _setattr(reader: "Reader", owner: Any, name: Any, value: Any) -> None:
    subscripts.set_attribute(reader, owner, reader.plain(name), value)


@reads(type)
def _type(reader: "Reader", value: Any) -> type:
    if not isinstance(value := reader.unwrapped(value), n.Expr):
        return objects.kind_of(value)
    return (
        np.ndarray if value.ndim else type(value.dtype.type().item()) if value.type.weak else value.dtype.type
    )


@reads(callable)
def _callable(reader: "Reader", value: Any) -> bool:
    return (
        isinstance(value, v.Closure | v.Partial) or bool(objects.method(value, "__call__")) or callable(value)
    )


@reads(super)
def _super(reader: "Reader", *given: Any) -> objects.Super:
    function = reader.frame.function
    return objects.Super(
        *given or (function.globals["__class__"], reader.frame.fields[function.tree.args.args[0].arg])
    )


@reads(copy.deepcopy)
def _deep_copy(reader: "Reader", value: Any) -> Any:
    def copied(one: Any, name: str) -> Any:
        if isinstance(one, v.Special):
            raise reader.refusal(f"{v.described(one)} cannot be copied; copy arrays instead")
        if isinstance(one, v.Rows):
            return lists.from_array(reader, reader.call(np.copy, [lists.as_array(one)]), one.form)[0]
        return reader.scope.settled(reader.call(np.copy, [one]), "copy") if getattr(one, "ndim", 0) else one

    return v.mapped(value, copied)


@reads(copy.copy, dataclasses.replace)
def _copy(reader: "Reader", value: Any, **changes: Any) -> Any:
    if type(value) is not v.Instance:
        return (
            reader.call(reader.attribute(value, "copy"), [])
            if isinstance(value, list | dict)
            else _deep_copy(reader, value)
        )
    if not changes:
        return v.Instance(value.kind, dict(value.fields))
    given = {one.name: value.fields[one.name] for one in dataclasses.fields(value.kind) if one.init}
    return reader.call(value.kind, [], given | changes)


@reads(locals)
def _locals(reader: "Reader") -> dict[str, Any]:
    return {name: value for name, value in reader.frame.fields.items() if name.isidentifier()}


TABLE[vars] = lambda reader, *value: value[0].fields if value else _locals(reader)
TABLE[dataclasses.asdict] = lambda reader, value: _deep_copy(reader, value.fields)
TABLE[dataclasses.astuple] = lambda reader, value: tuple(_deep_copy(reader, value.fields).values())
TABLE[ord] = lambda reader, c: (
    reader.attribute(c, "code") if isinstance(c, v.Instance) else ord(reader.plain(c))
)
TABLE |= {
    function: lambda reader, *args, name=function.__name__: texts.made(
        reader, f"{name}({', '.join(['{}'] * len(args))})", args, "…"
    )
    for function in (str, repr, format)
}
