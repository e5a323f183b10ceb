"""Reductions, scans and selection by a mask, as loops. Their operands have been prepared."""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.drafts import at, formula, uses
from npbench.derive.lowerings.loops.elements import (
    Writer,
    assignment,
    convert,
    number,
    on_dtype,
    operation,
    stretched,
    symbols_of,
)
from npbench.derive.lowerings.loops.nodes import Accumulate
from npbench.derive.lowerings.loops.products import FEW_ROWS, UNCACHED

_UFUNCS = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_UFUNCS |= {"any": "logical_or", "all": "logical_and", "argmax": "maximum", "argmin": "minimum"}
HINTS = {"sum": "total", "prod": "product", "max": "largest", "min": "smallest", "any": "found"}
HINTS |= {"all": "always", "argmax": "best_index", "argmin": "best_index"}


def neutral(ufunc: str, dtype: np.dtype[Any]) -> n.Expr:
    if ufunc not in ("maximum", "minimum"):
        return number(ufunc in ("multiply", "logical_and"), dtype)
    if dtype.kind in "iu":
        return number(np.iinfo(dtype).min if ufunc == "maximum" else np.iinfo(dtype).max, dtype)
    return number(-np.inf if ufunc == "maximum" else np.inf, dtype)


def reduce(writer: Writer, target: n.Var, node: n.Reduce, source: n.Expr) -> None:
    """Into a variable that the source does not read: a number, or an array that has been allocated."""
    if node.op not in ("sum", "prod", "any", "all") and source.dtype.kind == "c":
        raise writer.place.refusal(
            f"{node.op} of complex numbers is not derived; compare their parts or sizes"
        )
    index = writer.counters(source.shape)
    folded = [index[axis] for axis in node.axes]
    kept = [one for axis, one in enumerate(index) if axis not in node.axes]
    own = (
        [at(ZERO) if axis in node.axes else one for axis, one in enumerate(index)] if node.keepdims else kept
    )
    result = writer.element(target, own)
    with writer.block() as before:
        term = writer.element(source, index)
        if isinstance(term, n.Choose) and isinstance(
            term.yes, n.Index
        ):  # A conditional read rarely vectorises.
            term = dataclasses.replace(term, yes=writer.named(term.yes, "value"))
    if node.op.startswith("arg"):
        body = _search(writer, result, node.op, folded[0], before, term)
    else:
        term, ufunc = convert(term, node.dtype), on_dtype(_UFUNCS[node.op], node.dtype)
        folded = writer.in_memory_order(folded, (before, term))
        inner = _inside(writer, kept, folded, (before, term))
        kept = [one for one in kept if one not in inner]
        if inner:
            if _is_read_again(writer, kept, folded, inner, term):
                kept, inner = [], kept + inner
            step = [*before, assignment(result, operation(ufunc, result, term))]
            start = writer.anew(writer.nest(inner, [assignment(result, neutral(ufunc, node.dtype))]))
            in_parts = ufunc == "add" and len(folded) == 1 and writer.trips(kept) == 1
            in_parts = in_parts and writer.is_worth_parts(folded[0], inner)
            marks = {"ordered": writer.options.threads and not in_parts, "in_parts": in_parts}
            body = start + writer.nest(folded, writer.nest(inner, step, reduces=True), reduces=True, **marks)
        else:
            body = _total(writer, result, node.op, folded, before, term)
    writer.emit(*writer.nest(kept, body, reduces=True))


def _is_read_again(
    writer: Writer, outer: list[n.At], folded: list[n.At], inner: list[n.At], term: Any
) -> bool:
    """Whether each of a few outer steps would read the same large array from memory, as in `few_rows @ large`."""
    if writer.options.gpu or writer.trips(outer) > FEW_ROWS or writer.trips(folded + inner) < UNCACHED:
        return False
    wanted = {one.name for one in symbols_of(folded + inner)}
    every = wanted | {one.name for one in symbols_of(outer)}
    return any(uses(one) & every == wanted for one in elements(term))


def _inside(writer: Writer, kept: list[n.At], folded: list[n.At], code: Any) -> list[n.At]:
    """The axes of the result whose loops go inside the others, because memory runs along them."""
    if not folded:
        return []
    least = writer.spread(folded[-1], code)
    return writer.in_memory_order([one for one in kept if writer.spread(one, code) < least], code)


