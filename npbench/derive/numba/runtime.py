"""What derived code calls as `_rt`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config, njit, types
from numba.extending import overload

# `get_num_threads()` would keep the code out of the cache.
THREADS = config.NUMBA_NUM_THREADS

# Python never calls these, and a wrapper for it takes as long to compile as the function.
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_internal = njit(**_NO_WRAPPERS)


@njit(fastmath={"reassoc", "nsz"}, **_NO_WRAPPERS)
def add(total: Any, term: Any) -> Any:
    """One step of a sum. Its order is left open, as it is in NumPy, so that the loop vectorises."""
    return total + term


@_internal
def confirm(expected: bool, value: Any) -> Any:
    """`value`, which is the result only if a condition is as it always was."""
    if not expected:
        raise RuntimeError("this branch never ran under NumPy, so it was not compiled")
    return value


@_internal
def decides(value: Any, truth: bool) -> Any:
    """An operand of `and` or `or` after which the others never ran."""
    return confirm(bool(value) == truth, value)


def unbox(value: Any) -> Any:
    """The scalar in an array without dimensions; a scalar as it is."""
    return np.asarray(value)[()]


@overload(unbox)
def _unbox(value: Any) -> Callable[..., Any]:
    def of_array(value: Any) -> Any:
        return value[()]

    def of_scalar(value: Any) -> Any:
        return value

    return of_array if isinstance(value, types.Array) else of_scalar


@_internal
def put(value: Any, container: Any, key: Any) -> None:
    """A number into a list or dictionary. Numba would silently truncate it to the type of the first ones."""
    container[key] = value
    if container[key] != value and value == value:
        raise TypeError("a list or dictionary holds numbers of several types; start it with the widest")


@_internal
def backwards(start: int, stop: int, step: int) -> range:
    """`reversed(range(start, stop, step))`."""
    return range(start + (len(range(start, stop, step)) - 1) * step, start - step, -step)


@_internal
def _bounds(a: np.ndarray) -> tuple[int, int]:
    low = high = np.int64(a.ctypes.data)
    for axis in range(a.ndim):
        reach = (a.shape[axis] - 1) * a.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return int(low), int(high + a.itemsize)


@_internal
def overlap(a: np.ndarray, b: np.ndarray) -> bool:
    """`np.may_share_memory`."""
    (a_low, a_high), (b_low, b_high) = _bounds(a), _bounds(b)
    return a_low < b_high and b_low < a_high


@_internal
def clash(a: np.ndarray, out: np.ndarray) -> bool:
    """Whether writing an element of `out` may change a different element of `a`."""
    same = a.ctypes.data == out.ctypes.data and a.shape == out.shape and a.strides == out.strides
    return not same and overlap(a, out)


@_internal
def dense(a: np.ndarray) -> np.ndarray:
    """`a` itself, typed as contiguous."""
    view = np.ascontiguousarray(a)
    if view.size and view.ctypes.data != a.ctypes.data:
        raise ValueError("an array is not contiguous where NumPy's was")
    return view


@_internal
def offset(a: np.ndarray, position: int) -> int:
    """How many bytes lie between `a.flat[0]` and `a.flat[position]`."""
    distance = 0
    for axis in range(a.ndim - 1, -1, -1):
        distance += position % a.shape[axis] * a.strides[axis]
        position //= a.shape[axis]
    return distance


@_internal
def select(a: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`a[mask]` for a mask of the same shape."""
    values, keep = a.ravel(), mask.ravel()
    count = 0
    for i in range(keep.size):
        count += keep[i]
    # Every value is stored and only the kept ones stay, which needs no branch to mispredict.
    result = np.empty(count + 1, a.dtype)
    count = 0
    for i in range(keep.size):
        result[count] = values[i]
        count += keep[i]
    return result[:count]


@_internal
def place(values: np.ndarray, a: np.ndarray, mask: np.ndarray) -> None:
    """`a[mask] = values` for a mask of the same shape."""
    if overlap(values, a):
        values = values.copy()
    count = 0
    for index in np.ndindex(a.shape):
        if mask[index]:
            a[index] = values[count]
            count += values.size > 1


@_internal
def pile(arrays: Any, dtype: Any) -> np.ndarray:
    """`np.array` of a list of arrays."""
    result = np.empty((len(arrays),) + arrays[0].shape, dtype)
    rows = result.reshape(len(arrays), arrays[0].size)
    for i in range(len(arrays)):
        values = arrays[i].ravel()
        for j in range(values.size):
            rows[i, j] = values[j]
    return result


@_internal
def matmul_rows(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b` for a stack `a` and one matrix or vector `b`, as a single product."""
    rows = np.ascontiguousarray(a).reshape(-1, a.shape[-1])
    return (rows @ b).reshape(a.shape[:-1] + b.shape[1:])


@_internal
def matmul_stacks(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b` for stacks of matrices."""
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    left, right = np.broadcast_to(a, stack + a.shape[-2:]), np.broadcast_to(b, stack + b.shape[-2:])
    result = np.empty(stack + (a.shape[-2], b.shape[-1]), a.dtype)
    for index in np.ndindex(stack):
        np.dot(np.ascontiguousarray(left[index]), np.ascontiguousarray(right[index]), result[index])
    return result
