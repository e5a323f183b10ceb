"""The Pythran framework: written files as they are, and references rewritten for it."""

import functools
import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive import source
from npbench.derive.program import Program
from npbench.derive.pythran.statements import ENTRY, export_type, translate
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.base import Framework
from npbench.frameworks.pythran.toolchain import INSTALL, BuildError, Toolchain
from npbench.records import Kernel, Variant
from npbench.suites.benchmark import Benchmark


class PythranFramework(Framework):
    """Builds one extension module for each port and set of argument types."""

    derived_variants = ("default",)
    has_decorator = True
    distribution = "pythran"
    _openmp = False

    @functools.cached_property
    def toolchain(self) -> Toolchain:
        return Toolchain()

    def prepare(self) -> None:
        # Importing Pythran takes most of a second, and a trial that finds its build has no use for it.
        if importlib.util.find_spec("pythran") is None:
            raise Unavailable(f"pythran is not installed; {INSTALL}")
        _ = self.toolchain

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.toolchain.settings() | {"openmp": self._openmp}

    def copy_func(self) -> Callable[[Any], Any]:
        # Pythran takes Fortran order in two dimensions only, and compiles the kernel again for each order.
        return functools.partial(np.array, order="C")

    def fixed_at_load(self) -> tuple[type, ...]:
        return ()

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        path = Path(variant.path)
        text = path.read_text(encoding="utf-8-sig")
        self._openmp = re.search(r"^\s*(#\s*|['\"])omp ", text, re.MULTILINE) is not None
        try:
            module = self.toolchain.build_written(text, path, self._openmp)
        except BuildError as error:
            place = f"{path.name}:{error.lines[0]}" if error.lines else path.name
            raise BuildError(f"{place}: {error}") from error
        name = bench.info["func_name"]
        if not hasattr(module, name):
            raise BuildError(f"{path.name}: {name} is not exported; add `#pythran export {name}(…)`")
        return getattr(module, name)

    def derive(self, bench: Benchmark, name: str, data: dict[str, Any]) -> Kernel:
        program = source.read(bench.reference())
        arguments = [data[argument] for argument in bench.info["input_args"]]
        port = translate(program, arguments)
        try:
            kernel = getattr(self.toolchain.build_derived(port.text), ENTRY)
        except BuildError as error:
            raise _refusal(program, port.origins, error) from error
        if len(port.passed) == len(arguments) and not port.constants:
            return kernel
        return lambda *values: kernel(*[values[position] for position in port.passed], *port.constants)

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        program = source.read(bench.reference())
        arguments = [data[name] for name in bench.info["input_args"]]
        if odd := [
            one for one in arguments if not isinstance(one, np.ndarray | np.generic | int | float | complex)
        ]:
            raise Unsupported(
                f"an argument is a {type(odd[0]).__name__}, whose export line must be written by hand"
            )
        header = [f"#pythran export {program.entry}({', '.join(map(export_type, arguments))})"]
        for name, value in program.constants.items():
            is_array = isinstance(value, np.ndarray)
            header.append(
                f"{name} = " + (f"np.array({value.tolist()}, np.{value.dtype})" if is_array else repr(value))
            )
        text, origins = program.render("\n".join(header))
        try:
            return getattr(self.toolchain.build_unedited(text), program.entry)
        except BuildError as error:
            raise _refusal(program, origins, error) from error


def _refusal(program: Program, origins: dict[int, int], error: BuildError) -> Unsupported:
    """At the user's line behind the one that the compiler blames."""
    lines = [origins[line] for line in error.lines if line in origins]
    return program.refusal(lines[0] if lines else program.functions[program.entry], str(error))
