"""Reading and writing through slices, masks and arrays of indices."""

import ast
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from npbench.derive.numba import elementwise
from npbench.derive.numba.loops import Nest
from npbench.derive.numba.observe import Fact

if TYPE_CHECKING:
    from npbench.derive.numba.translate import Translator

_SLICE = Fact("other")
_INDEX = np.dtype(np.int64)


@dataclass(frozen=True)
class _Item:
    text: str
    fact: Fact


def _vector(dtype: np.dtype, length: int) -> Fact:
    """A new vector whose length may be anything."""
    extents = (frozenset({0, length}),)
    return Fact("array", dtype, shape=(length,), extents=extents, order=(0,), dense=(True,), contiguous=True)


def _parts(index: ast.expr) -> list[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]


def is_advanced(translator: "Translator", array: ast.expr, index: ast.expr) -> bool:
    """Whether `array[index]` is a copy that an array or a list selects."""
    fact = translator.fact(index)
    facts = fact.items if fact.form == "tuple" else [fact]
    selects = any(item.form in ("array", "list", "tuple") for item in facts)
    return selects and translator.fact(array).form == "array"


def _is_full_mask(translator: "Translator", array: ast.expr, index: ast.expr) -> bool:
    mask = translator.fact(index)
    return mask.form == "array" and mask.dtype.kind == "b" and mask.ndim == translator.fact(array).ndim


def read(translator: "Translator", node: ast.Subscript) -> str:
    """`array[index]` with an advanced index."""
    if _is_full_mask(translator, node.value, node.slice):
        return f"_rt.select({translator.text(node.value)}, {translator.text(node.slice)})"
    result = translator.fact(node)
    nest = Nest(translator, result.order)
    return nest.new(nest.array(*_through(translator, nest, node.value, node.slice, result.ndim)), result)


def write(translator: "Translator", target: ast.Subscript, value: ast.expr) -> str:
    """`array[index] = value`, where that is more than one element."""
    array, index = target.value, target.slice
    if not is_advanced(translator, array, index):
        return overwrite(translator, target, value)
    if not _is_full_mask(translator, array, index):
        return scatter(translator, array, index, value, translator.fact(target).ndim)
    if translator.fact(value).form == "array":
        return f"_rt.place({', '.join(map(translator.text, (value, array, index)))})"
    fact = translator.fact(array)
    nest = Nest(translator, fact.order, fact)
    element, chosen = (elementwise.term(translator, part, nest).text for part in (value, index))
    return nest.store(element, translator.text(array), fact, when=chosen)


def overwrite(translator: "Translator", target: ast.expr, value: ast.expr) -> str:
    """`target[...] = value`."""
    fact, source = translator.fact(target), translator.fact(value)
    nest = Nest(translator, fact.order, fact)
    if source.form in ("tuple", "list") and source.items and source.items[0].form == "scalar":
        element = nest.array(f"np.array({translator.text(value)})", _vector(fact.dtype, fact.shape[-1]))
    elif source.ndim > fact.ndim:  # NumPy lets leading dimensions of length one go.
        axes = [None] * (source.ndim - fact.ndim) + list(range(fact.ndim))
        element = nest.array(translator.text(value), source, axes)
    else:
        element = elementwise.term(translator, value, nest).text
    return nest.store(element, translator.text(target), fact)


def scatter(
    translator: "Translator",
    array: ast.expr,
    index: ast.expr,
    value: ast.expr,
    rank: int | None = None,
    ufunc: np.ufunc | None = None,
) -> str:
    """`array[index] = value` or `ufunc.at(array, index, value)`. Of equal indices the last wins."""
    if rank is None:
        given = translator.fact(index)
        items = [item for item in (given.items if given.form == "tuple" else [given]) if item.numeric]
        if not is_advanced(translator, array, index) or any(item.dtype.kind == "b" for item in items):
            raise translator.refusal(index, "ufunc.at is derived for arrays of indices")
        rank = translator.fact(array).ndim - len(items) + max((item.ndim for item in items), default=0)
    nest = Nest(translator, range(rank))
    element = elementwise.term(translator, value, nest, fuse=False)
    text, fact, axes = _through(translator, nest, array, index, rank)
    if ufunc:
        element = elementwise.apply(ufunc, [elementwise.Term("{}", fact.dtype), element])
    return nest.store(element.text, text, fact, axes)


def _items(translator: "Translator", nest: Nest, index: ast.expr) -> list[_Item]:
    """The entries of an index, with lists as arrays and masks as the indices that they select."""
    fact = translator.fact(index)
    if fact.form == "tuple" and not isinstance(index, ast.Tuple):
        given = _unpack(nest, translator.text(index), list(fact.items))
    else:
        given = [_Item(translator.text(part), translator.fact(part)) for part in _parts(index)]
    items = []
    for item in given:
        if item.fact.form in ("list", "tuple"):
            if not item.fact.items or item.fact.items[0].form != "scalar":
                raise translator.refusal(index, "an index is a nested or empty list; make it an array")
            item = _Item(f"np.array({item.text})", _vector(item.fact.items[0].dtype, 2))
        if item.fact.form == "array" and item.fact.dtype.kind == "b":
            positions = [_vector(_INDEX, item.fact.size)] * item.fact.ndim
            items += _unpack(nest, f"np.nonzero({item.text})", positions)
        else:
            items.append(item)
    return items


def _unpack(nest: Nest, text: str, facts: list[Fact]) -> list[_Item]:
    """The items of a tuple. For its arrays, it is evaluated once."""
    name = nest.bundle(text)
    return [_Item(f"{name if f.form == 'array' else text}[{k}]", f) for k, f in enumerate(facts)]


def _through(
    translator: "Translator", nest: Nest, array: ast.expr, index: ast.expr, rank: int
) -> tuple[str, Fact, list[int | str | None]]:
    """A view of `array` with the slices applied, and what indexes each of its dimensions in `nest`."""
    items = _items(translator, nest, index)
    # Integers count as advanced indices. Unless all of those are adjacent, their dimensions come first.
    places = [k for k, item in enumerate(items) if item.fact.numeric]
    adjacent = places[-1] - places[0] == len(places) - 1
    missing = translator.fact(array).ndim - sum(item.text not in ("None", "...") for item in items)
    texts = [item.text for item in items]
    gap = texts.index("...") if "..." in texts else len(items)
    items[gap : gap + 1] = [_Item(":", _SLICE)] * missing
    width = max(item.fact.ndim for item in items)
    first = next(k for k, item in enumerate(items) if item.fact.numeric) if adjacent else 0
    sliced = iter(axis for axis in range(rank) if not first <= axis < first + width)
    axes: list[int | str | None] = []
    for item in items:
        if item.fact.form == "array":
            axes.append(
                nest.array(item.text, item.fact, range(first + width - item.fact.ndim, first + width))
            )
        elif not item.fact.numeric:
            axes.append(next(sliced))
    basic = [":" if item.fact.form == "array" else item.text for item in items]
    text, fact = translator.text(array), translator.fact(array)
    if set(basic) == {":"}:
        return text, fact, axes
    view = replace(
        fact, shape=(2,) * len(axes), extents=(frozenset({0, 2}),) * len(axes), dense=(False,) * len(axes)
    )
    return f"({text})[{', '.join(basic)}]", view, axes
