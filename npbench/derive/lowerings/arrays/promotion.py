"""Making NumPy's conversions explicit where a tensor library would choose another dtype.

Such a library takes the dtype from the tensors with axes, if there are any, and gives integers way to float32.
"""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.arrays.nodes import Lift, Scatter, converted, on_device, tensor_type

#: These take a Python number on either side.
_TAKE_NUMBERS = {*build.OPERATORS, "where", "maximum", "minimum"}
_UNCHANGED = {"positive": "biufc", "conjugate": "biuf", "real": "biuf", "absolute": "bu"}
_UNCHANGED |= dict.fromkeys(("floor", "ceil", "trunc"), "biu")


def promoted(function: n.Function) -> n.Function:
    return walk.rewrite(function, _rule)


def _rule(node: Any) -> Any:
    match node:
        case n.Map() if on_device(node):
            return _mapped(node)
        case n.Matmul(left, right):
            dtype = build.INT if node.dtype == build.BOOL else node.dtype
            product = n.Matmul(converted(left, dtype), converted(right, dtype), type=tensor_type(dtype, node))
            return converted(product, node.dtype)
        case n.Reduce(_, array, ()):
            return (
                n.Copy(array, type=node.type) if array.dtype == node.dtype else converted(array, node.dtype)
            )
        case n.Reduce("any" | "all", array):
            return dataclasses.replace(node, array=converted(array, build.BOOL))
        case n.Reduce("argmax" | "argmin", array) if array.dtype == build.BOOL:
            return dataclasses.replace(node, array=converted(array, np.dtype(np.uint8)))
        case n.Reduce("max" | "min", array) | n.Scan("maximum" | "minimum", array):
            return dataclasses.replace(node, array=converted(array, node.dtype))
        case n.Gather(_, indices):  # A narrow index would be refused, or taken for a mask.
            wide = [
                converted(one, build.INT) if one.ndim and one.dtype != np.int32 else one for one in indices
            ]
            return dataclasses.replace(node, indices=tuple(wide))
        case n.Allocate(_, n.Expr() as fill):
            return dataclasses.replace(node, fill=number(fill, node.dtype))
        case Lift(value) if value.type.weak or not isinstance(value, n.Var):
            return dataclasses.replace(node, value=number(value, node.dtype))
        case n.Store():
            return _stored(node)
    return None


def number(value: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    """A value on the host as the Python number that a tensor of this dtype takes. A tensor stays."""
    if on_device(value):
        return value
    if isinstance(value, n.Map) and value.op == "astype" and value.dtype == dtype and value.args[0].type.weak:
        value = value.args[0] if np.can_cast(value.args[0].dtype, dtype, "same_kind") else value
    if isinstance(value, n.Const) and not value.type.weak and not value.name:
        # The library rounds the short form to the same number, but takes that of the largest for an overflow.
        short = value.dtype == dtype and dtype.kind == "f" and abs(value.value) != np.finfo(dtype).max
        value = build.const(float(str(value.value)) if short else value.value.item())
    if (value.dtype == build.BOOL) != (dtype == build.BOOL) or (
        value.dtype.kind == "f" and dtype.kind in "iu"
    ):
        return build.cast(value, build.BOOL if dtype == build.BOOL else build.INT, weak=True)
    # NumPy's float64 is a Python float.
    return value if value.dtype == build.FLOAT else build.cast(value, value.dtype, weak=True)


def _mapped(node: n.Map) -> n.Expr:
    op, args = node.op, list(node.args)
    if op == "astype" or args[0].dtype.kind in _UNCHANGED.get(op, ""):
        # The library would hand back the tensor itself.
        return (
            n.Copy(args[0], type=node.type) if args[0].dtype == node.dtype else converted(args[0], node.dtype)
        )
    if op.startswith("logical_"):
        return dataclasses.replace(
            node,
            args=tuple(
                one
                if on_device(one) and one.dtype.kind != "u"
                else converted(number(one, build.BOOL), build.BOOL)
                for one in args
            ),
        )
    test = [converted(args.pop(0), build.BOOL)] if op == "where" else []
    dtype = node.dtypes[-1]
    if len(set(node.dtypes[len(test) :])) > 1:
        # Only `ldexp`, and comparisons of signed with unsigned integers, keep their operands apart.
        pairs = zip(args, node.dtypes, strict=True)
        return dataclasses.replace(node, args=tuple(converted(number(one, own), own) for one, own in pairs))
    args = [number(one, dtype) for one in args]
    for position, one in enumerate(args):
        if on_device(one):
            awkward = (one.dtype == build.BOOL and op == "subtract") or op not in _TAKE_NUMBERS
            explicit = awkward or any(side.kind == "u" and side.itemsize > 1 for side in (one.dtype, dtype))
        else:
            explicit = op not in _TAKE_NUMBERS or (dtype == build.BOOL and op in ("maximum", "minimum"))
        args[position] = converted(one, dtype) if explicit else one
    deciding = [one for one in args if one.ndim] or [one for one in args if on_device(one)] or args
    if not any(on_device(one) and one.dtype == dtype for one in deciding):
        args[args.index(deciding[0])] = converted(deciding[0], dtype)
    return dataclasses.replace(node, args=(*test, *args))


def _stored(node: n.Store) -> n.Stmt:
    target, value = node.target, number(node.value, node.target.dtype)
    if isinstance(target, n.Gather | n.Compress) and on_device(value):
        value = converted(value, target.dtype)
    if isinstance(target, n.Gather) and (node.combine or _varies(target, value)):
        if node.combine and not np.can_cast(node.value.dtype, target.dtype, "same_kind"):
            raise node.place.refusal(
                f"np.{node.combine}.at would round after each step; convert the values first"
            )
        return _scatter(target, converted(value, target.dtype), node)
    return dataclasses.replace(node, value=value)


def _varies(target: n.Gather, value: n.Expr) -> bool:
    """Whether one place may be given different values."""
    if value.ndim <= target.array.ndim - target.axis - len(target.indices):
        return False
    if (update := build.update_of(target, value)) and not update[1].ndim:
        return False
    arrays = [one for one in target.indices if one.ndim]
    return not (all(one.ndim == 1 and one.shape != (1,) for one in arrays) and any(map(_distinct, arrays)))


def _distinct(index: n.Expr) -> bool:
    return isinstance(index, n.Arange) or (isinstance(index, n.Sort) and index.indices)


def _scatter(target: n.Gather, value: n.Expr, node: n.Store) -> Scatter:
    """With the indexed axes moved to the front."""
    array, first, count = target.array, target.axis, len(target.indices)
    rest = array.ndim - first - count

    def fronted(one: n.Expr) -> n.Expr:
        end = one.ndim - rest
        return build.transpose(one, [*range(first, end), *range(first), *range(end, one.ndim)])

    if first and value.ndim > rest:
        extra = target.ndim - value.ndim
        items: tuple[n.Item, ...] = (*[n.NewAxis()] * extra, *[n.Span()] * value.ndim)
        whole = n.Index(value, items, type=n.Type(value.dtype, (build.ONE,) * extra + value.shape))
        value = fronted(whole if extra else value)
    indices = tuple(converted(one, build.INT) for one in target.indices)
    return Scatter(fronted(array), indices, value, node.combine, place=node.place)
