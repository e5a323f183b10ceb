"""The code that an ONNX port carries with it. These modules are never imported: together they are one namespace of
definitions, and a port gets those that it needs.

An `if` whose test calls `_is_complex` is left out of a port that has no complex numbers.
"""

import ast
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_MODULES = ("graph", "complex_numbers", "control", "arrays", "reductions", "elementwise", "session")
# These use Python's operators only on Python's own values.
_PLAIN = ("graph", "session")
_METHODS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Invert: "invert",
    ast.USub: "neg",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.Gt: "lt",
    ast.LtE: "le",
    ast.GtE: "le",
}


@dataclass(frozen=True)
class _Definition:
    module: str
    node: ast.stmt
    #: Whether it is a member of `Tensor` that a port gets only if it uses it.
    is_member: bool = False

    @property
    def name(self) -> str:
        first = self.node.targets[0] if isinstance(self.node, ast.Assign) else self.node
        name = getattr(first, "name", "") or next(x.id for x in ast.walk(first) if isinstance(x, ast.Name))
        return f".{name}" if self.is_member else name


@functools.cache
def _source(module: str) -> list[str]:
    return Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8").split("\n")


@functools.cache
def _definitions() -> dict[str, _Definition]:
    found = []
    for module in _MODULES:
        for node in ast.parse("\n".join(_source(module))).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
                found.append(_Definition(module, node))
            if isinstance(node, ast.ClassDef) and node.name == "Tensor":
                members = [_Definition(module, one, True) for one in node.body[2:]]
                found += [one for one in members if one.name not in (".__init__", ".__bool__")]
    return {one.name: one for one in found}


def names() -> frozenset[str]:
    """All that a port may define."""
    return frozenset(name for name in _definitions() if not name.startswith("."))


class Support:
    """What one port needs."""

    def __init__(self, has_complex: bool) -> None:
        self.has_complex = has_complex
        self.needed: set[str] = set()

    def add(self, code: str, on_tensors: bool = False) -> None:
        """Take what `code` names, and with `on_tensors` the methods for its operators too."""
        pending = list(self._uses(ast.parse(code), on_tensors))
        while pending:
            if (name := pending.pop()) not in self.needed and (one := _definitions().get(name)):
                self.needed.add(name)
                nodes = one.node.body[:3] if name == "Tensor" else [one.node]  # type: ignore[attr-defined]
                pending += [use for node in nodes for use in self._uses(node, one.module not in _PLAIN)]

    def text(self) -> str:
        parts = [one for name, one in _definitions().items() if name in self.needed and not one.is_member]
        groups = itertools.groupby(parts, lambda one: isinstance(one.node, ast.Assign) or one.name)
        return "\n\n\n".join("\n".join(map(self._text, group)) for _, group in groups)

    def _uses(self, node: ast.AST, on_tensors: bool) -> Iterator[str]:
        if self._is_left_out(node):
            return
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else f".{node.attr}"
        if on_tensors and (method := _method(node)):
            yield from (f".__{method}__", f".__r{method}__")
        for part in ast.iter_child_nodes(node):
            yield from self._uses(part, on_tensors)

    def _is_left_out(self, node: ast.AST) -> bool:
        return not self.has_complex and isinstance(node, ast.If) and "_is_complex" in ast.unparse(node.test)

    def _text(self, definition: _Definition) -> str:
        unused = [
            one.node for name, one in _definitions().items() if one.is_member and name not in self.needed
        ]
        gone = [node for node in ast.walk(definition.node) if node in unused or self._is_left_out(node)]
        skipped = {number for node in gone for number in _lines(node)}
        source, numbers = _source(definition.module), _lines(definition.node)
        start = numbers.start
        while source[start - 1].startswith("#"):
            start -= 1
        text = "\n".join(source[k] for k in range(start, numbers.stop) if k not in skipped)
        return re.sub(r"\n{3,}", "\n\n", text).rstrip()


def _method(node: ast.AST) -> str | None:
    """The method of `Tensor` that a piece of syntax may call."""
    if isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
        is_plain = any(getattr(one, "attr", "") in ("ndim", "kind", "dtype", "lengths") for one in operands)
        return None if is_plain else _METHODS.get(type(node.ops[0]))
    if isinstance(node, ast.BinOp | ast.UnaryOp):
        is_literal = not any(isinstance(one, ast.Name) for one in ast.walk(node))
        return None if is_literal else _METHODS.get(type(node.op))
    if isinstance(node, ast.Subscript):
        return "getitem" if getattr(node.value, "attr", "") not in ("shape", "lengths") else None
    return "mul" if getattr(node, "attr", "") == "prod" else None


def _lines(node: ast.AST) -> range:
    """Counted from 0."""
    first = min(x.lineno for x in (node, *getattr(node, "decorator_list", ())))  # type: ignore[union-attr]
    return range(first - 1, node.end_lineno)  # type: ignore[attr-defined]
