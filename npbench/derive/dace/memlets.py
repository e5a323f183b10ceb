"""Buffers, the memlets through which a tasklet reaches them, and what those say about a loop."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from npbench.derive.dace.index import Int

_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant, ast.Tuple, ast.Load)
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.USub)


@dataclass(eq=False)
class Buffer:
    """An array of the DaCe program. It is declared without its axes of length 1, which DaCe often drops."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    role: Literal["local", "argument", "constant", "result"]
    content: Any = None

    @property
    def declared(self) -> tuple[int, ...]:
        return tuple(size or 2 for size in self.shape if size != 1) or (1,)

    @property
    def scalar(self) -> bool:
        return self.shape == () and self.role != "result"

    def at(self, index: Sequence[Int]) -> str:
        kept = [str(position) for position, size in zip(index, self.shape, strict=True) if size != 1]
        return f"{self.name}[{', '.join(kept) or 0}]"


class Access(NamedTuple):
    buffer: str
    positions: tuple[str, ...]  # empty for all of the buffer
    writes: bool


class Tasklet(ast.NodeTransformer):
    """Turns the loads of an expression into memlets.

    A memlet names one element where DaCe can analyse the index. Otherwise it brings the whole buffer, marked as
    dynamic, and the tasklet does the indexing.
    """

    def __init__(self, buffers: dict[str, Buffer]) -> None:
        self.buffers = buffers
        self.inputs: dict[str, str] = {}
        self.locals: dict[str, str] = {}
        self.accesses: list[Access] = []

    def lines(self, target: str, value: str, combine: str | None) -> list[str]:
        code = ast.unparse(self.visit(ast.parse(value, mode="eval")))
        written = ast.parse(target, mode="eval").body
        assert isinstance(written, ast.Subscript)
        memlet, index = self.memlet(written, True, combine)
        inputs = [f"{connector} << {source}" for source, connector in self.inputs.items()]
        # DaCe turns an integer that one statement sets into a symbol, whose width and arithmetic are SymPy's.
        buffer = self.buffers[ast.unparse(written.value)]
        second = ["pass"] * (buffer.declared == (1,) and buffer.dtype.kind in "biu")
        places = [f"{name} = dace.int64({position})" for position, name in self.locals.items()]
        return [*inputs, f"out >> {memlet}", *places, f"out{index} = {code}", *second]

    def memlet(
        self, node: ast.Subscript, writes: bool = False, combine: str | None = None
    ) -> tuple[str, str]:
        buffer = self.buffers[ast.unparse(node.value)]
        index = ast.unparse(node).partition("[")[2][:-1]
        positions = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        self.accesses.append(Access(buffer.name, tuple(map(ast.unparse, positions)), writes))
        if is_symbolic(index):
            name = f"{buffer.name}(1, lambda a, b: {combine})" if combine else buffer.name
            return name if buffer.scalar else f"{name}[{index}]", ""
        whole = ", ".join(f"0:{size}" for size in buffer.declared)
        return f"{buffer.name}(-1)[{whole}]", f"[{', '.join(map(self.local, positions))}]"

    def local(self, position: ast.expr) -> str:
        """A name for a position, since DaCe would pass an expression between brackets through SymPy."""
        code = ast.unparse(self.visit(position))
        return self.locals.setdefault(code, f"at{len(self.locals)}")

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        memlet, index = self.memlet(node)
        return ast.Name(self.inputs.setdefault(memlet, f"in{len(self.inputs)}") + index)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        # DaCe may give a counter 32 bits.
        return ast.Name(f"dace.int64({node.id})") if re.fullmatch(r"i\d+", node.id) else node


def are_independent(accesses: Sequence[Access], counter: str, outer: Sequence[str]) -> bool:
    """Whether each buffer that is written has an axis on which every iteration keeps to a place of its own."""

    def is_own_place(position: str) -> bool:
        terms = [re.fullmatch(r"(?:-?\d+ \* )?(i\d+)|\d+", term) for term in re.split(" [-+] ", position)]
        return all(terms) and {term[1] for term in terms if term} - {None, *outer} == {counter}

    for name in {access.buffer for access in accesses if access.writes}:
        axes = zip(*(access.positions for access in accesses if access.buffer == name), strict=False)
        if not any(len(set(positions)) == 1 and is_own_place(positions[0]) for positions in axes):
            return False
    return True


def is_symbolic(text: str) -> bool:
    """Whether SymPy, and so DaCe, reads `text` as C++ does."""
    return all(
        isinstance(node, _ARITHMETIC + _OPERATORS) for node in ast.walk(ast.parse(text, mode="eval").body)
    )
