"""Refusing a graph that would take minutes to compile, since its loops are written out step by step."""

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.example import examples
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.lowerings.values.control import IN_GRAPH

_MOST_OPERATIONS = 20_000
_CONTROL = 50  # A loop or a branch in the graph takes as long to compile as so many operations.


def size(program: n.Program) -> tuple[int, n.Place]:
    """The operations in the example's graph, and the line of the unrolled loop that has most, if there is one."""
    sizes, totals, loops = examples(program), dict[str, int](), {program.entry.place: 0}

    def operations(node: object) -> int:
        own = (one for one in walk.find(node, n.Expr) if not isinstance(one, n.Var | n.Const | n.Dim))
        return sum(totals[one.name] if isinstance(one, n.Invoke) else not v.is_static(one) for one in own)

    def count(statement: n.Stmt, name: str) -> int:
        inside = sum(count(one, name) for block in walk.blocks(statement) for one in block)
        if type(statement) is n.For:
            loops[statement.place] = inside = inside * sizes[name].trips(statement)
        return inside + operations(walk.own_parts(statement)) + _CONTROL * isinstance(statement, IN_GRAPH)

    for one in program.functions:
        totals[one.name] = sum(count(statement, one.name) for statement in one.body) + operations(one.results)
    total, place = totals[program.entry.name], max(loops, key=loops.__getitem__)
    return total, place if 2 * loops[place] > total else program.entry.place


def check(program: n.Program) -> None:
    total, place = size(program)
    if total > _MOST_OPERATIONS:
        raise place.refusal(
            f"with its loops written out this has about {round(total, -3):,} operations, which would take minutes to "
            "compile; keep each array's shape the same from step to step, and use arrays in place of lists"
        )
