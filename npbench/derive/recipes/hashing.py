"""Dicts and sets whose keys are numbers, or tuples of them, that only the port knows."""

from typing import Any

import numpy as np

from npbench.derive.recipes.table import is_sequence, recipe
from npbench.errors import Unsupported

_BUCKETS = 2**14
_TOO_LONG = "a dict or set whose keys are data; use an array with a place for each key"


def _bucket(key: Any) -> int:
    if isinstance(key, str) or np.ndim(key) > isinstance(key, tuple):
        raise Unsupported(
            "the keys of a dict or set that depends on the data must be numbers, or tuples of them"
        )
    mixed = 0
    for part in key if isinstance(key, tuple) else (key,):
        whole = int(part) if np.asarray(part).dtype.kind != "f" else int(part * 1021.0 % 1e9)
        mixed = (mixed * 131 + whole % 2**40) % (_BUCKETS - 3)
    return mixed


class _Keys:
    """In the order of their arrival. Those of a bucket form a chain: `last` has its end, and `before` the links."""

    def __init__(self) -> None:
        self.last = np.full(_BUCKETS, -1)
        self.known: list[Any] = []
        self.before: list[int] = []

    def _place(self, key: Any) -> int:
        if is_sequence(self.known) and not self.known:
            return -1
        at = int(self.last[_bucket(key)])
        while at >= 0 and self.known[at] != key:
            at = int(self.before[at])
        return at

    def _add(self, key: Any) -> None:
        self.before.append(self.last[_bucket(key)])
        self.last[_bucket(key)] = len(self.known)
        self.known.append(key)

    def __contains__(self, key: Any) -> bool:
        return self._place(key) >= 0

    def __len__(self) -> int:
        return len(self.known)


@recipe("builtins.set", too_long=_TOO_LONG)
class Set(_Keys):
    ACTS_AS = set

    def __init__(self, items: Any = ()) -> None:
        super().__init__()
        self.update(items)

    def add(self, key: Any) -> None:
        if key not in self:
            self._add(key)

    def update(self, items: Any) -> None:
        for key in items:
            self.add(key)

    def in_any_order(self) -> list[Any]:
        return self.known

    def __iter__(self) -> Any:
        raise Unsupported("a port does not have the order of a set; go through sorted(…)")

    def as_python(self) -> tuple[Any, ...]:
        return "set({})", self.known


@recipe("dict.table", "collections.defaultdict", too_long=_TOO_LONG)
class Table(_Keys):
    ACTS_AS = dict

    def __init__(self, default_factory: Any = None) -> None:
        super().__init__()
        if default_factory in (set, dict):
            raise Unsupported("a dict of sets or dicts cannot be ported; use lists, or tuples as the keys")
        self.make, self.has_default = default_factory, default_factory is not None
        self.held: list[Any] = []

    def __setitem__(self, key: Any, value: Any) -> None:
        at = self._place(key)
        if at >= 0:
            self.held[at] = value
        else:
            self._add(key)
            self.held.append(value)

    def __getitem__(self, key: Any) -> Any:
        if self.make is not None:
            return self.setdefault(key, self.make())
        at = self._place(key)
        if at < 0:
            raise KeyError
        return self.held[at]

    def get(self, key: Any, default: Any = None) -> Any:
        at = self._place(key)
        if isinstance(default, list) and hasattr(self.held, "or_empty") and not default:
            return self.held.or_empty(at)
        return self.held[at] if at >= 0 else default

    def setdefault(self, key: Any, default: Any) -> Any:
        at = self._place(key)
        if at < 0:
            at = len(self.known)
            self._add(key)
            self.held.append(default)
        return self.held[at]

    def keys(self) -> list[Any]:
        return self.known

    __iter__ = keys

    def values(self) -> list[Any]:
        return self.held

    def items(self) -> Any:
        return zip(self.known, self.held, strict=True)

    def as_python(self) -> tuple[Any, ...]:
        return "dict(zip({}, {}))", self.known, self.held


@recipe("dict.of", too_long=_TOO_LONG)
def table_of(pairs: Any) -> Table:
    made = Table()
    for key, value in pairs.items() if isinstance(pairs, dict) else pairs:
        made[key] = value
    return made


@recipe("collections.Counter", too_long=_TOO_LONG)
class Counter(Table):
    def __init__(self, items: Any = ()) -> None:
        super().__init__()
        self.has_default = True
        self.update(items)

    def __getitem__(self, key: Any) -> Any:
        return self.get(key, 0)

    def update(self, items: Any) -> None:
        for key in items:
            self[key] += 1

    def most_common(self, n: Any = None) -> list[Any]:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:n]
