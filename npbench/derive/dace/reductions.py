"""Reductions and products. Large dense products and factorisations go to DaCe's library nodes."""

import functools
import math
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npbench.derive.dace.elementwise import apply, common_shape, formula
from npbench.derive.dace.functions import FUNCTIONS, axes_of, regroup, translates, transpose
from npbench.derive.dace.index import Index, Int, highest
from npbench.derive.dace.memlets import Buffer
from npbench.derive.dace.values import (
    BOOL,
    FLOAT64,
    Array,
    Layout,
    Position,
    allocate,
    as_array,
    broadcast,
    fill,
    fresh_layout,
    row,
    settle,
    size_of,
)
from npbench.derive.dace.writer import Writer
from npbench.errors import Unsupported

# Below this many multiplications a call to the BLAS costs more than the loops do.
_LIBRARY_WORK = 2048


def reduce(
    w: Writer, ufunc: np.ufunc, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
) -> Array:
    a = as_array(w, a)
    axes = axes_of(axis, a.ndim)
    result = ufunc.reduce(np.ones(1, a.dtype), dtype=dtype).dtype
    # NumPy sums pairwise; a running sum needs more digits to be as accurate.
    running = np.promote_types(result, FLOAT64) if ufunc is np.add and result.kind in "fc" else result
    total = allocate(w, [size for n, size in enumerate(a.shape) if n not in axes], running, "total")
    fill(w, total, as_array(w, _identity(ufunc, running)))
    index, loops = w.sweep(a.shape)
    kept = tuple(i for n, i in enumerate(index) if n not in axes)
    target, term = total.at(kept), a.copy(result).copy(running).at(index)
    if w.gpu and ufunc is np.add and running == FLOAT64:
        w.assign(target, term, loops, combine="a + b")
    else:
        # In the order of memory: the axes after the last reduced one are a map, which vectorises.
        inner = max((n + 1 for n, (counter, _) in enumerate(loops) if counter not in kept), default=0)
        with w.loops(loops[:inner]):
            w.assign(target, formula(ufunc, [running] * 2, running).format(target, term), loops[inner:])
    total = replace(total if running == result else total.copy(result), layout=fresh_layout([a]))
    return regroup(total, [1 if n in axes else size for n, size in enumerate(a.shape)]) if keepdims else total


def _identity(ufunc: np.ufunc, dtype: np.dtype) -> Any:
    if ufunc not in (np.maximum, np.minimum):
        if ufunc.identity is None:
            raise Unsupported(f"np.{ufunc.__name__}.reduce has no translation")
        return np.array(ufunc.identity).astype(dtype)[()]
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).min if ufunc is np.maximum else np.iinfo(dtype).max)
    return ufunc is np.minimum if dtype == BOOL else -math.inf if ufunc is np.maximum else math.inf


def _reducer(ufunc: np.ufunc, w: Writer, a: Any, axis: Any = None, **options: Any) -> Array:
    return reduce(w, ufunc, a, axis, **options)


for _names, _ufunc in {
    "sum": np.add,
    "prod": np.multiply,
    "max amax": np.maximum,
    "min amin": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
}.items():
    FUNCTIONS.update(dict.fromkeys(_names.split(), functools.partial(_reducer, _ufunc)))


