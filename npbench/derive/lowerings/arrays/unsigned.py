"""Computing on unsigned integers of 16 bits or more through signed ones. Tensors only hold and convert them."""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.arrays.nodes import (
    Bits,
    Flip,
    Lift,
    Scatter,
    converted,
    on_device,
    operation,
    tensor_type,
)
from npbench.derive.lowerings.arrays.promotion import number

#: These give the same bits for signed and unsigned operands.
_MODULAR = {
    "add",
    "subtract",
    "multiply",
    "negative",
    "square",
    "power",
    "left_shift",
    "where",
    "equal",
    "not_equal",
}
_MODULAR |= {"invert", "bitwise_and", "bitwise_or", "bitwise_xor"}
_ORDERING = {*build.COMPARISONS, "maximum", "minimum", "max", "min", "fmax", "fmin"}
_SIGN = build.const(-(2**63))


def is_wide(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "u" and dtype.itemsize > 1


def through_signed(function: n.Function) -> n.Function:
    """What no signed operation can do for uint64 becomes a `Map` named `unsigned_<op>`, on its bits."""
    return walk.rewrite(function, _rule)


def _rule(node: Any) -> Any:
    match node:
        case n.Map(op, args) if on_device(node) and op != "astype":
            return _mapped(node) if any(is_wide(arg.dtype) for arg in args if on_device(arg)) else None
        case n.Reduce(op, array) | n.Scan(op, array) if op in ("sum", "prod", "add", "multiply"):
            if is_wide(node.dtype) or is_wide(array.dtype):
                wide = node.dtype if node.dtype.kind in "fc" else build.INT
                array = converted(array, wide) if is_wide(array.dtype) else array
                return converted(
                    dataclasses.replace(node, array=array, type=tensor_type(wide, node)), node.dtype
                )
        case n.Reduce(_, array) | n.Scan(_, array) | n.Sort(array) if is_wide(array.dtype):
            ordered = dataclasses.replace(node, array=_ordered(array), type=tensor_type(build.INT, node))
            return _unordered(ordered, node.dtype) if is_wide(node.dtype) else ordered
        case n.Gather() | n.Compress() | Flip() if is_wide(node.dtype):
            return _on_bits(node, "array")
        case n.Matmul() if is_wide(node.dtype):
            return _on_bits(node, "left", "right")
        case n.Allocate(_, n.Expr()) if is_wide(node.dtype):
            return _on_bits(node, "fill")
        case Lift(value) if is_wide(node.dtype):
            return _on_bits(dataclasses.replace(node, value=number(value, node.dtype)), "value")
        case n.Store(target, value) if is_wide(target.dtype):
            value = converted(value, target.dtype) if on_device(value) else value
            return dataclasses.replace(
                node, target=_bits(target, target.dtype), value=_bits(value, target.dtype)
            )
        case Scatter(array, _, value, combine) if is_wide(array.dtype):
            if combine in _ORDERING:
                raise node.place.refusal(f"tensors of {array.dtype} cannot be compared; use a signed type")
            return dataclasses.replace(node, array=_bits(array, array.dtype), value=_bits(value, array.dtype))
    return None


def _mapped(node: n.Map) -> n.Expr:
    op, dtype, args = node.op, node.dtypes[-1], node.args
    if (
        len(set(node.dtypes[op == "where" :])) > 1
    ):  # A signed with an unsigned number: a negative one decides alone.
        signed = next(arg for arg in args if arg.dtype.kind == "i")
        alike = dataclasses.replace(
            node,
            args=tuple(converted(arg, np.dtype(np.uint64)) for arg in args),
            dtypes=(np.dtype(np.uint64),) * 2,
        )
        answer = build.const(bool(getattr(np, op)(*(-1 if arg is signed else 0 for arg in args))))
        negative = operation("less", signed, build.const(0), dtype=build.BOOL)
        return n.Map("where", (negative, answer, _mapped(alike)), (build.BOOL,) * 3, type=node.type)
    if op in _MODULAR or (dtype == np.uint64 and op not in _ORDERING):
        new = tuple(
            arg if arg.dtype == build.BOOL else _bits(arg if op in _MODULAR else converted(arg, dtype), dtype)
            for arg in args
        )
        name, own = op if op in _MODULAR else f"unsigned_{op}", _signed(dtype)
        return _unsigned(
            n.Map(name, new, (own,) * len(new), type=tensor_type(_signed(node.dtype), node)), node.dtype
        )
    new = tuple(
        _ordered(converted(arg, dtype)) if on_device(arg) or dtype == np.uint64 else arg for arg in args
    )
    result = build.INT if is_wide(node.dtype) else node.dtype
    return _unordered(n.Map(op, new, (build.INT,) * len(new), type=tensor_type(result, node)), node.dtype)


def _signed(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"i{dtype.itemsize}") if is_wide(dtype) else dtype


def _bits(expr: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    """A tensor of this unsigned dtype, or a Python number for one, as signed."""
    signed, half = _signed(dtype), 2 ** (8 * dtype.itemsize - 1)
    match expr:
        case Bits(array):
            return array
        case n.Const(value):
            return expr if value < half else build.const(int(value) - 2 * half)
        case Lift(value):
            return Lift(_bits(value, dtype), type=tensor_type(signed, expr))
        case n.Map("astype", (source,)) if (
            on_device(expr) and source.dtype.kind in "biu" and source.dtype != signed
        ):
            return converted(source, signed)
    if on_device(expr):
        return Bits(expr, signed, type=tensor_type(signed, expr))
    python = n.Type(build.INT, (), True)
    moved = n.Map("bitwise_xor", (expr, build.const(half)), (build.INT,) * 2, type=python)
    return n.Map("subtract", (moved, build.const(half)), (build.INT,) * 2, type=python)


def _unsigned(expr: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    return Bits(expr, dtype, type=tensor_type(dtype, expr)) if is_wide(dtype) else expr


def _on_bits(node: n.Expr, *fields: str) -> n.Expr:
    parts: dict[str, Any] = {name: _bits(getattr(node, name), node.dtype) for name in fields}
    return _unsigned(
        dataclasses.replace(node, **parts, type=tensor_type(_signed(node.dtype), node)), node.dtype
    )


def _ordered(expr: n.Expr) -> n.Expr:
    """int64 numbers in the same order; for fewer than 64 bits, the same numbers."""
    if expr.dtype == np.uint64:
        return operation("bitwise_xor", _bits(expr, expr.dtype), _SIGN)
    return converted(expr, build.INT)


def _unordered(expr: n.Expr, dtype: np.dtype[Any]) -> n.Expr:
    return (
        _unsigned(operation("bitwise_xor", expr, _SIGN), dtype)
        if dtype == np.uint64
        else converted(expr, dtype)
    )
