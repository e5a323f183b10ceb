"""Rough sizes in the example, for tuning. Any answer given here leaves the program right."""

import contextlib
import math
from collections.abc import Iterable

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size, Symbol

_GUESS = 32
_CHEAP = {*build.OPERATORS, *"astype where min max minimum maximum real imag square conjugate fabs".split()}
_CHEAP |= {*"logical_and logical_or logical_xor logical_not isnan floor ceil absolute".split()}
_DIVISIONS = ("divide", "floor_divide", "remainder", "sqrt", "reciprocal")


def cost(node: n.Map) -> int:
    """Roughly, in additions."""
    if node.op in _DIVISIONS:
        return 4
    if node.op == "power":
        return 1 if isinstance(node.args[1], n.Const) and node.args[1].value == 2 else 30
    if node.op in _CHEAP and not (node.op == "absolute" and node.dtypes[0].kind == "c"):
        return 0 if node.op == "astype" else 1
    return 30


class Example:
    """The values in one function. A loop's variable has the value that it has half-way."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        #: The arguments themselves, in the entry.
        self.arrays: dict[str, np.ndarray] = {}

    def size(self, size: Size) -> int:
        try:
            return size.evaluate(self._leaf)
        except ZeroDivisionError:
            return _GUESS

    def count(self, shape: Iterable[Size]) -> int:
        return math.prod(max(self.size(length), 1) for length in shape)

    def stride(self, array: n.Var, axis: int) -> int:
        """In elements."""
        if (given := self.arrays.get(array.name)) is not None:
            return max(abs(given.strides[axis]) // given.itemsize, 1)
        return self.count(array.shape[axis + 1 :])

    def trips(self, loop: n.For) -> int:
        start, stop, step = map(self.number, (loop.start, loop.stop, loop.step))
        if start is None or stop is None or not step:
            return _GUESS
        return max((stop - start) // step, 1)

    def number(self, expr: n.Expr) -> int | None:
        match expr:
            case n.Var(name) if name in self.numbers:
                return self.numbers[name]
            case _ if expr.type.value is not None:
                return self.size(expr.type.value)
            case n.Map(op, args) if expr.dtype.kind in "iu":
                known = [value for arg in args if (value := self.number(arg)) is not None]
                if len(known) == len(args) and op == "astype":
                    return known[0]
                if len(known) == len(args) and op in build.OPERATORS:
                    with contextlib.suppress(ArithmeticError, ValueError):
                        return int(build.OPERATORS[op][1](*map(float, known) if op == "power" else known[:]))
            case n.Index(n.Var(name), items) if name in self.arrays and expr.dtype.kind in "iu":
                key = tuple(self.number(item.index) if isinstance(item, n.At) else None for item in items)
                with contextlib.suppress(IndexError):
                    return None if None in key else int(self.arrays[name][key])
        return None

    def learn(self, statement: n.Stmt) -> None:
        if isinstance(statement, n.For):
            start, stop = self.number(statement.start), self.number(statement.stop)
            if start is not None and stop is not None:
                self.numbers[statement.var.name] = (start + stop) // 2
        elif isinstance(statement, n.Assign):
            self.bind(statement.target, statement.value, self)

    def bind(self, var: n.Var, value: n.Expr, where: "Example") -> None:
        """Of several arrays that a variable may name, the largest counts."""
        if var.ndim:
            shape = tuple(map(where.size, value.shape))
            self.shapes[var.name] = max(shape, self.shapes.get(var.name, shape), key=math.prod)
        elif var.dtype.kind in "iu" and (number := where.number(value)) is not None:
            self.numbers[var.name] = number

    def _leaf(self, leaf: Symbol | Extent) -> int:
        if isinstance(leaf, Extent):
            return self.shapes[leaf.name][leaf.axis] if leaf.name in self.shapes else _GUESS
        if leaf.name in self.numbers:
            return self.numbers[leaf.name]
        if leaf.low is None or leaf.high is None:
            return _GUESS
        return (self.size(leaf.low) + self.size(leaf.high)) // 2


def examples(program: n.Program) -> dict[str, Example]:
    """For each function, by its name."""
    found = {function.name: Example() for function in program.functions}
    entry = found[program.entry.name]
    for name, value in program.example.items():
        if np.ndim(value):
            entry.arrays[name], entry.shapes[name] = value, value.shape
        elif np.asarray(value).dtype.kind in "iu":
            entry.numbers[name] = int(value)
    for function in reversed(program.functions):
        example = found[function.name]
        example.shapes |= {name: np.shape(value) for name, value in program.constants.items()}
        for node in walk.everything(function.body):
            if isinstance(node, n.Stmt):
                example.learn(node)
            elif isinstance(node, n.Invoke):
                for param, arg in zip(program.function(node.name).params, node.args, strict=True):
                    found[node.name].bind(param, arg, example)
    return found
