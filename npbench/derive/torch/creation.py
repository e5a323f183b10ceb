"""Functions that make arrays. All of them make tensors on the device of the kernel."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from npbench.derive.torch.dtypes import TO_NUMPY, bits, cast, inexact, to_torch
from npbench.derive.torch.indexing import assign, get_item
from npbench.derive.torch.registry import FUNCTIONS, Function, integers, provide, provides
from npbench.derive.torch.values import (
    DEVICE,
    NUMBERS,
    Array,
    Scalar,
    Value,
    adapted,
    fresh,
    tensor_of,
    value_of,
    wrap,
)
from npbench.errors import Unsupported


def count(length: Any, dtype: torch.dtype = torch.int64) -> torch.Tensor:
    return torch.arange(int(length), dtype=dtype, device=DEVICE.get())


def _in_order(tensor: torch.Tensor, order: str | None) -> torch.Tensor:
    """`tensor` in a memory order, which decides whether a later reshape is a view."""
    if order == "F":
        backwards = list(range(tensor.ndim))[::-1]
        return tensor.permute(backwards).contiguous().permute(backwards)
    if order not in ("C", "K", None):
        raise Unsupported(f"the memory order {order!r} has no counterpart in torch")
    return tensor.contiguous() if order == "C" else tensor


def _shaped(make: Callable[..., torch.Tensor]) -> Function:
    def create(shape: Any, dtype: Any = None, order: str = "C") -> Array:
        return Array(_in_order(make(integers(shape), dtype=to_torch(dtype), device=DEVICE.get()), order))

    return create


def _like(make: Callable[..., torch.Tensor]) -> Function:
    def create(a: Any, dtype: Any = None, *, shape: Any = None) -> Array:
        model = value_of(a).storage
        if shape is not None:
            model = model.new_empty(integers(shape))
        return Array(make(model, dtype=model.dtype if dtype is None else to_torch(dtype)))

    return create


@provides("full")
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Array:
    value = tensor_of(fill_value, None if dtype is None else to_torch(dtype))
    return Array(_in_order(fresh(value.expand(integers(shape))), order))


@provides("full_like")
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Array:
    result = _like(torch.empty_like)(a, dtype, shape=shape)
    assign(result, fill_value)
    return result


@provides("array")
def array(
    object: Any, dtype: Any = None, *, copy: bool | None = True, order: str = "K", ndmin: int = 0
) -> Value:
    tensor = tensor_of(object, None if dtype is None else to_torch(dtype))
    result = _in_order(tensor, order)
    if isinstance(object, Value) and result is tensor and object.storage.dtype is tensor.dtype:
        forwards = type(object) is Array or order in ("K", None)
        if not copy and forwards and not isinstance(object, Scalar):
            return object if object.ndim >= ndmin else get_item(object, (None,) * (ndmin - object.ndim))
        result = result.clone()
    return Array(result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result)


@provides("asarray", "asanyarray")
def asarray(a: Any, dtype: Any = None, order: str = "K") -> Value:
    return array(a, dtype, copy=None, order=order)


@provides("astype")
def astype(x: Any, dtype: Any, *, copy: bool = True) -> Value:
    result = array(x, np.dtype(dtype), copy=copy)
    return Scalar(result.tensor) if isinstance(x, Scalar) else result


def convert(dtype: type, value: Any = 0) -> Any:
    """A call such as `np.float32(value)`. A number on the host stays there."""
    if isinstance(value, NUMBERS):
        return dtype(value)
    result = asarray(value, dtype)
    return result if result.ndim else Scalar(result.tensor.clone())


@provides("arange")
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    if stop is None:
        start, stop = 0, start
    start, stop, step = (x.item() if isinstance(x, Value | np.generic) else x for x in (start, stop, step))
    whole = all(isinstance(x, int) for x in (start, stop, step))
    wanted = to_torch((int if whole else float) if dtype is None else dtype)
    length = max(math.ceil((stop - start) / step), 0)
    if whole:
        return Array(cast(torch.arange(start, start + length * step, step, device=DEVICE.get()), wanted))
    # NumPy steps by the difference between the first two elements, as stored.
    first, second = TO_NUMPY[wanted].type(start), TO_NUMPY[wanted].type(start + step)
    return Array(count(length, wanted) * (second - first).item() + first.item())


@provides("linspace")
def linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None
) -> Any:
    # The same operations as NumPy's, since `torch.linspace` rounds differently.
    first, last = (inexact(end) for end in adapted(start, stop))
    intervals = int(num) - bool(endpoint)
    step = (last - first) / tensor_of(max(intervals, 1), first.dtype)
    points = cast(count(num), first.dtype).reshape(-1, *[1] * step.ndim) * step + first
    if endpoint and intervals > 0:
        points[-1] = last
    if dtype is not None:
        points = cast(points.floor() if np.dtype(dtype).kind in "iu" else points, to_torch(dtype))
    return (Array(points), wrap(step)) if retstep else Array(points)


@provides("tri")
def tri(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Array:
    return Array(cast(count(N if M is None else M) - count(N)[:, None] <= k, to_torch(dtype)))


@provides("eye")
def eye(N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Array:
    result = torch.zeros(int(N), int(N if M is None else M), dtype=to_torch(dtype), device=DEVICE.get())
    result.diagonal(k).fill_(1)
    return Array(result)


@provides("meshgrid")
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grids = [
        tensor_of(x).reshape([-1 if each == axis else 1 for each in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    ]
    return tuple(
        Array(fresh(grid) if copy else grid)
        for grid in (grids if sparse else torch.broadcast_tensors(*grids))
    )


@provides("indices")
def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    grids = meshgrid(*(arange(n, dtype=dtype) for n in dimensions), copy=False, sparse=sparse, indexing="ij")
    return grids if sparse else array(grids)


class _Grid:
    """`np.mgrid` and `np.ogrid`."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self._axis(key)
        axes = adapted(*map(self._axis, key))
        grids = meshgrid(*map(Array, axes), copy=False, sparse=self.sparse, indexing="ij")
        return grids if self.sparse else array(grids)

    @staticmethod
    def _axis(span: slice) -> Array:
        start, step = span.start or 0, span.step or 1
        if isinstance(step, complex):
            return linspace(start, span.stop, int(abs(step)))
        return arange(start, span.stop, step)


