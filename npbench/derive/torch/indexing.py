"""NumPy's indexing on tensors: elements are copies, slices are views, and the last write to a place wins."""

import functools
import math
import operator
from typing import Any, NamedTuple

import numpy as np
import torch

from npbench.derive.torch.dtypes import SIGNED_TWIN, bits, cast
from npbench.derive.torch.values import Array, Reversed, Scalar, Value, apart, tensor_of
from npbench.errors import Unsupported


class Selection(NamedTuple):
    """An index with arrays in it, as a view whose first axes the arrays index."""

    view: Value
    axes: list[int]  # the axes of `view` that `keys` index, in order
    keys: list[torch.Tensor]  # integers, or a single mask
    place: int  # where the keys' axes lie in the result


def get_item(array: Value, index: Any) -> Value:
    if type(array) is Array and _is_plain(index):
        tensor = array.tensor[index]
        return Array(tensor) if tensor.ndim else Scalar(tensor.clone())
    if type(array) is Array and type(index) is Array and index.ndim and array.tensor.dtype not in SIGNED_TWIN:
        key = index.tensor
        return Array(array.tensor[key if key.dtype is torch.bool else cast(key, torch.int64)])
    items = _items(index)
    if not any(isinstance(item, torch.Tensor) for item in items):
        view = _view(array, items)
        return view if view.ndim or Ellipsis in items else Scalar(view.tensor.clone())
    selection = _select(array, items)
    source = selection.view.tensor
    picked = _to_front(bits(source), selection)[tuple(selection.keys)].view(source.dtype)
    count = picked.ndim - (source.ndim - len(selection.axes))
    return Array(_move(picked, count, 0, selection.place))


def set_item(array: Value, index: Any, value: Any) -> None:
    if type(array) is Array and _is_plain(index):
        _store(array.tensor[index], value)
        return
    items = _items(index)
    if not any(isinstance(item, torch.Tensor) for item in items):
        assign(_view(array, items), value)
        return
    selection = _select(array, items)
    with selection.view.writing() as whole:
        target = _to_front(bits(whole), selection)
        keys = [apart(key, whole) for key in selection.keys]
        source = bits(apart(tensor_of(value, whole.dtype), whole))
        if keys[0].dtype is torch.bool and source.ndim == 0:
            mask = keys[0][(..., *[None] * (target.ndim - keys[0].ndim))]
            torch.where(mask, source, target, out=target)
        elif keys[0].dtype is torch.bool:
            target[keys[0]] = _arrange(source, target, 1, selection)
        elif source.ndim == 0:
            target[tuple(keys)] = source
        else:
            keys = torch.broadcast_tensors(*keys)
            rest = target.shape[len(keys) :]
            source = _arrange(source, target, keys[0].ndim, selection).expand(keys[0].shape + rest)
            rows = source.reshape(keys[0].numel(), *rest)
            # Torch writes a repeated place in any order, so every write to it carries the last value.
            target[tuple(key.reshape(-1) for key in keys)] = rows[_last_writers(keys, target.shape)]


def combine_at(array: Value, index: Any, value: Any, how: str) -> None:
    """`ufunc.at`, where `how` names the reduction: every occurrence of a place counts."""
    items = _items(index)
    if not any(isinstance(item, torch.Tensor) for item in items):
        array, items = _view(array, [None, *items]), [tensor_of([0])]
    selection = _select(array, items)
    with selection.view.writing() as whole:
        target = _to_front(whole, selection)
        keys = selection.keys
        keys = (
            keys[0].nonzero(as_tuple=True) if keys[0].dtype is torch.bool else torch.broadcast_tensors(*keys)
        )
        rest = target.shape[len(keys) :]
        source = apart(tensor_of(value, whole.dtype), whole)
        source = _arrange(source, target, keys[0].ndim, selection).expand(keys[0].shape + rest)
        rows = source.reshape(keys[0].numel(), *rest)
        places = _places(keys, target.shape).reshape(-1, *[1] * len(rest)).expand(rows.shape)
        flat = target.reshape(math.prod(target.shape[: len(keys)]), *rest)
        flat.scatter_reduce_(0, places, rows, how)
        if flat.untyped_storage() is not target.untyped_storage():
            target.copy_(flat.view(target.shape))


def assign(array: Value, value: Any) -> None:
    """`array[...] = value`."""
    with array.writing() as target:
        _store(target, value)


def _store(target: torch.Tensor, value: Any) -> None:
    if type(value) in (int, float) and target.dtype in (torch.float64, torch.int64):
        target.fill_(value)
        return
    source = value.tensor if isinstance(value, Value) else tensor_of(value, target.dtype)
    if source.untyped_storage() is target.untyped_storage():
        if _layout(source) == _layout(target):  # `a[i] += x` ends by storing the view that it changed.
            return
        if target.ndim == 1 and source.shape == target.shape and source.stride() != target.stride():
            gap = target.storage_offset() - source.storage_offset()
            if _reads_own_writes(gap, source.stride(0), target.stride(0), len(target)):
                raise Unsupported("NumPy overwrites elements here before it reads them; copy the right side")
        source = source.clone()
    if source.ndim > target.ndim:
        source = source.reshape(source.shape[source.ndim - target.ndim :])
    target.copy_(source)


