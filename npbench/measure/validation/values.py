"""Looking at the arrays among a kernel's inputs, and changing them without breaking their structure."""

import copy
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from npbench import nesting

_CHUNK = 2**15
_MIX = np.uint64(0x9E3779B97F4A7C15)


def arrays(value: Any) -> Iterator[np.ndarray]:
    found: list[np.ndarray] = []
    each_array(value, lambda array: found.append(array) or array)  # type: ignore[func-returns-value]
    return iter(found)


def each_array(
    value: Any,
    change: Callable[[np.ndarray], np.ndarray],
    depth: int = 8,
    also: Callable[[Any], bool] | None = None,
) -> Any:
    """`value` with every array in it changed, also those in lists, tuples, dicts, objects and fields of records.

    `also` picks other things to change.
    """
    if (type(value) is np.ndarray and not value.dtype.names) or (also and also(value)):
        return change(value)
    if not depth or isinstance(value, int | float | str):
        return value
    inner = functools.partial(each_array, change=change, depth=depth - 1, also=also)
    if isinstance(value, np.ndarray) and value.dtype.names:
        records = value.copy()
        for name in value.dtype.names:
            records[name] = inner(np.array(value[name]))
        return records
    if type(value) is list:
        return [*map(inner, value)]
    if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_fields")):
        return tuple.__new__(type(value), map(inner, value))
    if type(value) is dict:
        return {key: inner(item) for key, item in value.items()}
    fields = nesting.fields(value) or {}
    new = {name: own for name, item in fields.items() if (own := inner(item)) is not item}
    changed = copy.copy(value) if new else value
    for name, item in new.items():
        object.__setattr__(changed, name, item)
    return changed


def is_measured(array: np.ndarray) -> bool:
    """Whether it holds floats with a fraction of more than a few bits, unlike counts, labels, masks and halves."""
    if array.dtype.kind not in "fc":
        return False
    flat = array.ravel(order="K")
    parts = (flat[start : start + _CHUNK] for start in range(0, flat.size, _CHUNK))
    return any(has_fraction(part).any() for part in parts)


def has_fraction(floats: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.abs(floats * 256 - np.rint(floats * 256)) > 0


def rescaled(array: np.ndarray, seed: int, factor: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Each element times `factor` of a number in [0, 1) that looks random, but follows from the element's size.

    So equal elements stay equal, a symmetric matrix symmetric, and zeros zero.
    """
    changed = np.array(array, order="K")
    flat = changed.ravel(order="K")
    for start in range(0, flat.size, _CHUNK):
        part = flat[start : start + _CHUNK]
        bits = (np.abs(part).astype(np.float64).view(np.uint64) + np.uint64(seed)) * _MIX
        bits = (bits ^ (bits >> np.uint64(32))) * _MIX
        with np.errstate(all="ignore"):
            part *= factor((bits >> np.uint64(11)) * 2.0**-53).astype(part.real.dtype)
    return changed


def is_ordered(array: np.ndarray) -> bool:
    """Whether it rises or falls along some axis, as a grid's coordinates or a sparse matrix's pointers do."""
    if array.dtype.kind not in "fiu" or not array.size:
        return False
    lines = (np.moveaxis(array, axis, -1)[(0,) * (array.ndim - 1)] for axis in range(array.ndim))
    return any(
        len(line) > 2
        and line[0] != line[-1]
        and ((line[1:] >= line[:-1]).all() or (line[1:] <= line[:-1]).all())
        for line in lines
    )


def has_subnormals(inputs: Mapping[str, Any] | list[Any]) -> bool:
    floats = (np.abs(array) for array in arrays(inputs) if array.dtype.kind in "fc")
    return any(((sizes > 0) & (sizes < np.finfo(sizes.dtype).smallest_normal)).any() for sizes in floats)
