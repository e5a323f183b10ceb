"""Which numbers and lengths are static at each statement, and what keeps the others from being so."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeAlias

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import Extent, Size, Symbol
from npbench.derive.lowerings.values import nodes as v

#: What makes a value traced: a loop in the graph, by its place; a parameter of the entry, by its name; or `DATA`.
Cause: TypeAlias = n.Place | str
Causes: TypeAlias = frozenset[Cause]
DATA = "<data>"
_NONE: Causes = frozenset()
_State: TypeAlias = dict[str | Extent, Causes]


@dataclasses.dataclass(frozen=True)
class Moment:
    """What is traced at one point of a function."""

    state: _State

    def causes(self, what: n.Expr | Size) -> Causes:
        """None if it is static."""
        return _of_size(what, self.state) if isinstance(what, Size) else _of(what, self.state)


class Timing:
    """The loops and parameters in `static` are kept out of the graph where they can be.

    Statements are told apart by identity, and a function stands for its own end.
    """

    def __init__(self, program: n.Program, static: set[Cause], unrolled: int, padded: bool = False) -> None:
        self._program, self._static, self._unrolled, self._padded = program, static, unrolled, padded
        self._before: dict[int, _State] = {}
        self._after: dict[int, _State] = {}
        self._in_graph: set[int] = set()
        self._shapes: dict[str, tuple[Size, ...]] = {}
        self._passed: dict[str, _State] = {function.name: {} for function in program.functions}
        self._returned: dict[tuple[str, int, int], Causes] = {}
        for param in program.entry.params:
            counts = param.type.weak and param.dtype.kind in "biu"
            if not (param.ndim or counts or param.name in static):
                self._passed[program.entry.name][param.name] = frozenset([param.name])
        self._passed[program.entry.name] |= dict.fromkeys(program.varying, frozenset([DATA]))
        known = None
        while known != self._returned:
            known = dict(self._returned)
            for function in reversed(program.functions):
                self._function(function)

    def at(self, where: n.Stmt | n.Function) -> Moment:
        """Where a statement computes its own expressions."""
        return Moment((self._after if isinstance(where, n.While) else self._before)[id(where)])

    def before(self, statement: n.Stmt) -> Moment:
        return Moment(self._before[id(statement)])

    def after(self, control: n.Stmt) -> Moment:
        """After a branch, or at the start of each iteration of a loop and after the last."""
        return Moment(self._after[id(control)])

    def marked(self, function: n.Function) -> n.Function:
        """With `Known` and `Length` where they belong, and the control flow of the graph as such."""

        def mark(node: Any, state: _State) -> Any:
            def rule(one: Any) -> n.Expr | None:
                if isinstance(one, n.Dim):
                    kind = v.Length if state.get(Extent(one.name, one.axis)) else n.Dim
                    return kind(one.name, one.axis, type=one.type)
                if isinstance(one, n.Var) and not one.ndim:
                    return (n.Var if state.get(one.name) else v.Known)(one.name, type=one.type)
                return None

            return walk.rewrite(node, rule)

        def visit(old: n.Stmt) -> n.Stmt:
            state = self.at(old).state
            new = walk.map_parts(old, lambda one: visit(one) if isinstance(one, n.Stmt) else mark(one, state))
            traced = id(old) in self._in_graph
            match new:
                case n.Assign(target, value):
                    kind = v.Known if v.is_static(value) else n.Var
                    return n.Assign(kind(target.name, type=target.type), value, place=old.place)
                case n.Call(targets):
                    return dataclasses.replace(
                        new, targets=tuple(n.Var(one.name, type=one.type) for one in targets)
                    )
                case n.For(var, start, stop, step, body):
                    var = (n.Var if traced else v.Known)(var.name, type=var.type)
                    return (v.Loop if traced else n.For)(var, start, stop, step, body, place=old.place)
                case n.While(test, body):
                    return (v.Repeat if traced else n.While)(test, body, place=old.place)
                case n.If(test, body, orelse):
                    return (v.Branch if traced else n.If)(test, body, orelse, place=old.place)
            return new

        return dataclasses.replace(
            function,
            params=mark(function.params, self._passed[function.name]),
            body=tuple(map(visit, function.body)),
            results=mark(function.results, self._before[id(function)]),
        )

    def _function(self, function: n.Function) -> None:
        self._shapes = {param.name: param.shape for param in function.params}
        self._arrays = {var.name for var in walk.find(function, n.Var) if var.ndim}
        self._facts = Facts(*function.requires)
        self._in_results = {size for result in function.results for size in result.shape}
        self._rests_on: dict[tuple[str, int], set[str]] = {}
        for var in walk.find(function, n.Var):
            for axis, size in enumerate(var.shape):
                self._rests_on.setdefault((var.name, axis), set()).update(size.names)
        for dim in walk.find(function, n.Dim):
            self._rests_on.setdefault((dim.name, dim.axis), set()).update(
                *(size.names for size in dim.type.sizes())
            )
        end = self._before[id(function)] = self._block(function.body, self._passed[function.name])
        self._pass_on(function.results, end)
        for position, result in enumerate(function.results):
            for axis, size in enumerate(result.shape):
                if function is not self._program.entry and (causes := self._length(size, end)):
                    self._returned[function.name, position, axis] = causes

    def _length(self, size: Size, state: _State) -> Causes:
        return _NONE if self._padded else _of_size(size, state)

    def _pass_on(self, node: Any, state: _State) -> None:
        for call in walk.find(node, n.Invoke) if len(self._passed) > 1 else ():
            given: _State = {}
            for param, arg in zip(self._program.function(call.name).params, call.args, strict=True):
                given |= self._bound(param, arg, state)
            self._passed[call.name] = _joined(self._passed[call.name], given)

    def _bound(self, var: n.Var, value: n.Expr, state: _State) -> _State:
        if not var.ndim:
            return {var.name: _of(value, state)}
        return {Extent(var.name, axis): self._length(size, state) for axis, size in enumerate(value.shape)}

    def _results(self, targets: Iterable[n.Var], call: n.Invoke | n.Library, state: _State) -> _State:
        found: _State = {}
        for position, target in enumerate(targets):
            found[target.name] = frozenset([DATA])
            for axis, size in enumerate(target.shape):
                own = self._returned.get((call.name, position, axis), _NONE)
                found[Extent(target.name, axis)] = (
                    own if isinstance(call, n.Invoke) else self._length(size, state)
                )
            self._shapes[target.name] = target.shape
        return found

    def _block(self, block: n.Block, state: _State) -> _State:
        for statement in block:
            self._before[id(statement)] = state
            self._pass_on(walk.own_parts(statement), state)
            match statement:
                case n.Assign(target, value):
                    state = state | self._bound(target, value, state)
                    self._shapes[target.name] = value.shape
                case n.Call(targets, call):
                    state = state | self._results(targets, call, state)
                case n.If(test, body, orelse):
                    shapes = dict(self._shapes)
                    first = self._block(body, state)
                    shapes, self._shapes = self._shapes, shapes
                    both = _joined(first, self._block(orelse, state))
                    state = self._after[id(statement)] = self._under(
                        statement, _of(test, state), both, shapes
                    )
                    self._shapes = shapes | self._shapes
                case n.For() | n.While():
                    state = self._loop(statement, state)
        return state

    def _loop(self, loop: n.For | n.While, entry: _State) -> _State:
        head, shapes = _joined(entry, self._after.get(id(loop), {})), dict(self._shapes)
        while True:
            causes = _NONE.union(
                *(_of(part, entry if isinstance(loop, n.For) else head) for part in walk.own_parts(loop))
            )
            if causes or not (loop.place in self._static or self._is_short(loop)):
                causes |= {loop.place}
            counter: _State = {loop.var.name: causes} if isinstance(loop, n.For) else {}
            end = self._block(loop.body, head | counter)
            wider = self._under(loop, causes, _joined(head, end), shapes)
            if wider == head:
                self._pass_on(walk.own_parts(loop), head)
                self._after[id(loop)] = head
                return head
            head = wider

    def _is_short(self, loop: n.For | n.While) -> bool:
        if not isinstance(loop, n.For) or any(
            isinstance(one, n.For | n.While) for one in walk.everything(loop.body)
        ):
            return False
        start, stop, step = (part.type.value for part in (loop.start, loop.stop, loop.step))
        if (
            start is None
            or stop is None
            or step is None
            or not ((stop - start).is_constant and step.constant)
        ):
            return False
        return len(range(0, int((stop - start).offset), step.constant)) <= self._unrolled

    def _under(
        self, control: n.Stmt, causes: Causes, state: _State, other: dict[str, tuple[Size, ...]]
    ) -> _State:
        """What is assigned under traced control is traced. So is a length that differs on the `other` path."""
        if not causes:
            return state
        self._in_graph.add(id(control))
        changing = walk.assigned(control)
        traced: _State = dict.fromkeys(changing, causes)
        for name in changing & other.keys() if not self._padded else ():
            for axis, (a, b) in enumerate(zip(other[name], self._shapes.get(name, ()), strict=False)):
                # The reader gives a length that differs between paths a variable, which each assigns.
                rests_on = self._rests_on.get((name, axis), set()) if a != b else set()
                own = Extent(name, axis)
                doubles = 2 * Size.of(own) in (a, b)  # as the buffer of a list does
                is_free = Size.of(own) in self._in_results and not self._facts.same(a, b)  # as in a stage
                if (
                    doubles
                    or is_free
                    or not changing.isdisjoint((rests_on | a.names | b.names) - self._arrays)
                ):
                    traced[own] = causes
        return _joined(state, traced)


def _joined(left: _State, right: _State) -> _State:
    return left | {key: causes | left.get(key, _NONE) for key, causes in right.items() if causes}


def _of_size(size: Size, state: _State) -> Causes:
    return _NONE.union(
        *(state.get(leaf.name if isinstance(leaf, Symbol) else leaf, _NONE) for leaf in size.leaves())
    )


def _of(expr: n.Expr, state: _State) -> Causes:
    match expr:
        case n.Const():
            return _NONE
        case n.Var(name) if not expr.ndim:
            return state.get(name, _NONE)
        case n.Dim(name, axis):
            return state.get(Extent(name, axis), _NONE)
        case n.Map(_, parts) if not expr.ndim:
            return _NONE.union(*(_of(part, state) for part in parts))
        case n.Choose(test, yes, no):
            return _of(test, state) | _of(yes, state) | _of(no, state)
    return frozenset([DATA])
