"""What the printers share whose framework traces Python into a graph with static shapes, such as JAX."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values import Lowered
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import PythonPrinter, call, indented

_ROUNDING = ("floor", "ceil", "trunc", "rint")


class _Python(PythonPrinter):
    print_Known = PythonPrinter.print_Var


class TracedPrinter(PortPrinter):
    """What is static stays plain Python."""

    immutable = True
    #: The text of each function that `helper` may add to the file, and all names that the file needs for itself.
    helpers: Mapping[str, str]
    reserved: frozenset[str]
    #: The functions that work as JAX's `fori_loop`, `while_loop` and `cond`.
    control: tuple[str, str, str]

    def __init__(self, lowered: Lowered) -> None:
        program = _with_eager_entry(lowered) if lowered.cuts or lowered.errors else lowered.program
        super().__init__(program)
        #: The function that the framework compiles.
        self.compiled = program.functions[len(lowered.program.functions) - 1].name
        self.names = walk.Names()
        self.python = _Python(program)
        #: Whether the last bit of a quotient can decide a whole number.
        self.rounds = any(
            one.args[0].dtype.kind == "f"
            and (one.op in _ROUNDING or one.dtype.kind in "iu")
            and not v.is_static(one)
            for one in walk.find(program.functions, n.Map)
        )

    def __call__(self, expr: n.Expr) -> str:
        return self.python(expr) if v.is_static(expr) else super().__call__(expr)

    def helper(self, name: str, *args: str) -> str:
        self.support[name] = self.helpers[name]
        return call(name, *args)

    def function(self, function: n.Function) -> list[str]:
        self.names = walk.Names.within(function, self.program)
        self.names.taken |= self.reserved
        return _returning(super().function(self.prepared(function)))

    def prepared(self, function: n.Function) -> n.Function:
        """With the framework's last changes."""
        return function

    def print_Assign(self, node: n.Assign) -> list[str]:
        if update := build.update_of(node.target, node.value):
            return self.update(node.target.name, node.value, *update)
        return [f"{node.target.name} = {self(node.value)}"]

    def handed_on(self, variables: Sequence[n.Var]) -> str:
        """The values that enter or leave a loop or a branch."""
        return listed(variables)

    def packed(self, variables: Sequence[n.Var]) -> str:
        return self.handed_on(variables) if len(variables) == 1 else f"({self.handed_on(variables)})"

    def free(self, *hints: str) -> str:
        """A name that nothing else in the function has. Functions that are not nested in each other may share it."""
        return walk.Names(self.names.taken).new(*hints)

    def closure(
        self, name: str, first: Sequence[str], carried: Sequence[n.Var], block: n.Block, returned: str
    ) -> list[str]:
        """A function whose last parameter is the carried variables."""
        names = ", ".join(one.name for one in carried)
        last = self.free("carry") if len(carried) > 1 else names
        self.names.taken.add(name)
        lines = [f"{names} = {last}"] * (len(carried) > 1) + self.block(block) + [f"return {returned}"]
        self.names.taken.remove(name)
        return _returning([f"def {name}({', '.join([*first, last])}):", *indented(lines)])

    def is_idle(self, node: n.Stmt, handed_on: Sequence[n.Var]) -> bool:
        if not handed_on and any(one.is_ordered for one in walk.find(node, n.Host)):
            raise self.place.refusal("this calls a library and computes nothing; move it out of the function")
        return not handed_on

    def looped(self, node: n.Stmt, function: str, *args: str) -> str:
        """The call that runs a loop."""
        return call(function, *args)

    def print_Loop(self, node: v.Loop) -> list[str]:
        if self.is_idle(node, node.carried):
            return []
        start, stop = (
            one if one.dtype == build.INT else build.cast(one, build.INT, weak=True)
            for one in (node.start, node.stop)
        )
        counter, body = node.var, node.body
        if node.step != build.const(1):
            counter = build.integer(self.free("count"))
            if node.var.name in walk.mentions(body, in_sizes=False):
                body = (n.Assign(node.var, _position(start, node.step, counter)), *body)
            start, stop = build.const(0), _count(start, stop, node.step)
        name, names = self.free(f"body_{node.var.name.strip('_')}".rstrip("_")), listed(node.carried)
        function = self.closure(name, [counter.name], node.carried, body, self.handed_on(node.carried))
        run = self.looped(node, self.control[0], self(start), self(stop), name, self.packed(node.carried))
        return [*function, f"{names} = {run}"]

    def print_Repeat(self, node: v.Repeat) -> list[str]:
        if self.is_idle(node, node.carried):
            return []
        test, body, names = self.free("goes_on"), self.free("body"), listed(node.carried)
        return [
            *self.closure(test, [], node.carried, (), self(node.test)),
            *self.closure(body, [], node.carried, node.body, self.handed_on(node.carried)),
            f"{names} = {self.looped(node, self.control[1], test, body, self.packed(node.carried))}",
        ]

    def print_Branch(self, node: v.Branch) -> list[str]:
        if self.is_idle(node, node.targets):
            return []
        lines, sides, names = [], [], listed(node.targets)
        for hint, block in (("if_true", node.body), ("if_false", node.orelse)):
            if not block:
                sides.append(f"lambda: {self.packed(node.targets)}")
                continue
            # A function cannot read an outer variable that it also assigns.
            read = Liveness(n.Function("", (), block, node.targets), in_sizes=False).at_entry
            own = ", ".join(f"{name}={name}" for name in sorted(read & walk.assigned(block)))
            sides.append(self.names.new(hint))
            lines += _returning(
                [
                    f"def {sides[-1]}({own}):",
                    *indented([*self.block(block), f"return {self.handed_on(node.targets)}"]),
                ]
            )
        self.names.taken -= set(sides)
        return [*lines, f"{names} = {call(self.control[2], self(node.test), *sides)}"]


