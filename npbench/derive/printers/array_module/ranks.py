"""How many axes each expression has, as far as the source and the arguments say. What is known needs no guard."""

import ast
import functools
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

#: A number of axes, one of the three below, or None if nothing is known.
Rank: TypeAlias = int | None
NUMBER = -1  # a Python number. The rank 0 is an element, or something that is a number at times.
NUMBERS = -2  # a shape, a range or another tuple of Python numbers
ARRAY = 99  # at least one axis

_REDUCTIONS = frozenset("all any argmax argmin max mean min prod std sum var".split())
_ALIKE = frozenset(
    "astype cholesky conj copy empty_like flip full_like inv ones_like roll sort zeros_like".split()
)
_SHAPED = frozenset("empty full ones zeros".split())
_ARRAYS = dict.fromkeys("arange bincount flatten linspace ravel".split(), 1)
_ARRAYS |= dict.fromkeys("cov eye identity outer".split(), 2)
_ARRAYS |= dict.fromkeys("concatenate cumsum diag hstack repeat solve stack tril triu vstack".split(), ARRAY)


class _Unbound(Exception):
    """A name has no rank yet."""


def of_value(value: Any) -> Rank:
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim
    if isinstance(value, tuple | range) and all(of_value(item) == NUMBER for item in value):
        return NUMBERS
    return NUMBER if isinstance(value, numbers.Number) else None


def is_array(rank: Rank) -> bool:
    return rank is not None and rank > 0


