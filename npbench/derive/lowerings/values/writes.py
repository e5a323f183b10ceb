"""Functions without writes: each becomes a new value of the array that owns the memory.

A variable that is known to be a view of another is *linked* to it, and is taken again when it is read after a write.
Any other variable that may see a write makes the function unsupported.
"""

import dataclasses
from typing import Any

from npbench.derive.core import build, sharing, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size
from npbench.derive.lowerings.values import updates
from npbench.derive.lowerings.values.links import Among, Links, owner_of, rebased, renumbered


def remove_writes(
    function: n.Function, program: n.Program, names: walk.Names, returned: list[n.Var]
) -> n.Function:
    """`function` as it is with values, returning the final contents of the parameters `returned` too."""
    # The caller's name for an argument is one more variable, which the function never assigns.
    finals = [_named(param, names.new(f"{param.name}_out")) for param in returned]
    start = tuple(n.Assign(final, param) for final, param in zip(finals, returned, strict=True))
    whole = dataclasses.replace(function, body=start + function.body, results=(*function.results, *finals))
    remover = _Remover(whole, program, names, {final.name for final in finals})
    body = remover.block(whole.body)
    results = remover.inlined(whole.results)
    pure = dataclasses.replace(whole, body=body, results=results, writes=frozenset(), returns=())
    return walk.rewrite(pure, lambda one: one.array if isinstance(one, n.Copy) and one.ndim else None)


def _named(var: n.Var, name: str) -> n.Var:
    """Another variable, whose sizes are its own and so hold wherever it is read."""
    shape = (size if size.is_constant else Size.of(Extent(name, axis)) for axis, size in enumerate(var.shape))
    return n.Var(name, type=n.Type(var.dtype, tuple(shape)))


