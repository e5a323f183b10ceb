"""Which loops become maps, and on a GPU, what runs on the device."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ZERO as NOTHING
from npbench.derive.core.sizes import Size, product
from npbench.derive.lowerings.loops.nodes import Independent
from npbench.derive.printers.dace.nodes import (
    ONE,
    ZERO,
    Declare,
    Mapped,
    Point,
    Scope,
    Variables,
    each_block,
    element,
    integers,
    jumps_out,
    renamed,
    used,
)
from npbench.derive.printers.dace.symbols import Symbols

_MOST_PRIVATE = 2**28  # elements, for all threads together
_MOST_BLOCKS = 65_535  # CUDA's limit on all but the last axis of a map
_IDENTITIES = {"add": 0, "multiply": 1, "bitwise_xor": 0, "logical_xor": 0}


def in_chunks(function: n.Function, variables: Variables, count: int) -> n.Function:
    """A reduction that is worth threads, as one for each of `count` chunks. DaCe would make each step atomic."""

    def rule(loop: Any) -> list[n.Stmt] | None:
        if not (isinstance(loop, Independent) and loop.threads and loop.reductions):
            return None
        chunk, other, chunks = variables.var("chunk"), variables.var("chunk"), build.const(count)
        width, first = variables.var("width"), variables.var("first")
        span = integers("add", integers("subtract", loop.stop, loop.start), build.const(count - 1))
        before: list[n.Stmt] = [n.Assign(width, integers("floor_divide", span, chunks))]
        starts: list[n.Stmt] = [
            n.Assign(first, integers("add", loop.start, integers("multiply", chunk, width)))
        ]
        ends, gathering, names = [], [], {}
        for name, op in loop.reductions:
            total = next(var for var in walk.find(loop, n.Var) if var.name == name)
            part = variables.var("part", total.dtype)
            parts = n.Var(variables.var("parts").name, type=n.Type(total.dtype, (NOTHING,)))
            names[name] = part.name
            before.append(Declare(parts, (chunks,)))
            starts.append(
                n.Assign(part, build.const(total.dtype.type(_IDENTITIES[op])) if op in _IDENTITIES else total)
            )
            ends.append(n.Store(element(parts, chunk), part))
            combined = n.Map(op, (total, element(parts, other)), (total.dtype,) * 2, type=part.type)
            gathering.append(n.Assign(total, combined))
        stop = integers("min", integers("add", first, width), loop.stop)
        own = tuple((names[name], op) for name, op in loop.reductions)
        body = renamed(loop.body, names)
        inner = dataclasses.replace(loop, start=first, stop=stop, body=body, reductions=own, threads=False)
        return [
            *before,
            Independent(chunk, ZERO, chunks, ONE, (*starts, inner, *ends), threads=True),
            n.For(other, ZERO, chunks, ONE, tuple(gathering)),
        ]

    return walk.rewrite(function, rule)


def with_maps(block: n.Block, threads: bool) -> n.Block:
    def rule(loop: Any) -> Mapped | None:
        if not (isinstance(loop, Scope) or (threads and isinstance(loop, Independent) and loop.threads)):
            return None
        if not isinstance(loop, Scope) and any(walk.find(loop, n.Raise)):
            return None
        schedule = "Sequential" if isinstance(loop, Scope) else "CPU_Multicore"
        return Mapped((loop.var,), ((loop.start, loop.stop),), loop.body, schedule, place=loop.place)

    return walk.rewrite(block, rule)


class Gpu:
    """Arrays are on the device, and numbers on the host, which runs the loops around the kernels."""

    def __init__(self, function: n.Function, symbols: Symbols, estimate: Callable[[Size], int]) -> None:
        self.symbols, self.variables, self.estimate = symbols, symbols.variables, estimate
        self.liveness = Liveness(function, in_sizes=False)

    def block(self, block: n.Block) -> n.Block:
        new: list[n.Stmt] = []
        for for_host, group in itertools.groupby(block, self._needs_host):
            run = tuple(group)
            if for_host:
                new += [step for one in run for step in self._kernel(one) or [each_block(one, self.block)]]
            elif any(walk.find(run, n.Store)) or any(walk.find([*walk.find(run, n.For | n.While)], n.Index)):  # type: ignore[arg-type]
                new += self._on_one_thread(run)
            else:
                new += run
        return tuple(new)

    def _needs_host(self, statement: n.Stmt) -> bool:
        return jumps_out(statement) or any(
            _is_for_host(one)
            or isinstance(one, Declare)
            or (isinstance(one, Independent) and not one.reductions)
            for one in walk.find(statement, n.Stmt)
        )

    def _kernel(self, statement: n.Stmt) -> list[n.Stmt]:
        """A nest of independent loops as one map; nothing if it cannot be."""
        loops: list[Independent] = []
        body: n.Block = (statement,)
        while len(loops) < 3 and not (
            loops and self.estimate(self._count(loops[-1]) or NOTHING) > _MOST_BLOCKS
        ):
            match [one for one in body if not isinstance(one, n.Comment)]:
                case [Independent(reductions=()) as loop] if not used(
                    (loop.start, loop.stop)
                ) & walk.assigned(statement):
                    loops, body = [*loops, loop], (*(one for one in body if one is not loop), *loop.body)
                case _:
                    break
        if not loops or any(map(_is_for_host, walk.find(body, n.Stmt))):
            return []
        # A thread cannot allocate, so each gets a part of one array.
        private = {one.target.name: one for one in walk.find(body, Declare)}
        counts = [*map(self._count, loops)]
        sizes = [[*counts, *map(self.symbols.size, one.lengths)] for one in private.values()]
        if any(None in shape or self.estimate(product(shape)) > _MOST_PRIVATE for shape in sizes):  # type: ignore[arg-type]
            return []
        own = tuple(n.At(integers("subtract", loop.var, loop.start)) for loop in loops)

        def rule(node: Any) -> Any:
            if isinstance(node, n.Index) and node.array.name in private:  # type: ignore[attr-defined]
                return dataclasses.replace(node, items=own + node.items)
            return [] if isinstance(node, Declare) else None

        lengths = tuple(self.symbols.expression(count or NOTHING) for count in counts if private)
        ranges = tuple((loop.start, loop.stop) for loop in loops)
        return [
            *(Declare(one.target, lengths + one.lengths) for one in private.values()),
            Mapped(tuple(loop.var for loop in loops), ranges, walk.rewrite(body, rule), "GPU_Device"),
        ]

    def _count(self, loop: n.For) -> Size | None:
        return self.symbols.size(integers("max", integers("subtract", loop.stop, loop.start), ZERO))

    def _on_one_thread(self, run: n.Block) -> list[n.Stmt]:
        """The numbers that it changes are copied in, and come back through an array of one element."""
        before, after = self.liveness.before(run[0]), self.liveness.after(run[-1])
        changed = dict.fromkeys(
            one.target for one in walk.find(run, n.Assign) if one.target.name in before | after
        )
        own = {var: self.variables.var(var.name, var.dtype) for var in changed}
        cells = {
            var: n.Var(
                self.variables.var(f"{self.variables.wish(var.name)}_cell").name,
                type=n.Type(var.dtype, (NOTHING,)),
            )
            for var in changed
            if var.name in after
        }
        body = (
            *(n.Assign(own[var], var) for var in changed if var.name in before),
            *renamed(run, {var.name: copy.name for var, copy in own.items()}),
            *(n.Store(element(cell, ZERO), own[var]) for var, cell in cells.items()),
        )
        return [
            *(Declare(cell, (ONE,)) for cell in cells.values()),
            Mapped((self.variables.var("thread"),), ((ZERO, ONE),), body, "GPU_Device"),
            *(n.Assign(var, element(cell, ZERO)) for var, cell in cells.items()),
        ]


def _is_for_host(statement: n.Stmt) -> bool:
    whole = isinstance(statement, n.Store) and statement.target.ndim > 0
    return whole or isinstance(statement, n.Raise | n.Check | Point | Scope)
