"""NumPy's functions that `jax.numpy` has too, run in the dtypes that NumPy would choose."""

import functools
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from npbench.derive.jax.containers import Stack, array_of, result, value_of
from npbench.derive.jax.creation import linspace
from npbench.derive.jax.memory import Array
from npbench.derive.jax.padding import full
from npbench.derive.jax.values import Refusal, Traced, Value, cast

# Functions that mean the same in `jax.numpy`, once their operands have a common dtype …
_PROMOTING = """
    allclose angle append around array_equal average block column_stack concatenate convolve corrcoef
    correlate cov cross diff digitize dstack ediff1d einsum gradient hstack inner interp isclose isin kron median
    meshgrid nan_to_num nanargmax nanargmin nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar
    percentile polyfit polyval ptp quantile round searchsorted sinc stack tensordot trace trapezoid unwrap
    vander vdot vecdot vstack
    linalg.cholesky linalg.det linalg.eigh linalg.eigvalsh linalg.inv linalg.matrix_power linalg.multi_dot
    linalg.qr linalg.slogdet linalg.solve linalg.svd linalg.svdvals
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


def _delegate(name: str, promote: bool, /, *args: Any, **keywords: Any) -> Any:
    if name in ("linalg.eigh", "linalg.svd") and jax.default_backend() != "cpu":
        raise Refusal(f"the vectors from np.{name} may have other signs on this device")
    if keywords.get("copy") is False and name == "nan_to_num":
        raise Refusal("np.nan_to_num cannot be traced in place")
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
    if name in ("convolve", "correlate") and dtypes[0].kind in "iu":
        common = np.dtype(float)  # JAX has them for floats only, and would choose float32.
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
        shape = [int(min(size, limit)) for size in value.shape]
        array = np.full(shape, 0.5 if value.dtype.kind in "fc" else len(shape) != 1, value.dtype)
        return array.item() if value.weak else array[()]

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for limit in (1, 3):
            try:
                return run(functools.partial(stand_in, limit))
            except (ValueError, IndexError, ZeroDivisionError):
                continue
        return run(functools.partial(stand_in, math.inf))


def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    """With NumPy's own edges, since JAX's round differently and data may lie exactly on one."""
    if isinstance(bins, int | np.integer):
        data = full(value_of(a))
        low, high = (full(value_of(end)) for end in range) if range else (data.min(), data.max())
        dtype = data.dtype if data.dtype.kind == "f" else np.dtype(float)
        margin = jnp.where(low == high, 0.5, 0)
        first, last = (Value(cast(end, float if range else dtype)) for end in (low - margin, high + margin))
        bins = linspace(first, last, int(bins) + 1, dtype=dtype)
    return _delegate("histogram", True, a, array_of(bins), density=density, weights=weights)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    operator.attrgetter(name)(np): functools.partial(_delegate, name, names is _PROMOTING)
    for names in (_PROMOTING, _MOVING)
    for name in names.split()
} | {np.histogram: _histogram}
