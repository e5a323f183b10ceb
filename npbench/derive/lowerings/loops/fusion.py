"""Merging the loop that fills an array with the loop that reads it, and shrinking the array to what is then needed."""

import dataclasses
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.loops.dependence import Dependence, elements, only_indexed, positions
from npbench.derive.lowerings.loops.drafts import HINTED, Axis, Buffer, Replacement, jumps, uses, with_blocks
from npbench.derive.lowerings.loops.nests import Nests

# How far back to look for the loop that fills an array, in statements.
_REACH = 12


def fused(block: n.Block, dependence: Dependence, buffers: set[str]) -> n.Block:
    """`buffers` has the arrays that may shrink if all their loops become one."""
    statements: list[n.Stmt] = []
    for statement in block:
        statements.append(statement)
        while _merge_last(statements, dependence, buffers):
            pass
    if len(statements) < len(block):  # A loop that has moved may have stood between two others.
        return fused(tuple(statements), dependence, buffers)
    return tuple(with_blocks(one, lambda inner: fused(inner, dependence, buffers)) for one in statements)


def _merge_last(statements: list[n.Stmt], dependence: Dependence, buffers: set[str]) -> bool:
    """Merge the last loop with an earlier one, if there is one that it can be."""
    if not isinstance(later := statements[-1], Axis):
        return False
    wanted = {one.name for one in dependence.accesses([later])}
    for start in reversed(range(len(statements) - 1)[-_REACH:]):
        earlier, between = statements[start], statements[start + 1 : -1]
        if not isinstance(earlier, Axis):
            continue
        shared = (one for one in dependence.accesses([earlier]) if one.name in wanted)
        both_reduce = earlier.reduces and later.reduces  # These gain by reading an array once.
        if not any(one.writes or one.name in buffers or both_reduce for one in shared):
            continue
        if _may_pass([earlier], between, dependence) and (body := _aligned(earlier, later, dependence)):
            # The comments on the later statement stay with it.
            own = max((k + 1 for k, one in enumerate(between) if not _is_preparation(one)), default=0)
            comments = [one for one in between[own:] if isinstance(one, n.Comment)]
            rest = between[:own] + [one for one in between[own:] if not isinstance(one, n.Comment)]
            statements[start:] = [*rest, _merged(earlier, later, (*body, *comments))]
            return True
        # What stands between two sums needs the first, so the second moves up, with the start of its total.
        if both_reduce and between and _starts_total(between[-1], later):
            *rest, total = between
            may_rise = may_overtake([total, later], rest, dependence) and may_overtake(
                [total], [earlier], dependence
            )
            if may_rise and (body := _aligned(earlier, later, dependence)):
                statements[start:] = [total, _merged(earlier, later, body), *rest]
                return True
    return False


def _merged(earlier: Axis, later: Axis, first: n.Block) -> Axis:
    reduces, in_parts = earlier.reduces or later.reduces, earlier.in_parts or later.in_parts
    return dataclasses.replace(later, body=(*first, *later.body), reduces=reduces, in_parts=in_parts)


def _starts_total(statement: n.Stmt, loop: Axis) -> bool:
    is_number = isinstance(statement, n.Assign) and isinstance(statement.value, n.Const)
    return is_number and walk.assigned(statement) <= walk.assigned(loop)


def may_overtake(later: list[n.Stmt], earlier: list[n.Stmt], dependence: Dependence) -> bool:
    """Whether statements may move up past others. They may rely on a test that those make."""
    tests = any(isinstance(one, n.Check | n.Raise | n.Invoke) for one in walk.everything(earlier))
    return not tests and _may_pass(later, earlier, dependence) and not _share_variables(earlier, later)


def _is_preparation(statement: n.Stmt) -> bool:
    if isinstance(statement, n.Assign):
        return isinstance(statement.value, Buffer) or HINTED in statement.target.name
    return isinstance(statement, n.Comment)


def _share_variables(first: Any, second: Any) -> bool:
    counters = [{loop.var.name for loop in walk.find(one, n.For)} for one in (first, second)]
    others = walk.assigned([one for one in walk.find([first, second], n.Stmt) if not walk.blocks(one)])
    shared = (walk.assigned(first) & uses(second)) | (walk.assigned(second) & walk.mentions(first))
    return bool(shared - (counters[0] & counters[1] - others))


