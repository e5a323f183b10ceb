"""The passes in their order."""

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.lowerings.arrays.copies import with_copies
from npbench.derive.lowerings.arrays.placement import placed
from npbench.derive.lowerings.arrays.promotion import promoted
from npbench.derive.lowerings.arrays.reversal import without_reversed_views
from npbench.derive.lowerings.arrays.unsigned import through_signed


def lower(program: n.Program, numpy_on_host: bool = True) -> n.Program:
    """The same program, right for the tensors of `nodes`. Its sizes may name variables that it no longer has."""
    lookup, entry = program.function, program.entry.name
    program = tidy.each_function(program, lambda one: without_reversed_views(one, lookup, one.name == entry))
    # Tensors of unequal lengths raise or are stretched, as arrays are.
    program = tidy.each_function(
        program, lambda one: walk.rewrite(one, lambda node: [] if isinstance(node, n.Check) else None)
    )
    program = tidy.without_unused(program, in_sizes=False)
    program = tidy.each_function(program, lambda one: tidy.forward(one, in_sizes=False))
    lookup = program.function
    program = tidy.each_function(program, lambda one: with_copies(one, lookup, one.name == entry))
    return tidy.each_function(placed(program, numpy_on_host), lambda one: through_signed(promoted(one)))
