"""Finding, choosing and limiting elements."""

from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, Static, recipe


@recipe()
def clip(a: Array, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Array:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = a.copy() if low is None else np.maximum(a, low)
    return raised if high is None else np.minimum(raised, high)


@recipe()
def flatnonzero(a: Array) -> Array:
    return np.arange(a.size)[(a if a.dtype == bool else a != 0).ravel()]


@recipe()
def nonzero(a: Array) -> tuple[Array, ...]:
    return np.unravel_index(np.flatnonzero(a), a.shape)


@recipe()
def unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    found = []
    for length in shape[:0:-1]:
        found.append(indices % length)
        indices = indices // length
    return (indices, *found[::-1])


@recipe(helper=True)
def searchsorted(a: Array, v: Array, side: Static = "left") -> Array:
    # All values are bisected together, so that every framework can do it with whole arrays.
    found = np.zeros(v.shape, int)
    step = 1
    while 2 * step <= len(a):
        step *= 2
    while 0 < step <= len(a):
        probe = a[np.minimum(found + step, len(a)) - 1]
        below = (probe < v) | ((v != v) & (probe == probe)) if side == "left" else (probe <= v) | (v != v)
        found = np.where(below & (found + step <= len(a)), found + step, found)
        step //= 2
    return found
