"""Mutable arrays over immutable values: buffers, views of them, and the state of one trace."""

import enum
import itertools
import weakref
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata

from npbench.derive.jax.values import Refusal, Traced, Value

TRACE: ContextVar["Trace"] = ContextVar("trace")

_FEW, _MANY = 16, 256  # elements of a piece, and of an array that it is worth not copying
_barrier = jax.jit(lax.optimization_barrier)


def _opaque(*arrays: jax.Array) -> tuple[jax.Array, ...]:
    """The same arrays, from one operation that XLA cannot look into. On a CPU it drops barriers too early."""
    together = _barrier(arrays)
    return set_xla_metadata(together, inlineable="false") if jax.default_backend() == "cpu" else together


class Trace:
    """All that changes while a kernel is traced, apart from its variables."""

    def __init__(self, faults: list[tuple[int, str]]) -> None:
        self.buffers: weakref.WeakValueDictionary[int, Buffer] = weakref.WeakValueDictionary()
        self.serials = itertools.count()
        self.outputs: set[Buffer] = set()
        # Both sides of a data-dependent `if` are traced. The guard says whether the present one is taken.
        self.guard: jax.Array | None = None
        # The body of the innermost compiled loop: how often it may run, and the buffers that it touches.
        self.body = object()
        self.repeats = 1.0
        self.read: set[Buffer] = set()
        self.written: set[Buffer] = set()
        self.lent: list[tuple[Buffer, jax.Array]] = []
        # Assumptions that are checked at run time. `fault` counts from 1 to the first that failed.
        self.faults = faults
        self.fault = jnp.zeros((), np.int32)
        self.line = 0
        self.operations = 0

    @property
    def scope(self) -> tuple[object, Any]:
        return self.body, self.guard

    def is_in(self, scope: tuple[object, Any]) -> bool:
        return scope[0] is self.body and scope[1] is self.guard

    def guarded(self, condition: Any) -> jax.Array:
        return jnp.asarray(condition) if self.guard is None else self.guard & condition

    def forbid(self, condition: Any, cause: str) -> None:
        """Have the port refuse its result if `condition` holds when this point is reached."""
        self.faults.append((self.line, cause))
        first = self.guarded(condition) & (self.fault == 0)
        self.fault = jnp.where(first, np.int32(len(self.faults)), self.fault)

    def checkpoint(self) -> Callable[[], None]:
        """A function that undoes all that happens from now on."""
        buffers = [
            (buffer, buffer.value, buffer.stale, set(buffer.twins)) for buffer in self.buffers.values()
        ]
        state = vars(self) | {"read": set(self.read), "written": set(self.written)}

        def restore() -> None:
            vars(self).update(state, read=set(state["read"]), written=set(state["written"]))
            self.buffers = weakref.WeakValueDictionary({buffer.serial: buffer for buffer, *_ in buffers})
            for buffer, value, stale, twins in buffers:
                buffer.value, buffer.stale, buffer.twins = value, stale, set(twins)

        return restore


class Buffer:
    """The memory of one array and its views.

    Where only the run can tell whether two arrays share memory, each gets a buffer and they are twins.
    A write to one makes the others stale, and reading a stale buffer is refused.
    """

    def __init__(self, value: Value) -> None:
        trace = TRACE.get()
        self.value = value
        self.scope = trace.scope
        self.twins: set[Buffer] = set()
        self.stale = False
        self.constant = False
        self.unchanging = False  # expected, not enforced
        self.serial = next(trace.serials)
        trace.buffers[self.serial] = self

    @property
    def family(self) -> set["Buffer"]:
        return {self} | self.twins

    def may_share(self, others: Iterable["Buffer"]) -> None:
        for other in set(others) - {self}:
            self.twins.add(other)
            other.twins.add(self)

    def load(self) -> Value:
        if self.stale:
            raise Refusal("an array here may share memory with one that was written to; copy one of them")
        TRACE.get().read.add(self)
        return self.value

    def lend(self, part: Value) -> Value:
        """`part`, a piece of this buffer, read at this point of a loop and not later.

        XLA fuses a read into its uses and does not order it before a write that does not need it. It then keeps the
        old element by copying the whole array in every iteration.
        """
        trace = TRACE.get()
        if trace.repeats == 1 or self.unchanging or part.data.size > _FEW or self.value.data.size <= _MANY:
            return part
        (data,) = _opaque(part.data)
        trace.lent = [*trace.lent, (self, data)]
        return replace(part, data=data)

    def after_reads(self, data: jax.Array) -> jax.Array:
        """`data`, made to depend on the pieces lent so far."""
        trace = TRACE.get()
        reads = [read for buffer, read in trace.lent if buffer is self]
        trace.lent = [loan for loan in trace.lent if loan[0] is not self]
        return _opaque(data, *reads)[0] if reads and data.size <= _FEW else data

    def store(self, data: jax.Array) -> None:
        if self.constant:
            raise Refusal("writing to an array that is not an argument keeps state between calls")
        TRACE.get().written.add(self)
        self.value = Value(data, self.value.extents)
        for twin in self.twins:
            twin.stale = True


@dataclass(frozen=True)
class Lens:
    """How a view is taken from its base, and what the base becomes when the view gets new content."""

    get: Callable[[Value], Value]
    put: Callable[[Value, jax.Array], jax.Array]


class Layout(enum.IntEnum):
    """How NumPy would have laid an array out, which decides whether `reshape` copies."""

    UNKNOWN = 0
    C_ORDER = 1
    CONTIGUOUS = 2


class Array(Traced):
    """Stands for an `np.ndarray`: a buffer, seen through lenses."""

    def __init__(self, buffer: Buffer, lenses: tuple[Lens, ...], first: Value, layout: Layout) -> None:
        self.buffer = buffer
        self.lenses = lenses
        self.layout = layout
        self.form = first  # The content changes, but the dtype, shape and extents stay.
        self._first_base = buffer.value

    @staticmethod
    def new(value: Value, layout: Layout = Layout.UNKNOWN) -> "Array":
        value = replace(value, weak=False, span=None)
        return Array(Buffer(value), (), value, Layout.CONTIGUOUS if value.ndim < 2 else layout)

    @staticmethod
    def twin(value: Value, sources: Iterable[Buffer]) -> "Array":
        """An array that NumPy may have made as a view of `sources`, or as a copy."""
        array = Array.new(value)
        array.buffer.may_share(sources)
        return array

    def view(self, lens: Lens, layout: Layout = Layout.UNKNOWN) -> "Array":
        return Array(self.buffer, (*self.lenses, lens), lens.get(self._content()), layout)

    def read(self) -> Value:
        return self.buffer.lend(self._content())

    def _content(self) -> Value:
        value = self.buffer.load()
        if value is self._first_base:
            value = self.form
        else:
            for lens in self.lenses:
                value = lens.get(value)
        return value

    def write(self, data: jax.Array) -> None:
        """Replace the content with `data`, which has this array's dtype, shape and extents."""
        trace = TRACE.get()
        if trace.guard is not None and not trace.is_in(self.buffer.scope):
            data = jnp.where(trace.guard, data, self.read().data)
        data = self.buffer.after_reads(data)
        bases = [self.buffer.load()]
        for lens in self.lenses[:-1]:
            bases.append(lens.get(bases[-1]))
        for lens, base in zip(reversed(self.lenses), reversed(bases), strict=False):
            data = lens.put(base, data)
        self.buffer.store(data)
