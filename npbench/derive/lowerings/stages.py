"""Cutting a program at the calls that stay in a library, for a framework that cannot call Python.

The work between two such calls becomes a *stage*: a program of its own, which the framework compiles. What is left of
the entry runs in Python, on NumPy's arrays. It has those calls, the loops and branches around them, and the statements
next to them that only move data or compute with single numbers.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import examples
from npbench.derive.core.facts import Condition, Facts
from npbench.derive.core.interface import Interface
from npbench.derive.core.sharing import Liveness, Sharing, passed_as, written
from npbench.derive.core.sizes import ONE, ZERO, Extent, Size, Symbol
from npbench.derive.lowerings.values import control
from npbench.derive.lowerings.values.timing import DATA, Moment, Timing

_LIGHT = (n.Var, n.Const, n.Dim, n.Choose, n.Allocate, n.Copy, *n.VIEWS)
#: The types that variables are sure to have at some point, by name.
_Kinds = dict[str, n.Type]


@dataclasses.dataclass(frozen=True)
class Pause(n.Stmt):
    """The program is cut here too, as at a call that stays in a library."""


def is_needed(program: n.Program) -> bool:
    return any(walk.find(program.entry, n.Host))


def cut(program: n.Program, most: int, passes_lengths: bool) -> tuple[n.Program, list[n.Program]]:
    """The program that Python runs, and at most `most` stages, which it calls by their names. It has no helpers.

    A stage takes an integer that varies in an array, so that it is not compiled again for each value. With
    `passes_lengths`, one that a shape rests on stays an integer.
    """
    cutter = _Cutter(program, passes_lengths)
    entry = cutter.function
    kinds = {one.name: one.type for one in walk.find(entry, n.Var) if one.name in program.constants}
    body = cutter.block(entry.body, kinds | {one.name: one.type for one in entry.params})
    calls = [one for one in walk.find(body, n.Call) if isinstance(one.call, n.Host)]
    place, name = (calls[-1].place, calls[-1].call.name) if calls else (entry.place, "Python")
    if not cutter.stages:
        raise place.refusal(
            f"the work is in {name}, which has to stay in its library, so nothing is left to port"
        )
    if len(cutter.stages) > most:
        raise place.refusal(
            f"the calls that stay in a library cut this function into {len(cutter.stages)} parts, and more than "
            f"{most} would take too long to compile; make them in a loop over a range, or call them outside"
        )
    body = walk.rewrite(body, lambda one: [] if isinstance(one, Pause) else None)
    entry = tidy.prune(dataclasses.replace(entry, body=body), in_sizes=False)
    return dataclasses.replace(program, functions=(entry,)), cutter.stages


def _is_light(node: Any) -> bool:
    return not any(
        isinstance(one, n.For | n.While)
        or (isinstance(one, n.Expr) and not isinstance(one, _LIGHT) and (one.ndim or type(one) is not n.Map))
        for one in walk.everything(node)
    )


def _stays(statement: n.Stmt) -> bool:
    """Whether Python runs it: it holds a cut, leaves the loop around it, or only picks an array for a name."""
    if isinstance(statement, n.If):
        renames = any(walk.is_view(one.value) for one in walk.find(statement, n.Assign))
        return (renames and _is_light(statement)) or any(map(_stays, statement.body + statement.orelse))
    is_cut = any(isinstance(one, n.Host | Pause) for one in walk.everything(statement))
    return is_cut or isinstance(statement, n.Break | n.Continue)


def _separated(function: n.Function, names: walk.Names) -> n.Function:
    """With statements of their own for the work in the results and in what Python has to run."""

    def light(value: Any, before: list[n.Stmt], place: n.Place) -> Any:
        if isinstance(value, n.Host):
            return walk.map_parts(value, lambda one: light(one, before, place))
        if isinstance(value, n.Stmt) or _is_light(value):
            return value
        var = n.Var(names.new("test" if value.type == n.Type(build.BOOL) else "value"), type=value.type)
        before.append(n.Assign(var, value, place=place))
        return var

    def block(old: n.Block) -> n.Block:
        new: list[n.Stmt] = []
        for one in old:
            if _stays(one):
                if isinstance(one, n.While) and not _is_light(one.test):
                    leave = n.If(build.negation(one.test), (n.Break(),), place=one.place)
                    one = n.While(build.const(True), (leave, *one.body), place=one.place)
                sides: Any = {key: block(vars(one)[key]) for key in ("body", "orelse") if key in vars(one)}
                one = dataclasses.replace(one, **sides)
                one = walk.map_parts(one, lambda part: light(part, new, one.place))  # noqa: B023
            new.append(one)
        return tuple(new)

    body = list(block(function.body))
    results = tuple(light(one, body, function.end) for one in function.results)
    return dataclasses.replace(function, body=tuple(body), results=results)


def _after(kinds: _Kinds, statement: n.Stmt) -> _Kinds:
    """For a loop or a branch, this holds at any time inside it too."""
    new = defaultdict(set)
    for target in (one for inner in walk.find(statement, n.Stmt) for one in walk.targets(inner)):
        new[target.name].add(target.type)
    changed = {name for name, types in new.items() if not (types == {kinds.get(name)} and kinds[name].shape)}
    kept = {
        name: kind
        for name, kind in kinds.items()
        if changed.isdisjoint({name}.union(*(size.names for size in kind.sizes())))
    }
    return kept | {one.name: one.type for one in walk.targets(statement) if not walk.blocks(statement)}


def _own(name: str, like: n.Type) -> n.Var:
    """A variable whose sizes rest on nothing else."""
    shape = tuple(size if size == 1 else Size.of(Extent(name, axis)) for axis, size in enumerate(like.shape))
    is_count = like.weak and like.dtype == build.INT
    return n.Var(name, type=n.Type(like.dtype, shape, like.weak, Size.of(Symbol(name)) if is_count else None))


class _Timing(Timing):
    """What is traced here may differ between two calls of a stage."""

    def _results(self, targets: Iterable[n.Var], call: n.Invoke | n.Library, state: Any) -> Any:
        found = super()._results(targets, call, state)
        if isinstance(call, n.Host):
            takes_varying = any(Moment(state).causes(Size.of(leaf)) for leaf in in_shapes(call))
            for target, lengths, shape in zip(targets, call.lengths, call.shapes, strict=True):
                free = [
                    axis for axis, one in enumerate(lengths) if one is None and (takes_varying or not shape)
                ]
                found |= {Extent(target.name, axis): frozenset([DATA]) for axis in free}
        return found


def in_shapes(node: Any) -> Iterator[Symbol | Extent]:
    """What the shapes in it rest on."""
    return (leaf for one in walk.find(node, n.Expr) for size in one.shape for leaf in size.leaves())


class _Cutter:
    def __init__(self, program: n.Program, passes_lengths: bool) -> None:
        self.names, self.passes_lengths = walk.Names.within(program.entry, program), passes_lengths
        separated = _separated(program.entry, self.names)
        self.function = function = control.initialise(separated, True, (n.For, n.While, n.If))
        results = {
            target.name: np.zeros(shape)
            for one in walk.find(function, n.Call)
            for target, shape in zip(one.targets, getattr(one.call, "shapes", ()), strict=False)
            if shape
        }
        program = dataclasses.replace(program, functions=(function,), example=results | program.example)
        self.program, self.stages = program, list[n.Program]()
        self.example, self.timing = examples(program)[function.name], _Timing(program, set(), 0)
        self.liveness, self.sharing = Liveness(function), Sharing(function, program.function)
        self.types = {one.name: one.type for one in walk.find(function, n.Var)}
        self.types |= {
            name: n.Type(value.dtype, tuple(map(Size.of, value.shape)))
            for name, value in program.constants.items()
            if np.ndim(value)
        }
        self.facts = Facts(*function.requires).without(walk.assigned(function.body))
        #: Each write that shows through a second name, with all the names of its memory.
        self.links: list[tuple[n.Stmt, set[str]]] = []
        needed = Liveness(function, in_sizes=False)
        for store in walk.find(function, n.Store):
            through = written(store, program.function)
            changed = self.sharing.aliases(through, store)
            if any(one in needed.after(store) or one[0] == "<" for one in changed - through):
                self.links.append((store, changed))

    def block(self, old: n.Block, kinds: _Kinds) -> n.Block:
        new, run, first = list[n.Stmt](), list[n.Stmt](), kinds
        for one in old:
            kinds = _after(kinds, one)
            if not _stays(one):
                run.append(one)
                continue
            new += self._run(run, first)
            sides: Any = {
                key: self.block(vars(one)[key], kinds) for key in ("body", "orelse") if key in vars(one)
            }
            new.append(dataclasses.replace(one, **sides))
            run, first = [], kinds
        return (*new, *self._run(run, first))

    def _run(self, run: Sequence[n.Stmt], kinds: _Kinds) -> list[n.Stmt]:
        """What takes the place of statements that a framework could run."""
        heavy = [at for at, one in enumerate(run) if not _is_light(one)]
        if not heavy:
            return list(run)
        # A stage makes its own arrays and views, so that fewer are handed over.
        arrays = (at for at, one in enumerate(run) if isinstance(one, n.Assign) and one.target.ndim)
        start, stop = min(heavy[0], next(arrays, len(run))), heavy[-1] + 1
        states = [kinds]
        for one in run:
            states.append(_after(states[-1], one))
        body = tuple(run[start:stop])
        outputs = sorted(walk.assigned(body) & self.liveness.after(body[-1]))
        results = tuple(
            n.Var(name, type=states[stop][name]) if name in states[stop] else _own(name, self._free(name))
            for name in outputs
        )
        inputs = sorted(Liveness(n.Function("", (), body, results)).at_entry)
        params = tuple(_own(name, states[start].get(name) or self._free(name)) for name in inputs)
        function = n.Function("", params, body, results, place=body[0].place, end=body[-1].place)
        if (view := self._lost_view(function)) is not None:
            at = start + view
            return [*self._run(run[:at], kinds), run[at], *self._run(run[at + 1 :], states[at + 1])]
        return [*run[:start], self._stage(function, states[start]), *run[stop:]]

    def _free(self, name: str) -> n.Type:
        kind = self.types[name]
        return dataclasses.replace(kind, shape=(ZERO,) * len(kind.shape))

    def _lost_view(self, function: n.Function) -> int | None:
        """A stage gives back copies, so Python has to make a view that a later write must show through."""
        sharing, inside = Sharing(function, self.program.function), set(map(id, walk.everything(function)))
        given, outputs = {one.name for one in function.params}, walk.reads(function.results)
        for name in sorted(outputs):
            shared = sharing.aliases([name])
            is_linked = any(
                name in names and (name in given or id(one) not in inside) for one, names in self.links
            )
            if is_linked and shared & (outputs | set(map(passed_as, given))) - {name}:
                for at, one in reversed(list(enumerate(function.body))):
                    if isinstance(one, n.Assign) and one.target.name in shared and walk.is_view(one.value):
                        return at
                raise _shared(function.end, name)
        return None

    def _stage(self, function: n.Function, kinds: _Kinds) -> n.Call:
        body, moment = function.body, self.timing.before(function.body[0])
        assigned, lengths = walk.assigned(body), {leaf.name for leaf in in_shapes(body)}
        params, args, first = list[n.Var](), list[n.Expr](), list[n.Stmt]()
        example, varying, renamed = dict[str, Any](), set[Extent](), dict[str, str]()
        for var in function.params:
            name = var.name
            is_held = not var.ndim and var.dtype.kind in "biu" and moment.causes(var)
            if is_held and not (self.passes_lengths and name in lengths):
                args.append(build.allocate([ONE], var.dtype, var))
                params.append(n.Var(self.names.new(f"{name}_held"), type=args[-1].type))
                first.append(
                    n.Assign(var, build.cast(build.element(params[-1], ZERO), var.dtype, var.type.weak))
                )
                example[params[-1].name] = np.full(1, self._number(var))
                continue
            args.append(var)
            params.append(
                param := _own(self.names.new(f"{name}_before"), var.type) if name in assigned else var
            )
            if name in assigned:  # The lowerings take a parameter's sizes to be fixed.
                renamed[name] = param.name
                first.append(n.Assign(n.Var(name, type=param.type), param))
            extents = [Size.of(Extent(name, axis)) for axis in range(var.ndim)]
            varying |= {Extent(param.name, axis) for axis, size in enumerate(extents) if moment.causes(size)}
            shape = [
                max(self.example.size(size), 1) for size in (kinds[name].shape if name in kinds else extents)
            ]
            example[param.name] = np.zeros(shape, var.dtype) if shape else self._number(var)
        known = [*self.facts.conditions]
        for var in function.params:
            formula = walk.rename(n.Var("", type=kinds.get(var.name, var.type)), renamed).type
            pairs = zip(walk.rename(var, renamed).type.sizes(), formula.sizes(), strict=False)
            known += [
                Condition(a - b, is_equality=True) for a, b in pairs if a.names.isdisjoint(b.names) and a != b
            ]
        own, name = [one.name for one in params], self.names.new(f"stage_{len(self.stages) + 1}")
        entry = dataclasses.replace(
            function,
            name=name,
            params=tuple(params),
            body=(*first, *body),
            requires=tuple(one for one in known if one.size.names <= set(own)),
            temporaries=self.function.temporaries - set(own),
        )
        entry = tidy.prune(dataclasses.replace(entry, writes=self._writes(entry, args, body[0])))
        result = ", ".join(f"{{{position}}}" for position in range(len(entry.results)))
        interface = Interface(name, ", ".join(own), tuple(own), tuple(own), result, (), ())
        numbers = {key: value for key, value in self.program.constants.items() if not np.ndim(value)}
        self.stages.append(
            n.Program((entry,), interface, numbers, example=example, varying=frozenset(varying))
        )
        targets: Any = function.results
        return n.Call(targets, n.Invoke(name, tuple(args), type=n.Type(build.BOOL)), place=function.place)

    def _number(self, var: n.Var) -> Any:
        return self.example.size(Size.of(Symbol(var.name))) if var.dtype.kind in "iu" else var.dtype.type()

    def _writes(self, entry: n.Function, args: list[n.Expr], start: n.Stmt) -> frozenset[str]:
        """A parameter that is written to may share no memory with another, so that one's argument becomes a copy."""
        sharing, read = Sharing(entry, self.program.function), walk.reads((entry.body, entry.results))
        changed = sharing.changed_by(entry.body)
        writes = frozenset(one.name for one in entry.params if passed_as(one.name) in changed)
        pairs = list(zip(entry.params, args, strict=True))
        for param, arg in (pair for pair in pairs if pair[0].name in writes):
            first = next(
                at for at, one in enumerate(entry.body) if passed_as(param.name) in sharing.changed_by(one)
            )
            later = walk.reads((entry.body[first + isinstance(entry.body[first], n.Store) :], entry.results))
            shared = self.sharing.aliases(walk.reads(arg), start)
            for at, (other, given) in enumerate(pairs):
                if other is not param and other.name in read and getattr(given, "name", "") in shared:
                    if other.name in writes or later & sharing.aliases(
                        [passed_as(other.name)], entry.body[first]
                    ):
                        raise _shared(entry.place, param.name)
                    args[at] = n.Copy(given, type=given.type)
        return writes


def _shared(place: n.Place, name: str) -> Exception:
    return place.refusal(
        f"{name} shares its memory with another array that is written to, and this framework cannot follow that past "
        "a call that stays in a library; use one name for the array, or a .copy()"
    )
