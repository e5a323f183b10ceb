"""A graph under construction: typed values, nodes, and the nested scopes of `Loop` and `If`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from npbench.errors import Unsupported

#: None stands for a length that only the running graph knows.
Shape = tuple[int | None, ...]

# The oldest that has every operator used here. The CUDA provider lags behind newer ones.
OPSET = 18
BOOL = np.dtype(bool)
INDEX = np.dtype(np.int64)


class Dynamic(Unsupported):
    """A refusal that comes from a value being known only at run time, which unrolling a short loop may cure."""


@dataclass(eq=False)
class Value:
    """One real tensor of the graph."""

    dtype: np.dtype
    shape: Shape
    #: The elements of a constant.
    data: np.ndarray | None = None
    #: The least and greatest that an integer scalar can be.
    bounds: tuple[int, int] | None = None
    #: That an integer scalar is another plus a constant, which gives `x[i : i + 3]` a fixed length.
    offset: "tuple[Value, int] | None" = None
    #: The matrix that this is the transpose of, which `Gemm` can read as it is.
    transposed: "Value | None" = None
    #: What to use instead, for a loop's variable that the body turned out to leave alone.
    same_as: "Value | None" = None
    #: What it means for the user if the node that computes this fails.
    failure: str | None = None

    def resolved(self) -> "Value":
        return self if self.same_as is None else self.same_as.resolved()


@dataclass(eq=False)
class Node:
    op: str
    inputs: list[Value | None]
    outputs: list[Value]
    attributes: dict[str, Any]
    #: The user's line that it comes from.
    line: int
    bodies: "dict[str, Scope]" = field(default_factory=dict)


@dataclass(eq=False)
class Scope:
    """The main graph, a loop's body or a branch."""

    parent: "Scope | None" = None
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    computed: dict[Any, Value] = field(default_factory=dict)

    def find(self, key: Any) -> Value | None:
        return self.computed.get(key) or (self.parent.find(key) if self.parent else None)


class Builder:
    """Where new nodes go."""

    def __init__(self) -> None:
        self.scope = Scope()
        self.line = 0
        self.constants: dict[Any, Value] = {}

    def add(
        self, op: str, inputs: Sequence[Value | None], outputs: Sequence[Value], **attributes: Any
    ) -> Node:
        node = Node(op, list(inputs), list(outputs), attributes, self.line)
        self.scope.nodes.append(node)
        return node


_BUILDER: ContextVar[Builder] = ContextVar("builder")


def builder() -> Builder:
    return _BUILDER.get()


@contextmanager
def building() -> Iterator[Scope]:
    """Start a graph, and yield its main scope."""
    token = _BUILDER.set(Builder())
    try:
        yield builder().scope
    finally:
        _BUILDER.reset(token)


@contextmanager
def inside(scope: Scope) -> Iterator[Scope]:
    outer, builder().scope = builder().scope, scope
    try:
        yield scope
    finally:
        builder().scope = outer


def subscope() -> Scope:
    return Scope(builder().scope)


def constant(data: Any, dtype: Any = None) -> Value:
    array = np.array(data, dtype)
    bounds = (int(array), int(array)) if array.ndim == 0 and array.dtype.kind in "iu" else None
    key = (array.dtype, array.shape, array.tobytes())
    return builder().constants.setdefault(key, Value(array.dtype, array.shape, array, bounds))


def emit(op: str, inputs: Sequence[Value | None], dtype: Any, shape: Shape, /, **attributes: Any) -> Value:
    """The one output of a node, which is shared with an equal node if one is in reach."""
    scope = builder().scope
    exact = [(a.dtype, a.tobytes()) if isinstance(a, np.ndarray) else a for a in attributes.values()]
    key = (op, tuple(inputs), shape, tuple(attributes), repr(exact))
    if (value := scope.find(key)) is None:
        value = scope.computed[key] = Value(np.dtype(dtype), shape)
        builder().add(op, inputs, [value], **attributes)
    return value


def loop_body() -> Scope:
    """A scope whose inputs are the iteration's number and the condition, for `close_loop`."""
    body = subscope()
    body.inputs = [Value(INDEX, ()), Value(BOOL, ())]
    return body


def close_loop(
    body: Scope,
    trips: Value | None,
    condition: tuple[Value, Value],
    carried: Sequence[tuple[Value, Value, Value]],
) -> list[Value]:
    """Add a `Loop`, and return what its variables end as.

    `condition` is that before the loop and after an iteration. Each variable is its value before the loop, at
    the start of an iteration and at the end of one.
    """
    node = builder().add("Loop", [trips, condition[0]], [])
    node.bodies["body"] = body
    body.outputs = [condition[1]]
    results = []
    for initial, start, end in carried:
        if end.resolved() is start:
            start.same_as = initial
            results.append(initial)
            continue
        results.append(Value(start.dtype, start.shape))
        node.inputs.append(initial)
        node.outputs.append(results[-1])
        body.inputs.append(start)
        body.outputs.append(end)
    return results
