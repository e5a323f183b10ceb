"""Telling the graph's builder the static lengths that it cannot work out, such as that of `x[i : i + 3]`.

The lowering lets Python compute with such a length, so the builder must have it as an integer.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.values.nodes import Known, Update, is_static
from npbench.derive.lowerings.values.timing import Moment, Timing


@dataclass(frozen=True)
class Sized(n.Expr):
    """`array`, with its length on each axis for which that is not None."""

    array: n.Expr
    lengths: tuple[n.Expr | None, ...]


def state_lengths(program: n.Program, unrolled: int) -> n.Program:
    asked, timing = _asked(program), Timing(program, set(), unrolled)

    def visit(node: Any, moment: Moment) -> Any:
        if isinstance(node, n.Stmt):
            if isinstance(node, n.Assign) and node.target.name not in asked and not _calls(node):
                return node
            return walk.map_parts(node, lambda part: visit(part, timing.at(node)))
        if isinstance(node, Update):  # It keeps the lengths of its array.
            return dataclasses.replace(node, value=visit(node.value, moment)) if _calls(node) else node
        return _stated(walk.map_parts(node, lambda part: visit(part, moment)), moment)

    return tidy.each_function(
        program, lambda one: walk.map_parts(one, lambda part: visit(part, timing.at(one)))
    )


def _calls(node: Any) -> list[n.Invoke]:
    return list(walk.find(node, n.Invoke))


def _asked(program: n.Program) -> set[str]:
    """The variables, in any function, that a static length is taken of or follows from."""
    flows: list[tuple[Any, Any]] = []
    for statement in walk.find(program.functions, n.Stmt):
        value = getattr(statement, "value", getattr(statement, "call", ()))
        results = [program.function(call.name).results for call in _calls(value)]
        flows.append(
            (walk.targets(statement), value.part.array if isinstance(value, Update) else [value, results])
        )
    for call in _calls(program.functions):
        flows += zip(program.function(call.name).params, call.args, strict=True)
    asked = {dim.name for dim in walk.find(program.functions, n.Dim) if is_static(dim)}
    while more := walk.reads([source for target, source in flows if asked & walk.reads(target)]) - asked:
        asked |= more
    return asked


def _stated(node: n.Expr, moment: Moment) -> n.Expr:
    lengths = tuple(
        _known(size) if not moment.causes(size) and any(map(moment.causes, sources)) else None
        for size, sources in zip(node.shape, _sources(node), strict=False)
    )
    return Sized(node, lengths, type=node.type) if any(lengths) else node


def _sources(node: n.Expr) -> Iterator[Sequence[n.Expr | Size]]:
    """For each axis, what the builder works its length out from."""
    if isinstance(node, n.Index):
        sizes = iter(node.array.shape)
        for item in node.items:
            own = [] if isinstance(item, n.NewAxis) else [next(sizes)]
            limits = (item.start, item.stop, item.step) if isinstance(item, n.Span) else ()
            if not isinstance(item, n.At):
                yield [*own, *(limit for limit in limits if limit is not None)]
    elif isinstance(node, n.Library):
        yield from [[size for part in walk.find(node.arguments, n.Expr) for size in part.shape]] * node.ndim
    elif isinstance(node, n.Arange):
        yield [node.length]
    elif isinstance(node, n.Allocate | n.Reshape | n.Broadcast):
        yield from ([length] for length in node.lengths)


def _known(size: Size) -> n.Expr:
    return walk.rewrite(
        build.from_size(size), lambda one: Known(one.name, type=one.type) if type(one) is n.Var else None
    )
