"""Python's lists and iterables during a trace, and turning anything array-like into a value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from npbench.derive.jax.memory import TRACE, Array
from npbench.derive.jax.padding import full
from npbench.derive.jax.values import NUMBERS, Refusal, Traced, Value, cast, constant


class Local:
    """A container that the kernel made. It exists only while tracing, so it cannot change conditionally."""

    def __init__(self, *items: Any) -> None:
        super().__init__(*items)
        self.scope = TRACE.get().scope
        self.superseded = False


class List(Local, list[Any]):
    pass


class Dict(Local, dict[Any, Any]):
    pass


class Stack(Local, Traced):
    """A list that a compiled loop appends to, kept as arrays to be joined along their first axis."""

    def __init__(self, partial: bool = False) -> None:
        super().__init__()
        self.chunks: list[Array] = []
        self.weak = True  # whether all items are Python numbers
        self.partial = partial  # inside the loop, where it holds the items of one iteration

    def append(self, item: Any) -> None:
        value = value_of(item)
        self.weak &= value.weak
        sources = item.buffer.family if isinstance(item, Array) else ()
        self.chunks.append(Array.twin(Value(full(value)[None]), sources))

    def joined(self) -> Array:
        parts = [chunk.read().data for chunk in self.chunks]
        dtype = np.result_type(*(part.dtype for part in parts))
        sources = [twin for chunk in self.chunks for twin in chunk.buffer.family]
        return Array.twin(Value(jnp.concatenate([cast(part, dtype) for part in parts])), sources)

    def array(self) -> Array:
        if self.partial:
            raise Refusal("a list is read in the loop that appends to it; fill an array instead")
        return self.joined()


@dataclass(frozen=True)
class Steps:
    """Something to loop over. Unless it is `literal`, `item` takes a traced position too."""

    count: int | Value
    item: Callable[[Any], Any]
    literal: bool = False


def check_changeable(container: Any) -> None:
    if not isinstance(container, Local):
        raise Refusal(f"changing this {type(container).__name__} keeps state between calls")
    if not TRACE.get().is_in(container.scope):
        raise Refusal("a list or dict changes in a long loop or under a condition on the data; use an array")


def is_traced(thing: Any) -> bool:
    if isinstance(thing, slice):
        thing = (thing.start, thing.stop, thing.step)
    if isinstance(thing, dict):
        thing = list(thing.values())
    if isinstance(thing, tuple | list):
        return any(map(is_traced, thing))
    return isinstance(thing, Traced | Steps)


def value_of(thing: Any) -> Value:
    """What `np.asarray(thing)` holds now; Python numbers stay weak."""
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, Array):
        return thing.read()
    if isinstance(thing, Stack):
        return thing.array().read()
    if isinstance(thing, NUMBERS):
        return constant(thing)
    if isinstance(thing, range):
        return Value(jnp.arange(len(thing), dtype=np.int64) * thing.step + thing.start)
    if not isinstance(thing, tuple | list):
        raise Refusal(f"a {type(thing).__name__} cannot become an array of numbers")
    if not is_traced(thing):
        return Value(jnp.asarray(np.array(thing)))
    items = [full(value_of(item)) for item in thing]
    dtype = np.result_type(*(item.dtype for item in items))
    return Value(jnp.stack([cast(item, dtype) for item in items]))


def array_of(thing: Any) -> Array:
    """`np.asarray(thing)`."""
    return thing if isinstance(thing, Array) else Array.new(value_of(thing))


def result(value: Value) -> Value | Array:
    """What NumPy returns from a computation: a new array, or a scalar in place of one without axes."""
    return Array.new(value) if value.ndim else value
