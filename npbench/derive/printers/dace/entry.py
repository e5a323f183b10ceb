"""A port for DaCe: the passes, in their order."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import examples
from npbench.derive.core.sizes import Extent, Size, Symbol
from npbench.derive.lowerings import stages
from npbench.derive.lowerings.loops.elements import number, operation
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nodes import Options
from npbench.derive.printers.dace import schedule, scopes, vectors, webs, whole_arrays
from npbench.derive.printers.dace.buffers import Buffers
from npbench.derive.printers.dace.file import RESERVED, DaceFile, Launch, Staged
from npbench.derive.printers.dace.nodes import ONE, ZERO, Variables, element, used
from npbench.derive.printers.dace.steps import Steps
from npbench.derive.printers.dace.symbols import Symbols, with_length_variables
from npbench.derive.reader.entry import read_benchmark
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported
from npbench.suites.benchmark import Benchmark

# A helper would be a program of its own, whose sizes DaCe has to solve for and whose results it copies.
TARGET = Target(has=whole_arrays.has, reserved=RESERVED, keeps_helpers=False, cuts_stages=True)
_MOST_STATEMENTS, _MOST_STAGES = 1500, 12


def port(bench: Benchmark, data: Mapping[str, Any], gpu: bool = False) -> str:
    target = dataclasses.replace(TARGET, cuts_stages=not gpu)
    while True:
        program = read_benchmark(bench, data, target)
        try:
            return text(program, gpu)
        except Unsupported:  # LAPACK needs shapes that DaCe can follow, and the recipes do not.
            if target.has is TARGET.has and any(walk.find(program.functions, n.Library)):
                target = dataclasses.replace(target, has=Target().has)
            elif not target.trusts_minlength and any(name == "bincount" for _, name in program.calls):
                target = dataclasses.replace(target, trusts_minlength=True)
            else:
                raise


def text(program: n.Program, gpu: bool = False) -> str:
    """The file for a program that was read for `TARGET`."""
    if (
        count := sum(not isinstance(one, n.Comment) for one in walk.find(program.entry, n.Stmt))
    ) > _MOST_STATEMENTS:
        raise program.entry.place.refusal(
            f"with its helpers and lists written out this has {count:,} statements, and DaCe would take too long "
            f"over more than {_MOST_STATEMENTS:,}; keep data in arrays, not in long lists"
        )
    if not stages.is_needed(program):
        return _file(program, gpu).text()
    if gpu:
        call = next(one for one in walk.find(program.entry, n.Call) if isinstance(one.call, n.Host))
        raise call.place.refusal(f"{call.call.name} has to run on the CPU; call it outside the function")
    rest, parts = stages.cut(program, _MOST_STAGES, passes_lengths=True)
    # A symbol is a global name, so no two stages share a name.
    files, taken = (
        list[DaceFile](),
        {program.entry.name, *program.constants, *(one.entry.name for one in parts)},
    )
    for turn, part in enumerate(parts, 1):
        files.append(_file(part, gpu, f"_{turn}", frozenset(taken)))
        taken |= {*files[-1].launch.names.values()}
    return Staged(rest, files).text()


def _file(program: n.Program, gpu: bool, suffix: str = "", taken: frozenset[str] = frozenset()) -> DaceFile:
    options = Options(threads=True, fast_sums=not gpu, joins_parts=True, gpu=gpu)
    try:
        return _printed(lower(program, options), gpu, suffix, taken)
    except Unsupported:  # The BLAS needs shapes that DaCe can follow, and loops do not.
        if not any(walk.find(program.functions, n.Matmul)):
            raise
    return _printed(lower(program, dataclasses.replace(options, blas=False)), gpu, suffix, taken)


def _printed(program: n.Program, gpu: bool, suffix: str, others: frozenset[str]) -> DaceFile:
    function = walk.rewrite(program.entry, _checked)
    function = function if gpu else vectors.marked(function, examples(program)[function.name])
    variables = Variables([*used(function), *program.constants], function.temporaries)
    lengths = [n.Dim(one.name, axis, type=ZERO.type) for one in function.results for axis in range(one.ndim)]  # type: ignore[attr-defined]
    function = dataclasses.replace(function, results=(*function.results, *lengths))
    function = webs.split(whole_arrays.as_stores(function, variables, gpu), variables)
    symbols = Symbols(function, program.constants, variables)
    function = symbols.settle(with_length_variables(function, variables))
    buffers = Buffers(function, symbols, lambda size: _in_example(size, program))
    function, made, results = _with_outputs(buffers, len(program.entry.results))
    function = vectors.in_lanes(schedule.in_chunks(function, variables, 1024 if gpu else 64), variables)
    body = schedule.Gpu(function, symbols, buffers.estimate).block(function.body) if gpu else function.body
    body = schedule.with_maps(body, threads=not gpu)

    constants = {var: None for var in walk.find(body, n.Var) if var.name in program.constants}
    params = [one for one in (*function.params, *constants, *made) if one.name not in symbols.definitions]
    shapes = {one.name: made.get(one) or buffers.shape(one) for one in params if one.ndim}
    outside = [one.name for one in params]
    body = scopes.declared(Steps(variables, set(symbols.definitions), gpu).block(body), set(outside))
    function = dataclasses.replace(function, params=tuple(params), body=body, results=())
    taken = {*RESERVED, *others, program.entry.name, *(program.constants.keys() - {*outside})}
    names = scopes.names(body, outside, list(symbols.definitions), variables, taken)
    if suffix:  # What comes after a stage takes a new array to be in C order.
        results = [
            n.Copy(one, type=one.type) if isinstance(one, n.Index) and one.ndim else one for one in results
        ]
    launch = Launch(symbols.definitions, symbols.conditions, made, shapes, results, names)
    return DaceFile(program, function, launch, gpu, suffix)


def _checked(node: Any) -> n.Expr | None:
    """Refuses the dtypes that DaCe lacks, and drops conversions between Python's numbers and NumPy's."""
    if isinstance(node, n.Stmt):
        for expr in walk.find(walk.own_parts(node), n.Expr):
            if expr.dtype.char in "egG":
                raise node.place.refusal(f"DaCe has no arithmetic on {expr.dtype}; use float32 or float64")
    if (
        isinstance(node, n.Map)
        and node.op == "power"
        and getattr(node.args[1], "value", 0) == 2
        and node.dtype.kind != "f"
    ):
        return n.Map("square", node.args[:1], node.dtypes[:1], type=node.type)
    if isinstance(node, n.Map) and node.op == "power" and node.dtype.kind == "f":
        return _by_roots(node)
    if isinstance(node, n.Map) and node.op == "astype":
        value = node.args[0]
        if (
            isinstance(value, n.Const)
            and not value.name
            and node.dtype.kind in "fc"
            and value.dtype.kind != "c"
        ):
            return build.retyped(build.const(node.dtype.type(value.value)), weak=node.type.weak)
        return build.retyped(value, weak=node.type.weak) if value.dtype == node.dtype else None
    return None


def _by_roots(power: n.Map) -> n.Expr | None:
    """`x ** 1.5` and `x ** -1.5`, which distances have, without the call of `pow`."""
    base, exponent = power.args
    if not (
        isinstance(base, n.Var | n.Index) and isinstance(exponent, n.Const) and abs(exponent.value) == 1.5
    ):
        return None
    value, lowest = operation("multiply", base, operation("sqrt", base)), number(-math.inf, base.dtype)
    if exponent.value < 0:
        value = operation("divide", number(1, base.dtype), value)
    limit = number(math.inf if exponent.value > 0 else 0, base.dtype)
    return n.Choose(operation("equal", base, lowest), limit, value, type=power.type)


def _with_outputs(
    buffers: Buffers, count: int
) -> tuple[n.Function, dict[n.Var, tuple[n.Expr, ...]], list[n.Expr]]:
    """The program writes its results to arrays that Python makes. Also gives those, and the results from them."""
    function, made, stores = buffers.function, dict[n.Var, tuple[n.Expr, ...]](), []
    lengths = iter(function.results[count:])

    def returned(value: n.Expr, wish: str) -> n.Expr:
        cell = n.Var(buffers.variables.var(wish).name, type=n.Type(value.dtype, (Size.of(1),)))
        made[cell] = (ONE,)
        stores.append(n.Store(element(cell, ZERO), value))
        return build.cast(element(cell, ZERO), value.dtype, value.type.weak)

    def array(value: n.Var) -> n.Expr:
        own, room = tuple(next(lengths) for _ in value.shape), buffers.shape(value)
        if value.name in buffers.capacities:
            made[value] = room
        if own == room or value not in made:
            return value
        stops = (
            None if a == b else returned(build.retyped(a, weak=True), "length")
            for a, b in zip(own, room, strict=True)
        )
        return n.Index(value, tuple(n.Span(stop=stop) for stop in stops), type=value.type)

    results = [array(one) if one.ndim else returned(one, "result") for one in function.results[:count]]  # type: ignore[arg-type]
    function = dataclasses.replace(function, body=(*function.body, *stores), results=tuple(made))
    return tidy.prune(function, in_sizes=False), made, results


def _in_example(size: Size, program: n.Program) -> int:
    def leaf(one: Symbol | Extent) -> int:
        if one.name not in program.example:
            return 1
        value = program.example[one.name]
        return int(value.shape[one.axis] if isinstance(one, Extent) else value)

    return size.evaluate(leaf)
