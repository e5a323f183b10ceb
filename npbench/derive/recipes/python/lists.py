"""Python's functions and methods on lists, for items that are not known one by one while reading."""

from copy import deepcopy
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Static, insist, is_sequence, recipe
from npbench.errors import Unsupported

_NONE = ...


@recipe("list.of")
def listed(source: Any) -> list[Any]:
    return [item for item in source]


@recipe("list.extend")
def extend(items: list[Any], source: Any) -> None:
    for item in source:
        items.append(item)


@recipe("list.copy")
def copy(items: list[Any]) -> list[Any]:
    return items[:]


@recipe("list.add")
def add(left: list[Any], right: list[Any]) -> list[Any]:
    if not (isinstance(left, list) and isinstance(right, list)):
        raise Unsupported("a list and an array are added here; make both arrays")
    joined = list(left)
    joined.extend(right)
    return joined


@recipe("list.multiply")
def multiply(left: Any, right: Any) -> list[Any]:
    items, count = (left, right) if isinstance(left, list) else (right, left)
    return [item for _ in range(count) for item in items]


@recipe("list.insert")
def insert(items: list[Any], index: Any, item: Any) -> None:
    place = min(index, len(items)) if index >= 0 else max(index + len(items), 0)
    items.append(item)
    for at in range(len(items) - 1, place, -1):
        items[at] = items[at - 1]
    items[place] = item


@recipe("list.pop")
def pop(items: list[Any], index: Any) -> Any:
    found = deepcopy(items[index])
    for at in range(index % len(items), len(items) - 1):
        items[at] = items[at + 1]
    items.pop()
    return found


@recipe("list.remove")
def remove(items: list[Any], value: Any) -> None:
    pop(items, index(items, value))


@recipe("list.splice")
def splice(items: list[Any], start: Any, stop: Any, step: Any, values: Any) -> None:
    """`items[start:stop] = values`."""
    if step is not None:
        raise Unsupported("a slice with a step cannot be assigned in a list that grows; use an array")
    first = 0 if start is None else len(items[:start])
    new, rest = list(values), items[first + len(items[start:stop]) :]
    for _ in range(len(items) - first):
        items.pop()
    items.extend(new)
    items.extend(rest)


@recipe("list.columns")
def columns(rows: Any) -> list[Any]:
    """`zip(*rows)`."""
    insist(len(rows) > 0, "`zip` is given at least one row")
    if hasattr(rows, "ACTS_AS"):
        raise Unsupported("`zip` is given rows that differ in length; loop over them instead")
    return [[row[at] for row in rows] for at in range(len(rows[0]))]


@recipe("list.has")
def has(container: Any, key: Any, may_add: bool) -> Any:
    """Whether `container[key]` raises no `LookupError`."""
    if isinstance(container, dict):
        return may_add or getattr(container, "has_default", False) or key in container
    keys = key if isinstance(key, tuple) else (key,)
    is_array = isinstance(container, np.ndarray)
    if not (is_array or isinstance(container, list | tuple)) or not all(
        [isinstance(one, slice | int | np.integer) for one in keys]
    ):
        raise Unsupported("compiled code cannot catch a failure of this look-up; test for the case with `if`")
    lengths = container.shape if is_array else (len(container),)
    return all([isinstance(at, slice) or -size <= at < size for at, size in zip(keys, lengths, strict=False)])


@recipe("list.reverse")
def reverse(items: list[Any]) -> None:
    items[:] = np.array(items)[::-1]


@recipe("list.sort")
def sort(items: list[Any], *, key: Any = None, reverse: Static = False) -> None:
    items[:] = sorted(items, key=key, reverse=reverse)


@recipe("builtins.sorted")
def sorted_(iterable: Any, *, key: Any = None, reverse: Static = False) -> list[Any]:
    items = list(iterable.in_any_order() if hasattr(iterable, "in_any_order") and key is None else iterable)
    keys = np.array(items if key is None else [key(item) for item in items])
    keys = keys[::-1] if reverse else keys  # Equal items keep their order.
    order = np.argsort(keys, kind="stable") if keys.ndim == 1 else np.lexsort(keys.T[::-1])
    order = len(order) - 1 - order[::-1] if reverse else order
    return [items[order[k]] for k in (list(range(len(items))) if is_sequence(items) else range(len(order)))]


