"""A name in place of each draft. Values that are never needed at once may have the same."""

import builtins
import dataclasses
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.loops.drafts import HINTED, USERS, Replacement, stem
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent

_COUNTERS = "ijkmpqrs"


def named(function: n.Function, program: n.Program, own_sums: bool) -> n.Function:
    function = _coalesced(function, own_sums)
    statements = list(walk.find(function.body, n.Stmt))
    alone = _sums(statements) if own_sums else set()
    variables = {
        var.name: var for var in (*function.params, *(v for one in statements for v in walk.targets(one)))
    }
    counters = {one.var.name for one in statements if isinstance(one, n.For)}
    others = {var.name for one in statements if not isinstance(one, n.For) for var in walk.targets(one)}
    outer = {*program.constants, *(one.name for one in program.functions), *vars(builtins)}
    clashes = _clashes(function, statements)
    holders = {name: [var] for name, var in variables.items() if stem(name) == name}
    names = {}

    def fits(var: n.Var, name: str) -> bool:
        if name in outer and not (USERS in var.name and name == stem(var.name)):
            return False
        return all(
            _may_share(var, other)
            and other.name not in clashes[var.name]
            and alone.isdisjoint((var.name, other.name))
            for other in holders.get(name, ())
        )

    for var in sorted(variables.values(), key=lambda var: HINTED in var.name):
        if stem(var.name) != var.name and var.name not in counters:
            names[var.name] = next(name for name in _numbered(_wanted(var.name)) if fits(var, name))
            holders.setdefault(names[var.name], []).append(var)
    taken = outer | others | {*names.values(), *(param.name for param in function.params)}
    _name_counters(function.body, taken, names)

    temporaries = frozenset(new for old, new in names.items() if HINTED in old) | function.temporaries
    return dataclasses.replace(function, body=_renamed(function.body, names), temporaries=temporaries)


def renumbered(function: n.Function, program: n.Program) -> n.Function:
    """Each temporary with the lowest number that is free: no `product_2` without a `product`."""
    own = (walk.assigned(function.body) & function.temporaries) - {param.name for param in function.params}
    taken = {*program.constants, *(one.name for one in program.functions), *vars(builtins)}
    taken |= {var.name for var in walk.find(function, n.Var)}
    names = {}
    for name in sorted(own, key=lambda name: (len(name), name)):
        if numbered := re.fullmatch(r"(.+)_\d+", name):
            taken.discard(name)
            names[name] = next(one for one in _numbered(numbered[1]) if one not in taken)
            taken.add(names[name])
    results = Replacement(names)(function.results)
    return dataclasses.replace(function, body=_renamed(function.body, names), results=results)


def _renamed(body: n.Block, names: dict[str, str]) -> n.Block:
    def rule(node: Any) -> Any:
        if isinstance(node, Independent):
            reductions = tuple((names.get(name, name), ufunc) for name, ufunc in node.reductions)
            return dataclasses.replace(node, reductions=reductions)
        if isinstance(node, n.Assign) and node.target == node.value:
            return []
        return n.Allocate(node.lengths, node.fill, type=node.type) if isinstance(node, n.Allocate) else None

    return walk.rewrite(Replacement(names)(body), rule)


def _sums(statements: list[n.Stmt]) -> set[str]:
    return {one.target.name for one in statements if isinstance(one, Accumulate)}


def _coalesced(function: n.Function, own_sums: bool) -> n.Function:
    """`total = …; mean = total` becomes `mean = …`, and `trace_2 = trace` goes if `trace` can stand for both."""
    statements = list(walk.find(function.body, n.Stmt))
    counters = {one.var.name for one in statements if isinstance(one, n.For)}
    counts = Counter(
        var.name for var in (*function.params, *(v for one in statements for v in walk.targets(one)))
    )
    alone = _sums(statements) if own_sums else set()
    params, copies = {param.name for param in function.params}, []
    for one in statements:
        if isinstance(one, n.Assign) and isinstance(one.value, n.Var) and not one.target.ndim:
            source, target = one.value.name, one.target.name
            if source in counters or (source in alone and counts[target] > 1):
                continue
            if HINTED in source:
                copies.append((source, target))
            elif (
                source in counts
                and target not in params
                and re.fullmatch(rf"{re.escape(source)}_\d+", target)
            ):
                copies.append((target, source))
    if not copies:
        return function
    clashes, names = _clashes(function, statements), dict[str, str]()
    for old, new in copies:
        if old not in clashes[new] and {*names, *names.values()}.isdisjoint((old, new)):
            names[old] = new
    return dataclasses.replace(function, body=_renamed(function.body, names))


def _wanted(name: str) -> str:
    return re.sub(r"(_\d+)+$", "", stem(name)) or "value" if HINTED in name else stem(name)


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))


def _may_share(var: n.Var, other: n.Var) -> bool:
    if (var.dtype, var.ndim, _wanted(var.name)) != (other.dtype, other.ndim, _wanted(other.name)):
        return False
    return HINTED not in var.name or (HINTED in other.name and not var.ndim)


def _clashes(function: n.Function, statements: list[n.Stmt]) -> dict[str, set[str]]:
    """For each variable, those that are needed while it is assigned, and the reverse."""
    liveness, found = Liveness(function, in_sizes=False), defaultdict[str, set[str]](set)
    for statement in statements:
        own = {var.name for var in walk.targets(statement)}
        needed = liveness.after(statement) | own
        if isinstance(statement, Independent):  # What its iterations own is not what it sums up.
            own, needed = {name for name, _ in statement.reductions}, walk.assigned(statement)
        pairs = list(itertools.product(own, needed))
        if isinstance(statement, n.For):  # A compiler may read the bounds again in each iteration.
            pairs += itertools.product(walk.reads(walk.own_parts(statement)), walk.assigned(statement.body))
        for name, other in pairs:
            found[name].add(other)
            found[other].add(name)
    return found


def _name_counters(block: n.Block, taken: set[str], names: dict[str, str]) -> None:
    for statement in block:
        inner = taken
        if isinstance(statement, n.For):
            name = statement.var.name
            if HINTED in name:
                choices = itertools.chain(_COUNTERS, _numbered("i"))
                # One of the user's loops may have moved inside, or one that has its name already.
                busy = taken | {names.get(one, one) for one in walk.assigned(statement.body)}
                name = names.setdefault(name, next(one for one in choices if one not in busy))
            inner = taken | {name}
        for nested in walk.blocks(statement):
            _name_counters(nested, inner, names)
