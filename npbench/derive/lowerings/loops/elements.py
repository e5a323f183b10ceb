"""One element of an array expression, as scalar code; and the loops that go around such code."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, sizes, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ONE, ZERO, Size, Symbol
from npbench.derive.lowerings.loops import dependence, layout
from npbench.derive.lowerings.loops.drafts import HINTED, Axis, Drafts, Replacement, at, formula, stem
from npbench.derive.lowerings.loops.nodes import Options

# A sum into an array is made in parts if its outer loop has so many steps, and it has so many terms in all.
FEWEST_STEPS, LEAST_TERMS = 128, 350_000
_PYTHONS = (build.BOOL, build.INT, build.FLOAT, build.COMPLEX)
_ON_BOOLEANS = dict.fromkeys(("add", "maximum", "max", "bitwise_or"), "logical_or")
_ON_BOOLEANS |= dict.fromkeys(("multiply", "minimum", "min", "bitwise_and"), "logical_and")
_ON_BOOLEANS |= {"bitwise_xor": "logical_xor", "invert": "logical_not", "absolute": "astype"}


def on_dtype(op: str, dtype: np.dtype[Any]) -> str:
    return _ON_BOOLEANS.get(op, op) if dtype == build.BOOL else op


def convert(value: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    """A scalar in this dtype, as `astype` would give it."""
    if value.dtype == dtype:
        return value
    if dtype == build.BOOL and not isinstance(value, n.Const):
        return operation("not_equal", value, number(0, value.dtype))
    if dtype == build.BOOL and isinstance(value, n.Const):
        return build.const(bool(value.value))
    if value.dtype.kind == "c" and dtype.kind != "c":
        return convert(build.ufunc("real", value), dtype)
    if isinstance(value, n.Const) and not value.name and np.isfinite(value.value):
        with np.errstate(all="ignore"):
            return number(np.asarray(value.value).astype(dtype), dtype)
    return build.cast(value, dtype, weak=dtype in _PYTHONS and value.dtype != np.uint64)


def number(value: Any, dtype: np.dtype[Any]) -> n.Expr:
    return build.const(dtype.type(value).item() if dtype in _PYTHONS else dtype.type(value))


def operation(op: str, *args: n.Expr) -> n.Expr:
    """On scalars of one dtype."""
    dtype = build.BOOL if op in build.COMPARISONS else args[0].dtype
    return n.Map(op, args, tuple(arg.dtype for arg in args), type=n.Type(dtype))


def stretched(index: Sequence[n.At], shape: Sequence[Size]) -> list[n.At]:
    """The index into an operand that is broadcast."""
    own = index[len(index) - len(shape) :]
    return [at(ZERO) if length == 1 else item for item, length in zip(own, shape, strict=True)]


class Writer:
    """Collects lowered statements. `element` takes the expressions that `Statements.prepared` gives."""

    def __init__(self, facts: Facts, example: Example, options: Options, drafts: Drafts) -> None:
        self.facts, self.example, self.options, self.drafts = facts, example, options, drafts
        self.place = n.Place()
        self.statements: list[n.Stmt] = []
        #: The variables that hold what the current statement has computed so far in this block.
        self.held: dict[tuple[n.Expr, np.dtype[Any]], n.Var] = {}

    def emit(self, *statements: n.Stmt) -> None:
        self.statements += [dataclasses.replace(one, place=self.place) for one in statements]

    @contextlib.contextmanager
    def block(self) -> Iterator[list[n.Stmt]]:
        """What is emitted meanwhile goes to a list of its own."""
        outer = self.statements, self.held
        self.statements, self.held = [], {}
        yield self.statements
        self.statements, self.held = outer

    def temporary(self, hint: str, dtype: np.dtype[Any], shape: Sequence[Size] = ()) -> n.Var:
        return n.Var(self.drafts.new(hint), type=n.Type(dtype, tuple(shape)))

    def named(self, value: n.Expr, hint: str) -> n.Expr:
        """A scalar, computed here and once."""
        if isinstance(value, n.Var | n.Const):
            return value
        if (key := (value, value.dtype)) not in self.held:
            self.held[key] = n.Var(self.drafts.new(hint), type=value.type)
            self.emit(n.Assign(self.held[key], value))
        return self.held[key]

    # Loops

    def counters(self, shape: Sequence[Size]) -> list[n.At]:
        """An index with a new loop variable for each axis that needs one."""
        symbols = (Size.of(Symbol(self.drafts.new("i"), ZERO, length - 1)) for length in shape)
        return [at(ZERO if length == 1 else symbol) for length, symbol in zip(shape, symbols, strict=True)]

    def nest(self, counters: Sequence[n.At], body: Sequence[n.Stmt], **marks: bool) -> list[n.Stmt]:
        """Loops around `body`, the first outermost. `marks` are fields of `Axis`."""
        for symbol in reversed(symbols_of(counters)):
            assert symbol.high is not None
            var = build.integer(symbol.name, symbol.low, symbol.high)
            start, stop = formula(0), formula(symbol.high + 1)
            body = [Axis(var, start, stop, build.const(1), tuple(body), place=self.place, **marks)]
        return list(body)

    def anew(self, loops: list[n.Stmt]) -> list[n.Stmt]:
        """Loops with variables of their own, where others run over the same axes."""
        names = {loop.var.name: self.drafts.new("i") for loop in walk.find(loops, Axis)}
        return list(Replacement(names)(tuple(loops)))

    def trips(self, counters: Sequence[n.At]) -> int:
        """How often the body of their loops runs in the example."""
        return self.example.count(one.high + 1 for one in symbols_of(counters) if one.high is not None)

    def is_worth_parts(self, counter: n.At, inner: Sequence[n.At]) -> bool:
        """Whether threads should share a loop whose steps add to one array."""
        is_long = self.trips([counter]) >= FEWEST_STEPS and self.trips([counter, *inner]) >= LEAST_TERMS
        return is_long and self.options.threads and not self.options.gpu

    def spread(self, counter: n.At, code: Any) -> float:
        """How far one step of a loop moves in memory, over all the elements in `code`."""
        total = 0.0
        for symbol in symbols_of([counter]):
            for element in set(dependence.elements(code)):
                assert isinstance(element.array, n.Var)
                for axis, position in enumerate(dependence.positions(element)):
                    if position is not None and (step := position.split(symbol)[0]) != 0:
                        distance = abs(self.example.size(step)) * self.example.stride(element.array, axis)
                        total += math.log2(max(distance, 1))
        return total

    def in_memory_order(self, counters: Sequence[n.At], code: Any) -> list[n.At]:
        """Only the innermost loop is chosen; the order of the others matters little."""
        moving = [counter for counter in counters if counter.position != 0]
        if len(moving) < 2:
            return moving
        inner = min(reversed(moving), key=lambda counter: self.spread(counter, code))
        return [*(counter for counter in moving if counter is not inner), inner]

    # Elements

    def element(self, expr: n.Expr, index: Sequence[n.At]) -> n.Expr:
        if not expr.ndim:
            return expr
        match expr:
            case n.Map(args=args):
                return self.applied(expr, [self.element(arg, stretched(index, arg.shape)) for arg in args])
            case n.Index(array, items):
                return self.element(array, self._inside(items, array.shape, index, expr.shape))
            case n.Transpose(array, axes):
                return self.element(array, [index[axes.index(axis)] for axis in range(expr.ndim)])
            case n.Broadcast(array):
                return self.element(array, stretched(index, array.shape))
            case n.Reshape(array):
                return self.element(array, self._regrouped(index, array.shape, expr.shape))
            case n.Gather(array, indices, axis):
                end = axis + expr.ndim - array.ndim + len(indices)
                chosen = (self.element(one, stretched(index[axis:end], one.shape)) for one in indices)
                return self.element(array, [*index[:axis], *map(self._at, chosen), *index[end:]])
            case n.Arange():
                return formula(self.position(index[0], expr.shape[0]))
            case n.Allocate(fill=fill):
                return number(0, expr.dtype) if fill is None else fill
        assert isinstance(expr, n.Var), expr
        return n.Index(expr, tuple(map(self._allowed, index, expr.shape)), type=n.Type(expr.dtype))

    def applied(self, node: n.Map, args: Sequence[n.Expr]) -> n.Expr:
        """The operation of `node` on scalars."""
        op = on_dtype(node.op, node.dtypes[0])
        dtypes = (build.BOOL,) * len(args) if op.startswith("logical") else node.dtypes
        operands = tuple(map(convert, args, dtypes))
        kind = n.Type(node.dtype, (), node.type.weak, node.type.value)
        if op == "astype":
            return operands[0]
        if node.op == "where":
            return n.Choose(*operands, type=kind)
        if node.ndim and node.dtype == build.INT and node.op in ("add", "subtract", "multiply", "negative"):
            known = [one.type.value for one in operands if one.type.value is not None]
            if len(known) == len(operands):  # such as `np.arange(n) + 1`, which may be an index
                return formula(build.OPERATORS[node.op][1](*known))
        return n.Map(op, operands, dtypes, type=kind)

    def position(self, item: n.At, length: Size) -> Size:
        if item.position is not None:
            return item.position
        value = item.index.type.value
        if value is None:
            index = self.named(convert(item.index, build.INT), "index")
            assert isinstance(index, n.Var)
            value = Size.of(Symbol(index.name, ZERO if item.index.dtype.kind == "u" else None))
        return self.facts.apply("wrap", value, length)

    def _at(self, index: n.Expr) -> n.At:
        value = index.type.value
        return n.At(index, value if value is not None and self.facts.at_most(0, value) else None)

    def _allowed(self, item: n.At, length: Size) -> n.At:
        counts_up = item.position is not None and item.position == item.index.type.value
        if counts_up or self.options.negative_indices or item.index.dtype.kind == "u":
            return item
        return at(self.position(item, length))

    def _inside(
        self, items: Sequence[n.Item], whole: Sequence[Size], index: Sequence[n.At], shape: Sequence[Size]
    ) -> list[n.At]:
        """The index into an array, for an index into its view."""
        given = zip(index, shape, strict=True)
        found: list[n.At] = []
        for item in items:
            if isinstance(item, n.At):
                found.append(item)
                continue
            counter, length = next(given)
            if isinstance(item, n.Span) and (item.first, item.stride, length) == (0, 1, whole[len(found)]):
                found.append(counter)
            elif isinstance(item, n.Span):
                found.append(at(item.first + item.stride * self.position(counter, length)))
        return found

    def _regrouped(self, index: Sequence[n.At], before: Sequence[Size], after: Sequence[Size]) -> list[n.At]:
        found = [at(ZERO)] * len(before)
        for old, new in layout.regrouping(before, after, self.facts):
            if len(old) == len(new) == 1:
                found[old[0]] = index[new[0]]
                continue
            flat, stride = ZERO, ONE
            for axis in new:
                flat = flat * after[axis] + self.position(index[axis], after[axis])
            for axis in reversed(old):
                part = flat if stride == 1 else flat // stride
                found[axis] = at(part if axis == old[0] else sizes.apply("remainder", part, before[axis]))
                stride *= before[axis]
        return found


def symbols_of(counters: Sequence[n.At]) -> list[Symbol]:
    atoms = (counter.position.atom for counter in counters if counter.position is not None)
    return [atom for atom in atoms if isinstance(atom, Symbol)]


def assignment(target: n.Expr, value: n.Expr) -> n.Stmt:
    """To a scalar variable or an element."""
    value = convert(value, target.dtype)
    if isinstance(target, n.Var):
        return n.Assign(target, value)
    if isinstance(value, n.Choose) and target in (value.yes, value.no):  # `a[mask] = …`
        test, new = (value.test, value.yes) if value.no == target else (build.negation(value.test), value.no)
        return n.If(test, (n.Store(target, new),))
    return n.Store(target, value)


def hint_for(expr: n.Expr, otherwise: str) -> str:
    """A name for a variable that holds a piece of an array."""
    root = walk.root(expr)
    return otherwise if root is None or HINTED in root.name else f"{stem(root.name)}_{otherwise}"
