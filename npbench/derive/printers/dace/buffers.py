"""Giving every array one allocation.

In DaCe an array is a place of a fixed size, where in NumPy it is a name. So names that stand for the same array are
merged, or else become references or copies. An array whose lengths vary gets the largest that they can be, or else a
scope of its own, in which they are symbols, or else a guess.
"""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sharing import Liveness, Sharing, passed_as
from npbench.derive.core.sizes import ZERO, Size, product
from npbench.derive.printers.dace import whole_arrays
from npbench.derive.printers.dace.bounds import Bounds
from npbench.derive.printers.dace.expressions import is_plain
from npbench.derive.printers.dace.nodes import (
    ONE,
    Declare,
    Outgrown,
    Point,
    Room,
    Scope,
    each_block,
    element,
    jumps_out,
    renamed,
    sweep,
    used,
)
from npbench.derive.printers.dace.symbols import Symbols
from npbench.derive.printers.dace.webs import Groups

_WORTH_THREADS = 100_000  # elements to fill or to copy


def merged(function: n.Function, symbols: Symbols) -> n.Function:
    """With one variable for the two sides of `a = b`, unless one is assigned while the other is still needed."""
    assignments = _assignments(function.body)
    outside = {one.value.name for one in assignments if isinstance(one.value, n.Var)}
    outside -= {one.target.name for one in assignments}
    liveness, groups = Liveness(function, in_sizes=False), Groups()
    apart = {
        (one.target.name, other)
        for one in assignments
        for other in (liveness.after(one) | outside) - {one.target.name, getattr(one.value, "name", "")}
    }
    whole = used(_whole_stores(function))  # These must keep their own shapes.
    for one in assignments:
        if isinstance(one.value, n.Var) and not (
            one.value.name in whole and None in map(symbols.size, _lengths(one))
        ):
            pair = [groups.find(one.target.name), groups.find(one.value.name)]
            if not any({groups.find(a), groups.find(b)} == set(pair) for a, b in apart):
                groups.join(
                    *sorted(pair, key=lambda name: (name not in outside, name in function.temporaries))
                )
    function = renamed(function, {name: groups.find(name) for name in groups.parent})
    return walk.rewrite(
        function, lambda one: [] if isinstance(one, Point) and one.target == one.value else None
    )


def _assignments(block: n.Block) -> list[n.Assign]:
    return [one for one in walk.find(block, n.Assign) if one.target.ndim]


def _whole_stores(function: n.Function) -> list[n.Store]:
    return [one for one in walk.find(function.body, n.Store) if one.target.ndim]


def _lengths(assignment: n.Assign) -> tuple[n.Expr, ...]:
    return assignment.lengths if isinstance(assignment, Point) else assignment.value.lengths  # type: ignore[attr-defined]


