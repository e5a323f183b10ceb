"""The immutable values of a trace: scalars, and what an array holds at one moment."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from npbench.derive.jax.spans import Span

NUMBERS = (bool, int, float, complex, np.number, np.bool_)
PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


class Refusal(Exception):
    """Something cannot be traced faithfully. The interpreter adds the line."""


class Traced:
    """Base of all that stands for run-time data. Python must not look inside one by accident."""

    def __bool__(self) -> bool:
        raise Refusal("this needs a value that is known when compiling, and it depends on the data or a loop")

    def __index__(self) -> int:
        raise Refusal(
            "a size or position here must be known when compiling, but depends on the data or a loop"
        )


@dataclass(frozen=True, eq=False)
class Extent:
    """The elements that exist along an axis whose length is known only at run time; the rest is padding."""

    valid: jax.Array
    count: "Value"
    key: Hashable  # equal for extents that are certain to be equal
    start: Any = None  # where the elements begin, if they lie side by side
    usually_full: bool = False  # as for `x[k : k + 3]`, which only the end of `x` can cut short

    @staticmethod
    def run(room: int, count: "Value", start: Any = 0, place: Hashable = 0, full: bool = False) -> "Extent":
        positions = lax.iota(np.int64, room) - start
        valid = (positions >= 0) & (positions < count.data)
        return Extent(valid, count, (room, span_of(count).key, place), start, full)

    @staticmethod
    def scattered(valid: jax.Array, key: Hashable) -> "Extent":
        span = Span.unknown(("count", key), 0, valid.size)
        return Extent(valid, Value(jnp.sum(valid, dtype=np.int64), weak=True, span=span), key)

    @property
    def at_front(self) -> bool:
        return isinstance(self.start, int) and self.start == 0

    def positions(self) -> jax.Array:
        """Where the first, second, … element lies."""
        if self.start is None:
            return jnp.nonzero(self.valid, size=self.valid.size)[0]
        return lax.iota(np.int64, self.valid.size) + self.start

    def ranks(self) -> jax.Array:
        """Which element each position holds."""
        if self.start is None:
            return jnp.cumsum(self.valid, dtype=np.int64) - 1
        return lax.iota(np.int64, self.valid.size) - self.start


@dataclass(frozen=True, eq=False)
class Value(Traced):
    """A JAX array, with what NumPy would know about it and JAX does not."""

    data: jax.Array
    extents: tuple[Extent | None, ...] = ()  # one for each axis
    weak: bool = False  # a Python number, which takes the dtype of the array that it meets
    span: Span | None = None
    key: Hashable = field(default_factory=object)  # equal for values that are certain to be equal

    def __post_init__(self) -> None:
        if not self.extents:
            object.__setattr__(self, "extents", (None,) * self.data.ndim)

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """Padding included."""
        return self.data.shape

    @property
    def ndim(self) -> int:
        return self.data.ndim

    @property
    def padded(self) -> bool:
        return any(self.extents)

    @property
    def promoted_as(self) -> Any:
        """What stands for this value in `np.result_type`."""
        return PYTHON_TYPES[self.dtype.kind](0) if self.weak else self.dtype

    def length(self, axis: int) -> "int | Value":
        extent = self.extents[axis]
        return extent.count if extent else self.shape[axis]

    def mask(self, axes: tuple[int, ...]) -> jax.Array | None:
        """Which elements are not padding along `axes`; None if none is."""
        mask = None
        for axis in axes:
            if extent := self.extents[axis]:
                valid = lax.broadcast_in_dim(extent.valid, self.shape, (axis % self.ndim,))
                mask = valid if mask is None else mask & valid
        return mask


def constant(number: Any) -> Value:
    weak = not isinstance(number, np.generic)
    dtype = np.dtype(type(number))
    span = Span.exactly(int(number)) if dtype.kind in "iu" else None
    return Value(jnp.asarray(dtype.type(number)), weak=weak, span=span, key=(weak, dtype, number))


def span_of(number: Any) -> Span:
    if not isinstance(number, Value):
        return Span.exactly(int(number))
    if number.span:
        return number.span
    if number.dtype.kind == "b":
        return Span.unknown(number.key, 0, 1)
    if number.dtype == np.int64:
        return Span.unknown(number.key)
    return Span.unknown(number.key, np.iinfo(number.dtype).min, np.iinfo(number.dtype).max)


def cast(data: Any, dtype: Any) -> jax.Array:
    """Convert as NumPy does."""
    dtype = np.dtype(dtype)
    if data.dtype.kind == "c" and dtype.kind in "iuf":
        data = data.real
    if data.dtype.kind == "f" and dtype.kind in "iu" and dtype.itemsize < 8:
        data = data.astype(np.int64)  # XLA would saturate where NumPy wraps around.
    return jnp.asarray(data, dtype)
