"""Moving allocations out of loops, so that all iterations use one array."""

import dataclasses
import functools
from collections import Counter

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Lookup, sources
from npbench.derive.core.sizes import ZERO
from npbench.derive.lowerings.loops.dependence import padded
from npbench.derive.lowerings.loops.drafts import Buffer, divides, formula, with_blocks
from npbench.derive.lowerings.loops.nodes import Independent


class Hoisting:
    def __init__(self, function: n.Function, lookup: Lookup, facts: Facts) -> None:
        self.facts = facts
        statements = list(walk.find(function.body, n.Stmt))
        counts = Counter(var.name for var in function.params)
        counts.update(var.name for one in statements for var in walk.targets(one))
        values = [one.value for one in statements if isinstance(one, n.Assign)]
        values += [
            arg for one in statements if isinstance(one, n.Call) for arg in getattr(one.call, "args", ())
        ]
        renamed = set[str]().union(*(sources(value, lookup) for value in values))
        #: The arrays that no other variable can name, so that nothing sees them being used again.
        self.single = {name for name, count in counts.items() if count == 1} - renamed
        self.padded = padded(function.body)

    def block(self, block: n.Block, in_loop: bool = False) -> n.Block:
        new: list[n.Stmt] = []
        for statement in block:
            loops = isinstance(statement, n.For | n.While)
            statement = with_blocks(statement, functools.partial(self.block, in_loop=in_loop or loops))
            if (loops or (in_loop and isinstance(statement, n.If))) and not getattr(
                statement, "threads", False
            ):
                statement = self._emptied(statement, new)
            new.append(statement)
        return tuple(new)

    def _emptied(self, statement: n.Stmt, before: list[n.Stmt]) -> n.Stmt:
        varying, count = walk.assigned(statement), len(before)

        def without(block: n.Block) -> n.Block:
            moved = [self._outside(one, varying) for one in block]
            before.extend(filter(None, moved))
            return tuple(one for one, outside in zip(block, moved, strict=True) if outside is None)

        new = with_blocks(statement, without)
        if len(before) > count and isinstance(new, Independent):
            return n.For(new.var, new.start, new.stop, new.step, new.body, place=new.place)
        return new

    def _outside(self, statement: n.Stmt, varying: set[str]) -> n.Stmt | None:
        """An allocation as it would be before the loop. The loop may never run, so it must not be able to fail."""
        if not (isinstance(statement, n.Assign) and isinstance(statement.value, Buffer)):
            return None
        target = statement.target
        if target.name not in self.single:
            return None
        shape = []
        for length in statement.value.shape:
            bound = self.facts.extreme(length, lambda leaf: leaf.name in varying, greatest=True)
            if bound is None or (bound != length and target.name not in self.padded) or divides(bound):
                return None
            shape.append(self.facts.apply("max", bound, ZERO))
        kind = n.Type(target.dtype, tuple(shape))
        buffer = Buffer(tuple(map(formula, shape)), None, type=kind)
        return dataclasses.replace(statement, target=n.Var(target.name, type=kind), value=buffer)
