"""Whether enough is left to port, beside the user's functions that a library calls in Python.

Work is counted and not timed, so that a function is ported or refused alike on every machine. The unit is one
operation on one element.
"""

from collections.abc import Iterator

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.example import examples
from npbench.derive.reader.prologue import is_work

#: What one operation costs in NumPy besides its elements.
OVERHEAD = 1000
#: With less than one part in this many, no framework could gain more than timings vary.
_SMALLEST_SHARE = 20
_ALGEBRA = 30  # operations on each element, for products, sorts and solvers


def leaves_too_little(program: n.Program) -> bool:
    if not any(one.weight for one in walk.find([program.prologue, program.entry], n.Host)):
        return False
    sizes, left, kept = examples(program), 0, sum(one.weight for one in walk.find(program.prologue, n.Host))

    def operations(function: n.Function, nodes: object, times: int) -> Iterator[tuple[n.Expr, int]]:
        """Each with its cost in all."""
        example = sizes[function.name]
        for one in walk.everything(nodes):
            if isinstance(one, n.Invoke):
                yield from whole(program.function(one.name), times)
            elif isinstance(one, n.Host):
                yield one, times * one.weight
            elif isinstance(one, n.Expr) and is_work(one):
                count = max(
                    example.count(part.shape) for part in walk.find(one, n.Expr) if _touches(one, part)
                )
                is_algebra = isinstance(one, n.Matmul | n.Sort | n.Library)
                yield one, times * (OVERHEAD + count * (_ALGEBRA if is_algebra else 1))

    def block(function: n.Function, body: n.Block, times: int) -> Iterator[tuple[n.Expr, int]]:
        for one in body:
            yield from operations(function, walk.own_parts(one), times)
            trips = (
                sizes[function.name].trips(one)
                if isinstance(one, n.For)
                else 32
                if type(one) is n.While
                else 1
            )
            for inner in walk.blocks(one):
                yield from block(function, inner, times * trips)

    def whole(function: n.Function, times: int) -> Iterator[tuple[n.Expr, int]]:
        yield from block(function, function.body, times)
        yield from operations(function, function.results, times)

    for node, cost in whole(program.entry, 1):
        kept, left = (kept + cost, left) if isinstance(node, n.Host) else (kept, left + cost)
    return left * _SMALLEST_SHARE < kept + left


def _touches(node: n.Expr, part: n.Expr) -> bool:
    """Whether an operation goes through all of an expression inside it."""
    return part is node or isinstance(node, n.Library) or any(part is one for one in vars(node).values())
