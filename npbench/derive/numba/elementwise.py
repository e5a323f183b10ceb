"""Operators and ufuncs, with NumPy's promotion spelt out, on scalars and inside loop nests alike."""

import ast
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.numba.loops import Nest, type_name
from npbench.derive.numba.observe import Fact

if TYPE_CHECKING:
    from npbench.derive.numba.translate import Translator

_OPERATORS: dict[type, tuple[np.ufunc, str]] = {
    ast.Add: (np.add, "{} + {}"),
    ast.Sub: (np.subtract, "{} - {}"),
    ast.Mult: (np.multiply, "{} * {}"),
    ast.Div: (np.divide, "{} / {}"),
    ast.FloorDiv: (np.floor_divide, "{} // {}"),
    ast.Mod: (np.remainder, "{} % {}"),
    ast.Pow: (np.power, "{} ** {}"),
    ast.LShift: (np.left_shift, "{} << {}"),
    ast.RShift: (np.right_shift, "{} >> {}"),
    ast.BitAnd: (np.bitwise_and, "{} & {}"),
    ast.BitOr: (np.bitwise_or, "{} | {}"),
    ast.BitXor: (np.bitwise_xor, "{} ^ {}"),
    ast.USub: (np.negative, "-{}"),
    ast.UAdd: (np.positive, "+{}"),
    ast.Invert: (np.invert, "~{}"),
    ast.Eq: (np.equal, "{} == {}"),
    ast.NotEq: (np.not_equal, "{} != {}"),
    ast.Lt: (np.less, "{} < {}"),
    ast.LtE: (np.less_equal, "{} <= {}"),
    ast.Gt: (np.greater, "{} > {}"),
    ast.GtE: (np.greater_equal, "{} >= {}"),
}
_TEMPLATES = dict(_OPERATORS.values())
# Numba computes in these as it is told. Anything narrower it may widen.
_WIDE = (np.float64, np.complex128, np.int64)
_PYTHON_TYPES = {"i": int, "u": int, "f": float, "c": complex}


@dataclass(frozen=True)
class Term:
    """A scalar expression whose type in Numba is `dtype`. `text` needs no parentheses."""

    text: str
    dtype: np.dtype
    weak: bool = False
    literal: Any = None

    def to(self, dtype: np.dtype) -> str:
        return self.text if dtype == self.dtype else f"{type_name(dtype)}({self.text})"


def apply(ufunc: np.ufunc, terms: list[Term]) -> Term:
    """`ufunc` of `terms`, computed in the types that NumPy would choose."""
    weak = [t.weak and t.dtype.kind != "b" and not all(t.weak for t in terms) for t in terms]
    given = [_PYTHON_TYPES[t.dtype.kind] if w else t.dtype for t, w in zip(terms, weak, strict=True)]
    *inputs, output = ufunc.resolve_dtypes((*given, None))
    operands = [term.to(dtype) for term, dtype in zip(terms, inputs, strict=True)]
    if output.kind == "b" and ufunc in _TEMPLATES and all(t.dtype.kind in "iu" for t in terms):
        if not all(dtype == np.uint64 for dtype in inputs):  # A Python integer need not fit the other's type.
            operands = [term.text for term in terms]
    if ufunc is np.power and output.kind in "fc":
        if terms[1].literal in (2, 3, 4):
            operands[1] = str(int(terms[1].literal))
        elif terms[1].literal == 0.5:
            return apply(np.sqrt, [Term(operands[0], output)])
    if ufunc in _TEMPLATES:
        text = f"({_TEMPLATES[ufunc].format(*operands)})"
        exact = output in _WIDE or (output.kind == "b" and inputs[0].kind != "b")
    else:
        text, exact = f"np.{ufunc.__name__}({', '.join(operands)})", output == np.float64
    return Term(text if exact else f"{type_name(output)}({text})", output)


def ufunc_named(name: str) -> np.ufunc | None:
    function = vars(np).get(name[3:]) if name.startswith("np.") else None
    if isinstance(function, np.ufunc) and function.nout == 1 and function.signature is None:
        return function
    return None