def _may_pass(moving: list[n.Stmt], between: list[n.Stmt], dependence: Dependence) -> bool:
    if jumps(tuple(between)):
        return False
    touching = dependence.pairs(dependence.accesses(moving), dependence.accesses(between))
    return not touching and not (between and _share_variables(moving, between))


def _aligned(earlier: Axis, later: Axis, dependence: Dependence) -> n.Block | None:
    """The earlier loop's body in terms of the later one's variable, if the two should be one loop.

    No iteration may then depend on another. That would sometimes be right, but would rule out vectors and threads.
    """
    canonical = dependence.facts.canonical
    ranges = [(loop.start, canonical(loop.length)) for loop in (earlier, later)]
    if earlier.ordered or later.ordered or ranges[0] != ranges[1]:
        return None
    if _share_variables(earlier, later):
        return None
    body = Replacement({earlier.var.name: later.symbol})(earlier.body)
    first, second = dependence.accesses(body), dependence.accesses(later.body)
    varying = walk.assigned((body, later.body))
    if dependence.carried(first, second, later.var, varying) or dependence.carried(
        second, first, later.var, varying
    ):
        return None
    return body


def again(nests: Nests) -> n.Block:
    """For the loops that have come to stand side by side, since others moved inside them."""
    body = fused(nests.function.body, nests.dependence, set())
    return body if body == nests.function.body else contracted(body)


def contracted(body: n.Block) -> n.Block:
    """An array that one loop alone uses, a part in each iteration, becomes that part: a row, or just a number."""
    return _contracted(body, only_indexed(body))


def _contracted(block: n.Block, counts: dict[str, int]) -> n.Block:
    statements = list(block)
    for allocation in block:
        if (
            isinstance(allocation, n.Assign)
            and isinstance(allocation.value, n.Allocate)
            and allocation.value.fill is None
            and allocation.target.name in counts
        ):
            start = next(k for k, one in enumerate(statements) if _allocates(one, allocation.target.name))
            statements[start:] = _shrunk(allocation, statements[start + 1 :], counts[allocation.target.name])
    return tuple(with_blocks(one, lambda inner: _contracted(inner, counts)) for one in statements)


def _allocates(statement: n.Stmt, name: str) -> bool:
    return isinstance(statement, n.Assign) and statement.target.name == name


def _shrunk(allocation: n.Assign, rest: list[n.Stmt], count: int) -> list[n.Stmt]:
    array = allocation.target
    users = {
        k: found
        for k, one in enumerate(rest)
        if (found := [e for e in elements(one) if _name(e) == array.name])
    }
    if sum(map(len, users.values())) != count:
        return [allocation, *rest]
    columns = list(zip(*(positions(element) for found in users.values() for element in found), strict=True))
    dropped = {axis for axis, length in enumerate(array.shape) if length == 1}
    loop = rest[next(iter(users))]
    inside = set()
    if len(users) == 1 and isinstance(loop, Axis):
        inside = {axis for axis, column in enumerate(columns) if set(column) == {loop.symbol}}
        if not walk.assigned(rest[: next(iter(users))]).isdisjoint(uses(allocation.value)):
            inside = set()
    if not dropped | inside:
        return [allocation, *rest]
    kept = [axis for axis in range(array.ndim) if axis not in dropped | inside]
    small = n.Var(array.name, type=n.Type(array.dtype, tuple(array.shape[axis] for axis in kept)))

    def rule(node: Any) -> Any:
        if isinstance(node, n.Index) and _name(node) == array.name:
            return n.Index(small, tuple(node.items[axis] for axis in kept), type=node.type) if kept else small
        if isinstance(node, n.Store) and isinstance(node.target, n.Var):
            return n.Assign(node.target, node.value, place=node.place)
        return None

    rest = [walk.rewrite(one, rule) if k in users else one for k, one in enumerate(rest)]
    assert isinstance(allocation.value, n.Allocate)
    buffer = Buffer(tuple(allocation.value.lengths[axis] for axis in kept), None, type=small.type)
    new = [n.Assign(small, buffer, place=allocation.place)] if kept else []
    if not inside:
        return [*new, *rest]
    [position] = users
    rest[position] = with_blocks(rest[position], lambda inner: (*new, *inner))
    return rest


def _name(element: n.Index) -> str:
    return element.array.name if isinstance(element.array, n.Var) else ""
