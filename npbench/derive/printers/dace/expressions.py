"""Numbers as DaCe computes them: in plain Python where its front end agrees with NumPy, and else in a tasklet.

The front end does arithmetic on symbols and constants with SymPy, so every other operation is given an operand that
is *data*: a variable, an element or a call. A tasklet's code means what it does in C++.
"""

import dataclasses
import math
import re
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.printers.dace.symbols import POLYNOMIAL
from npbench.derive.printers.python import (
    ATOM,
    NOT,
    UNARY,
    Code,
    PythonPrinter,
    call,
    indented,
    infix,
    within,
)

_WIDE = (build.BOOL, build.INT, build.FLOAT, build.COMPLEX)
_ANYWHERE = "sqrt exp log log10 sin cos tan sinh cosh tanh".split()
_REAL = "exp2 expm1 log2 log1p cbrt fabs floor ceil trunc hypot copysign fmax fmin nextafter".split()
_INVERSES = [f"arc{name}" for name in "sin cos tan sinh cosh tanh tan2".split()]
# For each operation, the kinds of operand for which the front end is right.
_PLAIN = {
    **dict.fromkeys(("add", "subtract", "multiply", "square"), "iufc"),
    **dict.fromkeys(("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "maximum", "minimum"), "biu"),
    **dict.fromkeys((*build.COMPARISONS, "min", "max"), "biuf"),
    **dict.fromkeys(("logical_and", "logical_or", "logical_not"), "b"),
    **dict.fromkeys(("divide", *_ANYWHERE), "fc"),
    **dict.fromkeys((*_REAL, *_INVERSES, "power", "isnan", "isinf", "isfinite"), "f"),
    **dict.fromkeys(("negative", "absolute"), "ifc"),
    **dict.fromkeys(("real", "imag", "conjugate"), "c"),
    "astype": "biuf",
}
_FLOAT_MOD = "(fmod({0}, {1}) + ({1} if fmod({0}, {1}) != 0 and (fmod({0}, {1}) < 0) != ({1} < 0) else 0))"
_SIGNS = {op: f"{{0}} {build.OPERATORS[op][0]} {{1}}" for op in build.OPERATORS}
# For each operation, its code in a tasklet, by the kinds of operand that it serves.
_FORMULAS: dict[str, dict[str, str]] = {
    **{op: {"biufc": _SIGNS[op]} for op in ("add", "subtract", "multiply", "divide", "equal", "not_equal")},
    **{
        op: {"biuf": _SIGNS[op]}
        for op in (*build.COMPARISONS[:4], "bitwise_and", "bitwise_or", "bitwise_xor")
    },
    **{op: {"fc": f"math.{op}({{0}})"} for op in _ANYWHERE},
    **{
        op: {"f": f"{op.replace('arc', 'a')}({{all}})"}
        for op in (*_REAL, *_INVERSES, "erf", "erfc", "lgamma")
    },
    **{op: {"f": f"{op}({{0}})", "biu": "{0}"} for op in ("floor", "ceil", "trunc", "rint")},
    **dict.fromkeys(("deg2rad", "radians"), {"f": f"{{0}} * {math.pi / 180}"}),
    **dict.fromkeys(("rad2deg", "degrees"), {"f": f"{{0}} * {180 / math.pi}"}),
    **{op: {"biuf": f"{op}({{1}}, {{0}})"} for op in ("min", "max")},
    **{op: {"biu": f"{op[1:]}({{all}})", "f": f"{op}({{all}})"} for op in ("fmin", "fmax")},
    **{op: {"iu": f"{op}({{all}})"} for op in ("gcd", "lcm")},
    "gamma": {"f": "tgamma({0})"},
    "negative": {"iufc": "-{0}"},
    "positive": {"iufc": "{0}"},
    "invert": {"b": "not {0}", "iu": "~{0}"},
    "absolute": {"bu": "{0}", "ifc": "abs({0})"},
    "conjugate": {"biuf": "{0}", "c": "conj({0})"},
    "real": {"biuf": "{0}", "c": "real({0})"},
    "imag": {"biuf": "0", "c": "imag({0})"},
    "square": {"iufc": "{0} * {0}"},
    "reciprocal": {"fc": "reciprocal({0})"},
    "sign": {"iuf": "{0} if {0} != {0} else ({0} > 0) - ({0} < 0)"},
    "signbit": {"f": "copysign(1, {0}) < 0"},
    "heaviside": {"f": "{0} if {0} != {0} else {1} if {0} == 0 else {0} > 0"},
    "power": {"fc": "math.pow({all})"},
    "float_power": {"fc": "math.pow({all})"},
    "ldexp": {"f": "ldexp({all})"},
    "maximum": {"biu": "max({all})", "f": "{0} if {0} > {1} or {0} != {0} else {1}"},
    "minimum": {"biu": "min({all})", "f": "{0} if {0} < {1} or {0} != {0} else {1}"},
    "logaddexp": {"f": "{0} + log(2.0) if {0} == {1} else fmax({all}) + log1p(exp(-abs({0} - {1})))"},
    "floor_divide": {
        "iu": "py_floor({all}) if {1} != 0 else 0",
        "f": f"rint(({{0}} - {_FLOAT_MOD}) / {{1}}) if {{1}} != 0 else {{0}} / {{1}}",
    },
    "remainder": {"iu": "py_mod({all}) if {1} != 0 else 0", "f": _FLOAT_MOD},
    "fmod": {"iu": "c_mod({all}) if {1} != 0 else 0", "f": "fmod({all})"},
    "left_shift": {"iu": "{0} << {1} if dace.uint64({1}) < {bits} else 0"},
    "right_shift": {"iu": "{0} >> {1} if dace.uint64({1}) < {bits} else {0} >> {bits} - 1 >> 1"},
    "logical_and": {"biuf": "{0} != 0 and {1} != 0"},
    "logical_or": {"biuf": "{0} != 0 or {1} != 0"},
    "logical_xor": {"biuf": "({0} != 0) != ({1} != 0)"},
    "logical_not": {"biuf": "{0} == 0"},
    "isnan": {"biufc": "{0} != {0}"},
    "isinf": {"fc": "isinf({0})", "biu": "False"},
    "isfinite": {"fc": "isfinite({0})", "biu": "True"},
}
#: The functions that the generated C++ may call, which no variable must hide.
FUNCTIONS = {"ipow"} | {
    name for kinds in _FORMULAS.values() for text in kinds.values() for name in re.findall(r"(\w+)\(", text)
}


def type_name(dtype: np.dtype[Any], module: str = "dace") -> str:
    return f"{module}.{'bool_' if dtype.kind == 'b' else dtype.name}"


def is_polynomial(expr: n.Expr, symbols: set[str]) -> bool:
    """`symbols` includes the counters of loops. DaCe gives some of those 32 bits, and small constants too."""
    if expr.dtype != build.INT:
        return False
    if isinstance(expr, n.Map):
        return expr.op in POLYNOMIAL and all(is_polynomial(arg, symbols) for arg in expr.args)
    return (
        abs(expr.value) < 2**30
        if isinstance(expr, n.Const)
        else isinstance(expr, n.Var) and expr.name in symbols
    )


def is_plain(expr: n.Expr) -> bool:
    finite = all(np.isfinite(one.value) for one in walk.find(expr, n.Const) if one.dtype.kind == "c")
    return finite and all(map(has_plain_form, walk.find(expr, n.Map)))


def has_plain_form(node: n.Map) -> bool:
    kind, last = node.args[0].dtype.kind, node.args[-1]
    if node.op in ("left_shift", "right_shift"):
        return isinstance(last, n.Const) and 0 <= last.value < 8 * node.dtype.itemsize
    if node.op in ("floor_divide", "remainder"):
        return kind in "iu" and isinstance(last, n.Const) and last.value > 0
    if node.op in ("maximum", "minimum") and kind == "f":
        return any(isinstance(arg, n.Const) and not np.isnan(arg.value) for arg in node.args)
    return kind in _PLAIN.get(node.op, "") and len({arg.dtype for arg in node.args}) == 1


def _is_one_literal(number: n.Const) -> bool:
    """Of complex constants, DaCe gets only the likes of `2j` into C++."""
    return number.dtype.kind != "c" or not str(complex(number.value)).startswith(("(", "-"))


class PlainPrinter(PythonPrinter):
    """Prints expressions for which `is_plain` holds."""

    #: The symbols, and the counters of loops, which are symbols to DaCe.
    symbols: set[str]
    counters: set[str]

    def polynomial(self, expr: n.Expr) -> str:
        """As bare Python, which is also the form of a simple test."""

        def bare(node: Any) -> n.Expr | None:
            if isinstance(node, n.Const):
                return dataclasses.replace(build.const(np.asarray(node.value).item()), name=node.name)
            return build.retyped(node, weak=True) if isinstance(node, n.Var | n.Map) else None

        return PythonPrinter(self.program)(walk.rewrite(expr, bare))

    def is_symbolic(self, expr: n.Expr) -> bool:
        products = (one for one in walk.find(expr, n.Map) if one.op == "multiply")
        polynomial = is_polynomial(expr, self.symbols | self.counters)
        return polynomial and not any(walk.reads(one) & self.counters for one in products)

    def is_data(self, expr: n.Expr) -> bool:
        if isinstance(expr, n.Const):
            return expr.dtype not in _WIDE or not _is_one_literal(expr)
        return not self.is_symbolic(expr)

    def data(self, expr: n.Expr) -> str:
        return self(expr) if self.is_data(expr) else call(self.dtype(expr.dtype), self(expr))

    def literal(self, node: n.Const) -> str:
        value = np.asarray(node.value)
        return node.name or self.number(float(str(value)) if value.dtype == np.float32 else value.item())

    def print_Const(self, node: n.Const) -> str:
        if not _is_one_literal(node):
            real, imag = complex(node.value).real, complex(node.value).imag
            part = call(self.dtype(node.dtype), self.number(complex(0, abs(imag))))
            if real == 0 and imag < 0:
                return Code.at(UNARY, f"-{part}")
            return infix("-" if imag < 0 else "+", self.number(real), part)
        if node.dtype not in _WIDE:
            return call(self.dtype(node.dtype), self.literal(node))
        return self.literal(node)

    def print_Index(self, node: n.Index) -> str:
        known = self.symbols | self.counters
        indices = [item.index for item in node.items]  # type: ignore[union-attr]
        texts = (self.polynomial(one) if is_polynomial(one, known) else self.data(one) for one in indices)
        return f"{self(node.array)}[{', '.join(texts)}]"

    def print_Map(self, node: n.Map) -> str:
        op, args, kind = node.op, list(node.args), node.args[0].dtype.kind
        if self.is_symbolic(node):
            return self.polynomial(node)
        if op == "astype":
            return call(self.dtype(node.dtype), self(args[0]))
        if op in ("min", "max", "minimum", "maximum"):
            # In C++ the second operand wins if they are not ordered, so it is the one that may be NaN.
            args = args[::-1] if kind == "f" and (len(op) == 3 or isinstance(args[1], n.Const)) else args
            short = [
                self.is_symbolic(arg)
                or (isinstance(arg, n.Const) and abs(arg.value * 1.0) < 1e9 and arg.value % 1 == 0)
                for arg in args
            ]
            texts = [
                self(arg) if bare and not all(short) else self.data(arg)
                for arg, bare in zip(args, short, strict=True)
            ]
            return call(op[:3], *texts)
        texts = [*map(self, args)]
        if not any(map(self.is_data, args)):
            texts[0] = self.data(args[0])
        elif (
            kind == "f"
            and op in ("add", "subtract", "multiply", "divide", "power")
            and not all(isinstance(arg, n.Const) for arg in args)
        ):
            texts = [
                self.literal(arg) if isinstance(arg, n.Const) else text
                for arg, text in zip(args, texts, strict=True)
            ]
        if kind == "b" and op in ("invert", "logical_not"):
            return Code.at(NOT, f"not {within(NOT, texts[0])}")
        if op in ("logical_and", "logical_or"):
            return infix("&" if op == "logical_and" else "|", *texts)
        if op in build.OPERATORS:
            return self.operation(build.retyped(node, weak=True), texts)
        return call(f"np.{'abs' if op == 'absolute' else op}", *texts)


class Tasklet(PythonPrinter):
    """`with dace.tasklet` for one assignment, whose indices are polynomials."""

    def __init__(self, outer: PlainPrinter, taken: set[str]) -> None:
        super().__init__(outer.program)
        self.outer, self.place, self.names = outer, outer.place, walk.Names(taken)
        self.inputs: dict[str, str] = {}
        self.steps: list[str] = []

    def lines(self, target: str, value: n.Expr) -> list[str]:
        code, out = self(value), self.names.new("out")
        inputs = [f"{name} << {source}" for source, name in self.inputs.items()]
        return [*inputs, f"{out} >> {target}", *self.steps, f"{out} = {code}"]

    def _input(self, node: n.Var | n.Index) -> str:
        source = self.outer(node)
        if source not in self.inputs:
            self.inputs[source] = self.names.new(f"{source.partition('[')[0].strip('_')}_in")
        return self.inputs[source]

    print_Index = _input

    def print_Var(self, node: n.Var) -> str:
        if node.name in self.outer.counters:
            return call("dace.int64", node.name)
        return node.name if node.name in self.outer.symbols else self._input(node)

    def print_Const(self, node: n.Const) -> str:
        value = np.asarray(node.value).item()
        if isinstance(value, complex):
            return call(type_name(node.dtype), self.number(value.real), self.number(value.imag))
        text = self.number(value)
        return text if node.dtype in (build.BOOL, build.FLOAT) else call(type_name(node.dtype), text)

    def number(self, value: Any) -> str:
        text = super().number(value)
        return Code.at(getattr(text, "level", 0), text.replace("np.", ""))

    def print_Map(self, node: n.Map) -> str:
        op, args, kind = node.op, [*map(self, node.args)], node.args[0].dtype.kind
        if op == "astype" and kind == "c" and node.dtype.kind != "c":
            args = [call("abs" if node.dtype.kind == "b" else "real", *args)]
        if op in ("astype", "complex"):
            return call(type_name(node.dtype), *args)
        if op == "power" and isinstance(by := node.args[1], n.Const) and by.value in (2, 3, 4):
            return call("ipow", args[0], str(int(by.value.real)))
        if op == "power" and kind in "iu":
            return self._integer_power(node.dtype, *args)
        if op in build.COMPARISONS and {arg.dtype.kind for arg in node.args} == {"i", "u"}:
            signed = args[kind == "u"]  # C++ would take it as unsigned.
            below = op == "not_equal" or op.startswith("less" if kind == "i" else "greater")
            return Code.at(
                0, f"{below} if {within(NOT, signed)} < 0 else {infix(build.OPERATORS[op][0], *args)}"
            )
        found = [text for kinds, text in _FORMULAS.get(op, {}).items() if kind in kinds]
        if not found:
            raise self.place.refusal(f"DaCe has no np.{op} for {node.args[0].dtype}")
        if found[0] == _SIGNS.get(op):
            code: str = infix(build.OPERATORS[op][0], *args)
        else:
            args = [
                self._operand(arg, found[0].count(f"{{{at}}}") + ("{all}" in found[0]))
                for at, arg in enumerate(args)
            ]
            text = found[0].format(*args, all=", ".join(args), bits=8 * node.dtype.itemsize)
            code = text if re.fullmatch(r"[\w.]+\(\{\w+\}\)", found[0]) else Code.at(0, text)
        # C++ widens small integers, and some of its functions return double.
        exact = node.dtype == build.FLOAT and found[0] != "0" or op in build.COMPARISONS
        exact |= found[0] == _SIGNS.get(op) and node.dtype.itemsize >= 4
        return code if exact else call(type_name(node.dtype), code)

    def _integer_power(self, dtype: np.dtype[Any], first: str, second: str) -> str:
        """By squaring. DaCe's `ipow` multiplies once for each unit of an exponent of 32 bits."""
        power, base, rest = map(self.names.new, ("power", "base", "exponent"))
        self.steps += [f"{power} = {type_name(dtype)}(1)", f"{base} = {first}", f"{rest} = {second}"]
        body = [f"{power} *= {base} if {rest} & 1 else 1", f"{base} *= {base}", f"{rest} >>= 1"]
        self.steps += [f"while {rest} > 0:", *indented(body)]
        return power

    def _operand(self, code: str, uses: int) -> str:
        if uses < 2 or re.fullmatch(r"[\w.]+(\([\w.]+\))?", code):
            return within(ATOM, code)
        self.steps.append(f"{(name := self.names.new('value'))} = {code}")
        return name
