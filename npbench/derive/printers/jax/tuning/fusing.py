"""Which loops XLA compiles as a whole.

On a CPU it starts each operation of a step by itself, which takes longer than the work on a few hundred elements. Only
a loop whose step touches under a kilobyte becomes one function without being asked.
"""

from collections.abc import Iterator
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax import nodes as x
from npbench.derive.printers.jax.support import LONG_SUM
from npbench.derive.printers.jax.tuning.context import LOOPS, Context

#: In elements: a step with less work in all is XLA's own business, and a larger array is better off with threads.
_LEAST_WORK, _LARGEST = 24, 8192
_FEWEST_STEPS = 16
_MOST_UNROLLED, _MOST_NODES = 16, 400
# Anything else may become a call of a library, which a fused loop cannot make. For these, `_stays_in_xla` tells.
_NODES = (
    n.Const,
    n.Var,
    n.Dim,
    n.Map,
    n.Choose,
    n.Gather,
    n.Allocate,
    n.Arange,
    n.Reduce,
    n.Matmul,
    n.Invoke,
)
_OTHER_NODES = (*n.VIEWS, x.Helper, x.Entry)
_LIBRARY = """
    dot inner outer einsum cross mean std var diff clip tril triu roll zeros_like
    concatenate stack hstack vstack column_stack
""".split()


def mark_loops(function: n.Function, context: Context) -> n.Function:
    def visit(node: Any) -> Any:
        if isinstance(node, n.Expr):
            return node
        if isinstance(node, LOOPS) and _gains(node, context):
            return _as(x.FusedLoop if isinstance(node, v.Loop) else x.FusedRepeat, node)
        return _as(x.Paired, node) if _copies_its_arrays(node) else walk.map_parts(node, visit)

    return visit(walk.rewrite(function, lambda one: _as(x.Unrolled, one) if _is_short(one) else None))


def _as(kind: Any, loop: Any) -> Any:
    return kind(**{name: getattr(loop, name) for name in loop.__dataclass_fields__})


def _is_short(loop: Any) -> bool:
    """Whether it has a few steps on numbers alone, such as one for each bit of a byte."""
    if not isinstance(loop, v.Loop) or not all(isinstance(one, n.Assign | n.Comment) for one in loop.body):
        return False
    bounds = [one.value for one in (loop.start, loop.stop, loop.step) if isinstance(one, n.Const)]
    parts = list(walk.find(loop.body, n.Expr))
    if len(bounds) < 3 or any(one.ndim or isinstance(one, n.Invoke) for one in parts):
        return False
    return 0 < len(range(*bounds)) <= min(_MOST_UNROLLED, _MOST_NODES // max(len(parts), 1))


def _copies_its_arrays(loop: Any) -> bool:
    """Whether it updates several whole arrays from each other, element by element. XLA copies them in each pass."""
    if type(loop) is not v.Loop or not all(map(v.is_static, (loop.start, loop.stop, loop.step))):
        return False
    if not all(isinstance(one, n.Assign | n.Comment) for one in loop.body):
        return False
    arrays = [one for one in walk.find(loop.body, n.Expr) if one.ndim]
    ends = tuple(one.target for one in walk.find(loop.body, n.Assign))
    carried = Liveness(n.Function("", (), loop.body, ends), in_sizes=False).at_entry & walk.assigned(
        loop.body
    )
    is_plain = all(
        isinstance(one, n.Var | n.Map) or getattr(one, "name", "") == "_compare_abs" for one in arrays
    )
    return is_plain and len(carried & {one.name for one in arrays if isinstance(one, n.Var)}) > 1


def _gains(loop: n.Stmt, context: Context) -> bool:
    steps, work = 1, 0
    for node, own in _inside(loop, context):
        if isinstance(node, n.For | n.While):
            steps *= own.example.trips(node) if isinstance(node, n.For) else _FEWEST_STEPS
        if not isinstance(node, n.Expr):
            continue
        if not _is_fusible(node) or (isinstance(node, n.Reduce) and own.count(node.array) >= LONG_SUM):
            return False
        if isinstance(node, n.Matmul) and not _is_small(node, own):
            return False
        if not (isinstance(node, (n.Var, *n.VIEWS)) or v.is_static(node)):
            work += (count := own.count(node.part if isinstance(node, v.Update) else node))
            if count > _LARGEST:
                return False
    return work >= _LEAST_WORK and steps >= _FEWEST_STEPS


def _inside(node: Any, context: Context) -> Iterator[tuple[Any, Context]]:
    """With the helpers that it calls."""
    for one in walk.everything(node):
        yield one, context
        if isinstance(one, n.Invoke):
            yield from _inside(context.program.function(one.name), context.within(one.name))


def _is_fusible(node: n.Expr) -> bool:
    if isinstance(node, n.Library):
        is_length = node.name == "linalg.norm" and "ord" not in dict(node.arguments)
        return type(node) is n.Library and (node.name in _LIBRARY or is_length)
    if isinstance(node, v.Update):
        return isinstance(node.part, n.Index) and all(
            getattr(item, "step", None) in (None, build.const(1)) for item in node.part.items
        )
    return isinstance(node, _NODES + _OTHER_NODES)


def _is_small(product: n.Matmul, context: Context) -> bool:
    shapes = [[*map(context.example.size, side.shape)] for side in (product.left, product.right)]
    is_vector = any(sum(length > 1 for length in shape) <= 1 for shape in shapes)
    return max(map(context.count, (product.left, product.right))) <= (_LARGEST if is_vector else 49)
