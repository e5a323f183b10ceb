"""The operands of a statement: numbers as scalar code, and arrays as what can be read element by element."""

import abc
import dataclasses
from collections.abc import Sequence

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import cost
from npbench.derive.core.sharing import Liveness, Sharing, sources
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.loops import layout, reductions
from npbench.derive.lowerings.loops.drafts import Buffer, Formula, formula
from npbench.derive.lowerings.loops.elements import Writer, convert, hint_for


class Operands(abc.ABC):
    def __init__(
        self, function: n.Function, program: n.Program, writer: Writer, lying: layout.Layout
    ) -> None:
        self.function, self.lookup, self.writer, self.layout = function, program.function, writer, lying
        self.is_entry = function.name == program.entry.name
        self.options, self.emit = writer.options, writer.emit
        self.sharing, self.liveness = Sharing(function, self.lookup), Liveness(function)
        #: The statement that is being lowered, and the views that variables of the lowering's own hold.
        self.current: n.Stmt = n.Break()
        self.bases: dict[str, set[str]] = {}

    @abc.abstractmethod
    def bind(self, target: n.Var, value: n.Expr) -> None:
        """Assign to a variable that the value does not mention."""

    @abc.abstractmethod
    def called(self, call: n.Invoke | n.Library) -> n.Invoke | n.Library:
        """The call with lowered arguments."""

    def scalar(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Const() | n.Var() | Formula():
                return expr
            case n.Dim(name):  # The array itself may not survive.
                own = expr.type.value is None or name in (param.name for param in self.function.params)
                return expr if own else formula(expr.type.value)  # type: ignore[arg-type]
            case n.Map(args=args):
                return self.writer.applied(expr, [*map(self.scalar, args)])
            case n.Choose():
                return self._choice(expr)
            case n.Index(array, items):
                index = [
                    n.At(self.scalar(item.index), item.position) for item in items if isinstance(item, n.At)
                ]
                return self.writer.element(self.prepared(array, copies=False), index)
            case n.Reshape(array) | n.Copy(array):
                return self.writer.element(
                    self.prepared(array), self.writer.counters([build.ONE] * array.ndim)
                )
            case n.Invoke():
                return self.called(expr)
        return self.variable(expr)

    def _choice(self, node: n.Choose) -> n.Expr:
        test, sides, blocks = self.scalar(node.test), [], []
        for side in (node.yes, node.no):
            with self.writer.block() as before:
                sides.append(convert(self.scalar(side), node.dtype))
            blocks.append(before)
        if not any(blocks):
            return n.Choose(test, *sides, type=node.type)
        chosen = self.writer.temporary("chosen", node.dtype)
        self.emit(n.If(test, *((*b, n.Assign(chosen, side)) for b, side in zip(blocks, sides, strict=True))))
        return chosen

    def prepared(self, expr: n.Expr, repeated: bool = False, copies: bool = True) -> n.Expr:
        """`expr`, once all in it that is not found element by element has been computed into variables.

        Each element of what is `repeated` is needed many times. `copies` is false for what is written to.
        """
        if not expr.ndim:
            return self._invariant(self.scalar(expr))
        lazy = isinstance(expr, (n.Var, n.Map, n.Gather, n.Arange, n.Allocate, n.Copy, *n.VIEWS))
        costly = repeated and isinstance(expr, n.Map) and _cost(expr) > 1
        if not lazy or costly or (copies and layout.merges(expr, self.writer.facts)):
            return self.variable(expr)
        match expr:
            case n.Copy(array):
                return self.prepared(array, repeated)
            case n.Map(args=args):
                parts = (self.prepared(arg, repeated or is_stretched(arg, expr.shape)) for arg in args)
                return dataclasses.replace(expr, args=tuple(parts))
            case n.Gather(array, indices):
                chosen = tuple(self.prepared(one, repeated or one.ndim < expr.ndim) for one in indices)
                return dataclasses.replace(expr, array=self.prepared(array, True, copies), indices=chosen)
            case n.Index(array, items):
                index = (
                    n.At(self.prepared(one.index), one.position) if isinstance(one, n.At) else one
                    for one in items
                )
                return dataclasses.replace(
                    expr, array=self.prepared(array, repeated, copies), items=tuple(index)
                )
            case n.Transpose(array) | n.Reshape(array) | n.Broadcast(array):
                inner = self.prepared(array, repeated or isinstance(expr, n.Broadcast), copies)
                return dataclasses.replace(expr, array=inner)
            case n.Allocate(fill=fill) if fill is not None:
                return dataclasses.replace(expr, fill=self.prepared(fill))
        return expr

    def _invariant(self, value: n.Expr) -> n.Expr:
        """A compiler moves plain arithmetic out of a loop by itself, but not a read or a call."""
        parts = list(walk.find(value, n.Expr))
        if any(
            isinstance(one, n.Index | n.Invoke) or (isinstance(one, n.Map) and cost(one) > 4) for one in parts
        ):
            return self.writer.named(
                value, hint_for(value, "item") if isinstance(value, n.Index) else "factor"
            )
        return value

    def variable(self, expr: n.Expr, hint: str = "") -> n.Var:
        """A variable with the value, to be read by the current statement alone."""
        if isinstance(expr, n.Var):
            return expr
        if (key := (expr, expr.dtype)) not in self.writer.held:
            target = self.writer.temporary(hint or _hint(expr), expr.dtype, expr.shape)
            self.bind(target, expr)
            self.writer.held[key] = target
        return self.writer.held[key]

    def aliases(self, value: n.Expr) -> set[str]:
        """The variables that may share memory with it, the lowering's own among them."""
        direct = sources(value, self.lookup)
        found = self.sharing.aliases(
            direct.union(*(self.bases.get(name, ()) for name in direct)), self.current
        )
        return found | {name for name, bases in self.bases.items() if not found.isdisjoint(bases)}

    def same_shape(self, left: n.Expr, right: n.Expr) -> bool:
        canonical = self.writer.facts.canonical
        return [*map(canonical, left.shape)] == [*map(canonical, right.shape)]

    def allocated(self, target: n.Var, value: n.Expr) -> n.Var:
        target = build.retyped(target, shape=value.shape)
        if target.ndim:
            self.emit(n.Assign(target, Buffer(tuple(map(formula, value.shape)), None, type=target.type)))
        return target


def is_stretched(operand: n.Expr, shape: Sequence[Size]) -> bool:
    return sum(length != 1 for length in operand.shape) < sum(length != 1 for length in shape)


def _cost(expr: n.Expr) -> int:
    """Of one element."""
    if not expr.ndim:
        return 0
    if isinstance(expr, n.Map):
        return cost(expr) + sum(map(_cost, expr.args))
    return _cost(expr.array) if isinstance(expr, (n.Copy, n.Gather, *n.VIEWS)) else 0


def _hint(expr: n.Expr) -> str:
    match expr:
        case n.Reduce(op):
            return reductions.HINTS[op]
        case n.Matmul():
            return "product" if expr.ndim else "dot"
        case n.Invoke(name) | n.Library(name):
            return f"{name.rpartition('.')[2].strip('_')}_result"
        case n.Copy(array):
            return hint_for(array, "copy")
        case n.Compress():
            return hint_for(expr, "chosen")
        case n.Reshape():
            return hint_for(expr, "reshaped")
        case n.Sort() | n.Scan():
            return "ordered" if isinstance(expr, n.Sort) else "accumulated"
    return hint_for(expr, "part" if walk.root(expr) else "values")
