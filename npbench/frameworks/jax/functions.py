"""Calls into NumPy, answered by `jax.numpy` in the dtypes that NumPy would return."""

import functools
import math
import operator
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from npbench.frameworks.jax import indexing, reductions, views
from npbench.frameworks.jax.arithmetic import apply, assign, extreme, operate, to_python, where
from npbench.frameworks.jax.containers import Stack, array_of, is_traced, result, value_of
from npbench.frameworks.jax.memory import TRACE, Array, Layout
from npbench.frameworks.jax.padding import broadcast, full
from npbench.frameworks.jax.values import Extent, Refusal, Traced, Value, cast, span_of

# Functions that mean the same in `jax.numpy`, once their operands have a common dtype …
_PROMOTING = """
    allclose angle append around array_equal average block column_stack concatenate convolve corrcoef correlate
    cov cross diff digitize dstack ediff1d einsum gradient hstack inner interp isclose isin kron median
    meshgrid nan_to_num nanargmax nanargmin nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar
    percentile polyfit polyval ptp quantile round searchsorted sinc stack tensordot trace trapezoid unwrap
    vander vdot vecdot vstack histogram histogram2d
    linalg.cholesky linalg.det linalg.eigh linalg.eigvalsh linalg.inv linalg.matrix_power linalg.multi_dot
    linalg.pinv linalg.qr linalg.slogdet linalg.solve linalg.svd linalg.svdvals
    fft.fft fft.fft2 fft.fftn fft.ifft fft.ifft2 fft.ifftn fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2
    fft.rfftn
"""
# … and those whose operands keep their own, because some are positions or conditions.
_MOVING = """
    bartlett blackman delete diag diag_indices hamming hanning ix_ lexsort pad repeat roll select take
    take_along_axis tile tri tril tril_indices triu triu_indices unravel_index
    fft.fftfreq fft.fftshift fft.ifftshift fft.rfftfreq
"""
_JOINING = ("column_stack", "concatenate", "dstack", "hstack", "stack", "vstack", "linalg.multi_dot")
# The positions at which a list stands for an array, where that is not just the first.
_LISTED = {
    **dict.fromkeys("append convolve correlate cross digitize inner isin kron take".split(), range(2)),
    **dict.fromkeys("percentile polyval quantile searchsorted linalg.solve".split(), range(2)),
    **dict.fromkeys(("interp", "ix_", "meshgrid"), range(3)),
    **dict.fromkeys(("block", "lexsort", "select"), range(0)),
}
# JAX would average the two triangles, where NumPy reads the lower.
_ONE_TRIANGLE = ("linalg.cholesky", "linalg.eigh", "linalg.eigvalsh")
# They describe types and sizes, and compute nothing.
_DESCRIBING = (np.dtype, np.finfo, np.iinfo, np.result_type, np.issubdtype, np.errstate, np.broadcast_shapes)


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Trace `function`, which is not the program's own."""
    if function in _DESCRIBING:
        return function(*(a.form.dtype if isinstance(a, Array) else a for a in args), **keywords)
    if isinstance(function, type) and issubclass(function, np.generic):
        return (
            result(_converted(args[0], function)) if is_traced(args) or np.ndim(args[0]) else function(*args)
        )
    traced = _counterpart(function)
    if function not in _CREATING and not is_traced((args, keywords)) and all(map(_is_small, args)):
        known = function(*args, **keywords)
        if isinstance(known, np.generic | int):  # a size, most likely, which has to stay known
            return known
    out = keywords.pop("out", None)
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        out = args.pop()
    if out is None:
        return traced(*args, **keywords)
    chosen = keywords.pop("where", None)
    answer = traced(*args, **keywords)
    assign(out, answer if chosen is None else where(chosen, _converted(answer, out.form.dtype), out))
    return out


def _is_small(argument: Any) -> bool:
    return not isinstance(argument, range) or len(argument) < 100


