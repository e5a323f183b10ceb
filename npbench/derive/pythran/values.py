"""A translated expression, and the module that translated functions are gathered in."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from npbench.derive import source
from npbench.derive.pythran.trace import Type
from npbench.errors import Unsupported

INTEGER = Type("scalar", np.dtype(np.int64), weak=True)
BOOLEAN = np.dtype(bool)

Line = tuple[str, int | None]  # text, and the `lineno` that it came from


@dataclass(frozen=True)
class Value:
    """Pythran source text with the type that NumPy gives it."""

    text: str
    type: Type
    #: An array that is in memory and in C order; a slice of one, without or with steps; or yet to be computed.
    form: Literal["whole", "view", "strided", "lazy"] = "lazy"
    #: Whether it is the very memory that NumPy would have here, so that writes reach it and show in it.
    live: bool = False
    items: tuple["Value", ...] | None = None  # of a tuple, or of a list that is written out
    transposes: "Value | None" = None  # the matrix that this is the transpose of

    @property
    def ndim(self) -> int:
        return self.type.ndim

    @property
    def dtype(self) -> np.dtype:
        return self.type.dtype

    @property
    def whole(self) -> str:
        """Text that evaluates an array now. A view is copied, which `np.asarray` omits from Pythran 0.19 on."""
        if self.type.kind != "array" or self.form == "whole":
            return self.text
        return f"np.array({self.text}, {type_name(self.dtype)})"

    @property
    def constant(self) -> Any:
        if self.items is not None:
            return tuple(item.constant for item in self.items)
        try:
            return ast.literal_eval(self.text)
        except (ValueError, SyntaxError):
            raise Unsupported(f"{self.text} must be a constant") from None

    @property
    def number(self) -> Any:
        """The value, if this is a number that stands in the text."""
        try:
            return self.constant if self.type.kind == "scalar" else None
        except Unsupported:
            return None

    def numeric(self) -> "Value":
        if self.type.kind not in ("array", "scalar"):
            raise Unsupported("an array or a number is needed here")
        return self

    def cast(self, dtype: np.dtype, force: bool = False) -> "Value":
        if self.numeric().dtype == dtype and not force:
            return self
        text = f"({self.text} != 0)" if dtype == BOOLEAN else f"{type_name(dtype)}({self.text})"
        if dtype == np.float64 and self.number is not None:
            text = f"({float(self.number)!r})"
        return Value(text, replace(self.type, dtype=dtype, weak=False))

    def index(self) -> str:
        if self.type.kind != "scalar" or self.dtype.kind not in "iub":
            raise Unsupported("an integer is needed here")
        return self.text if self.dtype == np.int64 else f"int({self.text})"

    def sizes(self) -> list[str]:
        """A shape, given as a tuple or as one integer."""
        return [item.index() for item in self.items or (self,)]


def array(text: str, dtype: np.dtype, ndim: int, form: Literal["whole", "lazy"] = "lazy") -> Value:
    return Value(text, Type("array" if ndim else "scalar", dtype, ndim), form)


def type_name(dtype: np.dtype) -> str:
    if dtype.kind not in "biufc" or dtype.char in "egG" or not dtype.isnative:
        raise Unsupported(f"Pythran has no type for {dtype}")
    return "bool" if dtype == BOOLEAN else f"np.{dtype.name}"


def shape_text(sizes: Sequence[str]) -> str:
    return sizes[0] if len(sizes) == 1 else f"({', '.join(sizes)})"


def extents(name: str, axes: Sequence[int]) -> list[str]:
    return [f"{name}.shape[{axis}]" for axis in axes]


def product(factors: Sequence[str]) -> str:
    return " * ".join(factors) or "1"


class Module:
    """The functions of a port. Two with the same text become one."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._names: dict[str, str] = {}

    def define(self, hint: str, parameters: str, body: Sequence[Line]) -> str:
        key = "\n".join([parameters, *(text for text, _ in body)])
        if key not in self._names:
            self._names[key] = name = f"npb_{hint}_{len(self._names)}"
            self.add(name, parameters, body)
        return self._names[key]

    def add(self, name: str, parameters: str, body: Sequence[Line]) -> None:
        self.lines += [("", None), (f"def {name}({parameters}):", None)]
        self.lines += [(f"    {text}", origin) for text, origin in body]

    def apply(self, hint: str, body: str, **arguments: str) -> str:
        """A call of a new function with this body, so that each argument is evaluated once."""
        name = self.define(hint, ", ".join(arguments), [(line, None) for line in body.splitlines()])
        return f"{name}({', '.join(arguments.values())})"

    def copy(self, value: Value) -> Value:
        """An array in new memory. Pythran's `np.array(x)` may be `x`, and so may `x[1:].copy()`."""
        text = self.apply("copy", "return a.copy()", a=value.text) if value.form == "whole" else value.whole
        return Value(text, value.type, "whole")

    def call(self, function: Callable[..., Any], *arguments: str) -> str:
        """A call of one of the functions in `support`."""
        tree = source.read(function).functions[function.__name__]
        names = [argument.arg for argument in tree.args.args]
        body = "\n".join(map(ast.unparse, tree.body))
        return self.apply(function.__name__, body, **dict(zip(names, arguments, strict=True)))
