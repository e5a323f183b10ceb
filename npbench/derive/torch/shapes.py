"""Functions that rearrange elements. Each returns a view where NumPy does, and a copy where NumPy does."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from npbench.derive.torch.creation import array, count
from npbench.derive.torch.dtypes import bits, to_torch
from npbench.derive.torch.indexing import assign, get_item, set_item
from npbench.derive.torch.registry import FUNCTIONS, Function, axes_of, integers, provide, provides
from npbench.derive.torch.values import (
    Array,
    Reversed,
    Value,
    common,
    fresh,
    operand_of,
    tensor_of,
    value_of,
)
from npbench.errors import Unsupported


def along(axis: Any, ndim: int, item: Any) -> tuple[Any, ...]:
    """The index that applies `item` to one axis."""
    return (*[slice(None)] * (operator.index(axis) % ndim), item)


def _moved(a: Any, operation: Callable[[torch.Tensor], torch.Tensor]) -> Array:
    """A new array by an operation that only moves elements, and so works for every type."""
    tensor = tensor_of(a)
    return Array(operation(bits(tensor)).view(tensor.dtype))


@provides("reshape")
def reshape(a: Any, shape: Any, order: str = "C") -> Value:
    if order == "F":
        return transpose(reshape(transpose(a), integers(shape)[::-1]))
    if order != "C":
        raise Unsupported(f"the memory order {order!r} has no counterpart in torch")
    return value_of(a).view_by(lambda tensor: tensor.reshape(integers(shape)))


@provides("ravel")
def ravel(a: Any, order: str = "C") -> Value:
    if order not in ("C", "F"):
        raise Unsupported(f"the memory order {order!r} has no counterpart in torch")
    a = transpose(a) if order == "F" else value_of(a)
    if isinstance(a, Reversed):
        return Array(a.tensor.reshape(-1))
    return a.view_by(lambda tensor: tensor.contiguous().view(-1))


@provides("transpose", "permute_dims")
def transpose(a: Any, axes: Any = None) -> Value:
    a = value_of(a)
    order = axes_of(axes, a.ndim)[:: -1 if axes is None else 1]
    if isinstance(a, Reversed):
        return Reversed(a.forward.permute(order), [order.index(axis) for axis in a.axes])
    return a.view_by(lambda tensor: tensor.permute(order))


@provides("swapaxes")
def swapaxes(a: Any, axis1: int, axis2: int) -> Value:
    order = list(range(value_of(a).ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(a, order)


@provides("expand_dims")
def expand_dims(a: Any, axis: Any) -> Value:
    a = value_of(a)
    ndim = a.ndim + len(integers(axis))
    return get_item(a, tuple(None if each in axes_of(axis, ndim) else slice(None) for each in range(ndim)))


@provides("flip")
def flip(m: Any, axis: Any = None) -> Value:
    m = value_of(m)
    axes = axes_of(axis, m.ndim)
    return get_item(m, tuple(slice(None, None, -1 if each in axes else 1) for each in range(m.ndim)))


@provides("rot90")
def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Value:
    for _ in range(k % 4):
        m = swapaxes(flip(m, axes[1]), *axes)
    return m


@provides("diagonal")
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    return value_of(a).view_by(lambda tensor: tensor.diagonal(offset, axis1, axis2))


@provides("lib.stride_tricks.sliding_window_view")
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Value:
    def unfold(tensor: torch.Tensor) -> torch.Tensor:
        for each, length in zip(axes_of(axis, tensor.ndim), integers(window_shape), strict=True):
            tensor = tensor.unfold(each, length, 1)
        return tensor

    return value_of(x).view_by(unfold)


def strides(a: Value) -> tuple[int, ...]:
    if type(a) is not Array:
        raise Unsupported("torch has no strides for a reversed array")
    return tuple(stride * a.dtype.itemsize for stride in a.tensor.stride())


@provides("lib.stride_tricks.as_strided")
def as_strided(x: Value, shape: Any, strides: Any, *, writeable: bool = True) -> Array:
    steps = [divmod(stride, x.dtype.itemsize) for stride in integers(strides)]
    if type(x) is not Array or any(step < 0 or rest for step, rest in steps):
        raise Unsupported("torch's strides are whole numbers of elements, and never negative")
    return Array(x.tensor.as_strided(integers(shape), [step for step, _ in steps]))


class Flat:
    """An array's `flat`."""

    def __init__(self, base: Value) -> None:
        self.base = base

    def __iter__(self) -> Iterator[Value]:
        return (get_item(self.base, place) for place in np.ndindex(self.base.shape))

    def __getitem__(self, index: Any) -> Value:
        return get_item(ravel(self.base), index).copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        with self.base.writing() as tensor:
            line = tensor.reshape(-1)
            set_item(Array(line), index, value)
            assign(Array(tensor), Array(line.view(tensor.shape)))


