"""Editing a function's source in place, so that its comments and its spelling stay."""

import ast
import itertools
import re
from dataclasses import dataclass
from typing import TypeAlias

from npbench.derive.core.nodes import Place

Located: TypeAlias = ast.expr | ast.stmt | ast.arg | ast.keyword
_CLOSING, _OPENING, _REPLACING = range(3)  # the order of edits at one position


@dataclass(frozen=True)
class Text:
    """One function, without indentation, and for each of its lines the user's line that it came from."""

    code: str
    file: str
    lines: tuple[int, ...]

    @classmethod
    def dedented(cls, block: list[str], file: str, first: int) -> "Text":
        """A block of the user's lines. A string that spans lines keeps its value, unless it is a docstring."""
        width = len(block[0]) - len(block[0].lstrip())
        tree = ast.parse(("if True:\n" if width else "\n") + "".join(block))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        quoted = {
            line
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant | ast.JoinedStr) and node not in docstrings
            for line in range(node.lineno - 1, (node.end_lineno or 0) - 1)
        }
        kept = [
            line if number in quoted else re.sub(rf"^[ \t]{{0,{width}}}", "", line)
            for number, line in enumerate(block)
        ]
        return cls("".join(kept).rstrip(), file, tuple(range(first, first + len(block))))

    def parse(self) -> ast.FunctionDef:
        definition = ast.parse(self.code).body[0]
        assert isinstance(definition, ast.FunctionDef)
        return definition

    def place(self, line: int) -> Place:
        return Place(self.file, self.lines[line - 1])


class Editor:
    """Collects changes to the nodes of `tree`. Wrap a node's parts before the node itself."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.tree = text.parse()
        self.code = text.code.encode()  # Columns count bytes.
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.code.split(b"\n"))]
        self._edits: list[tuple[int, int, int, int, str]] = []

    def start(self, node: Located) -> int:
        return self._starts[node.lineno - 1] + node.col_offset

    def end(self, node: Located) -> int:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._starts[node.end_lineno - 1] + node.end_col_offset

    def source(self, node: Located) -> str:
        return self.code[self.start(node) : self.end(node)].decode(errors="replace")

    def place(self, node: ast.AST) -> Place:
        return self.text.place(getattr(node, "lineno", 1))

    def find(self, token: str, start: int) -> int:
        """Where `token` next stands outside a comment. No string may come before it."""
        found = re.compile(rb"#.*|(" + re.escape(token.encode()) + rb")").finditer(self.code, start)
        return next(match.start() for match in found if match[1])

    def splice(self, start: int, end: int, new: str) -> None:
        self._edits.append((start, _REPLACING, 0, end, new))

    def replace(self, node: Located, new: str) -> None:
        self.splice(self.start(node), self.end(node), new)

    def wrap(self, node: Located, before: str, after: str) -> None:
        self._edits.append((self.start(node), _OPENING, -len(self._edits), self.start(node), before))
        self._edits.append((self.end(node), _CLOSING, len(self._edits), self.end(node), after))

    def precede(self, statement: ast.stmt, new: str) -> None:
        lead = self._lead(statement)
        self.wrap(statement, f"{new}\n{lead}" if lead.isspace() else f"{new}; ", "")

    def follow(self, statement: ast.stmt, new: str) -> None:
        """For a statement without a block."""
        lead = self._lead(statement)
        self.wrap(statement, "", f"\n{lead}{new}" if lead.isspace() else f"; {new}")

    def remove(self, statement: ast.stmt, alone: bool) -> None:
        """`alone` says that its block may have no other statement left."""
        lead, end = self._lead(statement), self.end(statement)
        if alone or not lead.isspace() or self.code[end : end + 1] != b"\n":
            self.replace(statement, "pass")
        else:
            self.splice(self.start(statement) - len(lead), end + 1, "")

    def _lead(self, statement: ast.stmt) -> str:
        return self.code[self._starts[statement.lineno - 1] : self.start(statement)].decode()

    def result(self) -> Text:
        pieces: list[str] = []
        origins, position = [0], 0
        for start, _, _, end, new in [*sorted(self._edits), (len(self.code), 0, 0, len(self.code), "")]:
            assert start >= position, "two edits overlap"
            first, last = (self.code.count(b"\n", 0, at) for at in (position, start))
            if pieces and pieces[-1].endswith("\n"):  # The line starts with what follows the edit.
                origins[-1] = first
            origins += [*range(first + 1, last + 1), *[last] * new.count("\n")]
            pieces.append(self.code[position:start].decode() + new)
            position = end
        return Text("".join(pieces), self.text.file, tuple(self.text.lines[line] for line in origins))
