"""Marking the loops whose iterations are independent, and choosing those that threads should share."""

import dataclasses
from collections import Counter

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example, cost
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO, Size, apply
from npbench.derive.lowerings.loops.dependence import Dependence
from npbench.derive.lowerings.loops.drafts import Drafts, Formula, formula, jumps, uses, with_blocks
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent

# In additions. Below this, to wake the threads costs more than they save.
_LEAST_WORK = 120_000
ENOUGH_TRIPS = 8
# An innermost loop with fewer steps uses no vectors, and takes about as long as one with so many.
_VECTOR = 16
_IN_ANY_ORDER = ("maximum", "minimum", "logical_or", "logical_and")


def reaches(node: object, kinds: tuple[type, ...], program: n.Program) -> bool:
    """Whether there is such a node here, or in a function that is called from here."""
    return any(
        isinstance(one, kinds)
        or (isinstance(one, n.Invoke) and reaches(program.function(one.name), kinds, program))
        for one in walk.everything(node)
    )


def marked(function: n.Function, program: n.Program, dependence: Dependence) -> n.Function:
    liveness = Liveness(function)

    def visit(statement: n.Stmt) -> n.Stmt:
        new = with_blocks(statement, lambda block: tuple(map(visit, block)))
        if not isinstance(statement, n.For) or not isinstance(new, n.For):
            return new
        parts = new.var, new.start, new.stop, new.step, new.body
        found = _reductions(statement, liveness) if _is_plain(statement, program) else None
        accesses, varying = dependence.accesses(statement.body), walk.assigned(statement.body)
        if found is None or dependence.carried(accesses, accesses, statement.var, varying):
            return n.For(*parts, place=new.place)
        return Independent(*parts, found, place=new.place)

    return dataclasses.replace(function, body=tuple(map(visit, function.body)))


def _is_plain(loop: n.For, program: n.Program) -> bool:
    if loop.step.type.value != 1 or not loop.body or jumps(loop.body):
        return False
    return not reaches(loop.body, (n.Raise, n.Check, n.Library), program)


def _reductions(loop: n.For, liveness: Liveness) -> tuple[tuple[str, str], ...] | None:
    """None if any other variable takes a value from one iteration to the next, or out of the loop."""
    carried = walk.assigned(loop.body) & (liveness.before(loop.body[0]) | liveness.after(loop))
    mentions = Counter(var.name for var in walk.find(loop.body, n.Var)) if carried else Counter()
    if any(not carried.isdisjoint(uses(one)) for one in walk.find(loop.body if carried else (), Formula)):
        return None
    found = {}
    for name in sorted(carried):
        steps = [one for one in walk.find(loop.body, n.Assign) if one.target.name == name]
        ufuncs = set(map(_folds, steps))
        if len(ufuncs) != 1 or "" in ufuncs or mentions[name] != 2 * len(steps):
            return None
        found[name] = ufuncs.pop()
    return tuple(found.items())


def _folds(step: n.Assign) -> str:
    """The ufunc, if the order of such steps does not matter."""
    if isinstance(step.value, n.Map) and step.value.args[0] == step.target:
        op, exact = step.value.op, step.target.dtype.kind in "iu"
        if op in _IN_ANY_ORDER or (op in ("add", "multiply") and exact) or isinstance(step, Accumulate):
            return op
    return ""


class Choice:
    """Chooses the outermost loops that have enough work. With `evens_out`, it gives the threads equal shares."""

    def __init__(
        self, program: n.Program, examples: dict[str, Example], drafts: dict[str, Drafts], evens_out: bool
    ) -> None:
        self.program, self.examples, self.drafts, self.evens_out = program, examples, drafts, evens_out
        self.barred: set[str] = set()  # the functions that threads call

    def result(self) -> n.Program:
        functions = []
        for function in reversed(self.program.functions):
            if function.name in self.barred:
                self._bar(function.body)
            else:
                function = dataclasses.replace(function, body=self._block(function.body, function.name))
            functions.append(function)
        return dataclasses.replace(self.program, functions=tuple(reversed(functions)))

    def _bar(self, block: n.Block) -> None:
        self.barred |= {call.name for call in walk.find(block, n.Invoke)}

    def _block(self, block: n.Block, function: str) -> n.Block:
        return tuple(self._statement(one, function) for one in block)

    def _statement(self, statement: n.Stmt, function: str) -> n.Stmt:
        if not isinstance(statement, Independent) or reaches(statement, (n.Matmul,), self.program):
            return with_blocks(statement, lambda block: self._block(block, function))
        if self._work(statement, function) < _LEAST_WORK:
            self._bar(statement.body)
            return statement
        if self.examples[function].trips(statement) < ENOUGH_TRIPS:
            inner = with_blocks(statement, lambda block: self._block(block, function))
            if any(loop.threads for loop in walk.find(inner, Independent)):
                return inner
        self._bar(statement.body)
        if self.evens_out and self._is_uneven(statement, function):
            statement = _from_both_ends(statement, self.drafts[function])
        return dataclasses.replace(statement, threads=True)

    def _is_uneven(self, loop: Independent, function: str) -> bool:
        """Whether its early steps have far more or less to do than its late ones, as in a triangle."""
        example, (start, stop) = self.examples[function], (loop.start.type.value, loop.stop.type.value)
        if start is None or stop is None or loop.reductions or example.trips(loop) < 2 * ENOUGH_TRIPS:
            return False
        work = []
        for quarter in (1, 3):
            example.numbers[loop.var.name] = example.size(start) + example.trips(loop) * quarter // 4
            work.append(sum(self._work(one, function) for one in loop.body))
        example.learn(loop)
        return max(work) > 2 * min(work)

    def _work(self, statement: n.Stmt, function: str) -> int:
        example = self.examples[function]
        example.learn(statement)
        total = sum(self._work(one, function) for block in walk.blocks(statement) for one in block)
        if isinstance(statement, n.For | n.While):
            trips = example.trips(statement) if isinstance(statement, n.For) else ENOUGH_TRIPS
            is_innermost = not any(walk.find(statement.body, n.For))
            return total * (max(trips, _VECTOR) if is_innermost else trips)
        for node in walk.everything(walk.own_parts(statement)):
            if isinstance(node, n.Invoke):
                total += sum(self._work(one, node.name) for one in self.program.function(node.name).body)
            elif isinstance(node, n.Map):
                total += cost(node)
            elif isinstance(node, n.Index | n.Sort):
                total += 1 if isinstance(node, n.Index) else 30 * example.count(node.shape)
        return total


def _from_both_ends(loop: Independent, drafts: Drafts) -> Independent:
    """The first step, the last, the second and so on."""
    start, stop = loop.start.type.value, loop.stop.type.value
    assert start is not None and stop is not None
    var = build.integer(drafts.new("i"), ZERO, stop - start - 1)
    turn = var.type.value
    assert turn is not None
    step = start + turn // 2 + apply("remainder", turn, Size.of(2)) * (stop - start - turn)
    body = (n.Assign(loop.var, formula(step), place=loop.place), *loop.body)
    return dataclasses.replace(loop, var=var, start=formula(0), stop=formula(stop - start), body=body)
