"""Keeping an element in a register while it is used many times. The order of its updates stays."""

import dataclasses
import functools

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import cost
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.loops.dependence import Access, elements, positions
from npbench.derive.lowerings.loops.drafts import Axis, Replacement, formula
from npbench.derive.lowerings.loops.elements import hint_for, operation
from npbench.derive.lowerings.loops.nests import Nests, bounds, counter, is_innermost

# How many rows are added at a time, and the most that one's term may cost, in additions.
_TOGETHER, _CHEAP = 4, 6
# A shorter row gains nothing by it.
SHORTEST = 24


def held(nests: Nests) -> n.Block:
    """`for k: c[j] += …` adds to a variable, which is stored once."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        if not is_innermost(loop) or loop.step.type.value != 1 or nests.may_stop(loop):
            return None
        fixed = (one.target for one in loop.body if isinstance(one, n.Store) and _is_fixed(one.target, loop))
        element = next((one for one in fixed if _is_alone(nests, one, loop)), None)
        if element is None:
            return None
        var = nests.writer.temporary(hint_for(element, "item"), element.dtype)

        def in_register(node: n.Expr | n.Stmt) -> n.Expr | n.Stmt | None:
            if isinstance(node, n.Store) and node.target is var:
                return n.Assign(var, node.value, place=node.place)
            return var if node == element else None

        inside = dataclasses.replace(loop, body=walk.rewrite(loop.body, in_register))
        steps = (n.Assign(var, element, place=loop.place), inside, n.Store(element, var, place=loop.place))
        # If the loop never runs, the element may not exist.
        return [n.If(operation("less", loop.start, loop.stop), steps, place=loop.place)]

    return nests.rewritten(nests.function.body, rule)


def preloaded(nests: Nests) -> n.Block:
    """An element that stays the same along an axis is read once. A compiler would have to test for overlap first."""

    def rule(loop: n.For) -> list[n.Stmt] | None:
        if not isinstance(loop, Axis) or not is_innermost(loop) or nests.trips(loop) < _TOGETHER:
            return None
        accesses, names = nests.dependence.accesses(loop.body), {}
        for one in dict.fromkeys(elements(loop.body)):
            assert isinstance(one.array, n.Var)
            own = Access(one.array.name, positions(one))
            if (
                _is_fixed(one, loop)
                and None not in own.positions
                and not nests.dependence.pairs([own], accesses)
            ):
                names[one] = nests.writer.temporary(hint_for(one, "item"), one.dtype)
        body = walk.rewrite(loop.body, lambda node: names.get(node) if isinstance(node, n.Index) else None)
        reads = (n.Assign(var, one, place=loop.place) for one, var in names.items())
        return [*reads, dataclasses.replace(loop, body=body)]

    return nests.rewritten(nests.function.body, rule)


def jammed(nests: Nests) -> n.Block:
    """`for k: for j: c[j] += b[k, j]` takes several `k` for each load and store of `c[j]`."""

    def rule(outer: n.For) -> list[n.Stmt] | None:
        trips = nests.trips(outer)
        if trips < 3 or not outer.body or not (ends := bounds(outer)) or not (parts := nests.parts(outer)):
            return None
        numbers, inner = parts
        match inner.body:
            case [n.Store(target, n.Map(args=(old, term)))] if old == target:
                is_cheap = sum(map(cost, walk.find(term, n.Map))) <= _CHEAP and not any(
                    walk.find(term, n.Invoke)
                )
            case _:
                return None
        changing = walk.assigned(numbers) | {outer.var.name}
        if not is_cheap or not changing.isdisjoint(walk.mentions(target)) or nests.trips(inner) < SHORTEST:
            return None
        if not (nests.is_closed(outer) and _is_alone(nests, target, outer) and nests.separates(inner, outer)):
            return None
        if target in elements((term, numbers)):
            return None
        return _jammed(nests, outer, *ends, trips if trips <= _TOGETHER + 1 else _TOGETHER)

    return nests.rewritten(nests.function.body, rule)


def _jammed(nests: Nests, outer: n.For, start: Size, stop: Size, count: int) -> list[n.Stmt]:
    *numbers, inner = outer.body
    symbol = counter(outer)
    assert symbol is not None and isinstance(inner, n.For)
    [store] = inner.body
    assert isinstance(store, n.Store) and isinstance(update := store.value, n.Map)
    before, terms = list[n.Stmt](), []
    for offset in range(count):
        own = {name: nests.writer.drafts.new(name) for name in sorted(walk.assigned(numbers))}
        copy = Replacement({**own, symbol.name: Size.of(symbol) + offset})
        before += [copy(one) for one in numbers if offset == 0 or isinstance(one, n.Assign)]
        terms.append(copy(update.args[1]))
    value = functools.reduce(lambda a, b: dataclasses.replace(update, args=(a, b)), terms, store.target)
    together = dataclasses.replace(inner, body=(dataclasses.replace(store, value=value),))
    facts = nests.writer.facts
    rest = stop - facts.apply("remainder", facts.apply("max", stop - start, ZERO), Size.of(count))
    ends = outer.start, formula(stop - count + 1), build.const(count)
    many = n.For(outer.var, *ends, (*before, together), place=outer.place)
    return [many] if rest == stop else [many, dataclasses.replace(outer, start=formula(rest))]


def _is_fixed(element: n.Expr, loop: n.For) -> bool:
    assert isinstance(element, n.Index)
    is_plain = not any(isinstance(one, n.Index | n.Invoke) for one in walk.everything(element.items))
    return is_plain and walk.assigned(loop).isdisjoint(walk.mentions(element))


def _is_alone(nests: Nests, element: n.Expr, loop: n.For) -> bool:
    """Whether nothing in the loop may touch its memory, but by these very words."""
    assert isinstance(element, n.Index) and isinstance(element.array, n.Var)
    own = Access(element.array.name, positions(element), writes=True)
    if None in own.positions:
        return False
    if any(
        one != element and (one.array, positions(one)) == (element.array, own.positions)
        for one in elements(loop)
    ):
        return False
    others = nests.dependence.accesses(loop.body) - {own, dataclasses.replace(own, writes=False)}
    return not nests.dependence.may_meet(own, others, walk.assigned(loop))