def _counterpart(function: Any) -> Callable[..., Any]:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function]
    if isinstance(function, np.ufunc):
        return functools.partial(apply, function)
    name, owner = getattr(function, "__name__", repr(function)), getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc) and name in _UFUNC_METHODS:
        return functools.partial(_UFUNC_METHODS[name], owner)
    raise Refusal(f"{name} cannot be traced")


def _delegate(name: str, promote: bool, /, *args: Any, **keywords: Any) -> Any:
    if name in ("linalg.eigh", "linalg.svd") and jax.default_backend() != "cpu":
        raise Refusal(f"the vectors from np.{name} may have other signs on this device")
    leaves, tree = jax.tree.flatten(_plain((_with_arrays(name, args), keywords)))
    values = {n: value_of(leaf) for n, leaf in enumerate(leaves) if isinstance(leaf, Traced)}

    def run(module: Any, convert: Callable[[Value], Any], **extra: Any) -> Any:
        positional, named = tree.unflatten(
            [convert(values[n]) if n in values else x for n, x in enumerate(leaves)]
        )
        return operator.attrgetter(name)(module)(*positional, **named, **extra)

    dtypes = [np.result_type(leaf) for leaf in jax.tree.leaves(_rehearse(functools.partial(run, np)))]
    arrays = [value.dtype for value in values.values() if value.ndim]
    common = np.result_type(*arrays) if promote and arrays and name != "meshgrid" else None
    if common is not None and common.kind != "c" and np.can_cast(common, dtypes[-1]):
        common = np.zeros((), dtypes[-1]).real.dtype
    extra = {"symmetrize_input": False} if name in _ONE_TRIANGLE else {}
    answer = run(jnp, lambda v: cast(full(v), common) if common and v.ndim else full(v), **extra)
    outputs, structure = jax.tree.flatten(answer)
    made = [result(Value(cast(data, dtype))) for data, dtype in zip(outputs, dtypes, strict=True)]
    sources = [leaf for leaf in leaves if isinstance(leaf, Array)]
    if name in ("einsum", "diag", "ix_") and len(sources) == 1 and isinstance(made[0], Array):
        if name == "einsum" or sources[0].form.ndim > 1:  # NumPy may return a view.
            made[0].buffer.may_share(sources[0].buffer.family)
    return structure.unflatten(made)


def _with_arrays(name: str, args: tuple[Any, ...]) -> list[Any]:
    """The arguments with arrays for the lists and ranges that stand for them: JAX takes nothing else."""
    if name in _JOINING and not isinstance(args[0], Traced):
        return [[array_of(item) for item in args[0]], *args[1:]]
    listed = _LISTED.get(name, range(1))
    return [
        array_of(a) if n in listed and isinstance(a, list | tuple | range | Stack) else a
        for n, a in enumerate(args)
    ]


def _plain(thing: Any) -> Any:
    """The same in built-in containers, which JAX looks into."""
    if isinstance(thing, dict):
        return {key: _plain(item) for key, item in thing.items()}
    if isinstance(thing, list | tuple):
        return (list if isinstance(thing, list) else tuple)(map(_plain, thing))
    return thing


def _rehearse(run: Callable[[Callable[[Value], Any]], Any]) -> Any:
    """NumPy's answer for stand-ins, as small as it accepts, to learn the dtypes from."""

    def stand_in(limit: float, value: Value) -> Any:
        shape = [min(size, limit) for size in value.shape]
        array = np.full(shape, 0.5 if value.dtype.kind in "fc" else len(shape) != 1, value.dtype)
        return array.item() if value.weak else array[()]

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for limit in (1, 3):
            try:
                return run(functools.partial(stand_in, limit))
            except (ValueError, IndexError, ZeroDivisionError):
                continue
        return run(functools.partial(stand_in, math.inf))


def _converted(thing: Any, dtype: Any) -> Value:
    value = value_of(thing)
    return Value(cast(value.data, value.dtype if dtype is None else dtype), value.extents)


