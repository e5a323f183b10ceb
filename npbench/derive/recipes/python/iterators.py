"""Python's iterators, and those of `itertools`."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Static, recipe

_NONE = ...


class _Cursor:
    """An iterator over an array, which may be gone through in several steps."""

    def __init__(self, items: Any) -> None:
        self.items, self.at = items, 0

    def __iter__(self) -> Iterator[Any]:
        while self.at < len(self.items):
            self.at += 1
            yield self.items[self.at - 1]


def _once(iterable: Any) -> Iterator[Any]:
    yield from iterable


@recipe("builtins.iter")
def iter_(iterable: Any) -> Any:
    return _Cursor(iterable) if isinstance(iterable, np.ndarray) else _once(iterable)


@recipe("builtins.next")
def next_(iterator: Any, default: Any = _NONE) -> Any:
    """A generator can be gone through once, so only its first item can be had."""
    for item in iterator:
        return item
    if default is _NONE:
        raise StopIteration
    return default


@recipe("builtins.enumerate")
def enumerate_(iterable: Any, start: Any = 0) -> Iterator[Any]:
    for item in iterable:
        yield start, item
        start = start + 1


@recipe("generator.zip")
def zip_(generator: Any, others: Any, place: int) -> Iterator[Any]:
    at = 0
    for item in generator:
        if at >= len(others):
            return
        rest = others[at]
        yield (*rest[:place], item, *rest[place:])
        at = at + 1


@recipe("builtins.map")
def map_(function: Any, *sources: Any) -> Iterator[Any]:
    for item in sources[0] if len(sources) == 1 else zip(*sources, strict=False):
        yield function(item) if len(sources) == 1 else function(*item)


@recipe("builtins.filter")
def filter_(function: Any, iterable: Any) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


@recipe("functools.reduce")
def fold(function: Any, iterable: Any, initial: Any = _NONE) -> Any:
    if initial is _NONE:
        items = list(iterable)
        initial, iterable = items[0], items[1:]
    for item in iterable:
        initial = function(initial, item)
    return initial


@recipe("itertools.accumulate")
def accumulate(iterable: Any, func: Any = operator.add, *, initial: Any = None) -> Iterator[Any]:
    if initial is None:
        items = list(iterable)
        initial, iterable = items[0], items[1:]
    yield initial
    for item in iterable:
        initial = func(initial, item)
        yield initial


@recipe("itertools.product")
def product(*sources: Any, repeat: Static = 1) -> Iterator[Any]:
    first, *rest = sources * repeat
    for item in first:
        if not rest:
            yield (item,)
        else:
            for others in product(*rest):
                yield (item, *others)


def _chosen(items: Any, count: int, start: Any, step: int) -> Iterator[Any]:
    for at in range(start, len(items)):
        if count == 1:
            yield (items[at],)
        else:
            for others in _chosen(items, count - 1, at + step, step):
                yield (items[at], *others)


@recipe("itertools.combinations")
def combinations(iterable: Any, r: Static) -> Iterator[Any]:
    yield from _chosen(iterable, r, 0, 1)


@recipe("itertools.combinations_with_replacement")
def combinations_with_replacement(iterable: Any, r: Static) -> Iterator[Any]:
    yield from _chosen(iterable, r, 0, 0)


@recipe("itertools.permutations")
def permutations(iterable: Any, r: Any = None) -> Iterator[Any]:
    for places in product(range(len(iterable)), repeat=len(iterable) if r is None else r):
        if all([a != b for at, a in enumerate(places) for b in places[:at]]):
            yield tuple([iterable[at] for at in places])


@recipe("itertools.count")
def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start = start + step


@recipe("itertools.repeat")
def repeat(object: Any, times: Any = None) -> Iterator[Any]:
    for _ in count() if times is None else range(times):
        yield object


@recipe("itertools.cycle")
def cycle(iterable: Any) -> Iterator[Any]:
    while True:
        yield from iterable


@recipe("itertools.chain")
def chain(*sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


@recipe("itertools.groupby")
def groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    items, start = list(iterable), 0
    keys = items if key is None else [key(item) for item in items]
    for end in range(1, len(items) + 1):
        if end == len(items) or keys[end] != keys[start]:
            yield keys[start], items[start:end]
            start = end


@recipe("itertools.pairwise")
def pairwise(iterable: Any) -> Any:
    return zip(iterable[:-1], iterable[1:], strict=True)


@recipe("itertools.islice")
def islice(iterable: Any, *bounds: Any) -> Iterator[Any]:
    start, stop = (0, *bounds) if len(bounds) == 1 else bounds
    for at, item in enumerate(iterable):
        if at >= start and (stop is None or at < stop):
            yield item
        if stop is not None and at + 1 >= stop:
            return


@recipe("ndindex")
def ndindex(*shape: Any) -> Iterator[Any]:
    yield from product(*[range(length) for length in (shape[0] if np.ndim(shape[0]) else shape)])


@recipe("ndenumerate")
def ndenumerate(arr: Any) -> Iterator[Any]:
    for place in np.ndindex(arr.shape):
        yield place, arr[place]