class Buffers:
    """`estimate` gives a size in the example. `function` ends up with a `Declare` wherever an array was assigned."""

    def __init__(self, function: n.Function, symbols: Symbols, estimate: Callable[[Size], int]) -> None:
        self.symbols, self.variables, self.estimate = symbols, symbols.variables, estimate
        self.function = function = self._with_references(merged(function, symbols))
        self.bounds = Bounds(function, symbols)
        self.sites: dict[str, list[n.Assign]] = defaultdict(list)
        for one in _assignments(function.body):
            if one.target.name not in self.references:
                self.sites[one.target.name].append(one)
        whole = _whole_stores(function)
        self.whole = {var.name: one for one in whole for var in walk.find(one, n.Var)}
        for one in _assignments(tuple(one for one in function.body if isinstance(one, n.Assign))):
            for size in filter(None, map(symbols.size, _lengths(one))):
                symbols.require(Condition(size), "no length is negative")
        self.mentions = _mentions((function.body, function.results))
        self.capacities: dict[str, tuple[n.Expr, ...]] = {}
        self.function = dataclasses.replace(function, body=self._block(function.body, outermost=True))
        for store in whole:
            self._check_product(store)

    def _with_references(self, function: n.Function) -> n.Function:
        """Arrays that are made once and have one shape can trade names. Any other `a = b` will be a copy."""
        assignments, families = _assignments(function.body), Groups()
        points = [one for one in assignments if isinstance(one, Point)]
        for point in points:
            families.join(point.target.name, point.value.name)  # type: ignore[attr-defined]
        repeated = _assignments(tuple(walk.find(function.body, n.For | n.While)))  # type: ignore[arg-type]
        copied = {families.find(one.target.name) for one in repeated if not isinstance(one, Point)}
        shapes: dict[str, tuple[Size | None, ...]] = {}
        for one in assignments:
            family, shape = families.find(one.target.name), tuple(map(self.symbols.size, _lengths(one)))
            if None in shape or shapes.setdefault(family, shape) != shape:
                copied.add(family)
        self.references = {one.target.name for one in points if families.find(one.target.name) not in copied}
        _check_copies(function, {one.target.name for one in points} - self.references)

        def rule(node: Any) -> list[n.Stmt] | None:
            if not (isinstance(node, n.Assign) and node.target.name in self.references) or isinstance(
                node, Point
            ):
                return None
            memory = self.variables.var(f"{self.variables.wish(node.target.name)}_memory", like=node.target)
            return [dataclasses.replace(node, target=memory), Point(node.target, memory, _lengths(node))]

        function = walk.rewrite(function, rule)
        for array in {one for one in walk.find(function.results, n.Var) if one.name in self.references}:
            result = self.variables.var("result", like=array)
            lengths = next(one.lengths for one in points if one.target == array)
            body, results = (*function.body, Point(result, array, lengths)), function.results
            function = dataclasses.replace(
                function, body=body, results=renamed(results, {array.name: result.name})
            )
        return function

    def _block(self, block: n.Block, outermost: bool = False) -> n.Block:
        new: list[n.Stmt] = []
        for position, one in enumerate(block):
            if not (isinstance(one, n.Assign) and one.target.name in self.sites):
                new.append(each_block(one, self._block))
            elif (capacity := self._capacity(one, block[position:])) is not None:
                self.capacities[one.target.name] = capacity
                new += self._guards(one, capacity)
                new += [Declare(one.target, capacity, place=one.place), *self._filling(one, outermost)]
            else:
                end = position + self._reach(block[position:])
                return (
                    *new,
                    self._scope(one, block[position + 1 : end]),
                    *self._block(block[end:], outermost),
                )
        return tuple(new)

    def _capacity(self, first: n.Assign, rest: n.Block) -> tuple[n.Expr, ...] | None:
        """The lengths to allocate, or None if the array is to have a scope. `rest` starts with `first`."""
        name = first.target.name
        if name in self.capacities:
            return self.capacities[name]
        axes = [[*column] for column in zip(*map(_lengths, self.sites[name]), strict=True)]
        sizes = [self.bounds.greatest(column) for column in axes]
        varying = sum(len(set(column)) > 1 or self.symbols.size(column[0]) is None for column in axes)
        exact = varying and name in self.whole and not isinstance(self.whole[name].value, whole_arrays.Sorted)
        # Room for the greatest of two lengths at once may be far more than is ever needed.
        is_lapack = exact and isinstance(self.whole[name].value, n.Library)
        if (None in sizes or exact or varying > 1) and self._stays_in(name, rest) and not is_lapack:
            if not jumps_out(rest[: self._reach(rest)]):
                return None
        if exact:
            raise first.place.refusal("DaCe's LAPACK calls need matrices whose shapes do not change")
        if None in sizes and self.function.writes:  # It could not be run again with a larger guess.
            raise first.place.refusal(
                "in a function that changes its arguments, DaCe needs a limit on this array's size that follows "
                "from their shapes and integers; allocate the largest array first, and use a slice of it"
            )
        return tuple(
            self.symbols.expression(self.symbols.room(name) if one is None else one) for one in sizes
        )

    def _guards(self, one: n.Assign, capacity: tuple[n.Expr, ...]) -> list[n.Stmt]:
        return [
            n.If(build.ufunc("greater", length, room), (Outgrown("MemoryError", room.name),), place=one.place)
            for length, room in zip(_lengths(one), capacity, strict=True)
            if isinstance(room, n.Var) and isinstance(self.symbols.definitions.get(room.name), Room)
        ]

    def _stays_in(self, name: str, block: n.Block) -> bool:
        return len(self.sites[name]) == 1 and _mentions(block)[name] == self.mentions[name]

    def _reach(self, block: n.Block) -> int:
        """How many statements it takes to hold all uses of the arrays of varying size that they allocate."""
        names: set[str] = set()
        end = 1
        for position, one in enumerate(block):
            if position < end and isinstance(one, n.Assign) and one.target.ndim:
                if None in map(self.symbols.size, _lengths(one)) or not position:
                    names.add(one.target.name)
                    end = 1 + max(at for at, other in enumerate(block) if names & used(other))
        return end

    def _scope(self, first: n.Assign, rest: n.Block) -> n.Stmt:
        varying = dict.fromkeys(one for one in _lengths(first) if self.symbols.size(one) is None)
        counters = {one: self.variables.var("length") for one in varying}
        self.capacities[first.target.name] = capacity = tuple(
            counters.get(one, one) for one in _lengths(first)
        )
        comment = n.Comment("# A map of one iteration makes symbols of the lengths.")
        body: n.Block = (
            comment,
            Declare(first.target, capacity),
            *self._filling(first, False),
            *self._block(rest),
        )
        for length, counter in counters.items():
            body = (Scope(counter, length, build.python("add", length, ONE), ONE, body, place=first.place),)
        return body[0]

    def _filling(self, one: n.Assign, outermost: bool) -> list[n.Stmt]:
        array, lengths, source = one.target, _lengths(one), one.value
        fill = source.fill if isinstance(source, n.Allocate) else source
        if fill is None:
            return []
        if (
            outermost
            and isinstance(fill, n.Const)
            and is_plain(fill)
            and lengths == self.capacities[array.name]
        ):
            return [n.Store(array, fill, place=one.place)]

        def store(at: Sequence[n.Expr]) -> n.Stmt:
            value = element(fill, *at) if isinstance(fill, n.Var) and fill.ndim else fill
            return n.Store(element(array, *at), value, place=one.place)

        size = product(self.symbols.size(length) or ZERO for length in lengths)
        return [sweep(self.variables, lengths, store, self.estimate(size) > _WORTH_THREADS)]

    def shape(self, array: n.Var) -> tuple[n.Expr, ...]:
        """The lengths that an array is declared with."""
        if array.name in self.references:
            return next(one.lengths for one in walk.find(self.function.body, Point) if one.target == array)
        if array.name in self.capacities:
            return self.capacities[array.name]
        sizes = map(self.symbols.facts.canonical, self.symbols.shapes[array.name])
        return tuple(map(self.symbols.expression, sizes))

    def _check_product(self, store: n.Store) -> None:
        if isinstance(store.value, whole_arrays.Sorted):
            return
        shapes = [self.shape(one) for one in whole_arrays.operands(store.value)]
        if isinstance(store.value, n.Matmul):
            left, right = shapes
            fits = left[-1] == right[0] and self.shape(store.target) == left[:-1] + right[1:]  # type: ignore[arg-type]
            # The BLAS leaves its result unset if there is nothing to add up.
            if (
                not fits
                or (inner := self.symbols.size(left[-1])) is None
                or (len(left + right) < 4 and ONE in left + right)
            ):
                raise store.place.refusal("DaCe cannot tell that the shapes in this product fit")
            self.symbols.require(
                Condition(inner - 1), "the inner length of each matrix product is at least 1"
            )


def _mentions(node: Any) -> Counter[str]:
    return Counter(var.name for var in walk.find(node, n.Var))


def _check_copies(function: n.Function, copies: set[str]) -> None:
    """Refuses if a write would be missed by another name for the same array."""
    if not copies:
        return
    sharing, liveness = Sharing(function, lambda _: function), Liveness(function, in_sizes=False)
    arguments = {passed_as(param.name) for param in function.params}
    for store in walk.find(function.body, n.Store):
        name = walk.root(store.target).name  # type: ignore[union-attr]
        others = sharing.aliases([name], store) - {name, passed_as(name)}
        if copies & {name, *others} and others & (liveness.after(store) | arguments):
            raise store.place.refusal(
                "this changes an array that may have a second name, and one of the names gets a new array in a loop "
                "or one of another shape, which DaCe cannot follow; copy the array first"
            )
