"""Random numbers. A port gets exactly those that the reference would, and leaves the generator as that would.

Outside loops and branches NumPy draws them. For a loop or a branch there are three ways, which are tried in turn.
"""

import copy
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size, product
from npbench.derive.reader import host, indexing, iterables, lists
from npbench.derive.reader import values as v
from npbench.derive.recipes import distributions, table
from npbench.records import RANDOM_NUMBERS

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

#: NumPy draws all that a loop needs before it. They must be of one distribution, and their number known.
POOLED = "drawn by its own generator and handed to the compiled code"
#: The port takes the generator's state, and has the generator's own arithmetic.
COMPUTED = "computed in the compiled code from the generator's state"
#: The port calls NumPy for each draw.
CALLED = "drawn by a call back to Python in each pass of a loop"
NO_DRAW = object()
_LARGEST_POOL = 2**25
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class _Unprepared(Exception):
    """A generator is drawn from in a loop or a branch. For a pool, `key` is the distribution and its bound."""

    def __init__(self, generator: host.Foreign, key: Any = None) -> None:
        self.generator, self.key = generator, key


class _NotThisWay(Exception):
    pass


def lifted(reader: "Reader", value: Any, name: str) -> host.Foreign | None:
    """A generator in the user's module. The port has one of its own."""
    if not isinstance(value, _GENERATORS):
        return None
    if value is np.random.mtrand._rand or value is random.random.__self__:  # type: ignore[attr-defined]
        own = "random" if isinstance(value, random.Random) else "np.random"
        return host.Foreign(own, value, own)
    if id(value) not in reader.generators:
        own, kind = reader.global_name(name or "generator"), table.name_of(type(value))
        bits = getattr(value, "bit_generator", None)
        seed = f"np.random.{type(bits).__name__}({bits.seed_seq.entropy})" if bits else "0"
        reader.definitions[f"{own} = {kind}({seed})"] = None
        reader.generators[id(value)] = host.Foreign(own, copy.deepcopy(value), kind)
    return reader.generators[id(value)]


