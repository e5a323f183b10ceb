"""Where paths of control meet: one buffer holds whichever value a name has on the path that was taken."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.dace.elementwise import promoted
from npbench.derive.dace.index import Index
from npbench.derive.dace.values import (
    NUMBERS,
    Array,
    allocate,
    as_array,
    fill,
    is_static,
    settle,
)
from npbench.derive.dace.writer import Writer, loaded
from npbench.errors import Unsupported


class Mismatch(Unsupported):
    """A name's values on two paths are of different kinds."""


def is_scalar(value: Any) -> bool:
    return isinstance(value, (Index, *NUMBERS)) or (isinstance(value, Array) and not value.shape)


def same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return a is b or (type(a) is type(b) and (is_static(a) or isinstance(a, Index)) and bool(a == b))


def common_scalar(w: Writer, values: Sequence[Any]) -> tuple[np.dtype, bool]:
    """One dtype, and whether it is weak, that behaves as each of these scalars does."""
    arrays = [as_array(w, value) for value in values]
    dtype, weak = promoted(arrays), all(array.weak for array in arrays)
    for value, array in zip(values, arrays, strict=True):
        if (
            type(value) is int
            and dtype.kind in "iu"
            and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
        ):
            dtype = np.dtype(np.int64)
        elif array.dtype != dtype and not is_static(value):
            narrowed = array.weak and array.dtype.kind == "i" and dtype.itemsize < 4
            if narrowed or (
                not array.weak and array.dtype.kind in "fc" and np.finfo(array.dtype) != np.finfo(dtype)
            ):
                raise Mismatch(f"a value is {array.dtype} on one path and {dtype} on another; convert it")
    return dtype, weak


def holder(w: Writer, name: str, values: Sequence[Any], varies: bool = False) -> Any:
    """What `name` holds where `values` meet. If it `varies`, a scalar gets a buffer even if they all agree."""
    first = values[0]
    if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
        return tuple(holder(w, name, column, varies) for column in zip(*values, strict=True))
    if all(same(value, first) for value in values) and not (varies and is_scalar(first)):
        return first
    if all(map(is_scalar, values)):
        dtype, weak = common_scalar(w, values)
        return replace(allocate(w, (), dtype, name), weak=weak)
    if not all(isinstance(v, Array) and (v.shape, v.dtype) == (first.shape, first.dtype) for v in values):
        raise Mismatch(f"{name} changes its type, shape or dtype from one path or iteration to another")
    return replace(
        allocate(w, first.extents, first.dtype, name), layout=min(value.layout for value in values)
    )


def pairs(holders: Sequence[Any], values: Sequence[Any]) -> list[tuple[Array, Any]]:
    """Each buffer of `holders` that has to be filled, with its value."""
    found = []
    for held, value in zip(holders, values, strict=True):
        if isinstance(held, tuple):
            found += pairs(held, value)
        elif not same(held, value):
            found.append((held, value))
    return found


def transfer(w: Writer, moves: Sequence[tuple[Array, Any]]) -> None:
    """Fill the holders all at once: a value may be read from another of them."""
    targets = {held.buffer.name for held, _ in moves if held.buffer is not None}
    sources = []
    for held, value in moves:
        source = as_array(w, value)
        if held.buffer is not None and source.buffer is not None and source.shape:
            w.aliases.link(held.buffer.name, source.buffer.name)
        if loaded(source.at(w.sweep(source.shape)[0])) & targets:
            source = settle(w, source.copy())
        sources.append(source)
    for (held, _), source in zip(moves, sources, strict=True):
        fill(w, held, source)
    w.aliases.stale -= targets
