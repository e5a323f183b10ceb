"""NumPy's universal functions: NumPy resolves the types, once for each combination, and torch computes."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from npbench.derive.torch import indexing, reductions
from npbench.derive.torch.dtypes import (
    SIGNED_TWIN,
    TO_NUMPY,
    accumulator,
    bits,
    cast,
    ordered,
    promote,
    to_torch,
)
from npbench.derive.torch.values import (
    DEVICE,
    Array,
    Scalar,
    Value,
    apart,
    kind_of,
    operand_of,
    tensor_of,
    value_of,
    wrap,
)
from npbench.errors import Unsupported

Operation = Callable[..., torch.Tensor]

_SAME_NAME = """
    add subtract multiply divide floor_divide remainder fmod negative reciprocal square sqrt exp exp2 expm1
    log log2 log10 log1p logaddexp logaddexp2 sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh
    arccosh arctanh hypot floor ceil trunc copysign signbit nextafter heaviside deg2rad rad2deg gcd lcm
    maximum minimum fmax fmin isnan isinf isfinite less less_equal greater greater_equal not_equal
    logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor matmul
"""
_OPERATIONS: dict[str, Operation] = {name: getattr(torch, name) for name in _SAME_NAME.split()} | {
    "absolute": torch.abs,
    "cbrt": lambda x: x.abs().pow(1 / 3).copysign(x),
    "conjugate": lambda x: x.conj_physical() if x.is_complex() else x.clone(),
    "degrees": torch.rad2deg,
    "equal": torch.eq,
    "fabs": torch.abs,
    "float_power": torch.pow,
    "invert": torch.bitwise_not,
    "left_shift": torch.bitwise_left_shift,
    "positive": torch.clone,
    "power": torch.pow,
    "radians": torch.deg2rad,
    "right_shift": torch.bitwise_right_shift,
    "rint": torch.round,
    "sign": lambda x: torch.where(x.isnan(), x, x.sgn()),
}
_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
# These take a Python number on the right.
_TAKE_NUMBERS = {"add", "subtract", "multiply", "power", *_COMPARISONS}
_INTEGER_ARITHMETIC = {
    "add",
    "subtract",
    "multiply",
    "floor_divide",
    "remainder",
    "left_shift",
    "right_shift",
}
_INTEGER_ARITHMETIC |= {"bitwise_and", "bitwise_or", "bitwise_xor"}
# These give the same bits for signed and unsigned operands.
_MODULAR = {"add", "subtract", "multiply", "negative", "square", "power", "matmul", "positive", "left_shift"}
_MODULAR |= {"invert", "bitwise_and", "bitwise_or", "bitwise_xor"}

_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "add": reductions.total,
    "multiply": reductions.product,
    "maximum": reductions.largest,
    "minimum": reductions.smallest,
    "logical_and": reductions.every,
    "logical_or": reductions.some,
    "logaddexp": reductions.log_total,
}
_SCANS: dict[str, Callable[..., Any]] = {
    "add": reductions.cumsum,
    "multiply": reductions.cumprod,
    "maximum": lambda a, axis: wrap(tensor_of(a).cummax(axis).values),
    "minimum": lambda a, axis: wrap(tensor_of(a).cummin(axis).values),
    "logaddexp": lambda a, axis: wrap(tensor_of(a).logcumsumexp(axis)),
}
_SCATTERS = {"add": "sum", "subtract": "sum", "multiply": "prod", "maximum": "amax", "minimum": "amin"}


class Ufunc:
    """One of NumPy's universal functions, with its methods."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.numpy = getattr(np, name)
        self.operation = _OPERATIONS[name]
        self.takes_numbers = name in _TAKE_NUMBERS
        self.loop = functools.cache(self._resolve)
        self.direct = functools.cache(self._direct)

    def __call__(self, *operands: Any, out: Any = None, where: Any = True, dtype: Any = None) -> Any:
        if len(operands) > self.numpy.nin:
            *inputs, out = operands
            operands = tuple(inputs)
        if dtype is not None:
            operands = tuple(wrap(tensor_of(operand, to_torch(dtype))) for operand in operands)
        result = self.unary(*operands) if len(operands) == 1 else self.binary(*operands)
        if out is None:
            if where is not True:
                raise Unsupported("`where` without `out` leaves elements undefined")
            return result
        (out,) = out if isinstance(out, tuple) else (out,)
        if where is not True:
            kept = out.tensor
            result = Array(torch.where(tensor_of(where), cast(result.tensor, kept.dtype), kept))
        indexing.assign(out, result)
        return out

    def unary(self, operand: Any) -> Any:
        tensor = tensor_of(operand)
        operation, dtype, _ = self.loop(tensor.dtype)
        return wrap(operation(cast(tensor, dtype)))

    def binary(self, left: Any, right: Any) -> Any:
        """Most calls need no conversion, and on small tensors every step here shows in torch's time."""
        x, y = left, right
        left_kind: Any = type(left)
        right_kind: Any = type(right)
        if left_kind is Array or left_kind is Scalar:
            x = left.tensor
            left_kind = x.dtype
        if right_kind is Array or right_kind is Scalar:
            y = right.tensor
            right_kind = y.dtype
        if not self.direct(left_kind, right_kind, DEVICE.get()):
            return self._converting(left, right)
        result = self.operation(x, y)
        return Array(result) if result.ndim else Scalar(result)

    def _direct(self, left: Any, right: Any, device: str) -> bool:
        """Whether torch gives NumPy's answer for operands of these kinds as they are."""
        if left is right and left in TO_NUMPY:
            return self.loop(left, right)[:3] == (self.operation, left, right)
        tensor, number = (left, right) if left in TO_NUMPY else (right, left)
        if tensor is torch.int64 and number is int and left is tensor:
            return self.name in _INTEGER_ARITHMETIC
        if tensor not in (torch.float32, torch.float64) or number not in (int, float):
            return False
        if self.name == "divide":  # A GPU would multiply by the number's rounded inverse.
            return device == "cpu"
        return self.name in (_TAKE_NUMBERS if left is tensor else ("add", "subtract", "multiply"))

    def _converting(self, left: Any, right: Any) -> Any:
        left, right = operand_of(left), operand_of(right)
        if not (isinstance(left, Value) or isinstance(right, Value)):
            dtype = promote(kind_of(left), kind_of(right))
            left, right = Scalar(tensor_of(left, dtype)), Scalar(tensor_of(right, dtype))
        operation, left_type, right_type, _ = self.loop(kind_of(left), kind_of(right))
        if self.name in _COMPARISONS and not (_fits(left, left_type) and _fits(right, right_type)):
            return self.binary(*(Array(tensor_of(side, torch.float64)) for side in (left, right)))
        if not isinstance(left, Value) and self.name in ("add", "multiply"):
            left, right = right, left
        return wrap(operation(_argument(left, left_type), _argument(right, right_type, self.takes_numbers)))

    def update(self, target: Value, operand: Any) -> Value:
        """`target op= operand`, without a temporary where the types allow."""
        operand = operand_of(operand)
        if type(target) is Array and self.name != "matmul":
            tensor = target.tensor
            dtype = tensor.dtype
            if self.loop(dtype, kind_of(operand)) == (self.operation, dtype, dtype, dtype):
                other = _argument(operand, dtype, self.takes_numbers)
                self.operation(
                    tensor, apart(other, tensor) if isinstance(operand, Value) else other, out=tensor
                )
                return target
        return self(target, operand, out=target)

    def outer(self, left: Any, right: Any) -> Any:
        left, right = value_of(left), value_of(right)
        return self.binary(Array(left.tensor.reshape(left.shape + (1,) * right.ndim)), right)

    def reduce(self, array: Any, axis: Any = 0, **options: Any) -> Any:
        return self._method(_REDUCTIONS, "reduce")(array, axis, **options)

    def accumulate(self, array: Any, axis: int = 0, **options: Any) -> Any:
        return self._method(_SCANS, "accumulate")(array, axis, **options)

    def reduceat(self, array: Any, indices: Any, axis: int = 0) -> Any:
        how, rows, starts = (
            self._method(_SCATTERS, "reduceat"),
            tensor_of(array),
            tensor_of(indices, torch.int64),
        )
        if self.name == "subtract" or (starts.diff() < 0).any():
            raise Unsupported(f"np.{self.name}.reduceat in this form has no counterpart in torch")
        rows = cast(rows, accumulator(rows.dtype) if how in ("sum", "prod") else rows.dtype).movedim(axis, 0)
        places = torch.arange(int(starts[0]), len(rows), device=rows.device)
        owners = torch.searchsorted(starts.contiguous(), places, right=True) - 1
        owners = owners.reshape(-1, *[1] * (rows.ndim - 1)).expand(-1, *rows.shape[1:])
        # An empty segment keeps the element at its start, as in NumPy.
        return Array(
            rows[starts].scatter_reduce_(0, owners, rows[places], how, include_self=False).movedim(0, axis)
        )

    def at(self, array: Value, indices: Any, operand: Any) -> None:
        how, operand = self._method(_SCATTERS, "at"), operand_of(operand)
        if array.dtype.kind in "biu" and TO_NUMPY[promote(kind_of(operand))].kind not in "biu":
            raise Unsupported(f"np.{self.name}.at would round after each step")
        values = tensor_of(operand, array.storage.dtype)
        indexing.combine_at(array, indices, Array(-values if self.name == "subtract" else values), how)

    def _method(self, table: dict[str, Any], method: str) -> Any:
        if self.name not in table:
            raise Unsupported(f"np.{self.name}.{method} has no counterpart in torch")
        return table[self.name]

    def _resolve(self, *kinds: Any) -> tuple[Any, ...]:
        """The operation for operands of `kinds`, the types to give it and the type of its result."""
        given = tuple(TO_NUMPY.get(kind, kind) for kind in kinds)
        *inputs, result = map(to_torch, self.numpy.resolve_dtypes((*given, None)))
        if len(set(inputs)) > 1:
            raise Unsupported(f"torch cannot apply {self.name} to {' and '.join(map(str, given))}")
        if inputs[0] in SIGNED_TWIN:
            return (functools.partial(self._unsigned, result), *inputs, result)
        if self.name == "reciprocal" and TO_NUMPY[result].kind in "iu":
            raise Unsupported("torch has no reciprocal in integers")
        return (self.operation, *inputs, result)

    def _unsigned(self, result: torch.dtype, *tensors: torch.Tensor) -> torch.Tensor:
        """The operation on wide unsigned integers, by way of signed ones."""
        if self.name in _COMPARISONS:
            return self.operation(*map(ordered, tensors))
        if tensors[0].dtype is not torch.uint64:
            return self.operation(*(tensor.to(torch.int64) for tensor in tensors)).to(result)
        if self.name in _MODULAR:
            return self.operation(*map(bits, tensors)).view(result)
        if self.name not in _UINT64:
            raise Unsupported(f"torch has no {self.name} for uint64")
        return _UINT64[self.name](*map(bits, tensors)).view(result)


