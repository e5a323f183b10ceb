"""Rewriting `match`, `try`, `yield` and the last use of a list as simpler statements, before a function is read."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from typing import Any

from npbench.derive.reader import definitions, jumps

#: Names that no user's code can have: what takes a generator's items, and what checks a value or a key in a `try`.
TAKER, GUARD, HAS = "<taker>", "<guard>", "<has>"
#: Likewise what marks the last use of a list before its name gets a new one, as in `runs.append(run); run = []`.
RELEASED = "<released>"
# A port cannot tell when Python would have raised one of these.
_UNSEEN = {"StopIteration", "AssertionError", "TypeError", "AttributeError"}
_MISSES = {"IndexError", "KeyError", "LookupError"}
_NEVER = {"ImportError", "ModuleNotFoundError", "KeyboardInterrupt", "MemoryError"}
# Calls that look nothing up and may be made twice, and those that may be made once.
_PLAIN_CALL = re.compile(
    r"(np|numpy|math)\.(?!take|put|delete|insert|apply)\w+|abs|len|int|float|min|max|sum|round"
    r"|.*\.(append|sum|mean|min|max|copy)"
)
_CONDITIONAL = (ast.BoolOp, ast.IfExp, ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp, ast.Lambda)
_ALL = {"Exception", "BaseException"}


def _own(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """These and all in them, but for the functions that they define."""
    for node in nodes:
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            yield node
            yield from _own(list(ast.iter_child_nodes(node)))


def yields(body: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own(body))


def is_endless(function: ast.FunctionDef) -> bool:
    """Whether it ends in a `while True` that nothing leaves."""
    last = function.body[-1]
    loops = isinstance(last, ast.While) and bool(getattr(last.test, "value", False) is True)
    return (
        loops
        and not jumps.jumps(getattr(last, "body", ()), (ast.Break,))
        and not jumps.jumps([last], (ast.Return,))
    )


def block(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """What cannot be rewritten stays, and is refused if it is reached."""
    return [new for node in _releasing(body) for new in _statement(node)]


def _releasing(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    def marked(block: Sequence[ast.stmt], name: str) -> list[ast.stmt]:
        """From the end, as far as the statements do nothing to the list but hand it over."""
        if not block:
            return []
        *first, last = block
        match last:
            case ast.Assign(_, ast.Name(own) as value) if own == name:
                return [*first, jumps.changed(last, value=_at(last, _call(RELEASED, value)))]
            case ast.Expr(ast.Call(ast.Attribute(_, "append"), [ast.Name(own) as value]) as call) if (
                own == name
            ):
                call = jumps.changed(call, args=[_at(last, _call(RELEASED, value))])
                return [*first, jumps.changed(last, value=call)]
            case ast.If() if not jumps.jumps([last], (ast.Break, ast.Continue)):
                last = jumps.changed(last, body=marked(last.body, name), orelse=marked(last.orelse, name))
        return [*(first if name in definitions.loaded(last) else marked(first, name)), last]

    new: list[ast.stmt] = []
    for node in body:
        match node:
            case ast.Assign([ast.Name(name)], ast.List()):
                new = marked(new, name)
        new.append(node)
    return new


def _statement(node: ast.stmt) -> list[ast.stmt]:
    match node:
        case ast.Expr(ast.Yield(value)):  # The taker says whether it has had enough.
            test = _call(TAKER, value or ast.Constant(None))
            return [_at(node, ast.If(test, [ast.Return(None)], []))]
        case ast.Expr(ast.YieldFrom(source)):
            item = ast.Expr(ast.Yield(_name("<item>")))
            return block([_at(node, ast.For(ast.Name("<item>", ast.Store()), source, [item], []))])
        case ast.Return(ast.IfExp(test, yes, no)):
            return block([_at(node, ast.If(test, [ast.Return(yes)], [ast.Return(no)]))])
        case ast.Match():
            return _match(node)
        case ast.Try():
            return _try(node)
        case ast.If() | ast.For() | ast.While() | ast.With():
            old = {name: getattr(node, name) for name in ("body", "orelse") if hasattr(node, name)}
            new = {name: block(part) for name, part in old.items()}
            return [node if new == old else jumps.changed(node, **new)]
    return [node]


def _name(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _call(function: str, *args: ast.expr) -> ast.expr:
    return ast.Call(_name(function), list(args), [])


def _at(place: Any, node: Any) -> Any:
    return ast.fix_missing_locations(ast.copy_location(node, place))


# match


def _match(node: ast.Match) -> list[ast.stmt]:
    subject, chain = f"<subject {node.lineno}>", list[ast.stmt]()
    for case in reversed(node.cases):
        if (test := _test(case.pattern, _name(subject))) is None:
            return [node]
        test = _all([test, *filter(None, [case.guard])])
        chain = [_at(case.pattern, ast.If(test, block(case.body), chain))]
    return [jumps.assign(subject, node.subject, node), *chain]


def _all(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.And(), tests) if len(tests) > 1 else tests[0]


def _test(pattern: ast.pattern, subject: ast.expr) -> Any:
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchSingleton(value):
            return ast.Compare(subject, [ast.Is()], [ast.Constant(value)])
        case ast.MatchAs(None, None):
            return ast.Constant(True)
        case ast.MatchAs(None, str(name)):  # A tuple is true whatever is in it.
            return ast.Tuple([ast.NamedExpr(ast.Name(name, ast.Store()), subject)], ast.Load())
        case ast.MatchOr(patterns):
            tests = [_test(one, subject) for one in patterns]
            return None if None in tests else ast.BoolOp(ast.Or(), tests)
        case ast.MatchSequence(patterns):
            items = (ast.Subscript(subject, ast.Constant(at), ast.Load()) for at in range(len(patterns)))
            tests = [*map(_test, patterns, items)]
            kinds = ast.Tuple([_name("tuple"), _name("list")], ast.Load())
            fits = ast.Compare(_call("len", subject), [ast.Eq()], [ast.Constant(len(patterns))])
            return None if None in tests else _all([_call("isinstance", subject, kinds), fits, *tests])
    return None


# try


def _try(node: ast.Try) -> list[ast.stmt]:
    """Compiled code gives NaN or infinity where Python raises, so the port insists that the body gives neither."""
    # Where a handler raises, the original has no result to agree with.
    handlers = [one for one in node.handlers if not _only_raises(one.body)]
    caught = {
        ast.unparse(kind).rpartition(".")[2]
        for handler in handlers
        for kind in getattr(handler.type, "elts", [handler.type or _name("Exception")])
    }
    inside = list(_own(node.body))
    indices = [one for part in inside if isinstance(part, ast.Subscript) for one in ast.walk(part.slice)]
    may_miss = caught & _ALL and any(isinstance(one, ast.BinOp | ast.Subscript) for one in indices)
    may_raise = any(
        isinstance(one, ast.Raise) or (isinstance(one, ast.Assert) and caught & _ALL) for one in inside
    )
    leaves = jumps.jumps([*node.body, *node.orelse], (ast.Return, ast.Break, ast.Continue))
    if caught & _UNSEEN or (caught and may_raise) or (node.finalbody and leaves):
        return [node]
    body, rest = copy.deepcopy(node.body), node.orelse
    if caught & _MISSES or may_miss:
        missed = f"<missed {node.lineno}>"
        if len(handlers) > 1 or node.finalbody or (checked := _checked(body, missed)) is None:
            return [node]
        body = [jumps.assign(missed, ast.Constant(False), node), *checked]
        rest = [_at(node, ast.If(_name(missed), handlers[0].body, rest))]
    body = [_Guarded().visit(one) for one in body] if caught - _NEVER - _MISSES else body
    return block([*body, *rest, *node.finalbody])


def _only_raises(body: list[ast.stmt]) -> bool:
    return isinstance(body[-1], ast.Raise) and not jumps.jumps(body, (ast.Return, ast.Break, ast.Continue))


def _checked(body: list[ast.stmt], missed: str) -> Any:
    """Each statement runs only if its items exist, and sets `missed` if not. None where that cannot be tested first."""
    if not body:
        return []
    node, rest = body[0], _checked(body[1:], missed)
    parts = list(ast.walk(node.test if isinstance(node, ast.If) else node))
    items = [one for one in reversed(parts) if isinstance(one, ast.Subscript)]  # the innermost first
    branches = [one for one in parts if isinstance(one, _CONDITIONAL) or len(getattr(one, "ops", ())) > 1]
    sides = {
        name: _checked(getattr(node, name), missed) for name in ("body", "orelse") if isinstance(node, ast.If)
    }
    if (
        None in (rest, *sides.values())
        or isinstance(
            node, ast.For | ast.While | ast.With | ast.Try | ast.Match | ast.Delete | ast.FunctionDef
        )
        or any(isinstance(one, ast.Subscript) for branch in branches for one in ast.walk(branch))
        or any(
            isinstance(one, ast.Call) and not _PLAIN_CALL.fullmatch(ast.unparse(one.func)) for one in parts
        )
        or sum(isinstance(one.ctx, ast.Store) for one in items) > 1
    ):
        return None
    adds = [isinstance(node, ast.Assign) and isinstance(one.ctx, ast.Store) for one in items]
    tests = [
        _call(HAS, one.value, one.slice, ast.Constant(add)) for one, add in zip(items, adds, strict=True)
    ]
    node = jumps.changed(node, **sides)
    if tests:
        failure = jumps.assign(missed, ast.Constant(True), node)
        node = _at(node, ast.If(copy.deepcopy(_all(tests)), [node], [failure]))
    return [node, _at(node, ast.If(_name(missed), [], rest))] if rest else [node]


class _Guarded(ast.NodeTransformer):
    def _guarded(self, node: Any) -> Any:
        """The call or the operation that might raise, and not what becomes of its value."""
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(
            node.op, ast.Div | ast.FloorDiv | ast.Mod
        ):
            name = "right" if isinstance(node, ast.BinOp) else "value"
            setattr(node, name, _at(node, _call(GUARD, getattr(node, name), ast.Constant("divisor"))))
            return node
        may_fail = isinstance(node, ast.Call) or (
            isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
        )
        return _at(node, _call(GUARD, node)) if may_fail else node

    visit_Call = visit_BinOp = visit_AugAssign = _guarded