class _Remover:
    def __init__(self, function: n.Function, program: n.Program, names: walk.Names, finals: set[str]) -> None:
        self.lookup, self.names, self.finals = program.function, names, finals
        self.sharing = sharing.Sharing(function, self.lookup)
        self.liveness = sharing.Liveness(function, in_sizes=False)
        self.variables = {var.name: _named(var, var.name) for var in walk.find(function, n.Var) if var.ndim}
        self.links, self.out = Links(), list[n.Stmt]()
        self.counters: dict[str, n.Var] = {}
        #: The variables that are written through, rather than only assigned.
        self.written = {
            name for one in walk.find(function.body, n.Stmt) for name in sharing.written(one, self.lookup)
        }
        #: For each statement, the variables that may see a write through another while it runs or later.
        self.watched: dict[int, set[str]] = {}
        seen: set[str] = set()
        for top in reversed(function.body):
            inside = list(walk.find(top, n.Stmt))
            for one in inside:
                if through := sharing.written(one, self.lookup):
                    seen = seen | (self.sharing.aliases(through, one) - through) & self.liveness.after(one)
            self.watched |= dict.fromkeys(map(id, inside), seen)

    def block(self, block: n.Block) -> n.Block:
        outer, self.out = self.out, []
        for statement in block:
            self.statement(statement)
        new, self.out = self.out, outer
        return tuple(new)

    def statement(self, statement: n.Stmt) -> None:
        if not isinstance(statement, n.While):
            for name in sorted(walk.reads(_read_parts(statement))):
                self.refresh(name)
        match statement:
            case n.Assign(target, value):
                self.assign(target, value, statement)
            case n.Store(target, value, combine):
                self.store(target, value, combine, statement)
            case n.Call():
                self.call(statement)
            case n.If():
                self.branch(statement)
            case n.For() | n.While():
                self.loop(statement)
            case _:
                self.out.append(statement)

    # Links

    def content(self, name: str) -> n.Expr:
        link = self.links.views[name]
        if not isinstance(link, Among):
            return link
        value: n.Expr = link.arrays[0]
        for position, array in enumerate(link.arrays[1:], 1):
            value = build.ufunc(
                "where", build.python("equal", link.which, build.const(position)), array, value
            )
        return value

    def refresh(self, name: str) -> None:
        if name in self.links.stale:
            self.out.append(n.Assign(self.variables[name], self.content(name)))
            self.links.stale.remove(name)

    def inlined(self, node: Any) -> Any:
        """With what the stale variables stand for, where no statement can come before."""
        finals = {name for name in self.finals if isinstance(self.links.views.get(name), n.Var)}
        return walk.substitute(node, {name: self.content(name) for name in self.links.stale | finals})

    def unlink(self, name: str) -> None:
        self.refresh(name)
        self.links.drop(name)

    def resolved(self, view: n.Expr) -> n.Expr:
        link = self.links.views.get(owner_of(view).name)
        return rebased(view, link) if isinstance(link, n.Expr) else view

    def rests_on(self, view: n.Expr) -> set[str]:
        """An array in a size is a parameter, which keeps its shape whatever is assigned to it."""
        return walk.mentions(view, in_sizes=False) | (walk.mentions(view) - self.variables.keys())

    def same_as(self, name: str) -> list[str]:
        """The variables that are linked to the whole of one, the latest first."""
        return [other for other, link in reversed(self.links.views.items()) if link == self.variables[name]]

    def hand_over(self, old: str, new: str) -> None:
        """Make `new`, which is linked to the whole of `old`, the owner of its memory."""
        self.unlink(new)
        views, owner = self.links.views, self.variables[new]
        for name, link in views.items():
            if isinstance(link, Among):
                views[name] = Among(
                    link.which, tuple(owner if one.name == old else one for one in link.arrays)
                )
            elif owner_of(link).name == old:
                views[name] = rebased(link, owner)
        views[old] = owner

    def release(self, name: str, statement: n.Stmt) -> None:
        """Make the links independent of a variable that is about to be assigned."""
        links = self.links
        if name in self.variables and name not in links.views and (heirs := self.same_as(name)):
            self.hand_over(name, heirs[0])
            if heirs[0] in self.finals and self.is_last_name(name, statement):
                links.abandoned.add(heirs[0])
        for other, link in list(links.views.items()):
            if other == name:
                continue
            if not isinstance(link, Among):
                if name in self.rests_on(link):
                    self.unlink(other)
            elif name in links.owners(other):
                self.leave_behind(other, link, name, statement)

    def is_last_name(self, name: str, statement: n.Stmt) -> bool:
        """Whether only the caller can reach a variable's array once the statement has assigned the variable."""
        if not isinstance(statement, n.Assign) or name in sharing.sources(statement.value, self.lookup):
            return False
        return self.sharing.aliases([name], statement) & self.liveness.after(statement) <= {
            name,
            *self.finals,
        }

    def leave_behind(self, holder: str, link: Among, name: str, statement: n.Stmt) -> None:
        """The array in `name` loses that name, so `holder` must keep it itself if it is the one."""
        self.links.stale.add(holder)
        self.refresh(holder)
        if holder in self.finals and self.is_last_name(name, statement):
            arrays = tuple(self.variables[holder] if one.name == name else one for one in link.arrays)
            self.links.views[holder] = Among(link.which, arrays)
        else:
            self.links.drop(holder)

    def assign(self, target: n.Var, value: n.Expr, statement: n.Stmt) -> None:
        if target == value:
            return
        if is_view := walk.is_view(value):
            value = self.with_fixed_indices(value)
        self.release(target.name, statement)
        view = self.resolved(value) if is_view else None
        self.out.append(n.Assign(target, value, place=statement.place))
        self.links.drop(target.name)
        if view and owner_of(view).name not in self.links.views and target.name not in self.rests_on(view):
            self.links.views[target.name] = view

    def with_fixed_indices(self, view: n.Expr) -> n.Expr:
        """An index that is read from an array gets a variable, since a write may change that element."""

        def fixed(part: n.Expr) -> n.Expr:
            if part.ndim:
                return self.with_fixed_indices(part)
            if not any(var.ndim for var in walk.find(part, n.Var)):
                return part
            self.out.append(n.Assign(var := self.stand_in(part, "index"), part))
            return var

        return walk.map_parts(view, fixed)

    # Writes

    def store(self, target: n.Expr, value: n.Expr, combine: str, statement: n.Stmt) -> None:
        if walk.root(target) is None:
            raise statement.place.refusal("this writes to what a function returns; give that a name first")
        if isinstance(self.links.views.get(owner_of(target).name), Among):
            self.unlink(owner_of(target).name)
        part = self.resolved(target)
        owner = owner_of(part).name
        shared = self.sharing.aliases([owner], statement) - {owner}
        for name in sorted(self.liveness.after(statement) & self.variables.keys()):
            owners = set(self.links.owners(name))
            if shared & (owners - {name} if owner in owners else owners):
                other = "an argument" if name in self.finals else name
                raise statement.place.refusal(
                    f"{owner_of(target).name} may share memory with {other}, which is used later; copy one of them"
                )
        base, content = updates.put(part, updates.converted(value, target.dtype), combine)
        assert isinstance(base, n.Var)
        self.out.append(n.Assign(base, content, place=statement.place))
        self.links.stale |= {name for name in self.links.views if owner in self.links.owners(name)}

    def call(self, statement: n.Call) -> None:
        call, written = statement.call, []
        if isinstance(call, n.Invoke):
            callee = self.lookup(call.name)
            written = [
                arg
                for param, arg in zip(callee.params, call.args, strict=True)
                if param.name in callee.writes
            ]
        written = [arg if walk.root(arg) else None for arg in written]  # type: ignore[misc]
        needed = walk.mentions([self.resolved(arg) for arg in written if arg]) | walk.mentions(written)
        results = [self.stand_in(one, one.name) if one.name in needed else one for one in statement.targets]
        for one in statement.targets:
            if one.name not in needed:
                self.release(one.name, statement)
                self.links.drop(one.name)
        contents = [self.stand_in(arg or call, "updated") for arg in written]
        position = len(self.out)
        self.out.append(statement)
        for number, (arg, content) in enumerate(zip(written, contents, strict=True)):
            if arg is not None:
                self.store(arg, content, "", statement)
                if isinstance(last := self.out[-1], n.Assign) and last.value == content:
                    contents[number] = last.target
                    self.out.pop()
        self.out[position] = dataclasses.replace(statement, targets=(*results, *contents))
        for target, result in zip(statement.targets, results, strict=True):
            if target is not result:
                self.release(target.name, statement)
                self.links.drop(target.name)
                self.out.append(n.Assign(target, result, place=statement.place))

    def stand_in(self, like: n.Expr, hint: str) -> n.Var:
        return n.Var(self.names.new(hint), type=like.type)

    # Where paths meet

    def tidied(self, live: set[str]) -> None:
        """Keep only the links of live variables, with a live owner where there is one."""
        for name in [name for name in self.links.views if name not in live]:
            self.links.drop(name)
        owners = {owner for name in self.links.views for owner in self.links.owners(name)}
        for name in sorted(owners - live):
            if heirs := [heir for heir in self.same_as(name) if heir not in self.finals]:
                self.hand_over(name, heirs[0])
                self.links.drop(name)

    def prefer(self, changing: set[str]) -> None:
        """Let the variables that a loop or branch assigns own their memory, so that all paths have the same owners."""
        for name in sorted(changing):
            link = self.links.views.get(name)
            if isinstance(link, n.Var) and link.name not in changing:
                if name in self.written or link.name not in self.written:
                    self.hand_over(link.name, name)

    def joined(self, left: Links, right: Links, statement: n.Stmt) -> Links:
        links = Links(abandoned=left.abandoned & right.abandoned)
        for name in left.views | right.views:
            a, b = left.views.get(name), right.views.get(name)
            whole = all(
                isinstance(side.views.get(name), n.Var | Among) or name in side.abandoned
                for side in (left, right)
            )
            if a is not None and a == b:
                links.views[name] = a
            elif whole and name in self.watched[id(statement)]:
                if name not in self.counters:
                    self.counters[name] = build.integer(self.names.new(f"{name}_from"))
                owners = dict.fromkeys(left.owners(name) + right.owners(name))
                links.views[name] = Among(self.counters[name], tuple(map(self.variables.__getitem__, owners)))
        among = {name for name, link in links.views.items() if isinstance(link, Among)}
        links.stale = (left.stale | right.stale | among) & links.views.keys()
        return links

    def conform(self, wanted: Links) -> None:
        """Emit what makes the links of one path those that hold after the join."""
        for name in [name for name in self.links.views if name not in wanted.views]:
            self.unlink(name)
        for name, link in wanted.views.items():
            own = self.links.views.get(name)
            if isinstance(link, Among) and own != link:
                places = [wanted.owners(name).index(owner) for owner in self.links.owners(name)]
                self.out.append(n.Assign(link.which, renumbered(link.which, places)))

    def ending(self, block: n.Block, links: Links, wanted: Links) -> n.Block:
        outer, self.out, self.links = self.out, list(block), links
        self.conform(wanted)
        new, self.out = self.out, outer
        return tuple(new)

    def path(self, block: n.Block, start: Links, changing: set[str], live: set[str]) -> tuple[n.Block, Links]:
        self.links = start.copy()
        body = self.block(block)
        outer, self.out = self.out, list(body)
        self.tidied(live)
        self.prefer(changing)
        new, self.out = self.out, outer
        return tuple(new), self.links

    def branch(self, branch: n.If) -> None:
        start, changing, live = self.links, walk.assigned(branch), self.liveness.after(branch)
        sides = [self.path(block, start, changing, live) for block in (branch.body, branch.orelse)]
        links = self.joined(sides[0][1], sides[1][1], branch)
        body, orelse = (self.ending(*side, links) for side in sides)
        self.out.append(dataclasses.replace(branch, body=body, orelse=orelse))
        self.links = links

    def loop(self, loop: n.For | n.While) -> None:
        changing, live = walk.assigned(loop), self.liveness.before(loop)
        self.tidied(live)
        self.prefer(changing)
        for name, link in list(self.links.views.items()):
            if isinstance(loop, n.For) and isinstance(link, n.Expr) and loop.var.name in self.rests_on(link):
                self.unlink(name)
        entry, head = self.links, self.links.copy()
        head.stale |= self.sharing.changed_by(loop) & head.views.keys()
        lost: set[str] = set()
        while True:
            body, end = self.path(loop.body, head, changing, live)
            wider = self.joined(head, end, loop)
            lost |= head.views.keys() - wider.views.keys()
            for name in lost:
                wider.drop(name)
            if wider == head:
                break
            head = wider
        body = self.ending(body, end, head)
        self.out += self.ending((), entry, head)
        self.links = head
        if isinstance(loop, n.While):
            loop = dataclasses.replace(loop, test=self.inlined(loop.test))
        self.out.append(dataclasses.replace(loop, body=body))


def _read_parts(statement: n.Stmt) -> list[Any]:
    """The target of a store is found through its link, so only its indices are read."""
    if isinstance(statement, n.Store) and walk.root(statement.target):
        return [rebased(statement.target, build.const(0)), statement.value]
    return walk.own_parts(statement)
