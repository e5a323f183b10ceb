"""NPBench's import names. They load on first use, so that a worker can import `Framework` from here cheaply."""

import importlib
from typing import Any

from npbench.frameworks.loader import BUILT_IN

_HOMES = {
    **BUILT_IN,
    "Benchmark": "npbench.catalog.benchmark",
    **dict.fromkeys(("generate_framework", "LineCount", "Test"), "npbench.infrastructure.drivers"),
    **dict.fromkeys(("benchmark", "create_connection", "str2bool"), "npbench.infrastructure.utilities"),
}
__all__ = [*_HOMES, "utilities"]


def __getattr__(name: str) -> Any:
    if name == "utilities":
        return importlib.import_module(f"{__name__}.utilities")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
