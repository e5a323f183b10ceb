"""A masked array, and one element of it.

`.data`, an index and `np.where` show the values under the mask, so each operation leaves there what NumPy's does.
"""

import functools
import operator
from typing import Any

import numpy as np

from npbench.derive.recipes.operators import COMPARISONS, Number, Operators, applied, on_plain, plain
from npbench.derive.recipes.table import Array, DType, Static, insist, leave_to_library, recipe
from npbench.errors import Unsupported

# For a function that has no value for some numbers: the test for those, and what NumPy's ufunc leaves there.
DOMAINS: dict[str, Any] = {
    "sqrt": (lambda x: x < 0, 0),
    **dict.fromkeys(("log", "log2", "log10"), (lambda x: x <= 0, 1)),
    **dict.fromkeys(("arcsin", "arccos"), (lambda x: np.abs(x) > 1, 0)),
    "arccosh": (lambda x: x < 1, 1),
    "arctanh": (lambda x: np.abs(x) > 1 - 1e-15, 0),
}
_DIVISIONS = ("divide", "floor_divide", "remainder", "fmod", "mod")
_HUGE = float(1 / np.finfo(float).tiny)  # A larger quotient is masked.
MOVING = tuple("reshape transpose ravel squeeze swapaxes repeat take flatten copy".split())
METHODS = tuple(
    "sum prod any all min max mean var std argmin argmax cumsum cumprod round clip nonzero".split()
)
_MOVING_FUNCTIONS = (*MOVING[:-1], "expand_dims", "moveaxis", "roll", "flip", "flipud", "fliplr", "tile")
_ON_VALUES = tuple(
    "array asarray where shape ndim size result_type iscomplexobj interp histogram digitize".split()
)


def values_of(a: Any) -> Any:
    return a.values if hasattr(a, "hidden") else a


def union(shape: Any, *args: Any) -> Array:
    masks = [one.hidden for one in args if hasattr(one, "hidden")]
    return np.array(np.broadcast_to(functools.reduce(operator.or_, masks) if masks else False, shape))


def made(values: Array, hidden: Array, *sources: Any, is_full: Any = False, shares: bool = False) -> Any:
    """It has the fill value of the first of `sources` that is a masked array."""
    fills = [one.filler for one in sources if hasattr(one, "filler")]
    return (
        Masked(values, hidden, [*fills, None][0], is_full, shares)
        if np.ndim(values)
        else Entry(values, hidden)
    )


def limit(dtype: Any, is_high: bool) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_high else np.iinfo(dtype).min
    return is_high if dtype.kind == "b" else np.inf if is_high else -np.inf


def combined(name: str, a: Any, b: Any) -> Any:
    """An operator that `np.ma` has itself. To those a Python number has 64 bits."""
    left, right = np.asarray(values_of(a)), np.asarray(values_of(b))
    found = applied(name, left, right)
    hidden = union(found.shape, a, b)
    if name in COMPARISONS:
        if name in ("eq", "ne"):
            found = np.where(hidden, applied(name, union(found.shape, a), union(found.shape, b)), found)
        return made(found, hidden, a)
    divides = name in ("truediv", "floordiv")
    if divides:
        hidden = hidden | (~(np.abs(found) < _HUGE) if found.dtype.kind in "fc" else right == 0)
    found = np.where(hidden, left.astype(found.dtype, copy=False), found)
    if name != "pow":
        is_full = divides or any([one.is_full for one in (a, b) if hasattr(one, "is_full")])
        return made(found, hidden, a, b, is_full=is_full)
    invalid, result = ~np.isfinite(found), made(found, hidden, a)
    return made(np.where(invalid, result._fill(), found) if found.ndim else found, hidden | invalid, a)


