"""Puts the pieces together: the object that stands in for `np`, and the operators and methods of arrays."""

import math
import operator
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from npbench.derive.torch import (  # noqa: F401
    algebra,
    calculus,
    creation,
    indexing,
    padding,
    searching,
    shapes,
)
from npbench.derive.torch.dtypes import TO_TORCH, to_torch
from npbench.derive.torch.registry import FUNCTIONS, Function
from npbench.derive.torch.ufuncs import UFUNCS, Ufunc
from npbench.derive.torch.values import Array, Reversed, Scalar, Snapshot, Value

# These hold or describe types and numbers, and compute nothing on arrays.
_UNCHANGED = """
    pi e inf nan euler_gamma newaxis s_ index_exp dtype finfo iinfo promote_types issubdtype errstate ndindex
    broadcast_shapes integer floating complexfloating inexact number signedinteger unsignedinteger
"""
_METHODS = """
    all any argmax argmin argpartition argsort astype clip cumprod cumsum diagonal dot max mean min nonzero
    prod ravel repeat round searchsorted squeeze std sum swapaxes take trace var
"""
_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "matmul": "matmul",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
_COMPARISONS = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}
_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}

#: NumPy's scalar types by name. They serve as they are for dtypes; `convert` replaces a call to one.
SCALAR_TYPES = {
    name: value
    for name, value in vars(np).items()
    if isinstance(value, type) and value in np.sctypeDict.values() and np.dtype(value) in TO_TORCH
}


def _build() -> SimpleNamespace:
    root = SimpleNamespace(
        **{name: getattr(np, name) for name in _UNCHANGED.split()},
        **SCALAR_TYPES,
        **UFUNCS,
        convert=creation.convert,
        isscalar=lambda x: isinstance(x, Scalar) or np.isscalar(x),
        result_type=lambda *xs: np.result_type(*(x.dtype if isinstance(x, Value) else x for x in xs)),
        ndenumerate=lambda arr: ((place, arr[place]) for place in np.ndindex(arr.shape)),
    )
    for name, function in FUNCTIONS.items():
        *modules, last = name.split(".")
        module = root
        for part in modules:
            module = vars(module).setdefault(part, SimpleNamespace())
        setattr(module, last, function)
    return root


def _forward(ufunc: Ufunc) -> Function:
    return lambda self, other: ufunc.binary(self, other)


def _reflected(ufunc: Ufunc) -> Function:
    return lambda self, other: ufunc.binary(other, self)


def _in_place(ufunc: Ufunc) -> Function:
    return lambda self, other: ufunc.update(self, other)


def _unary(ufunc: Ufunc) -> Function:
    return lambda self: ufunc.unary(self)


def _scale(self: Scalar, other: Any) -> Any:
    """An integer scalar repeats a sequence, as an `int` does."""
    return NotImplemented if isinstance(other, list | tuple | str) else UFUNCS["multiply"].binary(self, other)


def _after_complex(name: str) -> Function:
    """NumPy's float64 is a Python float, so a Python complex on its left gives a Python complex."""
    python, ufunc = getattr(operator, name), UFUNCS[_ARITHMETIC[name]]

    def reflected(self: Scalar, other: Any) -> Any:
        if type(other) is complex and self.dtype == np.float64:
            return python(other, self.item())
        return _scale(self, other) if name == "mul" else ufunc.binary(other, self)

    return reflected


def _item(self: Any, *place: Any) -> Any:
    return (self if not place else self.ravel()[place] if len(place) == 1 else self[place]).tensor.item()


def _rows(self: Value) -> Iterator[Value]:
    return (indexing.get_item(self, row) for row in range(_length(self)))


def _length(self: Value) -> int:
    return len(self.storage)


def _one_or_many(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if len(arguments) == 1 else arguments or None


def _part(get: Function) -> property:
    return property(get, lambda self, value: indexing.assign(get(self), value))


def _equip() -> None:
    members: dict[str, Any] = {name: FUNCTIONS[name] for name in _METHODS.split()}
    members |= {
        f"__{name}__": _forward(UFUNCS[ufunc]) for name, ufunc in (_ARITHMETIC | _COMPARISONS).items()
    }
    members |= {f"__r{name}__": _reflected(UFUNCS[ufunc]) for name, ufunc in _ARITHMETIC.items()}
    members |= {f"__{name}__": _unary(UFUNCS[ufunc]) for name, ufunc in _UNARY.items()}
    members |= {
        "__getitem__": indexing.get_item,
        "__iter__": _rows,
        "__len__": _length,
        "__contains__": lambda self, value: bool((self == value).any()),
        "__divmod__": lambda self, other: (self // other, self % other),
        "__rdivmod__": lambda self, other: (other // self, other % self),
        "__bool__": lambda self: bool(self.tensor.item()),
        "__int__": lambda self: int(self.tensor.item()),
        "__float__": lambda self: float(self.tensor.item()),
        "__complex__": lambda self: complex(self.tensor.item()),
        "__index__": lambda self: operator.index(self.tensor.item()),
        "T": property(shapes.transpose),
        "mT": property(FUNCTIONS["matrix_transpose"]),
        "real": _part(shapes.real),
        "imag": _part(shapes.imag),
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
        "strides": property(shapes.strides),
        "flat": property(shapes.Flat),
        "item": _item,
        "tolist": lambda self: self.tensor.tolist(),
        "copy": lambda self, order="C": (
            self if isinstance(self, Scalar) else creation.array(self, order=order)
        ),
        "flatten": lambda self, order="C": creation.array(shapes.ravel(self, order)),
        "reshape": lambda self, *shape, order="C": shapes.reshape(self, _one_or_many(shape), order),
        "transpose": lambda self, *axes: shapes.transpose(self, _one_or_many(axes)),
        "view": lambda self, dtype=None: self.view_by(
            lambda x: x.view(x.dtype if dtype is None else to_torch(dtype))
        ),
        "fill": indexing.assign,
        "sort": lambda self, axis=-1, kind=None: indexing.assign(self, searching.sort(self, axis)),
        "conj": lambda self: UFUNCS["conjugate"].unary(self) if self.dtype.kind == "c" else self,
    }
    members["conjugate"] = members["conj"]
    for name, member in members.items():
        setattr(Value, name, member)

    mutable = {f"__i{name}__": _in_place(UFUNCS[ufunc]) for name, ufunc in _ARITHMETIC.items()}
    for name, member in (mutable | {"__setitem__": indexing.set_item}).items():
        for kind in (Array, Reversed, Snapshot):
            setattr(kind, name, member)

    for name, member in {
        "__mul__": _scale,
        **{f"__r{name}__": _after_complex(name) for name in ("add", "sub", "mul", "truediv", "pow")},
        "__hash__": lambda self: hash(self.tensor.item()),
        "__round__": lambda self, digits=None: round(self.item()) if digits is None else self.round(digits),
        "__trunc__": lambda self: math.trunc(self.item()),
        "__str__": lambda self: str(self.dtype.type(self.item())),
        "__format__": lambda self, form: format(self.dtype.type(self.item()), form),
    }.items():
        setattr(Scalar, name, member)


_equip()
NUMPY = _build()
