"""The Pythran framework: written files as they are, and derived ones with their own flags."""

import ast
import functools
import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from npbench.derive.normal_form import source
from npbench.derive.normal_form.program import Program
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks.base import Framework
from npbench.frameworks.pythran.toolchain import INSTALL, BuildError, Toolchain
from npbench.records import DROP_IN, Kernel, Variant
from npbench.suites.benchmark import Benchmark

# In a derived file: what ends the part for Pythran, and the function that compiles that part.
_END, _BUILDER = "\n# Pythran compiles", "_compiled"


class PythranFramework(Framework):
    """Builds one extension module for each port and set of argument types."""

    derived_variants = ("default",)
    has_decorator = True
    distribution = "pythran"
    _openmp = False
    _flags: str | None = None  # where the file has its own

    @functools.cached_property
    def toolchain(self) -> Toolchain:
        return Toolchain()

    def prepare(self) -> None:
        # Importing Pythran takes most of a second, and a trial that finds its build has no use for it.
        if importlib.util.find_spec("pythran") is None:
            raise Unavailable(f"pythran is not installed; {INSTALL}")
        _ = self.toolchain

    def settings(self) -> dict[str, Any]:
        own = {"openmp": self._openmp} | ({"flags": self._flags} if self._flags else {})
        return super().settings() | self.toolchain.settings() | own

    def copy_func(self) -> Callable[[Any], Any]:
        # Pythran takes Fortran order in two dimensions only, and compiles the kernel again for each order.
        return functools.partial(np.array, order="C")

    def fixed_at_load(self) -> tuple[type, ...]:
        return ()

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        return self._function(Path(variant.path), bench.info["func_name"])

    def load_drop_in(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        assert variant.path is not None
        return self._function(Path(variant.path), DROP_IN)

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.pythran import port  # Late: a trial only loads the file.
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data))

    def _function(self, path: Path, name: str) -> Kernel:
        text = path.read_text(encoding="utf-8-sig")
        compiled, ends, _ = text.partition(_END)
        self._flags = None
        self._openmp = re.search(r"^\s*(#\s*|['\"])omp ", compiled, re.MULTILINE) is not None
        try:
            if ends:
                names = self._run_file(text, compiled, path)
            else:
                names = vars(self.toolchain.build_written(text, path, self._openmp))
        except BuildError as error:
            place = f"{path.name}:{error.lines[0]}" if error.lines else path.name
            raise BuildError(f"{place}: {error}") from error
        if name not in names:
            raise BuildError(f"{path.name}: {name} is not exported; add `#pythran export {name}(…)`")
        return names[name]

    def _run_file(self, text: str, compiled: str, path: Path) -> dict[str, Any]:
        """The names in a file that compiles itself. Our toolchain does that for it, to keep the build in the cache."""
        names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}

        def build() -> ModuleType:
            self._flags = " ".join(names["FLAGS"])
            self._openmp &= "-fopenmp" in names["FLAGS"]
            return self.toolchain.build_tuned(compiled, names["FLAGS"], names["PASSES"])

        tree = ast.parse(text, str(path))
        tree.body = [
            one for one in tree.body if not (isinstance(one, ast.FunctionDef) and one.name == _BUILDER)
        ]
        names[_BUILDER] = build
        exec(compile(tree, str(path), "exec", dont_inherit=True), names)
        return names

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        program = source.read(bench.reference())
        arguments = [data[name] for name in bench.info["input_args"]]
        if odd := [
            one for one in arguments if not isinstance(one, np.ndarray | np.generic | int | float | complex)
        ]:
            raise Unsupported(
                f"an argument is a {type(odd[0]).__name__}, whose export line must be written by hand"
            )
        header = [f"#pythran export {program.entry}({', '.join(map(_export_type, arguments))})"]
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


def _export_type(value: Any) -> str:
    from npbench.derive.printers.pythran import export_type

    if not np.ndim(value) and isinstance(value, np.ndarray):
        raise Unsupported("Pythran cannot take an array without axes")
    return export_type(np.asarray(value).dtype, np.ndim(value), type(value) in (bool, int, float, complex))


def _refusal(program: Program, origins: dict[int, int], error: BuildError) -> Unsupported:
    """At the user's line behind the one that the compiler blames."""
    lines = [origins[line] for line in error.lines if line in origins]
    return program.refusal(lines[0] if lines else program.functions[program.entry], str(error))
