"""The second pass: run the program once under NumPy, and note what each expression turns out to be.

Numba infers types by rules of its own: `float32 * 0.5` is a float64 there. With NumPy's answers in hand, the
translation can spell every conversion out.
"""

import ast
import copy
import operator
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from npbench.derive.numba.simplify import fill, is_in_place
from npbench.derive.program import Program
from npbench.errors import Unsupported

VARIES: Any = object()

_WEAK = (bool, int, float, complex)
_IN_PLACE = {"Mult": "imul", "Div": "itruediv", "MatMult": "imatmul"}


@dataclass(frozen=True)
class Fact:
    """What held for every value of one expression."""

    form: Literal["scalar", "array", "tuple", "list", "other", "mixed"]
    dtype: np.dtype = np.dtype(object)
    constant: Any = VARIES  # the one integer, flag, string, dtype or None, or the one tuple of them
    items: tuple["Fact", ...] = ()  # of a tuple; for a list, one that covers all its items
    weak: bool = False  # a Python number, which takes the precision of the other operand
    boxed: bool = False  # a scalar in an array without dimensions
    joined: bool = False  # a scalar of several types, of which `dtype` holds them all
    lifted: bool = False  # an array that starts as a scalar, as a running total may
    shape: tuple[int, ...] = ()  # the largest
    extents: tuple[frozenset[int], ...] = ()  # every length of each axis
    order: tuple[int, ...] = ()  # the axes, from the longest stride to the shortest
    dense: tuple[bool, ...] = ()  # for each axis, whether its elements are adjacent
    contiguous: bool = False  # in C order
    views: frozenset[bool] = frozenset()  # whether a call returned a view of an argument

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def numeric(self) -> bool:
        return self.form in ("scalar", "array")


class _Log:
    """The values of one expression, kept as cheaply as possible: it runs inside the innermost loops."""

    def __init__(self) -> None:
        self.types: set[type] = set()
        self.arrays: set[tuple[np.dtype, tuple[int, ...], tuple[int, ...]]] = set()
        self.low, self.high = np.inf, -np.inf
        self.constants: set[Any] = set()
        self.items: list[_Log] = []
        self.lengths: set[int] = set()
        self.views: set[bool] = set()

    def note(self, value: Any) -> Any:
        kind = type(value)
        self.types.add(kind)
        if kind is np.ndarray:
            self.arrays.add((value.dtype, value.shape, value.strides))
        elif kind is int:
            if value < self.low:
                self.low = value
            if value > self.high:
                self.high = value
        elif kind is float or kind is np.float64:
            pass
        elif isinstance(value, tuple):
            self.lengths.add(len(value))
            self.items += [_Log() for _ in value[len(self.items) :]]
            for log, item in zip(self.items, value, strict=False):
                log.note(item)
        elif kind is list:
            self.items = self.items or [_Log()]
            for item in value[:1] + value[-1:]:
                self.items[0].note(item)
        elif len(self.constants) < 2:
            if value is None or isinstance(value, str | bool | type | np.dtype | np.integer | np.bool_):
                self.constants.add(value)
        return value

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        if type(result) is np.ndarray and result.size:
            self.views.add(any(type(a) is np.ndarray and np.may_share_memory(a, result) for a in arguments))
        if function is np.argsort and not np.array_equal(result, np.argsort(arguments[0], kind="stable")):
            raise Unsupported("np.argsort meets ties, whose order is unspecified; pass kind='stable'")
        return self.note(result)

    def store(self, value: Any, container: Any, index: Any) -> None:
        container[index] = value
        self.note(container[index])

    def fact(self) -> Fact:
        scalars = [kind for kind in self.types if kind in _WEAK or issubclass(kind, np.number | np.bool_)]
        dtypes = {dtype for dtype, _, _ in self.arrays}
        if len(scalars) + bool(self.arrays) == len(self.types) and all(d.kind in "biufc" for d in dtypes):
            return self.number(scalars, dtypes)
        if all(issubclass(kind, tuple) for kind in self.types) and len(self.lengths) == 1:
            items = tuple(log.fact() for log in self.items)
            constant = tuple(item.constant for item in items)
            return Fact("tuple", constant=VARIES if VARIES in constant else constant, items=items)
        if self.types == {list}:
            return Fact("list", items=tuple(log.fact() for log in self.items if log.types))
        single = len(self.types) == len(self.constants) == 1
        return Fact("other", constant=next(iter(self.constants)) if single else VARIES)

    def number(self, scalars: list[type], dtypes: set[np.dtype]) -> Fact:
        strong: list[Any] = [*dtypes, *(kind for kind in scalars if kind not in _WEAK)]
        dtype = np.result_type(*strong, *(kind() for kind in scalars if kind in _WEAK))
        if int in scalars and dtype.kind in "iu":
            if not np.iinfo(dtype).min <= self.low <= self.high <= np.iinfo(dtype).max:
                fits = [d for d in (np.int64, np.uint64) if np.iinfo(d).min <= self.low <= np.iinfo(d).max]
                dtype = np.dtype(next((d for d in fits if self.high <= np.iinfo(d).max), object))
        ranks = {len(shape) for _, shape, _ in self.arrays}
        if len(ranks) > 1 or (len(dtypes) > 1 and ranks != {0}):
            return Fact("mixed")
        if ranks <= {0}:
            values = self.constants | ({self.low, self.high} if int in scalars else set())
            single = len(values) == 1 and dtype.kind in "biu" and not ranks
            constant = values.pop() if single else VARIES
            return Fact(
                "scalar", dtype, constant, weak=not strong, boxed=bool(ranks), joined=len(self.types) > 1
            )
        _, shape, strides = max(self.arrays, key=lambda array: (np.prod(array[1]), array[1:]))
        axes = range(len(shape))
        in_order = _contiguous(dtype.itemsize, shape, strides)
        return Fact(
            "array",
            dtype,
            lifted=bool(scalars),
            shape=shape,
            extents=tuple(frozenset([1][: len(scalars)] + [s[k] for _, s, _ in self.arrays]) for k in axes),
            order=tuple(axes if in_order else sorted(axes, key=lambda k: (shape[k] > 1, -abs(strides[k])))),
            dense=tuple(all(s[k] < 2 or t[k] == d.itemsize for d, s, t in self.arrays) for k in axes),
            contiguous=all(_contiguous(d.itemsize, s, t) for d, s, t in self.arrays),
            views=frozenset(self.views),
        )


