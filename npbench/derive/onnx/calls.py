"""Calls to NumPy and to methods of arrays: tensors go in, and the result gets the memory that NumPy gives it."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.onnx.library import indexing, reductions
from npbench.derive.onnx.library.arithmetic import isnan, where
from npbench.derive.onnx.memory import Array, Heap, List, Stack
from npbench.derive.onnx.operators import Operator
from npbench.derive.onnx.sequences import Items
from npbench.derive.onnx.tensor import (
    LOWERINGS,
    MEMORY,
    NUMBERS,
    Tensor,
    as_dims,
    cast,
    guard,
    is_literal,
    strong,
    tensor,
)
from npbench.errors import Unsupported

_SCATTER_REDUCTIONS: dict[np.ufunc, str] = {
    np.add: "add",
    np.subtract: "add",
    np.multiply: "mul",
    np.maximum: "max",
    np.minimum: "min",
}
_FEW = 32
# With plain numbers for arguments these run now, since shapes and bounds are computed with them.
_ON_NUMBERS = {
    np.prod,
    np.sum,
    np.max,
    np.min,
    np.clip,
    np.round,
    np.dtype,
    np.finfo,
    np.iinfo,
    np.issubdtype,
}
# These make an array, which can be written to, even if it has no axes.
_ALWAYS_ARRAYS = {np.array, np.zeros, np.ones, np.empty, np.full, np.zeros_like, np.ones_like, np.empty_like}
_LIKE_FUNCTIONS = {
    *(
        "all",
        "any",
        "argmax",
        "argmin",
        "argsort",
        "clip",
        "cumprod",
        "cumsum",
        "diagonal",
        "dot",
        "max",
        "mean",
    ),
    *(
        "min",
        "nonzero",
        "prod",
        "ravel",
        "repeat",
        "round",
        "searchsorted",
        "squeeze",
        "std",
        "sum",
        "swapaxes",
    ),
    *("take", "trace", "var"),
}


def call_numpy(heap: Heap, function: Any, *args: Any, **keywords: Any) -> Any:
    if function in _SPECIAL:
        return _SPECIAL[function](heap, *args, **keywords)
    if isinstance(function, Operator):
        return _wrap(heap, function(*heap.lower(args), **_lower_all(heap, keywords)), ordered=True)
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        return _ufunc_method(heap, ufunc, function.__name__, args, keywords)
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[:-1], keywords | {"out": args[-1]}
    if (out := keywords.pop("out", None)) is not None:
        mask = heap.lower(keywords.pop("where", True)) if isinstance(function, np.ufunc) else True
        _copy_to(heap, out, call_numpy(heap, function, *args, **keywords), where=mask)
        return out
    lowered, options = heap.lower(args), _lower_all(heap, keywords)
    is_type = isinstance(function, type) and issubclass(function, np.generic)
    on_numbers = (isinstance(function, np.ufunc) or is_type) and all(isinstance(x, NUMBERS) for x in args)
    if on_numbers or (
        function in _ON_NUMBERS and is_literal([lowered, *options.values()]) and are_few(lowered)
    ):
        result = function(*lowered, **options)
        return heap.new(tensor(result)) if isinstance(result, np.ndarray) else result
    if is_type:
        return _as_array(heap, args[0], function) if tensor(lowered[0]).ndim else cast(lowered[0], function)
    if isinstance(function, np.ufunc) and (dtype := options.pop("dtype", None)):
        lowered = tuple(cast(x, dtype) for x in lowered)
    return _apply(heap, function, args, lowered, options)


def _apply(heap: Heap, function: Any, args: Any, lowered: Any, options: dict[str, Any]) -> Any:
    package = ".".join(getattr(function, "__module__", "numpy").split(".")[:2]).replace("numpy", "np")
    name = f"{package}.{getattr(function, '__name__', function)}"
    if function not in LOWERINGS:
        raise Unsupported(f"{name} is not translated")
    lowering, memory = LOWERINGS[function], MEMORY[function]
    try:
        inspect.signature(lowering).bind(*lowered, **options)
    except TypeError as error:
        raise Unsupported(f"{name} is not translated with these arguments: {error}") from error
    result = lowering(*lowered, **options)
    if function is np.einsum and len(args) == 2:
        args, memory = args[1:], "unknown"
    if function is np.diag and tensor(lowered[0]).ndim == 2:
        memory = "view"
    if memory in ("view", "unknown") and not args:
        raise Unsupported(f"{name} is translated only with its array given by position")
    source = args[0] if args else None
    if memory in ("new", "unordered") or not isinstance(source, Array):
        if function in _ALWAYS_ARRAYS and not result.ndim:
            return heap.new(result)
        return _wrap(heap, result, memory != "unordered" and _is_ordered(heap, (args, *options.values())))
    if isinstance(result, list):
        return heap.new_list(heap.alias(piece, source) for piece in result)
    reshapes = function in (np.reshape, np.ravel)
    if memory == "unknown" or (reshapes and not source.contiguous):
        return heap.alias(result, source) if result.ndim else strong(result)
    steps = (*source.steps, lambda x: lowering(x, *lowered[1:], **options))
    return Array(source.buffer, steps, reshapes or result.ndim < 2, reshapes)


def call_operator(heap: Heap, ufunc: np.ufunc, *operands: Any) -> Any:
    """Like the ufunc, except that Python's numbers stay Python's."""
    lowered = [tensor(x) for x in heap.lower(operands)]
    logical = ufunc in (np.bitwise_and, np.bitwise_or, np.bitwise_xor)
    if all(x.weak and x.dtype == bool for x in lowered) and not logical:
        lowered = [replace(cast(x, int), weak=True) for x in lowered]
    bounds = lowered[-1].value.bounds
    if ufunc is np.power and all(x.weak for x in lowered) and bounds and bounds[0] < 0 >= bounds[1]:
        lowered[-1] = as_python(lowered[-1], float)  # An integer to a negative power is a float.
    result = LOWERINGS[ufunc](*lowered)
    return heap.new(result, _is_ordered(heap, operands)) if result.ndim else result


def call_method(heap: Heap, receiver: Any, name: str, /, *args: Any, **keywords: Any) -> Any:
    """A method of an array or of a NumPy scalar."""
    x = tensor(heap.lower(receiver))
    match name:
        case _ if name in _LIKE_FUNCTIONS:
            return call_numpy(heap, getattr(np, name), receiver, *args, **keywords)
        case "reshape" | "transpose":
            shape = args if len(args) < 2 else (args,)
            return call_numpy(heap, getattr(np, name), receiver, *shape, **keywords)
        case "astype":
            return _as_type(heap, receiver, *args, **keywords)
        case "conj" | "conjugate":
            return call_numpy(heap, np.conjugate, receiver) if x.imaginary else receiver
        case "copy" if not args and not keywords:
            return heap.new(x) if isinstance(receiver, Array) else x
        case "flatten" if not args and not keywords:
            return heap.new(LOWERINGS[np.ravel](x))
        case "item" if not args:
            return as_python(x)
        case "fill":
            return heap.put(receiver, ..., *args)
        case "sort":
            return heap.put(receiver, ..., call_numpy(heap, np.sort, receiver, *args, **keywords))
    raise Unsupported(f"this use of the method {name} is not translated")


def are_few(arguments: tuple[Any, ...]) -> bool:
    """Whether a call on these constants is mere bookkeeping. Real work belongs in the graph, inside the clock."""
    return all(len(x) <= _FEW for x in arguments if isinstance(x, list | tuple | range))


def as_python(x: Tensor, kind: type | None = None) -> Tensor:
    """The one element of `x` as a Python number."""
    scalar = LOWERINGS[np.reshape](x, ()) if x.ndim else x
    return replace(cast(scalar, kind or type(x.dtype.type(0).item())), weak=True)


def _lower_all(heap: Heap, keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: heap.lower(value) for name, value in keywords.items()}


def _wrap(heap: Heap, result: Any, ordered: bool) -> Any:
    if isinstance(result, Tensor):
        return heap.new(result, ordered) if result.ndim else strong(result)
    return tuple(_wrap(heap, item, ordered) for item in result)


def _is_ordered(heap: Heap, value: Any) -> bool:
    if isinstance(value, List):
        value = heap.content(value)
    if isinstance(value, tuple | list):
        return all(_is_ordered(heap, item) for item in value)
    return value.ordered if isinstance(value, Array) else not isinstance(value, Stack)


def _ufunc_method(heap: Heap, ufunc: np.ufunc, name: str, args: Any, keywords: dict[str, Any]) -> Any:
    if ufunc in LOWERINGS and name in ("reduce", "accumulate"):
        result = getattr(reductions, name)(ufunc, *heap.lower(args), **_lower_all(heap, keywords))
        return _wrap(heap, result, _is_ordered(heap, args))
    if ufunc in LOWERINGS and name == "outer" and not keywords:
        a, b = (strong(tensor(x)) for x in heap.lower(args))
        return _wrap(heap, LOWERINGS[ufunc](a[(..., *[None] * b.ndim)], b), _is_ordered(heap, args))
    reduction = _SCATTER_REDUCTIONS.get(ufunc)
    if name != "at" or reduction is None:
        raise Unsupported(f"np.{ufunc.__name__}.{name} is not translated")
    target, (index, amount) = args[0], heap.lower(args[1:])
    whole, amount = heap.content(target), tensor(amount)
    if not np.can_cast(amount.dtype, whole.dtype, "same_kind") or (whole.imaginary and reduction != "add"):
        raise Unsupported(f"np.{ufunc.__name__}.at is not translated for these types")
    if reduction in ("max", "min"):
        amount = guard(amount, reductions.any_of(isnan(amount)), "ScatterElements passes over NaN")
    amount = -cast(amount, whole.dtype) if ufunc is np.subtract else amount
    return heap.store(target.buffer, indexing.scatter(whole, heap.places(target)[index], amount, reduction))


def _as_array(heap: Heap, a: Any, dtype: Any = None) -> Any:
    if isinstance(a, Array) and (dtype is None or np.dtype(dtype) == heap.read(a).dtype):
        return a
    return call_numpy(heap, np.array, a, dtype)


def _as_contiguous(heap: Heap, a: Any, dtype: Any = None) -> Array:
    array = _as_array(heap, a, dtype)
    x = heap.read(array)
    if array.contiguous and x.ndim:
        return array
    return replace(heap.alias(LOWERINGS[np.atleast_1d](x), array), ordered=True, contiguous=True)


def _as_type(heap: Heap, x: Any, dtype: Any, *, copy: bool = True) -> Any:
    if not isinstance(x, Array):
        return cast(x, dtype)
    return call_numpy(heap, np.array, x, dtype) if copy else _as_array(heap, x, dtype)


def _copy_to(heap: Heap, dst: Array, src: Any, *, where: Any = True) -> None:
    heap.put(dst, ..., src if where is True else _masked(heap, dst, src, where))


def _masked(heap: Heap, dst: Array, src: Any, mask: Any) -> Tensor:
    old = heap.read(dst)
    return where(heap.lower(mask), cast(heap.lower(src), old.dtype), old)


def _fill_diagonal(heap: Heap, a: Array, val: Any) -> None:
    x = heap.read(a)
    heap.put(a, (LOWERINGS[np.arange](min(x.fixed_shape())),) * x.ndim, val)


def _put_along_axis(heap: Heap, arr: Array, indices: Any, values: Any, axis: int) -> None:
    places = indexing.take_along_axis(heap.places(arr), heap.lower(indices), axis)
    heap.store(arr.buffer, indexing.scatter(heap.content(arr), places, heap.lower(values)))


def _ndindex(heap: Heap, *shape: Any) -> Items:
    dims = as_dims(heap.lower(shape[0] if len(shape) == 1 else shape))
    return Items(
        math.prod(dims), lambda k: tuple(k // math.prod(dims[d + 1 :]) % n for d, n in enumerate(dims))
    )


def _result_type(heap: Heap, *operands: Any) -> np.dtype:
    return np.result_type(
        *(
            (x.dtype.type(0).item() if x.weak else x.dtype) if isinstance(x, Tensor) else x
            for x in heap.lower(operands)
        )
    )


def _property(name: str, heap: Heap, a: Any) -> Any:
    return getattr(tensor(heap.lower(a)), name)


_SPECIAL: dict[Any, Callable[..., Any]] = {
    np.asarray: _as_array,
    np.asanyarray: _as_array,
    np.ascontiguousarray: _as_contiguous,
    np.astype: _as_type,
    np.copyto: _copy_to,
    np.fill_diagonal: _fill_diagonal,
    np.ndindex: _ndindex,
    np.put_along_axis: _put_along_axis,
    np.result_type: _result_type,
    np.shape: functools.partial(_property, "dims"),
    np.ndim: functools.partial(_property, "ndim"),
    np.size: functools.partial(_property, "size"),
}
