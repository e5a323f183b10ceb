"""From Pythran source to an imported extension module, through the cache."""

import functools
import importlib.machinery
import importlib.util
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from npbench import cache, files
from npbench.errors import Unavailable, one_line
from npbench.frameworks import build_cache
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder
from npbench.frameworks.packages import require
from npbench.suites import source_texts

INSTALL = "pip install '.[pythran]' in the clone"
_INSTALL_BLAS = "on Debian: apt install libopenblas-dev"

_OPTIMISATION = ("-O2", "-ftree-vectorize", "-march=native", "-fno-math-errno", "-DUSE_XSIMD", "-DNDEBUG")
_OURS = (*_OPTIMISATION, "-fwrapv")  # NumPy's integers wrap around.
# What Pythran and Python's build tools pass for any module.
_FLAGS = (
    "-std=c++17",
    "-fPIC",
    "-fvisibility=hidden",
    "-w",
    "-fno-math-errno",
    "-DNDEBUG",
    "-DENABLE_PYTHON_MODULE",
)
# What nearly every derived port includes.
_COMMON_HEADERS = (
    "builtins/getattr builtins/range builtins/tuple numpy/empty numpy/float64 numpy/int64 numpy/square "
    "numpy/zeros operator_/add operator_/div operator_/iadd operator_/mul operator_/sub types/float64 "
    "types/ndarray"
).split()


