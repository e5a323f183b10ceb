"""Giving each separate use of a name a variable of its own, since in DaCe a variable has one shape and one scope."""

import dataclasses
from typing import Any, TypeAlias

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.nodes import Independent
from npbench.derive.printers.dace.nodes import Variables, each_block, renamed, used

# For each name, the assignments that may have been its last. They are numbered in order, after the parameters' 0.
_Reaching: TypeAlias = dict[str, frozenset[int]]


class Groups:
    """Things that have been joined, each group known by one of its members."""

    def __init__(self) -> None:
        self.parent: dict[Any, Any] = {}

    def find(self, item: Any) -> Any:
        while item in self.parent:
            item = self.parent[item]
        return item

    def join(self, kept: Any, other: Any) -> None:
        if (kept := self.find(kept)) != (other := self.find(other)):
            self.parent[other] = kept


def split(function: n.Function, variables: Variables) -> n.Function:
    """Two assignments keep one variable only if something may read either. No parameter is assigned."""
    function = _unshared(function)
    webs = _Webs(function)
    names = {webs.find((param.name, 0)): param.name for param in function.params}
    copies = []
    for param in function.params:
        web = webs.find((param.name, 0))
        if any(webs.find(assignment) == web for assignment in webs.assignments):
            copies.append(n.Assign(variables.var(param.name, like=param), param, place=function.place))
            names[web] = copies[-1].target.name
    taken = {param.name for param in function.params}

    def name_of(name: str, number: int) -> str:
        if (web := webs.find((name, number))) not in names:
            names[web] = variables.var(name).name if name in taken else name
            taken.add(name)
        return names[web]

    def read(node: Any, reaching: _Reaching) -> Any:
        return renamed(
            node, {name: name_of(name, min(reaching[name])) for name in used(node) & reaching.keys()}
        )

    def visit(old: n.Stmt) -> n.Stmt:
        own = {var.name: name_of(var.name, webs.numbers[id(old)]) for var in walk.targets(old)}
        new = read(each_block(old, lambda _: ()), webs.reaching[id(old)])
        changes = {
            field: renamed(getattr(old, field), own)
            for field in ("target", "var")
            if own and hasattr(old, field)
        }
        changes |= {
            field: tuple(map(visit, getattr(old, field)))
            for field in ("body", "orelse")
            if hasattr(old, field)
        }
        if isinstance(old, Independent):
            reaching = webs.reaching[id(old)]
            changes["reductions"] = tuple(
                (name_of(name, min(reaching[name])), op) for name, op in old.reductions
            )
        return dataclasses.replace(new, **changes)

    body = (*copies, *map(visit, function.body))
    return dataclasses.replace(function, body=body, results=read(function.results, webs.at_end))


def _unshared(node: Any) -> Any:
    """Statements are told apart by identity, and the same one may stand in two places."""
    return each_block(node, lambda block: [_unshared(dataclasses.replace(one)) for one in block])


class _Webs(Groups):
    def __init__(self, function: n.Function) -> None:
        super().__init__()
        statements = list(walk.find(function.body, n.Stmt))
        self.numbers = {id(one): number for number, one in enumerate(statements, 1)}
        self.assignments = [
            (var.name, self.numbers[id(one)]) for one in statements for var in walk.targets(one)
        ]
        self.reaching: dict[int, _Reaching] = {}
        self._exits: list[list[_Reaching]] = []
        self.at_end = self._block(function.body, {param.name: frozenset({0}) for param in function.params})
        reads = [(walk.own_parts(one), self.reaching[id(one)]) for one in statements]
        for parts, reaching in [*reads, (function.results, self.at_end)]:
            for name in used(parts) & reaching.keys():
                for number in reaching[name]:
                    self.join((name, min(reaching[name])), (name, number))

    def _block(self, block: n.Block, state: _Reaching) -> _Reaching:
        for statement in block:
            key = id(statement)
            self.reaching[key] = state = _merged(self.reaching.get(key, {}), state)
            own = {var.name: frozenset({self.numbers[key]}) for var in walk.targets(statement)}
            match statement:
                case n.If(_, body, orelse):
                    state = _merged(self._block(body, state), self._block(orelse, state))
                case n.For(body=body) | n.While(body=body):
                    before = None
                    while state != before:
                        self._exits.append([])
                        before, state = (
                            state,
                            _merged(state, self._block(body, state | own), *self._exits.pop()),
                        )
                    if isinstance(statement, n.While):
                        self.reaching[key] = state
                case n.Break() | n.Continue():
                    self._exits[-1].append(state)
                case _:
                    state = state | own
        return state


def _merged(first: _Reaching, *others: _Reaching) -> _Reaching:
    merged = dict(first)
    for other in others:
        for name, numbers in other.items():
            known = merged.get(name, numbers)
            merged[name] = numbers if known is numbers else known | numbers
    return merged
