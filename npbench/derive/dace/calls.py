"""Calls of NumPy, `math` and Python's built-in functions, and the attributes and methods of arrays."""

import ast
import builtins
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from npbench.derive.dace import index, indexing, merging, reductions
from npbench.derive.dace.control import Items, iterate, unpack
from npbench.derive.dace.elementwise import apply, combine, operate, promotes_as, select, truth
from npbench.derive.dace.functions import FUNCTIONS
from npbench.derive.dace.index import Index
from npbench.derive.dace.values import (
    FLOAT64,
    INT64,
    NUMBERS,
    Array,
    Layout,
    List,
    as_array,
    as_index,
    broadcast,
    is_static,
    settle,
    store,
)
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported

Recipe = Callable[..., Any]  # runs the function of `recipes` that its first argument names

_MATH = {f"a{name}": f"arc{name}" for name in "sin cos tan tan2 sinh cosh tanh".split()} | {"pow": "power"}
# These give facts about types, and compute nothing.
_INTROSPECTION = (np.dtype, np.finfo, np.iinfo, np.issubdtype, np.promote_types, slice)


@dataclass(frozen=True)
class Method:
    owner: Any
    name: str


def attribute(w: Writer, owner: Any, name: str) -> Any:
    if isinstance(owner, np.ufunc | List):
        return Method(owner, name)
    if is_static(owner):
        return getattr(owner, name)
    array = as_array(w, owner)
    if name in ("shape", "ndim", "size", "real", "imag", "T"):
        return FUNCTIONS["transpose" if name == "T" else name](w, array)
    if name in ("dtype", "itemsize"):
        return array.dtype if name == "dtype" else array.dtype.itemsize
    return Method(array, name)


