"""Names for what padding would otherwise spell out again and again."""

import dataclasses
from collections import Counter
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import nodes as v

_LONG = 5  # nodes


def reuse_lengths(function: n.Function) -> n.Function:
    """After the user's own `n = x.shape[0]`, that length is `n`. A parameter never changes its shape."""
    counts = Counter(target.name for one in walk.find(function.body, n.Stmt) for target in walk.targets(one))
    params = {param.name for param in function.params}
    known: dict[n.Expr, n.Var] = {}
    body = []
    for statement in function.body:
        body.append(
            walk.rewrite(statement, lambda one: known.get(one) if isinstance(one, n.Dim) else None)
            if known
            else statement
        )
        match statement:
            case n.Assign(target, n.Dim(name) as length) if name in params and counts[target.name] == 1:
                if target.name not in params | function.temporaries:
                    known.setdefault(length, target)
    return dataclasses.replace(function, body=tuple(body))


def name_repeats(function: n.Function, names: walk.Names) -> n.Function:
    """Each long mask or index that a block computes more than once gets a variable."""

    def rule(node: Any) -> Any:
        sides: dict[str, Any] = {
            name: _named(getattr(node, name), names) for name in ("body", "orelse") if hasattr(node, name)
        }
        return dataclasses.replace(node, **sides) if sides else None

    return dataclasses.replace(function, body=_named(walk.rewrite(function.body, rule), names))


def _named(block: n.Block, names: walk.Names) -> n.Block:
    own = [_repeatable(one) for one in block]
    for start, found in enumerate(own):
        for expr in found:
            reads = walk.mentions(expr, in_sizes=False)
            changes = (end for end in range(start, len(block)) if reads & walk.assigned(block[end]))
            end = next(changes, len(block) - 1) + 1
            if sum(others.count(expr) for others in own[start:end]) > 1:
                var = n.Var(names.new("mask" if expr.ndim else "bound"), type=expr.type)
                users = [
                    _replaced(one, expr, var) if expr in own[at] else one
                    for at, one in enumerate(block[:end])
                ]
                return _named((*block[:start], n.Assign(var, expr), *users[start:], *block[end:]), names)
    return block


def _repeatable(statement: n.Stmt) -> list[n.Expr]:
    """The traced masks and integers that it computes from numbers alone, each before its parts."""
    if not isinstance(statement, n.Assign | n.Call | v.Branch | v.Loop):
        return []
    found: list[n.Expr] = []
    inside = walk.assigned(statement) if walk.blocks(statement) else set()
    own = walk.own_parts(statement)
    if isinstance(statement, v.Loop):  # What its body would compute alike in every iteration
        own += [one.value for one in statement.body if isinstance(one, n.Assign)]
    for expr in walk.find(own, n.Expr):
        if isinstance(expr, n.Map | n.Choose) and (
            expr.dtype == build.BOOL if expr.ndim else expr.dtype == build.INT
        ):
            parts = list(walk.find(expr, n.Expr))
            plain = all(
                isinstance(one, n.Map | n.Choose | n.Const | n.Dim | n.Arange)
                or (isinstance(one, n.Var) and not one.ndim)
                for one in parts
            )
            if plain and len(parts) >= _LONG - bool(expr.ndim) and not v.is_static(expr):
                found += [expr] * inside.isdisjoint(walk.mentions(expr, in_sizes=False))
    return found


def _replaced(statement: n.Stmt, expr: n.Expr, var: n.Var) -> n.Stmt:
    def visit(one: Any) -> Any:
        return var if isinstance(one, n.Expr) and one == expr else walk.map_parts(one, visit)

    return walk.map_parts(statement, visit)
