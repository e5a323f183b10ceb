"""Sums of products of floats, in forms that become a matrix product when an operand gets another axis."""

import string

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.printers.jax.tuning.context import Context

_ZERO = build.const(0.0)
_MOST_TERMS = 2048


def keeps_digits(expr: n.Expr, context: Context) -> bool:
    """`np.sum` adds in pairs, which a product does not. That shows in a long sum of narrow floats."""
    if not isinstance(expr, n.Reduce) or expr.dtype == build.FLOAT:
        return True
    return expr.dtype.itemsize == 4 and context.count(expr.array) <= _MOST_TERMS * context.count(expr)


def vector_dot(expr: n.Expr) -> tuple[n.Expr, n.Expr] | None:
    """The two vectors, if this is their dot product."""
    match expr:
        case n.Reduce("sum", n.Map("where", (mask, n.Map("multiply", (left, right)), n.Const(0)))):
            if _are_vectors(expr, left, right) and mask.ndim == 1 and left.shape != (1,):
                # Both are masked, since zero times what the padding holds may be NaN.
                return build.ufunc("where", mask, left, _ZERO), build.ufunc("where", mask, right, _ZERO)
        case (
            n.Matmul(left, right)
            | n.Library("dot", ((_, left), (_, right)))
            | n.Reduce("sum", n.Map("multiply", (left, right)))
        ):
            if _are_vectors(expr, left, right):
                return left, right
    return None


def _are_vectors(dot: n.Expr, *sides: n.Expr) -> bool:
    is_number = dot.dtype.kind == "f" and not dot.ndim
    return is_number and all(
        one.ndim == 1 and one.dtype == dot.dtype and (one.shape == (1,)) == (sides[0].shape == (1,))
        for one in sides
    )


def as_product(expr: n.Expr) -> tuple[n.Expr, n.Expr, n.Expr] | None:
    """The product and its two operands. A product of two matrices is left alone, as it is fast already."""
    if sides := vector_dot(expr):
        return n.Matmul(*sides, type=expr.type), *sides
    if expr.dtype.kind != "f":
        return None
    match expr:
        case n.Matmul(left, right) | n.Library("dot", ((_, left), (_, right))):
            if {left.ndim, right.ndim} == {1, 2}:
                return expr, left, right
        case n.Reduce("sum", n.Map("multiply", (left, right)) as terms, axes, False):
            if left.ndim and right.ndim and left.dtype == right.dtype == expr.dtype:
                return _einsum(left, right, terms, axes, expr.type), left, right
    return None


def _einsum(left: n.Expr, right: n.Expr, terms: n.Expr, axes: tuple[int, ...], kind: n.Type) -> n.Expr:
    """An axis that is stretched gets a letter of its own."""
    letters = string.ascii_lowercase[: terms.ndim]
    sides = [
        "".join(
            letters[axis].upper() if side.shape[axis] == 1 != terms.shape[axis] else letters[axis]
            for axis in range(-side.ndim, 0)
        )
        for side in (left, right)
    ]
    subscripts = f"{','.join(sides)}->{''.join(one for axis, one in enumerate(letters) if axis not in axes)}"
    return n.Library("einsum", (("subscripts", subscripts), ("operands", (left, right))), 2, type=kind)
