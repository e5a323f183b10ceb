"""The variables that a compiled loop hands from one iteration to the next."""

import itertools
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from npbench.derive.jax.arithmetic import held_in, joint_type
from npbench.derive.jax.containers import value_of
from npbench.derive.jax.memory import TRACE, Array, Buffer
from npbench.derive.jax.padding import full
from npbench.derive.jax.paths import Unknown, Variables
from npbench.derive.jax.values import NUMBERS, Refusal, Value


class FirstIterationDiffers(Refusal):
    """The loop may still be compiled from its second iteration on."""


@dataclass(frozen=True)
class Slot:
    """The type of a carried number, or with a `shape` of an array. A variable has one, or a tuple of them."""

    dtype: np.dtype
    weak: bool = False
    shape: tuple[int, ...] | None = None

    def pack(self, thing: Any) -> jax.Array:
        value = value_of(thing)
        return held_in(self.dtype, value) if self.shape is None else full(value)

    def unpack(self, data: jax.Array) -> Value | Array:
        return Value(data, weak=self.weak) if self.shape is None else Array.new(Value(data))


def slots_of(name: str, thing: Any) -> Any:
    if thing is None:
        return None
    if isinstance(thing, tuple):
        return tuple(slots_of(name, item) for item in thing)
    if isinstance(thing, (*NUMBERS, Value)):
        value = value_of(thing)
        return Slot(value.dtype, value.weak)
    if isinstance(thing, Array) and all(e is None or e.usually_full for e in thing.form.extents):
        return Slot(thing.form.dtype, shape=thing.form.shape)
    if isinstance(thing, Unknown):
        raise Refusal(f"{name}: {thing.cause}")
    what = "an array of varying length" if isinstance(thing, Array) else "neither a number nor an array"
    raise Refusal(f"{name} changes from one iteration to the next, and is {what}")


def widened(name: str, a: Any, b: Any) -> Any:
    """Slots that hold all that `a` and `b` hold."""
    if a == b:
        return a
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(widened(name, x, y) for x, y in zip(a, b, strict=True))
    if isinstance(a, Slot) and isinstance(b, Slot) and a.shape is None and b.shape is None:
        try:
            return Slot(*joint_type(a, b))
        except Refusal:
            pass
    raise FirstIterationDiffers(f"{name} changes its type or shape from one iteration to the next")


def pack(slots: Variables, variables: Variables) -> Variables:
    """The data of the variables that have slots; zeros for those not yet defined."""
    return {
        name: jax.tree.map(Slot.pack, own, variables[name])
        if name in variables
        else jax.tree.map(lambda slot: jnp.zeros(slot.shape or (), slot.dtype), own)
        for name, own in slots.items()
    }


def unpack(slots: Variables, data: Variables) -> Variables:
    return {name: jax.tree.map(Slot.unpack, own, data[name]) for name, own in slots.items()}


# A carried array: its variable, and its place in that variable's tuples.
Place = tuple[str, int]


def buffers_of(variables: Variables, names: Any) -> dict[Place, Buffer]:
    leaves = {name: jax.tree.leaves(variables[name]) for name in names if name in variables}
    return {
        (name, n): leaf.buffer
        for name, own in leaves.items()
        for n, leaf in enumerate(own)
        if isinstance(leaf, Array)
    }


class Sharing:
    """Which memory the carried arrays may be, followed over enough iterations for any pattern to repeat.

    Each has a buffer of its own in the body. That is faithful unless the body writes to memory that it also
    reaches by another name.
    """

    def __init__(self, entry: dict[Place, Buffer], heads: dict[Place, Buffer], outside: set[Buffer]) -> None:
        self.heads, self.outside = heads, outside
        self.entry: dict[Place, set[Any]] = {place: buffer.family for place, buffer in entry.items()}
        self.exits: list[dict[Place, set[Any]]] = []
        self.overwritten: set[Buffer] = set()

    def follow(self, continuing: dict[Place, Buffer], leaving: dict[Place, Buffer]) -> None:
        """Check the body just traced, given the buffers that it ends with when it goes on, and at all."""
        trace = TRACE.get()
        touched = trace.read | trace.written
        if any(buffer.twins & touched & self.outside for buffer in trace.written & self.outside):
            raise Refusal("the loop writes to an array that may share memory with another; copy one of them")
        state = self.entry
        for iteration in range(2 * len(self.heads) + 2):
            memory = {head: state.get(place, set()) for place, head in self.heads.items() if head in touched}
            for head, own in memory.items():
                others = [theirs for other, theirs in memory.items() if other is not head]
                rivals = touched.union(*others) if head in trace.written else trace.written
                if own & rivals:
                    raise FirstIterationDiffers("the loop writes to an array that it reaches by two names")
                if head in trace.written:
                    self.overwritten |= own & self.outside
            self.exits.append(self._after(state, leaving, iteration))
            state = self._after(state, continuing, iteration)
        if any(buffer in trace.outputs or buffer.constant for buffer in self.overwritten):
            raise FirstIterationDiffers("the loop writes to an argument through a name that it also rebinds")

    def _after(
        self, state: dict[Place, set[Any]], ends: dict[Place, Buffer], iteration: int
    ) -> dict[Place, set[Any]]:
        known = {head: state.get(place, set()) for place, head in self.heads.items()}
        known |= {buffer: {buffer} for buffer in self.outside}
        return {
            place: set().union(*(known.get(member, {(iteration, member)}) for member in buffer.family))
            for place, buffer in ends.items()
        }

    def link(self, results: dict[Place, Buffer], may_skip: bool) -> None:
        """Tell the buffers that the variables have after the loop what they may share."""
        for buffer in self.overwritten:
            buffer.stale = True
        for state in [*self.exits, self.entry] if may_skip else self.exits:
            for place, own in state.items():
                results[place].may_share(own & self.outside)
            for a, b in itertools.combinations(state, 2):
                if state[a] & state[b]:
                    results[a].may_share([results[b]])
