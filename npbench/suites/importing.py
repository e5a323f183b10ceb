"""Importing a suite's files where they lie, without writing beside them."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE = "npbench.benchmarks"


def mount(kernels: Path) -> None:
    """Make a kernel folder importable as `npbench.benchmarks`, ahead of any mounted before."""
    if PACKAGE not in sys.modules:
        spec = importlib.machinery.ModuleSpec(PACKAGE, None, is_package=True)
        sys.modules[PACKAGE] = vars(sys.modules["npbench"])["benchmarks"] = importlib.util.module_from_spec(
            spec
        )
    package = sys.modules[PACKAGE]
    package.__path__ = [str(kernels), *(path for path in package.__path__ if path != str(kernels))]


def import_file(name: str, path: Path, namespace: dict[str, Any] | None = None) -> ModuleType:
    """Import `path` as the module `name`, once, starting from the names in `namespace`."""
    known = sys.modules.get(name)
    if known is not None and getattr(known, "__file__", None) == str(path):
        return known
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise ImportError(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    vars(module).update(namespace or {})
    sys.modules[name] = module
    try:
        # Not the spec's loader, which would leave a __pycache__ in the suite.
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def package_root(folder: Path) -> Path:
    """The folder from which the package that `folder` is a part of can be imported; itself if it is no package."""
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder
