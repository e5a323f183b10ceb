"""Ports that hold their own tuning: the derived ones, and those that a user has edited since `npbench port`.

Such a file defines `FLAGS`, a function that makes its graph, and one that gives the build for its symbols' values.
A port in stages has those two for each stage, with its number after their names.
"""

import ast
from pathlib import Path
from typing import Any

TUNED, LOADER = "tuned", "_compiled_for"


def suffixes(text: bytes) -> list[str]:
    """What ends the names of those functions, for each program in the file. There is none if it is not tuned."""
    names = [getattr(statement, "name", "") for statement in ast.parse(text).body]
    found = (name.removeprefix(LOADER) for name in names if name.startswith(LOADER))
    return [one for one in found if TUNED + one in names]


def without_dace(path: Path) -> dict[str, Any]:
    """What a derived file defines without DaCe, whose import takes seconds. With a build, a call needs no more."""

    def needs_dace(node: ast.AST) -> bool:
        name = getattr(node, "id", None) or getattr(node, "module", None) or getattr(node, "name", None)
        return str(name).partition(".")[0] == "dace"

    module, scope = ast.parse(path.read_bytes()), dict[str, Any]()
    module.body = [statement for statement in module.body if not any(map(needs_dace, ast.walk(statement)))]
    exec(compile(module, str(path), "exec"), scope)
    return scope
