"""How much code a port is, and how much of it differs from the reference."""

import ast
import difflib
import io
import tokenize
from pathlib import Path

_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT)


def code_lines(path: Path) -> list[str]:
    """A file's lines without blanks, comments, docstrings and spacing."""
    with tokenize.open(path) as file:
        text = file.read()
    docstrings = {
        (node.lineno, node.col_offset)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    }
    lines: dict[int, list[str]] = {}
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.string and token.type not in _LAYOUT and token.start not in docstrings:
            lines.setdefault(token.start[0], []).append(token.string)
    return [" ".join(tokens) for tokens in lines.values()]


def count(port: Path, reference: Path) -> tuple[int | None, int | None]:
    """The port's code lines, and those of them that are new or changed; unknown if it is not Python."""
    try:
        theirs, ours = code_lines(reference), code_lines(port)
    except (OSError, SyntaxError, ValueError):
        return None, None
    blocks = difflib.SequenceMatcher(None, theirs, ours, autojunk=False).get_matching_blocks()
    return len(ours), len(ours) - sum(block.size for block in blocks)
