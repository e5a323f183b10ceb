"""Python's loops as `lax.scan` and `lax.while_loop`, unrolled only where they are short."""

import ast
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax import analysis, carry
from npbench.derive.jax.arithmetic import operate, truth
from npbench.derive.jax.carry import FirstIterationDiffers, Sharing
from npbench.derive.jax.containers import List, Stack, Steps, check_changeable, is_traced
from npbench.derive.jax.memory import TRACE, Array, Buffer
from npbench.derive.jax.paths import Frame, Variables, is_same, signature
from npbench.derive.jax.spans import Span
from npbench.derive.jax.values import Refusal, Value, span_of
from npbench.errors import Unsupported

if TYPE_CHECKING:
    from npbench.derive.jax.interpreter import Interpreter

_SHORT = 4  # Innermost loops up to this length are unrolled, so that XLA can fuse them.
_SHORT_LIST = 16  # So are loops that build a list, which then stays a real one.
_UNROLLABLE = 64  # Up to this length, a loop that cannot be compiled is unrolled instead.


@dataclass
class Plan:
    """How a loop is compiled. It is found by tracing the body until nothing has to be added."""

    slots: Variables = field(default_factory=dict)
    rebound: set[str] = field(default_factory=set)  # those that the next iteration gets; others only leave
    period: int = 1  # iterations in one compiled step, after which arrays that trade names are back in place


class _Replan(Exception):
    """The plan has changed, so the body must be traced again."""


class Loop:
    """One execution of a `for` or `while` statement."""

    def __init__(
        self, interpreter: "Interpreter", frame: Frame, node: ast.For | ast.While, steps: Steps | None
    ) -> None:
        self.interpreter, self.frame, self.node, self.steps = interpreter, frame, node, steps
        self.trace = TRACE.get()
        self.assigned = analysis.assigned([node.target, *node.body] if isinstance(node, ast.For) else [node])
        self.names = sorted(self.assigned & frame.live[node])
        lists = sorted(analysis.appended(node.body) - self.assigned)
        self.lists = [name for name in lists if isinstance(frame.variables.get(name), List | Stack)]
        self.count = steps.count if steps and isinstance(steps.count, int) else None
        # Whether the number of iterations is known, and no run skips any.
        self.fixed = self.count is not None and not analysis.breaks(node) and self.trace.guard is None

    def run(self) -> None:
        frame, guard = self.frame, self.trace.guard
        outer, frame.breaks = (frame.breaks, frame.continues), []
        try:
            reached = self._choose()
            frame.resume(frame.breaks + [frame.here()] * reached)
        finally:
            frame.breaks, frame.continues = outer
        self.trace.guard = guard

    def _choose(self) -> bool:
        """Compile the loop or unroll it. Like the other steps, says whether its end is reached without `break`."""
        short = _SHORT_LIST if self.lists else _SHORT if analysis.is_innermost(self.node) else 1
        if self.count is not None and (self.count <= short or (self.steps and self.steps.literal)):
            return self._unroll(0, self.count)
        restore = self._checkpoint()
        try:
            try:
                return self._compile(0)
            except FirstIterationDiffers:
                restore()
                self.trace.forbid(jnp.logical_not(self._test(0)), "a loop that changes a type does not run")
                return self._iterate(0) and self._compile(1)
        except (Refusal, Unsupported) as refusal:
            restore()
            if self.count is not None and self.count <= _UNROLLABLE:
                return self._unroll(0, self.count)
            for position in range(0 if self.steps else _UNROLLABLE):
                if not isinstance(going := self._test(position), bool) or self.frame.breaks:
                    break
                if not going or not self._iterate(position):
                    return not going
            raise refusal from None

    def _checkpoint(self) -> Callable[[], None]:
        undo, variables, breaks = self.trace.checkpoint(), dict(self.frame.variables), list(self.frame.breaks)
        containers = [variables[name] for name in self.lists]
        lists = [(own, list(getattr(own, "chunks", own))) for own in containers]

        def restore() -> None:
            undo()
            self.frame.variables, self.frame.breaks = dict(variables), list(breaks)
            for own, items in lists:
                own.superseded, getattr(own, "chunks", own)[:] = False, items

        return restore

    def _unroll(self, start: int, stop: int) -> bool:
        return all(self._iterate(position) for position in range(start, stop))

    def _test(self, position: Any) -> Any:
        """Whether there is an iteration at `position`."""
        if isinstance(self.node, ast.While):
            self.trace.line = self.node.lineno
            return truth(self.interpreter.test(self.node.test, self.frame))
        assert self.steps
        count = self.steps.count
        return operate(np.less, position, count).data if is_traced((position, count)) else position < count

    def _iterate(self, position: Any) -> bool:
        frame, guard, breaks = self.frame, self.trace.guard, len(self.frame.breaks)
        frame.continues = []
        if self.steps and isinstance(self.node, ast.For):
            self.interpreter.bind(self.node.target, self.steps.item(position), frame)
        reached = self.interpreter.block(self.node.body, frame)
        reached = frame.resume(frame.continues + [frame.here()] * reached)
        if len(frame.breaks) == breaks:
            self.trace.guard = guard
        return reached

    def _compile(self, start: int) -> bool:
        going = self._test(start)
        if going is False:
            return True
        entry = dict(self.frame.variables)
        types = tuple(signature(entry[name]) if name in entry else ... for name in self.names)
        # Inner loops are traced again with each plan of the outer ones, so theirs are kept.
        key = (self.node, start, types, self.frame.signature)
        plan = self.interpreter.plans.get(key) or Plan()
        restore = self._checkpoint()
        for _ in range(2 * len(self.names) + 4):
            self.interpreter.plans.pop(key, None)
            try:
                done = _Attempt(self, plan, start).run(going)
            except _Replan:
                restore()
                continue
            self.interpreter.plans[key] = plan
            return self._unroll(done, self.count) if self.fixed and self.count else True
        raise Refusal("the types of the loop's variables do not settle")


