"""Items and attributes, of arrays and of Python's own containers."""

import enum
import math
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import product
from npbench.derive.reader import crowds, host, indexing, iterables, lists, objects, silent, texts
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

# Methods of an array that take the arguments of NumPy's function with the same name.
_AS_FUNCTIONS = """all any argmax argmin argsort astype choose clip conj conjugate copy cumprod cumsum diagonal dot max
    mean min nonzero prod ravel repeat round searchsorted squeeze std sum swapaxes take trace var""".split()
_PROPERTIES = {"T": np.transpose, "mT": np.matrix_transpose, "real": np.real, "imag": np.imag}
MOST_AXES = 5
_CHANGING = "append extend insert pop popleft reverse sort remove clear update setdefault".split()


def get_item(reader: "Reader", container: Any, key: Any) -> Any:
    container = reader.unwrapped(container)
    if isinstance(key, v.OneOf):
        return reader.for_each(key, lambda option: get_item(reader, container, option))
    if isinstance(container, v.Special):
        return container.read_item(reader, key)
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
    if isinstance(container, v.Range | v.Counted):
        sequence = iterables.counted(reader, container)
        if isinstance(key, slice):
            return get_item(reader, reader.call(list, [container]), key)
        at = reader.integer(key, "position")
        is_negative = reader.sizes.facts.at_most(indexing.value_of(at), -1)
        return sequence.item(build.python("add", sequence.length, at) if is_negative else at)
    if isinstance(container, v.Instance):
        return reader.call(get_attribute(reader, container, "__getitem__"), [key])
    if recipe := table.subscripted(container):
        return reader.call(recipe, [key])
    key = _as_axis(reader, container, key)
    if container == [] and not isinstance(key, slice):
        raise reader.not_yet("an item is taken from a list that is empty")
    if not isinstance(container, tuple | list | dict | str) or _is_settled(reader, key):
        return _known_item(reader, container, key)
    if not isinstance(container, dict | str) and _is_table(container) and not isinstance(key, slice):
        return _from_table(reader, container, key)
    if isinstance(key, v.Instance):
        return _looked_up(reader, container, key)
    return reader.first_possible(
        lambda: _known_item(reader, container, key), lambda: _looked_up(reader, container, key)
    )


def _as_axis(reader: "Reader", container: Any, key: Any) -> Any:
    """An argument that picks a place in a shape is assumed, so that the lengths stay formulas."""
    if not (isinstance(container, tuple | list) and isinstance(key, n.Expr) and key.type.value is not None):
        return key
    is_shape = len(container) <= MOST_AXES and all(
        type(one) is int or (isinstance(one, n.Expr) and one.type.value is not None) for one in container
    )
    place = reader.sizes.pinned(key.type.value) if is_shape else None
    return key if place is None else place


def _is_settled(reader: "Reader", key: Any) -> bool:
    return all(reader.is_constant(one) for one in v.reachable(key) if isinstance(one, n.Expr | v.Instance))


def _is_table(items: Any) -> bool:
    """Whether it holds numbers, or tuples and lists of them."""
    return bool(items) and all(
        isinstance(one, tuple | list) or v.is_number(one) for one in v.reachable(items)
    )


def _known_item(reader: "Reader", container: Any, key: Any) -> Any:
    try:
        return container[reader.key(container, key)]
    except (LookupError, TypeError) as error:
        raise reader.not_yet(f"{v.described(container)} has no such item ({error})") from None


def _from_table(reader: "Reader", items: Any, key: Any) -> Any:
    """A list in a list may be written to, so the outer one then becomes an array for good."""
    if isinstance(items, list) and id(items) not in reader.outside.fixed and isinstance(items[0], list):
        return lists.item(reader, lists.as_rows(reader, items), key)
    array = reader.array(items)
    rows = v.Rows({"buffer": array, "count": reader.length(array, 0)})
    rows.form = lists.common_form(items)
    return lists.item(reader, rows, key)