def _contiguous(step: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if extent > 1 and stride != step:
            return 0 in shape
        step *= extent
    return True


@dataclass(frozen=True)
class Observation:
    """The facts of the expressions that ran, a subscript that is assigned to included, and the statements."""

    facts: dict[ast.AST, Fact]
    executed: set[ast.AST]


def observe(program: Program, arguments: Sequence[Any]) -> Observation:
    """Run `program` on copies of `arguments`."""
    probes = _Probes()
    probed = copy.copy(program)
    probed.functions = {name: probes.visit(definition) for name, definition in program.functions.items()}
    probed.constants = copy.deepcopy(program.constants)
    executed = [False] * len(probes.statements)
    logs = {f"__log{number}": log for number, log in enumerate(probes.logs.values())}
    entry = probed.execute(__executed=executed, __operator=operator, **logs)[program.entry]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        entry(*(np.copy(a) if isinstance(a, np.ndarray) else copy.deepcopy(a) for a in arguments))
    facts = {node: log.fact() for node, log in probes.logs.items() if log.types}
    for node, fact in facts.items():
        if fact.numeric and fact.dtype.name in ("object", "float16", "float128", "complex256"):
            what = "integers beyond 64 bits" if fact.dtype == object else fact.dtype.name
            raise program.refusal(node, f"Numba has no {what}")
    return Observation(facts, {node for node, ran in zip(probes.statements, executed, strict=True) if ran})


class _Probes:
    """Makes a copy of a tree in which every statement and expression reports to a log."""

    def __init__(self) -> None:
        self.logs: dict[ast.AST, _Log] = {}
        self.statements: list[ast.stmt] = []

    def log(self, node: ast.AST, method: str, arguments: list[Any], keywords: Sequence[Any] = ()) -> ast.Call:
        function = fill(f"__log{len(self.logs)}.{method}", node)
        self.logs[node] = _Log()
        return ast.copy_location(ast.Call(function, arguments, list(keywords)), node)

    def copy(self, node: Any) -> Any:
        made = copy.copy(node)
        for name, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(made, name, [part for item in value for part in self.expand(item)])
            elif isinstance(value, ast.AST):
                setattr(made, name, self.visit(value))
        return made

    def expand(self, node: Any) -> list[Any]:
        if not isinstance(node, ast.stmt):
            return [self.visit(node) if isinstance(node, ast.AST) else node]
        mark = ast.parse(f"__executed[{len(self.statements)}] = True").body[0]
        self.statements.append(node)
        return [mark, self.visit(node)]

    def visit(self, node: Any) -> Any:
        match node:
            case ast.Assign(targets=[ast.Subscript() as target]):
                index = ast.Subscript(fill("np.s_", node), self.visit(target.slice), ast.Load())
                call = self.log(target, "store", [self.visit(node.value), self.visit(target.value), index])
                return ast.copy_location(ast.Expr(call), node)
            case ast.BinOp() if is_in_place(node):
                name = type(node.op).__name__
                function = fill(
                    "__operator." + _IN_PLACE.get(name, f"i{name.removeprefix('Bit').lower()}"), node
                )
                update = ast.Call(function, [self.visit(node.left), self.visit(node.right)], [])
                return self.log(node, "note", [ast.copy_location(update, node)])
            case ast.Call():
                arguments = [self.visit(argument) for argument in node.args]
                keywords = [self.copy(keyword) for keyword in node.keywords]
                return self.log(node, "call", [self.callee(node.func), *arguments], keywords)
            case ast.Attribute() if is_library_name(node):
                return self.log(node, "note", [node])
            case ast.JoinedStr():
                return node
            case ast.Slice() | ast.Starred():
                return self.copy(node)
            case ast.expr() if isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                return self.log(node, "note", [self.copy(node)])
        return self.copy(node)

    def callee(self, node: ast.expr) -> ast.expr:
        return node if is_library_name(node) else self.copy(node)


def is_library_name(node: ast.AST) -> bool:
    """Whether `node` is a dotted name in `np` or `math`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in ("np", "math")
