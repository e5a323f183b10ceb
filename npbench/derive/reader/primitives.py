"""The NumPy functions that are the core's own operations. All others are recipes.

Each takes the reader and NumPy's arguments. One that returns `NotImplemented` leaves the call to its recipe.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sizes import Size, product
from npbench.derive.reader import indexing, iterables, lists, packing
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

TABLE: dict[Any, Callable[..., Any]] = {}
_REDUCTIONS = {np.add: "sum", np.multiply: "prod", np.maximum: "max", np.minimum: "min"}
_REDUCTIONS |= {np.logical_or: "any", np.logical_and: "all"}


def reads(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        TABLE.update(dict.fromkeys(functions, handler))
        return handler

    return register


def _axes(reader: "Reader", axis: Any, rank: int) -> tuple[int, ...]:
    axis = reader.plain(axis)
    return tuple(range(rank)) if axis is None else reader.evaluated(normalize_axis_tuple, axis, rank)


def _c_order(reader: "Reader", order: Any) -> None:
    if order not in ("C", "K", None):
        raise reader.refusal(f"order={order!r} is not supported; use C order and transpose")


def lengths_of(reader: "Reader", shape: Any) -> tuple[tuple[n.Expr, ...], tuple[Size, ...]]:
    given = [shape] if v.is_number(shape) else iterables.items(reader, shape)
    lengths = tuple(reader.integer(one, "length") for one in given)
    return lengths, tuple(map(indexing.value_of, lengths))


# Making arrays


@reads(np.asarray, np.asanyarray)
def asarray(reader: "Reader", a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> n.Expr:
    found = reader.array(a, None if dtype is None else reader.dtype(dtype))
    return _copy(reader, found) if copy or not isinstance(a, n.Expr) else found


@reads(np.array)
def _array(
    reader: "Reader", object: Any, dtype: Any = None, *, copy: Any = True, order: Any = None, ndmin: Any = 0
) -> n.Expr:
    _c_order(reader, order)
    found = asarray(reader, object, dtype, copy=copy)
    return indexing.index(reader, found, (None,) * (reader.plain(ndmin) - found.ndim))


def converted(reader: "Reader", value: Any, dtype: np.dtype[Any] | None) -> n.Expr:
    """`np.asarray`, for reading only: the result may be a constant."""
    if rows := v.rows_of(value):
        if packing.is_in(rows):
            raise reader.refusal(
                "this needs a list of numbers, or of arrays of one shape; go through it in a loop"
            )
        value = lists.as_array(rows)
    elif isinstance(value, v.Flat):
        value = _reshape(reader, value.array, -1)
    elif isinstance(value, v.Range):
        value = reader.call(np.arange, [value.start, value.stop, value.step])
    elif isinstance(value, v.Counted):
        return converted(reader, reader.call(list, [value]), dtype)
    elif isinstance(value, tuple | list):
        if all(isinstance(one, tuple | list) or reader.is_constant(one) for one in v.reachable(value)):
            return reader.lifted(reader.evaluated(np.array, reader.plain(value), dtype), "")
        value = reader.call(np.stack, [[converted(reader, item, dtype) for item in value]])
    found = reader.operand(value)
    return build.cast(found, found.dtype if dtype is None else dtype)


@reads(np.copy)
def _copy(reader: "Reader", a: Any, order: Any = None) -> n.Expr:
    _c_order(reader, order)
    a = reader.array(a)
    is_new = not isinstance(a, (n.Var, n.Invoke, *n.VIEWS))
    return a if is_new or not a.ndim else n.Copy(a, type=n.Type(a.dtype, a.shape))


@reads(np.astype)
def astype(reader: "Reader", x: Any, dtype: Any, *, copy: Any = True) -> n.Expr:
    found = reader.array(x, reader.dtype(dtype))
    return _copy(reader, found) if copy else found


@reads(np.empty)
def _empty(reader: "Reader", shape: Any, dtype: Any = None, order: Any = None) -> n.Expr:
    if getattr(reader.evaluated(np.dtype, reader.plain(dtype)), "names", None):
        return reader.call(table.by_name("recarray"), [shape, dtype])
    return _full(reader, shape, None, float if dtype is None else dtype, order)


TABLE[np.ndarray] = lambda reader, shape, dtype=None: _empty(reader, shape, dtype)


@reads(np.full)
def _full(reader: "Reader", shape: Any, fill_value: Any, dtype: Any = None, order: Any = None) -> n.Expr:
    _c_order(reader, order)
    fill = (
        None
        if fill_value is None
        else reader.array(fill_value, None if dtype is None else reader.dtype(dtype))
    )
    kind = reader.dtype(dtype) if fill is None else fill.dtype
    if fill is not None and fill.ndim:
        return _copy(reader, _broadcast_to(reader, fill, shape))
    lengths, sizes = lengths_of(reader, shape)
    reader.scope.sizes.learn(
        *(Condition(size) for size in sizes if not reader.scope.sizes.facts.at_most(0, size))
    )
    if not lengths:
        return build.cast(build.const(0), kind) if fill is None else fill
    return n.Allocate(lengths, fill, type=n.Type(kind, sizes))


@reads(np.arange)
def _arange(reader: "Reader", *args: Any, **keywords: Any) -> Any:
    if len(args) != 1 or keywords or reader.operand(args[0]).dtype.kind not in "iu":
        return NotImplemented
    length = reader.integer(args[0], "length")
    if not reader.scope.sizes.assume_at_most(0, indexing.value_of(length)):
        length = build.python("max", length, build.const(0))
    return n.Arange(length, type=n.Type(build.INT, (indexing.value_of(length),)))


# Views


@reads(np.transpose)
def _transpose(reader: "Reader", a: Any, axes: Any = None) -> n.Expr:
    a = reader.array(a)
    return build.transpose(a, range(a.ndim)[::-1] if axes is None else _axes(reader, axes, a.ndim))


@reads(np.reshape)
def _reshape(reader: "Reader", a: Any, shape: Any, order: Any = None) -> n.Expr:
    _c_order(reader, order)
    a = reader.array(a)
    given = lengths_of(reader, shape)
    lengths, sizes = list(given[0]), list(given[1])
    if -1 in sizes:
        free = sizes.index(Size.of(-1))
        sizes[free] = product(a.shape) // product(sizes[:free] + sizes[free + 1 :])
        lengths[free] = build.from_size(sizes[free])
    reader.scope.sizes.learn(
        *(Condition(size) for size in sizes if not reader.scope.sizes.facts.at_most(0, size))
    )
    if (
        tuple(sizes) == a.shape and shape != -1
    ):  # `ravel` may copy even a vector, which `layouts` needs to see.
        return a
    if not sizes or not a.ndim:
        return indexing.index(reader, a, (0,) * a.ndim + (None,) * len(sizes))
    return n.Reshape(
        a.array if isinstance(a, n.Reshape) else a, tuple(lengths), type=n.Type(a.dtype, tuple(sizes))
    )


@reads(np.broadcast_to)
def _broadcast_to(reader: "Reader", array: Any, shape: Any) -> n.Expr:
    lengths, sizes = lengths_of(reader, shape)
    array = reader.fitted(reader.array(array), sizes)
    if not lengths or reader.scope.same_shape(array.type, n.Type(array.dtype, sizes)):
        return array
    return n.Broadcast(array, lengths, type=n.Type(array.dtype, sizes))


# Computing


def ufunc(function: np.ufunc, reader: "Reader", *args: Any, dtype: Any = None, casting: Any = None) -> n.Expr:
    if function.nout != 1 or function.signature:
        raise reader.refusal(
            f"{table.name_of(function)} cannot be ported; write it with other NumPy functions"
        )
    operands = [
        reader.operand(one) if dtype is None else reader.array(one, reader.dtype(dtype)) for one in args
    ]
    return reader.evaluated(build.ufunc, function.__name__, *reader.broadcast(*operands))


@reads(np.where)
def _where(reader: "Reader", condition: Any, *sides: Any) -> Any:
    if not sides:
        return reader.call(np.nonzero, [condition])
    test = build.truth(reader.operand(condition))
    return build.ufunc("where", *reader.broadcast(test, *map(reader.operand, sides)))


def _part(name: str, reader: "Reader", val: Any) -> n.Expr:
    val = reader.operand(val)
    if val.dtype.kind == "c":
        return build.retyped(build.ufunc(name, val), weak=val.type.weak)
    return val if name == "real" else reader.call(np.zeros_like, [val])


def _reduce(
    op: str,
    reader: "Reader",
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> n.Expr:
    a = reader.array(a)
    axes, keepdims = _axes(reader, axis, a.ndim), bool(reader.plain(keepdims))
    if where is not True:
        a = _where(reader, where, a, initial if op in ("max", "min") else op in ("prod", "all"))
    if op.startswith("arg") and len(axes) > 1:
        found = build.reduce(op, _reshape(reader, a, -1), [0])
        return indexing.index(reader, found, (None,) * a.ndim * keepdims)
    found = build.reduce(op, a, axes, keepdims)
    found = found if dtype is None else build.retyped(found, dtype=reader.dtype(dtype))
    if not axes:
        found = build.const(np.int64(0)) if op.startswith("arg") else astype(reader, a, found.dtype)
    if initial is None:
        return found
    function = next(function for function, name in _REDUCTIONS.items() if name == op)
    return ufunc(function, reader, found, reader.array(initial, found.dtype))


@reads(np.ufunc.reduce)
def _ufunc_reduce(
    reader: "Reader", function: np.ufunc, array: Any, axis: Any = 0, *args: Any, **options: Any
) -> Any:
    if function not in _REDUCTIONS:
        return NotImplemented
    return reader.call(getattr(np, _REDUCTIONS[function]), [array, axis, *args], options)


@reads(np.ufunc.accumulate)
def _accumulate(reader: "Reader", function: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None) -> Any:
    if function not in (np.add, np.multiply, np.maximum, np.minimum):
        return NotImplemented
    a = reader.array(array)
    kind = function.accumulate(np.ones(1, a.dtype)).dtype if dtype is None else reader.dtype(dtype)
    return n.Scan(function.__name__, a, _axes(reader, axis, a.ndim)[0], type=n.Type(kind, a.shape))


@reads(np.ufunc.at)
def _at(reader: "Reader", function: np.ufunc, a: Any, indices: Any, b: Any) -> None:
    target, axes = indexing.locate(reader, reader.scope.settled(a, "array"), indices)
    b = reader.operand(b)
    if function is np.subtract:
        function, b = np.add, build.python("negative", b)
    if axes is not None or function not in _REDUCTIONS:
        raise reader.refusal(f"np.{function.__name__}.at is not supported with these indices; write a loop")
    if isinstance(target, n.Gather):
        reader.store(target, b, function.__name__)
    else:
        reader.store(target, ufunc(function, reader, target, b))


@reads(np.matmul)
def _matmul(reader: "Reader", left: Any, right: Any) -> n.Expr:
    a, b = reader.array(left), reader.array(right)
    if not (a.ndim and b.ndim):
        raise reader.refusal("`@` needs two arrays; multiply by a number with `*`")
    reader.require_length(a.shape[-1], b.shape[-2:][0])
    stacks = reader.broadcast(*(build.retyped(one, shape=one.shape[:-2]) for one in (a, b)))
    a, b = (
        build.retyped(one, shape=stack.shape + one.shape[-2:])
        for one, stack in zip((a, b), stacks, strict=True)
    )
    shape = build.broadcast_shape(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + b.shape[-1:] * (b.ndim > 1)
    return n.Matmul(a, b, type=n.Type(build.promote(a.type, b.type), shape))


def _sort(
    indices: bool, reader: "Reader", a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None
) -> n.Expr:
    a = reader.array(a) if axis is not None else _reshape(reader, a, -1)
    if a.dtype.kind == "c":
        raise reader.refusal("complex numbers cannot be sorted in a port; sort by a real key")
    if indices and not (stable or kind in ("stable", "mergesort")):
        reader.note_call("argsort")
    [along] = _axes(reader, axis, a.ndim)
    return n.Sort(a, along, indices, type=n.Type(build.INT if indices else a.dtype, a.shape))


TABLE |= {getattr(np, name): functools.partial(_part, name) for name in ("real", "imag")}
TABLE |= {
    getattr(np, op): functools.partial(_reduce, op) for op in (*_REDUCTIONS.values(), "argmax", "argmin")
}
TABLE |= {np.amax: TABLE[np.max], np.amin: TABLE[np.min]}
TABLE |= {np.sort: functools.partial(_sort, False), np.argsort: functools.partial(_sort, True)}