class _Attempt:
    """Traces a loop once, by its plan. Every buffer is carried; JAX drops those that do not change."""

    def __init__(self, loop: Loop, plan: Plan, start: int) -> None:
        self.loop, self.plan, self.start = loop, plan, start
        self.frame, self.trace = loop.frame, loop.trace
        self.entry = dict(self.frame.variables)
        self.buffers = list(self.trace.buffers.values())
        self.most = span_of(loop.steps.count).high if loop.steps else math.inf
        self.stacks: dict[str, Stack] = {}

    def run(self, going: Any) -> int:
        """Returns the position up to which a loop of fixed length has got."""
        loop, trace, plan = self.loop, self.trace, self.plan
        if loop.lists and not loop.fixed:
            raise Refusal(
                f"the length of the list {loop.lists[0]} depends on the data; fill an array instead"
            )
        for name in loop.lists:
            check_changeable(self.entry[name])
            self.entry[name].superseded = True
        state = {
            "position": jnp.asarray(self.start, np.int64),
            "going": jnp.asarray(trace.guarded(going), bool),
            "fault": trace.fault,
            "buffers": [buffer.value.data for buffer in self.buffers],
            "variables": carry.pack(plan.slots, self.entry),
        }
        restore, steps = trace.checkpoint(), ((loop.count or 0) - self.start) // plan.period
        if loop.fixed:
            state, rows = lax.scan(lambda now, _: self._step(now), state, length=steps)
        else:
            state = lax.while_loop(
                lambda now: now["going"] & (now["fault"] == 0), lambda now: self._step(now)[0], state
            )
            rows = {}
        read, written, operations = trace.read, trace.written, trace.operations
        restore()
        trace.fault, trace.operations = state["fault"], operations
        trace.read |= read.intersection(self.buffers)
        for buffer, data in zip(self.buffers, state["buffers"], strict=True):
            if buffer in written:
                buffer.store(data)
        results = carry.unpack(plan.slots, state["variables"])
        buffers = carry.buffers_of(results, results)
        self.sharing.link(buffers, may_skip=going is not True or (loop.fixed and not steps))
        dead = loop.assigned.difference(loop.names)
        self.frame.variables = {
            name: thing for name, thing in self.entry.items() if name not in dead
        } | results
        for name in loop.lists:
            self._extend(name, rows[name], set(buffers.values()))
        return self.start + steps * plan.period

    def _step(self, state: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        loop, trace, plan, frame = self.loop, self.trace, self.plan, self.frame
        trace.body, trace.guard, trace.fault, trace.read, trace.written = (
            object(),
            None,
            state["fault"],
            set(),
            set(),
        )
        trace.repeats *= self.most if math.isfinite(self.most) else 2
        trace.lent = []
        for buffer, data in zip(self.buffers, state["buffers"], strict=True):
            buffer.value = Value(data, buffer.value.extents)
        heads = carry.unpack({name: plan.slots[name] for name in sorted(plan.rebound)}, state["variables"])
        self.stacks = {name: Stack(partial=True) for name in loop.lists}
        frame.variables, outer_breaks, frame.breaks = self.entry | heads | self.stacks, frame.breaks, []

        going = self._iterations(state["position"])
        self.stacks = {name: frame.variables[name] for name in loop.lists}  # An inner loop makes new ones.
        continuing = frame.here() if going is not False else None
        frame.resume(frame.breaks + ([continuing] if continuing else []))
        frame.breaks, trace.guard = outer_breaks, None
        self._check_plan(heads, continuing.variables if continuing else {}, frame.variables)
        variables = carry.pack(plan.slots, frame.variables)
        rows = {
            name: stack.joined().read().data if stack.chunks else None for name, stack in self.stacks.items()
        }

        self.sharing = Sharing(
            carry.buffers_of(self.entry, plan.slots), carry.buffers_of(heads, heads), set(self.buffers)
        )
        ends = carry.buffers_of(continuing.variables if continuing else {}, plan.slots)
        self.sharing.follow(ends, carry.buffers_of(frame.variables, plan.slots))
        self._check_lists()
        return {
            "position": state["position"] + plan.period,
            "going": jnp.asarray(going, bool),
            "fault": trace.fault,
            "buffers": [buffer.value.data for buffer in self.buffers],
            "variables": variables,
        }, rows

    def _iterations(self, counter: jax.Array) -> Any:
        """Trace one period. Returns whether another follows, or False if none can."""
        loop, trace = self.loop, self.trace
        span = Span.unknown(object(), self.start, max(self.most - 1, self.start))
        position = Value(counter, weak=True, span=span)
        for remaining in reversed(range(self.plan.period)):
            if not loop._iterate(position):
                return False
            position = operate(np.add, position, 1)
            going = True if loop.fixed else loop._test(position)
            if remaining and going is not True:
                guard, trace.guard = trace.guard, trace.guarded(jnp.logical_not(going))
                self.frame.breaks.append(self.frame.here())
                trace.guard = guard
                trace.guard = trace.guarded(going)
            position = replace(position, span=span_of(position).within(-math.inf, span.high))
        return trace.guarded(going)

    def _check_plan(self, heads: Variables, continuing: Variables, leaving: Variables) -> None:
        """Add to the plan what the body was seen to change."""
        plan, entry, before = self.plan, self.entry, self.entry | heads
        names = [name for name in self.loop.names if name in leaving]
        moved = [
            n for n in names if n in continuing and not (n in before and is_same(continuing[n], before[n]))
        ]
        if plan.period == 1 and (period := _period({n: before.get(n) for n in moved}, continuing)) > 1:
            plan.period = period
            raise _Replan
        slots = dict(plan.slots)
        for name in names:
            if name in slots or not (name in entry and is_same(leaving[name], entry[name])):
                found = carry.slots_of(name, leaving[name])
                if name not in slots:
                    slots[name] = carry.slots_of(name, entry[name]) if name in entry else found
                slots[name] = carry.widened(name, slots[name], found)
        if slots != plan.slots or not plan.rebound.issuperset(moved):
            plan.slots, plan.rebound = slots, plan.rebound.union(name for name in moved if name in slots)
            raise _Replan

    def _check_lists(self) -> None:
        """A list keeps the arrays themselves, where the rows of a scan are copies."""
        lasting = self.sharing.outside | set(self.sharing.heads.values())
        kept = {
            twin for stack in self.stacks.values() for chunk in stack.chunks for twin in chunk.buffer.family
        }
        heads_written = self.trace.written.intersection(self.sharing.heads.values())
        if kept and (heads_written or kept & lasting & self.trace.written):
            raise Refusal("an array is appended to a list and may be written to later; append a copy")

    def _extend(self, name: str, rows: jax.Array | None, results: set[Buffer]) -> None:
        before, added = self.entry[name], self.stacks[name]
        stack = Stack(getattr(before, "partial", False))
        if isinstance(before, Stack):
            stack.chunks, stack.weak = list(before.chunks), before.weak
        else:
            for item in before:
                stack.append(item)
        if rows is not None:
            kept = {twin for chunk in added.chunks for twin in chunk.buffer.family}
            shared = results | (kept & self.sharing.outside).union(*self.sharing.entry.values())
            stack.chunks.append(
                Array.twin(
                    Value(rows.reshape(-1, *rows.shape[2:])),
                    shared if kept - {c.buffer for c in added.chunks} else (),
                )
            )
            stack.weak &= added.weak
        self.frame.variables[name] = stack


def _period(before: Variables, after: Variables) -> int:
    """After how many iterations arrays that only trade names have their own again; 1 if they do not."""
    arrays = {name: thing for name, thing in before.items() if isinstance(thing, Array)}
    source = {name: other for name in arrays for other in arrays if after[name] is arrays[other]}
    period = 1
    for name in source:
        chain = itertools.accumulate(source, lambda now, _: source.get(now, ""), initial=source[name])
        period = math.lcm(period, next((n for n, now in enumerate(chain, 1) if now == name), 1))
    return period if period <= 6 else 1