class BuildError(Exception):
    """Pythran or the C++ compiler rejected the source. `lines` are those that it blames, innermost first."""

    def __init__(self, message: str, lines: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.lines = lines


class Toolchain:
    """The C++ compiler and BLAS of this machine. Raises `Unavailable` if it cannot build extensions."""

    def __init__(self) -> None:
        chosen = os.environ.get("CXX")
        candidates = [shlex.split(chosen)] if chosen else [["g++"], ["clang++"], ["c++"]]
        self.compiler = next((command for command in candidates if shutil.which(command[0])), [])
        if not self.compiler:
            cause = f"CXX names {chosen}, which is not found" if chosen else "no C++ compiler found"
            raise Unavailable(f"{cause}; install one (on Debian: apt install g++) or set CXX")
        self.python_headers = Path(sysconfig.get_path("include"))
        if not (self.python_headers / "Python.h").is_file():
            raise Unavailable("Python's C headers are missing; on Debian: apt install python3-dev")
        answer = self._run("--version")
        if answer.returncode or not answer.stdout:
            raise Unavailable(f"{shlex.join(self.compiler)} does not run; set CXX to a C++ compiler")
        self.identity = answer.stdout.splitlines()[0]
        self.blas = next(filter(self._links_blas, ("openblas", "blas")), None)
        home = os.environ.get("XDG_CONFIG_HOME") or "~"
        self.builder = Builder(
            ("pythran", "gast", "beniget"),
            COMPILER_VARIABLES,
            (os.environ.get("PYTHRANRC", f"{home}/.pythranrc"),),
            tuple(self.compiler),
        )

    @functools.cached_property
    def key(self) -> object:
        return self.builder.key, self.identity, self.blas, Path(__file__).read_bytes()

    def settings(self) -> dict[str, Any]:
        settings = {"compiler": self.identity, "flags": " ".join(_OPTIMISATION), "blas": self.blas or "none"}
        if self.blas == "blas":
            settings["warning"] = f"matrix products may be using the slow reference BLAS; {_INSTALL_BLAS}"
        return {**settings, "fastmath": False}

    def build_written(self, text: str, path: Path, openmp: bool) -> ModuleType:
        """Compile a file as Pythran's own command would, which looks for every import from the file's folder."""
        sources = source_texts.texts([path], path.parent, anchor=path)
        return self._build(
            text, sources, lambda: [*_OURS, *["-fopenmp"] * openmp], module_dir=str(path.parent)
        )

    def build_unedited(self, text: str) -> ModuleType:
        """With Pythran's own optimisations."""
        return self._build(text, "unedited", lambda: self._precompiled(_OURS))

    def build_tuned(self, text: str, flags: Sequence[str], passes: list[str]) -> ModuleType:
        """With the flags and passes that a file asks for."""
        return self._build(text, (flags, passes), lambda: self._precompiled(flags), optimizations=passes)

    def _build(self, text: str, key: object, flags: Callable[[], list[str]], **options: Any) -> ModuleType:
        name = f"npbench_pythran_{cache.digest(self.key, text, key)}"
        with build_cache.folder("pythran", name) as folder:
            library = folder / f"{name}{importlib.machinery.EXTENSION_SUFFIXES[0]}"
            if not library.is_file():
                self._link(_generate(name, text, options), flags, library)
                library.with_name("source.py").write_text(text, encoding="utf-8")
        spec = importlib.util.spec_from_file_location(name, library)
        assert spec is not None
        return importlib.util.module_from_spec(spec)

    def _link(self, code: str, flags: Callable[[], list[str]], library: Path) -> None:
        if self.blas is None and re.search(r"numpy/(dot|inner|convolve|correlate)\.|/matmul\.", code):
            raise Unavailable(f"Pythran needs a BLAS with cblas.h for this kernel; {_INSTALL_BLAS}")
        with (
            tempfile.TemporaryDirectory(dir=library.parent.parent) as scratch,
            files.replacing(library) as draft,
        ):
            source = Path(scratch, "module.cpp")
            source.write_text(code, encoding="utf-8")
            link = [f"-l{self.blas}"] if self.blas else []
            link += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-s"]
            self._compile(code, *flags(), "-shared", str(source), "-o", str(draft), *link)

    def _precompiled(self, flags: Sequence[str]) -> list[str]:
        """`flags`, and those that spare each build the parsing of Pythran's core headers."""
        with build_cache.folder("pythran", self.key, flags, compiled=False) as folder:
            header = folder / "common.hpp"
            compiled = header.with_suffix(".hpp.pch" if "clang" in self.identity else ".hpp.gch")
            if not compiled.is_file():
                names = ["core", "python/core", "types/bool", "types/int"]
                names += [f"include/{name}" for name in _COMMON_HEADERS] + _COMMON_HEADERS
                header.write_text("".join(f"#include <pythonic/{name}.hpp>\n" for name in names))
                try:
                    with files.replacing(compiled) as draft:
                        self._compile("", *flags, "-x", "c++-header", str(header), "-o", str(draft))
                except BuildError as error:
                    raise Unavailable(f"{self.identity} cannot build Pythran's headers: {error}") from error
        return [*flags, "-include", str(header)]

    @functools.cached_property
    def _includes(self) -> list[str]:
        folders = [require("pythran", INSTALL).get_include(), np.get_include(), self.python_headers]
        return [f"-I{folder}" for folder in folders]

    def _compile(self, code: str, *arguments: str) -> None:
        blas = "-DPYTHRAN_BLAS_BLAS" if self.blas else "-DPYTHRAN_BLAS_NONE"
        stop = "-ferror-limit=1" if "clang" in self.identity else "-fmax-errors=1"
        answer = self._run(*_FLAGS, blas, stop, *self._includes, *arguments)
        if answer.returncode:
            print(answer.stderr[-4000:], file=sys.stderr)
            cause = re.search(r"error: (.*)", answer.stderr)
            text = cause[1] if cause else f"the compiler exited with status {answer.returncode}"
            text = re.sub(r"\{anonymous\}::|pythonic::|types::", "", text)
            raise BuildError(f"Pythran's C++ does not compile: {text[:120]}", _blamed(code, answer.stderr))

    def _links_blas(self, library: str) -> bool:
        probe = "#include <cblas.h>\nint main() { return cblas_ddot(0, 0, 1, 0, 1); }\n"
        with tempfile.TemporaryDirectory() as scratch:
            return not self._run("-x", "c", "-", f"-l{library}", "-o", f"{scratch}/a", text=probe).returncode

    def _run(self, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
        command, environment = [*self.compiler, *arguments], os.environ | {"LC_ALL": "C"}
        return subprocess.run(command, input=text, capture_output=True, errors="replace", env=environment)


def _blamed(code: str, errors: str) -> list[int]:
    """The lines of Python behind the statements of `code` that the compiler's errors pass through."""
    lines = code.splitlines()
    places = [int(number) for number in re.findall(r"module\.cpp:(\d+):", errors)]
    marks = [re.search(r"pythran_trace_lineno\((\d+)\)", "".join(lines[at - 2 : at])) for at in places]
    return [int(mark[1]) for mark in marks if mark]


def _generate(name: str, text: str, options: dict[str, Any]) -> str:
    """The C++ for a module, with marks that lead from its statements back to the lines of `text`."""
    logging.getLogger("pythran").setLevel(logging.ERROR)
    pythran = require("pythran", INSTALL)
    pythran.config.cfg["backend"].update(annotate="true", annotation_kind="lineno")
    try:
        module, _ = pythran.generate_cxx(name, text, pythran.spec.spec_parser(text), **options)
    except SyntaxError as error:
        raise BuildError(
            f"Pythran refuses it: {error.msg}", [error.lineno] if error.lineno else []
        ) from error
    except Exception as error:
        raise BuildError(f"Pythran fails on it: {one_line(error)}") from error
    return str(module)
