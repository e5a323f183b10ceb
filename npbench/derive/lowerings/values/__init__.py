"""The lowering to pure values, for frameworks that build a graph by running Python.

A number is *static* if that Python knows it while it builds the graph, and *traced* if only the graph does. Arrays are
always traced, and the shapes of the arguments static. The lowered program is in the core's nodes and those of
`nodes.py` here, and differs from the reader's as follows.

Values
- There is no `Store`, so nothing shares memory and `Copy` is gone. A write is `x = Update(...)`.
- A helper returns its results and then the arguments that it wrote. The entry returns its results, then the final
  contents of `interface.updates`, then the lengths for `Lowered.cuts`, then the number for `Lowered.errors`.

Control
- There is no `Break` or `Continue`.
- `Loop`, `Repeat` and `Branch` belong in the graph, and name the variables that they hand on. Others that their
  blocks assign are local to the block. A variable that is handed on is traced from then on, though the value that
  enters may be static, or a Python number where the variable's type is not.
- A plain `For`, `While` or `If` is Python's own: its bounds or test are static. A `Raise` is only ever inside those.
- `is_static(expr)` tells the two kinds of number apart. A `Choose` with a static test is Python's own too. Both sides
  of one with a traced test may be unsafe to compute, as before.
- A helper's parameter is `Known` if it is static in every call, and the entry's if the graph depends on its value.
  What a helper returns is traced.

Shapes
- With `static_shapes`, every length in a type is static, and so is every `Span` but a `Window`. There is no
  `Compress` or `Length`, and a `Check` is static. A variable keeps its shape through a `Loop`, `Repeat` or `Branch`.
- Without it, slices, `Compress` and `Check` are as the reader made them.

Assignments that only sizes need are still there: a printer that uses no sizes calls `tidy.prune(f, in_sizes=False)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from npbench.derive.core import nodes as n
from npbench.derive.reader.target import Target


@dataclass(frozen=True)
class Options:
    #: Whether to pad and mask what has a traced length. The target must then be `lenient`.
    static_shapes: bool = False
    #: Whether the target computes anything without failing: it divides an integer by zero, reads some element for an
    #: index that is out of bounds, and drops such a write. Both sides of a small branch are then computed.
    lenient: bool = False
    #: An innermost loop with a constant count up to this stays Python's.
    unrolled: int = 4


@dataclass(frozen=True)
class Lowered:
    program: n.Program
    #: The position and axis of each result that is padded, and must be cut to a length that the entry returns too.
    cuts: tuple[tuple[int, int], ...] = ()
    #: What the graph cannot raise. If there are any, the entry's last result is 0, or the number of one, from 1.
    errors: tuple[n.Raise, ...] = ()


def lower(read: Callable[[Target], n.Program], target: Target, options: Options) -> Lowered:
    """Lower what `read` gives for `target`, or raise `Unsupported`.

    Where a helper or a library function is in the way, it reads again with that inlined or expanded.
    """
    raise NotImplementedError("the passes follow")
