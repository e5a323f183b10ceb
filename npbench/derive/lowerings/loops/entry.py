"""The passes of the lowering, in their order."""

import dataclasses

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.core.example import examples
from npbench.derive.core.facts import Facts
from npbench.derive.lowerings.loops import (
    abreast,
    finishing,
    fusion,
    jamming,
    magnitudes,
    naming,
    partial_sums,
    registers,
    reordering,
    selections,
    settling,
    threads,
)
from npbench.derive.lowerings.loops.dependence import Dependence, shared_memory
from npbench.derive.lowerings.loops.drafts import Buffer, Drafts, Return
from npbench.derive.lowerings.loops.elements import Writer
from npbench.derive.lowerings.loops.flattening import Flattening
from npbench.derive.lowerings.loops.hoisting import Hoisting
from npbench.derive.lowerings.loops.layout import Layout
from npbench.derive.lowerings.loops.nests import Nests, call_counts
from npbench.derive.lowerings.loops.nodes import Accumulate, Options
from npbench.derive.lowerings.loops.spelling import Spelling
from npbench.derive.lowerings.loops.statements import Statements
from npbench.derive.lowerings.loops.transposing import transposed
from npbench.derive.lowerings.loops.views import Separation
from npbench.records import WIDER

_TUNING = (
    magnitudes.squared,
    reordering.turned,
    abreast.along_rows,
    registers.held,
    transposed,
    reordering.sunk,
    fusion.again,
    settling.settled,
    registers.preloaded,
    abreast.around_short_rows,
    registers.preloaded,
    partial_sums.split,
    jamming.jammed,
    abreast.sharing_sweeps,
)
_NOT_ON_A_GPU = (
    fusion.again,
    abreast.along_rows,
    abreast.around_short_rows,
    abreast.sharing_sweeps,
    settling.settled,
)


def lower(program: n.Program, options: Options) -> n.Program:
    """The sizes in the program's example guide tuning, and nothing else."""
    program = tidy.each_function(program, _ending_in_return)
    drafts = {function.name: Drafts(function.temporaries) for function in program.functions}
    loose: dict[str, set[str]] = {function.name: set() for function in program.functions}
    loose[program.entry.name] = {
        name for name, value in program.example.items() if not np.asarray(value).flags.c_contiguous
    }
    layouts, separated = {}, []
    for function in reversed(program.functions):
        function, layouts[function.name] = _separated(
            function, program, options, drafts[function.name], loose
        )
        separated.append(function)
    program = dataclasses.replace(program, functions=tuple(reversed(separated)))
    sizes = examples(program)
    calls = call_counts(program, sizes)

    writers = {
        one.name: Writer(_facts(one), sizes[one.name], options, drafts[one.name]) for one in program.functions
    }

    def in_loops(function: n.Function) -> n.Function:
        writer = writers[function.name]
        body = Statements(function, program, writer, layouts[function.name]).block(function.body)
        return _merged(dataclasses.replace(function, body=body), program, writer, calls[function.name])

    def finished(function: n.Function) -> n.Function:
        return _finished(
            function, program, writers[function.name], layouts[function.name], calls[function.name]
        )

    program = _noting_wide_sums(tidy.each_function(program, in_loops))
    if options.threads:
        program = threads.Choice(program, examples(program), drafts, not options.gpu).result()
    return tidy.without_unused(tidy.each_function(program, finished), in_sizes=False)


def _noting_wide_sums(program: n.Program) -> n.Program:
    steps = walk.find([function.body for function in program.functions], Accumulate)
    casts = (one for one in walk.find(list(steps), n.Map) if one.op == "astype" and one.dtype in ("d", "D"))
    if not any(one.args[0].dtype in ("f", "F") for one in casts):
        return program
    text = "the totals of float32 sums are float64, since a loop would lose more than NumPy's sum in pairs."
    return dataclasses.replace(program, interface=program.interface.remarking(WIDER, text))


def _ending_in_return(function: n.Function) -> n.Function:
    body = (*function.body, Return(function.results, place=function.end))
    return tidy.prune(dataclasses.replace(function, body=body, results=()))


def _facts(function: n.Function) -> Facts:
    return Facts(*function.requires).without(walk.assigned(function.body))


def _separated(
    function: n.Function, program: n.Program, options: Options, drafts: Drafts, loose: dict[str, set[str]]
) -> tuple[n.Function, Layout]:
    """`loose` has the parameters that may not be dense, by function. Those of the callees are added."""
    function = Separation(function, program.function, _facts(function), drafts, options.views).result()
    layout = Layout(function, loose[function.name], program.function)
    for call in walk.find(function.body, n.Invoke):
        pairs = zip(program.function(call.name).params, call.args, strict=True)
        loose[call.name] |= {param.name for param, arg in pairs if not layout.dense(arg)}
    return function, layout


def _dependence(function: n.Function, program: n.Program) -> Dependence:
    return Dependence(_facts(function), shared_memory(function, program.function), program.function)


def _merged(function: n.Function, program: n.Program, writer: Writer, calls: int) -> n.Function:
    dependence = _dependence(function, program)
    buffers = {one.target.name for one in walk.find(function.body, n.Assign) if isinstance(one.value, Buffer)}
    body = fusion.fused(selections.merged(function.body, dependence), dependence, buffers)
    body = finishing.shifted(fusion.contracted(body))
    for change in _TUNING:
        if not (writer.options.gpu and change in _NOT_ON_A_GPU):
            body = change(Nests(dataclasses.replace(function, body=body), program, dependence, writer, calls))
    return threads.marked(dataclasses.replace(function, body=body), program, dependence)


def _finished(
    function: n.Function, program: n.Program, writer: Writer, layout: Layout, calls: int
) -> n.Function:
    facts, options = _facts(function), writer.options
    body = finishing.prefilled(Hoisting(function, program.function, facts).block(function.body))
    if options.views:
        function = dataclasses.replace(function, body=body)
        nests = Nests(function, program, _dependence(function, program), writer, calls)
        body = Flattening(nests, layout.loose).result()
    body = Spelling(facts, writer.drafts).block(body, {})
    function = tidy.prune(dataclasses.replace(function, body=body), in_sizes=False)
    function = naming.named(function, program, options.own_sums)
    *statements, last = function.body
    assert isinstance(last, Return)
    return dataclasses.replace(function, body=tuple(statements), results=last.values)
