"""NPBench's import names. They load on first use, so that a worker can import `Framework` from here cheaply."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any

from npbench.frameworks.loader import BUILT_IN, checkout_module

_HOMES = {
    **BUILT_IN,
    "Benchmark": "npbench.suites.benchmark",
    **dict.fromkeys(("generate_framework", "LineCount", "Test"), "npbench.infrastructure.drivers"),
    **dict.fromkeys(("benchmark", "create_connection", "str2bool"), "npbench.infrastructure.utilities"),
}
__all__ = [*_HOMES, "utilities"]

# NPBench has a module for each class. `from .numba_framework import NumbaFramework` must give ours, not a checkout's.
for _class in filter(lambda name: name[0].isupper(), _HOMES):
    sys.modules[f"{__name__}.{re.sub('(?<=.)(?=[A-Z])', '_', _class).lower()}"] = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    if name == "utilities":
        return importlib.import_module(f"{__name__}.utilities")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    # A checkout's own `__init__.py`, which never runs, would export the classes that were added to it.
    for folder in [*__path__[1:], "npbench/infrastructure"]:
        if module := checkout_module(Path(folder).absolute(), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
