"""Reductions over any axes, and products of arrays: BLAS where it applies and loops elsewhere."""

import ast
import functools
import string
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.numba import elementwise
from npbench.derive.numba.elementwise import Term
from npbench.derive.numba.loops import Fold, Nest

if TYPE_CHECKING:
    from npbench.derive.numba.translate import Translator

UFUNCS = {
    "np.sum": np.add,
    "np.prod": np.multiply,
    "np.max": np.maximum,
    "np.amax": np.maximum,
    "np.min": np.minimum,
    "np.amin": np.minimum,
    "np.any": np.logical_or,
    "np.all": np.logical_and,
}

# Loops beat a call into BLAS for products of up to this many multiplications.
MAX_LOOP_PRODUCT = 512
# One nest for all operands of an einsum can take far longer than the pairwise order of `optimize`.
MAX_EINSUM_STEPS = 1e10


def _fold(ufunc: np.ufunc, dtype: np.dtype) -> Fold | None:
    if ufunc is np.add and dtype.kind in "fc":
        # NumPy adds pairwise. One running float32 total would be far less accurate than that.
        return Fold("0", "_rt.add({}, {})", np.promote_types(dtype, np.float64))
    step = elementwise.apply(ufunc, [Term("{}", dtype)] * 2).text
    if ufunc.identity is not None:
        return Fold(repr(ufunc.identity).replace("inf", "np.inf"), step, dtype)
    if ufunc not in (np.maximum, np.minimum) or dtype.kind == "c":
        return None
    if dtype.kind == "f":
        return Fold("-np.inf" if ufunc is np.maximum else "np.inf", step, dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return Fold(str(low if ufunc is np.maximum else high), step, dtype)


def reduce(translator: "Translator", node: ast.Call, ufunc: np.ufunc, operand: ast.expr, axis: Any) -> str:
    source, result = translator.fact(operand), translator.fact(node)
    fold = _fold(ufunc, result.dtype)
    if fold is None:
        raise translator.refusal(node, f"a reduction of {result.dtype} by np.{ufunc.__name__} is not derived")
    dimensions = range(source.ndim)
    folded = dimensions if axis is None else [a % source.ndim for a in np.atleast_1d(axis)]
    axes = [None if a in folded else a for a in dimensions if a not in folded or result.ndim == source.ndim]
    nest = Nest(translator, source.order, source)
    return nest.reduce(elementwise.term(translator, operand, nest).to(result.dtype), fold, result, axes)


def outer(translator: "Translator", node: ast.Call, ufunc: np.ufunc) -> str:
    result = translator.fact(node)
    nest, terms, start = Nest(translator, result.order), [], 0
    for operand in node.args:
        fact = translator.fact(operand)
        if fact.form != "array":
            raise translator.refusal(node, "ufunc.outer is derived for arrays")
        element = nest.array(translator.text(operand), fact, range(start, start + fact.ndim))
        terms.append(Term(element, fact.dtype))
        start += fact.ndim
    return nest.new(elementwise.apply(ufunc, terms).text, result)


def matmul(translator: "Translator", node: ast.expr, left: ast.expr, right: ast.expr) -> str:
    a, b, result = map(translator.fact, (left, right, node))
    if a.form != "array" or b.form != "array":
        raise translator.refusal(node, "a matrix product needs two arrays")
    steps = np.prod(a.shape[-2:]) * (b.shape[-1] if b.ndim > 1 else 1)
    if b.ndim <= 2:
        steps *= np.prod(a.shape[:-2])
    vectors = min(a.ndim, b.ndim) == 1
    # Numba would copy a strided operand for BLAS, which costs as much as a product with a vector.
    strided = not all(f.contiguous or (f.ndim == 2 and _transposed(f, o)) for f, o in ((a, left), (b, right)))
    loops = steps <= MAX_LOOP_PRODUCT or (vectors and (strided or b.ndim > 2 or result.ndim == 0))
    if loops or result.dtype.kind not in "fc":
        first = "k" if a.ndim == 1 else "...ik"
        second = "k" if b.ndim == 1 else "...kj"
        kept = "i" * (a.ndim > 1) + "j" * (b.ndim > 1)
        return einsum(translator, node, f"{first},{second}->...{kept}", [left, right])
    x, y = (
        f"({translator.text(operand)})" + f".astype(np.{result.dtype})" * (fact.dtype != result.dtype)
        for operand, fact in ((left, a), (right, b))
    )
    if b.ndim > 2:
        return f"_rt.matmul_stacks({x}, {y})"
    return f"_rt.matmul_rows({x}, {y})" if a.ndim > 2 else f"({x} @ {y})"


def _transposed(fact: Any, node: ast.expr) -> bool:
    return fact.dense[0] and isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)


def tensordot(translator: "Translator", node: ast.Call, left: ast.expr, right: ast.expr, axes: Any) -> str:
    m, n = translator.fact(left).ndim, translator.fact(right).ndim
    pairs = (range(m - axes, m), range(axes)) if np.isscalar(axes) else map(np.atleast_1d, axes)  # type: ignore
    first, second = list(string.ascii_letters[:m]), list(string.ascii_letters[m : m + n])
    for i, j in zip(*pairs, strict=True):
        second[j] = first[i]
    kept = [letter for letter in first + second if (first + second).count(letter) == 1]
    return einsum(translator, node, "{},{}->{}".format(*map("".join, (first, second, kept))), [left, right])


def einsum(translator: "Translator", node: ast.expr, subscripts: str, operands: list[ast.expr]) -> str:
    result, facts = translator.fact(node), [translator.fact(operand) for operand in operands]
    if True in result.views or any(fact.form != "array" for fact in facts):
        raise translator.refusal(node, "this product returns a view or has an operand that is no array")
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        wanted = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    output, *inputs = (
        text.replace("...", string.digits[10 - fact.ndim + len(text) - 3 :])
        for text, fact in zip([wanted, *given.split(",")], [result, *facts], strict=True)
    )
    lengths: dict[str, int] = dict.fromkeys(output, 1)
    votes = dict.fromkeys(output + "".join(inputs), 0.0)
    for own, fact in zip([output, *inputs], [result, *facts], strict=True):
        for letter, length, dense in zip(own, fact.shape, fact.dense, strict=True):
            lengths[letter] = max(lengths.get(letter, 1), length)
            votes[letter] += dense and length > 1
    if len(operands) > 2 and np.prod([float(n) for n in lengths.values()]) > MAX_EINSUM_STEPS:
        raise translator.refusal(node, "this einsum is too large for one loop nest; contract it in pairs")
    letters = list(lengths)
    # Innermost goes the loop along which most operands are dense, and of those one that is summed.
    inner = max(reversed(letters), key=votes.__getitem__)
    nest = Nest(translator, sorted(range(len(letters)), key=lambda axis: letters[axis] == inner))
    terms = [
        Term(nest.array(translator.text(operand), fact, [letters.index(c) for c in own]), fact.dtype)
        for operand, fact, own in zip(operands, facts, inputs, strict=True)
    ]
    product = functools.reduce(
        lambda x, y: elementwise.apply(np.multiply, [x, y]),
        [Term(term.to(result.dtype), result.dtype) for term in terms],
    )
    fold = _fold(np.add, result.dtype)
    assert fold is not None
    return nest.reduce(product.text, fold, result, range(len(output)))