def contract(w: Writer, operands: Sequence[Array], labels: Sequence[str], output: str) -> Array:
    """The sum of products that `np.einsum` describes, as loops."""
    sizes: dict[str, Int] = {}
    for operand, own in zip(operands, labels, strict=True):
        for label, size in zip(own, operand.shape, strict=True):
            sizes[label] = size if sizes.get(label, 1) == 1 else sizes[label]
    # The largest operand is read in the order of its memory.
    largest = sorted(range(len(labels)), key=lambda n: (-highest(size_of(operands[n].shape)), n))
    order = list(dict.fromkeys("".join(labels[n] for n in largest)))
    shape = [sizes[label] for label in order]

    def spread(operand: Array, own: str) -> Array:
        def source(index: Position) -> Position:
            pairs = zip(own, operand.shape, strict=True)
            return tuple(0 if size == 1 else index[order.index(label)] for label, size in pairs)

        return (operand if set(own) == set(order) else settle(w, operand)).view(shape, source, Layout.UNKNOWN)

    product = functools.reduce(
        functools.partial(apply, w, np.multiply),
        (spread(*pair) for pair in zip(operands, labels, strict=True)),
    )
    summed = tuple(n for n, label in enumerate(order) if label not in output)
    total = reduce(w, np.add, product, summed, product.dtype) if summed else product.copy()
    left = [label for label in order if label in output]
    return transpose(w, total, tuple(left.index(label) for label in output))


