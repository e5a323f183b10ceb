"""Cython: files that compile themselves, and written ones in its pure Python mode."""

import contextlib
import functools
import importlib.util
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from npbench.errors import Unavailable, UsageError, one_line
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder
from npbench.records import DROP_IN, Kernel, Variant
from npbench.suites.benchmark import Benchmark


class CythonFramework(Framework):
    """Builds one extension module for each port."""

    derived_variants = ("default",)
    distribution = "cython"
    _flags: list[str] | None = None  # those of the port loaded last

    @functools.cached_property
    def _compiler(self) -> list[str]:
        return shlex.split(os.environ.get("CC") or "cc")

    @functools.cached_property
    def _builder(self) -> Builder:
        return Builder(("Cython",), ("CYTHON_", *COMPILER_VARIABLES), programs=tuple(self._compiler))

    @functools.cached_property
    def _building(self) -> ModuleType:
        """With the part that all builds share loaded, which shows that the tools work."""
        from npbench.derive.printers.cython import building

        for name in ("Cython", "scipy"):
            if importlib.util.find_spec(name) is None:
                raise Unavailable(f"{name} is not installed; pip install '.[cython]' in the clone")
        try:
            with self._kept_in("shared", compiled=False):
                building._memoryviews()
        except (RuntimeError, FileNotFoundError) as error:
            cause = f"Cython cannot build with {shlex.join(self._compiler)} ({one_line(error, 120)})"
            raise Unavailable(f"{cause}; on Debian: apt install gcc python3-dev") from error
        return building

    @contextlib.contextmanager
    def _kept_in(self, *key: object, compiled: bool = True) -> Iterator[None]:
        with build_cache.folder("cython", self._builder.key, sys.version, *key, compiled=compiled) as folder:
            os.environ["CYTHON_CACHE_DIR"] = str(folder)
            yield

    def prepare(self) -> None:
        _ = self._building

    def settings(self) -> dict[str, Any]:
        flags = " ".join(self._flags or self._building.FLAGS)
        return super().settings() | {"compiler": shlex.join(self._compiler), "flags": flags}

    def copy_func(self) -> Callable[[Any], Any]:
        return functools.partial(np.array, order="C")

    def fixed_at_load(self) -> tuple[type, ...]:
        return ()

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        return self._function(bench, Path(variant.path), bench.info["func_name"])

    def load_drop_in(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        assert variant.path is not None
        return self._function(bench, Path(variant.path), DROP_IN)

    def _function(self, bench: Benchmark, path: Path, name: str) -> Kernel:
        """Never that of a written file as Python would run it."""
        building, text = self._building, path.read_text(encoding="utf-8-sig")
        with self._kept_in(text, building.FLAGS):
            if "\ndef _compiled(" in text:
                module = bench.module(path)
            else:
                module = building._compiled(text, str(path), ".py")
        self._flags = getattr(module, "FLAGS", None) if str(module.__file__).endswith(".py") else None
        if not hasattr(module, name):
            raise UsageError(f"{path.name}: has no function {name} that Python can call")
        return getattr(module, name)

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.cython.port import port  # Late: a trial only loads the file.
        from npbench.derive.reader.entry import read_benchmark

        return port(functools.partial(read_benchmark, bench, data))
