"""A program's functions as Python that uses NumPy. A framework's printer overrides what differs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n

# How tightly Python's operators bind.
CHOICE, OR, AND, NOT, COMPARISON, UNARY, POWER, ATOM = 1, 2, 3, 4, 5, 12, 13, 14
_LEVELS = {"|": 6, "^": 7, "&": 8, "<<": 9, ">>": 9, "+": 10, "-": 10, "**": POWER}
_LEVELS |= dict.fromkeys(("*", "/", "//", "%", "@"), 11)
_BUILT_INS = {"absolute": "abs", "min": "min", "max": "max"}
_SHORT_NAMES = {"absolute": "abs", "conjugate": "conj"}
_PYTHON_CASTS = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}


class Code(str):
    """The text of an expression that needs brackets inside an operator that binds more tightly than `level`."""

    level = ATOM

    @classmethod
    def at(cls, level: int, text: str) -> "Code":
        code = cls(text)
        code.level = level
        return code


def within(level: int, text: str) -> str:
    """`text` as an operand. Plain text counts as an atom."""
    return f"({text})" if getattr(text, "level", ATOM) < level else text


def infix(symbol: str, left: str, right: str) -> Code:
    level = _LEVELS.get(symbol, COMPARISON)
    first = level + (symbol == "**" or level == COMPARISON)
    return Code.at(
        level, f"{within(first, left)} {symbol} {within(UNARY if symbol == '**' else level + 1, right)}"
    )


def call(function: str, *args: str, **keywords: object) -> str:
    """A keyword that is None is left out."""
    named = [f"{name}={value}" for name, value in keywords.items() if value is not None]
    return f"{function}({', '.join([*args, *named])})"


def tuple_of(items: Iterable[object]) -> str:
    texts = [*map(str, items)]
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def docstring(text: str) -> list[str]:
    escaped = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    ending = "\n" if "\n" in text else " " * text.endswith('"')
    return f'"""{escaped}{ending}"""'.split("\n") if text else []


class PythonPrinter:
    """`print_X` prints a node of class `X`: an expression as text, and a statement as lines."""

    #: What the file calls the module that has NumPy's functions.
    module = "np"

    def __init__(self, program: n.Program) -> None:
        self.program = program
        #: The function and the line that are being printed.
        self.current = program.entry
        self.place = program.entry.place

    def __call__(self, expr: n.Expr) -> str:
        text: str = getattr(self, f"print_{type(expr).__name__}")(expr)
        return text

    def atom(self, expr: n.Expr) -> str:
        """The expression, fit to be followed by a dot or a subscript."""
        return f"({self(expr)})" if isinstance(expr, n.Const) else within(ATOM, self(expr))

    def dtype(self, dtype: np.dtype[Any]) -> str:
        return f"{self.module}.{'bool_' if dtype.kind == 'b' else dtype.name}"

    def number(self, value: Any) -> str:
        """A Python number."""
        if isinstance(value, complex):
            if value.real == 0 and math.isfinite(value.imag):
                return Code.at(UNARY if value.imag < 0 else ATOM, f"{value.imag!r}j".replace(".0j", "j"))
            return call("complex", self.number(value.real), self.number(value.imag))
        text = (
            repr(value)
            if isinstance(value, int) or math.isfinite(value)
            else repr(value).replace("inf", "np.inf")
        )
        return Code.at(UNARY if text.startswith("-") else ATOM, text.replace("nan", "np.nan"))

    def lengths(self, lengths: Sequence[n.Expr]) -> str:
        """A shape as one argument."""
        if like := self.shaped_like(lengths):
            return f"{like.name}.shape"
        return self(lengths[0]) if len(lengths) == 1 else tuple_of(map(self, lengths))

    def shaped_like(self, lengths: Sequence[n.Expr]) -> n.Var | None:
        """The variable whose whole shape this is."""
        if not isinstance(first := lengths[0], n.Dim):
            return None
        array = next((var for var in walk.find(self.current, n.Var) if var.name == first.name), None)
        whole = [n.Dim(first.name, axis, type=first.type) for axis in range(array.ndim if array else 0)]
        return array if list(lengths) == whole else None

    def axes(self, axes: Sequence[int], rank: int) -> str | None:
        """An `axis` argument; None for all axes."""
        if len(axes) == rank:
            return None
        return str(axes[0]) if len(axes) == 1 else tuple_of(axes)

    # Expressions

    def print_Const(self, node: n.Const) -> str:
        if node.name:
            return node.name
        if node.type.weak:
            return self.number(node.value)
        return call(self.dtype(node.dtype), self.number(node.value.item()))

    def print_Var(self, node: n.Var) -> str:
        return node.name

    def print_Dim(self, node: n.Dim) -> str:
        return f"{node.name}.shape[{node.axis}]"

    def print_Map(self, node: n.Map) -> str:
        if node.op == "astype":
            return self.cast(node.args[0], node.type)
        return self.operation(node, [*map(self, node.args)])

    def cast(self, value: n.Expr, to: n.Type) -> str:
        if value.ndim:
            return call(f"{self.atom(value)}.astype", self.dtype(to.dtype))
        return call(_PYTHON_CASTS[to.dtype.kind] if to.weak else self.dtype(to.dtype), self(value))

    def operation(self, node: n.Map, args: list[str]) -> str:
        """`node` on operands that are printed already."""
        op, weak = node.op, node.type.weak
        by_name = not weak and all(arg.type.weak for arg in node.args)  # `np.add(1, 2)` is no Python number.
        if op in build.OPERATORS and not by_name:
            symbol = build.OPERATORS[op][0]
            return infix(symbol, *args) if len(args) == 2 else Code.at(UNARY, symbol + within(UNARY, args[0]))
        if op in ("real", "imag"):
            return f"{within(ATOM, args[0])}.{op}"
        if op == "logical_not" and weak:
            return Code.at(NOT, f"not {within(NOT, args[0])}")
        if op in ("min", "max") or (weak and op in _BUILT_INS):
            return call(_BUILT_INS[op], *args)
        if (weak and hasattr(math, name := op.replace("arc", "a"))) or (
            name := op
        ) in build.SPECIAL_FUNCTIONS:
            each = call("np.vectorize", f"math.{name}", f"[{self.dtype(node.dtype)}]")
            return call(each if node.ndim else f"math.{name}", *args)
        return call(f"{self.module}.{_SHORT_NAMES.get(op, op)}", *args)

    def print_Choose(self, node: n.Choose) -> str:
        test, yes, no = self(node.test), self(node.yes), self(node.no)
        if node.no == build.const(False):
            return Code.at(AND, f"{within(AND, test)} and {within(AND, yes)}")
        if node.yes == build.const(True):
            return Code.at(OR, f"{within(OR, test)} or {within(OR, no)}")
        return Code.at(CHOICE, f"{within(OR, yes)} if {within(OR, test)} else {no}")

    def print_Index(self, node: n.Index) -> str:
        return f"{self.atom(node.array)}[{self.subscript(node)}]"

    def print_Gather(self, node: n.Gather) -> str:
        return f"{self.atom(node.array)}[{self.subscript(node)}]"

    def print_Compress(self, node: n.Compress) -> str:
        return f"{self.atom(node.array)}[{self.subscript(node)}]"

    def subscript(self, node: n.Index | n.Gather | n.Compress) -> str:
        """What goes between the square brackets."""
        if isinstance(node, n.Index):
            texts = [*map(self.item, node.items)]
            while len(texts) > 1 and texts[-1] == ":":
                texts.pop()
            return ", ".join(texts)
        chosen = node.indices if isinstance(node, n.Gather) else [node.mask]
        return ", ".join([*[":"] * node.axis, *map(self, chosen)])

    def item(self, item: n.Item) -> str:
        if isinstance(item, n.Span):
            parts = [item.start, item.stop, *[item.step] * (item.step is not None)]
            return ":".join("" if part is None else within(OR, self(part)) for part in parts)
        return self(item.index) if isinstance(item, n.At) else "None"

    def print_Transpose(self, node: n.Transpose) -> str:
        if node.ndim == 2:
            return f"{self.atom(node.array)}.T"
        return call(f"{self.atom(node.array)}.transpose", *map(str, node.axes))

    def print_Reshape(self, node: n.Reshape) -> str:
        if node.ndim == 1 and not isinstance(node.lengths[0], n.Var | n.Const):
            return f"{self.atom(node.array)}.reshape(-1)"
        lengths = [self.lengths(node.lengths)] if self.shaped_like(node.lengths) else map(self, node.lengths)
        return call(f"{self.atom(node.array)}.reshape", *lengths)

    def print_Broadcast(self, node: n.Broadcast) -> str:
        return call(f"{self.module}.broadcast_to", self(node.array), tuple_of(map(self, node.lengths)))

    def print_Allocate(self, node: n.Allocate) -> str:
        name, fill = self.filling(node)
        dtype = None if node.dtype == build.FLOAT and not fill else self.dtype(node.dtype)
        return call(f"{self.module}.{name}", self.lengths(node.lengths), *fill, dtype=dtype)

    def filling(self, node: n.Allocate) -> tuple[str, list[str]]:
        """`empty`, `zeros`, `ones` or `full`, and the value if that takes one."""
        if node.fill is None:
            return "empty", []
        if not isinstance(node.fill, n.Const) or node.fill.name:
            plain = isinstance(node.fill, n.Map) and node.fill.op == "astype" and node.dtype.kind in "fc"
            return "full", [self(node.fill.args[0] if plain else node.fill)]  # type: ignore[attr-defined]
        value = np.asarray(node.fill.value).item()
        return (["zeros", "ones"][int(value.real)], []) if value in (0, 1) else ("full", [self.number(value)])

    def print_Arange(self, node: n.Arange) -> str:
        return call(f"{self.module}.arange", self(node.length))

    def print_Copy(self, node: n.Copy) -> str:
        return f"{self.atom(node.array)}.copy()"

    def print_Reduce(self, node: n.Reduce) -> str:
        usual = build.reduce(node.op, node.array, node.axes).dtype
        return call(
            f"{self.module}.{node.op}",
            self(node.array),
            axis=self.axes(node.axes, node.array.ndim),
            dtype=None if node.dtype == usual else self.dtype(node.dtype),
            keepdims=node.keepdims or None,
        )

    def print_Scan(self, node: n.Scan) -> str:
        name = {"add": "cumsum", "multiply": "cumprod"}.get(node.op, f"{node.op}.accumulate")
        dtype = None if node.dtype == node.array.dtype and node.dtype.kind in "fc" else self.dtype(node.dtype)
        return call(
            f"{self.module}.{name}", self(node.array), axis=self.axes([node.axis], node.ndim), dtype=dtype
        )

    def print_Matmul(self, node: n.Matmul) -> str:
        return infix("@", self(node.left), self(node.right))

    def print_Sort(self, node: n.Sort) -> str:
        name, kind = ("argsort", '"stable"') if node.indices else ("sort", None)
        return call(
            f"{self.module}.{name}", self(node.array), axis=self.axes([node.axis], node.ndim), kind=kind
        )

    def print_Library(self, node: n.Library) -> str:
        texts = [(name, self.argument(given)) for name, given in node.arguments]
        first, rest = texts[: node.positional], dict(texts[node.positional :])
        return call(f"{self.module}.{node.name}", *(text for _, text in first), **rest)

    def argument(self, given: Any) -> str:
        if isinstance(given, tuple):
            return tuple_of(map(self.argument, given))
        if isinstance(given, n.Expr):
            return self(given)
        return self.dtype(given) if isinstance(given, np.dtype) else repr(given)

    def print_Invoke(self, node: n.Invoke) -> str:
        return call(node.name, *map(self, node.args))

    # Statements

    def block(self, block: n.Block) -> list[str]:
        lines = []
        for statement in block:
            self.place = statement.place if statement.place.line else self.place
            lines += getattr(self, f"print_{type(statement).__name__}")(statement)
        return lines

    def suite(self, header: str, block: n.Block) -> list[str]:
        lines = self.block(block)
        idle = all(not line or line.startswith("#") for line in lines)
        return [f"{header}:", *indented(lines + ["pass"] * idle)]

    def print_Comment(self, node: n.Comment) -> list[str]:
        return [node.text]

    def print_Assign(self, node: n.Assign) -> list[str]:
        if not node.target.ndim and (update := build.update_of(node.target, node.value)):
            return self.update(node.target.name, node.value, *update)
        return [f"{node.target.name} = {self(node.value)}"]

    def update(self, target: str, value: n.Expr, op: str, other: n.Expr) -> list[str]:
        """`target += other`, unless this printer makes more of the operation than an operator."""
        symbol, text = build.OPERATORS[op][0], self(value)
        if text == infix(symbol, target, self(other)):
            return [f"{target} {symbol}= {self(other)}"]
        return [f"{target} = {text}"]

    def print_Store(self, node: n.Store) -> list[str]:
        target = node.target
        if node.combine:
            assert isinstance(target, n.Gather)
            key = [*["slice(None)"] * target.axis, *map(self, target.indices)]
            where = key[0] if len(key) == 1 else tuple_of(key)
            return [call(f"{self.module}.{node.combine}.at", self(target.array), where, self(node.value))]
        indexed = isinstance(target, n.Index | n.Gather | n.Compress)
        update = build.update_of(target, node.value) if node.value.dtype.kind == target.dtype.kind else None
        if update and (indexed or isinstance(target, n.Var)):
            lines = self.update(self(target), node.value, *update)
            if indexed or not lines[0].startswith(f"{self(target)} = "):
                return lines
        return [f"{self(target) if indexed else self.atom(target) + '[:]'} = {self(node.value)}"]

    def print_Call(self, node: n.Call) -> list[str]:
        names = ", ".join(target.name for target in node.targets)
        return [f"{names} = {self(node.call)}" if names else self(node.call)]

    def range_arguments(self, node: n.For) -> list[str]:
        parts = [node.start, node.stop, node.step]
        if node.step == build.const(1):
            parts = parts[node.start == build.const(0) : 2]
        return [*map(self, parts)]

    def print_For(self, node: n.For) -> list[str]:
        return self.suite(f"for {node.var.name} in {call('range', *self.range_arguments(node))}", node.body)

    def print_While(self, node: n.While) -> list[str]:
        return self.suite(f"while {self(node.test)}", node.body)

    def print_If(self, node: n.If) -> list[str]:
        lines = self.suite(f"if {self(node.test)}", node.body)
        match node.orelse:
            case ():
                return lines
            case (n.If(),) if (chain := self.block(node.orelse))[0].startswith("if "):
                return [*lines, f"el{chain[0]}", *chain[1:]]
        return lines + self.suite("else", node.orelse)

    def print_Break(self, node: n.Break) -> list[str]:
        return ["break"]

    def print_Continue(self, node: n.Continue) -> list[str]:
        return ["continue"]

    def print_Raise(self, node: n.Raise) -> list[str]:
        return [f"raise {node.error}({node.message!r})" if node.message else f"raise {node.error}"]

    def print_Check(self, node: n.Check) -> list[str]:
        test = build.python("not_equal", node.left, node.right)
        message = f"this port assumes that {self(node.left)} == {self(node.right)}"
        return self.block((n.If(test, (n.Raise("ValueError", message),)),))

    # Functions

    def decorators(self, function: n.Function) -> list[str]:
        """Whole lines, to go above the `def`."""
        return []

    def parameters(self, function: n.Function) -> str:
        return ", ".join(param.name for param in function.params)

    def function(self, function: n.Function) -> list[str]:
        self.current, self.place = function, function.place
        lines = docstring(function.doc) + self.block(function.body)
        if function.results:
            lines.append(f"return {', '.join(map(self, function.results))}")
        elif all(isinstance(statement, n.Comment) for statement in function.body):
            lines.append("pass")
        return [
            *self.decorators(function),
            f"def {function.name}({self.parameters(function)}):",
            *indented(lines),
        ]
