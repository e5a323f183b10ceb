"""Rewrites of a lowered program into forms that XLA runs faster, above all on a CPU.

The example's sizes decide where each is applied, and the result is right at other sizes too.
"""

import dataclasses

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.core.example import examples
from npbench.derive.core.facts import Facts
from npbench.derive.lowerings.values import control
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.jax.tuning import (
    arithmetic,
    batching,
    carrying,
    fusing,
    layouts,
    scatters,
    vectorising,
)
from npbench.derive.printers.jax.tuning.context import Context

_PASSES = (
    carrying.merge_updates,
    scatters.defer,
    vectorising.vectorise,
    batching.tabulate_products,
    carrying.carry_parts,
    arithmetic.respell,
    arithmetic.join_sums,
    fusing.mark_loops,
    layouts.move_last_axes,
)


def tune(program: n.Program, reserved: frozenset[str]) -> n.Program:
    sizes = examples(tidy.each_function(program, _with_results))

    def tuned(function: n.Function) -> n.Function:
        names = walk.Names(walk.Names.within(function, program).taken | reserved)
        context = Context(program, sizes, function.name, Facts(*function.requires), names)
        function = walk.rewrite(function, _without_carries)
        for change in _PASSES:
            function = change(function, context)
        return control.name_carries(tidy.prune(function, in_sizes=False), in_sizes=False)

    return tidy.each_function(program, tuned)


def _without_carries(node: object) -> n.Stmt | None:
    """They would count as reads, and are named anew at the end."""
    if isinstance(node, v.Branch):
        return dataclasses.replace(node, targets=())
    return dataclasses.replace(node, carried=()) if isinstance(node, v.Loop | v.Repeat) else None


def _with_results(function: n.Function) -> n.Function:
    """So that a helper which only a result calls gets its sizes too."""
    last = (n.Assign(n.Var("", type=one.type), one) for one in function.results)
    return dataclasses.replace(function, body=(*function.body, *last))