def _looked_up(reader: "Reader", container: Any, key: Any) -> Any:
    """An item whose key only the port knows. It is compared with each."""
    if isinstance(container, str):
        return get_item(reader, reader.call(table.by_name("str.as_text"), [container]), key)
    is_counted = any(
        leaf.low is not None for size in walk.sizes(key) for leaf in size.leaves() if hasattr(leaf, "low")
    )
    if isinstance(key, slice) or not 0 < len(container) <= iterables.LONGEST_UNROLLED:
        return reader.plain(key)
    if (
        not isinstance(container, dict)
        and is_counted
        and any(getattr(one, "ndim", 0) for one in v.reachable(container))
    ):
        return reader.plain(key)  # Its loop is better unrolled.
    keys = list(container) if isinstance(container, dict) else [*range(len(container))]
    if not isinstance(container, dict):
        key = reader.call(np.remainder, [key, len(container)])
    return reader.call(
        table.by_name("dict.look_up"), [list(zip(keys, [container[one] for one in keys], strict=True)), key]
    )


def set_item(reader: "Reader", container: Any, key: Any, value: Any) -> None:
    container = reader.unwrapped(container)
    if isinstance(key, v.OneOf):
        value = reader.scope.settled(value, "value")
        with reader.scope.holding(value):
            return reader.for_each(key, lambda option: set_item(reader, container, option, value))
    key = _as_axis(reader, container, key)
    is_open = isinstance(container, list) and not _is_settled(reader, key) and not isinstance(key, slice)
    if is_open and not v.rows_of(container) and _is_table(container):
        reader.may_change(container)
        lists.as_rows(reader, container)
    if own := objects.method(container, "__setitem__"):
        reader.call(own, [key, value])
    elif container is None or (container == [] and not isinstance(key, slice)):
        raise reader.not_yet(f"an item of {'None' if container is None else 'an empty list'} is assigned")
    elif (
        isinstance(container, host.Foreign)
        and container.name.startswith("scipy.sparse.")
        and container.is_own
    ):
        host.evaluate(reader, container.name, "{}.__setitem__({}, {})", [container, key, value])
    elif v.rows_of(container) and isinstance(key, slice) and (key != slice(None) or value == []):
        reader.call(table.by_name("list.splice"), [container, key.start, key.stop, key.step, value])
    elif isinstance(container, v.Flat):
        reader.call(table.by_name("flatiter.__setitem__"), [container.array, key, value])
    elif isinstance(container, n.Expr) or v.rows_of(container):
        reader.may_change(container)
        array = reader.array(container)
        if (rows := v.rows_of(container)) and v.is_number(key):
            array, key = lists.in_buffer(reader, rows, key)
        if not array.ndim:
            raise reader.refusal("an array without axes cannot be written to; use a number and assign it")
        target, axes = indexing.locate(reader, array, key)
        value = reader.operand(value if v.rows_of(container) else objects.plain(reader, value))
        if rows := v.rows_of(container):
            lists.check_room(reader, rows, value)
        if axes is not None and value.ndim:
            value = indexing.index(reader, value, (None,) * (len(axes) - value.ndim))
            value = build.transpose(value, np.argsort(axes).tolist())
        reader.store(target, value)
    elif isinstance(container, list | dict):
        reader.may_change(container)
        if isinstance(key := reader.key(container, key, is_assigned=True), slice):
            container[key] = reader.scope.settled(iterables.items(reader, value), "item")
            return
        key = range(len(container))[key] if isinstance(container, list) else key
        hint = key if isinstance(key, str) else "item"
        reader.scope.bind(container, key, value, hint, temporary=not isinstance(value, n.Expr))
    else:
        raise reader.lacking(container, "cannot have an item assigned; use an array")


