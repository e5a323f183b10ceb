"""Running a program with NumPy while checking all that it claims of itself.

If this disagrees with the reference, the fault is the reader's or a recipe's, and not a lowering's or a printer's.
"""

import builtins
import copy
import math
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size, Symbol

_NOT_UFUNCS: dict[str, Any] = {
    "where": np.where,
    "astype": np.array,
    "min": min,
    "max": max,
    "real": lambda value: np.array(value.real),
    "imag": lambda value: np.array(value.imag),
} | {name: np.vectorize(getattr(math, name), otypes=[float]) for name in build.SPECIAL_FUNCTIONS}


class FalseClaim(AssertionError):
    """A value does not have the type that the program gives it."""


class Interpreter:
    """`objects` has the names that the code of a `Host` uses."""

    def __init__(
        self,
        program: n.Program | None = None,
        variables: dict[str, Any] | None = None,
        objects: dict[str, Any] | None = None,
    ) -> None:
        self.objects = objects or {}
        self.program = program
        self.variables = (program.constants if program else {}) | (variables or {})
        self.place = n.Place()

    def run(self, function: n.Function, args: Sequence[Any]) -> list[Any]:
        frame = copy.copy(self)
        frame.variables = dict(self.program.constants if self.program else {})
        frame.variables |= zip([param.name for param in function.params], args, strict=True)
        for condition in function.requires:
            value = frame.size(condition.size)
            frame.claim(
                value == 0 if condition.is_equality else value >= 0, f"{function.name} requires {condition}"
            )
        with np.errstate(all="ignore"):
            frame.block(function.body)
            frame.place = function.end
            return [frame.value(result) for result in function.results]

    def claim(self, holds: bool, what: str) -> None:
        if not holds:
            raise FalseClaim(self.place.describe(what))

    def size(self, size: Size) -> int:
        return size.evaluate(self._leaf)

    def _leaf(self, leaf: Symbol | Extent) -> int:
        if isinstance(leaf, Extent):
            return int(self.variables[leaf.name].shape[leaf.axis])
        value = int(self.variables[leaf.name])
        self.claim(leaf.low is None or self.size(leaf.low) <= value, f"{leaf} is below {leaf.low}")
        self.claim(leaf.high is None or value <= self.size(leaf.high), f"{leaf} is above {leaf.high}")
        return value

    def block(self, block: n.Block) -> n.Stmt | None:
        """Gives the `Break` or `Continue` that ended it, if one did."""
        for statement in block:
            self.place = statement.place
            if isinstance(statement, n.Break | n.Continue):
                return statement
            if jump := self.statement(statement):
                return jump
        return None

    def statement(self, statement: n.Stmt) -> n.Stmt | None:
        match statement:
            case n.Assign(target, value):
                self.claim(
                    (target.dtype, target.ndim) == (value.dtype, value.ndim), f"{target} changes its type"
                )
                self.variables[target.name] = self.value(value)
            case n.Store(target, value, combine):
                self.claim(value.ndim <= target.ndim, "a value has more axes than its target")
                new = np.array(self.value(value)).astype(target.dtype)
                if isinstance(target, n.Index | n.Gather | n.Compress):
                    array, key = self.value(target.array), self.key(target)
                else:
                    array, key = self.value(target), (...,)
                getattr(np, combine).at(array, key, new) if combine else array.__setitem__(key, new)
            case n.Call(targets, call):
                self.variables |= zip([target.name for target in targets], self.call(call), strict=True)
            case n.For(var, start, stop, step, body):
                for self.variables[var.name] in range(*map(self.value, (start, stop, step))):  # noqa: B020
                    if isinstance(self.block(body), n.Break):
                        break
            case n.While(test, body):
                while self.value(test) and not isinstance(self.block(body), n.Break):
                    pass
            case n.If(test, body, orelse):
                return self.block(body if self.value(test) else orelse)
            case n.Raise(error, message):
                raise getattr(builtins, error)(message)
            case n.Check(left, right) if self.value(left) != self.value(right):
                raise ValueError("two lengths differ")
        return None

    def value(self, expr: n.Expr) -> Any:
        value = self.compute(expr)
        if not isinstance(expr, (n.Var, n.Invoke, *n.VIEWS)) or not expr.ndim:
            value = np.asarray(value, expr.dtype if expr.type.weak else None)[()]
        shape = tuple(map(self.size, expr.shape))
        if (value.dtype, value.shape) != (expr.dtype, shape):
            self.claim(False, f"{expr} is {value.dtype}{value.shape}, and not {expr.dtype}{shape}")
        if expr.type.value is not None and self.size(expr.type.value) != value:
            self.claim(False, f"{expr} is {value}, and not {expr.type.value}")
        return value

    def compute(self, expr: n.Expr) -> Any:
        value = self.value
        match expr:
            case n.Const(number):
                return number
            case n.Var(name):
                return np.asarray(self.variables[name], None if expr.ndim else expr.dtype)
            case n.Dim(name, axis):
                return self.variables[name].shape[axis]
            case n.Map(op, args, dtypes):
                operands = [value(arg).astype(dtype) for arg, dtype in zip(args, dtypes, strict=True)]
                return np.asarray((_NOT_UFUNCS.get(op) or getattr(np, op))(*operands)).astype(expr.dtype)
            case n.Choose(test, yes, no):
                return value(yes if value(test) else no)
            case n.Index(array) | n.Gather(array) | n.Compress(array):
                return value(array)[self.key(expr)]
            case n.Transpose(array, axes):
                return value(array).transpose(axes)
            case n.Reshape(array, lengths):
                return value(array).reshape([*map(value, lengths)])
            case n.Broadcast(array, lengths):
                return np.broadcast_to(value(array), [*map(value, lengths)])
            case n.Allocate(lengths, fill):
                return np.full([*map(value, lengths)], 77 if fill is None else value(fill), expr.dtype)
            case n.Arange(length):
                return np.arange(int(value(length)))
            case n.Copy(array):
                return value(array).copy()
            case n.Reduce(op, array, axes, keepdims) if op.startswith("arg"):
                return getattr(np, op)(value(array), axes[0], keepdims=keepdims)
            case n.Reduce(op, array, axes, keepdims):
                return getattr(np, op)(value(array).astype(expr.dtype), axes, keepdims=keepdims).astype(
                    expr.dtype
                )
            case n.Scan(op, array, axis):
                return getattr(np, op).accumulate(value(array), axis, expr.dtype)
            case n.Matmul(left, right):
                return value(left) @ value(right)
            case n.Sort(array, axis, indices):
                return (np.argsort if indices else np.sort)(value(array), axis, kind="stable")
            case n.Invoke() | n.Library():
                return self.call(expr)[0]
        raise TypeError(f"cannot run {expr}")

    def key(self, expr: n.Expr) -> tuple[Any, ...]:
        if isinstance(expr, n.Gather | n.Compress):
            chosen = expr.indices if isinstance(expr, n.Gather) else [expr.mask]
            return (*[slice(None)] * expr.axis, *map(self.value, chosen))
        assert isinstance(expr, n.Index)
        lengths = map(self.size, expr.array.shape)
        return tuple(
            None if isinstance(item, n.NewAxis) else self.item(item, next(lengths)) for item in expr.items
        )

    def item(self, item: n.At | n.Span, length: int) -> int | slice:
        if isinstance(item, n.At):
            index = int(self.value(item.index))
            self.claim(
                item.position is None or self.size(item.position) == range(length)[index], "wrong position"
            )
            return index
        key = slice(
            *(None if part is None else self.value(part) for part in (item.start, item.stop, item.step))
        )
        chosen = range(length)[key]
        claimed = (self.size(item.first), self.size(item.stride))
        self.claim(not chosen or claimed == (chosen.start, chosen.step), f"{item} starts at {chosen.start}")
        return key

    def call(self, call: n.Invoke | n.Library) -> Sequence[Any]:
        if isinstance(call, n.Invoke):
            assert self.program is not None
            return self.run(self.program.function(call.name), [*map(self.value, call.args)])

        def argument(given: Any) -> Any:
            if isinstance(given, n.Expr):
                return self.value(given).item() if given.type.weak else self.value(given)
            return tuple(map(argument, given)) if isinstance(given, tuple) else given

        values = [(name, argument(given)) for name, given in call.arguments]
        if isinstance(call, n.Host):
            given = {f"_given_{at}": value for at, (_, value) in enumerate(values)}
            self.objects[call.keeps or "_found"] = eval(call.code.format(*given), self.objects | given)
            return [np.array(eval(f"_found{path}", self.objects), order="C")[()] for path in call.paths]
        first, rest = values[: call.positional], dict(values[call.positional :])
        name = call.name if call.name.startswith("scipy.") else f"numpy.{call.name}"
        found = pkgutil.resolve_name(name)(*(value for _, value in first), **rest)
        return found if isinstance(found, tuple | list) else [found]