def _total(
    writer: Writer, result: n.Expr, op: str, folded: list[n.At], before: list[n.Stmt], term: n.Expr
) -> list[n.Stmt]:
    is_sum = op == "sum" and result.dtype.kind in "fc"
    # NumPy adds pairwise. One running float32 total would be far less accurate than that.
    dtype = np.promote_types(result.dtype, build.FLOAT) if is_sum else result.dtype
    direct = isinstance(result, n.Var) and result.dtype == dtype and not (is_sum and writer.options.own_sums)
    total = result if isinstance(result, n.Var) and direct else writer.temporary(HINTS[op], dtype)
    ufunc = on_dtype(_UFUNCS[op], dtype)
    step = (Accumulate if is_sum else n.Assign)(total, operation(ufunc, total, convert(term, dtype)))
    loops = writer.nest(folded, [*before, step], reduces=True)
    return [n.Assign(total, neutral(ufunc, dtype)), *loops, *([] if direct else [assignment(result, total)])]


def _search(
    writer: Writer, result: n.Expr, op: str, counter: n.At, before: list[n.Stmt], term: n.Expr
) -> list[n.Stmt]:
    """The first of the best, and the first NaN is better than any number."""
    dtype = term.dtype
    best, value = writer.temporary("best", dtype), writer.temporary("value", dtype)
    found = result if isinstance(result, n.Var) else writer.temporary(HINTS[op], build.INT)
    better = operation("greater" if op == "argmax" else "less", value, best)
    if dtype.kind == "f":
        first_nan = build.both(operation("not_equal", value, value), operation("equal", best, best))
        better = build.either(better, first_nan)
    step = [n.Assign(value, term), n.If(better, (n.Assign(best, value), n.Assign(found, counter.index)))]
    return [
        n.Assign(best, neutral(on_dtype(_UFUNCS[op], dtype), dtype)),
        n.Assign(found, build.const(0)),
        *writer.nest([counter], [*before, *step], ordered=True),
        *([] if found is result else [assignment(result, found)]),
    ]


def scan(writer: Writer, target: n.Var, node: n.Scan, source: n.Expr) -> None:
    index, ufunc = writer.counters(source.shape), on_dtype(node.op, node.dtype)
    along, outer, inner = index[node.axis], index[: node.axis], index[node.axis + 1 :]
    result = writer.element(target, index)
    with writer.block() as before:
        term = convert(writer.element(source, index), node.dtype)
    if inner:
        assert along.position is not None
        previous = writer.element(target, [*outer, at(along.position - 1), *inner])
        first, later = (
            tuple(writer.nest(inner, [*before, n.Store(result, value)]))
            for value in (term, operation(ufunc, previous, term))
        )
        start = []
        step: list[n.Stmt] = [n.If(operation("equal", along.index, build.const(0)), first, later)]
    else:
        total = writer.temporary("running", node.dtype)
        start = [n.Assign(total, neutral(ufunc, node.dtype))]
        step = [*before, n.Assign(total, operation(ufunc, total, term)), n.Store(result, total)]
    writer.emit(*writer.nest(outer, [*start, *writer.nest([along], step, ordered=True)]))


def select(writer: Writer, chosen: n.Compress, other: n.Expr, writes: bool) -> None:
    """Copy the chosen elements to `other`, or with `writes` from it."""
    index = writer.counters(chosen.array.shape)
    end = chosen.axis + chosen.mask.ndim
    outer, masked, inner = index[: chosen.axis], index[chosen.axis : end], index[end:]
    count = build.integer(writer.drafts.new("filled"), ZERO)
    assert count.type.value is not None
    with writer.block() as copy:
        spread = writer.element(chosen.array, index)
        packed = writer.element(other, stretched([*outer, at(count.type.value), *inner], other.shape))
        writer.emit(assignment(spread, packed) if writes else assignment(packed, spread))
    with writer.block() as step:
        advance = n.Assign(count, operation("add", count, build.const(1)))
        writer.emit(n.If(writer.element(chosen.mask, masked), (*writer.nest(inner, copy), advance)))
    writer.emit(*writer.nest(outer, [n.Assign(count, formula(0)), *writer.nest(masked, step, ordered=True)]))
