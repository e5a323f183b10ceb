"""The type that NumPy gives each expression, from a run that takes both branches and cuts loops short."""

import ast
import contextlib
import copy
import functools
import itertools
import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import CodeType
from typing import Any, Literal

import numpy as np

from npbench.derive.pythran.simplify import Simplified
from npbench.errors import one_line

# Enough for a variable to go from the type that it starts with to the one that it keeps.
_ITERATIONS = 3
_ITERATIONS_THAT_APPEND = 100_000


@dataclass(frozen=True)
class Type:
    kind: Literal["array", "scalar", "tuple", "list", "none", "other"]
    dtype: np.dtype = np.dtype(object)
    ndim: int = 0
    weak: bool = False  # a Python number, which takes the precision of what it meets
    items: tuple["Type", ...] = ()

    @classmethod
    def of(cls, value: Any) -> "Type":
        if isinstance(value, np.ndarray) and value.ndim:
            return cls("array", value.dtype, value.ndim)
        if isinstance(value, np.ndarray | np.number | np.bool_):
            return cls("scalar", value.dtype)
        if type(value) is int and not -(2**63) <= value < 2**63:
            raise OverflowError("an integer needs more than 64 bits")
        if type(value) in (bool, int, float, complex):
            return cls("scalar", np.dtype(type(value)), weak=True)
        if isinstance(value, tuple):
            return cls("tuple", items=tuple(map(cls.of, value)))
        return cls("list" if isinstance(value, list) else "none" if value is None else "other")

    @property
    def promotes_as(self) -> Any:
        """What stands for this type in `ufunc.resolve_dtypes`."""
        return (
            {"i": int, "f": float, "c": complex}.get(self.dtype.kind, self.dtype) if self.weak else self.dtype
        )

    def join(self, other: "Type") -> "Type":
        """The type of a C++ variable that holds either."""
        if self == other:
            return self
        if self.kind == other.kind == "scalar":
            samples = [one.dtype.type(0).item() if one.weak else one.dtype for one in (self, other)]
            return Type("scalar", np.result_type(*samples), weak=self.weak and other.weak)
        if self.kind == other.kind == "tuple" and len(self.items) == len(other.items):
            return Type("tuple", items=tuple(map(Type.join, self.items, other.items)))
        raise TypeError("the value changes its type or rank from one iteration to the next")


class _Jump(Exception):
    def __init__(self, node: ast.stmt, value: Any = None) -> None:
        self.node, self.value = node, value


