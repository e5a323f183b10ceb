"""A result as its values and their layout.

A list counts as a tuple, and a list of numbers as an array. An object and a record array count as a dict of fields.
"""

import copy
import enum
import random
from collections.abc import Callable, Collection, Container
from functools import cached_property
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from npbench.arguments import several

# None, a value's place among the values, or a tuple or dict of layouts.
Layout = Any

_SCALARS = (bool, int, float, complex, str, np.generic)
_VALUE, _GONE = "value", object()
_NO_DATA = (type, FunctionType, MethodType, ModuleType, enum.Enum, random.Random)
_DEEPEST = 32


def fields(value: Any) -> dict[str, Any] | None:
    """Those of an object that is no array, function or the like."""
    kind = type(value)
    slots = [
        name for base in kind.__mro__ for name in several(vars(base).get("__slots__")) if name[:2] != "__"
    ]
    is_librarys = kind.__module__.partition(".")[0] in ("numpy", "scipy", "pandas", "functools", "logging")
    if isinstance(value, _NO_DATA) or is_librarys or not (slots or hasattr(value, "__dict__")):
        return None
    found = {name: getattr(value, name) for name in slots if hasattr(value, name)} | getattr(
        value, "__dict__", {}
    )
    return {
        name: one for name, one in found.items() if not isinstance(getattr(kind, name, None), cached_property)
    }


def take_apart(
    result: Any, to_host: Callable[[Any], Any] = lambda value: value, classes: Container[str] = ()
) -> tuple[list[Any], Layout]:
    """Objects are taken apart if `classes` has their class's name. Any other may be a framework's array."""
    found: list[Any] = []
    return found, _visit(result, found, to_host, classes, ())


def _visit(
    part: Any,
    found: list[Any],
    to_host: Callable[[Any], Any],
    classes: Container[str],
    around: tuple[int, ...],
) -> Layout:
    """No closure: one that calls itself is garbage, and the timed calls would pay for collecting it."""
    if part is None or id(part) in around:
        return None
    if len(around) > _DEEPEST:
        raise ValueError(f"the values are nested more than {_DEEPEST} deep")
    start, rest = len(found), (found, to_host, classes, (*around, id(part)))
    if isinstance(part, np.ndarray | np.void) and part.dtype.names:
        part = {name: part[name] for name in part.dtype.names}
    elif hasattr(type(part), "tocsr"):  # a sparse matrix
        rows = part.tocsr().sorted_indices()
        part = rows.data, rows.indices.astype(int), rows.indptr.astype(int), rows.shape
    elif isinstance(part, set | frozenset):
        part = sorted(part)
    elif isinstance(part, enum.Enum) and not isinstance(part, _SCALARS):
        part = part.name
    elif type(part) is SimpleNamespace or type(part).__name__ in classes:
        own = (
            None
            if isinstance(part, (dict, tuple, list, *_SCALARS)) or hasattr(type(part), "__array__")
            else fields(part)
        )
        part = part if own is None else own
    # Through the built-in types' own methods: a subclass's could compute on demand.
    if isinstance(part, dict):
        items = sorted(((_key(key), item) for key, item in dict.items(part)), key=lambda pair: pair[0])
        layout = {key: _visit(item, *rest) for key, item in items}
        found.append(", ".join(layout))  # The keys are an output too.
        return layout
    if isinstance(part, tuple):
        return tuple([_visit(item, *rest) for item in tuple.__iter__(part)])
    if isinstance(part, list):
        layouts = tuple([_visit(item, *rest) for item in list.__iter__(part)])
        if len(found) == start or any(np.ndim(value) for value in found[start:]):
            return layouts
        if (
            len({isinstance(value, str) for value in found[start:]}) > 1
        ):  # NumPy would make text of the numbers.
            return layouts
        found[start:] = [np.array(found[start:])]
        return start
    # In this order, because np.ma loads slowly.
    if hasattr(part, "filled") and isinstance(part, np.ma.MaskedArray):
        found += [np.ma.MaskedArray.filled(part, 0), np.ma.getmaskarray(part)]
        return start, start + 1
    found.append(part if isinstance(part, _SCALARS) else to_host(part))
    return start


def _key(key: Any) -> str:
    """The same for NumPy's numbers as for Python's."""
    return f"({', '.join(map(_key, key))})" if isinstance(key, tuple) else str(key)


def data(value: Any) -> tuple[list[Any], Layout]:
    """`take_apart` for an argument. A generator counts as its next number, and a function as the name of its class."""

    def comparable(part: Any) -> Any:
        if isinstance(part, random.Random) or type(part).__module__.startswith("numpy.random"):
            return copy.deepcopy(part).random() if hasattr(part, "random") else type(part).__name__
        return part if isinstance(part, np.ndarray) else type(part).__name__

    return take_apart(value, comparable, AnyClass())


class AnyClass(set[str]):
    """For `take_apart`: it has every name, and keeps those that it was asked for."""

    def __contains__(self, name: object) -> bool:
        self.add(str(name))
        return True


def flatten(result: Any, to_host: Callable[[Any], Any] = lambda value: value) -> list[Any]:
    """A call's result as a flat list of host values."""
    return take_apart(result, to_host)[0]


def only(layout: Layout, places: Collection[int]) -> Layout:
    """The layout of just these values, without their places."""

    def visit(part: Layout) -> Layout:
        if isinstance(part, tuple):
            return tuple(item for item in map(visit, part) if item is not _GONE)
        if isinstance(part, dict):
            return {key: item for key, value in part.items() if (item := visit(value)) is not _GONE}
        return None if part is None else _VALUE if part in places else _GONE

    return None if (kept := visit(layout)) is _GONE else kept


def difference(got: Layout, want: Layout, loose: bool) -> str | None:
    """How two of `only`'s layouts differ. If `loose`, one tuple around everything does not count."""
    if got == want or not (got or want) or (loose and (got == (want,) or (got,) == want)):
        return None
    return f"the results are nested as {_shown(got)}, expected {_shown(want)}"


def _shown(layout: Layout) -> str:
    text = repr(layout).replace(repr(_VALUE), _VALUE)
    return text if len(text) <= 100 else f"{text[:99]}…"
