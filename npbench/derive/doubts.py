"""Why a port that was derived rightly may still not give NumPy's answer on some inputs.

No framework can mend these, so they are looked for once a port has failed, and make the cell `unsupported`.
"""

import contextlib
import copy
import sys
import time
from collections.abc import Mapping
from types import FrameType
from typing import Any

import numpy as np

from npbench.derive.core import build, interpreter, walk
from npbench.derive.core import nodes as n
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.reader.entry import read_benchmark
from npbench.derive.reader.target import Target
from npbench.derive.recipes import table
from npbench.errors import Unsupported
from npbench.records import DROP_IN
from npbench.suites.benchmark import Benchmark

SECONDS = 10.0
_PARTS = "the order within each part, so a port's may differ; sort instead"
_SIGNS = "the signs of its vectors, so a port's may differ; return something that does not depend on them"
_LEFT_OPEN = dict.fromkeys(("partition", "argpartition", "ndarray.partition"), _PARTS)
_LEFT_OPEN |= {
    f"{package}linalg.{name}": _SIGNS for package in ("", "scipy.") for name in ("eig", "eigh", "svd", "qr")
}
_LEFT_OPEN["scipy.integrate.quad"] = (
    "the digits past its tolerance, so a port's may differ; lower `epsabs` and `epsrel`"
)
_HARMLESS = (LookupError, ImportError, StopIteration, GeneratorExit)  # to a port
_GROWING = ("add", "subtract", "multiply", "power", "left_shift")


class _Found(BaseException):
    """With the doubt, or with None when the time is up."""


def doubt(bench: Benchmark, data: Mapping[str, Any], has_raised: bool = False) -> str | None:
    """The line and the cause, if there is one. Runs the original and then the program, each for at most `SECONDS`.

    If the port `has_raised` an error of its own, the only excuse is that the original catches one.
    """
    try:
        target = Target(
            lambda name, _: table.recipes()[name].only_types, calls_back=True, loops_are_fast=True
        )
        program = read_benchmark(bench, data, target)
        exec(PortPrinter(program).text(), port := {})  # type: ignore[var-annotated]
    except Unsupported:
        return None
    if (caught := _caught(bench, data, program)) or has_raised:
        return caught
    watcher, name = _Watcher(program, objects=port), program.entry.name
    watcher.deadline = time.monotonic() + SECONDS

    def watched(*args: Any) -> None:
        watcher.run(program.entry, args)
        raise _Found(None)

    port[f"_{name}" if f"_{name}" in port else name] = watched
    try:
        # Whatever else goes wrong here is no excuse for the port.
        with contextlib.suppress(ArithmeticError, LookupError, ValueError, interpreter.FalseClaim):
            bench.call(port[DROP_IN], copy.deepcopy({name: data[name] for name in bench.info["input_args"]}))
    except _Found as found:
        if found.args[0]:
            return str(found)
    for call in walk.find([program.prologue, program.entry], n.Call):
        if getattr(call.call, "weight", 0) and call.call.name.startswith(
            ("scipy.optimize", "scipy.integrate")
        ):
            cause = "leaves open the digits past its tolerance, and they change with the rounding of what it is given"
            return call.place.describe(f"{call.call.name} {cause}; lower its tolerance")
    calls = ((place, name) for place, name in program.calls if name in _LEFT_OPEN)
    return next(
        (
            place.describe(f"{table.recipes()[name].title} leaves open {_LEFT_OPEN[name]}")
            for place, name in calls
        ),
        None,
    )


def _caught(bench: Benchmark, data: Mapping[str, Any], program: n.Program) -> str | None:
    """Where the original first catches an error that a port cannot."""
    files = {one.place.file for one in walk.find([program.prologue, *program.functions], n.Stmt)}
    deadline, errors = time.monotonic() + SECONDS, list[str]()

    def trace(frame: FrameType, event: str, details: Any) -> Any:
        code, frame.f_trace_lines = frame.f_code, False
        if time.monotonic() > deadline:
            raise _Found(None)
        if event == "exception" and not issubclass(details[0], _HARMLESS):
            cause = f"the original catches a {details[0].__name__} here, and a port cannot; test for the case with `if`"
            errors.append(n.Place(code.co_filename, frame.f_lineno).describe(cause))
        return trace if code.co_exceptiontable and code.co_filename in files and not errors else None

    given, before = copy.deepcopy({name: data[name] for name in bench.info["input_args"]}), sys.gettrace()
    reference = bench.reference()
    sys.settrace(trace)
    try:
        with contextlib.suppress(_Found):
            bench.call(reference, given)
    finally:
        sys.settrace(before)
    return errors[0] if errors else None


class _Watcher(interpreter.Interpreter):
    deadline = 0.0

    def statement(self, statement: n.Stmt) -> n.Stmt | None:
        if time.monotonic() > self.deadline:
            raise _Found(None)
        if isinstance(statement, n.Check) and self.value(statement.left) != self.value(statement.right):
            cause = "an axis is broadcast whose length of 1 depends on the data; index it, as with [0]"
            raise _Found(self.place.describe(cause))
        if isinstance(statement, n.Raise) and statement.message.startswith("this port assumes"):
            raise _Found(self.place.describe(f"{statement.message}, and it is not"))
        return super().statement(statement)

    def compute(self, expr: n.Expr) -> Any:
        if isinstance(expr, n.Map) and expr.type.weak and expr.dtype.kind in "iu" and expr.op in _GROWING:
            left, right = (int(self.value(arg)) for arg in expr.args)
            exact = build.OPERATORS[expr.op][1](left, min(right, 65) if expr.op in _GROWING[3:] else right)
            if not (isinstance(exact, int) and np.iinfo(expr.dtype).min <= exact <= np.iinfo(expr.dtype).max):
                raise _Found(
                    self.place.describe("a Python integer leaves 64 bits; use np.uint64, or a float")
                )
            return exact
        if isinstance(expr, n.Sort) and expr.indices and self.program is not None:
            ordered = np.sort(self.value(expr.array), expr.axis)
            if (self.place, "argsort") in self.program.calls and not np.diff(ordered, axis=expr.axis).all():
                cause = 'argsort leaves the order of equal elements open; pass kind="stable"'
                raise _Found(self.place.describe(cause))
        return super().compute(expr)
