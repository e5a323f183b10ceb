"""A JAX port's control flow, its `jax.jit`, and the Python around that."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values import Lowered
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers import host, port_file
from npbench.derive.printers.jax import ordering
from npbench.derive.printers.jax.expressions import SUPPORT, Expressions
from npbench.derive.printers.python import call, indented, tuple_of

_IMPORTS = {
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
    "lax": "from jax import lax",
    "special": "from jax.scipy import special",
    "set_xla_metadata": "from jax.experimental.xla_metadata import set_xla_metadata",
    "io_callback": "from jax.experimental import io_callback",
    "partial": "from functools import partial",
}
RESERVED = frozenset([*_IMPORTS, *SUPPORT])
_SETTINGS = """\
# NumPy's precision: 64-bit types, and no TF32 in a GPU's float32 products.
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")"""


class JaxPrinter(Expressions):
    title = "JAX"
    imports = port_file.IMPORTS | _IMPORTS
    immutable = True

    def __init__(self, lowered: Lowered) -> None:
        program = _with_eager_entry(lowered) if lowered.cuts or lowered.errors else lowered.program
        super().__init__(program)
        self.compiled = program.functions[len(lowered.program.functions) - 1].name
        self.names = walk.Names()

    # The file

    def preamble(self) -> list[str]:
        return [_SETTINGS, *[""] * bool(self.program.constants)]

    def constant(self, value: Any, text: str) -> str:
        if not isinstance(value, np.ndarray):
            return text
        return (
            f"j{text}" if text.startswith("np.array([") and text.count("(") == 1 else call("jnp.array", text)
        )

    def to_framework(self, text: str, param: n.Var) -> str:
        # What is donated must be a copy, since JAX may share NumPy's memory.
        return call("jnp.array" if text in self.interface.updates else "jnp.asarray", text)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        if any(value is param for param in self.program.entry.params) and text.startswith("updated"):
            return text
        if value.ndim:
            return call("np.array", text)
        return f"{text}.item()" if value.type.weak else call(self.python.dtype(value.dtype), text)

    def on_host(self, text: str, param: n.Var, is_read: bool) -> str:
        return call("np.asarray", text) if is_read else text

    def decorators(self, function: n.Function) -> list[str]:
        if self.name_in_program(function) != self.compiled:
            return []
        inputs = dict(zip(self.interface.inputs, function.params, strict=True))
        declared = self.interface.updates[: len(self.interface.updates) - self.interface.undeclared]
        options = {
            "static_argnames": _quoted([one.name for one in function.params if isinstance(one, v.Known)]),
            "donate_argnames": _quoted([inputs[name].name for name in declared]),
        }
        if {inputs[name].name for name in declared} - walk.reads([function.body, function.results]):
            options["keep_unused"] = "True"  # Or else its memory could not take the result.
        return [f"@{call('partial', 'jax.jit', **options)}" if any(options.values()) else "@jax.jit"]

    def function(self, function: n.Function) -> list[str]:
        self.names = walk.Names.within(function, self.program)
        self.names.taken |= RESERVED
        return _returning(super().function(ordering.pin_reads(function, self.names)))

    # Statements

    def print_Assign(self, node: n.Assign) -> list[str]:
        if update := build.update_of(node.target, node.value):
            return self.update(node.target.name, node.value, *update)
        return [f"{node.target.name} = {self(node.value)}"]

    def print_Call(self, node: n.Call) -> list[str]:
        if isinstance(node.call, n.Host):
            node = dataclasses.replace(node, call=self._with_static_shapes(node.call))
        elif isinstance(node.call, n.Library):  # The last result has the dtype that it is computed in.
            last = [one for one in node.targets if one.dtype.kind in "fc"] or node.targets
            node = dataclasses.replace(node, call=build.retyped(node.call, dtype=last[-1].dtype))
        return super().print_Call(node)

    def _with_static_shapes(self, node: n.Host) -> n.Host:
        """A length without a formula is assumed to be the example's."""
        if any(None in own and shape is None for own, shape in zip(node.lengths, node.shapes, strict=True)):
            raise self.place.refusal(
                f"the data decide the shape of what {node.name} gives, but shapes must be static here; "
                "call it outside the function"
            )
        lengths = tuple(
            tuple(one or build.const((shape or ())[axis]) for axis, one in enumerate(own))
            for own, shape in zip(node.lengths, node.shapes, strict=True)
        )
        return dataclasses.replace(node, lengths=lengths)

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        shapes = [
            call("jax.ShapeDtypeStruct", tuple_of(map(self, filter(None, own))), self.dtype(target.dtype))
            for target, own in zip(targets, node.lengths, strict=True)
        ]
        results = shapes[0] if len(shapes) == 1 else tuple_of(shapes) if shapes else "None"
        args = [function, results, *map(self, host.operands(node))]
        return (
            call("io_callback", *args, ordered=True) if node.is_ordered else call("jax.pure_callback", *args)
        )

    def print_Pin(self, node: ordering.Pin) -> list[str]:
        return [f"{_names(node.targets)} = {self.helper('_pinned', *map(self, node.values))}"]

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
        name, names = self.free(f"body_{node.var.name.strip('_')}".rstrip("_")), _names(node.carried)
        function = self.closure(name, [counter.name], node.carried, body, names)
        return [
            *function,
            f"{names} = {call('lax.fori_loop', self(start), self(stop), name, _packed(node.carried))}",
        ]

    def print_Repeat(self, node: v.Repeat) -> list[str]:
        if self.is_idle(node, node.carried):
            return []
        test, body, names = self.free("goes_on"), self.free("body"), _names(node.carried)
        return [
            *self.closure(test, [], node.carried, (), self(node.test)),
            *self.closure(body, [], node.carried, node.body, names),
            f"{names} = {call('lax.while_loop', test, body, _packed(node.carried))}",
        ]

    def print_Branch(self, node: v.Branch) -> list[str]:
        if self.is_idle(node, node.targets):
            return []
        lines, sides, names = [], [], _names(node.targets)
        for hint, block in (("if_true", node.body), ("if_false", node.orelse)):
            if not block:
                sides.append(f"lambda: {_packed(node.targets)}")
                continue
            # A function cannot read an outer variable that it also assigns.
            read = Liveness(n.Function("", (), block, node.targets), in_sizes=False).at_entry
            own = ", ".join(f"{name}={name}" for name in sorted(read & walk.assigned(block)))
            sides.append(self.names.new(hint))
            lines += _returning(
                [f"def {sides[-1]}({own}):", *indented([*self.block(block), f"return {names}"])]
            )
        self.names.taken -= set(sides)
        return [*lines, f"{names} = {call('lax.cond', self(node.test), *sides)}"]


def _names(variables: Sequence[n.Var]) -> str:
    return ", ".join(one.name for one in variables)


def _packed(variables: Sequence[n.Var]) -> str:
    return variables[0].name if len(variables) == 1 else f"({_names(variables)})"


def _quoted(names: Sequence[str]) -> str | None:
    return (
        None if not names else f'"{names[0]}"' if len(names) == 1 else tuple_of(f'"{name}"' for name in names)
    )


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
