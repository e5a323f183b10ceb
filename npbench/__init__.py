"""Which framework runs your NumPy code fastest, is its answer right, and how sure can you be?

Names load on first use: workers import this package and must not pay for pandas.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from npbench.catalog.benchmark import Benchmark
    from npbench.errors import Unavailable, Unsupported, UsageError
    from npbench.frameworks.base import Framework

__version__ = "0.1.0"

_HOMES = {
    "Benchmark": "npbench.catalog.benchmark",
    "Framework": "npbench.frameworks.base",
    "Unavailable": "npbench.errors",
    "Unsupported": "npbench.errors",
    "UsageError": "npbench.errors",
}
__all__ = ["Benchmark", "Framework", "Unavailable", "Unsupported", "UsageError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'npbench' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
