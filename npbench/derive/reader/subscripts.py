"""Items and attributes, of arrays and of Python's own containers."""

import inspect
import math
from types import FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import product
from npbench.derive.reader import indexing, iterables, lists
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

# Methods of an array that take the arguments of NumPy's function with the same name.
_AS_FUNCTIONS = """all any argmax argmin argsort astype choose clip conj conjugate copy cumprod cumsum diagonal dot max
    mean min nonzero prod ravel repeat round searchsorted squeeze std sum swapaxes take trace var""".split()
_PROPERTIES = {"T": np.transpose, "mT": np.matrix_transpose, "real": np.real, "imag": np.imag}
_CHANGING = ("append", "extend", "insert", "pop", "reverse", "clear", "update", "setdefault")


def get_item(reader: "Reader", container: Any, key: Any) -> Any:
    container = reader.unwrapped(container)
    if isinstance(container, n.Expr | v.Flat):
        found = indexing.index(reader, reader.array(container), key)
        return reader.call(np.copy, [found]) if isinstance(container, v.Flat) else found
    if rows := v.rows_of(container):
        if not isinstance(key, slice):
            return lists.item(reader, rows, key)
        if isinstance(rows.form, list) or (rows.form is None and lists.as_array(rows).ndim > 1):
            reader.scope.freeze(lists.as_array(rows), "a list of rows is written to after it was sliced")
        found = indexing.index(reader, lists.as_array(rows), key)
        return lists.from_array(reader, reader.call(np.copy, [found]), rows.form)
    if isinstance(container, v.Range):
        sequence = iterables.counted(reader, container)
        if not isinstance(key, slice) and (position := reader.plain(key)) < 0:
            return sequence.item(build.python("add", sequence.length, build.const(position)))
        return iterables.items(reader, sequence)[reader.plain(key)]
    if isinstance(container, v.Instance):
        return reader.call(get_attribute(reader, container, "__getitem__"), [key])
    if recipe := table.subscripted(container):
        return reader.call(recipe, [key])
    if isinstance(container, tuple | list) and isinstance(key, n.Expr) and not reader.is_constant(key):
        if container and all(isinstance(item, v.NUMBERS) for item in container):
            found = indexing.index(reader, reader.array(container), key)
            return build.cast(
                found, found.dtype, weak=not any(isinstance(one, np.generic) for one in container)
            )
    try:
        return container[reader.plain(key)]
    except (LookupError, TypeError) as error:
        raise reader.refusal(f"{v.described(container)} has no such item ({error})") from None


def set_item(reader: "Reader", container: Any, key: Any, value: Any) -> None:
    container = reader.unwrapped(container)
    if isinstance(container, v.Flat):
        reader.call(table.by_name("flatiter.__setitem__"), [container.array, key, value])
    elif isinstance(container, n.Expr) or v.rows_of(container):
        array = reader.array(container)
        if not array.ndim:
            raise reader.refusal("an array without axes cannot be written to; use a number and assign it")
        target, axes = indexing.locate(reader, array, key)
        value = reader.operand(value)
        if rows := v.rows_of(container):
            lists.check_room(reader, rows, value)
        if axes is not None and value.ndim:
            value = indexing.index(reader, value, (None,) * (len(axes) - value.ndim))
            value = build.transpose(value, np.argsort(axes).tolist())
        reader.store(target, value)
    elif isinstance(container, list | dict):
        reader.may_change(container)
        if isinstance(key := reader.plain(key), slice):
            container[key] = reader.scope.settled(iterables.items(reader, value), "item")
            return
        key = range(len(container))[key] if isinstance(container, list) else key
        hint = key if isinstance(key, str) else "item"
        reader.scope.bind(container, key, value, hint, temporary=not isinstance(value, n.Expr))
    else:
        raise reader.refusal(f"an item of {v.described(container)} cannot be assigned; use an array")


def get_attribute(reader: "Reader", owner: Any, name: str) -> Any:
    owner = reader.unwrapped(owner)
    if isinstance(owner, (n.Expr, *v.NUMBERS)):
        return _of_array(reader, reader.operand(owner), name)
    if isinstance(owner, v.Instance):
        return reader.usable(owner.fields[name]) if name in owner.fields else _of_class(reader, owner, name)
    if isinstance(owner, list | dict) and name in _CHANGING:
        reader.may_change(owner)
    if isinstance(owner, list) and name in ("append", "extend"):
        return _Method(owner, name)
    if v.rows_of(owner) or not hasattr(owner, name):
        raise reader.refusal(f"the attribute {name} of {v.described(owner)} cannot be read here")
    found = getattr(owner, name)
    if owner in (np, math) and isinstance(found, float):
        return build.const(found, f"{'np' if owner is np else 'math'}.{name}")
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return found
    if isinstance(owner, tuple) and isinstance(found, MethodType):
        return v.Partial(found.__func__, (owner,))
    return reader.lifted(found, name if isinstance(owner, ModuleType) else "")


class _Method:
    """A list's `append` or `extend`."""

    def __init__(self, items: list[Any], name: str) -> None:
        self.items, self.name = items, name

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> None:
        for item in args if self.name == "append" else iterables.items(reader, args[0]):
            lists.append(reader, self.items, item)


def _of_class(reader: "Reader", owner: v.Instance, name: str) -> Any:
    found = inspect.getattr_static(owner.kind, name, owner)
    if found is owner:
        raise reader.refusal(f"{v.described(owner)} has no attribute {name} at this point")
    if isinstance(found, property):
        return reader.call(found.fget, [owner])
    if isinstance(found, classmethod):
        return v.Partial(found.__func__, (owner.kind,))
    if isinstance(found, FunctionType):
        return v.Partial(found, (owner,))
    return reader.lifted(getattr(owner.kind, name), name)


def _of_array(reader: "Reader", array: n.Expr, name: str) -> Any:
    match name:
        case "shape":
            return tuple(reader.plain_if_constant(reader.length(array, axis)) for axis in range(array.ndim))
        case "size":
            size = reader.length(array, 0) if array.ndim == 1 else build.from_size(product(array.shape))
            return reader.plain_if_constant(size)
        case "ndim" | "dtype":
            return getattr(array, name)
        case "itemsize":
            return array.dtype.itemsize
        case "flat":
            return v.Flat(reader.scope.settled(array, "array"))
    if name in _PROPERTIES:
        return reader.call(_PROPERTIES[name], [array])
    function = getattr(np, name) if name in _AS_FUNCTIONS else table.by_name(f"ndarray.{name}")
    if function is None:
        raise reader.refusal(f"an array's `{name}` is not supported; write it with other NumPy functions")
    return v.Partial(function, (array,))


def set_attribute(reader: "Reader", owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, v.Instance):
        reader.may_change(owner.fields)
        reader.scope.bind(owner.fields, name, value, name, temporary=not isinstance(value, n.Expr))
    else:
        raise reader.refusal(
            f"the attribute {name} of {v.described(owner)} cannot be assigned; make a new value"
        )
