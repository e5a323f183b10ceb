"""What derived code holds in place of NumPy's arrays and scalars: tensors that alias as they do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch

from npbench.derive.torch.dtypes import TO_NUMPY, bits, cast, promote, to_torch
from npbench.errors import Unsupported

#: Where new arrays go. `torch.set_default_device` would slow down every operation.
DEVICE = ContextVar("device", default="cpu")

NUMBERS = (bool, int, float, complex, np.number, np.bool_)
_DEFAULT_TYPES = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}


class Value:
    """A tensor with NumPy's behaviour. `methods` adds the operators and methods."""

    __slots__ = ()
    tensor: torch.Tensor

    # Makes NumPy's scalars leave an operation to us.
    __array_ufunc__ = None

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Unsupported("this would hand a tensor to NumPy")

    @property
    def storage(self) -> torch.Tensor:
        """A tensor of the same shape and type on the array's memory, which costs nothing to get."""
        return self.tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.storage.shape)

    @property
    def ndim(self) -> int:
        return self.storage.ndim

    @property
    def size(self) -> int:
        return self.storage.numel()

    @property
    def dtype(self) -> np.dtype:
        return TO_NUMPY[self.storage.dtype]

    def view_by(self, operation: Callable[[torch.Tensor], torch.Tensor]) -> "Value":
        """The view that `operation` takes of the tensor."""
        return Array(operation(self.tensor))

    @contextmanager
    def writing(self) -> Iterator[torch.Tensor]:
        """A tensor whose changes reach the array."""
        yield self.tensor

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Array(Value):
    __slots__ = ("tensor",)

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor


class Scalar(Value):
    """A tensor without axes that shares no memory and never changes, so `+=` rebinds."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor

    def view_by(self, operation: Callable[[torch.Tensor], torch.Tensor]) -> Value:
        return wrap(operation(self.tensor.clone()))


class Reversed(Value):
    """A view with negative strides, which torch lacks: a forward view, flipped at each read."""

    __slots__ = ("axes", "forward")

    def __init__(self, forward: torch.Tensor, axes: list[int]) -> None:
        self.forward = forward
        self.axes = axes

    @property
    def storage(self) -> torch.Tensor:
        return self.forward

    @property
    def tensor(self) -> torch.Tensor:
        return bits(self.forward).flip(self.axes).view(self.forward.dtype)

    def view_by(self, operation: Callable[[torch.Tensor], torch.Tensor]) -> Value:
        return Snapshot(operation(self.tensor), self.forward)

    @contextmanager
    def writing(self) -> Iterator[torch.Tensor]:
        tensor = self.tensor
        yield tensor
        self.forward.copy_(Reversed(tensor, self.axes).tensor)


class Snapshot(Value):
    """A copy where NumPy may have a view. It serves for as long as neither side is written to."""

    __slots__ = ("copied", "origin", "version")

    def __init__(self, copied: torch.Tensor, origin: torch.Tensor) -> None:
        self.copied = copied
        self.origin = origin
        self.version = origin._version

    @property
    def storage(self) -> torch.Tensor:
        return self.copied

    @property
    def tensor(self) -> torch.Tensor:
        if self.origin._version != self.version:
            raise Unsupported("a reshaped view of a reversed array is read after a write to that array")
        return self.copied

    def view_by(self, operation: Callable[[torch.Tensor], torch.Tensor]) -> Value:
        return Snapshot(operation(self.tensor), self.origin)

    def writing(self) -> NoReturn:
        raise Unsupported("torch cannot write through a reshaped view of a reversed array")


_OPERANDS = (Value, *NUMBERS)


def wrap(tensor: torch.Tensor) -> Any:
    """A newly computed tensor as NumPy would return it."""
    return Array(tensor) if tensor.ndim else Scalar(tensor)


def kind_of(operand: Any) -> Any:
    """What an operand brings to type promotion: a torch type, or the type of a Python number."""
    if type(operand) is Array or type(operand) is Scalar:
        return operand.tensor.dtype
    if isinstance(operand, Value):
        return operand.storage.dtype
    if type(operand) in (int, float, complex):
        return type(operand)
    return to_torch(type(operand))


def operand_of(value: Any) -> Any:
    """A number as it is, anything else as a `Value`."""
    return value if isinstance(value, _OPERANDS) else Array(tensor_of(value))


def value_of(value: Any) -> Any:
    return value if isinstance(value, Value) else wrap(tensor_of(value))


def tensor_of(value: Any, dtype: torch.dtype | None = None) -> torch.Tensor:
    """The tensor behind a `Value`, or a new one for a number or for nested sequences."""
    if isinstance(value, Value):
        return value.tensor if dtype is None else cast(value.tensor, dtype)
    if isinstance(value, NUMBERS):
        own = _DEFAULT_TYPES.get(type(value)) or to_torch(type(value))
        if type(value) is int and value >= 2**63:
            own = torch.uint64
        number = value.item() if isinstance(value, np.generic) else value
        return cast(torch.tensor(number, dtype=own, device=DEVICE.get()), dtype or own)
    if not isinstance(value, list | tuple | range):
        raise Unsupported(f"a {type(value).__name__} cannot become a tensor")
    types = set(map(type, value))
    if types <= _DEFAULT_TYPES.keys():
        own = promote(*(_DEFAULT_TYPES[kind] for kind in types or [float]))
        if own is torch.int64 and dtype is torch.uint64:
            own = dtype
        return cast(torch.tensor(value, dtype=own, device=DEVICE.get()), dtype or own)
    return torch.stack(common(*value) if dtype is None else [tensor_of(item, dtype) for item in value])


def common(*values: Any) -> list[torch.Tensor]:
    """Tensors of one type, with Python's numbers counting as arrays."""
    tensors = [tensor_of(value) for value in values]
    dtypes = {tensor.dtype for tensor in tensors}
    return tensors if len(dtypes) == 1 else [cast(tensor, promote(*dtypes)) for tensor in tensors]


def adapted(*values: Any) -> list[torch.Tensor]:
    """Tensors of one type, with Python's numbers adapting to the arrays."""
    operands = [operand_of(value) for value in values]
    dtype = promote(*map(kind_of, operands))
    return [tensor_of(operand, dtype) for operand in operands]


def apart(source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """`source`, or a copy if writing to `target` could change it: NumPy reads everything before it writes."""
    return source.clone() if source.untyped_storage() is target.untyped_storage() else source


def fresh(tensor: torch.Tensor) -> torch.Tensor:
    """A copy in row-major order."""
    return tensor.clone(memory_format=torch.contiguous_format)
