"""Immutable tensors with NumPy's meaning, and the few operations that all others are written in."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from npbench.derive.onnx import graph
from npbench.derive.onnx.graph import BOOL, INDEX, Dynamic, Shape, Value, constant, emit
from npbench.errors import Unsupported

#: How a NumPy function's result lies in memory: in a new array, laid out as the arguments are or in some other
#: order; in a view of the first argument; or in either, for all that can be told.
Memory = Literal["new", "unordered", "view", "unknown"]
_Function = TypeVar("_Function", bound=Callable[..., Any])

#: NumPy's functions, each with the function that does the same to tensors.
LOWERINGS: dict[Any, Callable[..., Any]] = {}
MEMORY: dict[Any, Memory] = {}

NUMBERS = (bool, int, float, complex, np.number, np.bool_)
_PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def lowers(*functions: Any, memory: Memory = "new") -> Callable[[_Function], _Function]:
    def register(lowering: _Function) -> _Function:
        for function in functions:
            LOWERINGS[function], MEMORY[function] = lowering, memory
        return lowering

    return register


def _operator(function: Any, reflected: bool = False) -> Callable[..., "Tensor"]:
    def method(*operands: Any) -> "Tensor":
        return LOWERINGS[function](*(operands[::-1] if reflected else operands))

    return method


@dataclass(frozen=True, eq=False)
class Tensor:
    """An array or scalar that the graph computes. ONNX has no complex type, so the parts are kept apart."""

    value: Value
    imaginary: Value | None = None
    #: Whether this is one of Python's own numbers, which take the precision of what they meet.
    weak: bool = False

    __array_ufunc__ = None
    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _operator(np.floor_divide, True)
    __mod__, __pow__, __matmul__ = _operator(np.remainder), _operator(np.power), _operator(np.matmul)
    __and__, __or__, __xor__ = _operator(np.bitwise_and), _operator(np.bitwise_or), _operator(np.bitwise_xor)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __neg__, __invert__, __abs__ = _operator(np.negative), _operator(np.invert), _operator(np.absolute)
    __getitem__ = _operator(operator.getitem)
    equals = _operator(np.equal)

    def __index__(self) -> int:
        raise Dynamic("this needs a number that is known before the graph runs")

    def __bool__(self) -> bool:
        return bool(self.__index__())

    def __iter__(self) -> Any:
        if self.shape[0] is None:
            raise Dynamic("this needs a length that is known before the graph runs")
        return (self[k] for k in range(self.shape[0]))

    @property
    def dtype(self) -> np.dtype:
        return self.value.dtype if self.imaginary is None else np.result_type(self.value.dtype, np.complex64)

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def parts(self) -> list[Value]:
        return [self.value] if self.imaginary is None else [self.value, self.imaginary]

    @property
    def real(self) -> "Tensor":
        return Tensor(self.value, weak=self.weak)

    @property
    def imag(self) -> "Tensor":
        return Tensor(self.imaginary or full(self.dims, 0, self.dtype).value, weak=self.weak)

    @property
    def T(self) -> "Tensor":
        return transpose(self)

    @property
    def known(self) -> Any:
        """The number, if this is a real scalar constant."""
        data = self.value.data
        return data.item() if data is not None and not self.ndim and self.imaginary is None else None

    @property
    def dims(self) -> tuple[Any, ...]:
        """The shape, with a scalar tensor for each length that is known only at run time."""
        return tuple(self._length(axis) if n is None else n for axis, n in enumerate(self.shape))

    @property
    def size(self) -> Any:
        return math.prod(self.dims)

    def _length(self, axis: int) -> "Tensor":
        shape = emit("Shape", [self.value], INDEX, (self.ndim,))
        length = emit("Gather", [shape, constant(axis)], INDEX, (), axis=0)
        length.bounds = (0, 2**40)
        return Tensor(length, weak=True)

    def fixed_shape(self) -> tuple[int, ...]:
        return tuple(operator.index(n) for n in self.dims)

    def move(self, op: str, shape: Shape, *inputs: Value | None, **attributes: Any) -> "Tensor":
        """Apply an operator that is linear in this tensor, and so treats both parts alike."""
        return of_parts(emit(op, [part, *inputs], part.dtype, shape, **attributes) for part in self.parts)


def of_parts(parts: Iterable[Value], weak: bool = False) -> Tensor:
    real, *imaginary = parts
    return Tensor(real, imaginary[0] if imaginary else None, weak)


def placeholder(dtype: np.dtype, shape: Shape, weak: bool = False) -> Tensor:
    """A tensor that no node computes yet: an input, or the output of a `Loop` or `If`."""
    part = real_type(dtype)
    return of_parts((Value(part, shape) for _ in range(2 if dtype.kind == "c" else 1)), weak)


def real_type(dtype: Any) -> np.dtype:
    dtype = np.dtype(dtype)
    if dtype.kind not in _PYTHON_TYPES or np.empty(0, dtype).real.itemsize > 8:
        raise Unsupported(f"ONNX has no type for {dtype}")
    return np.empty(0, dtype).real.dtype


def tensor(x: Any) -> Tensor:
    """A tensor from a number, a host array or a nested sequence."""
    if isinstance(x, Tensor):
        return x
    if isinstance(x, list | tuple) and not is_literal(x):
        return concatenate([unsqueeze(strong(tensor(item)), 0) for item in x])
    array = np.asarray(x)
    if array.dtype == object and isinstance(x, int):
        raise Unsupported(f"{x} does not fit in 64 bits")
    part = real_type(array.dtype)
    parts = [array.real, array.imag] if array.dtype.kind == "c" else [array]
    return of_parts((constant(data, part) for data in parts), type(x) in _PYTHON_TYPES.values())


def is_literal(x: Any) -> bool:
    return all(map(is_literal, x)) if isinstance(x, list | tuple) else not isinstance(x, Tensor)


def strong(x: Tensor) -> Tensor:
    return replace(x, weak=False)


def python_type(dtype: np.dtype) -> type:
    return _PYTHON_TYPES[dtype.kind]


def common_type(*tensors: Any) -> np.dtype:
    return np.result_type(*(python_type(x.dtype)() if x.weak else x.dtype for x in tensors))


def cast(x: Any, dtype: Any) -> Tensor:
    x, dtype = tensor(x), np.dtype(dtype)
    part = real_type(dtype)
    if x.dtype == dtype:
        return strong(x)
    if dtype.kind == "c":
        return Tensor(cast(x.real, part).value, cast(x.imag, part).value)
    if x.imaginary is not None:
        return cast(x.real, BOOL) | cast(x.imag, BOOL) if dtype == BOOL else cast(x.real, dtype)
    if x.known is not None:
        return Tensor(constant(x.known if x.weak else np.array(x.known, x.dtype).astype(dtype), dtype))
    return Tensor(emit("Cast", [x.value], dtype, x.shape, to=dtype))


def widened(x: Tensor) -> Tensor:
    """`x` in a type that every operator has a kernel for."""
    if x.dtype.kind in "fc":
        return cast(x, np.promote_types(x.dtype, np.float32))
    return x if x.dtype == np.int32 else cast(x, INDEX)


def guard(x: Any, failed: Tensor, cause: str) -> Tensor:
    """`x`, from a graph that stops with `cause` if the scalar `failed` is true: it then reads past the end."""
    x = tensor(x)
    checked = unsqueeze(x.real, 0).move("Gather", x.shape, cast(failed, INDEX).value, axis=0).value
    checked.failure = cause
    return replace(x, value=checked)


def as_dims(shape: Any) -> tuple[Any, ...]:
    single = isinstance(shape, NUMBERS) or (isinstance(shape, Tensor) and not shape.ndim)
    lengths = [tensor(n) for n in ([shape] if single else shape)]
    return tuple(n if n.known is None else operator.index(n.known) for n in lengths)


def static(dims: Sequence[Any]) -> Shape:
    return tuple(None if isinstance(n, Tensor) else int(n) for n in dims)


def vector(numbers: Sequence[Any]) -> Value:
    """Lengths, bounds or axes as an operator's input."""
    if is_literal(tuple(numbers)):
        return constant(numbers, INDEX)
    return concatenate([unsqueeze(cast(n, INDEX), 0) for n in numbers]).value


