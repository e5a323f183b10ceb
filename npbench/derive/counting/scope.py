"""What is known of a program's variables, for many steps of its loops at once."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.interpreter import FalseClaim, Interpreter
from npbench.derive.core.sizes import Apply, Atom, Extent, Size
from npbench.derive.counting.footprint import Footprint, Lanes, Run, varies

_ON_LANES: dict[str, Callable[..., Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "wrap": lambda index, length: index + length * (index < 0),
    "astype": lambda value: value,
}


class Unknown(Exception):
    """A length that depends on values which are computed during the call."""


@dataclass(frozen=True)
class Window:
    """Where a view lies in an argument, which is seen as having the shape `frame`."""

    frame: tuple[int, ...]
    first: tuple[Lanes, ...]
    #: For each axis of the view: the frame's axis that it runs along or None, its length, and its stride.
    axes: tuple[tuple[int | None, Lanes, Lanes], ...]
    #: Whether the view has these elements in another arrangement, so that no part of it can be located.
    is_reshaped: bool = False

    @classmethod
    def whole(cls, frame: tuple[int, ...]) -> "Window":
        return cls(frame, (0,) * len(frame), tuple((axis, length, 1) for axis, length in enumerate(frame)))

    def box(self) -> list[Run]:
        along = {axis: (length, stride) for axis, length, stride in self.axes}
        return [(first, *along.get(axis, (1, 1))) for axis, first in enumerate(self.first)]

    def is_whole(self) -> bool:
        parts = [*self.first, *(part for axis in self.axes for part in axis)]
        return not any(map(varies, parts)) and self == Window.whole(self.frame)


@dataclass(frozen=True)
class Array:
    shape: tuple[Lanes, ...] | None = None
    memory: Footprint | None = None  # of the argument that it is a view of
    window: Window | None = None
    data: Callable[[], Any] | None = None  # its elements, if they follow from the inputs and never change


class Scope:
    """A number is held as `Lanes`, as a function that computes it, or as None if it is not known.

    `pick` has, for each lane, the parent's lane that it comes from.
    """

    def __init__(
        self, lanes: int = 1, parent: "Scope | None" = None, pick: Any = None, times: int = 1
    ) -> None:
        self.lanes, self.parent, self.pick = lanes, parent, pick
        self.times: int = times * (parent.times if parent else 1)  # how often each lane is repeated
        self.values: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            found = self.parent[name] if self.parent else None
            self.values[name] = found if self.pick is None else _picked(found, self.pick)
        return self.values[name]

    def total(self, value: Lanes) -> float:
        return self.times * (
            float(np.sum(value, dtype=float)) if varies(value) else float(value) * self.lanes
        )

    def size(self, size: Size, guess: Callable[[Any], Size] | None = None) -> Lanes:
        """`guess` gives a bound of a symbol whose value is not known."""

        def one(atom: Atom) -> Lanes:
            if isinstance(atom, Apply):
                return _function(atom.op)(self.size(atom.left, guess), self.size(atom.right, guess))
            if isinstance(atom, Extent):
                if (array := self[atom.name]) is None or array.shape is None:
                    raise Unknown
                return array.shape[atom.axis]
            if (value := self._number(atom.name, True)) is not None:
                return value.astype(np.int64, copy=False) if varies(value) else int(value)
            if guess is None:
                raise Unknown
            return self.size(guess(atom), guess)

        found = sum(int(c) * math.prod(map(one, factors)) for factors, c in size.terms.items())
        return found if varies(found) else int(found)

    def known(self, expr: n.Expr, insists: bool = True) -> Lanes:
        """The value of a number, or None. Unless it `insists`, no whole array is computed for that."""
        if insists and expr.type.value is not None:
            with contextlib.suppress(Unknown):
                return self.size(expr.type.value)
        match expr:
            case n.Const(value):
                return value
            case n.Var(name):
                return self._number(name, insists)
            case n.Dim(name, axis):
                return self[name].shape[axis] if self[name] and self[name].shape else None
            case n.Map(op, args, dtypes):
                values = [self.known(arg, insists) for arg in args]
                if any(value is None for value in values) or (function := _function(op)) is None:
                    return None
                operands = (np.asarray(one).astype(kind) for one, kind in zip(values, dtypes, strict=True))
                return np.asarray(function(*operands)).astype(expr.dtype)[()]
            case n.Choose(test, yes, no):
                if (chosen := self.known(test, insists)) is None or not varies(chosen):
                    return None if chosen is None else self.known(yes if chosen else no, insists)
                sides = self.known(yes, insists), self.known(no, insists)
                return None if any(side is None for side in sides) else np.where(chosen, *sides)
            case n.Index(array, items) if insists or walk.is_view(array):
                is_given = all(self[name] and self[name].memory for name in walk.mentions(array, False))
                key = [self.known(item.index, insists) for item in items if isinstance(item, n.At)]
                if not (insists or is_given) or any(index is None for index in key):
                    return None
                if (data := self.computed(array)) is None or not data.size:
                    return None
                # Out of bounds only on a side of a `Choose` that is not taken.
                return data[tuple(index % length for index, length in zip(key, data.shape, strict=True))]
        return self.computed(expr) if insists else None

    def _number(self, name: str, insists: bool) -> Lanes:
        value = self[name]
        return value if not callable(value) else value() if insists else None

    def computed(self, expr: n.Expr) -> Any:
        return (self.later(expr) or (lambda: None))()

    def later(self, expr: n.Expr) -> Callable[[], Any] | None:
        """A function that computes `expr` with NumPy or gives None, if it is the same in all lanes."""
        if any(isinstance(one, n.Invoke | n.Library) for one in walk.everything(expr)):
            return None
        read, sources = walk.reads(expr), {}
        for name in walk.mentions(expr):
            value = self[name]
            if isinstance(value, Array) and name in read:
                value = value.data
            elif isinstance(value, Array) and value.shape is not None and not any(map(varies, value.shape)):
                value = functools.partial(np.broadcast_to, 0, value.shape)
            if value is None or varies(value) or isinstance(value, Array):
                return None
            sources[name] = value

        @functools.cache
        def compute() -> Any:
            with contextlib.suppress(RecursionError, FalseClaim):
                values = {name: one() if callable(one) else one for name, one in sources.items()}
                if not any(value is None for value in values.values()):
                    return Interpreter(variables=values).value(expr)
            return None

        return compute

    def steps(self, name: str, start: Lanes, step: Lanes, trips: Lanes, most: int) -> Iterator["Scope"]:
        """Scopes with a lane for each step of a loop in each lane, and at most `most` lanes in one."""
        trips = np.broadcast_to(trips, self.lanes)
        ends = np.cumsum(trips)
        for begin in range(0, int(ends[-1]), most):
            taken = np.clip(ends, begin, begin + most) - np.clip(ends - trips, begin, begin + most)
            pick = np.repeat(np.arange(self.lanes), taken)
            inner = Scope(len(pick), self, pick)
            number = np.arange(begin, begin + len(pick)) - (ends - trips)[pick]
            inner.values[name] = _picked(start, pick) + number * _picked(step, pick)
            yield inner


def _function(op: str) -> Any:
    return _ON_LANES.get(op) or getattr(np, op, None)


def _picked(value: Any, pick: np.ndarray) -> Any:
    if isinstance(value, Array | Window):
        return dataclasses.replace(value, **{name: _picked(one, pick) for name, one in vars(value).items()})
    if isinstance(value, tuple):
        return tuple(_picked(one, pick) for one in value)
    return value[pick] if varies(value) else value


def either(one: Any, other: Any) -> Any:
    """What is known of a variable that has one of two values, in whichever lane."""
    if isinstance(one, Array) and isinstance(other, Array):
        is_fixed = all(
            array.shape is not None and not any(map(varies, array.shape)) for array in (one, other)
        )
        return Array(one.shape if is_fixed and one.shape == other.shape else None, one.memory or other.memory)
    return (
        None
        if any(varies(value) or isinstance(value, Array) for value in (one, other)) or one != other
        else one
    )
