"""The Pythran framework: written files as they are, and references rewritten for it."""

import functools
import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive import source
from npbench.derive.pythran.statements import ENTRY, translate
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.base import Framework, Kernel
from npbench.frameworks.pythran.toolchain import INSTALL, BuildError, Toolchain
from npbench.records import Variant
from npbench.suites.benchmark import Benchmark


class PythranFramework(Framework):
    """Builds one extension module for each port and set of argument types."""

    derived_variants = ("default",)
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
            lines = [port.origins[line] for line in error.lines if line in port.origins]
            place = lines[0] if lines else program.functions[program.entry]
            raise Unsupported(program.describe(place, str(error))) from error
        if len(port.passed) == len(arguments) and not port.constants:
            return kernel
        return lambda *values: kernel(*[values[position] for position in port.passed], *port.constants)