def broadcast_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result = []
    for lengths in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        fixed = set(lengths) - {1, None}
        if len(fixed) > 1:
            raise Unsupported(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(fixed.pop() if fixed else None if None in lengths else 1)
    return tuple(result)


def broadcast(*tensors: Tensor) -> list[Tensor]:
    widest = tensors[0]
    for other in tensors[1:]:
        widest = expand(widest, other.dims)
    return [widest, *(expand(other, widest.dims) for other in tensors[1:])]


@lowers(np.broadcast_to, memory="view")
def expand(array: Any, shape: Any) -> Tensor:
    x, dims = tensor(array), as_dims(shape)
    result = broadcast_shape(x.shape, static(dims))
    if result == x.shape and all(n == 1 or (n is not None and n == m) for n, m in _aligned(dims, result)):
        return x
    return x.move("Expand", result, vector(dims))


def _aligned(dims: Sequence[Any], shape: Shape) -> Iterable[tuple[int | None, int | None]]:
    return zip(static(dims)[::-1], shape[::-1], strict=False)


def full(shape: Any, fill: Any, dtype: Any) -> Tensor:
    dims, x = as_dims(shape), cast(fill, dtype)
    fills = [part.data.ravel() for part in x.parts if part.data is not None]
    if not dims or x.ndim or len(fills) < len(x.parts):
        return expand(x, dims)
    return of_parts(
        emit("ConstantOfShape", [vector(dims)], data.dtype, static(dims), value=data) for data in fills
    )


def iota(length: Any) -> Tensor:
    return Tensor(
        emit("Range", [constant(0), cast(length, INDEX).value, constant(1)], INDEX, static([length]))
    )


@lowers(np.reshape, memory="view")
def reshape(a: Any, shape: Any) -> Tensor:
    x, dims = tensor(a), list(as_dims(shape))
    if -1 in static(dims):
        free = static(dims).index(-1)
        dims[free] = x.size // math.prod(dims[:free] + dims[free + 1 :])
    if None not in x.shape and x.shape == static(dims):
        return strong(x)
    return x.move("Reshape", static(dims), vector(dims), allowzero=1)


@lowers(np.ravel, memory="view")
def ravel(a: Any) -> Tensor:
    x = tensor(a)
    return x if x.ndim == 1 else reshape(x, [x.size])


@lowers(np.expand_dims, memory="view")
def unsqueeze(a: Any, axis: Any) -> Tensor:
    x = tensor(a)
    axes = axis if isinstance(axis, list | tuple) else [axis]
    axes = sorted(normalize_axis_tuple(axes, x.ndim + len(axes)))
    shape = list(x.shape)
    for position in axes:
        shape.insert(position, 1)
    return x.move("Unsqueeze", tuple(shape), vector(axes)) if axes else x


@lowers(np.transpose, memory="view")
def transpose(a: Any, axes: Any = None) -> Tensor:
    x = tensor(a)
    order = list(range(x.ndim))[::-1] if axes is None else list(normalize_axis_tuple(axes, x.ndim))
    if order == sorted(order):
        return x
    result = x.move("Transpose", tuple(x.shape[axis] for axis in order), perm=order)
    if x.ndim == 2:
        result.value.transposed = x.value
    return result


@lowers(np.moveaxis, memory="view")
def moveaxis(a: Any, source: Any, destination: Any) -> Tensor:
    x = tensor(a)
    sources, destinations = normalize_axis_tuple(source, x.ndim), normalize_axis_tuple(destination, x.ndim)
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return transpose(x, order)


@lowers(np.concatenate)
def concatenate(arrays: Any, axis: int | None = 0) -> Tensor:
    if isinstance(arrays, Tensor) and axis is not None:
        count, *dims = arrays.dims
        dims[axis] = count * dims[axis]
        return reshape(moveaxis(arrays, 0, normalize_axis_index(axis, len(dims))), dims)
    pieces = [ravel(x) if axis is None else strong(tensor(x)) for x in arrays]
    dtype, axis = common_type(*pieces), normalize_axis_index(axis or 0, pieces[0].ndim)
    pieces = [cast(x, dtype) for x in [x for x in pieces if x.shape[axis] != 0] or pieces[:1]]
    if len(pieces) == 1:
        return pieces[0]
    columns: list[Any] = list(zip(*(x.shape for x in pieces), strict=True))
    shape = [next((n for n in lengths if n is not None), None) for lengths in columns]
    shape[axis] = None if None in columns[axis] else sum(columns[axis])
    groups = zip(*(x.parts for x in pieces), strict=True)
    return of_parts(emit("Concat", parts, parts[0].dtype, tuple(shape), axis=axis) for parts in groups)


def iterate(trips: Any, step: Callable[..., Sequence[Tensor]], *initial: Tensor) -> list[Tensor]:
    """A `Loop` of `state = step(k, *state)`, in which the state keeps its types and shapes."""
    body, count = graph.loop_body(), cast(trips, INDEX).value
    body.inputs[0].bounds = (0, count.bounds[1] - 1) if count.bounds else None
    starts = [placeholder(x.dtype, x.shape) for x in initial]
    with graph.inside(body):
        ends = step(Tensor(body.inputs[0], weak=True), *starts)
    before, first, last = ([part for x in state for part in x.parts] for state in (initial, starts, ends))
    carried = list(zip(before, first, last, strict=True))
    results = iter(graph.close_loop(body, count, (constant(True), body.inputs[1]), carried))
    return [of_parts([next(results) for _ in x.parts]) for x in initial]