@translates()
def einsum(w: Writer, subscripts: str, *operands: Any, optimize: Any = False) -> Array:
    arrays = [as_array(w, operand) for operand in operands]
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    hidden = [a.ndim - len(term) + 3 if "..." in term else 0 for a, term in zip(arrays, terms, strict=True)]
    batch = string.digits[: max(hidden)]
    labels = [term.replace("...", batch[len(batch) - n :]) for term, n in zip(terms, hidden, strict=True)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    output = output.replace("...", batch)
    if len(arrays) == 2:
        result = _pairwise(w, arrays[0], arrays[1], *labels, output)
    else:
        result = contract(w, arrays, labels, output)
    if len(arrays) == 1 and set(output) == set(labels[0]) and result.shape and arrays[0].buffer is not None:
        result = settle(w, result)  # NumPy gives a view.
        w.aliases.link(arrays[0].buffer.name, result.buffer.name)
    return replace(result, layout=Layout.UNKNOWN)


def _pairwise(w: Writer, a: Array, b: Array, *labels: str) -> Array:
    """The contraction of two arrays, by the BLAS where it is a large product of matrices or vectors."""
    left, right, output = labels
    dtype = np.result_type(a.dtype, b.dtype)
    sizes = dict(zip(left + right, a.shape + b.shape, strict=True))
    plain = (
        dtype.kind in "fc"
        and not any(isinstance(size, Index) for size in a.shape + b.shape)
        and all(len(set(own)) == len(own) and set(own) <= set(rest) for own, rest in _with_others(*labels))
        and tuple(sizes[label] for label in left) == a.shape
    )
    batch = [label for label in left if label in right and label in output]
    inner = [label for label in left if label not in output]
    rows, columns = [c for c in left if c not in right], [c for c in right if c not in left]
    B, M, K, N = (size_of([sizes[label] for label in group]) for group in (batch, rows, inner, columns))
    if not plain or highest(M * K * N) < _LIBRARY_WORK or K == 1 or M == N == 1 or (B != 1 and 1 in (M, N)):
        return contract(w, [a, b], [left, right], output)

    first = transpose(w, a, tuple(left.index(label) for label in batch + rows + inner))
    second = transpose(w, b, tuple(right.index(label) for label in batch + inner + columns))
    operands: list[tuple[Array, Position]] = [(first, (B, M, K)), (second, (B, K, N))]
    if 1 in (M, N):  # A transposed matrix need not be copied: it can stand on the vector's other side.
        (matrix, _), (vector, _) = operands if N == 1 else operands[::-1]
        if matrix.ndim == 2 and _lies_whole(w, flipped := transpose(w, matrix)):
            operands = [(vector, (K,)), (flipped, flipped.shape)][:: 1 if N == 1 else -1]
    result = allocate(w, [size for size in (B, M, N) if size != 1], dtype, "product")
    assert result.buffer is not None
    w.library_call(result.buffer, "{} @ {}", *(_dense(w, array, shape, dtype) for array, shape in operands))
    order = batch + rows + columns
    return transpose(w, regroup(result, [sizes[c] for c in order]), tuple(order.index(c) for c in output))


def _with_others(left: str, right: str, output: str) -> list[tuple[str, str]]:
    return [(left, right + output), (right, left + output)]


def _lies_whole(w: Writer, a: Array) -> bool:
    """Whether `a` is all of its buffer in order, by whatever views it was reached."""
    if a.buffer is None or a.buffer.declared != tuple(size for size in a.shape if size != 1):
        return False
    index, loops = w.sweep(a.shape)
    return a.at(index) == f"{a.buffer.name}[{', '.join(str(counter) for counter, _ in loops)}]"


def _dense(w: Writer, a: Array, shape: Sequence[Int], dtype: np.dtype) -> Buffer:
    """A buffer that holds `a` under `shape`, less its axes of length 1."""
    shape = tuple(size for size in shape if size != 1)
    if not (a.dtype == dtype and _lies_whole(w, a) and a.buffer is not None and a.buffer.declared == shape):
        copy = allocate(w, shape, dtype)
        fill(w, regroup(copy, a.shape), a)
        a = copy
    assert a.buffer is not None
    return a.buffer


@translates()
def matmul(w: Writer, x1: Any, x2: Any) -> Array:
    a, b = as_array(w, x1), as_array(w, x2)
    batch = common_shape(w, [a.shape[:-2], b.shape[:-2]])
    labels = string.digits[: len(batch)]
    if a.ndim > 2 and b.ndim > 2:
        a, b = broadcast(a, batch + a.shape[-2:]), broadcast(b, batch + b.shape[-2:])
    left, right = labels * (a.ndim > 2) + "ik"[-a.ndim :], labels * (b.ndim > 2) + "kj"[: b.ndim]
    result = _pairwise(w, a, b, left, right, labels + "i" * (a.ndim > 1) + "j" * (b.ndim > 1))
    return replace(result, layout=fresh_layout([a, b]) if batch else Layout.CONTIGUOUS)


@translates()
def tensordot(w: Writer, a: Array, b: Array, axes: Any = 2) -> Array:
    if isinstance(axes, int):
        axes = (tuple(range(a.ndim - axes, a.ndim)), tuple(range(axes)))
    own, other = axes if isinstance(axes, tuple) else axes.items
    left, right = string.ascii_lowercase[: a.ndim], list(string.ascii_uppercase[: b.ndim])
    for first, second in zip(axes_of(own, a.ndim), axes_of(other, b.ndim), strict=True):
        right[second] = left[first]
    both = left + "".join(right)
    result = _pairwise(w, a, b, left, "".join(right), "".join(c for c in both if both.count(c) == 1))
    return replace(result, layout=Layout.CONTIGUOUS)


def _factorisation(name: str, w: Writer, *operands: Array) -> Array:
    dtype = np.result_type(*(a.dtype if a.dtype.kind in "fc" else FLOAT64 for a in operands))
    if operands[0].ndim != 2 or operands[-1].ndim > 2 or any(1 in a.extents for a in operands):
        raise Unsupported(f"DaCe has np.linalg.{name} for one matrix of at least two rows and columns")
    if w.gpu and name == "solve":  # DaCe tells cuSOLVER that there are as many right-hand sides as rows.
        return matmul(w, _factorisation("inv", w, operands[0]), operands[1])
    if operands[-1].ndim == 1:  # DaCe solves only for a matrix of right-hand sides.
        twice = transpose(w, broadcast(operands[-1], (2, *operands[-1].shape)))
        return row(transpose(w, _factorisation(name, w, operands[0], twice)), 0).copy()
    result = allocate(w, operands[-1].shape, dtype)
    assert result.buffer is not None
    call = f"np.linalg.{name}({', '.join(['{}'] * len(operands))})"
    w.library_call(result.buffer, call, *(_dense(w, a.copy(), a.shape, dtype) for a in operands))
    return result


FUNCTIONS.update({name: functools.partial(_factorisation, name) for name in ("inv", "solve", "cholesky")})
