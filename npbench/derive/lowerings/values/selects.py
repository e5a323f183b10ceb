"""Computing both sides of a branch and selecting, where that is faster than a branch in the graph.

A branch in a loop has a fixed cost in each iteration, and XLA copies an array that only one side updates.
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.values import nodes as v

_COSTLY = (n.Library, n.Matmul, n.Sort, n.Scan, n.For, n.While, v.Branch)


class _Unfit(Exception):
    """The branch must stay one."""


def select(function: n.Function, program: n.Program, names: walk.Names) -> n.Function:
    """Inner branches first, in rounds, since liveness is known only for the statements of one version."""
    new = _Selector(function, program, names).visit(function, looping=function.name != program.entry.name)
    return function if new is function else select(new, program, names)


class _Selector:
    def __init__(self, function: n.Function, program: n.Program, names: walk.Names) -> None:
        self.program, self.names = program, names
        self.liveness = Liveness(function, in_sizes=False)
        self.facts = Facts(*function.requires)
        self.shapes: dict[str, list[tuple[Size, ...]]] = {
            param.name: [param.shape] for param in function.params
        }
        for one in walk.find(function, n.Assign):
            self.shapes.setdefault(one.target.name, []).append(one.value.shape)

    def visit(self, node: Any, looping: bool) -> Any:
        if isinstance(node, n.Expr):
            return node
        inner = looping or isinstance(node, n.For | n.While)
        new = walk.map_parts(node, lambda part: self.visit(part, inner))
        if new is not node or not isinstance(node, v.Branch) or not self.pays(node, looping):
            return new
        try:
            return self.flattened(node)
        except _Unfit:
            return node

    def pays(self, branch: v.Branch, looping: bool) -> bool:
        inside = list(walk.everything((branch.body, branch.orelse)))
        calls = [one for one in inside if isinstance(one, n.Invoke)]
        if any(map(self.has_loop, calls)):
            return False  # It may never end on the values of the side that is not taken.
        costly = any(isinstance(one, _COSTLY) for one in inside) or any(
            arg.ndim for one in calls for arg in one.args
        )
        return not costly or (looping and any(isinstance(one, v.Update) for one in inside))

    def has_loop(self, call: n.Invoke) -> bool:
        inside = walk.everything(self.program.function(call.name))
        return any(
            isinstance(one, v.Loop | v.Repeat) or (isinstance(one, n.Invoke) and self.has_loop(one))
            for one in inside
        )

    def flattened(self, branch: v.Branch) -> list[n.Stmt]:
        live = self.liveness.after(branch)
        match branch.body, branch.orelse:
            case (n.Assign(target, yes) as only,), (n.Assign(other, no),) if target.name == other.name:
                return [dataclasses.replace(only, value=self.either(target, branch.test, yes, no))]
            case (n.Assign() as only,), ():
                return self.side((only,), branch.test, True, live)
        first: list[n.Stmt] = []
        test = branch.test
        if not isinstance(test, n.Var) or test.name in walk.assigned(branch):
            test = n.Var(self.names.new("taken"), type=branch.test.type)
            first.append(n.Assign(test, branch.test, place=branch.place))
        kept = self.liveness.before(branch.orelse[0]) if branch.orelse else live
        return first + self.side(branch.body, test, True, kept) + self.side(branch.orelse, test, False, live)

    def side(self, block: n.Block, test: n.Expr, holds: bool, kept: set[str]) -> list[n.Stmt]:
        """`block`, leaving the variables `kept` as they are unless `test` comes out as `holds`."""
        taken = test if holds else build.negation(test)
        new: list[n.Stmt] = []
        for position, one in enumerate(block):
            changed = kept & walk.assigned(one)
            match one:
                case n.Assign(target, value) if changed:
                    if isinstance(target, v.Known) and target.name in walk.mentions(block[position + 1 :]):
                        raise _Unfit  # What follows may need it to be static.
                    sides = (value, n.Var(target.name, type=target.type))
                    one = dataclasses.replace(
                        one, value=self.either(target, test, *sides[:: 1 if holds else -1])
                    )
                case v.Loop(_, start, stop):
                    ends = (build.cast(end, build.INT, weak=True) for end in (stop, start))
                    one = dataclasses.replace(
                        one, stop=n.Choose(taken, *ends, type=n.Type(build.INT, (), True))
                    )
                case v.Repeat() | v.Branch(orelse=()):
                    one = dataclasses.replace(one, test=build.both(taken, one.test))
                case n.If() if type(one) is n.If and not _assigns_static(one, changed):
                    body, orelse = (tuple(self.side(part, test, holds, kept)) for part in walk.blocks(one))
                    one = dataclasses.replace(one, body=body, orelse=orelse)
                case _ if changed or any(
                    isinstance(part, v.Loop | v.Repeat) for part in walk.everything(one)
                ):
                    raise _Unfit
            new.append(one)
        return new

    def either(self, target: n.Var, test: n.Expr, yes: n.Expr, no: n.Expr) -> n.Expr:
        if not target.ndim:
            kind = n.Type(yes.dtype, (), yes.type.weak and no.type.weak)
            return n.Choose(test, yes, no, type=kind)
        update = next(
            (side for side in (yes, no) if isinstance(side, v.Update) and side.part.array == target), None
        )
        if update is not None and not update.combine:
            parts = [self.part_of(side, update, target) for side in (yes, no)]
            if parts[0] is not None and parts[1] is not None:
                chosen = build.ufunc("where", test, parts[0], parts[1])
                return dataclasses.replace(
                    update, value=chosen if chosen.dtype == target.dtype else build.cast(chosen, target.dtype)
                )
        old = [
            var.shape
            for var in walk.find([side for side in (yes, no) if side != target], n.Var)
            if var == target
        ]
        new = [side.shape for side in (yes, no) if side != target]
        first, *others = new + (old[:1] or self.shapes.get(target.name, [])) * (len(new) < 2)
        if not all(self.facts.same(a, b) for shape in others for a, b in zip(first, shape, strict=True)):
            raise _Unfit
        return build.ufunc("where", test, yes, no)

    def part_of(self, side: n.Expr, update: v.Update, target: n.Var) -> n.Expr | None:
        """What `side` has in the part that `update` replaces, if it is `target` everywhere else."""
        if isinstance(side, v.Update) and side.part == update.part and not side.combine:
            return side.value
        return update.part if side == target else None


def _assigns_static(statement: n.Stmt, names: set[str]) -> bool:
    return any(
        isinstance(one.target, v.Known) and one.target.name in names for one in walk.find(statement, n.Assign)
    )
