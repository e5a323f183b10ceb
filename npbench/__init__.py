"""Which framework runs your NumPy code fastest, is its answer right, and how sure can you be?

Names load on first use: workers import this package and must not pay for pandas.
"""

# Not even `typing` is imported: a Ctrl-C comes to a traceback until the command line has started.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from npbench.api.checking import check
    from npbench.api.comparing import compare, gate
    from npbench.api.diagnosis import doctor
    from npbench.api.function import measure
    from npbench.api.history import history
    from npbench.api.inferring import infer
    from npbench.api.listing import list_benchmarks, list_frameworks
    from npbench.api.merging import merge
    from npbench.api.models import list_models
    from npbench.api.packing import pack
    from npbench.api.plotting import plot
    from npbench.api.reading import list_runs, results
    from npbench.api.replaying import replay
    from npbench.api.reporting import report
    from npbench.api.running import run
    from npbench.api.scaffold import new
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
    "check": "npbench.api.checking",
    "compare": "npbench.api.comparing",
    "doctor": "npbench.api.diagnosis",
    "gate": "npbench.api.comparing",
    "history": "npbench.api.history",
    "infer": "npbench.api.inferring",
    "list_benchmarks": "npbench.api.listing",
    "list_frameworks": "npbench.api.listing",
    "list_models": "npbench.api.models",
    "list_runs": "npbench.api.reading",
    "measure": "npbench.api.function",
    "merge": "npbench.api.merging",
    "new": "npbench.api.scaffold",
    "pack": "npbench.api.packing",
    "plot": "npbench.api.plotting",
    "replay": "npbench.api.replaying",
    "report": "npbench.api.reporting",
    "results": "npbench.api.reading",
    "run": "npbench.api.running",
}
__all__ = [
    "Benchmark",
    "Framework",
    "Unavailable",
    "Unsupported",
    "UsageError",
    "check",
    "compare",
    "doctor",
    "gate",
    "history",
    "infer",
    "list_benchmarks",
    "list_frameworks",
    "list_models",
    "list_runs",
    "measure",
    "merge",
    "new",
    "pack",
    "plot",
    "replay",
    "report",
    "results",
    "run",
]


def __getattr__(name: str) -> "Any":
    import importlib

    if name not in _HOMES:
        raise AttributeError(f"module 'npbench' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
