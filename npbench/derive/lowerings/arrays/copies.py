"""Copying what is a value in NumPy and a view of a tensor: an element that is kept, and what a write overlaps."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Lookup, Sharing, sources


def with_copies(function: n.Function, lookup: Lookup, is_entry: bool) -> n.Function:
    copies = _Copies(function, lookup)
    results = tuple(copies.result(one, is_entry) for one in function.results)
    return dataclasses.replace(
        function, body=walk.map_parts(function.body, copies.statement), results=results
    )


class _Copies:
    def __init__(self, function: n.Function, lookup: Lookup) -> None:
        self.function = function
        self.lookup = lookup
        self.sharing = Sharing(function, lookup)
        #: The variables whose memory may be written at some time, under whatever name.
        self.changing = self.sharing.changed_by(function.body)
        statements = list(walk.find(function.body, n.Stmt))
        while (
            more := self.sharing.aliases(self.changing).union(
                *(self.sharing.aliases(self.changing, one) for one in statements)
            )
            - self.changing
        ):
            self.changing |= more

    def lies_in(self, expr: n.Expr) -> set[str]:
        """The arrays whose memory the tensor of `expr` may share."""
        match expr:
            case n.Map("real" | "imag", (array,)):
                return self.lies_in(array)
            case n.Choose(_, yes, no):
                return self.lies_in(yes) | self.lies_in(no)
        return self.lies_in(expr.array) if isinstance(expr, n.VIEWS) else sources(expr, self.lookup)

    def kept(self, expr: n.Expr, always: bool = False) -> n.Expr:
        """A value that outlives its statement."""
        shared = self.lies_in(expr) - sources(expr, self.lookup)
        return _copy(expr) if shared and (always or expr.ndim or shared & self.changing) else expr

    def result(self, expr: n.Expr, is_entry: bool) -> n.Expr:
        """A helper's caller may go on to write to anything."""
        if not is_entry and not expr.ndim and self.may_be_element(expr, set()):
            return _copy(expr)
        return self.kept(expr, always=True)

    def may_be_element(self, expr: n.Expr, seen: set[str]) -> bool:
        if expr.type.weak or not isinstance(expr, n.Var):
            parts = (expr.yes, expr.no) if isinstance(expr, n.Choose) else ()
            return bool(self.lies_in(expr)) or any(self.may_be_element(part, seen) for part in parts)
        values = [one.value for one in walk.find(self.function.body, n.Assign) if one.target == expr]
        return expr.name not in seen and (
            expr in self.function.params
            or any(self.may_be_element(one, seen | {expr.name}) for one in values)
        )

    def statement(self, node: Any) -> Any:
        if not isinstance(node, n.Stmt):
            return walk.rewrite(node, self.arguments)
        new = self.store(node) if isinstance(node, n.Store) else node
        if isinstance(node, n.Assign):
            new = dataclasses.replace(node, value=self.kept(node.value))
        return walk.map_parts(new, self.statement)

    def arguments(self, node: Any) -> n.Invoke | None:
        if isinstance(node, n.Invoke) and ((callee := self.lookup(node.name)).writes or any(callee.returns)):
            return dataclasses.replace(node, args=tuple(map(self.kept, node.args)))
        return None

    def store(self, node: n.Store) -> n.Store:
        target, value = node.target, node.value
        if not target.ndim:
            return node
        chosen = isinstance(target, n.Gather | n.Compress)
        memory = self.sharing.aliases(self.lies_in(target.array if chosen else target), node)  # type: ignore[attr-defined]

        def apart(read: n.Expr) -> n.Expr:
            return read if memory.isdisjoint(self.lies_in(read)) or _harmless(target, read) else _copy(read)

        if isinstance(value, n.Map) and build.update_of(target, value) and not chosen:
            value = dataclasses.replace(value, args=(target, apart(value.args[1])))
        elif isinstance(target, n.Gather):
            target = dataclasses.replace(target, indices=tuple(map(apart, target.indices)))
        elif isinstance(target, n.Compress):
            target = dataclasses.replace(target, mask=apart(target.mask))
        return dataclasses.replace(node, target=target, value=apart(value))


def _harmless(target: n.Expr, read: n.Expr) -> bool:
    """Whether they are the same elements, or lie in different rows."""
    if not (isinstance(target, n.Index) and isinstance(read, n.Index) and target.array == read.array):
        return target == read
    rows = [[item for item in side.items if not isinstance(item, n.NewAxis)] for side in (target, read)]
    return target == read or any(
        (one.position - other.position).constant
        for one, other in zip(*rows, strict=True)
        if isinstance(one, n.At)
        and isinstance(other, n.At)
        and one.position is not None
        and other.position is not None
    )


def _copy(expr: n.Expr) -> n.Expr:
    return n.Copy(expr, type=expr.type)
