"""Which variables may share memory, and which are still needed, at each statement of a function."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from npbench.derive.core import nodes as n
from npbench.derive.core import walk

Lookup: TypeAlias = Callable[[str], n.Function]
# For each array variable, the others that may share its memory.
_State: TypeAlias = dict[str, frozenset[str]]


def passed_as(param: str) -> str:
    """Stands for the caller's own name for an argument, which outlives any assignment to the parameter."""
    return f"<{param}>"


def sources(expr: n.Expr, lookup: Lookup) -> set[str]:
    """The variables whose memory the value of `expr` may lie in; none if it is new."""
    if not expr.ndim:
        return set()
    if isinstance(expr, n.Var):
        return {expr.name}
    if isinstance(expr, n.Invoke):
        return _result_sources(expr, 0, lookup)
    return sources(expr.array, lookup) if isinstance(expr, n.VIEWS) else set()


def _result_sources(call: n.Invoke, position: int, lookup: Lookup) -> set[str]:
    callee = lookup(call.name)
    args = {param.name: sources(arg, lookup) for param, arg in zip(callee.params, call.args, strict=True)}
    return set().union(*(args.get(name, {name}) for name in callee.returns[position]))


def written(statement: n.Stmt, lookup: Lookup) -> set[str]:
    """The variables through which a statement, without its blocks, writes."""
    if isinstance(statement, n.Store):
        target = statement.target
        return sources(
            target.array if isinstance(target, n.Index | n.Gather | n.Compress) else target, lookup
        )
    if isinstance(statement, n.Call) and isinstance(statement.call, n.Invoke):
        callee = lookup(statement.call.name)
        pairs = zip(callee.params, statement.call.args, strict=True)
        return set().union(*(sources(arg, lookup) for param, arg in pairs if param.name in callee.writes))
    return set()


class Sharing:
    """Statements are told apart by identity, so make a new one after a rewrite."""

    def __init__(self, function: n.Function, lookup: Lookup) -> None:
        self.lookup = lookup
        self._before: dict[int, _State] = {}
        self._exits: list[list[_State]] = []
        start: _State = {}
        for param in function.params:
            if param.ndim:
                start = _bound(start, passed_as(param.name), {param.name})
        self._end = self._block(function.body, start)

    def aliases(self, names: Iterable[str], before: n.Stmt | None = None) -> set[str]:
        """These variables and all that may share memory with one, before a statement or at the function's end."""
        return _closure(self._end if before is None else self._before[id(before)], set(names))

    def overlap(self, left: n.Expr, right: n.Expr, before: n.Stmt) -> bool:
        """Whether two values may lie in the same array. Their indices are not compared."""
        return not self.aliases(sources(left, self.lookup), before).isdisjoint(sources(right, self.lookup))

    def changed_by(self, node: n.Stmt | n.Block) -> set[str]:
        """All variables whose elements may change in these statements."""
        each = (self.aliases(written(one, self.lookup), one) for one in walk.find(node, n.Stmt))
        return set().union(*each)

    def _block(self, block: n.Block, state: _State) -> _State:
        for statement in block:
            self._before[id(statement)] = _merged(self._before.get(id(statement), {}), state)
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: n.Stmt, state: _State) -> _State:
        match statement:
            case n.Assign(target, value) if target.ndim:
                return _bound(state, target.name, sources(value, self.lookup))
            case n.Call(targets, call):
                for position, target in enumerate(targets):
                    shared = (
                        _result_sources(call, position, self.lookup) if isinstance(call, n.Invoke) else ()
                    )
                    state = _bound(state, f"<{position}>", set(shared) if target.ndim else set())
                for position, target in enumerate(targets):
                    state = _bound(_bound(state, target.name, {f"<{position}>"}), f"<{position}>", set())
            case n.If(_, body, orelse):
                return _merged(self._block(body, state), self._block(orelse, state))
            case n.For(body=body) | n.While(body=body):
                while True:
                    self._exits.append([])
                    after = _merged(state, self._block(body, state), *self._exits.pop())
                    if after == state:
                        return state
                    state = after
            case n.Break() | n.Continue():
                self._exits[-1].append(state)
        return state


def _closure(state: _State, names: set[str]) -> set[str]:
    return names.union(*(state.get(name, ()) for name in names))


def _bound(state: _State, name: str, shared: set[str]) -> _State:
    others = frozenset(_closure(state, shared) - {name})
    new = {key: state.get(key, frozenset()) - {name} for key in state.keys() | others}
    return new | {key: new[key] | {name} for key in others} | {name: others}


def _merged(*states: _State) -> _State:
    names = set().union(*states)
    return {name: frozenset().union(*(state.get(name, ()) for state in states)) for name in names}


class Liveness:
    """The variables that may be read before they are next assigned. With `in_sizes`, a size counts as a read.

    An assignment that nothing needs reads nothing itself. Statements are told apart by identity.
    """

    def __init__(self, function: n.Function, in_sizes: bool = True) -> None:
        self._in_sizes = in_sizes
        self._after: dict[int, set[str]] = {}
        self._before: dict[int, set[str]] = {}
        self._heads: dict[int, set[str]] = {}
        self._uses: dict[int, set[str]] = {}
        self._loops: list[tuple[set[str], set[str]]] = []  # what is live after a break, and after a continue
        self.at_entry = self._block(function.body, walk.mentions(function.results, in_sizes))

    def before(self, statement: n.Stmt) -> set[str]:
        return self._before[id(statement)]

    def after(self, statement: n.Stmt) -> set[str]:
        return self._after[id(statement)]

    def _block(self, block: n.Block, live: set[str]) -> set[str]:
        for statement in reversed(block):
            key = id(statement)
            if key not in self._uses:
                self._uses[key] = walk.mentions(walk.own_parts(statement), self._in_sizes)
            self._after[key] = self._after.get(key, set()) | live
            live = self._statement(statement, live, self._uses[key])
            self._before[key] = self._before.get(key, set()) | live
        return live

    def _statement(self, statement: n.Stmt, live: set[str], uses: set[str]) -> set[str]:
        own = {target.name for target in walk.targets(statement)}
        match statement:
            case n.Assign(target) if target.name not in live:
                return live
            case n.If(_, body, orelse):
                return self._block(body, live) | self._block(orelse, live) | uses
            case n.For(body=body) | n.While(body=body):
                head = live | uses if isinstance(statement, n.While) else live
                # To start afresh in each round of the loops around it would take time exponential in their depth.
                head = head | self._heads.get(id(statement), set())
                while True:
                    self._loops.append((live, head))
                    more = head | (self._block(body, head) - own)
                    self._loops.pop()
                    if more == head:
                        self._heads[id(statement)] = head
                        return head | uses
                    head = more
            case n.Break() | n.Continue():
                return self._loops[-1][isinstance(statement, n.Continue)]
            case n.Raise():
                return set()
        return (live - own) | uses
