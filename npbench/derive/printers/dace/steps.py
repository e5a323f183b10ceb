"""Breaking statements into steps that DaCe's front end can take.

It has no conditional expression, computes both sides of `and`, reads a loop's bounds anew in each iteration, and must
know the sign of the step. A tasklet's elements must have polynomials for indices.
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size, Symbol
from npbench.derive.printers.dace.expressions import has_plain_form, is_plain, is_polynomial
from npbench.derive.printers.dace.nodes import ONE, ZERO, Mapped, Variables, each_block
from npbench.derive.printers.dace.symbols import formula

_EXACT = (build.BOOL, build.INT, build.FLOAT)


def is_simple(test: n.Expr) -> bool:
    """Whether DaCe copies a condition into C++ as it stands."""
    match test:
        case n.Map(op, args) if op in build.COMPARISONS:
            return all(_is_name_or_number(arg) for arg in args) and any(
                isinstance(arg, n.Var) for arg in args
            )
        case n.Choose(first, second, n.Const(False)) | n.Choose(first, n.Const(True), second):
            return is_simple(first) and is_simple(second)
    return isinstance(test, n.Var)


def _is_name_or_number(expr: n.Expr) -> bool:
    number = isinstance(expr, n.Const) and expr.dtype in _EXACT and 0 <= expr.value < 2**31
    return expr.dtype in _EXACT and (number or isinstance(expr, n.Var))


class Steps:
    def __init__(self, variables: Variables, symbols: set[str], gpu: bool) -> None:
        self.variables, self.symbolic = variables, set(symbols)
        #: Whether the arrays are on another device than this code, and so out of a tasklet's reach.
        self.remote = gpu

    def block(self, block: n.Block) -> n.Block:
        new: list[n.Stmt] = []
        for statement in block:
            steps: list[n.Stmt] = []
            steps.append(self._statement(statement, steps))
            new += [
                one if one.place.line else dataclasses.replace(one, place=statement.place) for one in steps
            ]
        return tuple(new)

    def _statement(self, one: n.Stmt, before: list[n.Stmt]) -> n.Stmt:
        match one:
            case n.Assign(target, value) | n.Store(target, value) if not target.ndim:
                return self._assignment(one, target, value, before)
            case n.Check(left, right):
                message = "this port assumes that two lengths are equal, and they are not"
                failing = n.If(build.python("not_equal", left, right), (n.Raise("ValueError", message),))
                return self._statement(failing, before)
            case n.If(n.Choose(first, second, n.Const(False)) as test, body, ()) if not is_simple(test):
                return self._statement(n.If(first, (n.If(second, body, place=one.place),)), before)
            case n.If(test):
                one = dataclasses.replace(one, test=self._test(test, before))
            case n.While(test, body) if not is_simple(test) and test != build.const(True):
                leaving = n.If(build.negation(test), (n.Break(),), place=one.place)
                one = n.While(build.const(True), (leaving, *body))
            case n.For():
                one = self._loop(one, before)
            case Mapped(counters, ranges):
                self.symbolic |= {counter.name for counter in counters}
                bounds = tuple((self._bound(a, one, before), self._bound(b, one, before)) for a, b in ranges)
                outer, self.remote = self.remote, self.remote and one.schedule == "Sequential"
                body, self.remote = self.block(one.body), outer
                return dataclasses.replace(one, ranges=bounds, body=body)
        return each_block(one, self.block)

    def _assignment(self, one: Any, target: n.Expr, value: n.Expr, before: list[n.Stmt]) -> n.Stmt:
        value = self._respelt(value, before)
        if isinstance(value, n.Choose):
            yes, no = (dataclasses.replace(one, value=side) for side in (value.yes, value.no))
            return self._statement(
                n.If(value.test, (yes,) * (value.yes != target), (no,) * (value.no != target)), before
            )
        value, target = self._value(value, before), self._value(target, before)
        if not is_plain(value):
            value = self._direct(value, before)
            if not self._is_direct(target):
                value = self._held(value, before)
        return dataclasses.replace(one, target=target, value=value)

    def _value(self, expr: n.Expr, before: list[n.Stmt]) -> n.Expr:
        """Without `Choose`, and with plain indices."""
        if isinstance(expr := self._respelt(expr, before), n.Choose):
            return self._held(expr, before, "choice")
        if isinstance(expr, n.Index):
            indices = [self._value(item.index, before) for item in expr.items]  # type: ignore[union-attr]
            items = (n.At(one if is_plain(one) else self._held(one, before, "at")) for one in indices)
            return dataclasses.replace(expr, items=tuple(items))
        return walk.map_parts(expr, lambda part: self._value(part, before))

    def _respelt(self, expr: n.Expr, before: list[n.Stmt]) -> n.Expr:
        """Two common cases in fewer lines: a maximum that passes NaN on, and an index that may count from the end."""
        match expr:
            case n.Map("maximum" | "minimum" as op, args) if expr.dtype.kind == "f" and not has_plain_form(
                expr
            ):
                a, b = (
                    arg if isinstance(arg, n.Var | n.Const | n.Index) else self._held(arg, before)
                    for arg in args
                )
                beyond = build.ufunc("greater" if op == "maximum" else "less", b, a)
                return n.Choose(
                    build.ufunc("bitwise_or", beyond, build.ufunc("not_equal", b, b)), b, a, type=expr.type
                )
            case n.Choose(n.Map("less", (n.Var() as index, n.Const(0))) as test, yes, no) if no == index:
                leaves = {one: Size.of(Symbol(one.name)) for one in walk.find(yes, n.Var)}
                if (size := formula(yes, leaves.get)) is not None and index in leaves:  # type: ignore[arg-type]
                    shift = build.python(
                        "multiply", build.from_size(size - leaves[index]), build.cast(test, build.INT)
                    )
                    return build.ufunc("add", index, shift)
        return expr

    def _is_direct(self, expr: n.Expr) -> bool:
        return all(is_polynomial(item.index, self.symbolic) for item in getattr(expr, "items", ()))

    def _direct(self, expr: n.Expr, before: list[n.Stmt]) -> n.Expr:
        if not self._is_direct(expr) or (self.remote and isinstance(expr, n.Index)):
            return self._held(expr, before, "item")
        return walk.map_parts(expr, lambda part: self._direct(part, before))

    def _held(self, expr: n.Expr, before: list[n.Stmt], wish: str = "value") -> n.Var:
        var = self.variables.var(wish, expr.dtype)
        before += self.block((n.Assign(var, expr),))
        return var

    def _test(self, test: n.Expr, before: list[n.Stmt]) -> n.Expr:
        if is_simple(test):
            return test
        test = self._held(test, before, "holds") if isinstance(test, n.Choose) else self._value(test, before)
        fine = is_plain(test) and not isinstance(test, n.Const)
        return test if fine else self._held(test, before, "holds")

    def _bound(self, expr: n.Expr, loop: n.Stmt, before: list[n.Stmt]) -> n.Expr:
        steady = isinstance(expr, n.Var) and expr.dtype == build.INT and expr.name not in walk.assigned(loop)
        if steady or is_polynomial(expr, self.symbolic):
            return expr
        return self._held(build.cast(expr, build.INT, expr.type.weak), before, "bound")

    def _loop(self, loop: n.For, before: list[n.Stmt]) -> n.For:
        start, stop = self._bound(loop.start, loop, before), self._bound(loop.stop, loop, before)
        large = any(
            not is_polynomial(one, self.symbolic) and isinstance(one, n.Const)
            for one in (loop.start, loop.step)
        )
        if isinstance(loop.step, n.Const) and not large:
            self.symbolic.add(loop.var.name)
            return dataclasses.replace(loop, start=start, stop=stop, step=build.const(int(loop.step.value)))
        step, counter = self._bound(loop.step, loop, before), self.variables.var("turn")
        back = build.python("floor_divide", build.python("subtract", start, stop), step)
        value = n.Assign(loop.var, build.python("add", start, build.python("multiply", counter, step)))
        return self._loop(
            n.For(counter, ZERO, build.python("negative", back), ONE, (value, *loop.body)), before
        )
