"""An innermost loop whose steps are independent, as operations on arrays with one more axis, which comes last.

for j in range(k, n):               r = q @ a[:, :n]
    r = q @ a[:, j]                 a[:, :n] = where(arange(n) >= k, a[:, :n] - r * q[:, None], a[:, :n])
    a[:, j] -= r * q
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.core.sizes import ONE, Size
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values import updates
from npbench.derive.printers.jax.tuning import products
from npbench.derive.printers.jax.tuning.context import Context, has_fixed_lengths, is_fixed, updated_part

_FEWEST_STEPS = 8


class _Unfit(Exception):
    """The loop must stay one."""


def vectorise(function: n.Function, context: Context) -> n.Function:
    liveness = Liveness(function, in_sizes=False)

    def visit(node: Any) -> Any:
        if isinstance(node, v.Loop) and all(isinstance(one, n.Assign | n.Comment) for one in node.body):
            try:
                return _Steps(node, context).at_once(liveness.after(node))
            except _Unfit:
                return node
        return node if isinstance(node, n.Expr) else walk.map_parts(node, visit)

    return walk.map_parts(function, visit)


def _need(holds: object) -> None:
    if not holds:
        raise _Unfit


def _plus(bound: n.Expr, offset: int) -> n.Expr:
    if isinstance(bound, n.Const) and not bound.name:
        return build.const(int(bound.value) + offset)
    return build.python("add", bound, build.const(offset))


class _Steps:
    """All steps from `first` on. If the loop's start is traced, that is 0, and the writes are masked."""

    def __init__(self, loop: v.Loop, context: Context) -> None:
        self.loop, self.context, self.facts = loop, context, context.facts
        self.is_masked = not v.is_static(loop.start)
        self.first = build.const(0) if self.is_masked else loop.start
        counter, first, stop = (one.type.value for one in (loop.var, self.first, loop.stop))
        if counter is None or first is None or stop is None:
            raise _Unfit
        _need(v.is_static(loop.stop) and loop.step == build.const(1))
        _need(is_fixed([loop.start, loop.stop], loop))
        _need(not self.is_masked or self.facts.at_most(0, counter))
        self.counter, self.ends, self.length = counter, (first, stop), stop - first
        _need(max(context.example.size(self.length) / 4, _FEWEST_STEPS) <= context.example.trips(loop))
        self.written = {walk.root(part) for one in loop.body if (part := updated_part(one))}
        _need(has_fixed_lengths(loop.body, loop))
        #: Whether it had no branches, so that NumPy makes each of its reads, which are therefore in bounds.
        self.is_straight = not any(
            isinstance(one, n.Choose)
            or (isinstance(one, n.Map) and one.op == "where" and not one.args[0].ndim)
            for one in walk.everything(loop.body)
        )
        #: The other variables that a step has assigned so far, with the new axis if they need it.
        self.own: dict[str, n.Var] = {}
        self.varying = {loop.var.name}
        #: The shapes of the parts of arrays that are read or written, and those of what is computed from them.
        self.touched: list[tuple[Size, ...]] = [(self.length,)]
        self.computed: list[tuple[Size, ...]] = []

    def at_once(self, live: set[str]) -> list[n.Stmt]:
        body = [self.statement(one) if isinstance(one, n.Assign) else one for one in self.loop.body]
        _need(self.written and live.isdisjoint(self.own))
        # So that no size of the arguments makes this take much more memory than they do.
        _need(all(any(self.is_within(one, other) for other in self.touched) for one in self.computed))
        if self.facts.at_most(0, self.length):
            return body
        return [n.If(build.python("less", self.first, self.loop.stop), tuple(body), place=self.loop.place)]

    def is_within(self, shape: tuple[Size, ...], other: tuple[Size, ...]) -> bool:
        return len(shape) <= len(other) and all(
            a == 1 or self.facts.same(a, b) for a, b in zip(shape[::-1], other[::-1], strict=False)
        )

    def statement(self, statement: n.Assign) -> n.Stmt:
        target, update = statement.target, statement.value
        if target not in self.written:
            value = self(update)
            self.own[target.name] = n.Var(target.name, type=value.type) if self.varies(update) else target
            self.varying = self.varying - {target.name} | ({target.name} if self.varies(update) else set())
            return n.Assign(self.own[target.name], value, place=statement.place)
        if not (isinstance(old := updated_part(statement), n.Index) and isinstance(update, v.Update)):
            raise _Unfit
        part, value = self(old), self.operand(update.value)
        if self.is_masked:
            value = build.ufunc(
                "where", build.ufunc("greater_equal", self.counters(), self.loop.start), value, part
            )
        new = updates.put(part, updates.converted(value, target.dtype))[1]
        return n.Assign(target, new, place=statement.place)

    def varies(self, node: Any) -> bool:
        return not self.varying.isdisjoint(walk.reads(node))

    def counters(self) -> n.Expr:
        length = build.python("subtract", self.loop.stop, self.first)
        steps = n.Arange(length, type=n.Type(build.INT, (self.length,)))
        return steps if self.first == build.const(0) else build.ufunc("add", self.first, steps)

    def operand(self, expr: n.Expr) -> n.Expr:
        """Ready to broadcast against the new axis."""
        new = self(expr)
        if self.varies(expr) or not expr.ndim:
            return new
        kind = n.Type(expr.dtype, (*expr.shape, ONE))
        if isinstance(new, n.Index):
            return n.Index(new.array, (*new.items, n.NewAxis()), type=kind)
        return n.Index(new, (*[updates.WHOLE] * expr.ndim, n.NewAxis()), type=kind)

    def __call__(self, expr: n.Expr) -> n.Expr:
        """With the new axis if it varies from step to step."""
        if not self.varies(expr):
            _need(walk.reads(expr) & walk.assigned(self.loop) <= self.own.keys())
            return expr
        kind = n.Type(expr.dtype, (*expr.shape, self.length))
        self.computed.append(kind.shape)
        dot = products.vector_dot(expr) if products.keeps_digits(expr, self.context) else None
        if dot and sum(map(self.varies, dot)) == 1:
            fixed, moving = sorted(dot, key=self.varies)
            return n.Matmul(self(fixed), self(moving), type=kind)
        match expr:
            case n.Var(name):
                return self.counters() if expr == self.loop.var else self.own[name]
            case n.Map(_, args):
                return dataclasses.replace(expr, args=tuple(map(self.operand, args)), type=kind)
            case n.Choose(test, yes, no) if not v.is_static(test):
                return n.Map(
                    "where", (self(test), self(yes), self(no)), (build.BOOL, *[expr.dtype] * 2), type=kind
                )
            case n.Reduce(_, array):
                return dataclasses.replace(expr, array=self(array), type=kind)
            case n.Index(n.Var()):
                return self.cut(expr, kind)
        raise _Unfit

    def cut(self, read: n.Index, kind: n.Type) -> n.Expr:
        """An array that is written is only ever used at the counter, on its last axis."""
        array, items = read.array, [*read.items]
        moving = [at for at, item in enumerate(items) if self.varies(item)]
        _need(len(moving) == 1 and not self.varies(array) and n.NewAxis() not in items)
        if not isinstance(item := items[axis := moving[0]], n.At):
            raise _Unfit
        if array in self.written:
            _need(self.offset(item.index) == 0 and axis == array.ndim - 1)
        for other in walk.find(
            [*items[:axis], *items[axis + 1 :], *[array] * (array not in self.written)], n.Expr
        ):
            self(other)
        if (offset := self.offset(item.index)) is None:
            _need(array.ndim == 1)
            return n.Gather(array, (self(item.index),), 0, type=kind)
        first, stop = (end + offset for end in self.ends)
        _need(self.facts.at_most(0, first))
        _need(self.is_straight or self.facts.at_most(stop, array.shape[axis]))
        start, end = (_plus(one, offset) for one in (self.first, self.loop.stop))
        if (behind := self.facts.canonical(stop - array.shape[axis]).constant) is not None and behind <= 0:
            end = build.const(behind)
        items[axis] = n.Span(None if first == 0 else start, None if behind == 0 else end, first=first)
        place = sum(isinstance(one, n.Span) for one in items[:axis])
        shape = (*read.shape[:place], self.length, *read.shape[place:])
        part = n.Index(array, tuple(items), type=n.Type(read.dtype, shape))
        self.touched.append(kind.shape)
        whole = array if all(one == updates.WHOLE for one in items) else part
        return build.transpose(whole, [*range(place), *range(place + 1, len(shape)), place])

    def offset(self, index: n.Expr) -> int | None:
        """The constant that it adds to the counter, if it does no more."""
        value = index.type.value
        return (
            (value - self.counter).constant
            if value is not None and walk.reads(index) == {self.loop.var.name}
            else None
        )
