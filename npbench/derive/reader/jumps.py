"""Rewriting `return`, `break`, `continue` and a loop's `else` with flags, so that what is left nests plainly."""

import ast
import copy
from collections.abc import Callable, Sequence
from typing import Any

#: Names that no user's code can have. The variables that hold them are named after what is inside the brackets.
RESULT, RETURNED = "<result>", "<returned>"
_LOOPS = (ast.For, ast.While)


def without_returns(body: list[ast.stmt]) -> list[ast.stmt]:
    """Statements that leave the function's value in `RESULT`."""
    first = body[0]

    def replace(node: Any) -> list[ast.stmt]:
        assignment = assign(RESULT, node.value or ast.Constant(None), node)
        vars(assignment)["notes"] = getattr(node, "notes", [])
        return [assignment]

    ending = ast.Return(None, lineno=body[-1].lineno, col_offset=0)
    return [
        assign(RETURNED, ast.Constant(False), first),
        *_removed([*body, ending], (ast.Return,), RETURNED, replace),
    ]


def without_breaks(loop: ast.For | ast.While, stopped: str) -> list[ast.stmt]:
    """One iteration of a loop that is unrolled. A `break` sets the name `stopped`."""
    if not jumps(loop.body, (ast.Break, ast.Continue)):
        return loop.body
    skipped = f"<skipped {loop.lineno}>"

    def replace(node: ast.stmt) -> list[ast.stmt]:
        return [assign(stopped, ast.Constant(True), node)] if isinstance(node, ast.Break) else []

    return [
        assign(skipped, ast.Constant(False), loop),
        *_removed(loop.body, (ast.Break, ast.Continue), skipped, replace),
    ]


def without_else(loop: ast.For | ast.While) -> list[ast.stmt]:
    finished = f"<finished {loop.lineno}>"

    def marked(block: list[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for node in block:
            if isinstance(node, ast.Break):
                new.append(assign(finished, ast.Constant(False), node))
            elif isinstance(node, ast.If):
                node = changed(node, body=marked(node.body), orelse=marked(node.orelse))
            new.append(node)
        return new

    after = ast.copy_location(ast.If(ast.Name(finished, ast.Load()), loop.orelse, []), loop)
    return [
        assign(finished, ast.Constant(True), loop),
        changed(loop, body=marked(loop.body), orelse=[], notes=[]),
        after,
    ]


def jumps(block: Sequence[ast.stmt], kinds: tuple[type, ...]) -> bool:
    """Whether a statement of these kinds may leave the block."""
    for node in block:
        own = isinstance(node, ast.FunctionDef) or (isinstance(node, _LOOPS) and ast.Return not in kinds)
        inner = (
            [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
            if not own
            else getattr(node, "orelse", ())
        )
        if isinstance(node, kinds) or jumps(inner, kinds):
            return True
    return False


def _always(block: Sequence[ast.stmt], kinds: tuple[type, ...]) -> bool:
    return any(
        isinstance(node, (*kinds, ast.Raise))
        or (isinstance(node, ast.If) and _always(node.body, kinds) and _always(node.orelse, kinds))
        for node in block
    )


def _removed(
    block: Sequence[ast.stmt],
    kinds: tuple[type, ...],
    flag: str,
    replace: Callable[[Any], list[ast.stmt]],
    in_loop: bool = False,
) -> list[ast.stmt]:
    def inner(statements: Sequence[ast.stmt], looping: bool = in_loop) -> list[ast.stmt]:
        return _removed(statements, kinds, flag, replace, looping)

    position = next((position for position, node in enumerate(block) if jumps([node], kinds)), None)
    if position is None:
        return list(block)
    before, node, rest = list(block[:position]), block[position], list(block[position + 1 :])
    if isinstance(node, kinds):
        leave = [ast.copy_location(ast.Break(), node)] * in_loop
        return [*before, *replace(node), assign(flag, ast.Constant(True), node), *leave]
    if isinstance(node, ast.With):  # None that can be read does anything on leaving.
        return [*before, changed(node, body=inner([*node.body, *rest]))]
    if isinstance(node, _LOOPS) and node.orelse:
        return before + inner([*without_else(node), *rest])
    if isinstance(node, _LOOPS):
        node = changed(node, body=inner(node.body, True))
    elif not isinstance(node, ast.If):
        return list(block)  # It is refused when it is reached.
    elif not in_loop and _always(node.body, kinds):
        return [*before, changed(node, body=inner(node.body), orelse=inner([*node.orelse, *rest]))]
    elif not in_loop and _always(node.orelse, kinds):
        return [*before, changed(node, body=inner([*node.body, *rest]), orelse=inner(node.orelse))]
    else:
        node = changed(node, body=inner(node.body), orelse=inner(node.orelse))
    left = ast.Name(flag, ast.Load())
    if not in_loop:
        return [*before, node, ast.copy_location(ast.If(left, [], inner(rest)), node)]
    leave_too = ast.copy_location(ast.If(left, [ast.copy_location(ast.Break(), node)], []), node)
    return [*before, node, *[leave_too] * isinstance(node, _LOOPS), *inner(rest)]


def assign(name: str, value: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), place)


def changed(node: Any, **fields: Any) -> Any:
    new = copy.copy(node)
    vars(new).update(fields)
    return new
