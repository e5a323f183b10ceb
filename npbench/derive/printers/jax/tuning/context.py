"""What the rewrites of one function share."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.example import Example
from npbench.derive.core.facts import Facts
from npbench.derive.lowerings.values import nodes as v

LOOPS = (v.Loop, v.Repeat)


@dataclass(frozen=True)
class Context:
    program: n.Program
    examples: dict[str, Example]
    function: str
    facts: Facts
    names: walk.Names

    @property
    def example(self) -> Example:
        return self.examples[self.function]

    def within(self, function: str) -> "Context":
        """For the sizes in a helper."""
        return dataclasses.replace(self, function=function)

    def count(self, expr: n.Expr) -> int:
        """Its elements in the example."""
        return self.example.count(expr.shape)

    def variable(self, like: n.Expr, *hints: str) -> n.Var:
        return n.Var(self.names.new(*hints), type=n.Type(like.dtype, like.shape))


def each_loop(function: n.Function, change: Callable[[Any], list[n.Stmt]]) -> n.Function:
    """Outer loops first. `change` gives a loop in the graph, with the statements to go before and after it."""

    def visit(node: Any) -> Any:
        if isinstance(node, n.Expr):
            return node
        return [walk.map_parts(one, visit) for one in (change(node) if isinstance(node, LOOPS) else [node])]

    return walk.map_parts(function, visit)


def replaced(node: Any, old: n.Expr, new: n.Expr) -> Any:
    def visit(one: Any) -> Any:
        return new if isinstance(one, n.Expr) and one == old else walk.map_parts(one, visit)

    return visit(node)


def updated_part(statement: object) -> n.Index | n.Gather | n.Compress | None:
    """The part, if this is `a = Update(a[...], value)`."""
    match statement:
        case n.Assign(target, v.Update(part, _, "")) if part.array == target:
            return part
    return None


def is_fixed(node: Any, loop: n.Stmt) -> bool:
    return walk.assigned(loop).isdisjoint(walk.reads(node)) and has_fixed_lengths(node, loop)


def has_fixed_lengths(node: Any, loop: n.Stmt) -> bool:
    """Whether the arrays whose lengths it takes are there before the loop, which at most updates them."""
    others = [one for one in walk.find(loop, n.Stmt) if not updated_part(one)]
    made = {target.name for one in others for target in walk.targets(one)}
    return made.isdisjoint(dim.name for dim in walk.find(node, n.Dim))


def surely_computed(expr: n.Expr) -> Iterator[n.Expr]:
    """It and its parts, without those that Python may skip and those that are only written to."""
    yield expr
    parts: list[n.Expr] = []
    if isinstance(expr, v.Update):
        parts = [expr.value]
    elif not (isinstance(expr, n.Choose) and v.is_static(expr.test)):
        walk.map_parts(expr, lambda one: parts.append(one) or one)  # type: ignore[func-returns-value]
    for part in parts:
        yield from surely_computed(part)