@provides("real")
def real(val: Any) -> Value:
    val = value_of(val)
    return val.view_by(torch.real) if val.dtype.kind == "c" else val


@provides("imag")
def imag(val: Any) -> Value:
    val = value_of(val)
    return val.view_by(torch.imag if val.dtype.kind == "c" else torch.zeros_like)


@provides("concatenate", "concat")
def concatenate(arrays: Any, axis: int | None = 0) -> Array:
    tensors = common(*arrays)
    return Array(
        torch.cat([tensor.reshape(-1) for tensor in tensors] if axis is None else tensors, axis or 0)
    )


@provides("block")
def block(arrays: Any) -> Array:
    def depth(part: Any) -> int:
        return 1 + depth(part[0]) if isinstance(part, list) else 0

    def rank(part: Any) -> int:
        return max(map(rank, part)) if isinstance(part, list) else value_of(part).ndim

    def join(part: Any) -> Any:
        if isinstance(part, list):
            return concatenate([join(each) for each in part], -depth(part))
        return array(part, ndmin=max(depth(arrays), rank(arrays)))

    return join(arrays)


def _joining(join: Callable[..., torch.Tensor]) -> Function:
    return lambda tup: Array(join(common(*tup)))


class _Joiner:
    """`np.r_` and `np.c_` of arrays and numbers."""

    def __init__(self, join: Callable[..., torch.Tensor]) -> None:
        self.join = join

    def __getitem__(self, key: Any) -> Array:
        parts = [operand_of(part) for part in (key if isinstance(key, tuple) else (key,))]
        dtype = np.result_type(*(part.dtype if isinstance(part, Value) else part for part in parts))
        return Array(self.join([torch.atleast_1d(tensor_of(part, to_torch(dtype))) for part in parts]))


@provides("array_split", "split")
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Value]:
    ary = value_of(ary)
    if value_of(indices_or_sections).ndim:
        ends = [0, *integers(indices_or_sections), None]
    else:
        length, longer = divmod(ary.shape[axis], int(indices_or_sections))
        ends = [each * length + min(each, longer) for each in range(int(indices_or_sections) + 1)]
    return [get_item(ary, along(axis, ary.ndim, slice(*span))) for span in itertools.pairwise(ends)]