class Trace:
    """What was seen of a simplified program. The values are meaningless; only their types are kept."""

    def __init__(self, code: Simplified, arguments: list[Any]) -> None:
        self.code = code
        self.types: dict[ast.AST, Type] = {}
        self.scattered: set[ast.AST] = set()  # arrays that were not in C order
        self.stretched: set[ast.stmt] = set()  # stores that repeat their value along an axis of length 1
        self.failures: dict[ast.stmt, str] = {}  # statements that never ran to their end, or have no one type
        self._passed: set[ast.stmt] = set()
        self._nodes: list[ast.AST] = []
        self._shapes: dict[ast.AST, tuple[int, ...]] = {}
        self._compiled: dict[ast.AST, CodeType] = {}
        self._conflict: str | None = None
        self._globals = {name: functools.partial(self._call, name) for name in code.functions}
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            self._call(code.entry, *(np.array(v) if isinstance(v, np.ndarray) else v for v in arguments))

    def _call(self, name: str, *values: Any) -> Any:
        function = self.code.functions[name]
        names: dict[str, Any] = {
            "np": np,
            "math": math,
            "_see": self._see,
            "_either": _either,
            "_returned": [],
            **self._globals,
        }
        names |= dict(zip((argument.arg for argument in function.args.args), values, strict=True))
        try:
            self._block(function.body, names)
        except _Jump as jump:
            return functools.reduce(_widened, names["_returned"], jump.value)
        return None

    def _block(self, statements: list[ast.stmt], names: dict[str, Any]) -> None:
        for position, node in enumerate(statements):
            try:
                self._statement(node, names)
            except _Jump:
                self._pass(node)
                self._imagine(statements[position + 1 :], names)
                raise
            except MemoryError:
                raise
            except Exception as error:
                if node not in self._passed:
                    self.failures.setdefault(node, f"its types could not be found ({one_line(error)})")
            else:
                self._pass(node)

    def _imagine(self, statements: list[ast.stmt], names: dict[str, Any]) -> dict[str, Any]:
        """The variables after statements that this run would have passed over."""
        imagined = {k: list(v) if type(v) is list and k != "_returned" else v for k, v in names.items()}
        with contextlib.suppress(_Jump):
            self._block(statements, imagined)
        return imagined

    def _pass(self, node: ast.stmt) -> None:
        if node not in self._passed:
            self._passed.add(node)
            self.failures.pop(node, None)
        if self._conflict:
            self.failures[node], self._conflict = self._conflict, None

    def _statement(self, node: ast.stmt, names: dict[str, Any]) -> None:
        match node:
            case ast.If():
                self._branches(node, names)
            case ast.For(target=ast.Name(id=counter)):
                counts = self._run(node.iter, names)
                self._loop(node, names, ({counter: count} for count in counts or [counts.start]))
            case ast.While():
                tests = iter(lambda: bool(self._run(node.test, names)), False)
                self._run(node.test, names)
                self._loop(node, names, itertools.chain([{}], ({} for _ in tests)))
            case ast.Return(value=ast.expr() as value):
                names["_returned"].append(self._run(value, names))
                raise _Jump(node, names["_returned"][-1])
            case ast.Return() | ast.Break() | ast.Continue():
                raise _Jump(node)
            case ast.Assign(targets=[ast.Subscript() as target]) | ast.AugAssign(target=target):
                self._run(target, names)
                self._run(node, names)
                sizes = zip(self._shapes[node.value][::-1], self._shapes[target][::-1], strict=False)
                if any(given != wanted for given, wanted in sizes):
                    self.stretched.add(node)
            case ast.Assign() | ast.Expr():
                self._run(node, names)

    def _branches(self, node: ast.If, names: dict[str, Any]) -> None:
        taken, other = (node.body, node.orelse) if self._run(node.test, names) else (node.orelse, node.body)
        imagined = self._imagine(other, names)
        self._block(taken, names)
        for name, value in imagined.items():
            names[name] = _widened(names.get(name, value), value)

    def _loop(
        self, node: ast.For | ast.While, names: dict[str, Any], steps: Iterable[dict[str, Any]]
    ) -> None:
        # The length of a list becomes the shape of an array.
        appends = any(isinstance(part, ast.Attribute) and part.attr == "append" for part in ast.walk(node))
        for step in itertools.islice(steps, _ITERATIONS_THAT_APPEND if appends else _ITERATIONS):
            names |= step
            try:
                self._block(node.body, names)
            except _Jump as jump:
                if isinstance(jump.node, ast.Return):
                    raise
                if isinstance(jump.node, ast.Break):
                    return

    def _run(self, node: ast.expr | ast.stmt, names: dict[str, Any]) -> Any:
        if node not in self._compiled:
            watched = self._watched(node, read=isinstance(node, ast.expr))
            if isinstance(node, ast.expr):
                self._compiled[node] = compile(ast.fix_missing_locations(ast.Expression(watched)), "", "eval")
            else:
                self._compiled[node] = compile(
                    ast.fix_missing_locations(ast.Module([watched], [])), "", "exec"
                )
        return eval(self._compiled[node], names)

    def _watched(self, node: Any, read: bool = False) -> Any:
        """A copy of a tree in which every value passes through `_see`; `read` turns a target into a value."""
        if isinstance(node, list):
            return [self._watched(item) for item in node]
        if not isinstance(node, ast.AST):
            return node
        twin: Any = copy.copy(node)
        for field, value in ast.iter_fields(node):
            setattr(twin, field, self._watched(value))
        if read and hasattr(twin, "ctx"):
            twin.ctx = ast.Load()
        stored = isinstance(getattr(twin, "ctx", None), ast.Store)
        if not isinstance(node, ast.expr) or stored or isinstance(node, ast.Starred):
            return twin
        if isinstance(node, ast.IfExp | ast.BoolOp):
            sides = twin.values if isinstance(node, ast.BoolOp) else [twin.body, twin.orelse]
            later = [ast.Lambda(ast.arguments([], [], None, [], [], None, []), side) for side in sides]
            twin = ast.Call(ast.Name("_either", ast.Load()), [twin, *later], [])
        self._nodes.append(node)
        return ast.Call(ast.Name("_see", ast.Load()), [ast.Constant(len(self._nodes) - 1), twin], [])

    def _see(self, number: int, value: Any) -> Any:
        node = self._nodes[number]
        self._shapes[node] = value.shape if isinstance(value, np.ndarray) else ()
        if isinstance(value, np.ndarray) and not value.flags.c_contiguous:
            self.scattered.add(node)
        try:
            seen = Type.of(value)
            self.types[node] = self.types.get(node, seen).join(seen)
        except (TypeError, OverflowError) as error:
            self._conflict = str(error)
        return value


def _either(value: Any, *sides: Callable[[], Any]) -> Any:
    """`value`, after a look at the operands that it may have skipped."""
    for side in sides:
        with contextlib.suppress(Exception):
            value = _widened(value, side())
    return value


def _widened(value: Any, other: Any) -> Any:
    """A number in the type that it shares with what another path gives: `total = 0` may become a float."""
    numbers = np.number | int | float | complex
    if isinstance(value, numbers) and isinstance(other, numbers) and type(value) is not type(other):
        return value + type(other)(0)
    return value