def _argument(operand: Any, dtype: torch.dtype, as_number: bool = False) -> Any:
    if isinstance(operand, Value):
        return cast(operand.tensor, dtype)
    number = operand.item() if isinstance(operand, np.generic) else operand
    if dtype in SIGNED_TWIN or type(number) is bool:
        return tensor_of(number, dtype)
    if dtype.is_floating_point:
        number = float(number)
    return number if as_number else torch.full((), number, dtype=dtype, device=DEVICE.get())


def _fits(operand: Any, dtype: torch.dtype) -> bool:
    """NumPy compares integers of any size exactly, where torch would wrap one around."""
    if type(operand) is not int or TO_NUMPY[dtype].kind not in "iu":
        return True
    limits = torch.iinfo(dtype)
    return limits.min <= operand <= limits.max


def _shift_right(x: torch.Tensor, count: torch.Tensor) -> torch.Tensor:
    """A shift of 64 bits that brings in zeros."""
    return torch.where(count == 0, x, ((x >> 1) & (2**63 - 1)) >> (count - 1))


def _below(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return (x ^ -(2**63)) < (y ^ -(2**63))


def _quotient(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Half of `x` is a valid signed number; doubling its quotient is at most one short."""
    estimate = torch.where(y < 0, 0, (((x >> 1) & (2**63 - 1)) // y) << 1)
    return estimate + ~_below(x - estimate * y, y)


# For uint64 operands held as int64.
_UINT64: dict[str, Operation] = {
    "right_shift": _shift_right,
    "floor_divide": _quotient,
    "remainder": lambda x, y: x - _quotient(x, y) * y,
    "maximum": lambda x, y: torch.where(_below(x, y), y, x),
    "minimum": lambda x, y: torch.where(_below(x, y), x, y),
}

_BY_NAME = {name: Ufunc(name) for name in _OPERATIONS}
#: By each of NumPy's names for them, such as `abs` and `absolute`.
UFUNCS = {
    name: _BY_NAME[value.__name__]
    for name, value in vars(np).items()
    if isinstance(value, np.ufunc) and value.__name__ in _BY_NAME
}
