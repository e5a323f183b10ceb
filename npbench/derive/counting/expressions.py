"""Counting the operations of an expression, and marking the elements that it reads."""

import collections
import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sizes import Size, Symbol
from npbench.derive.counting import costs
from npbench.derive.counting.footprint import READ, Lanes, varies
from npbench.derive.counting.scope import Array, Scope, Unknown, Window
from npbench.derive.recipes import table
from npbench.errors import Unsupported

DATA = "on values that the call computes"


class Expressions:
    """Where the work depends on the data within known bounds, it takes the least, or with `most` the most."""

    def __init__(self, program: n.Program, most: bool) -> None:
        self.program, self.most = program, most
        self.operations: dict[int, float] = collections.defaultdict(float)  # by the operands' width in bytes
        self.doubts: dict[tuple[n.Place, str], None] = {}
        self.place = n.Place()
        self.is_sure = not most  # whether the call certainly comes here
        self.seen: set[n.Expr] = set()  # in this statement, where a compiler computes each only once

    def invoke(self, call: n.Invoke, scope: Scope) -> list[Any]:
        raise NotImplementedError

    def cheaper(self, scope: Scope, *sides: Callable[[Scope], Any]) -> list[Scope]:
        """Count one of some branches, any of which may be taken."""
        before, was_sure, place, found = self.operations, self.is_sure, self.place, []
        scopes = [Scope(scope.lanes, scope) for _ in sides]
        try:
            for side, inner in zip(sides, scopes, strict=True):
                self.operations, self.is_sure, self.seen = collections.defaultdict(float), False, set()
                side(inner)
                found.append(self.operations)
        finally:
            self.operations, self.is_sure, self.place, self.seen = before, was_sure, place, set()
        found.sort(key=weight)
        if weight(found[0]) < weight(found[-1]):
            self.doubts[place, "which branch is taken"] = None
        for width, count in found[-self.most].items():
            before[width] += count
        return scopes

    def size(self, size: Size, scope: Scope) -> Lanes:
        return scope.size(size, self._bound)

    def _bound(self, symbol: Symbol) -> Size:
        if symbol.low is None or symbol.high is None:
            raise Unknown
        self.doubts[self.place, "how many elements there are"] = None
        return symbol.high if self.most else symbol.low

    def shape(self, expr: n.Expr, scope: Scope) -> tuple[Lanes, ...]:
        lengths = (self.size(size, scope) for size in expr.shape)
        return tuple(np.maximum(one, 0) if varies(one) else max(one, 0) for one in lengths)

    def charge(self, scope: Scope, count: Lanes, *dtypes: np.dtype[Any]) -> None:
        self.operations[costs.width(*dtypes)] += scope.total(count)

    def touch(self, array: Array, access: int) -> None:
        if self.is_sure and array.memory and array.window and not array.memory.is_settled(access):
            array.memory.mark(array.window.frame, array.window.box(), access)

    def use(self, expr: n.Expr, scope: Scope) -> None:
        """Count an expression whose elements are all needed."""
        if expr in self.seen or isinstance(expr, n.Const | n.Dim):
            return
        self.seen.add(expr)
        match expr:
            case n.Var() | n.Index() | n.Transpose() | n.Reshape() | n.Broadcast():
                if expr.ndim or isinstance(expr, n.Index):
                    self.touch(self.view(expr, scope), READ)
            case n.Gather() | n.Compress():
                self.select(expr, scope, READ)
            case n.Choose(test, yes, no):
                self.use(test, scope)
                self._choose(scope.known(test), yes, no, scope)
            case n.Map("where", (test, yes, no)):
                self.use(test, scope)
                self._where(expr, test, (yes, no), scope)
            case n.Invoke():
                if isinstance(result := self.invoke(expr, scope)[0], Array):
                    self.touch(result, READ)
            case n.Library():
                self.library(expr, [expr], scope)
            case _:
                for part in _parts(expr):
                    self.use(part, scope)
                self._work(expr, scope)

    def _where(self, expr: n.Expr, test: n.Expr, sides: Sequence[n.Expr], scope: Scope) -> None:
        """An element needs only its own side. The reader also gives `a[mask] = f(a[mask])` this form."""
        found, before = [], self.operations
        for side in sides:
            own = self._own_steps(side, expr.shape, scope)
            self.operations = collections.defaultdict(float)
            try:
                for step in own:
                    self._work(step, scope)
                found.append(self.operations)
            finally:
                self.operations = before
        if weight(found[0]) != weight(found[1]) and (chosen := scope.computed(test)) is not None:
            share = float(np.mean(chosen)) if np.size(chosen) else 0.0
        else:
            share = float((weight(found[0]) > weight(found[1])) == self.most)
            if weight(found[0]) != weight(found[1]):
                self.doubts[self.place, "which elements are computed"] = None
        for operations, part in zip(found, (share, 1 - share), strict=True):
            for width, count in operations.items():
                before[width] += part * count

    def _own_steps(self, expr: n.Expr, shape: tuple[Size, ...], scope: Scope) -> list[n.Expr]:
        """The operations at the top of `expr` that are made for each element. All else is counted here."""
        if not isinstance(expr, n.Map) or expr.op == "where" or expr.shape != shape or expr in self.seen:
            self.use(expr, scope)
            return []
        return [*dict.fromkeys(one for arg in expr.args for one in self._own_steps(arg, shape, scope)), expr]

    def _choose(self, test: Lanes, yes: n.Expr, no: n.Expr, scope: Scope) -> None:
        if test is None:
            self.cheaper(scope, lambda inner: self.use(yes, inner), lambda inner: self.use(no, inner))
        elif not varies(test):
            self.use(yes if test else no, scope)
        else:
            seen = self.seen
            for side, pick in ((yes, np.flatnonzero(test)), (no, np.flatnonzero(test == 0))):
                if len(pick):
                    self.seen = set(seen)
                    self.use(side, Scope(len(pick), scope, pick))
            self.seen = seen

    def _work(self, expr: n.Expr, scope: Scope) -> None:
        parts = 1 + (expr.dtype.kind == "c")
        match expr:
            case n.Map(op, args, dtypes) if expr.ndim or not _is_bookkeeping(expr, scope):
                exponent = scope.known(args[1]) if op.endswith("power") and not args[1].ndim else None
                each = costs.of_element(expr, None if varies(exponent) else exponent)
                if each:
                    self.charge(scope, each * math.prod(self.shape(expr, scope)), *dtypes)
            case n.Reduce(_, array):
                count = math.prod(self.shape(array, scope)) - math.prod(self.shape(expr, scope))
                self.charge(scope, parts * np.maximum(count, 0), array.dtype)
            case n.Scan(_, array, axis):
                shape = [*self.shape(array, scope)]
                shape[axis] = np.maximum(shape[axis] - 1, 0)
                self.charge(scope, parts * math.prod(shape), array.dtype)
            case n.Matmul(left, right):
                count = costs.of_product(expr, self.shape(left, scope), self.shape(expr, scope))
                self.charge(scope, count, left.dtype, right.dtype)
            case n.Sort(array, axis):
                self.charge(scope, costs.of_sort(self.shape(array, scope), axis), array.dtype)

    def library(self, call: n.Library, results: Sequence[n.Expr], scope: Scope) -> None:
        if call.name not in costs.LIBRARY or isinstance(call, n.Host):
            raise self.foreign(call.name, self.place)
        arguments, dtypes = {}, []
        for name, value in call.arguments:
            for part in _parts(value) if isinstance(value, tuple) else [value] * isinstance(value, n.Expr):
                self.use(part, scope)
            if isinstance(value, n.Expr) and value.ndim:
                arguments[name] = self.shape(value, scope)
                dtypes.append(value.dtype)
            elif isinstance(value, n.Expr) and value.type.value is not None:
                arguments[name] = self.size(value.type.value, scope)
            else:
                arguments[name] = () if isinstance(value, n.Expr) else value
        is_complex = call.name.startswith("linalg.") and any(dtype.kind == "c" for dtype in dtypes)
        count = costs.LIBRARY[call.name](self.shape(results[0], scope), **arguments)
        self.charge(scope, count * (4 if is_complex else 1), *dtypes or [results[0].dtype])

    @staticmethod
    def foreign(name: str, place: n.Place) -> Unsupported:
        title = table.recipes()[name].title if name in table.recipes() else name
        return place.refusal(f"the work of {title} is up to its library")

    def select(self, expr: n.Gather | n.Compress, scope: Scope, access: int) -> None:
        """The elements count only where it is known which they are."""
        keys = expr.indices if isinstance(expr, n.Gather) else (expr.mask,)
        for key in keys:
            self.use(key, scope)
        array = self.view(expr.array, scope)
        memory, window = array.memory, array.window
        if not (self.is_sure and memory and window and not window.is_reshaped) or memory.is_settled(access):
            return
        if any(varies(part) for run in window.box() for part in run):
            return
        chosen = [scope.computed(key) for key in keys]
        if any(one is None for one in chosen):
            return
        picked = np.zeros([length for _, length, _ in window.axes], bool)
        picked[(*[slice(None)] * expr.axis, *chosen)] = True
        memory.mark_picked(window.frame, window.box(), [axis for axis, _, _ in window.axes], picked, access)

    def view(self, expr: n.Expr, scope: Scope) -> Array:
        """Where an array lies, without reading it. Anything but a view is counted, and is new."""
        if isinstance(expr, n.Var):
            return scope[expr.name] or Array()
        if isinstance(expr, n.Invoke):
            return self.invoke(expr, scope)[0]
        if not isinstance(expr, n.VIEWS):
            self.use(expr, scope)
            return Array()
        if not expr.array.ndim:
            self.use(expr.array, scope)
            return Array()
        for item in expr.items if isinstance(expr, n.Index) else ():
            for part in _parts(item):
                self.use(part, scope)
        array, window = self.view(expr.array, scope), None
        if array.window and array.memory and not self.most:
            with contextlib.suppress(Unknown):
                window = _moved(array.window, expr, scope)
        return Array(None, array.memory, window)


