"""Expressions on C's numbers, with every conversion spelt out."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.printers.cython.support import FORMULAS, ROUTINES
from npbench.derive.printers.python import ATOM, UNARY, Code, call, infix, within
from npbench.derive.printers.scalar import ScalarPrinter

_TYPES = {"?": "bint", "f": "float", "d": "double", "F": "float complex", "D": "double complex"}
_SAME = {"radians": "deg2rad", "degrees": "rad2deg", "float_power": "power"}
_IN_C = {"absolute": "fabs", "power": "pow", "gamma": "tgamma"}
_ANALYTIC = "sqrt exp log pow sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()
_LIBM = """cbrt ceil copysign erf erfc exp2 expm1 fabs floor fmax fmin fmod hypot atan2 ldexp lgamma log10 log1p log2
    nextafter rint tgamma trunc""".split()
# What they give for a number that is not complex, or for an integer.
_UNCHANGED = {"positive": "biufc", "conjugate": "biuf", "real": "biuf", "absolute": "bu"}
_UNCHANGED |= dict.fromkeys(("floor", "ceil", "trunc"), "biu")


def c_type(dtype: np.dtype[Any], ndim: int = 0) -> str:
    """That of a number, or of a memoryview in C order."""
    name = _TYPES.get(dtype.char, f"{dtype.name}_t")
    return f"{name.replace('bint', 'uint8_t')}[{':, ' * (ndim - 1)}::1]" if ndim else name


def _as(kind: str, text: str) -> Code:
    return Code.at(UNARY, f"<{kind}>{within(UNARY, text)}")


class Expressions(ScalarPrinter):
    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        #: As `support`, for what is compiled.
        self.compiled_support: dict[str, str] = {}

    def helper(self, name: str, dtype: np.dtype[Any], *args: str) -> str:
        kind, suffix = c_type(dtype, name.endswith("sort")).partition("[")[0], f"_{dtype.name}"
        if name + suffix not in self.compiled_support:
            if (text := ROUTINES.get(name)) is None:
                formula = FORMULAS[name, dtype.kind]
                params = ", ".join(f"{{T}} {one}" for one in "ab" if re.search(rf"\b{one}\b", formula))
                text = f"cdef inline {{T}} _{name}{{S}}({params}) noexcept nogil:\n    return {formula}"
            self.compiled_support[name + suffix] = text.format(
                T=kind,
                S=suffix,
                f="f" * (dtype == np.float32),
                dtype=self.dtype(dtype),
                blas={"f": "s", "d": "d", "F": "c", "D": "z"}.get(dtype.char),
            )
            for needed in re.findall(r"\b_(\w+)\{S\}", text):
                self.helper(needed, dtype)
        return call(f"_{name}{suffix}", *args)

    # Numbers

    def number(self, value: Any) -> str:
        if isinstance(value, complex):
            if not np.isfinite(value):
                raise self.place.refusal(
                    "Cython has no literal for this complex number; pass it as an argument"
                )
            return f"({value.real!r} + {value.imag!r}j)"
        if isinstance(value, float) and not math.isfinite(value):
            return _as("double", "libm.NAN" if value != value else f"{'-' * (value < 0)}libm.INFINITY")
        if type(value) is int and abs(value) >= 2**31:  # Without a suffix it would be Python's.
            return (
                _as("int64_t", f"{value + 2**64}ULL") if value < 0 else f"{value}{'U' * (value >= 2**63)}LL"
            )
        return super().number(value)

    def print_Const(self, node: n.Const) -> str:
        text = self.number(np.asarray(node.value, node.dtype).item())
        plain = node.dtype in (build.BOOL, build.INT, build.FLOAT, build.COMPLEX)
        if node.dtype == np.complex64:
            return self.helper("constant", node.dtype, text)
        return text if plain else _as(c_type(node.dtype), text)

    def cast(self, value: n.Expr, to: n.Type) -> str:
        text = self(value)
        if value.dtype == to.dtype:
            return text
        if to.dtype == build.BOOL:
            return infix("!=", text, "0")
        if to.dtype.kind == "c" and not any(walk.find(value, n.Var)):
            return self.helper("constant", to.dtype, text)
        if value.dtype.kind == "c" and to.dtype.kind != "c":
            text = f"{within(ATOM, text)}.real"
        if value.dtype.kind in "fc" and to.dtype.kind in "iu" and to.dtype.itemsize < 8:
            text = _as("int64_t", text)  # So that it wraps around.
        return _as(c_type(to.dtype), text)

    def print_Choose(self, node: n.Choose) -> str:
        text = super().print_Choose(node)
        return _as("int64_t", text) if node.dtype == build.INT else text  # C's literals have 32 bits.

    def operands(self, node: n.Map) -> list[str]:
        return [*map(self, node.args)]

    def loosely(self, expr: n.Expr) -> str:
        return self(expr)

    def print_Map(self, node: n.Map) -> str:
        if node.op == "astype":
            return self.cast(node.args[0], node.type)
        text = self.operation(node, self.operands(node))
        # C widens narrow integers, and has its complex functions in one precision here.
        is_wider = node.dtype.kind in "iu" and node.dtype.itemsize < 8
        is_wider |= node.args[0].dtype == np.complex64 and node.op not in ("add", "subtract", "multiply")
        return _as(c_type(node.dtype), text) if is_wider and node.dtype != build.BOOL else text

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, dtype, last = _SAME.get(node.op, node.op), node.args[0].dtype, node.args[-1]
        kind, name = dtype.kind, _IN_C.get(op, op.replace("arc", "a"))
        if kind in _UNCHANGED.get(op, ""):
            return args[0]
        if op == "imag" and kind != "c":
            return _as(c_type(dtype), "0")
        if op == "power" and isinstance(last, n.Const) and kind in "fc":
            if last.value == 4:
                return self.helper("square", dtype, self.helper("square", dtype, args[0]))
            if last.value in (2, 3):
                return self.helper("square" if last.value == 2 else "cube", dtype, args[0])
            if last.value == 0.5:
                name, args = "sqrt", args[:1]
        if (op, kind) in FORMULAS:
            return self.helper(op, dtype, *args)
        if op in ("isnan", "isinf", "isfinite", "signbit"):
            return self._test(op, kind, args[0])
        if kind == "f" and name in _ANALYTIC + _LIBM:
            return call(f"libm.{name}{'f' * (dtype == np.float32)}", *args)
        if kind == "c" and name in (*_ANALYTIC, "fabs"):
            return call(f"libcomplex.c{name.replace('fabs', 'abs')}", *args)
        if op == "conjugate":
            return f"{within(ATOM, args[0])}.conjugate()"
        if op in build.COMPARISONS and dtype != last.dtype:  # C would make the signed one unsigned.
            args = [_as("long double", one) for one in args]
        text = super().operation(node, args)
        if text.startswith(("np.", "math.")):
            raise self.place.refusal(f"C has no {node.op} for {dtype}; write it with other functions")
        return text

    def _test(self, op: str, kind: str, text: str) -> str:
        if kind not in "fc":
            return str(op == "isfinite")
        parts = [f"{within(ATOM, text)}.{part}" for part in ("real", "imag")] if kind == "c" else [text]
        tests = [infix("!=", _as("int", call(f"libm.{op}", part)), "0") for part in parts]
        return infix("&" if op == "isfinite" else "|", *tests) if kind == "c" else tests[0]

    # Arrays

    def shaped_like(self, lengths: Sequence[n.Expr]) -> None:
        """A memoryview's shape is no tuple."""

    def print_Matmul(self, node: n.Matmul) -> str:
        left, right = self(node.left), self(node.right)
        if node.ndim == 2:
            return self.helper("matmul", node.dtype, left, right)
        operands = (left, right, "False") if node.left.ndim == 2 else (right, left, "True")
        return self.helper("matvec", node.dtype, *operands)

    def print_Sort(self, node: n.Sort) -> str:
        if node.array.dtype.kind == "c":
            raise self.place.refusal("Cython cannot order complex numbers; sort their parts or sizes")
        return self.helper("argsort" if node.indices else "sort", node.array.dtype, self(node.array))
