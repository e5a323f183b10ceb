"""Products, and the factorisations that ONNX has no operator for."""

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from npbench.derive.onnx.graph import emit
from npbench.derive.onnx.library.arithmetic import clip, complex_of, conjugate, where
from npbench.derive.onnx.library.arranging import at_least_2d, diagonal, stack, triu
from npbench.derive.onnx.library.creation import eye
from npbench.derive.onnx.library.indexing import put
from npbench.derive.onnx.library.reductions import argmax, largest, mean, smallest, total
from npbench.derive.onnx.library.transcendental import sqrt
from npbench.derive.onnx.tensor import (
    Tensor,
    broadcast_shape,
    cast,
    common_type,
    concatenate,
    full,
    iota,
    iterate,
    lowers,
    moveaxis,
    ravel,
    reshape,
    strong,
    tensor,
    transpose,
    unsqueeze,
    widened,
)
from npbench.errors import Unsupported

_PANEL_WIDTH = 32
_MOST_PANELS = 32


@lowers(np.matmul)
def matmul(x1: Any, x2: Any) -> Tensor:
    dtype = common_type(tensor(x1), tensor(x2))
    a, b = widened(cast(x1, dtype)), widened(cast(x2, dtype))
    if dtype.kind == "c":
        return complex_of(a.real @ b.real - a.imag @ b.imag, a.real @ b.imag + a.imag @ b.real)
    if a.ndim == b.ndim == 1 and dtype.kind == "f":
        return cast(total(a * b), dtype)
    if b.ndim == 1 and a.ndim > 1:  # MatMul is many times faster with a column than with a vector.
        column = a @ unsqueeze(b, 1)
        return cast(reshape(column, column.dims[:-1]), dtype)
    if a.ndim == b.ndim == 2 and dtype.kind == "f" and (a.value.transposed or b.value.transposed):
        inputs = [x.value.transposed or x.value for x in (a, b)]
        flags = {f"trans{name}": int(bool(x.value.transposed)) for name, x in zip("AB", (a, b), strict=True)}
        return cast(Tensor(emit("Gemm", inputs, a.dtype, (a.shape[0], b.shape[1]), **flags)), dtype)
    shape = broadcast_shape(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + b.shape[1:][-1:]
    return cast(Tensor(emit("MatMul", [a.value, b.value], a.dtype, shape)), dtype)


@lowers(np.tensordot)
def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    left, right = (range(a.ndim - axes, a.ndim), range(axes)) if isinstance(axes, int) else axes
    left, right = normalize_axis_tuple(left, a.ndim), normalize_axis_tuple(right, b.ndim)
    free = a.ndim - len(left)
    a, b = moveaxis(a, left, range(free, a.ndim)), moveaxis(b, right, range(len(right)))
    rows, inner, columns = a.dims[:free], math.prod(a.dims[free:]), b.dims[len(right) :]
    product = reshape(a, (math.prod(rows), inner)) @ reshape(b, (inner, math.prod(columns)))
    return reshape(product, rows + columns)


@lowers(np.dot)
def dot(a: Any, b: Any) -> Tensor:
    x, y = strong(tensor(a)), strong(tensor(b))
    if not (x.ndim and y.ndim):
        return x * y
    return x @ y if y.ndim <= 2 else tensordot(x, y, (-1, -2))


lowers(np.inner)(lambda a, b: tensordot(a, b, (-1, -1)))
lowers(np.vdot)(lambda a, b: conjugate(ravel(a)) @ ravel(b))
lowers(np.outer)(lambda a, b: ravel(a)[:, None] * ravel(b))
lowers(np.trace)(lambda a, offset=0, axis1=0, axis2=1: total(diagonal(a, offset, axis1, axis2), -1))


@lowers(np.kron, memory="unordered")
def kron(a: Tensor, b: Tensor) -> Tensor:
    a, b = a[(None,) * (b.ndim - a.ndim)], b[(None,) * (a.ndim - b.ndim)]
    blocks = unsqueeze(a, list(range(1, 2 * a.ndim, 2))) * unsqueeze(b, list(range(0, 2 * a.ndim, 2)))
    return reshape(blocks, [n * m for n, m in zip(a.dims, b.dims, strict=True)])


@lowers(np.cross)
def cross(a: Any, b: Any) -> Tensor:
    (x, y, z), (u, v, w) = moveaxis(a, -1, 0), moveaxis(b, -1, 0)
    return stack([y * w - z * v, z * u - x * w, x * v - y * u], -1)


@lowers(np.einsum, memory="unordered")
def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Tensor:
    """Contract from left to right, each pair as one batched `MatMul`."""
    dtype = common_type(*(strong(tensor(x)) for x in operands))
    tensors = [cast(x, dtype) for x in operands]
    terms, result = _labels(subscripts, [x.ndim for x in tensors])
    x, labels = _keep(tensors[0], terms[0], "".join(terms[1:]) + result)
    for k in range(1, len(terms)):
        later = "".join(terms[k + 1 :]) + result
        x, labels = _contract(x, labels, *_keep(tensors[k], terms[k], labels + later), later)
    return transpose(x, [labels.index(label) for label in result])


def _labels(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """The operands' labels and the result's, with digits for the axes under `...`."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    hidden = [
        rank - len(term) + 3 if "..." in term else 0
        for term, rank in zip(given.split(","), ranks, strict=True)
    ]
    digits = "0123456789"[: max(hidden)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    terms = zip(given.split(","), hidden, strict=True)
    return [term.replace("...", digits[len(digits) - n :]) for term, n in terms], result.replace(
        "...", digits
    )


def _keep(x: Tensor, labels: str, needed: str) -> tuple[Tensor, str]:
    """Take the diagonals of repeated labels, and sum over those that nothing else needs."""
    while repeated := next((c for c in labels if labels.count(c) > 1), None):
        x = diagonal(x, 0, labels.index(repeated), labels.index(repeated, labels.index(repeated) + 1))
        labels = labels.replace(repeated, "", 2) + repeated
    summed = tuple(k for k, c in enumerate(labels) if c not in needed)
    return total(x, summed, x.dtype) if summed else x, "".join(c for c in labels if c in needed)


def _contract(a: Tensor, left: str, b: Tensor, right: str, needed: str) -> tuple[Tensor, str]:
    batch = [c for c in left if c in right and c in needed]
    inner = [c for c in left if c in right and c not in needed]
    rows, columns = [c for c in left if c not in right], [c for c in right if c not in left]

    def matrices(x: Tensor, labels: str, first: list[str], second: list[str]) -> Tensor:
        lengths = dict(zip(labels, x.dims, strict=True))
        groups = [[c] for c in batch] + [first, second]
        moved = transpose(x, [labels.index(c) for group in groups for c in group])
        return reshape(moved, [math.prod(lengths[c] for c in group) for group in groups])

    x, y = matrices(a, left, rows, inner), matrices(b, right, inner, columns)
    product = x @ y if inner else x * y
    dims = [a.dims[left.index(c)] for c in rows] + [b.dims[right.index(c)] for c in columns]
    return reshape(product, (*product.dims[:-2], *dims)), "".join(batch + rows + columns)


def _inexact(a: Any) -> Tensor:
    x = tensor(a)
    return x if x.dtype.kind in "fc" else cast(x, np.float64)


def _double(a: Any) -> Tensor:
    return cast(a, np.promote_types(tensor(a).dtype, np.float64))


@lowers(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    x = _inexact(x)
    of_vectors = isinstance(axis, int) or x.ndim == 1
    if ord is None or ord == "fro" or (of_vectors and ord == 2):
        return sqrt(total(x.real**2 + x.imag**2 if x.imaginary else x**2, axis, keepdims=keepdims))
    if not of_vectors or ord == 0:
        raise Unsupported(
            "of the matrix norms, only Frobenius's is translated, and of vectors' not the 0-norm"
        )
    if ord in (np.inf, -np.inf):
        return (largest if ord > 0 else smallest)(abs(x), axis, keepdims=keepdims)
    return total(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@lowers(np.cov)
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Tensor:
    groups = [_double(group) for group in (m, y) if group is not None]
    x = concatenate([at_least_2d(group) if rowvar or group.ndim == 1 else group.T for group in groups])
    x = x - mean(x, 1, keepdims=True)
    result = x @ conjugate(x).T / (x.dims[1] - (int(not bias) if ddof is None else ddof))
    return result[0, 0] if operator.index(x.dims[0]) == 1 else result


@lowers(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Tensor:
    c = cov(x, y, rowvar)
    spread = sqrt(diagonal(c))
    return clip(c / spread[:, None] / spread, -1, 1)


def _square(a: Any) -> Tensor:
    if tensor(a).ndim != 2:
        raise Unsupported("factorising a stack of matrices is not translated")
    return _double(a)


@lowers(np.linalg.cholesky)
def cholesky(a: Any) -> Tensor:
    """By panels, so that the loop over columns copies only a panel and the rest is `MatMul`."""
    rest = _square(a).T  # Only the lower triangle counts. Transposed, its columns are contiguous.
    n = rest.fixed_shape()[0]
    width = max(_PANEL_WIDTH, -(-n // _MOST_PANELS))
    panels = []
    for start in range(0, n, width):
        (panel,) = iterate(min(width, n - start), _finish_row, rest[:width])
        panels.append(concatenate([full((panel.dims[0], start), 0, panel.dtype), panel], 1))
        if start + width < n:
            rest = rest[width:, width:] - conjugate(panel[:, width:]).T @ panel[:, width:]
    return cast(triu(concatenate(panels)).T, _inexact(a).dtype)


def _finish_row(k: Tensor, panel: Tensor) -> list[Tensor]:
    row = panel[k] - where(iota(panel.dims[0]) < k, conjugate(panel[:, k]), 0) @ panel
    return [put(panel, k, row / sqrt(row[k].real))]


def _eliminate(system: Tensor) -> list[Tensor]:
    """Gauss-Jordan elimination with partial pivoting: the reduced system, and the determinant."""
    rows = iota(system.dims[0])

    def step(k: Tensor, x: Tensor, determinant: Tensor) -> list[Tensor]:
        column = x[:, k]
        best = argmax(where(rows >= k, abs(column), -1))
        pivot = column[best]
        scaled = x[best] / pivot
        x = put(x, best, x[k])
        x = put(x - x[:, k, None] * scaled, k, scaled)
        return [x, where(determinant.equals(0), 0, determinant * where(best.equals(k), pivot, -pivot))]

    return iterate(system.dims[0], step, system, cast(1, system.dtype))


@lowers(np.linalg.solve)
def solve(a: Any, b: Any) -> Tensor:
    matrix, right = _square(a), _inexact(b)
    system = concatenate([matrix, _square(right[:, None] if right.ndim == 1 else right)], 1)
    solution = _eliminate(system)[0][:, matrix.dims[0] :]
    return cast(reshape(solution, right.dims), common_type(_inexact(a), right))


lowers(np.linalg.inv)(lambda a: solve(a, eye(tensor(a).dims[0], dtype=_inexact(a).dtype)))
lowers(np.linalg.det)(lambda a: cast(_eliminate(_square(a))[1], _inexact(a).dtype))


@lowers(np.linalg.matrix_power, memory="unknown")
def matrix_power(a: Tensor, n: int) -> Tensor:
    if operator.index(n) < 1:
        raise Unsupported("only positive powers of a matrix are translated")
    if n == 1:
        return a
    root = matrix_power(a, n // 2)
    return root @ root @ a if n % 2 else root @ root
