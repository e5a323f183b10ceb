"""The products in a loop that do not depend on its earlier steps, as one matrix product before it.

for j in range(n):                  products = _at_once(lambda j: a[:, j] @ b, range(n))
    c[j, j:] = a[:, j] @ b          for j in range(n):
                                        c[j, j:] = products(j)

The loop stays, and makes its writes in their order.
"""

import dataclasses
import math
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax.support import LARGEST_TABLE
from npbench.derive.printers.jax.tuning import products
from npbench.derive.printers.jax.tuning.context import (
    Context,
    each_loop,
    has_fixed_lengths,
    is_fixed,
    replaced,
    surely_computed,
    updated_part,
)

_FEWEST_STEPS = 8
_LONGEST = 80  # nodes


def tabulate_products(function: n.Function, context: Context) -> n.Function:
    def tabulated(loop: n.Stmt) -> list[n.Stmt]:
        if not isinstance(loop, v.Loop):
            return [loop]
        nest = _Nest(loop, context)
        loop = nest.visit(loop, {}, {})
        return [*nest.tables, loop]

    return each_loop(function, tabulated)


class _Nest:
    def __init__(self, loop: v.Loop, context: Context) -> None:
        self.root, self.context, self.changing = loop, context, walk.assigned(loop)
        self.tables: list[n.Stmt] = []
        #: What the step has assigned so far.
        self.assigned: set[str] = set()

    def visit(self, loop: v.Loop, loops: dict[str, v.Loop], known: dict[str, n.Expr]) -> v.Loop:
        """`known` has the variables that can be computed before the nest, from the counters of `loops`."""
        is_countable = v.is_static(loop.start) or self.is_natural(loop)
        if not (is_countable and v.is_static(loop.stop) and loop.step == build.const(1)):
            return loop
        if loop is not self.root and not is_fixed([loop.start, loop.stop], self.root):
            return loop
        name, body, inside = loop.var.name, [], walk.assigned(loop)
        known = {key: value for key, value in known.items() if key not in inside}
        loops, known = loops | {name: loop}, known | {name: x.Counter(name, type=loop.var.type)}
        for statement in loop.body:
            value = None
            if isinstance(statement, v.Loop):
                self.assigned |= walk.assigned(statement)
                statement = self.visit(statement, loops, known)
            elif isinstance(statement, n.Assign):
                value = self.in_advance(statement.value, known)
                for expr in surely_computed(statement.value):
                    if (
                        products.as_product(expr)
                        and products.keeps_digits(expr, self.context)
                        and expr in walk.find(statement, n.Expr)
                    ):
                        if entry := self.entry(expr, loops, known):
                            statement = replaced(statement, expr, entry)
            self.assigned |= (changed := walk.assigned(statement))
            known = {key: value for key, value in known.items() if key not in changed}
            if value is not None and isinstance(statement, n.Assign):
                known[statement.target.name] = value
            body.append(statement)
        return dataclasses.replace(loop, body=tuple(body))

    def is_natural(self, loop: v.Loop) -> bool:
        return loop.var.type.value is not None and self.context.facts.at_most(0, loop.var.type.value)

    def in_advance(self, expr: n.Expr, known: dict[str, n.Expr]) -> n.Expr | None:
        """In terms of the counters and of what the variables hold before the nest, if it can be."""

        def needs(one: Any) -> Any:
            if isinstance(one, n.Index) and self.is_untouched(one):
                return dataclasses.replace(one, array=build.const(0))
            return None

        unknown = walk.reads(walk.rewrite(expr, needs)) - known.keys()
        if self.changing & unknown or not has_fixed_lengths(expr, self.root):
            return None
        value = walk.substitute(expr, known)
        parts = list(walk.find(value, n.Expr))
        is_plain = not any(isinstance(one, n.Invoke | v.Update | x.Entry) for one in parts)
        return value if is_plain and len(parts) <= _LONGEST else None

    def is_untouched(self, read: n.Index) -> bool:
        """Whether each step writes to the array only at its own counter on one axis, and has not done so yet."""
        array, own = read.array, n.At(self.root.var)
        if not isinstance(array, n.Var) or array.name in self.assigned or not self.is_natural(self.root):
            return False
        writes = [one for one in walk.find(self.root, n.Stmt) if array in walk.targets(one)]
        parts = [read, *map(updated_part, writes)]
        if not all(isinstance(part, n.Index) for part in parts):
            return False
        items = [[item for item in part.items if item != n.NewAxis()] for part in parts]  # type: ignore[union-attr]
        return any(all(item == own for item in column) for column in zip(*items, strict=True))

    def entry(self, expr: n.Expr, loops: dict[str, v.Loop], known: dict[str, n.Expr]) -> n.Expr | None:
        if (value := self.in_advance(expr, known)) is None or (found := products.as_product(value)) is None:
            return None
        (product, *sides), example = found, self.context.example
        left, right = ({one.name for one in walk.find(side, x.Counter)} for side in sides)
        used = [loop for name, loop in loops.items() if name in left | right]
        if left & right or self.root not in used:  # No operand would be used twice.
            return None
        ranges = tuple((one.start if v.is_static(one.start) else build.const(0), one.stop) for one in used)
        steps = {
            one.var.name: example.trips(dataclasses.replace(one, start=start))
            for one, (start, _) in zip(used, ranges, strict=True)
        }
        sizes = [
            self.context.count(one) * math.prod(map(steps.__getitem__, counters))
            for one, counters in zip((value, *sides), (steps, left, right), strict=True)
        ]
        if math.prod(steps.values()) < _FEWEST_STEPS or max(sizes) > LARGEST_TABLE:
            return None
        table = n.Var(self.context.names.new("products"), type=n.Type(expr.dtype))
        self.tables.append(n.Assign(table, x.Table(tuple(steps), ranges, product, type=table.type)))
        return x.Entry(table, tuple(one.var for one in used), type=expr.type)