def _through(name: str, found: Array, args: Any) -> Any:
    """The result of a ufunc, with its mask."""
    if name in DOMAINS:
        hidden = args[0].hidden | DOMAINS[name][0](args[0].values)
        return made(np.where(hidden, DOMAINS[name][1], found), hidden, *args, is_full=True)
    if name in _DIVISIONS:
        by_zero = np.abs(values_of(args[0])) / _HUGE >= np.abs(values_of(args[1]))
        return made(np.where(by_zero, 1, found), union(found.shape, *args) | by_zero, *args)
    if len(args) == 1:
        return args[0]._sharing(found, args[0].hidden)
    return made(found, union(found.shape, *args), *args)


@recipe("ma.stand_in.element")
class Entry(Number):
    """A number or `np.ma.masked`. For any use but a test or a masked array, the port insists on a number."""

    def __init__(self, values: Any, hidden: Any) -> None:
        self.values, self.hidden, self.is_constant = values, hidden, False

    @staticmethod
    def stands_for(value: Any) -> bool:
        return value is np.ma.masked

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {"values": "0.0", "hidden": "True", "is_constant": "True"}

    def as_python(self) -> tuple[Any, ...]:
        return "(np.ma.masked if {1} else {0})", self.values, self.hidden

    def __array__(self) -> Any:
        insist(not self.hidden, "no masked element is used as a number")
        return self.values

    def _is(self, other: Any) -> Any:
        if not self.is_constant:
            raise Unsupported("`is` can only compare with np.ma.masked here, which has to stand on its right")
        return hasattr(other, "is_constant") and bool(other.hidden)

    def _operate(self, name: str, *args: Any) -> Any:
        if any([hasattr(one, "filler") for one in args]):
            return NotImplemented
        if name in COMPARISONS and not np.ndim(values_of(args[1])):
            return Entry(applied(name, self.values, values_of(args[1])), union((), *args))
        return super()._operate(name, *args)

    def _update(self, name: str, other: Any) -> Any:
        return NotImplemented

    def __bool__(self) -> bool:
        return bool(self.values) and not self.hidden

    def __float__(self) -> float:
        return np.nan if self.hidden else float(self.values)


