"""The text of the `dace.program`."""

import dataclasses
from collections.abc import Sequence

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.printers.dace import whole_arrays
from npbench.derive.printers.dace.expressions import PlainPrinter, Tasklet, is_plain, is_polynomial, type_name
from npbench.derive.printers.dace.nodes import ZERO, Declare, Mapped, OnStack, Outgrown, Point, used
from npbench.derive.printers.dace.steps import is_simple
from npbench.derive.printers.python import call, docstring, indented, infix, tuple_of

#: The array of one integer through which the program says which of its errors it met, counting from 1.
FAILURE = "failure"


class ProgramPrinter(PlainPrinter):
    """`function` has been through all passes. `shapes` has the lengths of its parameters that are arrays."""

    def __init__(
        self,
        program: n.Program,
        function: n.Function,
        shapes: dict[str, Sequence[n.Expr]],
        symbols: set[str],
        gpu: bool,
    ) -> None:
        super().__init__(program)
        self.current, self.shapes, self.symbols, self.gpu = function, shapes, symbols, gpu
        self.counters: set[str] = set()
        # DaCe guesses the sign of these counters, at times wrongly, and lets SymPy decide comparisons by it.
        self.misjudged: set[str] = set()
        self.defined = {param.name for param in function.params}
        self.taken = used(function) | symbols | program.constants.keys()
        self.errors = list(dict.fromkeys(walk.find(function.body, n.Raise)))
        self.in_map = False

    def text(self, name: str) -> str:
        function = self.current
        params = [f"{param.name}: {self.annotation(param)}" for param in function.params]
        params += [f"{FAILURE}: dace.int64[1]"] * bool(self.errors)
        header, *lines = self.suite(f"def {name}({', '.join(params)})", function.body)
        return "\n".join(["@dace.program", header, *indented(docstring(function.doc)), *lines])

    def annotation(self, param: n.Var) -> str:
        if not param.ndim:
            return type_name(param.dtype)
        lengths = ", ".join(map(self.polynomial, self.shapes[param.name]))
        return f"{type_name(param.dtype)}[{lengths}]" + " @ GPU_MEMORY" * self.gpu

    def print_Declare(self, node: Declare) -> list[str]:
        name, dtype, lengths = node.target.name, node.target.dtype, [*map(self.polynomial, node.lengths)]
        self.defined.add(name)
        lengths = ["1" if length == "0" else length for length in lengths]
        if not lengths:
            return [f"{name} = dace.define_local_scalar({type_name(dtype)})"]
        if self.gpu:
            return [
                f"{name} = dace.define_local({tuple_of(lengths)}, {type_name(dtype)}, storage=GPU_MEMORY)"
            ]
        return [f"{name} = np.empty({tuple_of(lengths) if lengths[1:] else lengths[0]}, {self.dtype(dtype)})"]

    def print_OnStack(self, node: OnStack) -> list[str]:
        self.defined.add(name := node.target.name)
        shape = tuple_of([*map(self.polynomial, node.lengths)])
        return [f"{name} = dace.define_local({shape}, {type_name(node.target.dtype)}, storage=STACK)"]

    def print_Point(self, node: Point) -> list[str]:
        name = node.target.name
        if name in self.defined:
            return [f"{name} = {self(node.value)}"]
        self.defined.add(name)
        kind = call(
            "dace.data.ArrayReference",
            type_name(node.target.dtype),
            f"[{', '.join(map(self.polynomial, node.lengths))}]",
            storage="GPU_MEMORY" if self.gpu else None,
            may_alias=True,
        )
        return [f"{name}: {kind} = {self(node.value)}"]

    def print_Assign(self, node: n.Assign) -> list[str]:
        name, value = node.target.name, node.value
        if name in self.defined:
            return self.assignment(name, value)
        if not is_plain(value):
            return self.print_Declare(Declare(node.target)) + self.assignment(name, value)
        self.defined.add(name)
        # A first `a = b` would make one variable of the two, and a symbol may have only 32 bits.
        converted = isinstance(value, n.Var) or not (self.is_data(value) or isinstance(value, n.Const))
        return [f"{name} = {call(self.dtype(value.dtype), self(value)) if converted else self(value)}"]

    print_Accumulate = print_Assign

    def assignment(self, target: str, value: n.Expr) -> list[str]:
        """Never with `+=`, which in a map DaCe may make atomic."""
        if is_plain(value):
            return [f"{target} = {self(value)}"]
        return ["with dace.tasklet:", *indented(Tasklet(self, self.taken).lines(target, value))]

    def print_Store(self, node: n.Store) -> list[str]:
        target, value = self(node.target), node.value
        if not node.target.ndim:
            return self.assignment(target, value)
        names = [one.name for one in whole_arrays.operands(value)]
        match value:
            case n.Matmul(left, right) if left.ndim == right.ndim:
                return [call("dace.libraries.blas.gemm", *names, target, alpha=1, beta=0)]
            case n.Matmul(left):
                names = names if left.ndim == 2 else names[::-1]
                return [
                    call("dace.libraries.blas.gemv", *names, target, alpha=1, beta=0, trans=left.ndim == 1)
                ]
            case n.Library(name):
                return [f"{target}[:] = {call(f'np.{name}', *names)}"]
            case whole_arrays.Sorted():
                return ["with dace.tasklet(dace.Language.CPP):", *indented(self.sorting(target, value))]
        return [f"{target}[:] = {self(value)}"]

    def sorting(self, target: str, node: whole_arrays.Sorted) -> list[str]:
        keys, out, count = map(walk.Names(self.taken).new, ("keys", "out", "count"))
        return [
            f"{keys} << {self(node.array)}[:]",
            f"{count} << {self(node.length)}",
            f"{out} >> {target}[:]",
            f'"""sort_{"indices" if node.indices else "values"}(start_of({keys}), {count}, start_of({out}));"""',
        ]

    def print_For(self, node: n.For) -> list[str]:
        bounds = [self.bound(one) for one in (node.start, node.stop, node.step)]
        bounds = bounds if bounds[2] != "1" else bounds[node.start == ZERO : 2]
        rising = isinstance(node.start, n.Const) and node.start.value >= 0 and node.step.value > 0  # type: ignore[attr-defined]
        self.misjudged = self.misjudged - {node.var.name} if rising else self.misjudged | {node.var.name}
        self.counters.add(node.var.name)
        return self.suite(f"for {node.var.name} in {call('range', *bounds)}", node.body)

    print_Independent = print_For

    def bound(self, expr: n.Expr) -> str:
        return self.polynomial(expr) if is_polynomial(expr, self.symbols | self.counters) else self(expr)

    def print_Mapped(self, node: Mapped) -> list[str]:
        ranges = ", ".join(f"{self.bound(start)}:{self.bound(stop)}" for start, stop in node.ranges)
        schedule = {"GPU_Device": " @ GPU_THREADS", "CPU_Multicore": None if self.in_map else ""}.get(
            node.schedule
        )
        schedule = f" @ dace.ScheduleType.{node.schedule}" if schedule is None else schedule
        names = [counter.name for counter in node.targets]
        self.counters.update(names)
        outer, self.defined, self.in_map = (self.defined, self.in_map), set(self.defined), True
        lines = self.suite(f"for {', '.join(names)} in dace.map[{ranges}]{schedule}", node.body)
        self.defined, self.in_map = outer
        return lines + [f"if {FAILURE}[0]:", "    return"] * any(walk.find(node, n.Raise))

    def test(self, test: n.Expr) -> str:
        if isinstance(test, n.Choose):
            test = walk.rewrite(test, self._by_order)
        if is_simple(test) or isinstance(test, n.Const):
            return self.polynomial(test)
        if isinstance(test, n.Map) and test.op in build.COMPARISONS and all(map(self.is_symbolic, test.args)):
            if not used(test) & self.misjudged and test.op in build.COMPARISONS[:4]:
                return infix(build.OPERATORS[test.op][0], *map(self.polynomial, test.args))
        return self(test)

    def _by_order(self, node: object) -> n.Expr | None:
        """DaCe's front end fails on an equality of symbols that is only a part of a test."""
        if (
            not isinstance(node, n.Map)
            or node.op not in ("equal", "not_equal")
            or not used(node) <= self.symbols
        ):
            return None
        if node.op == "equal":
            below, above = (dataclasses.replace(node, op=op) for op in ("less_equal", "greater_equal"))
            return n.Choose(below, above, build.const(False), type=node.type)
        below, above = (dataclasses.replace(node, op=op) for op in ("less", "greater"))
        return n.Choose(below, build.const(True), above, type=node.type)

    def print_While(self, node: n.While) -> list[str]:
        return self.suite(f"while {self.test(node.test)}", node.body)

    def print_If(self, node: n.If) -> list[str]:
        lines = self.suite(f"if {self.test(node.test)}", node.body)
        match node.orelse:
            case ():
                return lines
            case (n.If(),):
                first, *rest = self.block(node.orelse)
                return [*lines, f"el{first}", *rest]
        return lines + self.suite("else", node.orelse)

    def print_Raise(self, node: n.Raise) -> list[str]:
        what = "out of room" if isinstance(node, Outgrown) else node.error
        return [f"{FAILURE}[0] = {self.errors.index(node) + 1}  # {what}", "return"]

    print_Outgrown = print_Raise
