"""Sums over a run whose bounds come from the data, such as a row of a sparse matrix, as loops over its elements.

Padded, each such run would cost as much as the whole axis.
"""

import dataclasses

from npbench.derive.core import build, masks, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values.axes import Axis


def summed(terms: n.Expr, axis: Axis, kind: n.Type, names: walk.Names) -> tuple[list[n.Stmt], n.Var]:
    """The statements that add up the elements of a vector, and the variable that then has the sum."""
    total, counter = n.Var(names.new("total"), type=kind), build.integer(names.new("k"))
    step = n.Assign(total, build.ufunc("add", total, build.cast(_element(terms, counter), kind.dtype)))
    bounds = build.from_size(axis.offset), build.from_size(axis.offset + axis.length), build.const(1)
    start = n.Assign(total, build.cast(masks.neutral("sum", kind.dtype), kind.dtype))
    return [start, n.For(counter, *bounds, (step,))], total


def _element(vector: n.Expr, index: n.Expr) -> n.Expr:
    if not vector.ndim:
        return vector
    number = n.Type(vector.dtype)
    match vector:
        case _ if vector.shape == (1,):
            index = build.const(0)
        case n.Arange() if isinstance(index, n.Var):  # Any other may be negative.
            return index
        case n.Map(_, args):
            return dataclasses.replace(vector, args=tuple(_element(arg, index) for arg in args), type=number)
        case n.Gather(array, (indices,)) if array.ndim == 1:
            return _element(array, _element(indices, index))
    return n.Index(vector, (n.At(index),), type=number)
