"""Which matrix products go to BLAS, and the others as sums of products."""

from collections.abc import Sequence

from npbench.derive.core import build, sizes, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import Example
from npbench.derive.core.sizes import ONE, Size
from npbench.derive.lowerings.loops.drafts import formula
from npbench.derive.lowerings.loops.layout import Layout

# Loops beat a call into BLAS for up to this many multiplications.
_MOST_IN_LOOPS = 512
# The BLAS repacks its operands, which does not pay for so few rows, or for sums of so few terms.
FEW_ROWS, _FEW_TERMS = 8, 4
# In elements: a row that fills a vector loop, and a matrix that the nearer caches do not hold.
LONG_ROW, UNCACHED = 256, 2**19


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


def has_few_terms(node: n.Matmul, example: Example) -> bool:
    return example.size(node.left.shape[-1]) <= _FEW_TERMS


def waits_for_memory(node: n.Matmul, function: n.Function, example: Example, layout: Layout) -> bool:
    """Whether threaded loops would move less than the BLAS does, which is all that counts for such a product."""
    left, right = node.left, node.right
    if left.ndim == right.ndim == 2:
        rows, terms, columns = map(example.size, (*left.shape, right.shape[1]))
        is_thin = has_few_terms(node, example) or (terms * columns >= 4 * UNCACHED and node.dtype.kind == "f")
        return is_thin and rows <= FEW_ROWS and columns >= LONG_ROW and layout.dense(right)
    matrix = _matrix(node)
    if matrix is None or node.dtype.kind != "f" or not layout.dense(matrix):
        return False
    if min(map(example.size, matrix.shape)) < LONG_ROW or example.count(matrix.shape) < UNCACHED:
        return False
    # A second sweep over the matrix may then share its loops.
    sweeps = [*map(_matrix, walk.find(function.body, n.Matmul))]
    sweeps += [one.target for one in walk.find(function.body, n.Store)]
    return sweeps.count(matrix) > 1


def _matrix(node: n.Matmul) -> n.Expr | None:
    """Of a product of a vector and a variable or its transpose."""
    vector, matrix = sorted((node.left, node.right), key=lambda side: side.ndim)
    matrix = matrix.array if isinstance(matrix, n.Transpose) else matrix
    return matrix if (vector.ndim, matrix.ndim) == (1, 2) and isinstance(matrix, n.Var) else None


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