@recipe("ma.stand_in")
class Masked(Operators):
    """Unless `is_full`, NumPy may have `nomask` where nothing is masked. It would then not share one that `shares`."""

    ACTS_AS = np.ma.MaskedArray
    MAY_STAY = True

    def __init__(self, values: Array, hidden: Array, filler: Any, is_full: Any, shares: bool) -> None:
        self.values, self.hidden, self.filler, self.is_full, self.shares = (
            values,
            hidden,
            filler,
            is_full,
            shares,
        )

    @staticmethod
    def stands_for(value: Any) -> bool:
        return (
            type(value) is np.ma.MaskedArray
            and value.ndim > 0
            and value.dtype.kind in "biufc"
            and not value.hardmask
        )

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        fill = "{0}.view().fill_value"  # To ask the array itself would set its own.
        return {
            "values": "{0}.data",
            "hidden": "np.ma.getmaskarray({0})",
            "filler": f"(None if {fill} == np.ma.array({{0}}.data).fill_value else {fill})",
            "is_full": "({0}.mask.ndim > 0)",
            "shares": "(not {0}.hardmask)",
        }

    def as_python(self) -> tuple[Any, ...]:
        fill = "" if self.filler is None else ", fill_value=np.asarray({2}).astype({0}.dtype)"
        return "np.ma.array({0}, mask={1}" + fill + ")", self.values, self.hidden, self.filler

    def _as_ndarray(self) -> Array:
        return self.values

    data = _data = property(_as_ndarray)

    def _sharing(self, values: Array, hidden: Array) -> Any:
        return made(values, hidden, self, is_full=self.is_full, shares=True)

    def _needs_mask(self) -> None:
        insist(self.is_full or self.hidden.any(), "something is masked here, so that the mask is an array")

    @property
    def mask(self) -> Array:
        self._needs_mask()
        return self.hidden

    @mask.setter
    def mask(self, value: Any) -> None:
        self._set_mask(..., np.reshape(plain(value), self.shape) if np.ndim(value) else value)

    def _set_mask(self, key: Any, value: Any) -> None:
        if self.shares:
            self._needs_mask()
        self.hidden[key] = value

    def _fill(self) -> Any:
        default = {"b": True, "i": 999999, "u": 999999, "f": 1e20, "c": 1e20}[self.dtype.kind]
        return np.asarray(default if self.filler is None else self.filler).astype(self.dtype)

    @property
    def fill_value(self) -> Any:
        if self.dtype.kind in "iu":  # NumPy remembers the default, and hands it on to floats.
            self.filler = self._fill()
        return self._fill()

    @fill_value.setter
    def fill_value(self, value: Any) -> None:
        self.filler = value

    def __len__(self) -> int:
        return len(self.values)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype"):
            return getattr(self.values, name)
        if name in ("T", "real", "imag"):
            return self._sharing(getattr(self.values, name), self.hidden.T if name == "T" else self.hidden)
        if name not in MOVING:
            leave_to_library(self)
        return lambda *args, **options: self._moved(name, lambda one: getattr(one, name)(*args, **options))

    def _moved(self, name: str, move: Any) -> Any:
        shares = name not in ("copy", "flatten")
        return made(move(self.values), move(self.hidden), self, is_full=self.is_full, shares=shares)

    def __getitem__(self, key: Any) -> Any:
        return self._sharing(self.values[key], self.hidden[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        if hasattr(value, "is_constant"):
            if not value.is_constant:
                self.values[key] = np.where(value.hidden, self.values[key], value.values)
            self._set_mask(key, value.hidden)
        elif hasattr(value, "hidden"):
            self.values[key] = value.values
            self._set_mask(key, value.hidden)
        else:
            self.values[key] = value
            if not hasattr(key, "hidden"):
                self.hidden[key] = False

    def _operate(self, name: str, *args: Any) -> Any:
        if name == "matmul":
            leave_to_library(self)
        if name in (*COMPARISONS, "add", "sub", "mul", "truediv", "floordiv", "pow"):
            return combined(name, *args)
        found = np.abs(self.values) if name == "abs" else applied(name, *[values_of(one) for one in args])
        return _through(name, found, args)

    def _update(self, name: str, other: Any) -> Any:
        if name not in ("add", "sub", "mul", "truediv"):
            leave_to_library(self)
        found = combined(name, self, other)
        if hasattr(other, "hidden") or name == "truediv":
            hidden = union(self.shape, self, other)
            if name == "truediv":
                hidden = hidden | (np.abs(self.values) / _HUGE >= np.abs(values_of(other)))
                found.values = np.where(hidden, self.values, self.values / np.asarray(values_of(other)))
            insist(
                self.is_full or not self.shares or self.hidden.any() or not hidden.any(),
                "this mask is an array",
            )
            self.hidden[...] = hidden
        self.values[...] = found.values
        return self

    def _apply(self, name: str, function: Any, args: Any, keywords: dict[str, Any]) -> Any:
        name = {"amin": "min", "amax": "max", "around": "round"}.get(name, name)
        is_first = bool(args) and args[0] is self
        if name in _ON_VALUES and "subok" not in keywords:
            return on_plain(function, args, keywords)
        if isinstance(function, np.ufunc) and function.nout == 1 and name != "matmul" and not keywords:
            return _through(name, function(*[values_of(one) for one in args]), args)
        if is_first and name in _MOVING_FUNCTIONS:
            return self._moved(name, lambda one: function(one, *args[1:], **keywords))
        if (
            is_first
            and name in ("zeros_like", "ones_like", "full_like", "empty_like")
            and "shape" not in keywords
        ):
            return made(on_plain(function, args, keywords), self.hidden.copy(), self, is_full=self.is_full)
        if not (is_first and name in METHODS):
            leave_to_library(self)
        return getattr(self, name)(*args[1:], **keywords)

    def astype(self, dtype: DType) -> Any:
        return made(self.values.astype(dtype), self.hidden.copy(), self, is_full=self.is_full)

    def filled(self, fill_value: Any = None) -> Array:
        fill = self.fill_value if fill_value is None else np.asarray(fill_value).astype(self.dtype)
        return np.where(self.hidden, fill, self.values)

    def compressed(self) -> Array:
        return self.values[~self.hidden]

    def nonzero(self) -> Any:
        return np.nonzero(self.filled(0))

    def round(self, decimals: Any = 0) -> Any:
        return self._sharing(self.values.round(decimals), self.hidden)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        return made(np.clip(self.values, min, max), self.hidden.copy(), self)

    def count(self, axis: Static = None, keepdims: Static = False) -> Array:
        return np.sum(~self.hidden, axis, keepdims=keepdims)

    def _reduced(self, function: Any, fill: Any, axis: Any, keepdims: bool, **options: Any) -> Any:
        found = function(self.filled(fill), axis, keepdims=keepdims, **options)
        return made(found, self.hidden.all(axis, keepdims=keepdims), is_full=self.is_full)

    def sum(self, axis: Static = None, dtype: DType = None, *, keepdims: Static = False) -> Any:
        return self._reduced(np.sum, 0, axis, keepdims, dtype=dtype)

    def prod(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        return self._reduced(np.prod, 1, axis, keepdims)

    def any(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        return self._reduced(np.any, 0, axis, keepdims)

    def all(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        return self._reduced(np.all, 1, axis, keepdims)

    def _extreme(self, function: Any, axis: Any, keepdims: bool) -> Any:
        found = self._reduced(function, limit(self.dtype, function is np.min), axis, keepdims)
        if hasattr(found, "filler"):
            found.values = found.filled()
        return found

    def min(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        return self._extreme(np.min, axis, keepdims)

    def max(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        return self._extreme(np.max, axis, keepdims)

    def argmin(self, axis: Static = None) -> Array:
        return self.filled(limit(self.dtype, True)).argmin(axis)

    def argmax(self, axis: Static = None) -> Array:
        return self.filled(limit(self.dtype, False)).argmax(axis)

    def cumsum(self, axis: Static = None) -> Any:
        return made(
            self.filled(0).cumsum(axis), self.hidden.flatten() if axis is None else self.hidden.copy()
        )

    def cumprod(self, axis: Static = None) -> Any:
        return made(
            self.filled(1).cumprod(axis), self.hidden.flatten() if axis is None else self.hidden.copy()
        )

    def mean(self, axis: Static = None, *, keepdims: Static = False) -> Any:
        if (
            self.dtype.kind in "fc" and self.values.real.itemsize < 8
        ):  # Only with a mask is the mean in 64 bits.
            self._needs_mask()
        total = self.filled(0).sum(axis, float if self.dtype.kind in "biu" else None, keepdims=keepdims)
        count = self.count(axis, keepdims)
        found, hidden = total / np.maximum(count, 1), count == 0
        if found.ndim:
            invalid = ~np.isfinite(found)
            insist(self.is_full or not invalid.any() or self.hidden.any(), "this mean is finite")
            hidden = hidden | invalid
        return made(found, hidden, is_full=self.is_full)

    def var(self, axis: Static = None, *, ddof: Any = 0, keepdims: Static = False) -> Any:
        deviation = np.where(self.hidden, 0, self.values - self.mean(axis, keepdims=True).values)
        squares = (np.abs(deviation) if self.dtype.kind == "c" else deviation) ** 2
        total, count = squares.sum(axis, keepdims=keepdims), self.count(axis, keepdims) - ddof
        insist(np.isfinite(total).all(), "all that is not masked here is finite")
        return made(total / np.where(count > 0, count, 1), count <= 0, self)

    def std(self, axis: Static = None, *, ddof: Any = 0, keepdims: Static = False) -> Any:
        found = self.var(axis, ddof=ddof, keepdims=keepdims)
        return made(np.sqrt(found.values), found.hidden, self, is_full=True)

    def anom(self, axis: Static = None) -> Any:
        return combined("sub", self, self.mean(axis, keepdims=True))
