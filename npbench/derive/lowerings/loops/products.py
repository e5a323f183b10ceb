"""Which matrix products go to BLAS, and the others as sums of products."""

from collections.abc import Sequence

from npbench.derive.core import build, sizes
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example
from npbench.derive.core.sizes import ONE, Size
from npbench.derive.lowerings.loops.drafts import formula
from npbench.derive.lowerings.loops.layout import Layout

# Loops beat a call into BLAS for up to this many multiplications.
_MOST_IN_LOOPS = 512


def suits_blas(node: n.Matmul, example: Example, layout: Layout) -> bool:
    left, right = node.left, node.right
    if node.dtype.kind not in "fc" or not node.ndim:
        return False
    rows = example.count(left.shape[:-1] if right.ndim <= 2 else left.shape[-2:-1])
    columns = example.count(right.shape[-1:]) if right.ndim > 1 else 1
    if rows * columns * example.count(left.shape[-1:]) <= _MOST_IN_LOOPS:
        return False
    if rows > 1 and columns > 1:
        return True
    # To make the matrix ready would cost as much as its product with a vector.
    matrix = left if columns == 1 else right
    lying = matrix.array if isinstance(matrix, n.Transpose) and matrix.ndim == 2 else matrix
    computed = isinstance(lying, n.Map | n.Gather) or (isinstance(lying, n.VIEWS) and not layout.dense(lying))
    return rows * columns > 1 and right.ndim <= 2 and matrix.dtype == node.dtype and not computed


def as_sum(node: n.Matmul) -> n.Reduce:
    left, right = node.left, node.right
    if right.ndim > 1:
        right = _widened(right, right.ndim - 2) if left.ndim > 1 else right
        left = _widened(left, left.ndim)
    shape = build.broadcast_shape(left.shape, right.shape)
    both, some = ("logical_and", "any") if node.dtype == build.BOOL else ("multiply", "sum")
    terms = n.Map(both, (left, right), (node.dtype,) * 2, type=n.Type(node.dtype, shape))
    return n.Reduce(some, terms, (len(shape) - 1 - (right.ndim > 1),), type=node.type)


def as_one_product(node: n.Matmul) -> n.Expr:
    """For a stack on the left, and a matrix or a vector on the right."""
    rows = sizes.product(node.left.shape[:-1])
    left = reshaped(node.left, (rows, node.left.shape[-1]))
    product = n.Matmul(left, node.right, type=n.Type(node.dtype, (rows, *node.right.shape[1:])))
    return reshaped(product, node.shape)


def reshaped(array: n.Expr, shape: Sequence[Size]) -> n.Expr:
    array = array.array if isinstance(array, n.Reshape) else array
    if tuple(shape) == array.shape:
        return array
    return n.Reshape(array, tuple(map(formula, shape)), type=n.Type(array.dtype, tuple(shape)))


def _widened(array: n.Expr, axis: int) -> n.Expr:
    items: list[n.Item] = [n.Span()] * array.ndim
    items.insert(axis, n.NewAxis())
    return n.Index(
        array, tuple(items), type=n.Type(array.dtype, (*array.shape[:axis], ONE, *array.shape[axis:]))
    )