@provides("roll")
def roll(a: Any, shift: Any, axis: Any = None) -> Array:
    shifts = integers(shift)
    if axis is None:
        return _moved(a, lambda tensor: tensor.roll(sum(shifts)))
    axes = integers(axis)
    length = max(len(shifts), len(axes))
    return _moved(
        a, lambda tensor: tensor.roll(shifts * (length // len(shifts)), axes * (length // len(axes)))
    )


@provides("repeat")
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Array:
    times = int(repeats) if isinstance(repeats, int | np.integer) else tensor_of(repeats, torch.int64)
    return _moved(a, lambda tensor: tensor.repeat_interleave(times, axis))


@provides("take")
def take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Value:
    a, axis = (ravel(a), 0) if axis is None else (value_of(a), axis)
    places = tensor_of(indices, torch.int64)
    if mode != "raise":
        places = places % a.shape[axis] if mode == "wrap" else places.clamp(0, a.shape[axis] - 1)
    taken = get_item(a, along(axis, a.ndim, Array(places.unsqueeze(0))))
    return get_item(taken, along(axis, a.ndim, 0))


def _along_axis(arr: Value, indices: Any, axis: int) -> tuple[Any, ...]:
    return tuple(
        indices if each == axis % arr.ndim else Array(count(n).reshape(-1, *[1] * (arr.ndim - 1 - each)))
        for each, n in enumerate(arr.shape)
    )


@provides("fill_diagonal")
def fill_diagonal(a: Value, val: Any) -> None:
    if a.ndim != 2:
        raise Unsupported("np.fill_diagonal beyond matrices has no counterpart in torch")
    with a.writing() as tensor:
        assign(Array(tensor.diagonal()), val)


@provides("copyto")
def copyto(dst: Value, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    if where is not True:
        src = Array(torch.where(tensor_of(where), tensor_of(src, dst.storage.dtype), dst.tensor))
    assign(dst, src)


@provides("delete")
def delete(arr: Any, obj: Any, axis: int | None = None) -> Value:
    arr, axis = (ravel(arr), 0) if axis is None else (value_of(arr), axis)
    kept = Array(arr.storage.new_ones(arr.shape[axis], dtype=torch.bool))
    set_item(kept, obj, False)
    return get_item(arr, along(axis, arr.ndim, kept))


@provides("apply_along_axis")
def apply_along_axis(func1d: Function, axis: int, arr: Any, *arguments: Any, **options: Any) -> Value:
    arr = value_of(arr)
    axis %= arr.ndim
    places = itertools.product(*(range(n) for each, n in enumerate(arr.shape) if each != axis))
    lines = (get_item(arr, (*place[:axis], slice(None), *place[axis:])) for place in places)
    results = [tensor_of(func1d(line, *arguments, **options)).clone() for line in lines]
    stacked = torch.stack([result.to(results[0].dtype) for result in results])
    stacked = stacked.reshape(arr.shape[:axis] + arr.shape[axis + 1 :] + results[0].shape)
    added = range(results[0].ndim)
    return Array(stacked.movedim([arr.ndim - 1 + each for each in added], [axis + each for each in added]))


FUNCTIONS.update(r_=_Joiner(torch.cat), c_=_Joiner(torch.column_stack))
provide(
    {
        "shape": lambda a: value_of(a).shape,
        "ndim": lambda a: value_of(a).ndim,
        "size": lambda a, axis=None: value_of(a).size if axis is None else value_of(a).shape[axis],
        "squeeze": lambda a, axis=None: value_of(a).view_by(lambda x: x.squeeze(axes_of(axis, x.ndim))),
        "moveaxis": lambda a, source, destination: value_of(a).view_by(
            lambda x: x.movedim(source, destination)
        ),
        "matrix_transpose": lambda x: swapaxes(x, -1, -2),
        "broadcast_to": lambda array, shape: value_of(array).view_by(lambda x: x.expand(integers(shape))),
        "broadcast_arrays": lambda *args: tuple(
            FUNCTIONS["broadcast_to"](a, np.broadcast_shapes(*(value_of(b).shape for b in args)))
            for a in args
        ),
        "fliplr": lambda m: flip(m, 1),
        "flipud": lambda m: flip(m, 0),
        "diag": lambda v, k=0: diagonal(v, k) if value_of(v).ndim == 2 else Array(tensor_of(v).diag(k)),
        "stack": lambda arrays, axis=0: Array(torch.stack(common(*arrays), axis)),
        "hstack": _joining(torch.hstack),
        "vstack": _joining(torch.vstack),
        "dstack": _joining(torch.dstack),
        "column_stack": _joining(torch.column_stack),
        "append": lambda arr, values, axis=None: concatenate((arr, values), axis),
        "hsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, min(ary.ndim - 1, 1)),
        "vsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections),
        "tile": lambda A, reps: _moved(A, lambda x: fresh(x.tile(integers(reps)))),
        "take_along_axis": lambda arr, indices, axis=-1: get_item(arr, _along_axis(arr, indices, axis)),
        "put_along_axis": lambda arr, indices, values, axis: set_item(
            arr, _along_axis(arr, indices, axis), values
        ),
        "ix_": lambda *args: FUNCTIONS["meshgrid"](
            *(FUNCTIONS["flatnonzero"](a) if value_of(a).dtype == bool else a for a in args),
            sparse=True,
            indexing="ij",
        ),
    }
)