class Ranks:
    """A name has one rank throughout its function, which covers all that it is ever bound to."""

    def __init__(
        self,
        functions: Mapping[str, ast.FunctionDef],
        entry: str,
        arguments: Mapping[str, Any],
        constants: Mapping[str, Any],
    ) -> None:
        self.functions = functions
        self.constants = {name: of_value(value) for name, value in constants.items()}
        self.names: dict[tuple[str, str], Rank] = {
            (entry, name): of_value(v) for name, v in arguments.items()
        }
        self.locals = {name: _locals(function) for name, function in functions.items()}
        self._settle()
        # What is still without a rank is bound in a way that this does not follow.
        self.names = {
            (name, one): None for name in functions for one in (*self.locals[name], "")
        } | self.names
        self._settle()

    def of(self, function: str, node: ast.expr) -> Rank:
        self.scope = function
        return self._rank(node)

    def _settle(self) -> None:
        before = None
        while before != self.names:
            before = dict(self.names)
            for self.scope, function in self.functions.items():  # noqa: B020
                for node in ast.walk(function):
                    try:
                        self._follow(node, function)
                    except _Unbound:
                        continue

    def _follow(self, node: ast.AST, function: ast.FunctionDef) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AugAssign(ast.Name(name) as target, op, value):
                self._note(
                    self.scope,
                    name,
                    own if is_array(own := self._rank(target)) else self._rank(ast.BinOp(target, op, value)),
                )
            case ast.For(target, values) | ast.comprehension(target, values):
                self._bind(target, _item(self._rank(values)))
            case ast.NamedExpr(target) | ast.withitem(_, ast.expr() as target):
                self._bind(target, None)
            case ast.Return(value):
                self._note(self.scope, "", self._rank(value) if value else None)
            case ast.Lambda(parameters) | ast.FunctionDef(_, parameters) if node is not function:
                self._forget(self.scope, parameters)
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Name) and child.id in self.functions:
                self._pass(child.id, node if isinstance(node, ast.Call) and node.func is child else None)

    def _pass(self, callee: str, call: ast.Call | None) -> None:
        """A helper is called, or handed to who knows what."""
        parameters = self.functions[callee].args
        names = [arg.arg for arg in (*parameters.posonlyargs, *parameters.args)]
        if (
            call is None
            or any(isinstance(arg, ast.Starred) for arg in call.args)
            or not all(k.arg for k in call.keywords)
        ):
            return self._forget(callee, parameters)
        given = dict(zip(reversed(names), reversed(parameters.defaults), strict=False))
        given |= {
            arg.arg: one
            for arg, one in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
            if one
        }
        given |= dict(zip(names, call.args, strict=False)) | {str(k.arg): k.value for k in call.keywords}
        for name, value in given.items():
            self._note(callee, name, self._rank(value))

    def _forget(self, function: str, parameters: ast.arguments) -> None:
        self.names |= {
            (function, node.arg): None for node in ast.walk(parameters) if isinstance(node, ast.arg)
        }

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            if not any(isinstance(one, ast.Starred) for one in (*target.elts, *value.elts)):
                for pair in zip(target.elts, value.elts, strict=False):
                    self._assign(*pair)
                return
        self._bind(target, self._rank(value))

    def _bind(self, target: ast.expr, rank: Rank) -> None:
        match target:
            case ast.Name(name):
                self._note(self.scope, name, rank)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._bind(part, _item(rank))
            case ast.Starred(part):
                self._bind(part, None)

    def _note(self, function: str, name: str, rank: Rank) -> None:
        self.names[function, name] = _either(self.names.get((function, name), rank), rank)

    def _named(self, function: str, name: str) -> Rank:
        if (function, name) not in self.names:
            raise _Unbound
        return self.names[function, name]

    def _rank(self, node: ast.expr) -> Rank:
        match node:
            case ast.Constant(value):
                return of_value(value)
            case ast.Name(name):
                return (
                    self._named(self.scope, name)
                    if name in self.locals[self.scope]
                    else self.constants.get(name)
                )
            case ast.Attribute(ast.Name("np" | "math"), "e" | "inf" | "nan" | "pi") | ast.Attribute(
                _, "ndim" | "size"
            ):
                return NUMBER
            case ast.Attribute(_, "shape"):
                return NUMBERS
            case ast.Attribute(value, "T" | "real" | "imag") | ast.UnaryOp(
                ast.USub() | ast.UAdd() | ast.Invert(), value
            ):
                return self._rank(value)
            case ast.BinOp(left, ast.MatMult(), right):
                return _product(self._rank(left), self._rank(right))
            case ast.BinOp(left, _, right) | ast.Compare(
                left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq() | ast.NotEq()], [right]
            ):
                return _broadcast([self._rank(left), self._rank(right)])
            case ast.IfExp(_, yes, no):
                return _either(self._rank(yes), self._rank(no))
            case ast.Tuple(items):
                return NUMBERS if all(self._rank(item) == NUMBER for item in items) else None
            case ast.Subscript(value, key):
                return self._indexed(self._rank(value), key.elts if isinstance(key, ast.Tuple) else [key])
            case ast.Call() if not any(isinstance(arg, ast.Starred) for arg in node.args):
                return self._called(node)
        return None

    def _indexed(self, rank: Rank, key: list[ast.expr]) -> Rank:
        if rank == NUMBERS:
            return NUMBERS if isinstance(key[0], ast.Slice) else NUMBER
        added = [part for part in key if ast.unparse(part) in ("None", "np.newaxis")]
        parts = [self._rank(part) for part in key if not (isinstance(part, ast.Slice) or part in added)]
        if rank is not None and 0 < rank < ARRAY and all(part in (NUMBER, 0) for part in parts):
            return max(0, rank - len(parts) + len(added))
        sliced = len(parts) < len(key) and (is_array(rank) or len(key) > 1)
        return ARRAY if sliced or any(map(is_array, parts)) else None

    def _called(self, call: ast.Call) -> Rank:
        path, args = ast.unparse(call.func), call.args
        if path in self.functions:
            return self._named(path, "")
        if path in ("bool", "complex", "float", "int", "len") or path.startswith("math."):
            return NUMBER
        if path == "range" or (path == "reversed" and self._rank(args[0]) == NUMBERS):
            return NUMBERS
        if path == "abs" or (path in ("max", "min") and len(args) > 1):
            return functools.reduce(_either, map(self._rank, args))
        if not isinstance(call.func, ast.Attribute):
            return None
        name, options = call.func.attr, {keyword.arg: keyword.value for keyword in call.keywords}
        if ast.unparse(call.func.value) not in ("np", "np.linalg"):
            if not is_array(self._rank(call.func.value)):
                return None
            args = [call.func.value, *args]
        return (
            self._of_function(name, args, options)
            if args and options.keys().isdisjoint({None, "shape"})
            else None
        )

    def _of_function(self, name: str, args: list[ast.expr], options: dict[str | None, ast.expr]) -> Rank:
        if name in _ARRAYS:
            return _ARRAYS[name] if name != "linspace" or self._rank(args[0]) in (NUMBER, 0) else ARRAY
        if name in _SHAPED or name == "reshape":
            shape = args[:1] if name in _SHAPED else args[1:]
            lengths = shape[0].elts if len(shape) == 1 and isinstance(shape[0], ast.Tuple) else shape
            if lengths and all(self._rank(length) in (NUMBER, 0) for length in lengths):
                return len(lengths)
            return ARRAY if len(lengths) > 1 else None
        first = self._rank(args[0])
        if name in _ALIKE:
            return first if is_array(first) else None
        if name in _REDUCTIONS:
            axis = args[1] if len(args) > 1 else options.get("axis")
            if "keepdims" in options:
                return first if ast.unparse(options["keepdims"]) == "True" and is_array(first) else None
            if axis is None:
                return 0
            return (
                first - 1 if first is not None and 0 < first < ARRAY and self._rank(axis) == NUMBER else None
            )
        if name in ("dot", "matmul") and len(args) == 2:
            return _product(first, self._rank(args[1]))
        function = getattr(np, name, None)
        mapped = isinstance(function, np.ufunc) and function.nout == 1 and not function.signature
        if mapped or (name in ("clip", "where") and len(args) == 3):
            return (
                0
                if (rank := _broadcast(map(self._rank, args))) == NUMBER
                else None
                if rank == NUMBERS
                else rank
            )
        return None


def _locals(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _either(one: Rank, other: Rank) -> Rank:
    if one == other:
        return one
    if {one, other} == {NUMBER, 0}:
        return 0
    return ARRAY if is_array(one) and is_array(other) else None


def _item(rank: Rank) -> Rank:
    if rank == NUMBERS:
        return NUMBER
    return rank - 1 if rank is not None and 0 < rank < ARRAY else None


def _broadcast(given: Iterable[Rank]) -> Rank:
    ranks = list(given)
    known = [rank for rank in ranks if rank is not None and rank != NUMBERS]
    if len(known) < len(ranks):
        return ARRAY if any(map(is_array, known)) else None
    return max(known)


def _product(left: Rank, right: Rank) -> Rank:
    if left in (1, 2) and right in (1, 2):
        return left + right - 2
    return ARRAY if any(rank is not None and 1 < rank < ARRAY for rank in (left, right)) else None
