"""Calls into NumPy: those that become views or loops, and those that Numba's own version can take."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.numba import elementwise, indexing, reductions
from npbench.derive.numba.loops import allocate, tuple_of, type_name
from npbench.derive.numba.observe import VARIES, Fact

if TYPE_CHECKING:
    from npbench.derive.numba.translate import Translator

# Where NumPy's returns a view, so does Numba's.
_VIEWS = frozenset(
    "as_strided asarray ascontiguousarray atleast_1d atleast_2d atleast_3d broadcast_to flip fliplr flipud imag "
    "moveaxis real rot90 sliding_window_view swapaxes transpose view".split()
)
# Their results depend on the algorithm, which differs.
_UNSPECIFIED = ("np.partition", "np.argpartition")
_FILLS = {"empty": None, "zeros": "0", "ones": "1", "full": ""}


class _Call:
    """One call. Each `np_f` method translates `np.f`, and gives None or does not fit if Numba's should."""

    def __init__(self, translator: "Translator", node: ast.Call) -> None:
        self.translator = translator
        self.node = node
        self.name = ast.unparse(node.func)
        self.result = translator.fact(node)
        self.text = translator.text
        self.fact = translator.fact

    def constant(self, node: ast.expr | None, default: Any = None) -> Any:
        value = default if node is None else self.fact(node).constant
        if value is VARIES:
            raise self.translator.refusal(self.node, f"{self.name} needs the same axes in every call")
        return value

    def handler(self) -> Callable[..., str | None] | None:
        owner, _, method = self.name.rpartition(".")
        if self.name in reductions.UFUNCS:
            return self.reduction
        if elementwise.ufunc_named(owner):
            return getattr(self, f"ufunc_{method}", None)
        if owner == "np" and method.removesuffix("_like") in _FILLS:
            return self.filled_like if method.endswith("_like") else self.filled
        return getattr(self, f"np_{method}", None) if owner == "np" else None

    def translate(self) -> str:
        if self.name in _UNSPECIFIED:
            raise self.translator.refusal(self.node, f"the order that {self.name} leaves is unspecified")
        keywords = {keyword.arg or "": keyword.value for keyword in self.node.keywords}
        handler = self.handler()
        if handler and not any(isinstance(argument, ast.Starred) for argument in self.node.args):
            try:
                bound = inspect.signature(handler).bind(*self.node.args, **keywords)
            except TypeError:
                return self.native()
            return handler(*bound.args, **bound.kwargs) or self.native()
        return self.native()

    def native(self) -> str:
        """Numba's own function, with the result brought to NumPy's type and layout."""
        result, node = self.result, self.node
        if True in result.views and self.name.rpartition(".")[2] not in _VIEWS:
            raise self.translator.refusal(node, f"{self.name} returns a view, which Numba's may not")
        if any(keyword.arg in ("out", "where") for keyword in node.keywords):
            raise self.translator.refusal(node, f"{self.name} is not derived with out= or where= here")
        arguments = [self.text(argument) for argument in node.args]
        for keyword in node.keywords:
            is_type = keyword.arg == "dtype" and result.numeric
            arguments.append(
                f"{keyword.arg}={type_name(result.dtype) if is_type else self.text(keyword.value)}"
            )
        text = f"{self.name}({', '.join(arguments)})"
        if result.form != "array" or True in result.views:
            return self.translator.conform(text, result)
        if result.order != tuple(range(result.ndim)):
            return elementwise.copy_of(
                self.translator, text, replace(result, dense=(False,) * result.ndim), result
            )
        return f"np.ascontiguousarray(np.asarray({text}, {type_name(result.dtype)}))"

    # Reductions and products

    def reduction(
        self, a: ast.expr, axis: Any = None, *, dtype: Any = None, keepdims: Any = None
    ) -> str | None:
        ufunc = reductions.UFUNCS[self.name]
        if self.fact(a).form == "array":
            return reductions.reduce(self.translator, self.node, ufunc, a, self.constant(axis))
        if self.fact(a).form == "scalar":
            return self.translator.conform(self.text(a), self.result)
        if axis is None and self.result.form == "scalar":
            return self.translator.conform(f"{self.name}(np.array({self.text(a)}))", self.result)
        return None

    @property
    def ufunc(self) -> Any:
        return elementwise.ufunc_named(self.name.rpartition(".")[0])

    def ufunc_reduce(self, array: ast.expr, axis: Any = None, *, keepdims: Any = None) -> str | None:
        if self.fact(array).form != "array":
            return None
        return reductions.reduce(self.translator, self.node, self.ufunc, array, self.constant(axis, 0))

    def ufunc_outer(self, a: ast.expr, b: ast.expr, /) -> str:
        return reductions.outer(self.translator, self.node, self.ufunc)

    def ufunc_at(self, a: ast.expr, indices: ast.expr, b: ast.expr, /) -> str:
        return indexing.scatter(self.translator, a, indices, b, ufunc=self.ufunc)

    def np_matmul(self, a: ast.expr, b: ast.expr) -> str:
        return reductions.matmul(self.translator, self.node, a, b)

    def np_dot(self, a: ast.expr, b: ast.expr) -> str:
        if self.fact(b).ndim > 2:
            return reductions.tensordot(self.translator, self.node, a, b, (-1, -2))
        return self.np_matmul(a, b)

    def np_inner(self, a: ast.expr, b: ast.expr) -> str:
        return reductions.tensordot(self.translator, self.node, a, b, (-1, -1))

    def np_tensordot(self, a: ast.expr, b: ast.expr, axes: Any = None) -> str:
        return reductions.tensordot(self.translator, self.node, a, b, self.constant(axes, 2))

    def np_einsum(self, subscripts: ast.expr, *operands: ast.expr, optimize: Any = None) -> str:
        return reductions.einsum(self.translator, self.node, self.constant(subscripts), list(operands))

    # Views

    def permute(self, function: Callable[..., np.ndarray], a: ast.expr, *axes: Any) -> str | None:
        constants = [None if axis is None else self.fact(axis).constant for axis in axes]
        if VARIES in constants or self.fact(a).form != "array":
            return None
        ndim = self.fact(a).ndim
        order = function(np.broadcast_to(0, range(ndim)), *constants).shape
        return (
            self.text(a) if order == tuple(range(ndim)) else f"({self.text(a)}).transpose({tuple_of(order)})"
        )

    def np_transpose(self, a: ast.expr, axes: Any = None) -> str | None:
        return self.permute(np.transpose, a, axes)

    def np_swapaxes(self, a: ast.expr, axis1: ast.expr, axis2: ast.expr) -> str | None:
        return self.permute(np.swapaxes, a, axis1, axis2)

    def np_moveaxis(self, a: ast.expr, source: ast.expr, destination: ast.expr) -> str | None:
        return self.permute(np.moveaxis, a, source, destination)

    def np_expand_dims(self, a: ast.expr, axis: ast.expr) -> str:
        if self.fact(a).form == "scalar":
            return allocate(["1"] * self.result.ndim, self.result, self.text(a))
        shape = np.expand_dims(np.empty((0,) * self.fact(a).ndim), self.constant(axis)).shape
        return f"({self.text(a)})[{', '.join('None' if extent else ':' for extent in shape)}]"

    def np_squeeze(self, a: ast.expr, axis: Any = None) -> str:
        fact, given = self.fact(a), self.constant(axis)
        ones = [k for k, seen in enumerate(fact.extents) if seen == {1}]
        dropped = ones if given is None else [k % fact.ndim for k in np.atleast_1d(given)]
        return f"({self.text(a)})[{tuple_of(['0' if k in dropped else 'slice(None)' for k in range(fact.ndim)])}]"

    def np_ravel(self, a: ast.expr) -> str | None:
        if self.fact(a).form == "array" and not self.fact(a).contiguous:  # a view in the calls where it is
            return f"np.ascontiguousarray({self.text(a)}).reshape(-1)"
        return self.reshaped(a, "(-1,)")

    def np_reshape(self, a: ast.expr, shape: ast.expr) -> str | None:
        text = self.text(shape)
        return self.reshaped(a, text if self.fact(shape).form == "tuple" else f"({text},)")

    def reshaped(self, a: ast.expr, shape: str) -> str | None:
        """A view exactly where NumPy made one: a write must reach the same arrays."""
        source = self.fact(a)
        if source.form != "array" or self.result.form != "array":
            return None
        if source.contiguous:
            return f"_rt.dense({self.text(a)}).reshape({shape})"
        if len(self.result.views) > 1:
            raise self.translator.refusal(self.node, f"{self.name} gives a view in some calls only")
        if True not in self.result.views:
            return f"({self.text(a)}).copy().reshape({shape})"
        axes = range(self.result.ndim)
        lines = [
            f"known = abs({' * '.join(f'shape[{k}]' for k in axes)})",
            *(f"n{k} = np.int64(shape[{k}]) if shape[{k}] >= 0 else a.size // known" for k in axes),
            *(f"s{k} = _rt.offset(a, {' * '.join(['1', *(f'n{j}' for j in axes[k + 1 :])])})" for k in axes),
            f"if a.size and {' + '.join(f'(n{k} - 1) * s{k}' for k in axes)} != _rt.offset(a, a.size - 1):",
            '    raise ValueError("an array is not laid out as NumPy\'s was")',
            "return np.lib.stride_tricks.as_strided"
            f"(a, {tuple_of([f'n{k}' for k in axes])}, {tuple_of([f's{k}' for k in axes])})",
        ]
        return f"{self.translator.define('reshape', ['a', 'shape'], lines)}({self.text(a)}, {shape})"

    # New arrays

    def filled(
        self, shape: ast.expr, *rest: ast.expr, fill_value: Any = None, dtype: Any = None
    ) -> str | None:
        value = self.fill(rest, fill_value)
        if self.result.form != "array" or self.result.order != tuple(range(self.result.ndim)) or value == "":
            return None
        sizes = self.text(shape)
        return f"{self.name}({sizes}, {value + ', ' if value and self.name == 'np.full' else ''}" + (
            f"{type_name(self.result.dtype)})"
        )

    def filled_like(
        self, a: ast.expr, *rest: ast.expr, fill_value: Any = None, dtype: Any = None
    ) -> str | None:
        value = self.fill(rest, fill_value)
        if self.fact(a).form != "array" or value == "":
            return None
        lines = [
            "return "
            + allocate([f"a.shape[{k}]" for k in range(self.result.ndim)], self.result, value and "x")
        ]
        return f"{self.translator.define('like', ['a', 'x'], lines)}({self.text(a)}, {value})"

    def fill(self, rest: tuple[ast.expr, ...], fill_value: ast.expr | None) -> str | None:
        """The scalar that an array starts with; None if nothing, and empty if it is no scalar."""
        value = _FILLS[self.name[3:].removesuffix("_like")]
        if value != "":
            return value
        given = fill_value or rest[0]
        return self.text(given) if self.fact(given).form == "scalar" else ""

    def np_array(self, a: ast.expr, dtype: Any = None) -> str | None:
        source, result = self.fact(a), self.result
        if result.form == "scalar":
            return self.translator.conform(self.text(a), replace(result, boxed=False))
        if source.form == "array":
            if result.views == {True}:
                return self.text(a)
            return elementwise.copy_of(self.translator, self.text(a), source, result)
        if _holds_arrays(source):
            return f"_rt.pile({self.text(a)}, {type_name(result.dtype)})"
        return f"np.array({self.uniform(a)}, {type_name(result.dtype)})"

    def uniform(self, node: ast.expr) -> str:
        """Nested lists of numbers with all of them in the result's type, as Numba needs them."""
        if isinstance(node, ast.List | ast.Tuple) and node.elts:
            return tuple_of([self.uniform(item) for item in node.elts])
        text = self.text(node)
        return f"{type_name(self.result.dtype)}({text})" if self.fact(node).form == "scalar" else text

    np_asarray = np_copy = np_array

    def np_argsort(self, a: ast.expr, *, kind: Any = None) -> str:
        return f"np.argsort({self.text(a)}, kind='mergesort')"

    def np_size(self, a: ast.expr) -> str | None:
        return "1" if self.fact(a).form == "scalar" else None

    def np_shape(self, a: ast.expr) -> str | None:
        return "()" if self.fact(a).form == "scalar" else None


def _holds_arrays(fact: Fact) -> bool:
    return bool(fact.items) and fact.items[0].form == "array"


def translate(translator: "Translator", node: ast.Call) -> str:
    return _Call(translator, node).translate()
