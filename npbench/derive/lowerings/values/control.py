"""What loops and branches in the graph need: values for the variables that they hand on, and a way to raise."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values import nodes as v

IN_GRAPH = (v.Loop, v.Repeat, v.Branch)


def count_steps(function: n.Function, names: walk.Names) -> n.Function:
    """A loop counts its iterations if its step is traced, or if it strides from a start that its body changes."""

    def rule(node: Any) -> v.Loop | list[n.Stmt] | None:
        if not isinstance(node, v.Loop) or node.step == build.const(1):
            return None
        if v.is_static(node.step) and walk.assigned(node).isdisjoint(
            walk.mentions([node.start, node.step], in_sizes=False)
        ):
            return None
        start, step, count = (build.integer(names.new(hint)) for hint in ("start", "step", "count"))
        values = [build.cast(part, build.INT, weak=True) for part in (node.start, node.step, node.stop)]
        behind = build.python("floor_divide", build.python("subtract", start, values[2]), step)
        own = n.Assign(node.var, build.python("add", start, build.python("multiply", count, step)))
        bounds = build.const(0), build.python("negative", behind), build.const(1)
        loop = v.Loop(count, *bounds, (own, *node.body), place=node.place)
        return [n.Assign(start, values[0]), n.Assign(step, values[1]), loop]

    return walk.rewrite(function, rule)


def raises_in_graph(program: n.Program) -> set[str]:
    """The functions with a `Raise` that Python cannot run for the graph."""
    called: set[str] = set()
    found = set()
    for function in reversed(program.functions):
        inside = [one for one in walk.everything(function.body) if isinstance(one, IN_GRAPH)]
        traced: Any = function if function.name in called else inside
        called |= {call.name for call in walk.find(traced, n.Invoke)}
        found |= {function.name for _ in walk.find(traced, n.Raise)}
    return found


def number_errors(function: n.Function, names: walk.Names) -> tuple[n.Function, tuple[n.Raise, ...]]:
    """Return the number of the first error instead of raising it. What follows it computes nonsense, but ends."""
    errors: list[n.Raise] = []
    error = build.integer(names.new("error"))
    fine = build.python("equal", error, build.const(0))

    def rule(node: Any) -> n.Stmt | None:
        if not isinstance(node, n.Raise):
            return None
        errors.extend([node] * (node not in errors))
        first = n.Choose(fine, build.const(errors.index(node) + 1), error, type=n.Type(build.INT, (), True))
        return n.Assign(error, first, place=node.place)

    def stopping(node: Any) -> n.Stmt | None:
        return (
            dataclasses.replace(node, test=build.both(fine, node.test))
            if isinstance(node, v.Repeat)
            else None
        )

    function = walk.rewrite(
        function, lambda one: walk.rewrite(one, rule) if isinstance(one, IN_GRAPH) else None
    )
    body = (n.Assign(error, build.const(0)), *walk.rewrite(function.body, stopping))
    return dataclasses.replace(function, body=body, results=(*function.results, error)), tuple(errors)


def _handed_on(control: n.Stmt, liveness: Liveness) -> dict[str, n.Var]:
    live = liveness.after(control)
    own = {target.name for target in walk.targets(control) if isinstance(control, n.For)}
    if isinstance(control, n.For | n.While):
        live = live | liveness.after(control.body[-1]) if control.body else live
    inner = walk.find(walk.blocks(control), n.Stmt)
    return {
        target.name: n.Var(target.name, type=dataclasses.replace(kind, value=None))
        for one in inner
        for target in walk.targets(one)
        for kind in [one.value.type if isinstance(one, n.Assign) and target.ndim else target.type]
        if target.name in live - own
    }


def initialise(
    function: n.Function, in_sizes: bool, controls: tuple[type[n.Stmt], ...] = IN_GRAPH
) -> n.Function:
    """Give a value to what is handed on but has none on some path, which the flags never let the program take."""
    liveness = Liveness(function, in_sizes)

    def block(old: n.Block, defined: set[str]) -> n.Block:
        new: list[n.Stmt] = []
        for statement in old:
            if isinstance(statement, controls):
                for name, var in _handed_on(statement, liveness).items():
                    if name not in defined and name in liveness.before(statement):
                        new.append(n.Assign(var, _nothing(var, statement)))
                        defined.add(name)
            own = {target.name for target in walk.targets(statement)}
            sides = [name for name in ("body", "orelse") if hasattr(statement, name)]
            inner: dict[str, Any] = {name: block(getattr(statement, name), defined | own) for name in sides}
            new.append(dataclasses.replace(statement, **inner))
            local = isinstance(statement, controls)
            defined |= _handed_on(statement, liveness).keys() if local else walk.assigned(statement)
        return tuple(new)

    return dataclasses.replace(function, body=block(function.body, {param.name for param in function.params}))


def _nothing(var: n.Var, control: n.Stmt) -> n.Expr:
    zero = build.cast(build.const(False), var.dtype, var.type.weak)
    if any(size.names & walk.assigned(control) for size in var.shape):
        raise control.place.refusal(
            f"{var.name} is first assigned in here and used later; give it a value before"
        )
    return build.allocate(var.shape, var.dtype, zero) if var.ndim else zero


def name_carries(function: n.Function, in_sizes: bool) -> n.Function:
    liveness = Liveness(function, in_sizes)

    def visit(old: Any) -> Any:
        new = walk.map_parts(old, visit) if isinstance(old, n.Stmt) else old
        if not isinstance(old, IN_GRAPH):
            return new
        names: dict[str, Any] = {
            "targets" if isinstance(old, v.Branch) else "carried": tuple(_handed_on(old, liveness).values())
        }
        return dataclasses.replace(new, **names)

    return walk.map_parts(function, visit)
