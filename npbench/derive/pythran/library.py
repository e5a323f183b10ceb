"""The NumPy functions that have a translation. Each method takes the arguments that it can honour."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npbench.derive.pythran import elementwise, indexing, reductions, support
from npbench.derive.pythran.trace import Type
from npbench.derive.pythran.values import (
    BOOLEAN,
    INTEGER,
    Module,
    Value,
    array,
    extents,
    shape_text,
    type_name,
)
from npbench.errors import Unsupported

_NONE = Value("None", Type("none"))
_ZERO, _ONE, _LAST = Value("0", INTEGER), Value("1", INTEGER), Value("-1", INTEGER)
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)


class Library:
    """`np_<name>` translates `np.<name>` and the method of that name. `result` is the type that NumPy gave."""

    def __init__(self, module: Module, result: Type) -> None:
        self.module = module
        self.result = result

    def made(self, text: str) -> Value:
        return Value(text, self.result)

    def ufunc(self, function: np.ufunc, *operands: Value) -> Value:
        return elementwise.apply(self.module, function, *operands)

    @property
    def dtype(self) -> str:
        return type_name(self.result.dtype)

    # New arrays

    def allocate(self, name: str, shape: Value, dtype: Value = _NONE) -> Value:
        if not self.result.ndim:
            raise Unsupported("an array without axes cannot be translated")
        return replace(self.made(f"np.{name}({shape_text(shape.sizes())}, {self.dtype})"), form="whole")

    def allocate_like(self, name: str, a: Value, dtype: Value = _NONE) -> Value:
        return self.made(f"np.{name}({_array(a).text}.shape, {self.dtype})")

    np_zeros = functools.partialmethod(allocate, "zeros")
    np_ones = functools.partialmethod(allocate, "ones")
    np_empty = functools.partialmethod(allocate, "empty")
    np_zeros_like = functools.partialmethod(allocate_like, "zeros")
    np_ones_like = functools.partialmethod(allocate_like, "ones")
    np_empty_like = functools.partialmethod(allocate_like, "empty")

    def np_full(self, shape: Value, fill_value: Value, dtype: Value = _NONE) -> Value:
        return self.made(f"np.full({shape_text(shape.sizes())}, {self.scalar(fill_value)}, {self.dtype})")

    def np_full_like(self, a: Value, fill_value: Value, dtype: Value = _NONE) -> Value:
        return self.made(f"np.full({_array(a).text}.shape, {self.scalar(fill_value)}, {self.dtype})")

    def scalar(self, value: Value) -> str:
        if value.ndim:
            raise Unsupported("a number is needed here")
        return value.cast(self.result.dtype).text

    def np_eye(self, N: Value, *, dtype: Value = _NONE) -> Value:
        body = f"r = np.zeros((n, n), {self.dtype})\nfor k in range(n):\n    r[k, k] = 1\nreturn r"
        return self.made(self.module.apply("eye", body, n=N.index()))

    np_identity = np_eye

    def np_arange(self, *bounds: Value, dtype: Value = _NONE) -> Value:
        start, stop, step = [*([_ZERO] if len(bounds) == 1 else []), *bounds, _ONE][:3]
        body = "count = max(0, int(np.ceil((stop - start) / step)))\n"
        body += f"r = np.empty(count, {self.dtype})\nfor k in range(count):\n    r[k] = start + k * step\nreturn r"
        return self.made(self.module.apply("arange", body, start=start.text, stop=stop.text, step=step.text))

    def np_linspace(self, start: Value, stop: Value, num: Value, *, dtype: Value = _NONE) -> Value:
        if self.result.ndim != 1 or self.result.dtype.kind != "f":
            raise Unsupported("np.linspace is translated for real numbers only")
        ends = (end.cast(_FLOAT64).text for end in (start, stop))
        points = array(self.module.call(support.linspace, *ends, num.index()), _FLOAT64, 1, "whole")
        return points.cast(self.result.dtype)

    def np_indices(self, dimensions: Value) -> Value:
        sizes = {f"n{axis}": size for axis, size in enumerate(dimensions.sizes())}
        counters = ", ".join(f"i{axis}" for axis in range(len(sizes)))
        lines = [f"r = np.empty(({len(sizes)}, {', '.join(sizes)}), {self.dtype})"]
        lines += [f"{'    ' * axis}for i{axis} in range(n{axis}):" for axis in range(len(sizes))]
        lines += [f"{'    ' * len(sizes)}r[{axis}, {counters}] = i{axis}" for axis in range(len(sizes))]
        return self.made(self.module.apply("indices", "\n".join([*lines, "return r"]), **sizes))

    def np_array(self, a: Value, dtype: Value = _NONE) -> Value:
        if a.type.kind == "scalar":
            return self.made(a.cast(self.result.dtype).text)
        if a.type.kind == "array":
            return self.module.copy(a.cast(self.result.dtype))
        text = a.text if a.items is None else f"[{', '.join(self.member(item) for item in a.items)}]"
        return self.made(f"np.array({text}, {self.dtype})")

    def member(self, item: Value) -> str:
        if item.items is not None:
            return f"[{', '.join(map(self.member, item.items))}]"
        return item.text if item.type.kind == "list" else item.cast(self.result.dtype).whole

    np_astype = np_copy = np_array

    def np_asarray(self, a: Value, dtype: Value = _NONE) -> Value:
        return a if a.type == self.result else self.np_array(a)

    def np_ascontiguousarray(self, a: Value, dtype: Value = _NONE) -> Value:
        return self.np_array(a)

    # Shapes

    def np_reshape(self, a: Value, *shape: Value) -> Value:
        sizes = shape_text([size for part in shape for size in part.sizes()])
        return Value(
            f"{_array(a).whole}.reshape({sizes})", self.result, "whole", a.live and a.form == "whole"
        )

    def np_ravel(self, a: Value) -> Value:
        return self.np_reshape(a, _LAST)

    def np_flatten(self, a: Value) -> Value:
        return self.np_ravel(self.module.copy(_array(a)))

    def np_expand_dims(self, a: Value, axis: Value) -> Value:
        before = [indexing.Slice()] * (axis.constant % (a.ndim + 1))
        return indexing.read(self.module, _array(a), [*before, None])

    def np_transpose(self, a: Value, *order: Value, axes: Value | None = None) -> Value:
        given = [item.constant for part in ([axes] if axes else order) for item in part.items or (part,)]
        return self.permuted(a, [axis % a.ndim for axis in given] or list(range(a.ndim))[::-1])

    def np_swapaxes(self, a: Value, axis1: Value, axis2: Value) -> Value:
        order = list(range(a.ndim))
        first, second = axis1.constant, axis2.constant
        order[first], order[second] = order[second], order[first]
        return self.permuted(a, order)

    def permuted(self, a: Value, order: list[int]) -> Value:
        if order == sorted(order):
            return a
        if a.ndim == 2:
            return a.transposes or Value(f"np.array({a.whole}.T)", a.type, "whole", transposes=a)
        return Value(f"np.transpose({a.whole}, {tuple(order)})", a.type)

    def np_flip(self, m: Value, axis: Value = _NONE) -> Value:
        axes = _axes(m, axis)
        return indexing.read(self.module, m, [indexing.Slice(step="-1" * (k in axes)) for k in range(m.ndim)])

    def np_roll(self, a: Value, shift: Value, axis: Value = _NONE) -> Value:
        along = _one_axis(a, axis)
        body = f"return np.roll(a, shift % max(1, a.shape[{along}]), {along})"
        return self.made(self.module.apply("roll", body, a=a.whole, shift=shift.index()))

    def np_repeat(self, a: Value, repeats: Value) -> Value:
        return self.made(f"np.repeat({_array(a).whole}, {repeats.index()})")

    def np_concatenate(self, arrays: Value, axis: Value = _ZERO) -> Value:
        return self.joined(_members(arrays), axis.constant % self.result.ndim)

    def np_hstack(self, tup: Value) -> Value:
        return self.joined(_members(tup), min(1, self.result.ndim - 1))

    def np_vstack(self, tup: Value) -> Value:
        rows = [x if x.ndim > 1 else self.np_expand_dims(x, _ZERO) for x in _members(tup)]
        return self.joined(rows, 0)

    def np_stack(self, arrays: Value, axis: Value = _ZERO) -> Value:
        along = axis.constant % self.result.ndim
        order = [*range(1, along + 1), 0, *range(along + 1, self.result.ndim)]
        return self.permuted(self.np_array(arrays), order)

    def joined(self, parts: Sequence[Value], axis: int) -> Value:
        names = [f"a{k}" for k in range(len(parts))]
        shape = extents("a0", range(self.result.ndim))
        shape[axis] = " + ".join(f"{name}.shape[{axis}]" for name in names)
        lines = [f"r = np.empty({shape_text(shape)}, {self.dtype})", "at = 0"]
        for name in names:
            lines += [
                f"r[{':, ' * axis}at:at + {name}.shape[{axis}]] = {name}",
                f"at += {name}.shape[{axis}]",
            ]
        arguments = {
            x: _array(part).cast(self.result.dtype).whole for x, part in zip(names, parts, strict=True)
        }
        return self.made(self.module.apply("join", "\n".join([*lines, "return r"]), **arguments))

    def triangle(self, keeps: str, m: Value, k: Value = _ZERO) -> Value:
        body = (
            "r = np.zeros(m.shape, m.dtype)\nfor i in range(m.shape[0]):\n    for j in range(m.shape[1]):\n"
        )
        body += f"        if j - i {keeps} k:\n            r[i, j] = m[i, j]\nreturn r"
        return self.made(self.module.apply("triangle", body, m=_array(m, 2).whole, k=k.index()))

    np_triu = functools.partialmethod(triangle, ">=")
    np_tril = functools.partialmethod(triangle, "<=")

    # Element by element

    def np_where(self, condition: Value, x: Value, y: Value) -> Value:
        if condition.ndim < self.result.ndim:  # Pythran takes the rank from it.
            missing = [None] * (self.result.ndim - condition.ndim)
            condition = indexing.read(self.module, _array(condition), missing)
        operands = condition.cast(BOOLEAN), x.cast(self.result.dtype), y.cast(self.result.dtype)
        return self.made(f"np.where({', '.join(operand.text for operand in operands)})")

    def np_clip(self, a: Value, a_min: Value = _NONE, a_max: Value = _NONE) -> Value:
        above = a if a_min.type.kind == "none" else self.ufunc(np.maximum, a, a_min)
        return self.np_array(above) if a_max.type.kind == "none" else self.ufunc(np.minimum, above, a_max)

    def np_real(self, val: Value) -> Value:
        return self.made(f"np.real({val.whole})") if val.dtype.kind == "c" else val

    def np_imag(self, val: Value) -> Value:
        return self.made(f"np.imag({val.whole})")

    def np_round(self, a: Value) -> Value:
        return self.ufunc(np.rint, a).cast(self.result.dtype)

    def np_diff(self, a: Value, *, axis: Value = _LAST) -> Value:
        before = ":, " * _one_axis(a, axis)
        later, earlier = (Value(f"a[{before}{part}]", a.type, "view") for part in ("1:", ":-1"))
        body = (
            f"return {self.ufunc(np.not_equal if a.dtype == BOOLEAN else np.subtract, later, earlier).whole}"
        )
        return self.made(self.module.apply("diff", body, a=a.whole))

    # Along axes

    def total(self, name: str, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        a = _array(a).cast(self.result.dtype)
        return reductions.reduce(self.module, name, a, _axes(a, axis), keepdims.constant)

    np_sum = functools.partialmethod(total, "sum")
    np_prod = functools.partialmethod(total, "prod")
    np_max = np_amax = functools.partialmethod(total, "max")
    np_min = np_amin = functools.partialmethod(total, "min")

    def position(self, largest: bool, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        return reductions.position(self.module, largest, _array(a), _axes(a, axis), keepdims.constant)

    np_argmax = functools.partialmethod(position, True)
    np_argmin = functools.partialmethod(position, False)

    def np_count_nonzero(self, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        ones = _array(a).cast(BOOLEAN).cast(_INT64)
        return reductions.reduce(self.module, "sum", ones, _axes(a, axis), keepdims.constant)

    def np_any(self, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        return self.ufunc(np.not_equal, self.np_count_nonzero(a, axis, keepdims=keepdims), _ZERO)

    def np_all(self, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        zeros = self.ufunc(np.logical_not, a)
        return self.ufunc(np.equal, self.np_count_nonzero(zeros, axis, keepdims=keepdims), _ZERO)

    def np_mean(self, a: Value, axis: Value = _NONE, *, keepdims: Value = _ZERO) -> Value:
        return reductions.mean(self.module, _floats(a), _axes(a, axis), keepdims.constant)

    def np_var(self, a: Value, axis: Value = _NONE, *, ddof: Value = _ZERO, keepdims: Value = _ZERO) -> Value:
        return reductions.variance(self.module, _floats(a), _axes(a, axis), keepdims.constant, ddof)

    def np_std(self, a: Value, axis: Value = _NONE, *, ddof: Value = _ZERO, keepdims: Value = _ZERO) -> Value:
        return self.ufunc(np.sqrt, self.np_var(a, axis, ddof=ddof, keepdims=keepdims))

    def np_linalg_norm(self, x: Value, *, axis: Value = _NONE, keepdims: Value = _ZERO) -> Value:
        squares = reductions.squared_size(self.module, _floats(x))
        total = reductions.reduce(self.module, "sum", squares, _axes(x, axis), keepdims.constant)
        return self.ufunc(np.sqrt, total)

    def running(self, name: str, a: Value, axis: Value = _NONE) -> Value:
        return self.made(f"np.{name}({a.cast(self.result.dtype).whole}, {_one_axis(a, axis)})")

    np_cumsum = functools.partialmethod(running, "cumsum")
    np_cumprod = functools.partialmethod(running, "cumprod")

    def np_sort(self, a: Value, axis: Value = _LAST) -> Value:
        return self.made(f"np.sort({a.whole}, {_one_axis(a, axis)})")

    # Products and counts

    def np_matmul(self, a: Value, b: Value) -> Value:
        return reductions.matmul(self.module, a, b)

    def np_dot(self, a: Value, b: Value) -> Value:
        if b.ndim > 2:
            raise Unsupported("np.dot with more than two axes on the right cannot be translated")
        return self.np_matmul(a, b) if a.ndim and b.ndim else self.ufunc(np.multiply, a, b)

    def np_outer(self, a: Value, b: Value) -> Value:
        column = array(f"{_array(a).whole}.reshape((-1, 1))", a.dtype, 2, "whole")
        return self.ufunc(np.multiply, column, array(f"{_array(b).whole}.reshape(-1)", b.dtype, 1, "whole"))

    def np_einsum(self, subscripts: Value, *operands: Value) -> Value:
        if len(operands) == 1 and self.result.ndim:
            raise Unsupported("np.einsum of one array may be a view, which cannot be translated")
        return reductions.einsum(self.module, subscripts.constant, operands, self.result.dtype)

    def np_trace(self, a: Value) -> Value:
        return self.made(self.module.call(support.trace, _array(a, 2).cast(self.result.dtype).whole))

    def np_cov(self, m: Value) -> Value:
        if self.result != Type("array", _FLOAT64, 2):
            raise Unsupported("np.cov is translated for real matrices only")
        rows = Value("m", self.result, "whole")
        body = f"d = np.asarray(m - {reductions.mean(self.module, rows, [1], True).text})\n"
        body += "return np.asarray(np.dot(d, d.T) / (m.shape[1] - 1.0))"
        return self.made(self.module.apply("cov", body, m=m.cast(_FLOAT64).whole))

    def np_bincount(self, x: Value, weights: Value = _NONE, minlength: Value = _ZERO) -> Value:
        totals = f"np.zeros(max(int(np.max(x)) + 1, least) if x.shape[0] else least, {self.dtype})"
        counted, given = self.counted(totals, "x", weights)
        return self.made(
            self.module.apply("bincount", f"return {counted}", x=x.whole, least=minlength.index(), **given)
        )

    def np_histogram(self, a: Value, bins: Value, *, weights: Value = _NONE) -> Value:
        if _array(a, 1).dtype != _FLOAT64 or (weights.ndim and weights.dtype != _FLOAT64):
            raise Unsupported("np.histogram is translated for float64 only")
        body = "low = np.min(x)\nhigh = np.max(x)\nif not low < high:\n"
        body += "    raise ValueError('np.histogram of equal samples cannot be translated')\n"
        body += f"edges = {self.module.call(support.linspace, 'low', 'high', 'bins + 1')}\n"
        totals = f"np.zeros(bins, {type_name(self.result.items[0].dtype)})"
        counted, given = self.counted(totals, self.module.call(support.bin_positions, "x", "edges"), weights)
        body += f"return {counted}, edges"
        return self.made(self.module.apply("histogram", body, x=a.whole, bins=bins.index(), **given))

    def counted(self, totals: str, positions: str, weights: Value) -> tuple[str, dict[str, str]]:
        """Text that adds up the weight of each element of `x`, and the argument that it needs."""
        if not weights.ndim:
            return self.module.call(
                support.count_into, totals, positions, "np.ones(x.shape[0], np.int64)"
            ), {}
        return self.module.call(support.count_into, totals, positions, "w"), {
            "w": weights.cast(_FLOAT64).whole
        }


def _array(value: Value, ndim: int | None = None) -> Value:
    if value.type.kind != "array" or ndim not in (None, value.ndim):
        raise Unsupported(f"an array{f' with {ndim} axes' if ndim else ''} is needed here")
    return value


def _floats(value: Value) -> Value:
    return value if _array(value).dtype.kind in "fc" else value.cast(_FLOAT64)


def _members(arrays: Value) -> Sequence[Value]:
    if arrays.items is None:
        raise Unsupported("the arrays to join must be written out as a tuple or a list")
    return arrays.items


def _axes(a: Value, axis: Value) -> list[int]:
    given = range(a.ndim) if axis.type.kind == "none" else axis.constant
    return sorted(k % _array(a).ndim for k in ([given] if isinstance(given, int) else given))


def _one_axis(a: Value, axis: Value) -> int:
    axes = _axes(_array(a), axis)
    if len(axes) != 1:
        raise Unsupported("this is translated along one axis only")
    return axes[0]
