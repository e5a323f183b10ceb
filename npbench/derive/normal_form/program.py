"""A kernel in normal form: running it again after a rewrite, and pointing back at the user's lines."""

import ast
import math
import os
import pickle
import traceback
from types import ModuleType
from typing import Any

import numpy as np

from npbench import cache, files
from npbench.derive.core.nodes import Place
from npbench.derive.normal_form.text import Text
from npbench.errors import Unsupported, one_line
from npbench.suites.importing import import_file

# A node's `lineno` says which file it came from too: the n-th file's lines start at n times this.
_LINES_PER_FILE = 1_000_000

# For each file name that derived code runs under: its program, and its lines as that program's.
_DERIVED: dict[str, tuple["Program", dict[int, int] | None]] = {}


class Program:
    """Functions whose free names are only `np`, `math`, built-ins, each other and `constants`.

    `texts` are the user's own words. The trees have no annotations, docstrings, decorators or imports. A
    derivation may rewrite them in place; what it makes should keep the `lineno` of what it replaces.
    """

    def __init__(self, entry: str, path: str) -> None:
        self.entry = entry
        self.doc = ""  # that of the entry's module
        self.texts: dict[str, Text] = {}  # helpers before their callers
        self.functions: dict[str, ast.FunctionDef] = {}
        self.constants: dict[str, Any] = {}
        self.files = [path]

    def add(self, name: str, text: Text) -> None:
        if text.file not in self.files:
            self.files.append(text.file)
        offset, tree = self.files.index(text.file) * _LINES_PER_FILE, text.parse()
        if ast.get_docstring(tree) is not None:
            tree.body = tree.body[1:] or [ast.copy_location(ast.Pass(), tree.body[0])]
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            for field in {"lineno", "end_lineno"}.intersection(node._attributes):
                setattr(node, field, offset + text.lines[getattr(node, field) - 1])
        self.texts[name], self.functions[name] = text, tree

    def describe(self, place: ast.AST | int, cause: str) -> str:
        """`cause` with the file, number and text of the user's line; `place` is a node or its `lineno`."""
        index, line = divmod(
            place if isinstance(place, int) else getattr(place, "lineno", 0), _LINES_PER_FILE
        )
        return Place(self.files[index], line).describe(cause)

    def refusal(self, place: ast.AST | int, cause: str) -> Unsupported:
        return Unsupported(self.describe(place, cause))

    def tree(self) -> ast.Module:
        return ast.fix_missing_locations(ast.Module(list(self.functions.values()), []))

    def digest(self) -> str:
        """Changes with any function or constant: a key for compiled code."""
        values = [(name, pickle.dumps(value)) for name, value in self.constants.items()]
        return cache.digest(self.entry, ast.unparse(self.tree()), values)

    def execute(self, **names: Any) -> dict[str, Any]:
        """Define the functions in memory; `names` add to or replace `np`, `math` and the constants."""
        file = f"<derived {len(_DERIVED)}>"
        _DERIVED[file] = (self, None)
        namespace = {"np": np, "math": math, **self.constants, **names}
        exec(compile(self.tree(), file, "exec", dont_inherit=True), namespace)
        return namespace

    def render(self, header: str = "") -> tuple[str, dict[int, int]]:
        """The functions as text after `header`, and for each line of it the `lineno` that it came from."""
        tree = self.tree()
        header = f"import math\nimport numpy as np\n{header}\n"
        body = ast.unparse(tree)
        lines = {}
        for old, new in zip(_statements(tree), _statements(ast.parse(body)), strict=True):
            lines[new.lineno + header.count("\n")] = old.lineno
        return f"{header}{body}\n", lines

    def materialise(self, header: str = "") -> ModuleType:
        """Import the functions from a file in the cache, for compilers that read source or cache by file."""
        text, lines = self.render(header)
        key = cache.digest(text, self.digest())
        path = cache.folder("derived", key, compiled=False) / f"derived_{key}.py"
        # Written only if need be: Numba's cache goes by the file's time.
        if not path.is_file() or path.read_bytes() != text.encode():
            files.write(path, text)
        _DERIVED[str(path)] = (self, lines)
        return import_file(path.stem, path, self.constants)


def locate(file: str, line: int, cause: str) -> str | None:
    """`cause` at the user's line behind a line of derived code; None if `file` is not derived code."""
    if file not in _DERIVED:
        return None
    program, lines = _DERIVED[file]
    return program.describe(line if lines is None else lines.get(line, 0), cause)


def explain(error: BaseException, kernels: str) -> str:
    """An exception in one line, at the innermost line of derived code or of a file under `kernels`."""
    cause = str(error) if isinstance(error, Unsupported) else one_line(error)
    if isinstance(error, Unsupported) and cause.endswith("`)"):  # It has its line already.
        return cause
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if located := locate(file, line or 0, cause):
            return located
        if file.startswith(kernels + os.sep) and frame.f_globals["__name__"].startswith("npbench.benchmarks"):
            return Place(file, line).describe(cause)
    return cause


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
