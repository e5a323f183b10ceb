"""The passes of the lowering, in their order."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.core.facts import Facts
from npbench.derive.lowerings.loops import finishing, fusion, threads
from npbench.derive.lowerings.loops.dependence import Dependence, shared_memory
from npbench.derive.lowerings.loops.drafts import HINTED, Drafts, Return
from npbench.derive.lowerings.loops.elements import Writer
from npbench.derive.lowerings.loops.example import examples
from npbench.derive.lowerings.loops.hoisting import Hoisting
from npbench.derive.lowerings.loops.layout import Layout
from npbench.derive.lowerings.loops.nodes import Options
from npbench.derive.lowerings.loops.statements import Statements
from npbench.derive.lowerings.loops.views import Separation


def lower(program: n.Program, arguments: Mapping[str, Any], options: Options) -> n.Program:
    """`arguments` has the reference's arguments by name. Their sizes guide tuning, and nothing else."""
    program = tidy.each_function(program, _ending_in_return)
    drafts = {function.name: Drafts(function.temporaries) for function in program.functions}
    given = examples(program, arguments)[program.entry.name].arrays
    loose: dict[str, set[str]] = {function.name: set() for function in program.functions}
    loose[program.entry.name] = {name for name, array in given.items() if not array.flags.c_contiguous}
    layouts, separated = {}, []
    for function in reversed(program.functions):
        function, layouts[function.name] = _separated(
            function, program, options, drafts[function.name], loose
        )
        separated.append(function)
    program = dataclasses.replace(program, functions=tuple(reversed(separated)))
    sizes = examples(program, arguments)

    def in_loops(function: n.Function) -> n.Function:
        writer = Writer(_facts(function), sizes[function.name], options, drafts[function.name])
        body = Statements(function, program, writer, layouts[function.name]).block(function.body)
        return _merged(dataclasses.replace(function, body=body), program)

    program = tidy.each_function(program, in_loops)
    if options.threads:
        program = threads.Choice(program, examples(program, arguments)).result()
    return tidy.without_unused(
        tidy.each_function(program, lambda one: _finished(one, program)), in_sizes=False
    )


def _ending_in_return(function: n.Function) -> n.Function:
    body = (*function.body, Return(function.results, place=function.place))
    return tidy.prune(dataclasses.replace(function, body=body, results=()))


def _facts(function: n.Function) -> Facts:
    return Facts(*function.requires).without(walk.assigned(function.body))


def _separated(
    function: n.Function, program: n.Program, options: Options, drafts: Drafts, loose: dict[str, set[str]]
) -> tuple[n.Function, Layout]:
    """`loose` has the parameters that may not be dense, by function. Those of the callees are added."""
    separation = Separation(function, program.function, _facts(function), drafts, options.views)
    function = separation.result()
    layout = Layout(function, loose[function.name], program.function)
    for reshape, place in separation.reshapes:
        if not layout.dense(reshape.array) or layout.may_be_permuted(reshape.array):
            raise place.refusal(
                "this may be a view or a copy, depending on how the array lies in memory, and one of the two "
                "is written to; add .copy(), or index the array itself"
            )
    for call in walk.find(function.body, n.Invoke):
        pairs = zip(program.function(call.name).params, call.args, strict=True)
        loose[call.name] |= {param.name for param, arg in pairs if not layout.dense(arg)}
    return function, layout


def _merged(function: n.Function, program: n.Program) -> n.Function:
    dependence = Dependence(_facts(function), shared_memory(function, program.function), program.function)
    body = fusion.contracted(fusion.fused(function.body, dependence))
    body = finishing.spelt_out(finishing.shifted(body))
    return threads.marked(dataclasses.replace(function, body=body), program, dependence)


def _finished(function: n.Function, program: n.Program) -> n.Function:
    body = Hoisting(function, program.function, _facts(function)).block(function.body)
    temporaries = function.temporaries | {name for name in walk.assigned(body) if HINTED in name}
    function = tidy.prune(dataclasses.replace(function, body=body, temporaries=temporaries), in_sizes=False)
    function = finishing.named(function, program)
    *statements, last = function.body
    assert isinstance(last, Return)
    return dataclasses.replace(function, body=tuple(statements), results=last.values)
