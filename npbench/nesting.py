"""A result as its values and their layout. A list counts as a tuple, and a list of numbers as an array."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

# None, a value's place among the values, or a tuple or dict of layouts.
Layout = Any

_SCALARS = (bool, int, float, complex, str, np.generic)
_VALUE, _GONE = "value", object()


def take_apart(result: Any, to_host: Callable[[Any], Any] = lambda value: value) -> tuple[list[Any], Layout]:
    found: list[Any] = []
    return found, _visit(result, found, to_host)


def _visit(part: Any, found: list[Any], to_host: Callable[[Any], Any]) -> Layout:
    """No closure: one that calls itself is garbage, and the timed calls would pay for collecting it."""
    if part is None:
        return None
    start = len(found)
    # Through the built-in types' own methods: a subclass's could compute on demand.
    if isinstance(part, dict):
        items = sorted(dict.items(part), key=lambda item: str(item[0]))
        layout = {str(key): _visit(item, found, to_host) for key, item in items}
        found.append(", ".join(layout))  # The keys are an output too.
        return layout
    if isinstance(part, tuple):
        return tuple([_visit(item, found, to_host) for item in tuple.__iter__(part)])
    if isinstance(part, list):
        layouts = tuple([_visit(item, found, to_host) for item in list.__iter__(part)])
        if len(found) == start or any(np.ndim(value) for value in found[start:]):
            return layouts
        found[start:] = [np.array(found[start:])]
        return start
    # In this order, because np.ma loads slowly.
    if hasattr(part, "filled") and isinstance(part, np.ma.MaskedArray):
        found += [np.ma.MaskedArray.filled(part, 0), np.ma.getmaskarray(part)]
        return start, start + 1
    found.append(part if isinstance(part, _SCALARS) else to_host(part))
    return start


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
