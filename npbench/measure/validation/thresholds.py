"""The numbers that a reference compares its data with, read from its source. Data on one side tests one branch."""

import ast
import inspect
import math
import sysconfig
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

_CLIPS = {"maximum", "minimum", "fmax", "fmin", "clip", "max", "min"}
_SIGNS = {"abs", "absolute", "fabs", "sign", "signbit", "copysign", "heaviside"}
_NANS = {"isnan", "isfinite", "nan_to_num", "nansum", "nanmean", "nanmax", "nanmin", "nanstd", "nanmedian"}
_SIZES = {"shape", "size", "ndim", "dtype", "len", "range"}
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib"))


@dataclass(frozen=True)
class Threshold:
    value: float | None  # NaN, for a test of that; None, where data is compared with other data
    equality: bool  # Otherwise it is the sides that matter.
    arguments: frozenset[str]  # the arrays that the compared value comes from


def find(reference: Callable[..., Any], arguments: Mapping[str, Any]) -> list[Threshold]:
    """Those of `reference` and of its helpers, for `arguments` in the order of its parameters."""
    arrays = frozenset(name for name, value in arguments.items() if isinstance(value, np.ndarray))
    found: list[Threshold] = []
    for function, tree in _sources(reference):
        parameters = [argument.arg for argument in tree.args.posonlyargs + tree.args.args]
        own = (
            dict(zip(parameters, arguments, strict=False)) if function is inspect.unwrap(reference) else None
        )
        if own is None:
            origins, numbers = dict.fromkeys(parameters, arrays), function.__globals__
        else:
            origins = {parameter: arrays & {name} for parameter, name in own.items()}
            numbers = function.__globals__ | {parameter: arguments[name] for parameter, name in own.items()}
        found += _Reader(tree, origins, numbers).thresholds()
    return list(dict.fromkeys(found))


def _sources(reference: Callable[..., Any]) -> Iterator[tuple[FunctionType, ast.FunctionDef]]:
    functions = [inspect.unwrap(reference)]
    for function in functions:
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        except (OSError, TypeError, SyntaxError):
            continue
        if not (isinstance(tree, ast.FunctionDef) and isinstance(function, FunctionType)):
            continue
        yield function, tree
        for call in (node.func for node in ast.walk(tree) if isinstance(node, ast.Call)):
            first, *attributes = ast.unparse(call).split(".")
            helper = function.__globals__.get(first)
            for attribute in attributes:
                helper = vars(helper).get(attribute) if inspect.ismodule(helper) else None
            if isinstance(helper, FunctionType) and not helper.__code__.co_filename.startswith(_LIBRARIES):
                functions += [helper] * (helper not in functions)


class _Reader:
    def __init__(
        self, tree: ast.FunctionDef, origins: dict[str, frozenset[str]], numbers: Mapping[str, Any]
    ) -> None:
        self.tree, self.origins, self.numbers = tree, origins, numbers
        assignments = sorted(
            (node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AugAssign | ast.For)),
            key=lambda node: node.lineno,
        )
        for node in assignments * 2:  # A loop carries values back to its top.
            origin = self.origin(node.iter if isinstance(node, ast.For) else node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                    name = ast.unparse(part).partition("[")[0]
                    self.origins[name] = self.origins.get(name, frozenset()) | origin

    def origin(self, node: ast.AST) -> frozenset[str]:
        if isinstance(node, ast.Name):
            return self.origins.get(node.id, frozenset())
        if _last_name(node.func if isinstance(node, ast.Call) else node) in _SIZES:
            return frozenset()
        parts = [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
        return frozenset().union(*map(self.origin, parts))

    def number(self, node: ast.expr) -> float | None:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return (value := self.number(node.operand)) and -value
        found = self.numbers.get(node.id) if isinstance(node, ast.Name) else getattr(node, "value", None)
        is_number = isinstance(found, int | float | np.integer | np.floating) and not isinstance(found, bool)
        return float(found) if is_number and math.isfinite(found) else None  # type: ignore[arg-type]

    def thresholds(self) -> Iterator[Threshold]:
        # These say which inputs are valid, or when to stop; data on their other side is no use.
        guards = [node.test for node in ast.walk(self.tree) if isinstance(node, ast.Assert | ast.While)] + [
            node.test
            for node in ast.walk(self.tree)
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise | ast.Break)
        ]
        skipped = {id(node) for guard in guards for node in ast.walk(guard)}
        for node in ast.walk(self.tree):
            if id(node) not in skipped and (compared := list(self._compared(node))) and self.origin(node):
                yield from (Threshold(value, equality, self.origin(node)) for value, equality in compared)

    def _compared(self, node: ast.AST) -> Iterator[tuple[float | None, bool]]:
        operands: list[ast.expr] = []
        equality = False
        if isinstance(node, ast.Compare):
            operands, equality = [node.left, *node.comparators], isinstance(node.ops[0], ast.Eq | ast.NotEq)
        elif isinstance(node, ast.Call):
            name = _last_name(node.func)
            # The second argument of `np.max` is an axis.
            if name in _CLIPS and (name not in ("max", "min") or isinstance(node.func, ast.Name)):
                operands = [*node.args, *(keyword.value for keyword in node.keywords)]
            elif name in _SIGNS:
                yield 0.0, False
            elif name in _NANS:
                yield math.nan, True
        if not equality and sum(bool(self.origin(operand)) for operand in operands) > 1:
            yield None, False
        yield from ((value, equality) for value in map(self.number, operands) if value is not None)


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")
