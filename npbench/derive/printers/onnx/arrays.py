"""Expressions that make, index, update and reduce arrays."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.build import BOOL, INT
from npbench.derive.core.facts import Facts
from npbench.derive.lowerings.values.nodes import Update, is_static
from npbench.derive.printers.onnx.arithmetic import Arithmetic, Printed, with_kernels
from npbench.derive.printers.onnx.lengths import Sized
from npbench.derive.printers.python import call

_REDUCTIONS = {"": None, "add": '"add"', "multiply": '"mul"', "maximum": '"max"', "minimum": '"min"'}


def listed(items: Sequence[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


class Arrays(Arithmetic):
    def print_Var(self, node: n.Var) -> str:
        return call("tensor", node.name) if node.ndim and node.name in self.program.constants else node.name

    def print_Dim(self, node: n.Dim) -> str:
        return f"{node.name}.shape[{node.axis}]"

    print_Known, print_Length = print_Var, print_Dim

    def lengths(self, lengths: Sequence[n.Expr]) -> str:
        like = self.shaped_like(lengths)
        return f"{like.name}.shape" if like else listed([*map(self, lengths)])

    def print_Allocate(self, node: n.Allocate) -> str:
        fill = node.fill or build.const(0)
        plain = isinstance(fill, n.Const) and not fill.name
        value = self.number(np.asarray(fill.value).item()) if plain else self(fill)  # type: ignore[attr-defined]
        return call("full", self.lengths(node.lengths), value, self.dtype(node.dtype))

    def print_Arange(self, node: n.Arange) -> str:
        return call("arange", self(node.length))

    def print_Sized(self, node: Sized) -> str:
        return call(
            "sized", self(node.array), *("None" if one is None else self(one) for one in node.lengths)
        )

    def print_Transpose(self, node: n.Transpose) -> str:
        if node.ndim == 2:
            return f"{self.atom(node.array)}.T"
        return call("op.Transpose", self(node.array), perm=listed(node.axes))

    def print_Reshape(self, node: n.Reshape) -> str:
        return call("reshape", self.natural(node.array, node.dtype), self.lengths(node.lengths))

    def print_Broadcast(self, node: n.Broadcast) -> str:
        return call("expand", self.natural(node.array, node.dtype), self.lengths(node.lengths))

    # Indexing

    def print_Index(self, node: n.Index) -> str:
        self.carried.add("x[0]", on_tensors=True)
        array = call("tensor", self(node.array)) if is_static(node.array) else self.atom(node.array)
        return f"{array}[{self.subscript(node)}]"

    def subscript(self, node: n.Index | n.Gather | n.Compress) -> str:
        assert isinstance(node, n.Index)
        axes = iter(range(node.array.ndim))
        texts = [
            "None" if isinstance(item, n.NewAxis) else self.on_axis(item, node.array, next(axes))
            for item in node.items
        ]
        while len(texts) > 1 and texts[-1] == ":":
            texts.pop()
        return ", ".join(texts)

    def on_axis(self, item: n.At | n.Span, array: n.Expr, axis: int) -> str:
        if isinstance(item, n.At) or item.step is None or Facts().at_most(1, item.stride):
            return self.item(item)
        if item.start is None and is_static(item.step):
            return self.item(item)
        limits = ("None" if limit is None else self(limit) for limit in (item.start, item.stop, item.step))
        return call("span", f"{self.atom(array)}.shape[{axis}]", *limits)

    def print_Gather(self, node: n.Gather) -> str:
        if len(node.indices) > 1:
            return call("gather", self(node.array), listed([*map(self, node.indices)]), axis=node.axis)
        return call("op.Gather", self(node.array), self.typed(node.indices[0], INT), axis=node.axis or None)

    def print_Compress(self, node: n.Compress) -> str:
        return call("compress", self(node.array), self(node.mask), axis=node.axis or None)

    def print_Update(self, node: Update) -> str:
        part, array, value = node.part, self(node.part.array), self(node.value)
        if isinstance(part, n.Index):
            key = self.subscript(part)
            key = f"np.s_[{key}]" if ":" in key or "," in key else key
            return call("put", array, key, self.stretched(node.value, part, self(part)))
        if isinstance(part, n.Gather) and part.array.ndim == 1:
            places = self(part.indices[0])
        else:
            numbered = Printed(call("places_in", array), type=n.Type(INT, part.array.shape))
            places = self(dataclasses.replace(part, array=numbered))
        value = self.stretched(node.value, part, places)
        if node.combine == "subtract":
            negated = build.ufunc("negative", build.cast(Printed(value, type=node.value.type), node.dtype))
            return call("scatter", array, places, self(negated), '"add"')
        if node.combine not in _REDUCTIONS or (node.dtype.kind == "c" and node.combine not in ("", "add")):
            raise self.place.refusal(
                f"ONNX cannot scatter {node.dtype} values with `{node.combine}`; write a loop"
            )
        name = "scatter_extreme" if node.combine.endswith("imum") and node.dtype.kind == "f" else "scatter"
        return call(name, array, places, value, reduction=_REDUCTIONS[node.combine])

    def stretched(self, value: n.Expr, part: n.Expr, like: str) -> str:
        """A number, or else an array with the shape of `part`, which `like` has too."""
        pairs = zip(value.shape[::-1], part.shape[::-1], strict=False)
        if value.ndim and (value.ndim < part.ndim or any(own == 1 != other for own, other in pairs)):
            return call("expand", self(value), f"{self.atom(Printed(like, type=part.type))}.shape")
        return self(value)

    # Reductions

    def print_Reduce(self, node: n.Reduce) -> str:
        keep = 1 if node.keepdims else None
        if node.op in ("any", "all"):
            return call(f"{node.op}_of", self.typed(node.array, BOOL), listed(node.axes), keepdims=keep)
        if node.op == "sum" and (node.array.dtype, node.dtype) == (BOOL, INT):
            return call("count_true", self(node.array), listed(node.axes), keepdims=keep)
        if chosen := _chosen(node):
            return self(dataclasses.replace(node, array=chosen, axes=(0,)))
        dtype = node.array.dtype if node.op.startswith("arg") else node.dtype
        wide = with_kernels(dtype, ordered=False) if node.op in ("sum", "prod") else self.orderable(dtype)
        array = self.widened(node.array, dtype, wide)
        if node.op.startswith("arg"):
            find = f"op.Arg{node.op[3:].title()}"
            if dtype.kind == "f":
                return call("place_of_extreme", find, array, axis=node.axes[0], keepdims=keep)
            return call(find, array, axis=node.axes[0], keepdims=int(node.keepdims))
        operator, axes = f"op.Reduce{node.op.title()}", listed(node.axes)
        if node.op in ("max", "min") and dtype.kind == "f":
            text = call("extreme", operator, array, axes, keepdims=keep)
        elif name := _own_reduction(node):
            text = call(name, array, axes, keepdims=keep)
        else:
            text = call(operator, array, axes, keepdims=int(node.keepdims))
        return self.converted(text, wide, dtype)

    def widened(self, array: n.Expr, dtype: np.dtype, wide: np.dtype) -> str:
        return self.typed(array if np.can_cast(array.dtype, dtype) else build.cast(array, dtype), wide)

    def orderable(self, dtype: np.dtype) -> np.dtype:
        if dtype.kind == "c" or dtype == np.uint64:
            raise self.place.refusal(f"ONNX Runtime cannot order {dtype} values; convert them first")
        return with_kernels(dtype)

    def print_Scan(self, node: n.Scan) -> str:
        wide = (
            self.orderable(node.dtype)
            if node.op.endswith("imum")
            else with_kernels(node.dtype, ordered=False)
        )
        array = self.widened(node.array, node.dtype, wide)
        if node.op == "add":
            text = call("op.CumSum", array, f"np.int64({node.axis})")
        else:
            text = call("accumulate", f"op.{node.op[:3].title()}", array, axis=node.axis)
        return self.converted(text, wide, node.dtype)

    def print_Sort(self, node: n.Sort) -> str:
        wide = self.orderable(node.array.dtype)
        text = call("argsort" if node.indices else "sort", self.typed(node.array, wide), axis=node.axis)
        return text if node.indices else self.converted(text, wide, node.dtype)

    def print_Matmul(self, node: n.Matmul) -> str:
        wide, sides = with_kernels(node.dtype), (node.left, node.right)
        if wide.kind == "f" and node.left.ndim == node.right.ndim == 2 and n.Transpose in map(type, sides):
            flags = {
                f"trans{name}": 1 for name, one in zip("AB", sides, strict=True) if type(one) is n.Transpose
            }
            plain = (one.array if isinstance(one, n.Transpose) else one for one in sides)
            text = call("op.Gemm", *(self.typed(one, wide) for one in plain), **flags)
        elif not node.ndim and wide in (np.float32, np.complex64):
            text = call("float_sum", self.operator("*", *(self.typed(one, wide) for one in sides)), "[0]")
        else:
            real = np.finfo(wide).dtype if wide.kind == "c" else wide
            text = self.operator(
                "@", *(self.typed(one, wide if one.dtype.kind == "c" else real) for one in sides)
            )
        return self.converted(text, wide, node.dtype)


def _chosen(node: n.Reduce) -> n.Compress | None:
    """`x[mask]`, for the sum of `where(mask, x, 0)`. Where takes three passes, and Compress one."""
    if node.op != "sum" or node.ndim or not isinstance(node.array, n.Map) or node.array.op != "where":
        return None
    mask, array, other = node.array.args
    is_zero = isinstance(other, n.Const) and not other.name and other.value == 0
    if not (
        is_zero
        and array.ndim
        and mask.shape == array.shape
        and (mask.dtype, array.dtype) == (BOOL, node.dtype)
    ):
        return None
    return n.Compress(array, mask, 0, type=n.Type(array.dtype, array.shape[:1]))


def _own_reduction(node: n.Reduce) -> str:
    """The port's function for a sum or a product, where the operator alone is not exact enough."""
    if node.op == "prod":
        return "exact_product" * (node.dtype.kind != "f")
    if node.op == "sum" and node.dtype.kind in "fc":
        is_single = np.finfo(node.dtype).bits < 64
        return "float_sum" * (is_single and node.array.ndim - 1 in node.axes)
    return "exact_sum" * (node.op == "sum" and (node.array.dtype.itemsize > 2 or node.dtype.itemsize < 8))
