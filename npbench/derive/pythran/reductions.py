"""Reductions and products. Pythran has no `keepdims`, no tuple of axes and no stacked products."""

import itertools
from collections.abc import Sequence

import numpy as np

from npbench.derive.pythran import elementwise, support
from npbench.derive.pythran.values import (
    INTEGER,
    Module,
    Value,
    array,
    extents,
    product,
    shape_text,
    type_name,
)
from npbench.errors import Unsupported


def reduce(module: Module, name: str, a: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """`np.<name>` over sorted `axes`, for `sum`, `prod`, `max` and `min`."""
    dtype = a.dtype
    if not axes:
        raise Unsupported("a reduction over no axis cannot be translated")
    if len(axes) == a.ndim:
        # One running sum in single precision loses digits that NumPy's pairwise sum keeps.
        wide = a.cast(np.dtype(np.float64)) if name == "sum" and a.dtype == np.float32 else a
        text = f"np.{name}({wide.text})"
        total = array(text, dtype, 0).cast(dtype, force=dtype.kind != "b")
        if not keepdims:
            return total
        return array(
            f"np.full({shape_text(['1'] * a.ndim)}, {total.text}, {type_name(dtype)})", dtype, a.ndim
        )
    # Neighbouring axes are merged, and each run of them is reduced as the middle of three axes.
    sizes, text = extents("a", range(a.ndim)), "a"
    for _, group in itertools.groupby(enumerate(axes), lambda pair: pair[1] - pair[0]):
        run = [axis for _, axis in group]
        start, stop = run[0], run[-1] + 1
        parts = [product(sizes[:start]), product(sizes[start:stop]), product(sizes[stop:])]
        if stop == a.ndim:
            body = f"r = np.empty(a.shape[0], {type_name(dtype)})\nfor k in range(a.shape[0]):\n"
            body += f"    r[k] = np.{name}(a[k])\nreturn r"
            text = module.apply(f"row_{name}", body, a=f"{text}.reshape({shape_text(parts[:2])})")
        elif start == 0:
            text = f"np.{name}({text}.reshape({shape_text(parts[1:])}), 0)"
        else:
            text = f"np.{name}({text}.reshape({shape_text(parts)}), 1)"
        sizes[start:stop] = ["1"] * len(run)
    shape = [size for axis, size in enumerate(sizes) if keepdims or axis not in axes]
    text = module.apply(name, f"return {text}.reshape({shape_text(shape)})", a=a.whole)
    return array(text, dtype, len(shape), "whole")


def position(module: Module, largest: bool, a: Value, axes: Sequence[int], keepdims: bool) -> Value:
    """`np.argmax` or `np.argmin`, over one axis or all."""
    sizes = extents("a", range(a.ndim))
    parts = [
        product(sizes[: axes[0]]),
        product([sizes[axis] for axis in axes]),
        product(sizes[axes[-1] + 1 :]),
    ]
    shape = ["1" if axis in axes else size for axis, size in enumerate(sizes) if keepdims or axis not in axes]
    found = module.call(support.first_extremes, f"a.reshape({shape_text(parts)})", str(largest))
    body = f"return {found}.reshape({shape_text(shape)})" if shape else f"return {found}[0, 0]"
    return array(module.apply("position", body, a=a.whole), np.dtype(np.int64), len(shape), "whole")


def mean(module: Module, a: Value, axes: Sequence[int], keepdims: bool, spare: Value | None = None) -> Value:
    """The sum of floats over their number, less `spare`."""
    inner = Value("a", a.type, "lazy" if len(axes) == a.ndim else "whole")
    count = Value(f"({product(extents('a', axes))})", INTEGER)
    arguments = {"a": a.text if len(axes) == a.ndim else a.whole}
    if spare is not None:
        count = elementwise.apply(module, np.subtract, count, Value("spare", spare.type))
        arguments["spare"] = spare.text
    result = elementwise.apply(module, np.divide, reduce(module, "sum", inner, axes, keepdims), count)
    return Value(module.apply("mean", f"return {result.whole}", **arguments), result.type, "whole")


def variance(module: Module, a: Value, axes: Sequence[int], keepdims: bool, ddof: Value) -> Value:
    inner = Value("a", a.type, "whole")
    deviation = elementwise.apply(module, np.subtract, inner, mean(module, inner, axes, len(axes) < a.ndim))
    result = mean(module, squared_size(module, deviation), axes, keepdims, Value("ddof", ddof.type))
    text = module.apply("variance", f"return {result.whole}", a=a.whole, ddof=ddof.text)
    return Value(text, result.type, "whole")


def squared_size(module: Module, a: Value) -> Value:
    return elementwise.apply(
        module, np.square, elementwise.apply(module, np.abs, a) if a.dtype.kind == "c" else a
    )


def matmul(module: Module, a: Value, b: Value) -> Value:
    dtype = np.result_type(a.numeric().dtype, b.numeric().dtype)
    if dtype.kind == "b" or not (a.ndim and b.ndim):
        raise Unsupported("this product cannot be translated")
    a, b = a.cast(dtype), b.cast(dtype)
    if a.ndim == b.ndim == 1:
        texts = [x.whole if x.form == "strided" else x.text for x in (a, b)]
        return array(f"np.dot({', '.join(texts)})", dtype, 0).cast(dtype, force=dtype.kind in "iu")
    if a.ndim <= 2 and b.ndim <= 2:
        texts = [
            f"{x.transposes.whole}.T" if x.transposes and dtype.kind in "fc" else x.whole for x in (a, b)
        ]
        return array(module.call(support.matrix_product, *texts), dtype, a.ndim + b.ndim - 2, "whole")
    *lead, inner = extents("a", range(a.ndim))
    if b.ndim <= 2:
        shape = lead + extents("b", range(1, b.ndim))
        body = "return " + module.call(support.matrix_product, f"a.reshape(({product(lead)}, {inner}))", "b")
    elif a.ndim == b.ndim:
        *stack, _, columns = extents("b", range(b.ndim))
        shape = [*lead, columns]
        differ = " or ".join(f"{x} != {y}" for x, y in zip(lead, stack, strict=False))
        body = f"if {differ}:\n    raise ValueError('a product that broadcasts cannot be translated')\n"
        left = f"a.reshape(({product(stack)}, {lead[-1]}, {inner}))"
        right = f"b.reshape(({product(stack)}, {inner}, {columns}))"
        body += f"return {module.call(support.stacked_product, left, right)}"
    else:
        raise Unsupported("a product that broadcasts cannot be translated")
    text = module.apply("matmul", f"{body}.reshape({shape_text(shape)})", a=a.whole, b=b.whole)
    return array(text, dtype, len(shape), "whole")


def einsum(module: Module, formula: str, operands: Sequence[Value], dtype: np.dtype) -> Value:
    """One nest of loops, which is how NumPy evaluates it too."""
    left, arrow, output = formula.replace(" ", "").partition("->")
    terms = left.split(",")
    if "." in formula or not all(terms) or dtype.kind == "b":
        raise Unsupported("this form of np.einsum cannot be translated")
    if not arrow:
        output = "".join(sorted(letter for letter in set(left) - {","} if left.count(letter) == 1))
    lines: list[str] = []
    sizes: dict[str, str] = {}
    for position, term in enumerate(terms):
        for letter, size in zip(term, extents(f"a{position}", range(len(term))), strict=True):
            if sizes.setdefault(letter, size) != size:
                lines += [
                    f"if {size} != {sizes[letter]}:",
                    "    raise ValueError('np.einsum broadcasts here')",
                ]
    lines.append(f"r0 = np.zeros({shape_text([sizes[x] for x in output] or ['1'])}, {type_name(dtype)})")
    order = [*output, *(letter for letter in sizes if letter not in output)]
    lines += [
        f"{'    ' * depth}for {letter} in range({sizes[letter]}):" for depth, letter in enumerate(order)
    ]
    factors = " * ".join(f"a{position}[{', '.join(term)}]" for position, term in enumerate(terms))
    lines.append(f"{'    ' * len(order)}r0[{', '.join(output) or 0}] += {factors}")
    lines.append("return r0" if output else "return r0[0]")
    arguments = {f"a{position}": operand.cast(dtype).whole for position, operand in enumerate(operands)}
    return array(module.apply("einsum", "\n".join(lines), **arguments), dtype, len(output), "whole")