def _array(object: Any, dtype: Any = None, *, copy: bool | None = True, order: str = "K") -> Array:
    value = _converted(object, dtype)
    layout = object.layout if isinstance(object, Array) else Layout.CONTIGUOUS
    if not copy and isinstance(object, Array) and object.form.dtype == value.dtype:
        if order in "KA" or (order == "C" and layout == Layout.CONTIGUOUS):
            return object
        return Array.twin(value, object.buffer.family)
    return Array.new(
        value, Layout.CONTIGUOUS if order == "C" or (order == "K" and layout) else Layout.UNKNOWN
    )


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Array:
    data = _converted(fill_value, dtype).data
    sizes = [_room(size) for size in (shape if isinstance(shape, tuple | list) else [shape])]
    value = Value(jnp.broadcast_to(data, [size for size, _ in sizes]), tuple(extent for _, extent in sizes))
    return Array.new(value, Layout.CONTIGUOUS if order == "C" else Layout.UNKNOWN)


def _room(size: Any) -> tuple[int, Extent | None]:
    """An axis of length `size`, padded if that is traced but bounded."""
    if not (isinstance(size, Value) and span_of(size).high < 2**24):
        return operator.index(size), None
    room = int(span_of(size).high)
    return room, Extent.run(room, to_python(int, size))


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Array:
    value = value_of(a)
    data = _converted(fill_value, value.dtype if dtype is None else dtype).data
    ordered = not isinstance(a, Array) or a.layout
    layout = Layout.CONTIGUOUS if ordered else Layout.UNKNOWN
    return Array.new(Value(jnp.broadcast_to(data, value.shape), value.extents), layout)


def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    if stop is None:
        start, stop = 0, start
    first, stride = value_of(start), value_of(step)
    dtype = (
        np.result_type(first.dtype, value_of(stop).dtype, stride.dtype, np.int64) if dtype is None else dtype
    )
    if is_traced((start, stop)) and step == 1 and first.dtype.kind + value_of(stop).dtype.kind == "ii":
        room, extent = _room(extreme(np.maximum, operate(np.subtract, stop, start), 0))
    elif is_traced((start, stop, step)):
        raise Refusal("the length of np.arange depends on the data or a loop")
    else:
        room, extent = max(math.ceil((stop - start) / step), 0), None
    # NumPy takes the step from its first two elements.
    origin, second = cast(first.data, dtype), cast(first.data + stride.data, dtype)
    return Array.new(Value(origin + jnp.arange(room, dtype=dtype) * (second - origin), (extent,)))


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None) -> Array:
    ends = value_of(start), value_of(stop)
    if any(end.ndim for end in ends):
        raise Refusal("np.linspace is traced between numbers only")
    working = np.result_type(*(end.promoted_as for end in ends), 0.0)
    first, last = (cast(end.data, working) for end in ends)
    positions = jnp.arange(num, dtype=working)
    data = positions * ((last - first) / max(num - endpoint, 1)) + first
    if endpoint and num > 1:
        data = data.at[-1].set(last)
    if dtype is not None:
        data = cast(jnp.floor(data) if np.dtype(dtype).kind in "iu" else data, dtype)
    return Array.new(Value(data))


def _where(condition: Any, *choices: Any) -> Any:
    return where(condition, *choices) if choices else _nonzero(condition)


def _nonzero(a: Any) -> tuple[Array, ...]:
    return tuple(map(Array.new, indexing.nonzero(value_of(a))))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    answer = result(replace(value_of(a), weak=False))
    for ufunc, bounds in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for bound in bounds:
            answer = answer if bound is None else apply(ufunc, answer, bound)
    return answer


def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Array:
    if not operator.index(minlength):
        raise Refusal("the length of np.bincount depends on the data; give it minlength")
    bins = value_of(x)
    (places, amounts), extents = broadcast(
        [bins, _converted(1, np.int64) if weights is None else _converted(weights, float)]
    )
    valid = Value(places, extents).mask((0,))
    places = cast(places, np.int64) if valid is None else jnp.where(valid, cast(places, np.int64), -1)
    TRACE.get().forbid(jnp.any(places >= minlength), "np.bincount is longer than its minlength")
    return Array.new(Value(jax.ops.segment_sum(jnp.broadcast_to(amounts, places.shape), places, minlength)))


