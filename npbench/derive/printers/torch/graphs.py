"""Cutting a lowered program into graphs for `torch.compile`, which would unroll a loop and cannot follow the data.

Python keeps the loops, the branches on data and plain copies. All arithmetic on arrays goes into a graph.
"""

import dataclasses
import itertools
import math
from typing import Any

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness, Sharing
from npbench.derive.lowerings.arrays.nodes import Bits, Fetch, Scatter, on_device

#: Compiling takes longer with each.
MOST_OPERATIONS, MOST_GRAPHS = 300, 8
_ARITHMETIC = (n.Map, n.Reduce, n.Scan, n.Matmul, n.Sort, n.Library, Scatter)


def cut(program: n.Program) -> tuple[n.Program, set[str]]:
    """The program with a function for each graph, and the names of those functions."""
    cutter = _Cutter(program)
    if cutter.costs[program.entry.name] <= MOST_OPERATIONS:
        return program, {program.entry.name}
    functions: list[n.Function] = []
    for function in reversed(program.functions):  # Callers say which of a helper's parameters vary.
        functions[:0] = cutter.function(function) if function.name in cutter.varying else [function]
    if not cutter.graphs:
        raise program.entry.place.refusal(
            "there is no arithmetic on arrays here to compile; use the variant eager"
        )
    return dataclasses.replace(program, functions=tuple(functions)), cutter.graphs


@dataclasses.dataclass(frozen=True)
class _Return(n.Stmt):
    values: tuple[n.Expr, ...]


