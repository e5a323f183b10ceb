"""Subscripts. Pythran keeps integers and slices; new axes, masks and index arrays are spelt out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import EllipsisType

import numpy as np

from npbench.derive.pythran import support
from npbench.derive.pythran.trace import Type
from npbench.derive.pythran.values import BOOLEAN, Module, Value, array, extents, product, shape_text
from npbench.errors import Unsupported


@dataclass(frozen=True)
class Slice:
    start: str = ""
    stop: str = ""
    step: str = ""

    @property
    def text(self) -> str:
        return f"{self.start}:{self.stop}" + (f":{self.step}" if self.step else "")


Item = Value | Slice | EllipsisType | None


def is_advanced(items: Sequence[Item]) -> bool:
    return any(isinstance(item, Value) and item.type.kind == "array" for item in items)


def read(module: Module, base: Value, items: Sequence[Item]) -> Value:
    if is_advanced(items):
        return _gather(module, base, items)
    expanded = _expanded(base, items)
    result = _basic(base, [item for item in expanded if item is not None])
    if None not in expanded:
        return result
    if not result.ndim:
        raise Unsupported("a new axis on one element cannot be translated")
    sizes = iter(extents("a", range(result.ndim)))
    shape = ["1" if item is None else next(sizes) for item in expanded if not isinstance(item, Value)]
    text = module.apply("new_axis", f"return a.reshape({shape_text(shape)})", a=result.whole)
    return array(text, result.dtype, len(shape), "whole")


def scatter(module: Module, base: Value, items: Sequence[Item], value: Value) -> str:
    """A statement that stores `value`, which shares no memory with `base`, at a mask or at index arrays."""
    if not (base.live and base.form == "whole"):
        raise Unsupported("a write by mask or index array through a view cannot be translated")
    positions, indices, covered = _positions(module, items)
    rest = base.ndim - covered
    if value.ndim and (rest > 1 or value.ndim != 1 + rest):
        raise Unsupported("a value that is broadcast to an indexed array cannot be translated")
    call = module.call(support.scatter if value.ndim else support.fill, _rows(base, covered), positions, "v")
    return module.apply("store", call, a=base.text, v=value.cast(base.dtype).whole, **indices)


def _expanded(base: Value, items: Sequence[Item]) -> list[Value | Slice | None]:
    """With one item for each axis."""
    missing = base.ndim - sum(isinstance(item, Value | Slice) for item in items)
    expanded: list[Value | Slice | None] = []
    for item in items if ... in items else [*items, ...]:
        expanded += [Slice()] * missing if isinstance(item, EllipsisType) else [item]
    return expanded


def _basic(base: Value, items: list[Value | Slice]) -> Value:
    if any(isinstance(item, Value) and item.dtype == BOOLEAN for item in items):
        raise Unsupported("a boolean scalar as an index cannot be translated")
    ndim = sum(isinstance(item, Slice) for item in items)
    if base.transposes is not None and ndim < 2:
        return _basic(base.transposes, items[::-1])
    while items and items[-1] == Slice():
        items = items[:-1]
    if not items:
        return base
    strided = base.form == "strided" or any(isinstance(item, Slice) and item.step for item in items)
    index = ", ".join(item.text if isinstance(item, Slice) else item.index() for item in items)
    text = f"{base.whole if base.form == 'lazy' else base.text}[{index}]"
    result = Type("array" if ndim else "scalar", base.dtype, ndim)
    return Value(text, result, "strided" if strided else "view", live=base.live)


def _gather(module: Module, base: Value, items: Sequence[Item]) -> Value:
    if base.ndim == 2 and len(items) == 2 and items[0] == Slice():
        rows = _gather(module, array(f"np.array({base.whole}.T)", base.dtype, 2, "whole"), items[1:])
        if rows.ndim == 2:
            return replace(rows, text=f"np.array({rows.text}.T)")
        raise Unsupported("this mix of slices and index arrays cannot be translated")
    positions, indices, covered = _positions(module, items)
    first = next(item for item in items if isinstance(item, Value))
    lead = ["r.shape[0]"] if first.dtype == BOOLEAN or first.ndim == 1 else extents("i0", range(first.ndim))
    shape = lead + extents("a", range(covered, base.ndim))
    function = support.gather if covered == base.ndim else support.gather_rows
    body = (
        f"r = {module.call(function, _rows(base, covered), positions)}\nreturn r.reshape({shape_text(shape)})"
    )
    return array(module.apply("select", body, a=base.whole, **indices), base.dtype, len(shape), "whole")


def _positions(module: Module, items: Sequence[Item]) -> tuple[str, dict[str, str], int]:
    """Text for the flat positions in the leading axes of `a`, the arguments that it needs, and how many axes."""
    while items[-1] in (Slice(), ...):
        items = items[:-1]
    arrays = [item for item in items if isinstance(item, Value) and item.ndim]
    masked = any(item.dtype == BOOLEAN for item in arrays)
    if len(arrays) != len(items) or (len(arrays) > 1 and (masked or any(item.ndim > 1 for item in arrays))):
        raise Unsupported("this mix of slices, integers and index arrays cannot be translated")
    if masked:
        return module.call(support.true_positions, "i0.reshape(-1)"), {"i0": arrays[0].whole}, arrays[0].ndim
    if len(arrays) == 1:
        return "i0.reshape(-1)", {"i0": arrays[0].whole}, 1
    flat = "np.mod(i0, a.shape[0])"
    for axis in range(1, len(arrays)):
        flat = f"({flat} * a.shape[{axis}] + np.mod(i{axis}, a.shape[{axis}]))"
    indices = {f"i{axis}": item.cast(np.dtype(np.int64)).whole for axis, item in enumerate(arrays)}
    return f"np.asarray({flat})", indices, len(arrays)


def _rows(base: Value, covered: int) -> str:
    """`a` with its indexed axes merged into one, and the others into a second."""
    sizes = [product(extents("a", range(covered)))]
    if covered < base.ndim:
        sizes.append(product(extents("a", range(covered, base.ndim))))
    return f"a.reshape({shape_text(sizes)})"
