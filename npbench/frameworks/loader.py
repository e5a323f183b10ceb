"""From a descriptor's `class` to an instance."""

import importlib
import re
import sys
from pathlib import Path
from types import ModuleType

from npbench import cache
from npbench.catalog.modules import import_file
from npbench.errors import Unavailable, UsageError, suggestion
from npbench.frameworks.base import RESOLVED, Framework
from npbench.records import FrameworkSpec

BUILT_IN = {
    "Framework": "npbench.frameworks.base",
    "CupyFramework": "npbench.frameworks.cupy",
    "DaceFramework": "npbench.frameworks.dace.framework",
    "JaxFramework": "npbench.frameworks.jax.framework",
    "NumbaFramework": "npbench.frameworks.numba.framework",
    "OnnxRuntimeFramework": "npbench.frameworks.onnx.framework",
    "PythranFramework": "npbench.frameworks.pythran.framework",
    "TorchFramework": "npbench.frameworks.torch.framework",
}


def create(spec: FrameworkSpec) -> Framework:
    """An instance of the descriptor's class; the caller still has to `prepare` it."""
    RESOLVED[spec.name] = spec
    location, _, name = spec.info["class"].rpartition(":")
    try:
        module = _module(Path(spec.root), location, name)
    except ModuleNotFoundError as error:
        if error.name == "pkg_resources":
            raise Unavailable(
                f"{spec.info['class']} imports pkg_resources, which current setuptools lacks; "
                "use importlib.metadata there, or pip install 'setuptools<81'"
            ) from error
        raise Unavailable(
            f"{spec.info['class']} needs the module {error.name}; install the package that provides it"
        ) from error
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, Framework)):
        classes = [key for key, value in vars(module).items() if isinstance(value, type) and key != name]
        raise UsageError(f'{module.__file__}: has no Framework subclass "{name}"{suggestion(name, classes)}')
    return found(spec.name)


def _module(root: Path, location: str, name: str) -> ModuleType:
    if location.endswith(".py"):
        path = root / location
        if not (path.parent / "npbench").is_dir():  # A checkout's package must never be importable.
            sys.path.append(str(path.parent))  # for its neighbours
        return import_file(f"npbench_class_{cache.digest(str(path))}", path)
    if location or name in BUILT_IN:
        return importlib.import_module(location or BUILT_IN[name])
    # An NPBench checkout keeps its classes here. They find files relative to themselves: load in place.
    folder = root / "npbench" / "infrastructure"
    for path in sorted(folder.glob("[!_]*.py")):
        if re.search(rb"^class\s+" + re.escape(name.encode()) + rb"\b", path.read_bytes(), re.MULTILINE):
            package = importlib.import_module("npbench.infrastructure")
            package.__path__.append(str(folder))  # for its siblings; our own modules come first
            return import_file(f"npbench.infrastructure.{path.stem}", path)
    hint = suggestion(name, BUILT_IN, 'name your own as "file.py:Name" or "package.module:Name"')
    raise UsageError(f'unknown class "{name}"{hint}')
