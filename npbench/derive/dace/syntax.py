"""A function prepared for translation: jumps become flags, and each block knows which names outlive it."""

import ast
import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

# Not identifiers, so that they meet no name of the user's.
RESULT, RETURNED = "<result>", "<returned>"


@dataclass
class Function:
    """`body` has no `break`, no `continue`, and no `return` but perhaps its last statement."""

    name: str
    arguments: ast.arguments
    body: list[ast.stmt] = field(default_factory=list)
    exits: dict[ast.stmt, str] = field(default_factory=dict)  # for a loop, the flag that ends it
    carried: dict[ast.stmt, list[str]] = field(default_factory=dict)  # assigned inside and needed later
    assigned: dict[ast.stmt, set[str]] = field(default_factory=dict)
    locals: set[str] = field(default_factory=set)


def prepare(definition: ast.FunctionDef | ast.Lambda) -> Function:
    definition = copy.deepcopy(definition)
    function = Function(getattr(definition, "name", "lambda"), definition.args)
    body: list[ast.stmt]
    if isinstance(definition, ast.Lambda):
        body = [ast.copy_location(ast.Return(definition.body), definition)]
    else:
        body = definition.body
    if _falls_through(body):
        body.append(ast.copy_location(ast.Return(None), body[-1]))
    if _jumps(body[:-1], ast.Return) or not isinstance(body[-1], ast.Return):
        last = ast.copy_location(ast.Return(ast.Name(RESULT, ast.Load())), body[-1])
        body = [_set(RETURNED, False, body[0]), *_flatten(function, body, RETURNED, None), last]
    else:
        body = [*_flatten(function, body[:-1], RETURNED, None), body[-1]]
    function.body = body
    function.locals = _names(body, ast.Store)
    nested = [node for node in _walk(body) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    _live(function, body, set(), _names(nested, ast.Load))
    return function


def _flatten(function: Function, body: list[ast.stmt], skip: str, leave: str | None) -> list[ast.stmt]:
    """`body` without jumps. They set `skip`, which guards the rest, and `leave`, which ends the loop."""
    result: list[ast.stmt] = []
    for number, node in enumerate(body):
        jumps, returns = _jumps([node], ast.Return, ast.Break, ast.Continue), _jumps([node], ast.Return)
        flags = dict.fromkeys(filter(None, [skip, None if isinstance(node, ast.Continue) else leave]))
        if isinstance(node, ast.Return):
            result.append(_set(RESULT, node.value, node))
            flags[RETURNED] = None
        if isinstance(node, ast.Return | ast.Break | ast.Continue):
            return result + [_set(flag, True, node) for flag in flags]
        rest = body[number + 1 :]
        if isinstance(node, ast.If):
            # Where one branch always jumps, the rest belongs to the other, and needs no guard.
            if jumps and not (_falls_through(node.body) and _falls_through(node.orelse)):
                (node.body if _falls_through(node.body) else node.orelse).extend(rest)
                rest = []
            node.body = _flatten(function, node.body, skip, leave)
            node.orelse = _flatten(function, node.orelse, skip, leave)
        result += (
            _flatten_loop(function, node, skip, leave) if isinstance(node, ast.For | ast.While) else [node]
        )
        if returns and leave and isinstance(node, ast.For | ast.While):
            result.append(_unless(RETURNED, [], node, [_set(flag, True, node) for flag in flags]))
        if jumps:
            return result + [_unless(skip, _flatten(function, rest, skip, leave), node)] * bool(rest)
    return result


def _flatten_loop(
    function: Function, loop: ast.For | ast.While, skip: str, leave: str | None
) -> list[ast.stmt]:
    place = f"{loop.lineno}:{loop.col_offset}"
    ends, own = _jumps(loop.body, ast.Break, ast.Return), f"<leave {place}>"
    reset = [_set(f"<skip {place}>", False, loop)] * _jumps(loop.body, ast.Return, ast.Break, ast.Continue)
    loop.body = reset + _flatten(function, loop.body, f"<skip {place}>", own)
    after, loop.orelse = _flatten(function, loop.orelse, skip, leave), []
    if not ends:
        return [loop, *after]
    function.exits[loop] = own
    return [_set(own, False, loop), loop, *[_unless(own, after, loop)] * bool(after)]


def _set(name: str, value: Any, place: ast.stmt) -> ast.stmt:
    source = value if isinstance(value, ast.expr) else ast.Constant(value)
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], source), place)


def _unless(flag: str, body: list[ast.stmt], place: ast.stmt, otherwise: Iterable[ast.stmt] = ()) -> ast.stmt:
    return ast.copy_location(ast.If(ast.Name(flag, ast.Load()), list(otherwise), body), place)


def _jumps(body: list[ast.stmt], *kinds: type) -> bool:
    """Whether a jump of these kinds leads out of `body`."""
    for node in body:
        if isinstance(node, ast.If) and _jumps(node.body + node.orelse, *kinds):
            return True
        if isinstance(node, ast.For | ast.While):
            if _jumps(node.orelse, *kinds) or (ast.Return in kinds and _jumps(node.body, ast.Return)):
                return True
        if isinstance(node, kinds):
            return True
    return False


def _falls_through(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _falls_through(last.body) or _falls_through(last.orelse)
    if isinstance(last, ast.While) and isinstance(last.test, ast.Constant) and last.test.value:
        return _jumps(last.body, ast.Break)
    return not isinstance(last, ast.Return | ast.Break | ast.Continue | ast.Raise)


def _walk(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    return [inner for node in nodes for inner in ast.walk(node)]


def _names(nodes: Iterable[ast.AST], context: type) -> set[str]:
    """The names read or bound, less those that nested scopes bind for themselves."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, context):
            found.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            found.add(node.target.id)
        elif isinstance(node, ast.FunctionDef) and context is ast.Store:
            found.add(node.name)
        if context is ast.Load or not isinstance(node, ast.FunctionDef | ast.Lambda | ast.comprehension):
            found |= _names(ast.iter_child_nodes(node), context)
    return found


def _live(function: Function, body: list[ast.stmt], after: set[str], captured: set[str]) -> set[str]:
    """The names that `body` may read before it binds them, given those read `after` it."""
    for node in reversed(body):
        if isinstance(node, ast.If):
            needed = after
            after = _names([node.test], ast.Load).union(
                *(_live(function, branch, needed, captured) for branch in (node.body, node.orelse))
            )
        elif isinstance(node, ast.For | ast.While):
            head = node.iter if isinstance(node, ast.For) else node.test
            bound = _names([node.target], ast.Store) if isinstance(node, ast.For) else set()
            needed = after | (_live(function, node.body, set(), captured) - bound)
            needed |= {function.exits[node]} if node in function.exits else set()
            after = needed | _names([head], ast.Load)
            needed = after if isinstance(node, ast.While) else needed
            _live(function, node.body, needed, captured)
        else:
            after = (after - _names([node], ast.Store)) | _names([node], ast.Load)
            continue
        function.assigned[node] = _names([node], ast.Store)
        function.carried[node] = sorted(function.assigned[node] & (needed | captured))
    return after
