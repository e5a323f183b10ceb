"""`np.matrix`: an array that always has two axes, and for which `*` is the matrix product."""

import functools
from typing import Any

import numpy as np

from npbench.derive.recipes.operators import Operators, applied, on_plain, plain
from npbench.derive.recipes.table import Array, DType, Static, leave_to_library, recipe, static

_REDUCTIONS = tuple("sum prod mean std var min max amin amax any all argmin argmax".split())
# The functions that give a matrix if they are given one, and those that never do.
_KEEPING = tuple(
    """dot transpose reshape concatenate hstack vstack kron round clip real imag cumsum diff delete tile repeat
    zeros_like ones_like empty_like full_like linalg.inv linalg.pinv linalg.cholesky linalg.matrix_power
    linalg.eig linalg.eigh linalg.svd linalg.qr""".split()
)
_DROPPING = tuple(
    """array asarray copy matrix asmatrix bmat shape ndim size result_type ravel trace diag diagonal outer where nonzero
    allclose array_equal cov fill_diagonal linalg.det linalg.slogdet linalg.norm linalg.eigvals linalg.eigvalsh
    linalg.matrix_rank linalg.solve scipy.linalg.inv scipy.linalg.det scipy.linalg.solve scipy.linalg.expm""".split()
)
_METHODS = tuple(
    "dot transpose reshape flatten ravel copy astype conj conjugate round clip cumsum diagonal trace".split()
)


def _wrapped(found: Any) -> Any:
    return Matrix(np.atleast_2d(found))


@functools.cache
def _parsed(text: str) -> Array:
    return np.asarray(np.matrix(text))


@recipe("matrix.stand_in")
class Matrix(Operators):
    ACTS_AS = np.matrix
    MAY_STAY = True

    def __init__(self, values: Array) -> None:
        if values.ndim != 2:
            leave_to_library(self)
        self.A = values

    @staticmethod
    def stands_for(value: Any) -> bool:
        return type(value) is np.matrix

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {"A": "{0}.A"}

    def as_python(self) -> tuple[Any, ...]:
        return "np.asmatrix({})", self.A

    def _as_ndarray(self) -> Array:
        return self.A

    getA = _as_ndarray

    def __len__(self) -> int:
        return len(self.A)

    def __float__(self) -> float:
        return float(self.A)

    def __bool__(self) -> bool:
        return bool(self.A)

    def __getitem__(self, key: Any) -> Any:
        found = self.A[key]
        is_column = isinstance(key, tuple) and len(key) > 1 and np.isscalar(key[1])
        return (
            found if not found.ndim else _wrapped(found[:, None] if is_column and found.ndim == 1 else found)
        )

    def __setitem__(self, key: Any, value: Any) -> None:
        value, target = np.asarray(plain(value)), self.A[key]
        is_column = target.ndim == 1 and value.ndim == 2 and isinstance(key, tuple) and np.isscalar(key[1])
        self.A[key] = value[:, 0] if is_column else value

    def __getattr__(self, name: str) -> Any:
        if name in ("getT", "getH", "getI", "getA1"):
            return lambda: self._property(name[3:])
        if name in ("shape", "ndim", "size", "dtype", "tolist", "item", "nonzero", "fill", "flat"):
            return getattr(self.A, name)
        if name in ("T", "real", "imag", "H", "I", "A1"):
            return self._property(name)
        if name in _REDUCTIONS:
            return functools.partial(self._reduced, getattr(np, name))
        if name not in _METHODS:
            leave_to_library(self)
        return lambda *args, **options: _wrapped(on_plain(getattr(self.A, name), args, options))

    def _property(self, name: str) -> Any:
        if name == "I":
            return Matrix(
                (np.linalg.inv if static(len(self.A) == self.A.shape[1]) else np.linalg.pinv)(self.A)
            )
        return (
            self.A.ravel()
            if name == "A1"
            else Matrix(self.A.T.conj() if name == "H" else getattr(self.A, name))
        )

    def _reduced(self, function: Any, axis: Static = None, **options: Any) -> Any:
        return (
            function(self.A, **options)
            if axis is None
            else Matrix(function(self.A, axis, keepdims=True, **options))
        )

    def _operate(self, name: str, *args: Any) -> Any:
        values = [plain(one) for one in args]
        if name == "pow":
            return Matrix(np.linalg.matrix_power(*values))
        if name == "mul" and np.ndim(values[0]) and np.ndim(values[1]):
            return Matrix(np.atleast_2d(values[0]) @ np.atleast_2d(values[1]))
        if name == "mul":  # This is `np.dot`, to which a Python number has 64 bits.
            return Matrix(np.asarray(values[0]) * np.asarray(values[1]))
        return _wrapped(np.abs(self.A) if name == "abs" else applied(name, *values))

    def _apply(self, name: str, function: Any, args: Any, keywords: dict[str, Any]) -> Any:
        if name in _REDUCTIONS and args and args[0] is self:
            return self._reduced(function, *args[1:], **keywords)
        if not (name in _KEEPING or name in _DROPPING or isinstance(function, np.ufunc)) or "out" in keywords:
            leave_to_library(self)
        found = on_plain(function, args, keywords)
        if name in _DROPPING and not (name == "linalg.solve" and hasattr(args[1], "getA")):
            return found
        if isinstance(found, tuple):
            parts = [Matrix(one) if one.ndim == 2 else one for one in found]
            return type(found)(*parts) if hasattr(found, "_fields") else tuple(parts)
        return found if name == "linalg.svd" else _wrapped(found)


@recipe("matrix", part_of=Matrix)
def matrix(data: Any, dtype: DType = None, copy: Static = True) -> Any:
    if isinstance(data, str):
        return Matrix(np.array(_parsed(data), dtype))
    return _wrapped(np.array(data, dtype) if copy else np.asarray(data, dtype))


@recipe("asmatrix", part_of=Matrix)
def asmatrix(data: Any, dtype: DType = None) -> Any:
    return matrix(data, dtype, False)


@recipe("bmat", part_of=Matrix)
def bmat(obj: Any) -> Any:
    return _wrapped(np.block([plain(row) for row in obj]))
