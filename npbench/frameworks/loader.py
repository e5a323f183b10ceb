"""From a descriptor's `class` to an instance, and the variants that it has."""

import contextlib
import dataclasses
import importlib
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from npbench import cache
from npbench.errors import Unavailable, UsageError, one_line, suggestion
from npbench.frameworks.base import RESOLVED, Framework
from npbench.records import BenchmarkSpec, FrameworkSpec
from npbench.suites.benchmark import Benchmark
from npbench.suites.importing import import_file

BUILT_IN = {
    "Framework": "npbench.frameworks.base",
    "CupyFramework": "npbench.frameworks.cupy",
    "CupynumericFramework": "npbench.frameworks.cupynumeric",
    "CythonFramework": "npbench.frameworks.cython",
    "DaceFramework": "npbench.frameworks.dace.framework",
    "DpnpCpuFramework": "npbench.frameworks.dpnp",
    "IreeFramework": "npbench.frameworks.iree",
    "JaxFramework": "npbench.frameworks.jax",
    "NumbaFramework": "npbench.frameworks.numba",
    "OnnxRuntimeFramework": "npbench.frameworks.onnx.framework",
    "PythranFramework": "npbench.frameworks.pythran.framework",
    "TensorflowFramework": "npbench.frameworks.tensorflow",
    "TorchFramework": "npbench.frameworks.torch",
}


def create(spec: FrameworkSpec) -> Framework:
    """An instance of the descriptor's class; the caller still has to `prepare` it."""
    RESOLVED[spec.name] = spec
    location, _, name = spec.info["class"].rpartition(":")
    with _needing_packages(spec.info["class"]):
        module = _module(Path(spec.root), location, name)
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, Framework)):
        classes = [key for key, value in vars(module).items() if isinstance(value, type) and key != name]
        raise UsageError(f'{module.__file__}: has no Framework subclass "{name}"{suggestion(name, classes)}')
    with _needing_packages(spec.info["class"]):
        framework = found(spec.name)
        if not location and name not in BUILT_IN:
            # A class written for NPBench has no `prepare`, and first meets its package in one of these.
            for method in (framework.version, framework.imports, framework.copy_func):
                method()
    return framework


def makes_files(framework: Framework) -> bool:
    """Not if a subclass has its own `derive`, which the `port_text` that it inherits would pass over."""
    owner = next(kind for kind in type(framework).__mro__ if vars(kind).keys() & {"derive", "port_text"})
    return "port_text" in vars(owner)


def variants(framework: Framework, benchmarks: Iterable[BenchmarkSpec]) -> list[list[dict[str, Any]] | str]:
    """Those that a framework has of each benchmark, as JSON values."""
    return [_variants(framework, Benchmark.from_spec(spec)) for spec in benchmarks]


def _variants(framework: Framework, bench: Benchmark) -> list[dict[str, Any]] | str:
    """A benchmark's variants, or why they cannot be listed: that is no reason to give up on the others."""
    try:
        return [dataclasses.asdict(variant) for variant in framework.variants(bench)]
    except Exception as error:
        return f"listing the ports failed: {one_line(error)}"


def checkout_module(folder: Path, name: str) -> ModuleType | None:
    """The file that defines a class in a checkout's `npbench/infrastructure`, loaded where it lies."""
    for path in sorted(folder.glob("[!_.]*.py")):
        if re.search(rb"^class\s+" + re.escape(name.encode()) + rb"\b", path.read_bytes(), re.MULTILINE):
            package = importlib.import_module("npbench.infrastructure")
            if str(folder) not in package.__path__:
                package.__path__.append(str(folder))  # for its siblings; our own modules come first
            return import_file(f"npbench.infrastructure.{path.stem}", path)
    return None


@contextlib.contextmanager
def _needing_packages(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:  # importlib.metadata's PackageNotFoundError is one.
        if error.name == "pkg_resources":
            raise Unavailable(
                f"{name} imports pkg_resources, which current setuptools lacks; "
                "use importlib.metadata there, or pip install 'setuptools<81'"
            ) from error
        raise Unavailable(
            f"{name} needs the module {error.name}; install the package that provides it"
        ) from error
    except Exception as error:
        if type(error).__name__ != "DistributionNotFound":  # pkg_resources's, where that still exists
            raise
        raise Unavailable(f"{name}: {error}; install it") from error


def _module(root: Path, location: str, name: str) -> ModuleType:
    if location.endswith(".py"):
        path = root / location
        if not (path.parent / "npbench").is_dir():  # A checkout's package must never be importable.
            sys.path.append(str(path.parent))  # for its neighbours
        return import_file(f"npbench_class_{cache.digest(str(path))}", path)
    if location or name in BUILT_IN:
        return importlib.import_module(location or BUILT_IN[name])
    if module := checkout_module(root / "npbench" / "infrastructure", name):
        return module
    hint = suggestion(name, BUILT_IN, 'name your own as "file.py:Name" or "package.module:Name"')
    raise UsageError(f'unknown class "{name}"{hint}')