def call(w: Writer, recipe: Recipe, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("out") is not None:
        out = kwargs.pop("out")
        store(w, out, as_array(w, call(w, recipe, function, *args, **kwargs)))
        return out
    if isinstance(function, Method):
        return _method(w, recipe, function.owner, function.name, *args, **kwargs)
    name = getattr(function, "__name__", "")
    scalars = all(isinstance(value, (str, *NUMBERS)) for value in (*args, *kwargs.values()))
    if isinstance(function, np.ufunc) and function is not np.matmul:
        if len(args) > function.nin:
            return call(w, recipe, function, *args[:-1], out=args[-1], **kwargs)
        return apply(w, function, *args, **kwargs)
    if function in _INTROSPECTION:
        return function(*args, **kwargs)
    if function is np.result_type:
        return np.result_type(*(a if is_static(a) else promotes_as(as_array(w, a)) for a in args))
    if isinstance(function, type) and issubclass(function, np.generic):
        return function(*args) if scalars else FUNCTIONS["asarray"](w, *args, function)
    if hasattr(math, name) and getattr(math, name) is function:
        return function(*args) if is_static(args) else _math(w, name, *args)
    if name in _BUILTINS and getattr(builtins, name) is function:
        return (
            function(*args, **kwargs) if scalars and name != "range" else _BUILTINS[name](w, *args, **kwargs)
        )
    modules: list[ModuleType] = [np, np.linalg, np.lib.stride_tricks]
    if function is not getattr(np.linalg, name, None) or name in ("norm", "inv", "solve", "cholesky"):
        if any(function is getattr(module, name, None) for module in modules):
            return _numpy(w, recipe, "round" if name == "around" else name, *args, **kwargs)
    raise Unsupported(f"{name or 'this call'} has no translation")


def _numpy(w: Writer, recipe: Recipe, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return FUNCTIONS[name](w, *args, **kwargs) if name in FUNCTIONS else recipe(name, *args, **kwargs)


def _method(w: Writer, recipe: Recipe, owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(owner, List):
        if name != "append":
            raise Unsupported(f"list.{name} has no translation")
        return owner.sink(*args) if owner.sink else owner.change(w).append(settle(w, *args))
    if isinstance(owner, np.ufunc):
        if name != "reduce":
            return recipe(f"_{name}", owner, *args, **kwargs)
        if isinstance(args[0], NUMBERS):
            return owner.reduce(*args, **kwargs)
        if len(args) == 1:
            kwargs.setdefault("axis", 0)
        return reductions.reduce(w, owner, *args, **kwargs)
    if name in ("reshape", "transpose") and len(args) > 1:
        args = (args,)
    if name == "item" and not args:
        return _python(w, owner, np.asarray(owner.dtype.type(0).item()).dtype)
    if name in ("fill", "sort"):
        return indexing.put(
            w, owner, ..., args[0] if name == "fill" else recipe(name, owner, *args, **kwargs)
        )
    if name in ("conj", "conjugate"):
        return apply(w, np.conjugate, owner) if owner.dtype.kind == "c" else owner
    if name == "copy" and not args and not kwargs:
        return replace(owner.copy(), layout=Layout.CONTIGUOUS)
    if name == "astype" and kwargs.pop("copy", True) is False:
        name = "asarray"
    return _numpy(w, recipe, name, owner, *args, **kwargs)


def _python(w: Writer, value: Any, dtype: np.dtype) -> Any:
    """A single element as one of Python's numbers."""
    if isinstance(value, Index) and dtype == INT64:
        return value
    array = broadcast(as_array(w, value), ())
    if array.dtype == np.uint64 and dtype == INT64:
        w.trap(f"{array.at()} >> 63", "a Python integer leaves the range of 64 bits")
    return replace(array.copy(dtype), weak=True)


def _math(w: Writer, name: str, *args: Any) -> Any:
    operands = [_python(w, value, FLOAT64) for value in args]
    if name in ("erf", "erfc", "lgamma", "gamma"):
        result = combine(w, f"math.{'t' * (name == 'gamma')}{name}({{0}})", operands, [FLOAT64], FLOAT64)
    else:
        ufunc = getattr(np, _MATH.get(name, name), None)
        if not isinstance(ufunc, np.ufunc) or name == "remainder" or len(args) != ufunc.nin:
            raise Unsupported(f"math.{name} has no translation")
        result = apply(w, ufunc, *operands)
    return _python(w, result, INT64 if name in ("floor", "ceil", "trunc") else result.dtype)


def _range(w: Writer, *bounds: Any) -> Items:
    start, stop, step = (as_index(w, b) for b in ((0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]))
    return Items(index.count(start, stop, step), lambda number: start + number * step)


def _reversed(w: Writer, sequence: Any) -> Items:
    items = iterate(sequence)
    return replace(items, get=lambda number: items.get(items.length - 1 - number))


def _enumerate(w: Writer, iterable: Any, start: Any = 0) -> Items:
    items, first = iterate(iterable), as_index(w, start)
    return replace(items, get=lambda number: (number + first, items.get(number)))


def _zip(w: Writer, *iterables: Any, strict: bool = False) -> Items:
    each = [iterate(iterable) for iterable in iterables]
    length = functools.reduce(index.minimum, [items.length for items in each])
    return Items(
        length, lambda n: tuple(items.get(n) for items in each), all(items.regular for items in each)
    )


def _rows(value: Any) -> Array | None:
    items = value.items if isinstance(value, List) else value
    return items if isinstance(items, Array) else None


def _extreme(largest: bool, w: Writer, *values: Any) -> Any:
    if len(values) == 1 and (rows := _rows(values[0])) is not None:
        return replace(FUNCTIONS["max" if largest else "min"](w, rows, 0), weak=_is_weak(values[0]))
    best, *others = unpack(values[0]) if len(values) == 1 else values
    for other in others:
        if is_static((best, other)):
            best = max(best, other) if largest else min(best, other)
        elif all(isinstance(value, Index) or type(value) is int for value in (best, other)):
            best = index.maximum(best, other) if largest else index.minimum(best, other)
        else:
            dtype, weak = merging.common_scalar(w, [best, other])
            better = operate(w, ast.Gt if largest else ast.Lt, other, best)
            best = replace(select(w, better, other, best, dtype), weak=weak)
    return best


def _sum(w: Writer, iterable: Any, start: Any = 0) -> Any:
    if (rows := _rows(iterable)) is None:
        return functools.reduce(functools.partial(operate, w, ast.Add), unpack(iterable), start)
    total = reductions.reduce(w, np.add, rows, 0, None if rows.dtype == bool else rows.dtype)
    return operate(w, ast.Add, start, replace(total, weak=_is_weak(iterable)))


def _is_weak(sequence: Any) -> bool:
    return isinstance(sequence, List) and sequence.weak


def _logical(name: str, w: Writer, iterable: Any) -> Any:
    items = iterable if _rows(iterable) is not None else tuple(truth(w, item) for item in unpack(iterable))
    return getattr(builtins, name)(items) if is_static(items) else truth(w, FUNCTIONS[name](w, items))


def _abs(w: Writer, value: Any) -> Any:
    return replace(apply(w, np.absolute, value), weak=as_array(w, value).weak)


def _isinstance(w: Writer, value: Any, kinds: Any) -> bool:
    if isinstance(value, Array) and not value.weak:
        return isinstance(np.empty(0) if value.shape else value.dtype.type(0), kinds)
    if isinstance(value, Array | Index):
        return isinstance(as_array(w, value).dtype.type(0).item(), kinds)
    return isinstance([] if isinstance(value, List) else value, kinds)


_BUILTINS: dict[str, Callable[..., Any]] = {
    "range": _range,
    "reversed": _reversed,
    "enumerate": _enumerate,
    "zip": _zip,
    "max": functools.partial(_extreme, True),
    "min": functools.partial(_extreme, False),
    "any": functools.partial(_logical, "any"),
    "all": functools.partial(_logical, "all"),
    "sum": _sum,
    "abs": _abs,
    "isinstance": _isinstance,
    "bool": truth,
    "len": lambda w, value: index.maximum(iterate(value).length, 0),
    "tuple": lambda w, value: tuple(unpack(value)),
    "list": lambda w, value: List(list(settle(w, tuple(unpack(value)))), w.lines),
    "int": lambda w, value: _python(w, value, INT64),
    "float": lambda w, value: _python(w, value, FLOAT64),
    "complex": lambda w, a, b=0.0: operate(
        w, ast.Add, _python(w, a, np.dtype(complex)), operate(w, ast.Mult, _python(w, b, FLOAT64), 1j)
    ),
    "round": lambda w, value: _python(w, apply(w, np.rint, _python(w, value, FLOAT64)), INT64),
    "pow": lambda w, a, b: operate(w, ast.Pow, a, b),
    "divmod": lambda w, a, b: (operate(w, ast.FloorDiv, a, b), operate(w, ast.Mod, a, b)),
}
