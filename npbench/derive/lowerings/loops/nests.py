"""What the passes that rearrange loops ask about a nest: whether a change is right, and whether it would pay."""

import functools
from collections.abc import Callable, Sequence

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import Size, Symbol
from npbench.derive.lowerings.loops.dependence import Dependence
from npbench.derive.lowerings.loops.drafts import at, jumps, with_blocks
from npbench.derive.lowerings.loops.elements import Writer
from npbench.derive.lowerings.loops.threads import reaches

# A nest whose statements run less often than this in the example is left as it was written.
LEAST_STEPS = 20_000


class Nests:
    """Statements are told apart by identity, so each pass makes its own."""

    def __init__(
        self, function: n.Function, program: n.Program, dependence: Dependence, writer: Writer
    ) -> None:
        self.function, self.program, self.dependence = function, program, dependence
        self.writer, self.example = writer, writer.example

    @functools.cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.function)

    def rewritten(
        self, block: n.Block, rule: Callable[[n.For], Sequence[n.Stmt] | None], times: int = 1
    ) -> n.Block:
        """With what `rule` gives for each busy loop. Where that is None, the loops inside it have their turn."""
        new: list[n.Stmt] = []
        for one in block:
            if not walk.blocks(one) or times * self.steps(one) < LEAST_STEPS:
                new.append(one)
            elif isinstance(one, n.For) and (found := rule(one)) is not None:
                new += found
            else:
                inside = functools.partial(self.rewritten, rule=rule, times=times * self.trips(one))
                new.append(with_blocks(one, inside))
        return tuple(new)

    # Whether it is right

    def may_stop(self, loop: n.Stmt) -> bool:
        """Whether an iteration may end early, or does something whose turn matters."""
        leaves = any(map(jumps, walk.blocks(loop)))
        return leaves or reaches(loop, (n.Raise, n.Check, n.Library), self.program)

    def is_closed(self, loop: n.For) -> bool:
        """Whether all its iterations run, and no variable takes a value from one to the next or out of the loop."""
        if not loop.body or counter(loop) is None or self.may_stop(loop):
            return False
        needed = self._liveness.before(loop.body[0]) | self._liveness.after(loop)
        return needed.isdisjoint(walk.assigned(loop.body))

    def parts(self, outer: n.For) -> tuple[n.Block, n.For] | None:
        """If a closed loop only sets numbers and then runs a closed loop over a fixed range: those, and that loop."""
        *numbers, inner = outer.body
        if not isinstance(inner, n.For) or not all(map(_sets_a_number, numbers)):
            return None
        ranges = [(loop.start, loop.stop, loop.step) for loop in (outer, inner)]
        if any(walk.find(ranges, n.Index)) or not walk.assigned(outer).isdisjoint(walk.mentions(ranges)):
            return None
        return (tuple(numbers), inner) if self.is_closed(inner) else None

    def separates(self, loop: n.For, nest: n.For) -> bool:
        """Whether iterations of the nest that differ in this loop's variable never depend on each other."""
        accesses = self.dependence.accesses(nest.body)
        return not self.dependence.carried(
            accesses, accesses, loop.var, walk.assigned(nest) - {loop.var.name}
        )

    # Whether it pays

    def trips(self, statement: n.Stmt) -> int:
        return self.example.trips(statement) if isinstance(statement, n.For) else 1

    def steps(self, statement: n.Stmt) -> int:
        """How often its busiest statement runs."""
        inner = (self.steps(one) for block in walk.blocks(statement) for one in block)
        return self.trips(statement) * max(inner, default=1)

    def spread(self, loop: n.For, nest: n.For) -> float:
        """How far one step of the loop moves in memory."""
        assert loop.var.type.value is not None
        return self.writer.spread(at(loop.var.type.value), nest.body)


def counter(loop: n.For) -> Symbol | None:
    symbol = None if loop.var.type.value is None else loop.var.type.value.atom
    return symbol if isinstance(symbol, Symbol) and symbol.name == loop.var.name else None


def bounds(loop: n.For) -> tuple[Size, Size] | None:
    """Its start and stop, if it counts in ones and they are known as formulas."""
    start, stop = loop.start.type.value, loop.stop.type.value
    return None if start is None or stop is None or loop.step.type.value != 1 else (start, stop)


def is_innermost(loop: n.Stmt) -> bool:
    return not any(isinstance(one, n.For | n.While) for one in walk.everything(walk.blocks(loop)))


def _sets_a_number(statement: n.Stmt) -> bool:
    if isinstance(statement, n.Assign):
        return not statement.target.ndim and not any(walk.find(statement, n.Invoke))
    return isinstance(statement, n.Comment)
