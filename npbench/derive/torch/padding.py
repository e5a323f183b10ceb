"""`np.pad`."""

from typing import Any

import torch

from npbench.derive.torch.creation import count
from npbench.derive.torch.indexing import get_item, set_item
from npbench.derive.torch.registry import provides
from npbench.derive.torch.shapes import along
from npbench.derive.torch.values import Array, Value, tensor_of
from npbench.errors import Unsupported


@provides("pad")
def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    tensor = tensor_of(array)
    widths = _per_side(pad_width, tensor.ndim)
    if mode != "constant":
        for axis, (before, after) in enumerate(widths):
            sources = _padding_sources(mode, tensor.shape[axis], int(before), int(after))
            tensor = get_item(Array(tensor), along(axis, tensor.ndim, Array(sources))).tensor
        return Array(tensor.contiguous())
    spans = [slice(int(before), int(before) + n) for (before, _), n in zip(widths, tensor.shape, strict=True)]
    result = Array(
        tensor.new_empty([span.stop + int(after) for span, (_, after) in zip(spans, widths, strict=True)])
    )
    set_item(result, tuple(spans), Array(tensor))
    for axis, (before, after) in enumerate(_per_side(constant_values, tensor.ndim)):
        set_item(result, along(axis, tensor.ndim, slice(spans[axis].start)), before)
        set_item(result, along(axis, tensor.ndim, slice(spans[axis].stop, None)), after)
    return result


def _per_side(given: Any, ndim: int) -> list[Any]:
    """A pair for each axis, from one value, one pair or several."""

    def several(value: Any) -> bool:
        return isinstance(value, list | tuple) or (isinstance(value, Value) and value.ndim > 0)

    rows = list(given) if several(given) and several(given[0]) else [given]
    pairs = [(row[0], row[-1]) if several(row) else (row, row) for row in rows]
    return pairs * (ndim // len(pairs))


def _padding_sources(mode: str, length: int, before: int, after: int) -> torch.Tensor:
    places = count(before + length + after) - before
    if mode == "edge":
        return places.clamp(0, length - 1)
    if mode == "wrap":
        return places % length
    if mode == "reflect":
        period = max(2 * length - 2, 1)
        return torch.minimum(places % period, -places % period)
    if mode == "symmetric":
        return torch.minimum(places % (2 * length), (-1 - places) % (2 * length))
    raise Unsupported(f"np.pad with mode {mode!r} has no counterpart in torch")