class _Cutter:
    def __init__(self, program: n.Program) -> None:
        self.program = program
        self.names = walk.Names([*walk.mentions(program.functions), *program.constants])
        self.names.taken |= {prefix + one.name for one in program.functions for prefix in ("", "_")}
        self.graphs: set[str] = set()
        #: For each function that Python runs, the parameters that differ between passes of a loop around its call.
        #: The empty name says that there is such a loop.
        self.varying: dict[str, set[str]] = {program.entry.name: set()}
        self.costs: dict[str, float] = {}
        for function in program.functions:
            self.costs[function.name] = self.cost((function.body, function.results))

    def cost(self, node: Any) -> float:
        """How many operations a trace of it has; infinite if it cannot be traced."""
        if isinstance(node, tuple | list):
            return sum(map(self.cost, node))
        match node:
            case n.For(_, n.Const(start), n.Const(stop), n.Const(step), body):
                return self.cost(body) * max(1, len(range(start, stop, step)))
            case (
                n.For()
                | n.While()
                | n.Break()
                | n.Continue()
                | Fetch()
                | n.Compress()
                | n.Library("bincount")
                | n.Host()
            ):
                return math.inf
            case n.If(test) | n.Choose(test) if any(map(on_device, walk.find(test, n.Expr))):
                return math.inf
        parts: list[Any] = []
        walk.map_parts(node, lambda part: parts.append(part) or part)  # type: ignore[func-returns-value]
        own = (
            self.costs[node.name]
            if isinstance(node, n.Invoke)
            else _computes(node) or isinstance(node, n.Store)
        )
        return own + self.cost(parts)

    def works(self, node: Any, on_arrays: bool = True) -> bool:
        """Whether it has arithmetic on tensors, apart from that of helpers which are cut themselves."""
        for one in walk.everything(node):
            if isinstance(one, n.Invoke) and self.costs[one.name] <= MOST_OPERATIONS:
                if self.works(self.program.function(one.name), on_arrays):
                    return True
            elif _computes(one) and (not on_arrays or not isinstance(one, n.Map) or one.ndim):
                return True
        return False

    def fits(self, node: n.Stmt | n.Expr, varying: set[str]) -> bool:
        """Whether one graph serves for every pass of the loops around it."""
        every = list(walk.find(node, n.Expr))
        numbers = {one.name for one in every if isinstance(one, n.Var) and not on_device(one)}
        sizes = (
            size.names for one in every if one.ndim or isinstance(one, n.Dim) for size in one.type.sizes()
        )
        return varying.isdisjoint(numbers.union(*sizes)) and self.cost(node) <= MOST_OPERATIONS

    def function(self, function: n.Function) -> list[n.Function]:
        """Its graphs, and then itself."""
        varying = self.varying[function.name]
        *body, end = self.separated(
            (*function.body, _Return(function.results, place=function.place)), varying
        )
        assert isinstance(end, _Return)
        self.current = dataclasses.replace(function, body=tuple(body), results=end.values)
        self.liveness = Liveness(self.current, in_sizes=False)
        self.sharing = Sharing(self.current, self.program.function)
        self.made: list[n.Function] = []
        rest = dataclasses.replace(self.current, body=self.outlined(self.current.body, varying))
        return [*self.made, rest]

    def separated(self, block: n.Block, varying: set[str]) -> n.Block:
        """With the arithmetic taken out of each statement that Python must run."""
        new: list[n.Stmt] = []
        for statement in block:
            if isinstance(statement, n.While) and self.works(statement.test):
                leave = n.If(build.negation(statement.test), (n.Break(),), place=statement.place)
                statement = dataclasses.replace(
                    statement, test=build.const(True), body=(leave, *statement.body)
                )
            if isinstance(statement, _Return) or not self.fits(statement, varying):
                statement = self.hoisted(statement, varying, new)
                inner = _varying_in(statement, varying)
                blocks = {
                    name: self.separated(getattr(statement, name), inner)
                    for name in ("body", "orelse")
                    if hasattr(statement, name)
                }
                statement = dataclasses.replace(statement, **blocks)  # type: ignore[arg-type]
            new.append(statement)
        return tuple(new)

    def hoisted(self, statement: n.Stmt, varying: set[str], before: list[n.Stmt]) -> n.Stmt:
        def visit(node: Any) -> Any:
            if isinstance(node, n.Stmt):
                return node
            whole = node is getattr(statement, "target", None) or node is getattr(statement, "call", None)
            whole |= (
                isinstance(statement, n.Assign) and node is statement.value and isinstance(node, n.Invoke)
            )
            if isinstance(node, n.Choose) and not self.fits(node, varying):  # Only one side may be computed.
                return dataclasses.replace(node, test=visit(node.test))
            if whole or not self.fits(node, varying):
                node = walk.map_parts(node, visit)
            is_cut = isinstance(node, n.Invoke) and self.costs[node.name] > MOST_OPERATIONS
            if whole or not on_device(node) or isinstance(statement, n.While):
                return node
            if not (is_cut or (self.works(node) and self.fits(node, varying))):
                return node
            var = n.Var(self.names.new("value"), type=node.type)
            before.extend(self.separated((n.Assign(var, node, place=statement.place),), varying))
            return var

        statement = walk.map_parts(statement, visit)
        parts = walk.own_parts(statement)
        for one in walk.everything(parts):
            if isinstance(one, n.Compress) or (isinstance(one, n.Library) and one.name == "bincount"):
                raise statement.place.refusal(
                    "the graph would break here, where an array's values decide a shape; use the variant eager"
                )
            if isinstance(one, n.Invoke) and self.costs[one.name] > MOST_OPERATIONS:
                pairs = zip(self.program.function(one.name).params, one.args, strict=True)
                changing = {param.name for param, arg in pairs if not self.fits(arg, varying)}
                self.varying[one.name] = self.varying.get(one.name, set()) | changing | ({""} & varying)
        decides = isinstance(statement, n.If | n.While) or (
            isinstance(statement, n.Assign) and not on_device(statement.value)
        )
        if isinstance(statement, Scatter) or self.works(parts, on_arrays=decides or not varying):
            cause = "this changes with each pass of its loop" if varying else "this cannot be traced"
            raise statement.place.refusal(f"{cause}, so it would not be one graph; use the variant eager")
        return statement

    def outlined(self, block: n.Block, varying: set[str]) -> n.Block:
        new: list[n.Stmt] = []
        for fits, group in itertools.groupby(block, lambda one: self.fits(one, varying)):
            run = list(group)
            if fits:
                new += self.graph(run, varying)
                continue
            for statement in run:
                inner = _varying_in(statement, varying)
                blocks = {
                    name: self.outlined(getattr(statement, name), inner)
                    for name in ("body", "orelse")
                    if hasattr(statement, name)
                }
                new.append(dataclasses.replace(statement, **blocks))  # type: ignore[arg-type]
        return tuple(new)

    def graph(self, run: list[n.Stmt], varying: set[str]) -> list[n.Stmt]:
        """The statements that stand for a run of those that fit."""
        busy = [position for position, one in enumerate(run) if self.works(one)]
        if not busy:
            for statement in run if varying else ():
                if self.works(statement, on_arrays=False):
                    raise statement.place.refusal(
                        "this loop computes one number at a time, which compiling only slows; use the variant eager"
                    )
            return run
        first, last = (
            busy[0],
            max(k for k, one in enumerate(run) if any(map(on_device, walk.find(one, n.Expr)))),
        )
        while first and (
            isinstance(run[first - 1], n.Comment) or any(map(on_device, walk.find(run[first - 1], n.Expr)))
        ):
            first -= 1
        body, place = tuple(run[first : last + 1]), run[busy[0]].place
        if self.cost(body) > MOST_OPERATIONS or len(self.graphs) == MOST_GRAPHS:
            raise place.refusal(
                f"this is too much to compile: a port has at most {MOST_GRAPHS} graphs of {MOST_OPERATIONS} "
                "operations; use the variant eager"
            )
        variables = {var.name: var for var in walk.find(self.current, n.Var)}
        results = tuple(
            var
            for name, var in variables.items()
            if name in walk.assigned(body) & self.liveness.after(body[-1])
        )
        graph = n.Function(self.names.new("_step" if varying else "_graph"), (), body, results, place=place)
        needed = Liveness(graph, in_sizes=False).at_entry - self.program.constants.keys()
        params = tuple(var for name, var in variables.items() if name in needed)
        for name in needed & self.written(body):
            if self.sharing.aliases([name], body[0]) & needed - {name}:
                raise place.refusal(
                    f"{name} shares memory with another array, which a graph cannot follow; use the variant eager"
                )
        self.graphs.add(graph.name)
        self.made.append(tidy.prune(dataclasses.replace(graph, params=params), in_sizes=False))
        called = n.Call(results, n.Invoke(graph.name, params, type=n.Type(build.BOOL)), place=place)
        return [*run[:first], called, *run[last + 1 :]]

    def written(self, block: n.Block) -> set[str]:
        """`Sharing` does not know the writes that the lowering makes."""
        names = self.sharing.changed_by(block)
        for one in walk.find(block, n.Stmt):
            if isinstance(one, Scatter) or isinstance(getattr(one, "target", None), Bits):
                names |= self.sharing.aliases(walk.reads(walk.own_parts(one)[0]), one)
        return names


def _computes(node: Any) -> bool:
    return (
        isinstance(node, _ARITHMETIC)
        and not isinstance(node, n.Host)
        and (not isinstance(node, n.Expr) or on_device(node))
    )


def _varying_in(statement: n.Stmt, varying: set[str]) -> set[str]:
    """The numbers that change in a loop, and the arrays whose lengths follow them."""
    if not isinstance(statement, n.For | n.While):
        return varying
    inner = list(walk.find(statement, n.Stmt))
    found = varying | {""} | {var.name for one in inner for var in walk.targets(one) if not var.ndim}
    for one in inner:
        if isinstance(one, n.Assign) and any(size.names & found for size in one.value.shape):
            found.add(one.target.name)
    return found