def _triangle(keep: Callable[..., torch.Tensor]) -> Function:
    def cut(m: Any, k: int = 0) -> Array:
        tensor = tensor_of(m)
        matrix = tensor.expand(len(tensor), -1) if tensor.ndim == 1 else tensor
        return Array(keep(bits(matrix), int(k)).view(tensor.dtype))

    return cut


def _triangle_indices(make: Callable[..., torch.Tensor]) -> Function:
    def create(n: Any, k: int = 0, m: Any = None) -> tuple[Array, ...]:
        return tuple(map(Array, make(int(n), int(n if m is None else m), k, device=DEVICE.get())))

    return create


def _window(make: Callable[..., torch.Tensor]) -> Function:
    return lambda M: Array(make(int(M), periodic=False, dtype=torch.float64, device=DEVICE.get()))


FUNCTIONS.update(mgrid=_Grid(sparse=False), ogrid=_Grid(sparse=True))
provide(
    {
        "zeros": _shaped(torch.zeros),
        "ones": _shaped(torch.ones),
        "empty": _shaped(torch.empty),
        "zeros_like": _like(torch.zeros_like),
        "ones_like": _like(torch.ones_like),
        "empty_like": _like(torch.empty_like),
        "copy": lambda a, order="K": array(a, order=order),
        "ascontiguousarray": lambda a, dtype=None: array(a, dtype, copy=None, order="C", ndmin=1),
        "asfortranarray": lambda a, dtype=None: array(a, dtype, copy=None, order="F", ndmin=1),
        "atleast_1d": lambda a: array(a, copy=None, ndmin=1),
        "atleast_2d": lambda a: array(a, copy=None, ndmin=2),
        "fromiter": lambda iter, dtype: array(list(iter), dtype),
        "fromfunction": lambda function, shape, *, dtype=float: function(*indices(shape, dtype)),
        "identity": lambda n, dtype=None: eye(n, dtype=dtype),
        "triu": _triangle(torch.triu),
        "tril": _triangle(torch.tril),
        "triu_indices": _triangle_indices(torch.triu_indices),
        "tril_indices": _triangle_indices(torch.tril_indices),
        "triu_indices_from": lambda arr, k=0: FUNCTIONS["triu_indices"](arr.shape[0], k, arr.shape[1]),
        "tril_indices_from": lambda arr, k=0: FUNCTIONS["tril_indices"](arr.shape[0], k, arr.shape[1]),
        "diag_indices": lambda n, ndim=2: (arange(n),) * ndim,
        "diag_indices_from": lambda arr: (arange(len(arr)),) * arr.ndim,
        "logspace": lambda start, stop, num=50, endpoint=True, base=10.0: (
            base ** linspace(start, stop, num, endpoint)
        ),
        "vander": lambda x, N=None, increasing=False: (
            value_of(x)[:, None] ** arange(len(x) if N is None else N)[:: 1 if increasing else -1]
        ),
        "hanning": _window(torch.hann_window),
        "hamming": _window(torch.hamming_window),
        "blackman": _window(torch.blackman_window),
    }
)
