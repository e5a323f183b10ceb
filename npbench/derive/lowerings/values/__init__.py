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

With `static_shapes` the assignments that only types need are gone, so a printer must not compute the sizes in them.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.lowerings.values import (
    buffers,
    control,
    jumps,
    naming,
    padding,
    selects,
    unrolling,
    writes,
)
from npbench.derive.lowerings.values.padded_values import NeedsStatic
from npbench.derive.lowerings.values.timing import DATA, Cause, Timing
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported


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
    program, expanded = read(target), set[str]()
    while True:
        try:
            return _Lowering(program, target.reserved, options).run()
        except NeedsStatic as need:
            refusal, library = (
                need.place.refusal(f"{need.what}, but shapes must be static here"),
                need.library,
            )
        except Unsupported as error:
            refusal, library = error, ""
        if library and library not in expanded:
            expanded.add(library)
            target = _without(library, target)
        elif len(program.functions) > 1 and target.keeps_helpers:
            target = dataclasses.replace(target, keeps_helpers=False)
        elif not target.trusts_minlength and any(name == "bincount" for _, name in program.calls):
            target = dataclasses.replace(target, trusts_minlength=True)
        else:
            raise refusal
        try:
            program = read(target)
        except Unsupported:
            raise refusal from None


def _without(library: str, target: Target) -> Target:
    return dataclasses.replace(
        target, has=lambda name, arguments: name != library and target.has(name, arguments)
    )


class _Lowering:
    def __init__(self, program: n.Program, reserved: frozenset[str], options: Options) -> None:
        self.program, self.options = program, options
        self.taken = {one.name: walk.Names.within(one, program).taken | reserved for one in program.functions}
        self.names = {name: walk.Names(taken) for name, taken in self.taken.items()}
        #: The loops and parameters that a shape needs to be static.
        self.static: set[Cause] = set()
        self.in_sizes = not options.static_shapes

    def run(self) -> Lowered:
        self.declare_updates()
        if self.options.static_shapes:
            self.each(buffers.fix_room)
        self.each(lambda function, _: jumps.hand_over_at_breaks(function, self.program.function))
        self.each(jumps.remove_jumps)
        self.each(
            lambda function, names: writes.remove_writes(
                function, self.program, names, self.written(function)
            )
        )
        self.each(lambda function, _: tidy.prune(function))
        cuts = self.pad() if self.options.static_shapes else ()
        self.mark()
        errors = self.number_errors()
        self.each(control.count_steps)
        self.each(lambda function, _: control.initialise(function, self.in_sizes))
        self.each(
            lambda function, _: naming.reuse_lengths(function) if self.options.static_shapes else function
        )
        self.each(self.tidied)
        if self.options.lenient:
            self.mark()
            self.each(lambda function, names: selects.select(function, self.program, names))
            self.each(self.tidied)
        self.mark()
        if self.options.static_shapes:
            self.each(naming.name_repeats)
        self.each(lambda function, _: control.name_carries(function, self.in_sizes))
        if self.options.static_shapes:
            unrolling.check(self.program)
        return Lowered(self.program, cuts, errors)

    def each(self, change: Callable[[n.Function, walk.Names], n.Function]) -> None:
        self.program = tidy.each_function(
            self.program, lambda function: change(function, self.names[function.name])
        )

    def declare_updates(self) -> None:
        """The example may not have taken the branch that writes to an argument."""
        interface, entry = self.program.interface, self.program.entry
        pairs = zip(interface.inputs, entry.params, strict=True)
        more = [text for text, param in pairs if param.name in entry.writes and text not in interface.updates]
        interface = dataclasses.replace(interface, updates=(*interface.updates, *more), undeclared=len(more))
        self.program = dataclasses.replace(self.program, interface=interface)

    def written(self, function: n.Function) -> list[n.Var]:
        if function is not self.program.entry:
            return [param for param in function.params if param.name in function.writes]
        params = dict(zip(self.program.interface.inputs, function.params, strict=True))
        return [params[name] for name in self.program.interface.updates]

    def pad(self) -> tuple[tuple[int, int], ...]:
        """What cannot be padded gets another try, with the loops and parameters that it depends on made static."""
        while True:
            timing = Timing(self.program, self.static, self.options.unrolled)
            names = {name: walk.Names(own.taken) for name, own in self.names.items()}
            try:
                padded = [
                    padding.pad(function, timing, names[function.name], function is self.program.entry)
                    for function in self.program.functions
                ]
            except NeedsStatic as need:
                if need.library and any(isinstance(cause, n.Place) for cause in need.causes):
                    raise  # Its recipe may do without a loop that is unrolled.
                if DATA in need.causes or need.causes <= self.static:
                    raise
                self.static |= need.causes
                continue
            self.names = names
            self.program = dataclasses.replace(
                self.program, functions=tuple(function for function, _ in padded)
            )
            return padded[-1][1]

    def mark(self) -> None:
        timing = Timing(self.program, self.static, self.options.unrolled, padded=self.options.static_shapes)
        self.each(lambda function, _: timing.marked(function))

    def number_errors(self) -> tuple[n.Raise, ...]:
        raising, entry = control.raises_in_graph(self.program), self.program.entry
        for name in raising - {entry.name}:
            raise self.program.function(name).place.refusal("this helper may raise, depending on the data")
        if not raising:
            return ()
        entry, errors = control.number_errors(entry, self.names[entry.name])
        self.program = dataclasses.replace(self.program, functions=(*self.program.functions[:-1], entry))
        return errors

    def tidied(self, function: n.Function, names: walk.Names) -> n.Function:
        added = names.taken - self.taken[function.name]
        function = dataclasses.replace(function, temporaries=function.temporaries | added)
        return tidy.forward(tidy.prune(function, self.in_sizes), self.in_sizes)
