"""Ports that hold their own tuning: the derived ones, and those that a user has edited since `npbench port`.

Such a file defines `FLAGS`, a function that makes its graph, and one that gives the build for its symbols' values.
"""

import ast
from pathlib import Path
from typing import Any

TUNED, LOADER = "tuned", "_compiled_for"


def is_tuned(text: bytes) -> bool:
    return {TUNED, LOADER} <= {getattr(statement, "name", "") for statement in ast.parse(text).body}


def without_dace(path: Path) -> dict[str, Any]:
    """What a derived file defines without DaCe, whose import takes seconds. With a build, a call needs no more."""

    def needs_dace(node: ast.AST) -> bool:
        name = getattr(node, "id", None) or getattr(node, "module", None) or getattr(node, "name", None)
        return str(name).partition(".")[0] == "dace"

    module, scope = ast.parse(path.read_bytes()), dict[str, Any]()
    module.body = [statement for statement in module.body if not any(map(needs_dace, ast.walk(statement)))]
    exec(compile(module, str(path), "exec"), scope)
    return scope