def _operation(node: ast.AST) -> tuple[Any, list[ast.expr]]:
    """The ufunc, "where" or "convert" that `node` applies, and its operands; None if it is anything else."""
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)][0], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)][0], [operand]
        case ast.Call(ast.Attribute(value, "astype"), arguments, keywords):
            if all(keyword.arg == "dtype" for keyword in keywords):
                return "convert", [value]
        case ast.Call(function, arguments, []):
            name = ast.unparse(function)
            ufunc = ufunc_named("np.abs" if name == "abs" else name)
            if ufunc and len(arguments) == ufunc.nin:
                return ufunc, arguments
            if name == "np.where" and len(arguments) == 3:
                return "where", arguments
            scalar_type = vars(np).get(name.removeprefix("np.")) if name.startswith("np.") else None
            if isinstance(scalar_type, type) and issubclass(scalar_type, np.generic) and len(arguments) == 1:
                return "convert", arguments
    return None, []


def is_elementwise(translator: "Translator", node: ast.AST) -> bool:
    operation, operands = _operation(node)
    return operation is not None and all(translator.fact(part).numeric for part in [node, *operands])


def translate(translator: "Translator", node: ast.expr) -> str:
    """An elementwise `node`, as a scalar expression or as a call that makes a new array."""
    fact = translator.fact(node)
    if fact.form == "scalar":
        return term(translator, node, None).to(fact.dtype)
    nest = Nest(translator, fact.order, fact)
    return nest.new(term(translator, node, nest).text, fact)


def copy_of(translator: "Translator", text: str, source: Fact, result: Fact) -> str:
    """A copy of an array with the type and layout of `result`."""
    nest = Nest(translator, result.order)
    return nest.new(nest.array(text, source), result)


def term(translator: "Translator", node: ast.expr, nest: Nest | None, fuse: bool = True) -> Term:
    """One element of `node`. What is not computed in `nest` becomes an operand of it."""
    fact = translator.fact(node)
    if not fact.numeric:
        if fact.form not in ("tuple", "list") or nest is None:
            raise translator.refusal(
                node, f"{ast.unparse(node)} is not a number or an array of one dtype and rank"
            )
        raise translator.refusal(node, f"{ast.unparse(node)} is a {fact.form}; make it an array")
    if (literal := _literal(node)) is not None and fact.dtype in _WIDE:
        return Term(f"({ast.unparse(node)})", fact.dtype, True, literal)
    if nest and fact.form == "scalar":
        return Term(nest.scalar(translator.text(node)), fact.dtype, fact.weak)
    # Fusing an operand that is broadcast would compute it again for every copy.
    whole = nest is None or nest.like is None or fact.size >= nest.like.size
    if not (fuse and whole and is_elementwise(translator, node)):
        text = translator.text(node)
        return Term(nest.array(text, fact) if nest else f"({text})", fact.dtype, fact.weak)
    operation, operands = _operation(node)
    # A helper may write to what an operand before it reads.
    calls = [translator.calls_helper(operand) for operand in operands]
    terms = [term(translator, o, nest, not (nest and any(calls[k + 1 :]))) for k, o in enumerate(operands)]
    if operation == "convert":
        return Term(terms[0].to(fact.dtype), fact.dtype)
    if operation == "where":
        return Term(
            f"({terms[1].to(fact.dtype)} if {terms[0].text} else {terms[2].to(fact.dtype)})", fact.dtype
        )
    if fact.weak:  # Python's own arithmetic, in which `True + True` is 2 and `2 ** -1` is 0.5
        if fact.dtype.kind != "b":
            terms = [
                Term(t.to(np.promote_types(t.dtype, fact.dtype)), fact.dtype, literal=t.literal)
                if t.dtype.kind != "c"
                else t
                for t in terms
            ]
        return replace(apply(operation, terms), weak=True)
    return apply(operation, terms)


def _literal(node: ast.expr) -> Any:
    number = node.operand if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) else node
    is_number = isinstance(number, ast.Constant) and type(number.value) in (int, float, complex)
    return ast.literal_eval(node) if is_number else None
