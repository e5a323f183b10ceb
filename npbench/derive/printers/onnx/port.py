"""A whole ONNX port: the functions that build the graph, those that a user calls, and the code that they rest on."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.values import Options, control, lower
from npbench.derive.lowerings.values.nodes import Branch, Loop, Repeat, is_static
from npbench.derive.printers import port_file
from npbench.derive.printers.onnx import library, support
from npbench.derive.printers.onnx.lengths import state_lengths
from npbench.derive.printers.onnx.rows import collect_rows
from npbench.derive.printers.onnx.statements import Fail, Statements
from npbench.derive.printers.python import call, docstring, indented
from npbench.derive.reader.target import Target
from npbench.records import WIDER

_IMPORTS = port_file.IMPORTS | {
    **{name: f"import {name}" for name in ("builtins", "dataclasses", "itertools", "re", "onnx")},
    "ort": "import onnxruntime as ort",
    **dict.fromkeys(("helper", "numpy_helper"), "from onnx import helper, numpy_helper"),
}
_SAVE = '''\
def save(path, /, *arguments, **keywords):
    """Write the graph for these NumPy arguments as a .onnx file. Its inputs are the arrays and the floats."""
    onnx.save(prepare(*arguments, **keywords)[0], path)'''
_THROUGH_FLOAT64 = {"float_sum", "_logarithm", "erfc", "gamma", "lgamma"}
_WIDER = "sums of over 65,536 float32 terms, and special functions that ONNX lacks, are taken in float64."
_BANNER = "# The rest builds and runs graphs, and knows nothing of this function."


def port(read: Callable[[Target], n.Program], device: str) -> str:
    """The file for what `read` gives. `device` is `cpu` or `cuda`."""
    reserved = frozenset({*support.names(), *_IMPORTS, "DEVICE", "THREADS", "prepare", "save"})
    options = Options()
    lowered = lower(read, Target(library.has, reserved), options)
    program = state_lengths(_raising(lowered.program, lowered.errors), options.unrolled)

    def simplified(function: n.Function) -> n.Function:
        names = walk.Names({*walk.Names.within(function, program).taken, *reserved})
        return collect_rows(tidy.prune(walk.rewrite(function, _carrying_nothing), in_sizes=False), names)

    program = tidy.without_unused(tidy.each_function(program, simplified), in_sizes=False)
    program = tidy.each_function(program, lambda function: control.name_carries(function, in_sizes=False))
    return OnnxPrinter(program, device).text()


def _carrying_nothing(node: Any) -> n.Stmt | None:
    if isinstance(node, Branch):
        return dataclasses.replace(node, targets=())
    return dataclasses.replace(node, carried=()) if isinstance(node, Loop | Repeat) else None


def _raising(program: n.Program, errors: Sequence[n.Raise]) -> n.Program:
    """The graph stops with an error, where the lowering has it return the error's number."""
    if not errors:
        return program
    *results, number = program.entry.results
    stops = [
        Fail(build.python("equal", number, build.const(k)), one.error, one.message)
        for k, one in enumerate(errors, 1)
    ]
    entry = dataclasses.replace(program.entry, body=(*program.entry.body, *stops), results=tuple(results))
    return dataclasses.replace(program, functions=(*program.functions[:-1], entry))


class OnnxPrinter(Statements):
    title = "ONNX Runtime"
    immutable = True

    def __init__(self, program: n.Program, device: str) -> None:
        super().__init__(program)
        self.device = device

    def text(self) -> str:
        entry, name = self.program.entry, self.interface.name
        if entry.results and all(map(is_static, entry.results)):
            raise entry.place.refusal(
                "the result follows from integers alone, so the graph would be a constant"
            )
        builder = walk.Names.within(entry, self.program).new(f"build_{name}")
        functions = self.functions([*self.program.functions[:-1], dataclasses.replace(entry, name=builder)])
        flat = dataclasses.replace(entry, name=f"_{entry.name}")
        public = [self.wrapper(flat), self.drop_in(), self.prepare(flat.name)]
        parts = [*functions, *map("\n".join, public), _SAVE]
        self.carried.add("\n".join(parts))
        parts[len(functions) : len(functions)] = self.around()
        runner = "Checked" if "fail_if" in self.carried.needed else "Compiled"
        self.carried.add(runner)
        if name in (*self.carried.needed, *_IMPORTS, "prepare", "save"):
            raise entry.place.refusal(f"an ONNX port needs the name `{name}` for itself; rename the function")
        if self.carried.needed & _THROUGH_FLOAT64 and any(one.dtype == np.float32 for one in entry.params):
            self.interface = self.interface.remarking(WIDER, _WIDER)
        settings = "\n".join([*self.preamble(), *map(self.definition, self.program.constants)])
        ending = [port_file.ASSUME * bool(self.assumptions()), _BANNER, self.carried.text()]
        return port_file.assembled(
            self.header(), _IMPORTS, [settings, *parts, *ending, f"{flat.name} = {runner}({builder})"]
        )

    def description(self) -> str:
        return f"{super().description()} `save` writes the graph to a file."

    def preamble(self) -> list[str]:
        return [f'DEVICE = "{self.device}"  # "cpu" or "cuda"', "THREADS = 0  # 0 for one on each core"]

    def prepare(self, flat: str) -> list[str]:
        params = zip(self.interface.inputs, self.program.entry.params, strict=True)
        lines = docstring(
            "Build the graph for these NumPy arguments and open its session, as a first call would."
        )
        lines += self.before(on_numpy=True)
        lines.append(
            f"return {call(f'{flat}.prepare', *(self.passed(text, param) for text, param in params))}"
        )
        return [f"def prepare({self.interface.signature}):", *indented(lines)]

    def needs_wrapper(self) -> bool:
        return True

    def to_framework(self, text: str, param: n.Var) -> str:
        return call("to_device", text)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        return f"{text}.numpy(){'' if value.ndim else '.item()' if value.type.weak else '[()]'}"

    def on_host(self, text: str, param: n.Var, is_read: bool) -> str:
        return self.to_numpy(text, param)

    def passed(self, text: str, param: n.Var) -> str:
        """The type of a number decides whether it is built in, and what type the graph gives it."""
        if param.ndim:
            return self.to_framework(text, param)
        return call(
            type(param.dtype.type().item()).__name__ if param.type.weak else self.dtype(param.dtype), text
        )
