"""Each array statement of a function as loops of its own. Later passes merge them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import passed_as, sources
from npbench.derive.lowerings.loops import layout, products, reductions
from npbench.derive.lowerings.loops.drafts import HINTED, Return, formula, stem, with_blocks
from npbench.derive.lowerings.loops.elements import assignment, convert, stretched
from npbench.derive.lowerings.loops.stores import Stores
from npbench.derive.lowerings.loops.views import changes_while_named

_NO_VIEWS = "this framework has no views, and a copy would miss a write; index the array itself"


class Statements(Stores):
    def block(self, block: n.Block) -> n.Block:
        with self.writer.block() as lowered:
            for statement in block:
                self.current, self.writer.held = statement, {}
                self.writer.place = statement.place if statement.place.line else self.writer.place
                self.statement(statement)
        return tuple(lowered)

    def statement(self, statement: n.Stmt) -> None:
        match statement:
            case n.Assign(target, value):
                self.assign(target, value)
            case n.Store(target, value, combine):
                self.store(target, value, combine)
            case n.Call(targets, call):
                self.call(targets, call)
            case Return(values):
                self.emit(Return(tuple(map(self.result, values))))
            case n.For(var, start, stop, step, body):
                start, stop, step = (convert(self.scalar(part), build.INT) for part in (start, stop, step))
                self.writer.statements.append(
                    n.For(var, start, stop, step, self.block(body), place=statement.place)
                )
            case n.Check(left, right):
                known = (
                    side if side.type.value is None else formula(side.type.value) for side in (left, right)
                )
                self.emit(n.Check(*map(self.scalar, known)))
            case n.While(test, body):
                with self.writer.block() as before:
                    test = self.scalar(test)
                leave = (*before, n.If(build.negation(test), (n.Break(),))) if before else ()
                lowered = n.While(build.const(True) if before else test, leave + self.block(body))
                self.writer.statements.append(dataclasses.replace(lowered, place=statement.place))
            case _:
                head = walk.map_parts(
                    statement, lambda part: part if isinstance(part, n.Stmt) else self.scalar(part)
                )
                self.writer.statements.append(with_blocks(head, self.block))

    # Calls

    def argument(self, given: Any) -> Any:
        if isinstance(given, tuple):
            return tuple(map(self.argument, given))
        if not isinstance(given, n.Expr):
            return given
        return self.variable(given) if given.ndim else self.scalar(given)

    def called(self, call: n.Invoke | n.Library) -> n.Invoke | n.Library:
        if isinstance(call, n.Library):
            return dataclasses.replace(call, arguments=self.argument(call.arguments))
        callee = self.lookup(call.name)
        pairs = list(zip(callee.params, call.args, strict=True))
        if any(
            self._is_copied(arg) and any(param.name in one for one in callee.returns) for param, arg in pairs
        ):
            raise self.writer.place.refusal(_NO_VIEWS)
        args = (
            self.variable(arg) if arg.ndim else convert(self.scalar(arg), param.dtype) for param, arg in pairs
        )
        return dataclasses.replace(call, args=tuple(args))

    def call(self, targets: tuple[n.Var, ...], call: n.Invoke | n.Library) -> None:
        """A view that has to be copied is copied back, if the call writes to it."""
        lowered, back = self.called(call), []
        if isinstance(call, n.Invoke) and isinstance(lowered, n.Invoke):
            callee = self.lookup(call.name)
            for param, arg, copy in zip(callee.params, call.args, lowered.args, strict=True):
                back += [(arg, copy)] * (param.name in callee.writes and self._is_copied(arg))
        results = tuple(
            self.writer.temporary(var.name, var.dtype, var.shape) if back else var for var in targets
        )
        self.emit(n.Call(results, lowered))
        self.writer.held = {}
        for view, copy in back:
            self.store(view, copy)
        self.emit(*(n.Assign(var, new) for var, new in zip(targets, results, strict=True) if back))

    def result(self, value: n.Expr) -> n.Expr:
        if self._is_copied(value):
            self._allow_copy(value)
        elif not self.is_entry and not self.layout.dense(value) and not self._is_callers(value):
            value = n.Copy(value, type=value.type)  # Callers take what is new to be dense.
        return (
            self.variable(value, "result")
            if value.ndim
            else build.retyped(self.scalar(value), weak=value.type.weak)
        )

    # Views

    def _is_real(self, view: n.Expr) -> bool:
        """Whether the target can make this view."""
        return self.options.views and not any(
            isinstance(one, n.Broadcast) or (isinstance(one, n.Reshape) and not self.layout.dense(one.array))
            for one in layout.chain(view)
        )

    def _is_copied(self, value: n.Expr) -> bool:
        return isinstance(value, n.VIEWS) and bool(sources(value, self.lookup)) and not self._is_real(value)

    def _is_callers(self, value: n.Expr) -> bool:
        return any(passed_as(param.name) in self.aliases(value) for param in self.function.params)

    def _allow_copy(self, view: n.Expr) -> None:
        if not self.is_entry and any(self.function.returns) and self._is_callers(view):
            raise self.writer.place.refusal(_NO_VIEWS)

    def _real_view(self, view: n.Expr) -> n.Expr:
        if not isinstance(view, n.VIEWS):
            return self.variable(view)
        return walk.map_parts(view, lambda part: self._real_view(part) if part.ndim else self.scalar(part))

    # Assignments

    def assign(self, target: n.Var, value: n.Expr) -> None:
        if (
            isinstance(value, n.Map)
            and value.op == "astype"
            and not value.ndim
            and value.args[0].dtype == value.dtype
        ):
            value = value.args[0]
        if self._is_copied(value):
            self._allow_copy(value)
            if changes_while_named(target.name, self.function, self.sharing, self.liveness):
                raise self.writer.place.refusal(_NO_VIEWS)
        if not target.ndim and not (
            isinstance(value, n.Reduce | n.Matmul) and target.name not in walk.mentions(value)
        ):
            self.emit(assignment(target, self.scalar(value)))
        elif target.name not in walk.mentions(value) or isinstance(value, n.Invoke | n.Library | n.Var):
            self.bind(target, value)
        elif (old := self._reusable(target, value)) is not None:
            self.store(old, value)
        elif self._can_shrink(target, value):
            self._shrink(target, value)  # type: ignore[arg-type]
        else:
            new = self.writer.temporary(f"new_{stem(target.name)}", value.dtype, value.shape)
            self.bind(new, value)
            self.emit(n.Assign(target, new))

    def _reusable(self, target: n.Var, value: n.Expr) -> n.Var | None:
        """The array that a variable had so far, if its new value can take its place in memory."""
        old = next((var for var in walk.find(value, n.Var) if var.name == target.name), None)
        if old is None or not isinstance(value, n.Map) or self.aliases(old) != {old.name}:
            return None
        return old if self.layout.dense(old) and self.same_shape(old, value) else None

    def _can_shrink(self, target: n.Var, value: n.Expr) -> bool:
        """Whether it is `x = x[mask]`, and nothing else can see the elements move up in `x`."""
        if not (self.options.views and isinstance(value, n.Compress) and value.array == target):
            return False
        is_plain = value.axis == 0 and value.mask.ndim == 1 and target.name not in walk.reads(value.mask)
        return is_plain and self.aliases(value.array) == {target.name} and self.layout.dense(value.array)

    def _shrink(self, target: n.Var, value: n.Compress) -> None:
        chosen = dataclasses.replace(value, mask=self.prepared(value.mask))
        reductions.select(self.writer, chosen, value.array, writes=False)
        kept = (n.Span(stop=formula(value.shape[0])), *[n.Span()] * (value.ndim - 1))
        self.emit(n.Assign(target, n.Index(value.array, kept, type=value.type)))

    def bind(self, target: n.Var, value: n.Expr) -> None:
        """Assign to a variable that the value does not mention."""
        if shared := sources(value, self.lookup):
            if HINTED in target.name and not self._is_copied(value):
                self.bases[target.name] = self.aliases(value) | shared
        match value:
            case n.Var():
                self.emit(n.Assign(target, value))
            case n.Invoke() | n.Library():
                self.emit(n.Assign(target, self.called(value)))
            case n.Allocate():
                self.emit(n.Assign(target, walk.map_parts(value, self.scalar)))
            case n.Copy(n.Var()) if self.options.copies:
                self.emit(n.Assign(target, value))
            case n.Copy(array) if not sources(array, self.lookup):
                self.bind(target, array)
            case n.Matmul():
                self._product(target, value)
            case n.Sort():
                self._sort(target, value)
            case n.Reduce(array=array):
                while isinstance(array, n.Reshape) and not value.ndim and not value.op.startswith("arg"):
                    array = array.array
                    value = dataclasses.replace(value, axes=tuple(range(array.ndim)))
                source = self.prepared(array)
                reductions.reduce(self.writer, self.allocated(target, value), value, source)
            case n.Scan(array=array):
                source = self.prepared(array)
                reductions.scan(self.writer, self.allocated(target, value), value, source)
            case n.Compress(array, mask):
                chosen = dataclasses.replace(value, array=self.prepared(array), mask=self.prepared(mask))
                reductions.select(self.writer, chosen, self.allocated(target, value), writes=False)
            case _ if (
                isinstance(value, n.VIEWS) and self._is_real(value) and (shared or _is_whole_reshape(value))
            ):
                self.emit(n.Assign(target, self._real_view(value)))
            case _:
                self.store(target, value, new=True)

    def _product(self, target: n.Var, node: n.Matmul) -> None:
        left, right = node.left, node.right
        if not self._goes_to_blas(node):
            self.bind(target, products.as_sum(node))
        elif right.ndim > 2:
            left, right = (self.prepared(side, repeated=side.ndim < node.ndim) for side in (left, right))
            stack = self.writer.counters(node.shape[: -1 - (left.ndim > 1)])
            sides = (_part(side, stretched(stack, side.shape[:-2])) for side in (left, right))
            self._each(self.allocated(target, node), stack, stack, lambda kind: n.Matmul(*sides, type=kind))
        elif left.ndim > 2:
            self.bind(target, products.as_one_product(node))
        else:
            self.emit(
                n.Assign(
                    target, n.Matmul(self._factor(left, node), self._factor(right, node), type=node.type)
                )
            )

    def _goes_to_blas(self, node: n.Matmul) -> bool:
        options, example = self.options, self.writer.example
        if not (options.blas and products.suits_blas(node, example, self.layout)):
            return False
        can_compete = options.fast_sums and (options.threads or products.has_few_terms(node, example))
        return not (can_compete and products.waits_for_memory(node, self.function, example, self.layout))

    def _factor(self, side: n.Expr, node: n.Matmul) -> n.Expr:
        if isinstance(side, n.Transpose) and self.options.views:
            return dataclasses.replace(side, array=self._factor(side.array, node))
        if side.dtype != node.dtype:
            return self.variable(build.cast(side, node.dtype))
        return self.variable(side if self.layout.dense(side) else n.Copy(side, type=side.type))

    def _sort(self, target: n.Var, node: n.Sort) -> None:
        if node.ndim == 1:
            self.emit(n.Assign(target, dataclasses.replace(node, array=self.variable(node.array))))
            return
        source = self.prepared(node.array)
        counters = self.writer.counters(
            [build.ONE if axis == node.axis else size for axis, size in enumerate(node.shape)]
        )
        row = [n.Span() if axis == node.axis else one for axis, one in enumerate(counters)]
        self._each(
            self.allocated(target, node),
            counters,
            row,
            lambda kind: n.Sort(_part(source, row), 0, node.indices, type=kind),
        )

    def _each(
        self,
        target: n.Var,
        counters: Sequence[n.At],
        items: Sequence[n.Item],
        value: Callable[[n.Type], n.Expr],
    ) -> None:
        """Fill an array part by part."""
        part = _part(target, items)
        with self.writer.block() as body:
            self.store(part, value(part.type))
        self.emit(*self.writer.nest(counters, body, ordered=True))


def _is_whole_reshape(value: n.Expr) -> bool:
    """Whether it only gives another shape to an array that is made in one piece."""
    return isinstance(value, n.Reshape) and isinstance(value.array, n.Matmul | n.Invoke | n.Library)


def _part(array: n.Expr, items: Sequence[n.Item]) -> n.Expr:
    """`array[items]`, for positions and whole axes."""
    items = [*items, *[n.Span()] * (array.ndim - len(items))]
    shape = tuple(length for item, length in zip(items, array.shape, strict=True) if isinstance(item, n.Span))
    return (
        array if len(shape) == array.ndim else n.Index(array, tuple(items), type=n.Type(array.dtype, shape))
    )
