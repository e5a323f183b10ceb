"""Removing what a program does not need: dead assignments, temporaries with one use, and unused helpers."""

import dataclasses
from collections import Counter
from collections.abc import Callable

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.sharing import Liveness


def prune(function: n.Function, in_sizes: bool = True) -> n.Function:
    """Without dead assignments. A printer that is done with sizes passes `in_sizes=False`, and loses more."""
    liveness = Liveness(function, in_sizes)

    def visit(node: n.Stmt | n.Expr) -> n.Stmt | n.Expr | list[n.Stmt]:
        if isinstance(node, n.Assign) and (
            node.target.name not in liveness.after(node) or node.target == node.value
        ):
            return []
        if not (isinstance(node, n.Stmt) and walk.blocks(node)):
            return node
        node = walk.map_parts(node, visit)
        idle = all(isinstance(one, n.Comment) for block in walk.blocks(node) for one in block)
        return [] if idle and isinstance(node, n.If | n.For) else node

    pruned = walk.map_parts(function, visit)
    return function if pruned is function else prune(pruned, in_sizes)


def forward(function: n.Function, in_sizes: bool = True) -> n.Function:
    """Put each temporary that is read once into the statement that reads it, if nothing in between matters."""
    statements = list(walk.find(function.body, n.Stmt))
    parts = [function.results, *map(walk.own_parts, statements)]
    reads = Counter(var.name for var in walk.find(parts, n.Var))
    writes = Counter(target.name for statement in statements for target in walk.targets(statement))
    pinned = {dim.name for dim in walk.find(parts, n.Dim)}
    pinned = pinned.union(*(size.names for size in walk.sizes(parts) if in_sizes))
    single = {name for name in function.temporaries - pinned if reads[name] == writes[name] == 1}

    def block(old: n.Block) -> n.Block:
        new: list[n.Stmt] = []
        for statement in old:
            inner = {
                name: block(getattr(statement, name))
                for name in ("body", "orelse")
                if hasattr(statement, name)
            }
            statement = dataclasses.replace(statement, **inner) if inner else statement  # type: ignore[arg-type]
            crossed: set[str] = set()
            for position in reversed(range(0 if isinstance(statement, n.While) else len(new))):
                earlier = new[position]
                if isinstance(earlier, n.Comment | n.Check):
                    continue
                if not isinstance(earlier, n.Assign):
                    break
                name = earlier.target.name
                wanted = name in single and name in walk.reads(walk.own_parts(statement))
                if (
                    wanted
                    and crossed.isdisjoint(walk.mentions(earlier.value))
                    and _may_move(earlier, statement)
                ):
                    statement = walk.substitute(statement, {name: earlier.value})
                    del new[position]
                else:
                    crossed.add(name)
            new.append(statement)
        return tuple(new)

    *body, last = block((*function.body, _Results(function.results)))
    assert isinstance(last, _Results)
    return dataclasses.replace(function, body=tuple(body), results=last.values)


@dataclasses.dataclass(frozen=True)
class _Results(n.Stmt):
    values: tuple[n.Expr, ...]


def _may_move(assignment: n.Assign, user: n.Stmt) -> bool:
    """What is written to needs a variable, unless it is a view of one."""
    if walk.is_view(assignment.value) or not assignment.value.ndim:
        return True
    targets = [user.target] if isinstance(user, n.Store) else user.call.args if _invokes(user) else ()  # type: ignore[attr-defined]
    return assignment.target not in map(walk.root, targets)


def _invokes(statement: n.Stmt) -> bool:
    return isinstance(statement, n.Call) and isinstance(statement.call, n.Invoke)


def merge_copies(function: n.Function) -> n.Function:
    """`t = …; t[0] = …; a = t` becomes `a = …; a[0] = …`, where that is the only assignment to `a`."""
    statements = list(walk.find(function.body, n.Stmt))
    writes = Counter(target.name for statement in statements for target in walk.targets(statement))
    names: dict[str, str] = {}
    for block in (function.body, *(block for statement in statements for block in walk.blocks(statement))):
        earlier: Counter[str] = Counter()
        for statement in block:
            match statement:
                case n.Assign(n.Var(name) as target, n.Var(source)) if source in function.temporaries:
                    if (
                        writes[name] == 1
                        and earlier[source] == writes[source]
                        and target not in function.params
                    ):
                        if source not in names:
                            names = {old: name if new == source else new for old, new in names.items()}
                            names[source] = name
            earlier.update(
                target.name for one in walk.find(statement, n.Stmt) for target in walk.targets(one)
            )
    return prune(walk.rename(function, names))


def results_in_place(function: n.Function) -> n.Function:
    """`t, u = f(); a = t; b = u` becomes `a, b = f()`."""
    reads = Counter(
        name for one in walk.everything(function) if isinstance(one, n.Expr) for name in _own_names(one)
    )

    def block(old: n.Block) -> n.Block:
        new: list[n.Stmt] = []
        for statement in old:
            last = new[-1] if new else None
            if (
                isinstance(last, n.Call)
                and isinstance(statement, n.Assign)
                and statement.value in last.targets
            ):
                name = statement.value.name
                if name in function.temporaries and reads[name] == 2 and statement.target not in last.targets:
                    targets = tuple(statement.target if one.name == name else one for one in last.targets)
                    new[-1] = dataclasses.replace(last, targets=targets)
                    continue
            inner = {
                name: block(getattr(statement, name))
                for name in ("body", "orelse")
                if hasattr(statement, name)
            }
            new.append(dataclasses.replace(statement, **inner))  # type: ignore[arg-type]
        return tuple(new)

    return dataclasses.replace(function, body=block(function.body))


def _own_names(expr: n.Expr) -> list[str]:
    return [*[getattr(expr, "name", "")], *(name for size in expr.type.sizes() for name in size.names)]


def each_function(program: n.Program, change: Callable[[n.Function], n.Function]) -> n.Program:
    return dataclasses.replace(program, functions=tuple(map(change, program.functions)))


def without_unused(program: n.Program, in_sizes: bool = True) -> n.Program:
    """Without the helpers, the helpers' parameters and the constants that nothing uses."""
    kept: dict[str, list[bool]] = {}
    functions = []

    def shorten(node: object) -> n.Invoke | None:
        if not isinstance(node, n.Invoke):
            return None
        return dataclasses.replace(
            node, args=tuple(a for a, k in zip(node.args, kept[node.name], strict=True) if k)
        )

    for original in program.functions:
        function = prune(walk.rewrite(original, shorten), in_sizes)
        used = walk.mentions((function.body, function.results), in_sizes)
        gone = {
            param.name
            for param in function.params
            if param.name not in used and original is not program.entry
        }
        kept[function.name] = [param.name not in gone for param in function.params]
        params = tuple(param for param in function.params if param.name not in gone)
        requires = tuple(one for one in function.requires if gone.isdisjoint(one.size.names))
        functions.append(dataclasses.replace(function, params=params, requires=requires))
    called = {program.entry.name}
    for function in reversed(functions):
        called |= {call.name for call in walk.find(function, n.Invoke) if function.name in called}
    functions = [function for function in functions if function.name in called]
    every = [*functions, program.prologue]
    named = walk.mentions(every, in_sizes) | {number.name for number in walk.find(every, n.Const)}
    constants = {name: value for name, value in program.constants.items() if name in named}
    return dataclasses.replace(program, functions=tuple(functions), constants=constants)
