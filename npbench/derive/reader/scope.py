"""The function that is being written: its statements so far, and which variable holds which of the user's names."""

import contextlib
import copy
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size, Symbol
from npbench.derive.reader import values as v
from npbench.derive.reader.assuming import Sizes

Container = list[Any] | dict[Any, Any]
#: Each list and dict that can be reached, by its identity, with a copy of its content.
State = dict[int, tuple[Container, Container]]


@dataclass
class Checkpoint:
    state: State
    fields: dict[str, Any]
    sizes: dict[str, Any]
    length: int


class Scope:
    """A variable is assigned again only if nothing else rests on its old value, so no size ever goes stale."""

    def __init__(self, reserved: set[str]) -> None:
        #: The statements of the function itself, and of each loop and branch that is being read in it.
        self.blocks: list[list[n.Stmt]] = [[]]
        self.place = n.Place()
        self.sizes = Sizes()
        self.frames: list[v.Frame] = []
        #: Values that no name holds but that are still needed, such as the left side of a sum.
        self.held: list[Any] = []
        #: How each stream of random numbers is being drawn from, by the Python that gets its generator.
        self.streams: dict[str, v.Instance] = {}
        self.held.append(self.streams)
        #: Variables that the loops being read rely on.
        self.pinned: frozenset[str] = frozenset()
        self.params: list[n.Var] = []
        #: The parameters that are in C order in the example; once the function is read, those that must be.
        self.dense: set[str] = set()
        self.variables: dict[str, n.Var] = {}
        self.temporaries: set[str] = set()
        #: Variables whose memory must not be written to, each with the refusal's cause.
        self.frozen: dict[str, str] = {}
        #: Copies that stand for one of NumPy's views, each with a variable for the memory that it would show.
        self.stand_ins: dict[str, str] = {}
        #: Variables that are assigned where a library may leave anything in their memory.
        self.overwritten: set[str] = set()
        #: Integers that were put in a variable, for as long as they cannot have changed.
        self.computed: dict[n.Expr, n.Var] = {}
        #: The value of each temporary that is assigned once and for all.
        self.meanings: dict[str, n.Expr] = {}
        #: How many lists have been given a buffer in each line.
        self.buffers: Counter[n.Place] = Counter()
        self._reserved = reserved
        self._homes: dict[tuple[int, Any], tuple[Container, tuple[str, ...]]] = {}

    # Statements

    @property
    def block(self) -> list[n.Stmt]:
        return self.blocks[-1]

    def emit(self, statement: n.Stmt) -> None:
        object.__setattr__(statement, "place", self.place)
        self.block.append(statement)
        if isinstance(statement, n.Call):
            self.computed = {}
        elif isinstance(statement, n.Store):  # Arrays of different dtypes share no memory.
            self.computed = {
                expr: var
                for expr, var in self.computed.items()
                if not any(one.ndim and one.dtype == statement.target.dtype for one in walk.find(expr, n.Var))
            }

    @contextlib.contextmanager
    def writing(self, block: list[n.Stmt]) -> Iterator[None]:
        self.blocks.append(block)
        try:
            yield
        finally:
            self.blocks.pop()

    @contextlib.contextmanager
    def holding(self, value: Any) -> Iterator[None]:
        self.held.append((value,))
        try:
            yield
        finally:
            self.held.pop()

    # Going back

    def state(self) -> State:
        found = v.reachable((*self.frames, *self.held))
        return {id(one): (one, one.copy()) for one in found if isinstance(one, list | dict)}

    def restore(self, state: State) -> None:
        for container, content in state.values():
            container.clear()
            container.extend(content) if isinstance(container, list) else container.update(content)
        self.computed = {}

    def checkpoint(self) -> Checkpoint:
        names = (
            "pinned variables temporaries frozen stand_ins overwritten computed meanings buffers _homes place"
        )
        fields = {name: copy.copy(getattr(self, name)) for name in names.split()}
        return Checkpoint(self.state(), fields, dict(vars(self.sizes)), len(self.block))

    def roll_back(self, to: Checkpoint) -> None:
        self.restore(to.state)
        vars(self).update({name: copy.copy(value) for name, value in to.fields.items()})
        vars(self.sizes).update(to.sizes)
        del self.block[to.length :]

    # Variables

    def declare(self, hint: str, kind: n.Type, temporary: bool = True) -> n.Var:
        """A new variable. A temporary leaves the user's names to the user."""
        stem = re.sub(r"\W+", "_", re.sub(r"<(\w+).*?>", r"\1", hint)).rstrip("_") or "_"
        stem = f"{stem}_" if keyword.iskeyword(stem) or stem in self._reserved else stem
        users = [frame.function for frame in self.frames if not frame.function.is_recipe]
        taken = set().union(self.variables, self._reserved, *(one.locals for one in users))
        name = walk.Names(taken - {stem} if stem not in self.variables and not temporary else taken).new(stem)
        self.variables[name] = var = n.Var(name, type=kind)
        if temporary:
            self.temporaries.add(name)
        return var

    def parameter(self, hint: str, kind: n.Type) -> n.Var:
        """Each length that is not 1 becomes the parameter's own."""
        name = self.declare(hint, kind, temporary=False).name
        shape = tuple(
            size if size == 1 else Size.of(Extent(name, axis)) for axis, size in enumerate(kind.shape)
        )
        self.params.append(known(name, n.Type(kind.dtype, shape, kind.weak)))
        return self.params[-1]

    def temporary(self, value: n.Expr, hint: str) -> n.Var:
        var = self._assign(self.declare(hint, value.type).name, value)
        self.meanings[var.name] = value
        return var

    def _assign(self, name: str, value: n.Expr) -> n.Var:
        var = known(name, value.type)
        self.emit(n.Assign(var, value))
        return var

    def settled(self, value: Any, hint: str) -> Any:
        """`value` with everything in it computed now. A list or a dict stays the same object."""
        if isinstance(value, n.Expr):
            return value if _is_simple(value) else self.temporary(value, hint)
        if isinstance(value, tuple):
            items = self.settled(list(value), hint)
            return value if all(a is b for a, b in zip(items, value, strict=True)) else v.like(value, items)
        if isinstance(value, slice):
            return slice(*self.settled([value.start, value.stop, value.step], hint))
        if isinstance(value, list | dict):
            for key in range(len(value)) if isinstance(value, list) else value:
                value[key] = self.settled(value[key], f"{hint}_{key}")
        return value

    def bind(self, container: Container, key: Any, value: Any, hint: str, temporary: bool = False) -> None:
        """`container[key] = value`. An expression, or a number that the user names, gets a variable."""
        if isinstance(value, v.NUMBERS) and not isinstance(value, bool | np.bool_) and not temporary:
            value = build.const(value)
        old = container[key] if isinstance(container, list) else container.get(key)
        if not isinstance(value, n.Expr) or (temporary and _is_simple(value)):
            container[key] = self.settled(value, hint)
        elif not (isinstance(old, n.Var) and old == value):
            container[key] = None
            container[key] = self._assign(self.home(container, key, old, value.type, hint, temporary), value)

    def home(self, container: Container, key: Any, old: Any, kind: n.Type, hint: str, temporary: bool) -> str:
        """The variable for a new value of `container[key]`, which no longer holds `old`."""
        others = list(v.expressions((*self.frames, *self.held))) if self.homes(container, key) else []
        for name in self.homes(container, key):
            same_shape = isinstance(old, n.Var) and old.name == name and self.same_shape(old.type, kind)
            if self.may_assign(name, kind, others, same_shape):
                self.computed = {
                    expr: var for expr, var in self.computed.items() if name not in walk.mentions(expr)
                }
                if not same_shape:
                    self.sizes.go_back(self.sizes.facts, {name})
                return name
        return self.new_home(container, key, self.declare(hint, kind, temporary).name)

    def homes(self, container: Container, key: Any) -> tuple[str, ...]:
        """The variables that have held `container[key]` so far."""
        return self._homes.get((id(container), key), (container, ()))[1]

    def new_home(self, container: Container, key: Any, name: str) -> str:
        self._homes[id(container), key] = (container, (*self.homes(container, key), name))
        return name

    def same_shape(self, old: n.Type, new: n.Type) -> bool:
        return len(old.shape) == len(new.shape) > 0 and all(map(self.sizes.facts.same, old.shape, new.shape))

    def may_assign(self, name: str, kind: n.Type, others: Iterable[n.Expr], same_shape: bool) -> bool:
        """Whether a variable can take a value of this type without changing the meaning of `others`."""
        old = self.variables[name].type
        if (old.dtype, len(old.shape), old.weak) != (
            kind.dtype,
            len(kind.shape),
            kind.weak,
        ) or name in self.pinned:
            return False
        if same_shape:
            return not any(name in walk.reads(other) for other in others)
        is_fixed = any(leaf.name == name for leaf in self.sizes.parameters)
        return not is_fixed and not any(name in walk.mentions(other) for other in others)

    def size(self, value: n.Expr, hint: str, low: Size | None = None, high: Size | None = None) -> n.Expr:
        """An integer as a Python integer whose value is a formula."""
        if low is None and value.dtype.kind in "ub" and value.dtype.itemsize < 8:
            low = Size.of(0)
        value = build.cast(value, build.INT, weak=True)
        if value.type.value is not None:
            return value
        if value not in self.computed:
            var = build.integer(self.declare(hint, value.type).name, low, high)
            self.emit(n.Assign(var, value))
            self.computed[value] = var
        return self.computed[value]

    def freeze(self, value: n.Expr, cause: str) -> None:
        """Refuse any later write to the memory of `value`, of which a copy is about to be taken for the same array."""
        if walk.is_view(value) or isinstance(value, n.Invoke):
            self.frozen[self.temporary(value, "<kept>").name] = cause


def known(name: str, kind: n.Type) -> n.Var:
    """A variable that has just been given a value of this type. What that says of the old value is dropped."""
    shape = tuple(
        Size.of(Extent(name, axis)) if name in size.names else size for axis, size in enumerate(kind.shape)
    )
    value = None if kind.value is None or name in kind.value.names else kind.value
    if value is None and kind.weak and kind.dtype == build.INT:
        value = Size.of(Symbol(name))
    return n.Var(name, type=n.Type(kind.dtype, shape, kind.weak, value))


def _is_simple(value: n.Expr) -> bool:
    """Whether it costs next to nothing to compute again, and no write can change it."""
    return isinstance(value, n.Var | n.Const | n.Dim) or (value.type.value is not None and value.type.weak)
