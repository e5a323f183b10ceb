"""Loops without `break` and `continue`."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness, Lookup, Sharing

_TRUE, _FALSE = build.const(True), build.const(False)


def remove_jumps(function: n.Function, names: walk.Names) -> n.Function:
    def rule(node: Any) -> Any:
        match node:
            case n.If(test, (*_, n.Raise() as error), other):
                return [n.If(test, (error,), place=node.place), *other]
            case n.If(test, other, (*_, n.Raise() as error)):
                return [n.If(build.negation(test), (error,), place=node.place), *other]
            case n.For() | n.While() if _jumps(node.body):
                return _straightened(node, names)
        return None

    return walk.rewrite(function, rule)


def hand_over_at_breaks(function: n.Function, lookup: Lookup) -> n.Function:
    """`result = x; break` takes a copy where that cannot show. Without the `break`, later steps would write to both."""
    sharing, liveness, last = Sharing(function, lookup), Liveness(function, in_sizes=False), set[int]()

    def search(block: n.Block, later: n.Block | None, rest: n.Block | None) -> None:
        """`later` is all that runs after a `break` here, and `rest` all after the block; None if that is not known."""
        for at, one in enumerate(block):
            after = None if rest is None else block[at + 1 :] + rest
            for inner in walk.blocks(one):
                search(inner, *((later, after) if isinstance(one, n.If) else (after, None)))
            if isinstance(one, n.Assign) and isinstance(one.value, n.Var) and block[-1] == n.Break():
                others = sharing.aliases([one.value.name], one) - {one.target.name}
                every = others | {one.target.name}
                is_settled = later is not None and every.isdisjoint(sharing.changed_by(block[at:] + later))
                is_own = one.value.ndim and all(name[0] != "<" for name in others)
                if is_own and (is_settled or not others & liveness.after(one)):
                    last.add(id(one))

    search(function.body, None, ())

    def visit(node: Any) -> Any:
        if id(node) in last:
            return dataclasses.replace(node, value=n.Copy(node.value, type=node.value.type))
        return walk.map_parts(node, visit) if isinstance(node, n.Stmt | n.Function) else node

    return visit(function) if last else function


def _jumps(node: Any, kinds: tuple[type, ...] = (n.Break, n.Continue)) -> bool:
    """Inner loops have lost theirs already."""
    return any(isinstance(one, kinds) for one in walk.everything(node))


def _always_jumps(block: n.Block) -> bool:
    return any(
        isinstance(one, n.Break | n.Continue)
        or (isinstance(one, n.If) and _always_jumps(one.body) and _always_jumps(one.orelse))
        for one in block
    )


def _straightened(loop: n.For | n.While, names: walk.Names) -> list[n.Stmt]:
    if not _jumps(loop.body, (n.Break,)):
        return [dataclasses.replace(loop, body=_guarded(loop.body, None, (), names))]
    before, test, advance = _counting(loop, names) if isinstance(loop, n.For) else ([], loop.test, ())
    body = loop.body
    first = next(one for one in body if not isinstance(one, n.Comment))
    if isinstance(first, n.If) and first.body == (n.Break(),) and not first.orelse:
        test = _both(test, build.negation(first.test))
        body = tuple(one for one in body if one is not first)
    done = None
    if _jumps(body, (n.Break,)):
        done = n.Var(names.new("done"), type=_TRUE.type)
        before.append(n.Assign(done, _FALSE))
        test = _both(build.negation(done), test)
    return [*before, n.While(test, _guarded(body, done, (), names) + advance, place=loop.place)]


def _both(left: n.Expr, right: n.Expr) -> n.Expr:
    return right if left == _TRUE else left if right == _TRUE else build.both(left, right)


def _counting(loop: n.For, names: walk.Names) -> tuple[list[n.Stmt], n.Expr, n.Block]:
    """What a `while` needs to count as `loop` does: statements before it, a test, and the end of its body."""
    before: list[n.Stmt] = []
    changing = walk.assigned(loop)

    def fixed(value: n.Expr, hint: str) -> n.Expr:
        value = build.cast(value, build.INT, weak=True)
        if changing.isdisjoint(walk.mentions(value)) and not any(walk.find(value, n.Index)):
            return value
        before.append(n.Assign(var := build.integer(names.new(hint)), value))
        return var

    counter, stop, step = build.integer(loop.var.name), fixed(loop.stop, "stop"), fixed(loop.step, "step")
    before.append(n.Assign(counter, build.cast(loop.start, build.INT, weak=True)))
    if isinstance(step, n.Const):
        test = build.python("less" if step.value > 0 else "greater", counter, stop)
    else:
        left = build.python("multiply", build.python("subtract", stop, counter), step)
        test = build.python("greater", left, build.const(0))
    return before, test, (n.Assign(counter, build.python("add", counter, step)),)


def _guarded(block: n.Block, done: n.Var | None, skips: tuple[n.Var, ...], names: walk.Names) -> n.Block:
    """`block` without jumps. A `break` sets `done`, and either kind sets all of `skips`."""
    position = next((position for position, one in enumerate(block) if _jumps(one)), None)
    if position is None:
        return block
    before, branch, rest = block[:position], block[position], block[position + 1 :]
    if not isinstance(branch, n.If):
        flags = (*skips, done) if done and isinstance(branch, n.Break) else skips
        return (*before, *(n.Assign(flag, _TRUE) for flag in flags))
    body, orelse, inner = branch.body, branch.orelse, skips
    after: n.Block = ()
    if _always_jumps(body):
        orelse += rest
    elif _always_jumps(orelse):
        body += rest
    elif rest:
        skip = done
        if skip is None or _jumps(branch, (n.Continue,)):
            skip = n.Var(names.new("skip"), type=_TRUE.type)
            before, inner = (*before, n.Assign(skip, _FALSE)), (*skips, skip)
        after = (n.If(build.negation(skip), _guarded(rest, done, skips, names), place=branch.place),)
    body, orelse = _guarded(body, done, inner, names), _guarded(orelse, done, inner, names)
    sides = (branch.test, body, orelse) if body else (build.negation(branch.test), orelse, body)
    return (*before, n.If(*sides, place=branch.place), *after)
