"""Loops that fill an array row by row. A write copies its array, so such a loop hands out its rows instead.

for i in range(n):                  for i in range(n):
    a[i, :i] += x                       row = a[i]
                                        row[:i] += x
                                        collect row
                                    a[:n] = the rows that were collected
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.values import updates
from npbench.derive.lowerings.values.nodes import Loop, Update, is_static


@dataclass(frozen=True)
class Collect(n.Stmt):
    """At the end of a loop's body. After the loop, the variable `into` holds the rows of all iterations."""

    row: n.Var
    into: str


@dataclass(frozen=True)
class WithRows(n.Expr):
    """`array`, with the collected `rows` at the positions from `first` on of an axis."""

    array: n.Var
    first: n.Expr
    rows: str
    axis: int


def collect_rows(function: n.Function, names: walk.Names) -> n.Function:
    """The variables that loops carry must be named anew afterwards."""
    facts = Facts(*function.requires)

    def visit(node: Any) -> Any:
        before: list[n.Stmt] = []
        after: list[n.Stmt] = []
        if isinstance(node, Loop) and node.step == build.const(1):
            written = {one.target.name: one.value for one in walk.find(node, n.Assign) if _is_update(one)}
            for update in written.values():
                node = _by_rows(node, update.part, facts, names, before, after) or node  # type: ignore[attr-defined]
        return [*before, walk.map_parts(node, visit), *after] if isinstance(node, n.Stmt) else node

    return walk.map_parts(function, visit)


def _is_update(node: Any) -> bool:
    is_write = isinstance(node, n.Assign) and isinstance(node.value, Update)
    return is_write and isinstance(node.value.part, n.Index) and node.value.part.array == node.target


def _by_rows(
    loop: Loop, part: n.Index, facts: Facts, names: walk.Names, before: list[n.Stmt], after: list[n.Stmt]
) -> Loop | None:
    """The loop, if it uses the array only at one position of an axis, which moves on by one in each iteration."""
    array = part.array
    assert isinstance(array, n.Var)
    for axis, at in enumerate(part.items):
        if not isinstance(at, n.At) or (first := _first_position(loop, at, array)) is None:
            continue
        row = n.Var("", type=n.Type(array.dtype, array.shape[:axis] + array.shape[axis + 1 :]))
        if array.name in walk.reads(_on_row(loop.body, array, axis, at, row)):
            continue
        if not (_is_sure_to_use(loop, array) or _is_within(at.position, array.shape[axis], facts)):
            continue
        row = dataclasses.replace(row, name=names.new(f"{array.name}_{loop.var.name}", f"{array.name}_row"))
        # The row is read first of all, when a variable that the loop copies its counter to is not yet set.
        is_copy = first != at.index and not walk.assigned(loop.body).isdisjoint(
            walk.mentions(at.index, False)
        )
        own = n.At(_by_counter(loop.var, at.position), at.position) if is_copy else at
        items = tuple(own if k == axis else n.Span() for k in range(array.ndim))
        rows = names.new(f"{array.name}_rows")
        if first == at.index and not is_static(first):  # The loop changes it.
            before.append(n.Assign(kept := build.integer(names.new("first")), first))
            first = kept
        after.append(n.Assign(array, WithRows(array, first, rows, axis, type=array.type)))
        read = n.Assign(row, n.Index(array, items, type=row.type))
        return dataclasses.replace(
            loop, body=(read, *_on_row(loop.body, array, axis, at, row), Collect(row, rows))
        )
    return None


def _by_counter(counter: n.Var, position: Any) -> n.Expr:
    return build.python("add", counter, build.const((position - counter.type.value).constant))


def _first_position(loop: Loop, at: n.At, array: n.Var) -> n.Expr | None:
    """The index in the first iteration, if it is not negative and rises by one with each."""
    counter, changing = loop.var.type.value, walk.assigned(loop)
    if at.position is None or at.position != at.index.type.value or counter is None:
        return None
    if at.index == loop.var:
        return loop.start
    offset = at.position - counter
    if offset.is_constant:
        return build.python("add", loop.start, build.const(offset.constant))
    if not isinstance(count := at.index, n.Var) or count.name not in changing:
        return None
    # The count of a list's items, which goes up once the item is there.
    step = n.Assign(count, build.python("add", count, build.const(1)))
    if step not in loop.body:
        return None
    earlier, later = loop.body[: loop.body.index(step)], loop.body[loop.body.index(step) + 1 :]
    return None if count.name in walk.assigned((earlier, later)) or array.name in walk.reads(later) else count


def _is_sure_to_use(loop: Loop, array: n.Var) -> bool:
    """Whether every iteration reads or writes the row, which is then in bounds."""
    own = [walk.own_parts(statement) for statement in loop.body]
    return array.name in walk.reads(own) - walk.reads(list(walk.find(own, n.Choose)))


def _is_within(position: Size | None, length: Size, facts: Facts) -> bool:
    return position is not None and facts.at_most(0, position) and facts.at_most(position + 1, length)


def _on_row(body: n.Block, array: n.Var, axis: int, at: n.At, row: n.Var) -> n.Block:
    """With `row` in place of the array, wherever that is indexed with `at` on the axis."""

    def is_in_row(node: Any) -> bool:
        if not (isinstance(node, n.Index) and node.array == array):
            return False
        return [item for item in node.items if not isinstance(item, n.NewAxis)][axis] == at

    def in_row(node: n.Index) -> n.Expr:
        place = [k for k, item in enumerate(node.items) if not isinstance(item, n.NewAxis)][axis]
        items = walk.map_parts(node.items[:place] + node.items[place + 1 :], visit)
        return row if all(item == n.Span() for item in items) else n.Index(row, items, type=node.type)

    def visit(node: Any) -> Any:
        if _is_update(node) and is_in_row(node.value.part):
            part, value = in_row(node.value.part), visit(node.value.value)
            new = (
                Update(part, value, type=row.type)
                if isinstance(part, n.Index)
                else updates.spread(value, row)
            )
            return n.Assign(row, new, place=node.place)
        if isinstance(node, Update) and node.part.array == array:
            return node
        return in_row(node) if is_in_row(node) else walk.map_parts(node, visit)

    return walk.map_parts(body, visit)