def call(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """The value of a call that draws or seeds, or makes a generator; `NO_DRAW` for any other."""
    own = function if isinstance(function, host.Foreign) else None
    generator = own.owner if own else lifted(reader, getattr(function, "__self__", None), "")
    name = own.method if own else getattr(function, "__name__", "")
    if generator is None or not isinstance(generator.example, _GENERATORS):
        return _other_use(reader, own or host.library_function(function), args, keywords)
    reader.needs_entry()
    family = distributions.family_of(generator.example)
    recipe = getattr(family, name, None) if not name.startswith("_") else None
    source = reader.scope.streams.get(generator.code)
    if reader.constructs and (source is None) != (reader.drawing == CALLED):
        raise _Unprepared(generator) if recipe or source else _NotThisWay()

    def by_numpy() -> Any:
        _hand_back(reader)
        reader.remark(RANDOM_NUMBERS, CALLED if reader.constructs else POOLED)
        if name == "shuffle" and len(args) == 1 and not keywords:
            count = reader.integer(reader.call(len, args), "count")
            order = host.evaluate(
                reader, generator.name, family.PERMUTATION, [generator, count], False, [count], True
            )
            return reader.call(distributions.reorder, [args[0], order])
        method = host.Foreign(f"{generator.code}.{name}", None, f"{generator.name}.{name}", generator)
        shape = _shape(reader, name, args, keywords) if family is not distributions.Pythons else None
        return host.called(reader, method, args, keywords, is_work=False, shape=shape, is_draw=True)

    if source is None or recipe is None:
        return by_numpy()
    return reader.first_possible(lambda: reader.call(recipe, [source, *args], keywords), by_numpy)


def _other_use(
    reader: "Reader", function: host.Foreign | None, args: list[Any], keywords: dict[str, Any]
) -> Any:
    """A library's function that may draw."""
    given = [
        one for one in (*args, *keywords.values()) if isinstance(getattr(one, "example", None), _GENERATORS)
    ]
    if function is None or not (
        given or function.code.endswith((".rvs", "rand")) or "random" in function.code
    ):
        return NO_DRAW
    if function.code == "np.random.default_rng" and given:
        return given[0]
    _hand_back(reader)
    is_work = not function.code.startswith(("np.random.", "random."))
    return host.called(reader, function, args, keywords, is_work=is_work, is_draw=True)


def _shape(reader: "Reader", name: str, args: list[Any], keywords: dict[str, Any]) -> list[n.Expr] | None:
    """That of what NumPy draws, if its arguments say so."""
    if name in ("rand", "randn"):
        size: Any = tuple(args)
    elif name in distributions.PARAMETERS:
        size = keywords.get("size", [*args, *[None] * 4][distributions.PARAMETERS[name]])
        if size is None and not all(map(v.is_number, [*args, *keywords.values()])):
            return None
    else:
        return None
    lengths = [] if size is None else [size] if v.is_number(size) else iterables.items(reader, size)
    return [reader.integer(one, "length") for one in lengths]


# Loops and branches


def around(reader: "Reader", read: Callable[[], Any]) -> None:
    """Read a loop or a branch. Before the outermost, the generators that it draws from are made ready."""
    if reader.constructs or len(reader.scopes) > 1:
        return read()
    scope, target = reader.scope, reader.target
    start, remarks, wanted = scope.checkpoint(), copy.deepcopy(reader.remarks), dict[str, _Unprepared]()
    ways = [COMPUTED, POOLED] if target.loops_are_fast else [POOLED] + [COMPUTED] * (not target.is_eager)
    ways.append(CALLED)
    while True:
        reader.drawing = ways[0]
        try:
            pools = [_prepared(reader, one.generator, one.key) for one in wanted.values()]
            read()
            for pool in reversed([one for one in pools if one is not None]):
                pool.close(reader)
            return None
        except _Unprepared as need:
            wanted[need.generator.code] = need
        except _NotThisWay:
            del ways[0]
        scope.roll_back(start)
        reader.remarks = copy.deepcopy(remarks)


def _prepared(reader: "Reader", generator: host.Foreign, key: Any) -> "_Pool | None":
    if reader.drawing == CALLED:
        return _hand_back(reader)  # type: ignore[func-returns-value]
    family, streams = distributions.family_of(generator.example), reader.scope.streams
    reader.remark(RANDOM_NUMBERS, reader.drawing)
    if reader.drawing == POOLED:
        pool = _Pool(reader, generator, key)
        streams[generator.code] = v.Instance(family, {"bits": pool, "generator": generator})
        return pool
    if (bits := family.bits_of(generator.example)) is None:
        raise _NotThisWay
    reader.definitions[bits.IN_PYTHON] = None
    exec(bits.IN_PYTHON, defined := {"np": np, "random": random})
    taken = host.Foreign(bits.TAKE, defined[bits.TAKE], "state")
    state = host.called(reader, taken, [generator], {}, is_work=False, is_draw=True)
    streams[generator.code] = v.Instance(
        family,
        {"bits": reader.call(bits, [reader.call(np.copy, [one]) for one in state]), "generator": generator},
    )
    return None


def _hand_back(reader: "Reader") -> None:
    """NumPy is about to draw, so its generators need the state that the port has reached."""
    streams = reader.scope.streams
    if reader.constructs and reader.drawing != CALLED:
        raise _NotThisWay
    if reader.constructs and streams:
        raise _Unprepared(next(iter(streams.values())).fields["generator"])
    for code in list(streams):
        fields = streams.pop(code).fields
        bits = fields["bits"]
        give = host.Foreign(bits.kind.GIVE, lambda *_: None, "state")
        host.called(
            reader, give, [fields["generator"], *bits.fields.values()], {}, is_work=False, is_draw=True
        )


def handed_back(reader: "Reader", template: Callable[[Any], str]) -> Iterator[str]:
    """The statements that do so once the port has run."""
    for code, source in reader.scope.streams.items():
        bits = source.fields["bits"]
        yield f"{bits.kind.GIVE}({', '.join([code, *map(template, bits.fields.values())])})"


@dataclass(frozen=True)
class _Taken(n.Stmt):
    """Marks a draw until the pool's length is known."""

    pool: str
    count: Size


class _Pool(v.Holder, v.Special):
    """Stands where the recipes expect a generator's bits. They call it with a distribution, a shape and a bound."""

    def __init__(self, reader: "Reader", generator: host.Foreign, key: Any) -> None:
        super().__init__({"taken": 0})
        scope, dtype = reader.scope, build.INT if key and key[1] is not None else build.FLOAT
        self.generator, self.key, self.position = generator, key, len(scope.block)
        self.before = set(scope.variables)
        name = scope.declare("drawn", n.Type(dtype, (Size.of(0),))).name
        self.values = n.Var(name, type=n.Type(dtype, (Size.of(Extent(name, 0)),)))

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> Any:
        scope, (what, shape, *bound) = reader.scope, args
        key = (what, indexing.value_of(reader.integer(bound[0], "bound")) if bound else None)
        if what not in distributions.family_of(self.generator.example).POOLS or self.key not in (None, key):
            raise _NotThisWay
        if self.key is None:
            raise _Unprepared(self.generator, key)
        lengths = [reader.integer(one, "length") for one in shape]
        count = product(map(indexing.value_of, lengths))
        first = reader.integer(self.fields["taken"], "taken")
        start = indexing.value_of(first)
        scope.emit(_Taken(self.values.name, count))
        if lengths:
            span = n.Span(first, build.from_size(start + count), None, start)
            part = n.Index(self.values, (span,), type=n.Type(self.values.dtype, (count,)))
            found = reader.call(np.reshape, [reader.call(np.copy, [part]), lengths])
        else:
            found = build.element(self.values, start)
        found = scope.temporary(found, "draw")
        with scope.holding(found):
            scope.bind(self.fields, "taken", build.python("add", first, build.from_size(count)), "taken")
        return found

    def close(self, reader: "Reader") -> None:
        scope, name = reader.scope, self.values.name
        block = scope.block[self.position :]
        del scope.streams[self.generator.code]

        def is_own(node: Any) -> bool:
            return isinstance(node, _Taken) and node.pool == name

        count, is_exact = lists.total(scope, block, lambda one: one.count if is_own(one) else None)  # type: ignore[attr-defined]
        what, bound = self.key
        sizes = [one for one in (count, bound) if one is not None]
        steady = self.before - (walk.assigned(block) - {one.name for one in scope.params})
        if count is None or not is_exact or not all(size.names <= steady for size in sizes):
            raise _NotThisWay
        if (example := scope.sizes.example(count) or 0) > _LARGEST_POOL:
            raise _NotThisWay
        args = tuple(("", build.from_size(size)) for size in sizes)
        code = (
            distributions.family_of(self.generator.example)
            .POOLS[what]
            .replace("GENERATOR", self.generator.code)
        )
        node = n.Host(
            self.generator.name, args, len(args), code, ("",), ((args[0][1],),), ((example,),),
            is_ordered=True, is_exact=True, type=n.Type(build.BOOL),
        )  # fmt: skip
        drawing = n.Call((build.retyped(self.values, shape=(count,)),), node, place=scope.place)
        scope.block[self.position :] = [
            drawing,
            *walk.rewrite(tuple(block), lambda one: [] if is_own(one) else None),
        ]
