"""Objects of the user's classes, and of the recipes' that stand for a library's."""

import dataclasses
import functools
import inspect
import operator
from types import FunctionType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import crowds
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}


def made(reader: "Reader", kind: type, args: list[Any], keywords: dict[str, Any]) -> Any:
    args, keywords = reader.scope.settled((args, keywords), kind.__name__.lower())
    if issubclass(kind, tuple):
        return reader.evaluated(kind, *args, **keywords)
    if kind is SimpleNamespace:
        return v.Instance(kind, keywords)
    new = v.Instance(kind, defaults(reader, kind))
    start = inspect.getattr_static(kind, "__init__")
    if dataclasses.is_dataclass(kind) and start.__code__.co_filename.startswith("<"):
        given = reader.evaluated(inspect.signature(kind).bind, *args, **keywords).arguments
        for field in dataclasses.fields(kind):
            if field.name in given:
                new.fields[field.name] = given.pop(field.name)
            elif field.default_factory is not dataclasses.MISSING:
                new.fields[field.name] = reader.scope.settled(
                    reader.call(field.default_factory, []), field.name
                )
            elif field.default is not dataclasses.MISSING:
                new.fields[field.name] = reader.lifted(field.default, "")
        start, args, keywords = getattr(kind, "__post_init__", None), list(given.values()), {}
    if isinstance(start, FunctionType):
        reader.call(start, [new, *args], keywords)
    return new


def defaults(reader: "Reader", kind: type) -> dict[str, Any]:
    advice = "is first assigned in a loop or a branch, and may have no value here; give it one in __init__"
    names = sorted(reader.lessons.defaults.get(kind, ()))
    found = {name: getattr(kind, name, ...) for name in names}
    return {
        name: one if one is None or isinstance(one, v.NUMBERS) else v.Lost(f"the attribute {name} {advice}")
        for name, one in found.items()
    }


def assign(reader: "Reader", owner: v.Instance, name: str, value: Any) -> None:
    if name not in owner.fields and any(id(owner.fields) in older for older in reader.constructs):
        if name not in (known := reader.lessons.defaults.setdefault(owner.kind, set())):
            known.add(name)
            raise v.Reread
    reader.may_change(owner.fields)
    reader.scope.bind(owner.fields, name, value, name, temporary=not isinstance(value, n.Expr))


def plain(reader: "Reader", value: Any) -> Any:
    """What stands for a subclass of `ndarray`, as an index or a value to store. Anything else stays as it is."""
    return reader.call(own, []) if (own := method(value, "_as_ndarray")) else value


def overridden(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """A function of NumPy or SciPy, by the `_apply` of a recipes' class among its arguments; or `NotImplemented`."""
    for given in (*args, *keywords.values()):
        items = given if isinstance(given, tuple | list) else [given]
        if (
            isinstance(given, crowds.Segments)
            and function is np.concatenate
            and len(args) + len(keywords) == 1
        ):
            return given.joined(reader)
        for one in [getattr(rows.form, "blank", None)] if (rows := v.rows_of(given)) else items:
            if isinstance(one, v.Instance) and table.is_recipe(one.kind) and (own := method(one, "_apply")):
                name = table.name_of(function)
                if name.startswith(("np.", "scipy.")) and not name.startswith("np.ma."):
                    return reader.call(own, [name.removeprefix("np."), function, tuple(args), keywords])
    return NotImplemented


def kind_of(value: Any) -> type:
    return value.kind if isinstance(value, v.Instance) else type(value)


def method(value: Any, name: str) -> v.Partial | None:
    """One that its class defines in Python, and that was not generated."""
    found = (
        inspect.getattr_static(kind_of(value), name, None) if isinstance(value, v.Instance | tuple) else None
    )
    is_written = isinstance(found, FunctionType) and not found.__code__.co_filename.startswith("<string")
    return v.Partial(found, (value,)) if is_written else None


def attribute(reader: "Reader", owner: Any, name: str, classes: tuple[type, ...] = ()) -> Any:
    """`classes` are those to look in, if not all of the object's."""
    kind = kind_of(owner)
    if isinstance(owner, crowds.Member) and owner.has(name):
        return owner.get(reader, name)
    if not classes and isinstance(owner, v.Instance) and name in owner.fields:
        return reader.usable(owner.fields[name])
    if name == "__class__":
        return kind
    if name == "__dict__" and type(owner) is v.Instance:
        return owner.fields
    holder = next((one for one in classes or kind.__mro__ if name in vars(one)), None)
    if holder is None:
        if fallback := method(owner, "__getattr__"):
            return reader.call(fallback, [name])
        raise lacking(reader, owner, f"has no attribute {name} at this point")
    found = vars(holder)[name]
    if holder is object and name == "__init__":
        return v.Partial(dict, ())
    if isinstance(found, property):
        return reader.call(found.fget, [owner])
    if isinstance(found, functools.cached_property):  # What it would remember is computed each time.
        return reader.call(found.func, [owner])
    if isinstance(found, classmethod):
        return v.Partial(found.__func__, (kind,))
    if isinstance(found, FunctionType) or hasattr(found, "cache_info"):
        return v.Partial(found, (owner,))
    return reader.lifted(getattr(holder, name), name)


def lacking(reader: "Reader", owner: Any, what: str) -> Exception:
    """What a recipe's class cannot do is left to the library's."""
    kind = kind_of(owner)
    if table.is_recipe(kind) and kind not in reader.lessons.left and getattr(kind, "MAY_STAY", False):
        reader.lessons.left.add(kind)
        return v.Reread()
    return reader.refusal(f"{v.described(owner)} {what}")


def operate(reader: "Reader", name: str, args: list[Any], in_place: bool = False) -> Any:
    """By the methods of the operands' classes; `NotImplemented` if they have none."""
    own = "matmul" if name == "matmul" else build.OPERATORS[name][1].__name__.strip("_")
    if in_place and isinstance(args[0], n.Expr) and args[0].ndim and method(args[1], "_as_ndarray"):
        return reader.call(getattr(operator, f"__{own}__"), [args[0], plain(reader, args[1])])
    mirrored = _MIRRORED.get(own, f"r{own}")
    tries = [(f"i{own}", args)] * in_place + [(own, args)] + [(mirrored, args[::-1])] * (len(args) == 2)
    for special, (first, *rest) in tries:
        if (function := method(first, f"__{special}__")) and (
            found := reader.call(function, rest)
        ) is not NotImplemented:
            return found
    is_by_identity = all(isinstance(one, crowds.Member) and one.kind.__eq__ is object.__eq__ for one in args)
    if name == "equal" and is_by_identity:
        return is_same(reader, *args)
    if name == "not_equal" and (same := operate(reader, "equal", args)) is not NotImplemented:
        return reader.call(np.logical_not, [same]) if isinstance(same, n.Expr) else not same
    return NotImplemented


def is_same(reader: "Reader", left: Any, right: Any) -> Any:
    """`is`, for two members of crowds."""
    if left.fields["<crowd>"] is not right.fields["<crowd>"]:
        return False
    count = reader.call(len, [next(iter(left.fields["<crowd>"].fields["columns"].values()))])
    return reader.call(
        operator.eq, [reader.call(operator.mod, [one.fields["<at>"], count]) for one in (left, right)]
    )


@dataclasses.dataclass(frozen=True)
class Super(v.Special):
    """`super()`, in a method of `kind`."""

    kind: type
    owner: Any

    def read_attribute(self, reader: "Reader", name: str) -> Any:
        classes = kind_of(self.owner).__mro__
        return attribute(reader, self.owner, name, classes[classes.index(self.kind) + 1 :])
