"""A whole ONNX port: the functions that build the graph, those that a user calls, and the code that they rest on."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings import stages
from npbench.derive.lowerings.values import Options, control, lower
from npbench.derive.lowerings.values.nodes import Branch, Loop, Repeat, is_static
from npbench.derive.printers import port_file
from npbench.derive.printers.onnx import library, support
from npbench.derive.printers.onnx.lengths import state_lengths
from npbench.derive.printers.onnx.rows import collect_rows
from npbench.derive.printers.onnx.statements import Fail, Statements
from npbench.derive.printers.python import call, docstring, indented
from npbench.derive.printers.staged import ImmutableStagedFile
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
_MOST_STAGES = 64
_TAKING_TURNS = '''\
def open_session(model, optimise, options, plainly=open_session):
    """Each stage has threads of its own, which must not keep spinning while another runs."""
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return plainly(model, optimise, options)'''
_BANNER = "# The rest builds and runs graphs, and knows nothing of this function."


def port(read: Callable[[Target], n.Program], device: str) -> str:
    """The file for what `read` gives. `device` is `cpu` or `cuda`."""
    reserved = frozenset({*support.names(), *_IMPORTS, "DEVICE", "THREADS", "prepare", "save"})
    target = Target(library.has, reserved, cuts_stages=True)
    whole = read(target)
    if not stages.is_needed(whole):
        return _printer(lambda own: whole if own is target else _in_one(read, own), target, device).text()
    rest, parts = stages.cut(whole, _MOST_STAGES, passes_lengths=False)
    return _Staged(rest, [_printer(lambda _: one, target, device) for one in parts]).text()  # noqa: B023


def _in_one(read: Callable[[Target], n.Program], target: Target) -> n.Program:
    return read(dataclasses.replace(target, cuts_stages=False))


def _printer(read: Callable[[Target], n.Program], target: Target, device: str) -> "OnnxPrinter":
    options, reserved = Options(), target.reserved
    lowered = lower(read, target, options)
    program = state_lengths(_raising(lowered.program, lowered.errors), options.unrolled)

    def simplified(function: n.Function) -> n.Function:
        names = walk.Names({*walk.Names.within(function, program).taken, *reserved})
        return collect_rows(tidy.prune(walk.rewrite(function, _carrying_nothing), in_sizes=False), names)

    program = tidy.without_unused(tidy.each_function(program, simplified), in_sizes=False)
    program = tidy.each_function(program, lambda function: control.name_carries(function, in_sizes=False))
    return OnnxPrinter(program, device)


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
    imports = _IMPORTS
    immutable = True

    def __init__(self, program: n.Program, device: str) -> None:
        super().__init__(program)
        self.device = device
        self.builder = walk.Names.within(program.entry, program).new(f"build_{program.interface.name}")

    def text(self) -> str:
        entry = self.program.entry
        if entry.results and all(map(is_static, entry.results)):
            raise entry.place.refusal(
                "the result follows from integers alone, so the graph would be a constant"
            )
        functions, flat = self.builders(), dataclasses.replace(entry, name=f"_{entry.name}")
        public = [self.wrapper(flat), self.drop_in(), self.prepare(flat.name)]
        parts = [*functions, *map("\n".join, public), _SAVE]
        runner = self.runner(parts)
        parts[len(functions) : len(functions)] = self.around()
        _check_name(self.program, self.carried)
        settings = "\n".join([*self.preamble(), *map(self.definition, self.program.constants)])
        ending = [port_file.ASSUME * bool(self.assumptions()), _BANNER, self.carried.text()]
        return port_file.assembled(self.header(), _IMPORTS, [settings, *parts, *ending, runner])

    def builders(self) -> list[str]:
        *helpers, entry = self.program.functions
        return self.functions([*helpers, dataclasses.replace(entry, name=self.builder)])

    def runner(self, parts: Sequence[str], kind: str = "") -> str:
        """The statement that defines the entry under its private name. All that it and `parts` use is carried."""
        entry = self.program.entry
        self.carried.add("\n".join(parts))
        kind = kind or ("Checked" if "fail_if" in self.carried.needed else "Compiled")
        self.carried.add(kind)
        if self.carried.needed & _THROUGH_FLOAT64 and any(one.dtype == np.float32 for one in entry.params):
            self.interface = self.interface.remarking(WIDER, _WIDER)
        varying = sorted((one.name, one.axis) for one in self.program.varying)
        return f"_{entry.name} = {call(kind, self.builder, varying=varying or None)}"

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


def _check_name(program: n.Program, carried: support.Support) -> None:
    if (name := program.interface.name) in (*carried.needed, *_IMPORTS, "prepare", "save"):
        raise program.entry.place.refusal(
            f"an ONNX port needs the name `{name}` for itself; rename the function"
        )


class _Staged(ImmutableStagedFile):
    """Each stage is a graph, which its first call builds."""

    def __init__(self, program: n.Program, printers: Sequence[OnnxPrinter]) -> None:
        self.settings, self.runners, texts = printers[0].preamble(), list[str](), list[str]()
        self.carried = support.Support(any(one.carried.has_complex for one in printers))
        for one in printers:
            one.carried = self.carried
            texts += (own := [*one.builders(), one.as_stage()])
            self.runners.append(one.runner(own, "_Stage"))
        super().__init__(program, printers)
        self.support["stages"] = "\n\n\n".join(texts)
        _check_name(program, self.carried)

    def preamble(self) -> list[str]:
        return self.settings

    def unwrapped(self, name: str, is_written: bool) -> str:
        return f"{name}.numpy()" + ".copy()" * is_written

    def closing(self) -> list[str]:
        return [_BANNER, self.carried.text(), _TAKING_TURNS, "\n".join(self.runners)]
