"""Giving each value of an array variable a name of its own, and writing named views out where they are used."""

import dataclasses
from collections import Counter
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Liveness, Lookup, Sharing, written
from npbench.derive.core.sizes import Extent, Size
from npbench.derive.lowerings.loops import layout
from npbench.derive.lowerings.loops.drafts import HINTED, Drafts, Formula, Replacement, jumps, with_blocks


def changes_while_named(name: str, function: n.Function, sharing: Sharing, liveness: Liveness) -> bool:
    """Whether it could make a difference if the variable held a copy in place of a view."""
    for statement in walk.find(function.body, n.Stmt):
        through = written(statement, sharing.lookup)
        if name in through or (
            name in liveness.after(statement) and name in sharing.aliases(through, statement)
        ):
            return True
    return False


class Separation:
    """A value that only the statements after its assignment, in the same block, can read is *local*.

    Afterwards a variable with a local value is assigned once. No local value is a view, unless it joins axes.
    """

    def __init__(
        self, function: n.Function, lookup: Lookup, facts: Facts, drafts: Drafts, keeps: bool
    ) -> None:
        """`keeps` says whether the target has views."""
        self.function, self.facts, self.drafts, self.keeps = function, facts, drafts, keeps
        self.liveness, self.sharing = Liveness(function), Sharing(function, lookup)
        statements = walk.find(function.body, n.Stmt)
        variables = (*function.params, *(var for one in statements for var in walk.targets(one)))
        self.params = {param.name for param in function.params}
        self.assignments = Counter(var.name for var in variables)
        #: The user's names for arrays that the reader has named otherwise.
        self.titles: dict[str, str] = {}

    def result(self) -> n.Function:
        body = self._block(self.function.body, {})
        return dataclasses.replace(self.function, body=Replacement(self.titles)(body))

    def _block(self, block: n.Block, outer: dict[str, Any]) -> n.Block:
        values, ends = dict(outer), dict[str, int]()
        new: list[n.Stmt] = []
        for position, original in enumerate(block):
            statement = self._statement(original, values)
            values = {name: value for name, value in values.items() if ends.get(name) != position}
            end = self._last_reader(block, position)
            if end is not None:
                assert isinstance(statement, n.Assign)
                name = statement.target.name
                ends[name] = end
                if (view := self._view(statement, block[position + 1 : end + 1], new)) is not None:
                    values[name] = view
                    if isinstance(view, n.Var) and self._is_unnamed(view.name) and not self._is_unnamed(name):
                        self.titles[view.name] = self.drafts.version(name)
                    continue
                if self.assignments[name] > 1:
                    values[name] = self.drafts.version(name)
                    target = dataclasses.replace(statement.target, name=values[name])
                    statement = dataclasses.replace(statement, target=target)
            new.append(statement)
        return tuple(new)

    def _is_unnamed(self, name: str) -> bool:
        return HINTED in name or (name in self.function.temporaries and name not in self.params)

    def _statement(self, statement: n.Stmt, values: dict[str, Any]) -> n.Stmt:
        replace = Replacement(values)
        if isinstance(statement, n.Assign | n.Call):
            own = [dataclasses.replace(var, type=replace.type(var.type)) for var in walk.targets(statement)]
            if isinstance(statement, n.Assign):
                return dataclasses.replace(statement, target=own[0], value=replace(statement.value))
            return dataclasses.replace(statement, targets=tuple(own), call=replace(statement.call))
        head = walk.map_parts(statement, lambda part: part if isinstance(part, n.Stmt) else replace(part))
        return with_blocks(head, lambda block: self._block(block, values))

    def _last_reader(self, block: n.Block, position: int) -> int | None:
        """The position of the last statement that may read the array assigned here, if that is local."""
        first = block[position]
        if not (isinstance(first, n.Assign) and first.target.ndim):
            return None
        name = first.target.name
        for end in range(position + 1, len(block)):
            statement = block[end]
            if any(target.name == name for target in walk.targets(statement)):
                return end
            if name in walk.assigned(walk.blocks(statement)):
                return None
            if any(name in self.liveness.before(jump) for jump in jumps((statement,))):
                return None
            if name not in self.liveness.after(statement):
                return end
        return None

    def _view(self, assignment: n.Assign, scope: n.Block, before: list[n.Stmt]) -> n.Expr | None:
        """The view in terms that hold throughout the scope. What that needs is appended to `before`."""
        view, place = assignment.value, assignment.place
        if not walk.is_view(view):
            return None
        if any(layout.merges(one, self.facts) for one in layout.chain(view)):
            name = assignment.target.name  # A real view or a copy spares a division for each element.
            if self.keeps or not changes_while_named(name, self.function, self.sharing, self.liveness):
                return None
        changing = walk.assigned((scope[:-1], walk.blocks(scope[-1])))
        if isinstance(view, n.Var) and not changing.isdisjoint(walk.mentions(view)):
            return None
        frozen: dict[str, str] = {}
        for name in sorted(changing & walk.mentions(view)):
            variables = walk.find((self.function.params, self.function.body), n.Var)
            old = next(var for var in variables if var.name == name)
            frozen[name] = self.drafts.new(name)
            old = dataclasses.replace(old, type=_own_type(old))
            before.append(n.Assign(dataclasses.replace(old, name=frozen[name]), old, place=place))
        return self._settled(Replacement(frozen)(view), before, place)

    def _settled(self, part: n.Expr, before: list[n.Stmt], place: n.Place) -> n.Expr:
        """An index that reads an array is computed now, since the array may change."""
        if part.ndim:
            return walk.map_parts(part, lambda inner: self._settled(inner, before, place))
        plain = (n.Const, n.Var, n.Dim, n.Map, n.Choose, Formula)
        if all(isinstance(one, plain) for one in walk.find(part, n.Expr)):
            return part
        index = n.Var(self.drafts.new("index"), type=part.type)
        before.append(n.Assign(index, part, place=place))
        return index


def _own_type(var: n.Var) -> n.Type:
    """Its type at any point of the function."""
    return n.Type(
        var.dtype, tuple(Size.of(Extent(var.name, axis)) for axis in range(var.ndim)), var.type.weak
    )