def weight(operations: dict[int, float]) -> float:
    """In proportion to the time that they take."""
    return sum(width * count for width, count in operations.items())


def _parts(node: Any) -> list[n.Expr]:
    found: list[n.Expr] = []
    walk.map_parts(node, lambda part: found.append(part) or part)  # type: ignore[func-returns-value]
    return found


def _is_bookkeeping(expr: n.Expr, scope: Scope) -> bool:
    """Whether it is arithmetic on indices, or on numbers that a compiler would compute once."""
    if expr.dtype.kind in "biu" and all(
        one.type.value is not None or one.dtype.kind == "b" and not isinstance(one, n.Var | n.Index)
        for one in walk.find(expr, n.Expr)
    ):
        return scope.known(expr, insists=False) is not None
    if any(isinstance(one, n.Index) for one in walk.everything(expr)):
        return False
    return (value := scope.known(expr, insists=False)) is not None and not varies(value)


def _moved(window: Window, view: n.Expr, scope: Scope) -> Window | None:
    shape = tuple(scope.size(size) for size in view.shape)
    if isinstance(view, n.Reshape):
        if window.is_whole() and not any(map(varies, shape)):
            return Window.whole(shape)
        return dataclasses.replace(window, is_reshaped=True)
    if isinstance(view, n.Broadcast):
        return dataclasses.replace(window, is_reshaped=True)
    if window.is_reshaped:
        keeps_all = math.prod(shape) == math.prod(scope.size(size) for size in _parts(view)[0].shape)
        return window if np.all(keeps_all) else None
    if isinstance(view, n.Transpose):
        return dataclasses.replace(window, axes=tuple(window.axes[axis] for axis in view.axes))
    assert isinstance(view, n.Index)
    first, axes, old = list(window.first), list[Any](), iter(window.axes)
    for item in view.items:
        if isinstance(item, n.NewAxis):
            axes.append((None, 1, 0))
            continue
        axis, length, stride = next(old)
        if isinstance(item, n.Span):
            start = scope.size(item.first)
            axes.append((axis, shape[len(axes)], stride * scope.size(item.stride)))
        elif (start := scope.known(item.index)) is None:
            return None
        else:
            start = start.astype(np.int64, copy=False) if varies(start) else int(start)
            start = start + length * (start < 0)
        if axis is not None:
            first[axis] = first[axis] + start * stride
    return Window(window.frame, tuple(first), tuple(axes))