def listed(variables: Sequence[n.Var]) -> str:
    return ", ".join(one.name for one in variables)


def may_repeat(gather: n.Gather) -> bool:
    def rises(index: n.Expr) -> bool:
        if isinstance(index, n.Map) and index.op in ("add", "subtract", "where"):
            inner = [arg for arg in index.args[index.op == "where" :] if arg.ndim]
            return len(inner) == 1 and rises(inner[0])
        return isinstance(index, n.Arange)

    return not (all(index.ndim <= 1 for index in gather.indices) and any(map(rises, gather.indices)))


def _returning(lines: list[str]) -> list[str]:
    """A function that ends by returning what it has just assigned, without that assignment."""
    names = lines[-1].removeprefix("    return ")
    if lines[-2].startswith(assignment := f"    {names} = "):
        return [*lines[:-2], f"    return {lines[-2].removeprefix(assignment)}"]
    return lines


def _position(start: n.Expr, step: n.Expr, counter: n.Expr) -> n.Expr:
    if isinstance(step, n.Const) and step.value < 0:
        return build.python("subtract", start, build.python("multiply", build.const(-step.value), counter))
    return build.python("add", start, build.python("multiply", step, counter))


def _count(start: n.Expr, stop: n.Expr, step: n.Expr) -> n.Expr:
    """How many iterations a range has, or a negative number."""
    if step == build.const(-1):
        if (
            isinstance(start, n.Map)
            and start.op == "subtract"
            and isinstance(start.args[1], n.Const)
            and isinstance(stop, n.Const)
        ):
            return build.python("subtract", start.args[0], build.const(int(start.args[1].value + stop.value)))
        return build.python("subtract", start, stop)
    if isinstance(step, n.Const) and step.value > 0:
        span = build.python("add", build.python("subtract", stop, start), build.const(step.value - 1))
        return build.python("floor_divide", span, step)
    return build.python("negative", build.python("floor_divide", build.python("subtract", start, stop), step))


def _with_eager_entry(lowered: Lowered) -> n.Program:
    """The program with a new entry in plain Python, which raises and cuts for the compiled one."""
    program = lowered.program
    entry, names = program.entry, walk.Names.within(program.entry, program)
    compiled = dataclasses.replace(entry, name=names.new(f"compiled_{entry.name}"))
    names = walk.Names([compiled.name, *(param.name for param in entry.params)])
    count = len(entry.results) - len(lowered.cuts) - bool(lowered.errors)
    results: list[n.Expr] = [
        n.Var(names.new(one.name if isinstance(one, n.Var) else "result"), type=one.type)
        for one in entry.results[:count]
    ]
    integer = n.Type(build.INT, (), True)
    lengths = [v.Known(names.new("length"), type=integer) for _ in lowered.cuts]
    errors = [v.Known(names.new("error"), type=integer)] * bool(lowered.errors)
    targets: Any = (*results, *lengths, *errors)
    body: list[n.Stmt] = [n.Call(targets, n.Invoke(compiled.name, entry.params, type=integer))]
    for number, error in enumerate(lowered.errors, 1):
        body.append(n.If(build.python("equal", errors[0], build.const(number)), (error,)))
    for (position, axis), length in zip(lowered.cuts, lengths, strict=True):
        results[position] = n.Index(
            results[position], (*[n.Span()] * axis, n.Span(stop=length)), type=results[position].type
        )
    doc = "Compiled code has static shapes and cannot raise, so this finishes its work."
    eager = dataclasses.replace(entry, body=tuple(body), results=tuple(results), doc=doc)
    return dataclasses.replace(program, functions=(*program.functions[:-1], compiled, eager))