def _at(ufunc: np.ufunc, a: Array, indices: Any, b: Any) -> None:
    """`np.add.at` and its like, where every one of equal indices counts."""
    methods = {
        np.add: "add",
        np.subtract: "subtract",
        np.multiply: "multiply",
        np.maximum: "max",
        np.minimum: "min",
    }
    if ufunc not in methods:
        raise Refusal(f"np.{ufunc.__name__}.at has no counterpart in JAX")
    parts = indices if isinstance(indices, tuple) else (indices,)
    index = tuple(part if isinstance(part, slice) else full(value_of(part)) for part in parts)
    data = full(a.read())
    a.write(getattr(data.at[index], methods[ufunc])(cast(full(value_of(b)), data.dtype)))


def _fill_diagonal(a: Array, val: Any) -> None:
    if a.form.ndim != 2:
        raise Refusal("np.fill_diagonal is traced for matrices only")
    assign(views.diagonal(a), val)


def _copy_to(dst: Array, src: Any, *, where: Any = True) -> None:
    assign(dst, _where(where, _converted(src, dst.form.dtype), dst))


def _size(a: Any, axis: int | None = None) -> Any:
    value = value_of(a)
    if axis is not None:
        return value.length(axis)
    if not value.padded:
        return math.prod(value.shape)
    return functools.reduce(
        functools.partial(operate, np.multiply), map(value.length, range(value.ndim)), value_of(1)
    )


def _made(data: jax.Array) -> Array:
    return Array.new(Value(data), Layout.CONTIGUOUS)


def _constant_array(fill_value: int) -> Callable[..., Array]:
    return lambda shape, dtype=float, order="C": _full(shape, fill_value, dtype or float, order)


_CREATING: dict[Any, Callable[..., Any]] = {
    np.zeros: _constant_array(0),
    np.empty: _constant_array(0),
    np.ones: _constant_array(1),
    np.full: _full,
    np.arange: _arange,
    np.linspace: _linspace,
    np.eye: lambda N, M=None, k=0, dtype=float: _made(jnp.eye(N, M, k, dtype)),
    np.identity: lambda n, dtype=float: _made(jnp.eye(n, dtype=dtype)),
    np.indices: lambda dimensions, dtype=int: _made(jnp.indices(tuple(dimensions), dtype)),
}

_UFUNC_METHODS: dict[str, Callable[..., Any]] = {
    "reduce": reductions.reduce,
    "accumulate": reductions.accumulate,
    "outer": reductions.outer,
    "at": _at,
}

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{
        operator.attrgetter(name)(np): functools.partial(_delegate, name, names is _PROMOTING)
        for names in (_PROMOTING, _MOVING)
        for name in names.split()
    },
    **_CREATING,
    **views.FUNCTIONS,
    **reductions.FUNCTIONS,
    np.array: _array,
    np.asarray: functools.partial(_array, copy=None),
    np.asanyarray: functools.partial(_array, copy=None),
    np.ascontiguousarray: functools.partial(_array, copy=None, order="C"),
    np.asfortranarray: functools.partial(_array, copy=None, order="F"),
    np.copy: lambda a, order="K": _array(a, order=order),
    np.astype: _array,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.empty_like: lambda prototype, dtype=None: _full_like(prototype, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.full_like: _full_like,
    np.where: _where,
    np.nonzero: _nonzero,
    np.flatnonzero: lambda a: _nonzero(views.ravel(a))[0],
    np.divmod: lambda a, b: (apply(np.floor_divide, a, b), apply(np.remainder, a, b)),
    np.clip: _clip,
    np.bincount: _bincount,
    np.fill_diagonal: _fill_diagonal,
    np.copyto: _copy_to,
    np.size: _size,
    np.ndim: lambda a: value_of(a).ndim,
    np.shape: lambda a: tuple(map(value_of(a).length, range(value_of(a).ndim))),
}
