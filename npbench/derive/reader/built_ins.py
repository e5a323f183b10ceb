"""Python's functions of sequences and the methods of its containers, and the table of all its built-in functions."""

import collections
import enum
import functools
import itertools
import math
import time
from collections.abc import Callable, ItemsView, Iterator, KeysView, Sequence, ValuesView
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib import array_utils

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import crowds, expressions, indexing, iterables, lists, subscripts, texts
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

TABLE: dict[Any, Callable[..., Any]] = {}
# Called as they are, once their arguments are known.
_PLAIN = {set, frozenset, chr, issubclass, np.dtype, np.issubdtype, np.isdtype}
_PLAIN |= {np.promote_types, array_utils.normalize_axis_index, array_utils.normalize_axis_tuple}
_PLAIN |= {bin, hex, oct, bytes, ascii}
_PURE_MODULES = {"math", "itertools", "datetime", "calendar", "fractions", "re", "string", "textwrap"}
# In those modules, these read the clock or the time zone.
_OF_THE_MACHINE = ("now", "utcnow", "today", "fromtimestamp", "timestamp", "astimezone")
_Time = collections.namedtuple(
    "_Time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst"
)
_MOST_ITEMS, _LONGEST_MADE = 2000, 32


def reads(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        TABLE.update(dict.fromkeys(functions, handler))
        return handler

    return register


def only_computes(function: Any) -> bool:
    """Whether its result follows from its arguments, so that it can be called while reading."""
    is_enum = isinstance(function, type) and issubclass(function, enum.Enum)
    owner = getattr(function, "__self__", None)
    homes = {getattr(one, "__module__", "") for one in (function, owner, type(owner))}
    is_pure = not homes.isdisjoint(_PURE_MODULES) and getattr(function, "__name__", "") not in _OF_THE_MACHINE
    return is_enum or is_pure or any(function is one for one in _PLAIN)


def evaluated(reader: "Reader", function: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    found = reader.evaluated(function, *reader.plain(args), **reader.plain(keywords))
    return _Time(*found) if isinstance(found, time.struct_time) else listed(reader, found)


def listed(reader: "Reader", value: Any) -> Any:
    if not isinstance(value, Iterator):
        return list(value) if isinstance(value, KeysView | ValuesView | ItemsView) else value
    items = list(itertools.islice(value, _MOST_ITEMS + 1))
    if len(items) > _MOST_ITEMS:
        raise reader.refusal(f"this gives over {_MOST_ITEMS:,} items; loop over a range instead")
    return items


def method(reader: "Reader", owner: Any, name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Keys and positions must be known; what is stored need not be."""
    if isinstance(owner, str) and name == "format":
        return texts.formatted(reader, owner, args, keywords)
    if isinstance(owner, str) and name == "join":
        return texts.made(reader, "{}.join({})", [owner, reader.call(list, args)], "…")
    if name in ("index", "count") and texts.is_open((owner, args)):
        return reader.call(table.by_name(f"list.{name}"), [owner, *args])
    if isinstance(owner, dict) and name == "get" and len(args) == 2 and texts.is_open(args[0]) and owner:
        return reader.first_possible(
            lambda: owner.get(reader.plain(args[0]), args[1]),
            lambda: reader.call(table.by_name("dict.look_up"), [[*owner.items()], *args]),
        )
    known = len(args) if name not in ("insert", "get", "setdefault", "update") else name != "update"
    args = [
        *(reader.key(owner, one, name == "setdefault") for one in args[:known]),
        *reader.scope.settled(args[known:], "item"),
    ]
    return listed(
        reader, reader.evaluated(getattr(owner, name), *args, **reader.scope.settled(keywords, "item"))
    )


def _if_known(function: Any, reader: "Reader", *args: Any, **keywords: Any) -> Any:
    """Python does it now if it can, and the result is short. Otherwise its recipe does."""
    given = [iterables.items(reader, one) if _is_short(reader, one) else one for one in args]
    given = [list(one) if isinstance(one, dict) else one for one in given]
    given = v.mapped(given, lambda one, _: reader.plain_if_constant(one))
    if texts.is_open((given, keywords)) or any(
        isinstance(one, v.Closure | v.Range) for one in v.reachable((given, keywords))
    ):
        return NotImplemented
    found = reader.evaluated(function, *given, **keywords)
    if not isinstance(found, Iterator):
        return found
    items = list(itertools.islice(found, _LONGEST_MADE + 1))
    return items if len(items) <= _LONGEST_MADE else NotImplemented


def _is_short(reader: "Reader", value: Any) -> bool:
    count = lists.trips(reader.sizes.facts, value).constant if isinstance(value, v.Range) else None
    return count is not None and count <= _LONGEST_MADE


_COUNTING = (
    math.comb,
    math.perm,
    math.factorial,
    math.gcd,
    math.lcm,
    math.isqrt,
    math.isclose,
    math.dist,
    math.fsum,
)
_ITERATING = (
    "product combinations combinations_with_replacement permutations count repeat chain pairwise cycle"
)
TABLE |= {
    function: functools.partial(_if_known, function)
    for function in (sorted, *_COUNTING, *(getattr(itertools, name) for name in _ITERATING.split()))
}


# Sequences


@reads(range)
def _range(reader: "Reader", *args: Any) -> v.Range:
    given = [0, *args, 1] if len(args) == 1 else [*args, 1][:3]
    return v.Range(*map(reader.integer, given, ("start", "stop", "step")))


@reads(len)
def _len(reader: "Reader", value: Any) -> Any:
    value = reader.unwrapped(value)
    if isinstance(value, v.Instance | v.Special):
        return reader.call(reader.attribute(value, "__len__"), [])
    if rows := v.rows_of(value):
        return reader.plain_if_constant(lists.length(rows))
    if iterables.is_known(value):
        return len(value)
    length = (
        reader.length(value, 0)
        if isinstance(value, n.Expr) and value.ndim
        else iterables.counted(reader, value).length
    )
    return reader.plain_if_constant(length)


@reads(enumerate)
def _enumerate(reader: "Reader", iterable: Any, start: Any = 0) -> Any:
    iterable = iterables.source_of(reader, iterable)
    if isinstance(iterable, v.Generator):
        return NotImplemented
    if iterables.is_known(iterable) and not iterables.is_long_table(iterable):
        return [
            (expressions.operate(reader, "add", start, place), item) for place, item in enumerate(iterable)
        ]
    inner, first = iterables.counted(reader, iterable), reader.integer(start, "start")
    counts = first == build.const(0)
    return v.Counted(
        inner.length, lambda at: (build.python("add", at, first), inner.item(at)), (inner, first), counts
    )


@reads(zip)
def _zip(reader: "Reader", *sources: Any, strict: Any = False) -> Any:
    sources = tuple(iterables.source_of(reader, one) for one in sources)
    if sum(isinstance(one, v.Generator) for one in sources) == 1 < len(sources):  # It may have no end.
        place = next(place for place, one in enumerate(sources) if isinstance(one, v.Generator))
        others = reader.call(zip, [*sources[:place], *sources[place + 1 :]])
        return reader.call(table.by_name("generator.zip"), [sources[place], others, place])
    sources = tuple(map(reader.unwrapped, sources))
    if any(iterables.is_known(one) and not iterables.is_long_table(one) for one in sources):
        count = min(len(one) for one in sources if iterables.is_known(one))
        return list(zip(*(iterables.first(reader, source, count) for source in sources), strict=False))
    inner = [iterables.counted(reader, source) for source in sources]
    length = inner[0].length
    for other in (one.length for one in inner[1:]):
        if not reader.same_length(indexing.value_of(length), indexing.value_of(other)):
            length = build.python("min", length, other)
    return v.Counted(length, lambda at: tuple(one.item(at) for one in inner), tuple(inner))


@reads(reversed)
def _reversed(reader: "Reader", sequence: Any) -> Any:
    if iterables.is_known(sequence := reader.unwrapped(sequence)):
        return list(reversed(sequence))
    if isinstance(sequence, v.Range) and sequence.step.type.value == 1:
        ends = (build.from_size(indexing.value_of(end) - 1) for end in (sequence.stop, sequence.start))
        return v.Range(*ends, build.const(-1))  # type: ignore[call-arg]
    inner = iterables.counted(reader, sequence)
    last = indexing.value_of(inner.length) - 1
    return v.Counted(
        inner.length, lambda at: inner.item(build.from_size(last - indexing.value_of(at))), (inner,)
    )


def _collect(kind: type, reader: "Reader", iterable: Any = ()) -> Any:
    iterable = reader.unwrapped(iterables.source_of(reader, iterable))
    if kind is list and isinstance(iterable, crowds.Crowd):  # Nothing can be added to it or taken away.
        return iterable
    if kind is list and v.rows_of(iterable):
        return subscripts.get_item(reader, iterable, slice(None))
    if kind is list and getattr(iterable, "ndim", 0) == 1 and not iterable.shape[0].is_constant:
        return lists.from_array(reader, reader.call(np.copy, [iterable]))
    if kind is list and isinstance(iterable, v.Range | v.Counted):
        count = indexing.value_of(iterables.counted(reader, iterable).length).constant
        if count is None or count > _LONGEST_MADE:
            return reader.call(table.by_name("list.of"), [iterable])
    return kind(map(reader.plain_if_constant, iterables.items(reader, iterable)))


TABLE |= {kind: functools.partial(_collect, kind) for kind in (list, tuple)}


@reads(collections.deque)
def _deque(reader: "Reader", iterable: Any = (), maxlen: Any = None) -> Any:
    items = _collect(list, reader, iterable)
    return items if maxlen is None else reader.call(table.by_name("list.window"), [items, maxlen])


@reads(dict, collections.OrderedDict)
def _dict(reader: "Reader", items: Any = (), **named: Any) -> Any:
    def known() -> dict[Any, Any]:
        pairs = items.items() if isinstance(items, dict) else iterables.items(reader, items)
        return {reader.plain(key): item for key, item in pairs} | named

    return reader.first_possible(known, lambda: reader.call(table.by_name("dict.of"), [items], named))


@reads(dict.fromkeys)
def _from_keys(reader: "Reader", keys: Any, value: Any = None) -> Any:
    made = dict.fromkeys(reader.plain(iterables.items(reader, keys)), reader.scope.settled(value, "value"))
    return reader.new_dict(reader.scope.place, made) if v.is_number(value) else made


@reads(set)
def _set(reader: "Reader", *items: Any) -> Any:
    return NotImplemented if not items or texts.is_open(items) else evaluated(reader, set, items, {})


@reads(slice)
def _slice(reader: "Reader", *parts: Any) -> slice:
    return slice(*parts)


@reads(map)
def _map(reader: "Reader", function: Any, *sources: Any) -> Any:
    if not all(map(iterables.is_known, sources)):
        return NotImplemented
    return [reader.call(function, list(args)) for args in zip(*sources, strict=False)]


@reads(functools.partial)
def _partial(reader: "Reader", function: Any, *args: Any, **keywords: Any) -> Any:
    args, keywords = reader.scope.settled((args, keywords), "argument")
    return v.Partial(function, args, keywords)


@reads(functools.reduce)
def _fold(reader: "Reader", function: Any, iterable: Any, *initial: Any) -> Any:
    if not iterables.is_known(iterable):
        return NotImplemented
    return functools.reduce(lambda a, b: reader.call(function, [a, b]), iterable, *initial)


@reads(functools.wraps)
def _wraps(reader: "Reader", wrapped: Any) -> Any:
    return _unchanged


def _unchanged(function: Any) -> Any:
    return function


TABLE[_unchanged] = lambda reader, function: function
