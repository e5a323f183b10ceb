"""A function's syntax tree with its comments."""

import ast
import contextlib
import functools
import inspect
import io
import linecache
import tokenize
from types import CodeType, FunctionType

from npbench.derive.core.nodes import Place
from npbench.errors import Unsupported

_JUMPS = (ast.Break, ast.Continue, ast.Raise)


def parse(function: FunctionType) -> ast.FunctionDef:
    """Its definition, with the file's own line numbers. A lambda becomes a `def`. Do not edit the shared tree."""
    code = function.__code__
    tree = module_tree(function)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if code.co_firstlineno in (node.lineno, *(one.lineno for one in node.decorator_list)):
                return node
    lambdas = [node for node in ast.walk(tree) if isinstance(node, ast.Lambda) and _holds(node, code)]
    if code.co_name != "<lambda>" or not lambdas:
        place = Place(code.co_filename, code.co_firstlineno)
        raise place.refusal(f"the source there is not that of {code.co_name}; has the file changed?")
    return as_definition(lambdas[-1])


def _holds(node: ast.Lambda, code: CodeType) -> bool:
    body = node.body
    spans = [((line, first), (end, last)) for line, end, first, last in code.co_positions() if last]
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return node.lineno == code.co_firstlineno and all(start <= one[0] and one[1] <= end for one in spans)


def as_definition(node: ast.Lambda) -> ast.FunctionDef:
    definition = ast.parse("def anonymous(): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.args, definition.body = node.args, [ast.copy_location(ast.Return(node.body), node.body)]
    return ast.copy_location(definition, node)


def module_tree(function: FunctionType) -> ast.Module:
    """The file or notebook cell that defines a function. `notes` gives the comments of its statements."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not text:
        raise Unsupported(f"{code.co_name} has no source to read; define it in a file or a notebook cell")
    try:
        return _parsed(text)
    except SyntaxError:  # A notebook's cell may have magics in it.
        block = inspect.getblock(text.splitlines(keepends=True)[code.co_firstlineno - 1 :])
        return _parsed("\n" * (code.co_firstlineno - 1) + "".join(block))


@functools.lru_cache(maxsize=64)
def _parsed(text: str) -> ast.Module:
    tree = ast.parse(text)
    found = {number: "" for number, line in enumerate(text.split("\n"), 1) if not line.strip()}
    with contextlib.suppress(tokenize.TokenError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline) if "#" in text else ():
            if token.type == tokenize.COMMENT:
                found[token.start[0]] = token.string
    done = 0
    for node in sorted(
        (one for one in ast.walk(tree) if isinstance(one, ast.stmt)), key=lambda one: one.lineno
    ):
        header = [getattr(node, name) for name in ("test", "iter") if hasattr(node, name)]
        last = max(one.end_lineno or 0 for one in header) if header else node.end_lineno or 0
        last = node.lineno if hasattr(node, "body") and not header else last
        lines = [
            found[line]
            for line in range(done + 1, last + 1)
            if found.get(line) or line == node.lineno - 1 and line in found
        ]
        vars(node)["notes"], done = lines, max(done, last)
    return tree


def notes(statement: ast.stmt) -> list[str]:
    """The comments above a statement and beside it. A blank line just above it is an empty one."""
    return getattr(statement, "notes", [])


def loaded(*nodes: ast.AST) -> list[str]:
    """The names that these trees read, once for each time."""
    found = [one for node in nodes for one in ast.walk(node)]
    updated = [one.target for one in found if isinstance(one, ast.AugAssign)]
    return [
        one.id
        for one in found
        if isinstance(one, ast.Name) and (isinstance(one.ctx, ast.Load) or one in updated)
    ]


def stored(*nodes: ast.AST) -> set[str]:
    found = (one for node in nodes for one in ast.walk(node))
    return {one.id for one in found if isinstance(one, ast.Name) and not isinstance(one.ctx, ast.Load)}


def read_first(block: list[ast.stmt], assigned: set[str]) -> set[str]:
    """The names that a block may read before it assigns them. What it is sure to assign is added to `assigned`."""
    found: set[str] = set()
    for node in block:
        if isinstance(node, ast.With):
            found |= read_first(node.body, assigned)
        elif isinstance(node, ast.If | ast.For | ast.While):
            found |= set(loaded(node.iter if isinstance(node, ast.For) else node.test)) - assigned
            sides = [(side, set(assigned)) for side in (node.body, node.orelse)]
            found = found.union(*(read_first(side, own) for side, own in sides))
            ends = [own for side, own in sides if not any(isinstance(one, _JUMPS) for one in side)]
            if isinstance(node, ast.If) and ends:
                assigned |= set.intersection(*ends)
        else:
            found |= set(loaded(node)) - assigned
            assigned |= stored(*getattr(node, "targets", ()), *filter(None, [getattr(node, "target", None)]))
    return found