@functools.lru_cache(maxsize=4096)
def _reads_own_writes(gap: int, source_step: int, target_step: int, length: int) -> bool:
    """Between overlapping vectors NumPy takes no copy: it only picks a direction, which suits equal steps."""
    reads = np.arange(length)
    writes, rest = np.divmod(reads * source_step - gap, target_step)
    shared = (rest == 0) & (writes >= 0) & (writes < length)
    backwards = 0 < gap < length * source_step
    return bool((shared & (writes > reads if backwards else writes < reads)).any())


def _layout(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensor.storage_offset(), tensor.stride(), tensor.shape, tensor.dtype


def _is_plain(index: Any) -> bool:
    """Whether torch reads `index` as NumPy does: integers, new axes and slices of step one."""
    for item in index if type(index) is tuple else (index,):
        kind = type(item)
        if not (kind is int or (kind is slice and item.step is None) or item is None):
            return False
    return True


def _items(index: Any) -> list[Any]:
    """The parts of an index as integers, slices, None, Ellipsis and tensors."""
    items: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if item is None or item is Ellipsis or isinstance(item, slice):
            items.append(item)
        elif type(item) is int or isinstance(item, np.integer):
            items.append(int(item))
        else:
            tensor = tensor_of(item)
            if tensor.dtype is torch.bool and tensor.ndim == 0:
                raise Unsupported("a single truth value is used as an index")
            if tensor.ndim == 0:
                items.append(operator.index(tensor.item()))
            else:
                items.append(tensor if tensor.dtype is torch.bool else cast(tensor, torch.int64))
    return items


def _width(item: Any) -> int:
    """How many axes a part of an index uses up."""
    if isinstance(item, torch.Tensor) and item.dtype is torch.bool:
        return item.ndim
    return 0 if item is None or item is Ellipsis else 1


def _view(array: Value, items: list[Any]) -> Value:
    """Index by integers, slices of any step, None and Ellipsis."""
    shape = array.shape
    flipped = array.axes if isinstance(array, Reversed) else []
    spare = [slice(None)] * (len(shape) - sum(map(_width, items)))
    at = items.index(Ellipsis) if Ellipsis in items else len(items)
    index: list[Any] = []
    axes = []
    axis = kept = 0
    for item in [*items[:at], *spare, *items[at + 1 :]]:
        if item is None:
            index.append(None)
        else:
            chosen: Any = range(shape[axis])[:: -1 if axis in flipped else 1][item]
            if isinstance(chosen, range):
                if chosen.step < 0 and len(chosen) > 1:
                    axes.append(kept)
                forward = chosen[::-1] if chosen.step < 0 else chosen
                chosen = slice(forward[0], forward[-1] + 1, forward.step) if forward else slice(0, 0)
            index.append(chosen)
            axis += 1
        kept += type(item) is not int
    if type(array) is Array or type(array) is Reversed:
        tensor = array.storage[tuple(index)]
        return Reversed(tensor, axes) if axes else Array(tensor)
    return array.view_by(lambda tensor: Reversed(tensor[tuple(index)], axes).tensor)


def _select(array: Value, items: list[Any]) -> Selection:
    spare = array.ndim - sum(map(_width, items))
    basic: list[Any] = []
    axes: list[int] = []
    keys = []
    axis = 0
    for item in items:
        if isinstance(item, torch.Tensor):
            basic += [slice(None)] * _width(item)
            axes += range(axis, axis + _width(item))
            keys.append(item)
            axis += _width(item)
        else:
            basic.append(item)
            axis += spare if item is Ellipsis else type(item) is not int
    if len(keys) > 1:
        keys = [k for key in keys for k in (key.nonzero(as_tuple=True) if key.dtype is torch.bool else [key])]
    # Beside arrays, NumPy counts integers as arrays; if anything lies between them, their axes go first.
    spots = [spot for spot, item in enumerate(items) if isinstance(item, int | torch.Tensor)]
    together = spots[-1] - spots[0] == len(spots) - 1
    whole = len(basic) == len(axes) and not isinstance(array, Scalar)
    return Selection(array if whole else _view(array, basic), axes, keys, axes[0] if together else 0)


def _to_front(tensor: torch.Tensor, selection: Selection) -> torch.Tensor:
    front = list(range(len(selection.axes)))
    return tensor if selection.axes == front else tensor.movedim(selection.axes, front)


def _move(tensor: torch.Tensor, count: int, start: int, end: int) -> torch.Tensor:
    """Move `count` neighbouring axes."""
    if start == end:
        return tensor
    return tensor.movedim(tuple(range(start, start + count)), tuple(range(end, end + count)))


def _arrange(source: torch.Tensor, target: torch.Tensor, count: int, selection: Selection) -> torch.Tensor:
    """Lay out values for a selection with the `count` axes of its keys first."""
    ndim = count + target.ndim - len(selection.axes)
    shape = (1,) * ndim + tuple(source.shape)
    return _move(source.reshape(shape[len(shape) - ndim :]), count, selection.place, 0)


def _places(keys: list[torch.Tensor], shape: torch.Size) -> torch.Tensor:
    """Keys of one shape as flat positions in the axes that they index."""
    places = None
    for key, length in zip(keys, shape, strict=False):
        wrapped = torch.where(key < 0, key + length, key)
        places = wrapped if places is None else places * length + wrapped
    assert places is not None
    return places.reshape(-1)


def _last_writers(keys: list[torch.Tensor], shape: torch.Size) -> torch.Tensor:
    places = _places(keys, shape)
    order = torch.arange(len(places), device=places.device)
    last = places.new_empty(math.prod(shape[: len(keys)]))
    return last.scatter_reduce_(0, places, order, "amax", include_self=False)[places]
