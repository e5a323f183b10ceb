"""Subscripts and binary operators on any value: a list or a tuple as well as an array."""

import ast
import copy
from dataclasses import replace
from typing import Any

from npbench.derive.dace import control, indexing, reductions
from npbench.derive.dace.elementwise import operate
from npbench.derive.dace.index import from_end
from npbench.derive.dace.values import Array, List, as_array, as_index, is_static, settle
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported


def get(w: Writer, owner: Any, key: Any) -> Any:
    if isinstance(owner, Array):
        return indexing.get(w, owner, key)
    items = owner.items if isinstance(owner, List) else owner
    if isinstance(items, Array) and isinstance(key, slice):
        part = copy.copy(owner)
        part.held = indexing.get(w, items, key)
        return part
    if not isinstance(key, slice) and (isinstance(items, Array) or not is_static(key)):
        # Only numbers can be picked from a list by a position that is not known yet.
        rows = items if isinstance(items, Array) else as_array(w, owner)
        kinds = set() if isinstance(items, Array) else {type(item) for item in items}
        if not (isinstance(items, Array) or kinds in ({int}, {float})):
            raise Unsupported("the position in this list must be known before the program runs")
        item = control.iterate(rows if kinds else owner).get(from_end(as_index(w, key), rows.shape[0]))
        return replace(item, weak=True) if kinds else item
    if not isinstance(items, list | tuple | dict | str):
        raise Unsupported("this subscript has no translation")
    return List(items[key], w.lines) if isinstance(items, list) and isinstance(key, slice) else items[key]


def put(w: Writer, owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, List) and not isinstance(key, slice):
        owner.change(w)[key] = settle(w, value)
    elif isinstance(owner, Array):
        indexing.put(w, owner, key, value)
    else:
        raise Unsupported("a write to anything but an array or an item of a list has no translation")


def binary(w: Writer, op: type, left: Any, right: Any) -> Any:
    if op is ast.MatMult:
        return reductions.matmul(w, left, right)
    if isinstance(left, List) and isinstance(right, List | int):
        other = right if isinstance(right, int) else tuple(control.unpack(right))
        return List(list(operate(w, op, tuple(control.unpack(left)), other)), w.lines)
    return operate(w, op, left, right)
