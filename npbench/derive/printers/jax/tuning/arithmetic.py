"""Single expressions in other words."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax.support import LONG_SUM
from npbench.derive.printers.jax.tuning.context import LOOPS, Context, replaced, surely_computed

_ORDERINGS = ("less", "less_equal", "greater", "greater_equal")
#: A product with at most so many rows, and at least so long sums, spends its time on packing the right operand.
_FEW_ROWS, _LONG_ROW = 16, 8192
_LARGE_MATRIX = 128  # on each axis
_SHORTEST_SHIFT = 64


def respell(function: n.Function, context: Context) -> n.Function:
    assignments = list(walk.find(function.body, n.Assign))
    counts = Counter(one.target.name for one in assignments) + Counter(one.name for one in function.params)
    values = {one.target.name: one.value for one in assignments if counts[one.target.name] == 1}

    def visit(node: Any, looping: bool) -> Any:
        looping = looping or isinstance(node, LOOPS)
        if isinstance(node, v.Update):
            return dataclasses.replace(node, value=visit(node.value, looping))
        node = walk.map_parts(node, lambda one: visit(one, looping))
        if isinstance(node, n.Matmul):
            return _laid_out(_scaling_less(node, context), values, context)
        return _half_power(node) or (looping and (_compared_squares(node) or _slice(node, context))) or node

    return visit(function, False)


def _scaling_less(product: n.Matmul, context: Context) -> n.Matmul:
    """`(alpha * A) @ x` as `A @ (alpha * x)`. `alpha * (A @ x)` would differ for an infinite `alpha`."""
    for side, other in (("left", "right"), ("right", "left")):
        scaled, small = getattr(product, side), getattr(product, other)
        if not (isinstance(scaled, n.Map) and scaled.op in ("multiply", "divide")):
            continue
        large = scaled.args[position := int(scaled.op == "multiply" and not scaled.args[0].ndim)]
        is_alike = large.dtype == scaled.dtype == small.dtype and large.dtype.kind == "f"
        if (
            is_alike
            and not scaled.args[1 - position].ndim
            and context.count(large) >= 4 * context.count(small)
        ):
            args = tuple(small if arg is large else arg for arg in scaled.args)
            sides: Any = {side: large, other: dataclasses.replace(scaled, args=args, type=small.type)}
            return dataclasses.replace(product, **sides)
    return product


def _laid_out(product: n.Matmul, values: dict[str, n.Expr], context: Context) -> n.Expr:
    """XLA has two routines for matrices. It takes the one that is mostly faster unless the left one is transposed."""

    def is_transposed(one: n.Expr) -> bool:
        if isinstance(one, n.Var):
            return one.name in values and is_transposed(values[one.name])
        if isinstance(one, n.Map):
            return any(arg.shape == one.shape and is_transposed(arg) for arg in one.args)
        return isinstance(one, n.Transpose)

    left, right = product.left, product.right
    if not (left.ndim == right.ndim == 2 and left.dtype == right.dtype and left.dtype.kind == "f"):
        return product
    rows, inner, columns = map(context.example.size, (*left.shape, right.shape[1]))
    if 1 < rows <= _FEW_ROWS and inner >= _LONG_ROW and columns >= _LARGE_MATRIX and not is_transposed(right):
        return x.Helper("_few_rows_times", (left, right), type=product.type)
    if min(rows, inner, columns) >= _LARGE_MATRIX and is_transposed(left):
        return dataclasses.replace(
            product, left=x.Helper("lax.optimization_barrier", (left,), type=left.type)
        )
    return product


def _half_power(node: Any) -> n.Expr | None:
    match node:
        case n.Map("power", (base, n.Const(-2.5 | -1.5 | -0.5 | 1.5 | 2.5, "") as exponent)):
            if base.ndim and base.dtype == node.dtype and base.dtype.kind == "f" and base.dtype.itemsize >= 4:
                return x.Helper("_half_power", (base, repr(float(exponent.value))), type=node.type)
    return None


def _compared_squares(node: Any) -> n.Expr | None:
    match node:
        case n.Map(op, (n.Map("absolute", (z,)) as size, limit), dtypes) if op in _ORDERINGS:
            if z.ndim and z.dtype.kind == "c" and not limit.ndim and dtypes[0] == size.dtype:
                return x.Helper("_compare_abs", (f"jnp.{op}", z, limit), type=node.type)
    return None


def _slice(node: Any, context: Context) -> n.Expr | None:
    """For the gather that lines up two padded vectors."""
    match node:
        case n.Gather(vector, (n.Map("add" | "subtract" as op, (n.Arange(length), shift)),)):
            is_long = 2 * context.count(node) >= context.count(vector) >= _SHORTEST_SHIFT
            if (
                vector.ndim == 1
                and is_long
                and shift.dtype == build.INT
                and not (shift.ndim or v.is_static(shift))
            ):
                start = shift if op == "add" else build.python("negative", shift)
                return x.Helper("_shifted", (vector, start, length), type=node.type)
    return None


def join_sums(function: n.Function, context: Context) -> n.Function:
    """Long sums under one mask in one statement, as in the mean of `x[mask]`, share a pass."""

    def mask_of(expr: n.Expr) -> n.Expr | None:
        # Not for float32, which needs the care that XLA takes over a single sum.
        match expr:
            case n.Reduce("sum", terms) if not expr.ndim and expr.dtype in (build.INT, build.FLOAT):
                mask = terms.args[0] if isinstance(terms, n.Map) and terms.op == "where" else terms
                is_whole = mask.ndim == terms.ndim and all(map(context.facts.same, mask.shape, terms.shape))
                if mask.dtype == build.BOOL and is_whole and context.count(terms) >= LONG_SUM:
                    return mask
        return None

    def joined(node: Any, values: Sequence[n.Expr]) -> tuple[list[n.Stmt], Any]:
        """What must come before `node`, which computes `values`, and what then takes its place."""
        masks = {one: mask for value in values for one in surely_computed(value) if (mask := mask_of(one))}
        sums: list[Any] = [one for one, mask in masks.items() if mask == next(iter(masks.values()))]
        if len(sums) < 2:
            return [], node
        totals = [
            context.variable(one, "count" if one.array.dtype == build.BOOL else "total") for one in sums
        ]
        for one, total in zip(sums, totals, strict=True):
            node = replaced(node, one, total)
        call: Any = x.Helper(
            "_sums", tuple(build.cast(one.array, one.dtype) for one in sums), type=sums[0].type
        )
        return [n.Call(tuple(totals), call)], node

    def rule(node: Any) -> list[n.Stmt] | None:
        before, node = joined(node, [node.value] if isinstance(node, n.Assign) else [])
        return [*before, node] if before else None

    last, results = joined(function.results, function.results)
    return dataclasses.replace(function, body=(*walk.rewrite(function.body, rule), *last), results=results)