def _matches(items: Any, value: Any) -> Any:
    same = np.array(items) == np.array(value)
    return same if same.ndim == 1 else same.all(axis=1)


@recipe("list.index")
def index(items: Any, value: Any) -> int:
    same = _matches(items, value)
    if not same.any():
        raise ValueError("the value is not in the list")
    return int(np.argmax(same))


@recipe("list.count")
def count_of(items: Any, value: Any) -> int:
    return int(_matches(items, value).sum())


def _is_less(left: Any, right: Any) -> Any:
    if not isinstance(left, tuple):
        return left < right
    return left[0] < right[0] or (len(left) > 1 and left[0] == right[0] and _is_less(left[1:], right[1:]))


@recipe("list.extreme")
def extreme(op: str, iterable: Any, key: Any, default: Any = _NONE) -> Any:
    """`min` or `max`."""
    items = list(iterable)
    if default is not _NONE and not len(items):
        return default
    best = items[0]
    score = best if key is None else key(best)
    for item in items[1:]:
        own = item if key is None else key(item)
        if _is_less(own, score) if op == "min" else _is_less(score, own):
            best, score = item, own
    return best


@recipe("dict.look_up")
def look_up(pairs: list[Any], key: Any, default: Any = _NONE) -> Any:
    if default is _NONE:
        insist(any([key == own for own, _ in pairs]), "the key is among those of the example")
    found = pairs[0][1] if default is _NONE else default
    for own, value in pairs:
        found = value if key == own else found
    return found


@recipe("tuple._replace")
def replace(record: Any, **changes: Any) -> Any:
    return type(record)(**(as_dict(record) | changes))


@recipe("tuple._asdict")
def as_dict(record: Any) -> dict[str, Any]:
    return dict(zip(type(record)._fields, record, strict=True))


@recipe("bisect.bisect_left")
def bisect_left(a: Any, x: Any) -> int:
    return int(np.searchsorted(a, x))


@recipe("bisect.bisect_right")
def bisect_right(a: Any, x: Any) -> int:
    return int(np.searchsorted(a, x, "right"))


@recipe("operator.itemgetter")
def itemgetter(key: Any) -> Any:
    return lambda items: items[key]


@recipe("list.window")
class Window:
    """A `deque` with a `maxlen`."""

    def __init__(self, items: list[Any], maxlen: Any) -> None:
        self.items, self.maxlen = items, maxlen
        if not is_sequence(items) or len(items):
            self.items = items[max(len(items) - maxlen, 0) :]

    def append(self, item: Any) -> None:
        self.items.append(item)
        if len(self.items) > self.maxlen:
            self.items.pop(0)

    def extend(self, source: Any) -> None:
        for item in source:
            self.append(item)

    def popleft(self) -> Any:
        return self.items.pop(0)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, at: Any) -> Any:
        return self.items[at]

    def _as_copy(self) -> list[Any]:
        return self.items[:]


# Heaps. Items move as they do in Python, so that the list is the same afterwards.


def _rise(heap: list[Any], top: Any, at: Any, item: Any) -> None:
    while at > top and _is_less(item, heap[(at - 1) // 2]):
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = item


def _sink(heap: list[Any], top: Any, item: Any) -> None:
    at = top
    while 2 * at + 1 < len(heap):
        child = min(2 * at + 2, len(heap) - 1)
        child = child - int(child % 2 == 0 and _is_less(heap[child - 1], heap[child]))
        heap[at] = heap[child]
        at = child
    _rise(heap, top, at, item)


@recipe("heapq.heappush")
def heappush(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1, item)


@recipe("heapq.heappop")
def heappop(heap: list[Any]) -> Any:
    least, last = heap[0], heap.pop()
    if len(heap):
        _sink(heap, 0, last)
    return least


@recipe("heapq.heapify")
def heapify(heap: list[Any]) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top, heap[top])


@recipe("heapq.nsmallest")
def nsmallest(n: Any, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[: max(n, 0)]


@recipe("heapq.nlargest")
def nlargest(n: Any, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]
