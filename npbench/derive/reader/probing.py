"""Values like those that a program would have at some point, to try a library's function on."""

import contextlib
import copy
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.interpreter import Interpreter
from npbench.derive.core.sizes import Size

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_UNKNOWN_LENGTH, _MOST_STEPS = 8, 200_000


def values(reader: "Reader", wanted: Sequence[n.Expr], whole_loops: bool = False) -> list[Any]:
    """From the example, by running what has been read so far. Each loop makes one step, unless `whole_loops`."""
    functions = tuple(helper.function for helper in reader.helpers.values())
    program = n.Program(functions, None, reader.constants)  # type: ignore[arg-type]
    trial = _Trial(program, dict(reader.example))
    trial.results, trial.steps_left = reader.example, _MOST_STEPS * whole_loops
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if not walk.mentions(wanted) <= trial.variables.keys() or any(map(_writes, reader.scope.blocks)):
            trial.variables |= copy.deepcopy(
                {one.name: reader.example[one.name] for one in reader.scope.params}
            )
            with contextlib.suppress(_TooLong):
                for block in reader.scope.blocks:
                    trial.block(tuple(block))
        return [trial.value(one) for one in wanted]


def _writes(block: list[n.Stmt]) -> bool:
    return any(isinstance(one, n.Store | n.Assign) for one in walk.find(block, n.Stmt))


class _TooLong(BaseException):
    pass


class _Trial(Interpreter):
    """Whatever fails gets a stand-in."""

    #: What the calls of libraries gave, by variable.
    results: dict[str, Any]
    steps_left: int

    def statement(self, statement: n.Stmt) -> n.Stmt | None:
        self.steps_left -= 1
        if self.steps_left > 0 and not isinstance(getattr(statement, "call", None), n.Host):
            with contextlib.suppress(Exception):
                return super().statement(statement)
        if self.steps_left == 0:
            raise _TooLong
        with contextlib.suppress(Exception):
            if isinstance(statement, n.For):
                self.variables[statement.var.name] = self.value(statement.start)
            if isinstance(statement, n.For | n.While):
                self.block(statement.body)
            elif isinstance(statement, n.Call) and isinstance(statement.call, n.Host):
                self.variables |= {one.name: copy.copy(self.results[one.name]) for one in statement.targets}
            else:
                super().statement(statement)
        return None

    def compute(self, expr: n.Expr) -> Any:
        found = super().compute(expr)  # What a loop has not yet filled should still do as an index.
        return np.zeros_like(found) if isinstance(expr, n.Allocate) and expr.fill is None else found

    def claim(self, holds: bool, what: str) -> None:
        pass

    def size(self, size: Size) -> int:
        for leaf in size.leaves():  # The counter of a loop that is still being read has no value yet.
            if leaf.name not in self.variables and hasattr(leaf, "low"):
                self.variables[leaf.name] = 1 if leaf.low is None else self.size(leaf.low)
        return super().size(size)

    def value(self, expr: n.Expr) -> Any:
        try:
            found = self.compute(expr) if expr.type.value is None else self.size(expr.type.value)
            return found if expr.ndim else np.asarray(found, expr.dtype)[()]
        except Exception:
            return self._stand_in(expr)

    def _stand_in(self, expr: n.Expr) -> Any:
        shape = []
        for size in expr.shape:
            try:
                shape.append(self.size(size))
            except Exception:
                shape.append(_UNKNOWN_LENGTH)
        rising = np.linspace(0.1, 0.9, int(np.prod(shape))).reshape(shape)
        return (rising + (expr.dtype.kind in "iu")).astype(expr.dtype)[()]


def other(value: Any) -> Any:
    """The same type and shape with other content, to show whether a result's shape depends on that."""
    if not isinstance(value, np.ndarray) or value.size < 2:
        return value
    rng = np.random.default_rng(0)
    if value.dtype.kind in "fc":
        return (value * rng.uniform(0.5, 1.5, value.shape)).astype(value.dtype)
    return rng.choice(value.ravel(), value.shape) * (rng.random(value.shape) < 0.9)
