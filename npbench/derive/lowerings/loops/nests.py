"""What the passes that rearrange loops ask about a nest: whether a change is right, and whether it would pay."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Callable, Sequence

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO, Size, Symbol, apply
from npbench.derive.lowerings.loops.dependence import Access, Dependence, elements, positions
from npbench.derive.lowerings.loops.drafts import Replacement, at, formula, jumps, with_blocks
from npbench.derive.lowerings.loops.elements import Writer
from npbench.derive.lowerings.loops.threads import reaches

# A nest whose statements run less often than this in the example is left as it was written.
LEAST_STEPS = 10_000


class Nests:
    """Statements are told apart by identity, so each pass makes its own."""

    def __init__(
        self, function: n.Function, program: n.Program, dependence: Dependence, writer: Writer, calls: int
    ) -> None:
        """`calls` says how often the function runs in the example."""
        self.function, self.program, self.dependence = function, program, dependence
        self.writer, self.example, self.calls = writer, writer.example, calls

    @functools.cached_property
    def _liveness(self) -> Liveness:
        return Liveness(self.function)

    def rewritten(
        self, block: n.Block, rule: Callable[[n.For], Sequence[n.Stmt] | None], times: int = 1
    ) -> n.Block:
        """With what `rule` gives for each busy loop. Where that is None, the loops inside it have their turn."""
        new: list[n.Stmt] = []
        for one in block:
            if not walk.blocks(one) or self.calls * times * self.steps(one) < LEAST_STEPS:
                new.append(one)
            elif isinstance(one, n.For) and (found := rule(one)) is not None:
                new += found
            else:
                inside = functools.partial(self.rewritten, rule=rule, times=times * self.trips(one))
                new.append(with_blocks(one, inside))
        return tuple(new)

    def tiled(self, loop: n.For, width: Size | int, count: Size | None = None) -> tuple[n.For, n.For]:
        """For a loop with `bounds`: an empty loop over its tiles, and the loop over one of them."""
        ends = bounds(loop)
        assert ends is not None
        start, stop = ends
        count = (stop - start + width - 1) // width if count is None else count
        tile = build.integer(self.writer.drafts.new("i"), ZERO, count - 1)
        first = start + value_of(tile) * width
        end = apply("min", first + width, stop)
        var = build.integer(loop.var.name, first, end - 1)
        body = Replacement({var.name: value_of(var)})(loop.body)
        part = dataclasses.replace(loop, var=var, start=formula(first), stop=formula(end), body=body)
        return n.For(tile, formula(0), formula(count), loop.step, (), place=loop.place), part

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
        if not all(has_fixed_range(loop, walk.assigned(outer)) for loop in (outer, inner)):
            return None
        return (tuple(numbers), inner) if self.is_closed(inner) else None

    def separates(self, loop: n.For, nest: n.For) -> bool:
        """Whether iterations of the nest that differ in this loop's variable never depend on each other."""
        accesses = self.dependence.accesses(nest.body)
        return not self.dependence.carried(
            accesses, accesses, loop.var, walk.assigned(nest) - {loop.var.name}
        )

    def is_independent(self, loop: n.For) -> bool:
        return bounds(loop) is not None and self.is_closed(loop) and self.separates(loop, loop)

    def is_alone(self, element: n.Expr, loop: n.For) -> bool:
        """Whether nothing in the loop may touch its memory, but by these very words."""
        own = access(element, writes=True)
        if None in own.positions or any(
            one != element and access(one, True) == own for one in elements(loop)
        ):
            return False
        others = self.dependence.accesses(loop.body) - {own, access(element)}
        return not self.dependence.may_meet(own, others, walk.assigned(loop))

    # Whether it pays

    def trips(self, statement: n.Stmt) -> int:
        return self.example.trips(statement) if isinstance(statement, n.For) else 1

    def steps(self, statement: n.Stmt) -> int:
        """How often its busiest statement runs."""
        inner = (self.steps(one) for block in walk.blocks(statement) for one in block)
        return self.trips(statement) * max(inner, default=1)

    def spread(self, loop: n.For, nest: n.For) -> float:
        """How far one step of the loop moves in memory."""
        return self.writer.spread(at(value_of(loop.var)), nest.body)


def call_counts(program: n.Program, examples: dict[str, Example]) -> Counter[str]:
    """Roughly how often each function runs."""
    counts = Counter([program.entry.name])

    def visit(block: n.Block, example: Example, times: int) -> None:
        for one in block:
            for call in walk.find(walk.own_parts(one), n.Invoke):
                counts[call.name] += times
            for inner in walk.blocks(one):
                visit(inner, example, times * (example.trips(one) if isinstance(one, n.For) else 1))

    for function in reversed(program.functions):
        visit(function.body, examples[function.name], counts[function.name])
    return counts


def access(element: n.Expr, writes: bool = False) -> Access:
    assert isinstance(element, n.Index) and isinstance(element.array, n.Var)
    return Access(element.array.name, positions(element), writes)


def value_of(integer: n.Expr) -> Size:
    assert integer.type.value is not None
    return integer.type.value


def counter(loop: n.For) -> Symbol | None:
    symbol = None if loop.var.type.value is None else loop.var.type.value.atom
    return symbol if isinstance(symbol, Symbol) and symbol.name == loop.var.name else None


def bounds(loop: n.For) -> tuple[Size, Size] | None:
    """Its start and stop, if it counts in ones and they are known as formulas."""
    start, stop = loop.start.type.value, loop.stop.type.value
    return None if start is None or stop is None or loop.step.type.value != 1 else (start, stop)


def has_fixed_range(loop: n.For, varying: set[str]) -> bool:
    ends = loop.start, loop.stop, loop.step
    return not any(walk.find(ends, n.Index)) and varying.isdisjoint(walk.mentions(ends))


def is_innermost(loop: n.Stmt) -> bool:
    return not any(isinstance(one, n.For | n.While) for one in walk.everything(walk.blocks(loop)))


def _sets_a_number(statement: n.Stmt) -> bool:
    if isinstance(statement, n.Assign):
        return not statement.target.ndim and not any(walk.find(statement, n.Invoke))
    return isinstance(statement, n.Comment)