def get_attribute(reader: "Reader", owner: Any, name: str) -> Any:
    is_own = isinstance(owner, v.Instance) and (name in owner.fields or hasattr(owner.kind, name))
    owner = owner if is_own else reader.unwrapped(owner)
    if isinstance(owner, v.OneOf):
        return reader.for_each(owner, lambda option: get_attribute(reader, option, name))
    if isinstance(owner, v.Special) and (found := owner.read_attribute(reader, name)) is not NotImplemented:
        return found
    if isinstance(owner, (n.Expr, *v.NUMBERS)) and not isinstance(owner, enum.Enum):
        return _of_array(reader, reader.operand(owner), name)
    is_named = isinstance(owner, tuple) and name not in getattr(owner, "_fields", [name])
    if isinstance(owner, v.Instance) or (is_named and not name.startswith("_")):
        return objects.attribute(reader, owner, name)
    if is_named and name in ("_replace", "_asdict"):
        return v.Partial(table.by_name(f"tuple.{name}"), (owner,))
    if isinstance(owner, v.Closure) and name in ("__name__", "__qualname__"):
        return owner.tree.name
    if isinstance(owner, list | dict) and name in _CHANGING:
        reader.may_change(owner)
    if isinstance(owner, list) and (name == "popleft" or hasattr(list, name)):
        return _Method(owner, name)
    if isinstance(owner, v.Message | v.Special | v.Partial | v.Closure) or not hasattr(owner, name):
        refusal = reader.not_yet if owner is None else reader.refusal
        raise refusal(f"the attribute {name} of {v.described(owner)} cannot be read here")
    found = getattr(owner, name)
    if owner in (np, math) and isinstance(found, float):
        return build.const(found, f"{'np' if owner is np else 'math'}.{name}")
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return found
    return reader.lifted(found, name if isinstance(owner, ModuleType) else "")


class _Method(v.Special):
    """A method of a list. Where the items are not known one by one, a recipe does its work."""

    def __init__(self, items: list[Any], name: str) -> None:
        self.items, self.name = items, name

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> Any:
        items, name = self.items, self.name
        if name == "popleft":
            name, args = "pop", [0]
        args = [reader.plain_if_constant(reader.unwrapped(one)) if name != "append" else one for one in args]
        if name == "append" or (name == "extend" and iterables.is_known(args[0])):
            for item in args if name == "append" else list(args[0]):
                lists.append(reader, items, item)
            return None
        is_fixed = not v.rows_of(items) and not any(id(items) in older for older in reader.constructs)
        if name == "pop" and args in ([], [0], [-1]) and not is_fixed:
            return lists.pop(reader, items, from_start=args == [0])
        looks = name in ("sort", "index", "count", "remove") and (keywords or texts.is_open((items, args)))
        resizes = name == "extend" or (name in ("insert", "pop", "remove") and not is_fixed)
        if (v.rows_of(items) or looks or resizes) and (recipe := table.by_name(f"list.{name}")):
            return reader.call(recipe, [items, *args], keywords)
        if v.rows_of(items) or looks:
            raise reader.refusal(f"a list's `{name}` needs to know the items; use an array")
        return reader.call(getattr(items, name), args, keywords)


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
        case "strides":
            steps = (product(array.shape[axis + 1 :]) * array.dtype.itemsize for axis in range(array.ndim))
            return tuple(reader.plain_if_constant(build.from_size(step)) for step in steps)
        case "nbytes":
            return build.from_size(product(array.shape) * array.dtype.itemsize)
        case "flat":
            return v.Flat(reader.scope.settled(array, "array"))
    if name in _PROPERTIES:
        return reader.call(_PROPERTIES[name], [array])
    function = getattr(np, name) if name in _AS_FUNCTIONS else table.by_name(f"ndarray.{name}")
    function = function or table.by_name(f"int.{name}")
    if function is None:
        raise reader.refusal(f"an array's `{name}` is not supported; write it with other NumPy functions")
    return v.Partial(function, (array,))


def set_attribute(reader: "Reader", owner: Any, name: str, value: Any) -> None:
    setter = getattr(getattr(objects.kind_of(owner), name, None), "fset", None)
    if setter is not None:
        reader.call(setter, [owner, value])
    elif isinstance(owner, crowds.Member):
        owner.set(reader, name, value)
    elif isinstance(owner, v.Instance):
        objects.assign(reader, owner, name, value)
    elif isinstance(owner, n.Expr) and name == "flat":
        set_item(reader, reader.attribute(owner, name), slice(None), value)
    elif not (value is silent.SILENCE and isinstance(owner, v.Closure | FunctionType)):
        raise reader.refusal(
            f"the attribute {name} of {v.described(owner)} cannot be assigned; make a new value"
        )
