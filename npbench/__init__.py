"""Which framework runs your NumPy code fastest, is its answer right, and how sure can you be?

Names load on first use: workers import this package and must not pay for pandas.
"""

import sys

# Not even `typing` is imported: a Ctrl-C comes to a traceback until the command line has started.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from npbench.api import (
        check,
        compare,
        doctor,
        gate,
        history,
        import_results,
        infer,
        list_benchmarks,
        list_frameworks,
        list_models,
        list_runs,
        measure,
        merge,
        new,
        pack,
        plot,
        port,
        push,
        replay,
        report,
        results,
        run,
        serve,
    )
    from npbench.errors import Unavailable, Unsupported, UsageError
    from npbench.frameworks.base import Framework
    from npbench.suites.benchmark import Benchmark
else:
    ModuleType = type(sys)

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
    "import_results",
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
    "port",
    "push",
    "replay",
    "report",
    "results",
    "run",
    "serve",
]

# The others are functions of `npbench.api`.
_CLASSES = {
    "Benchmark": "npbench.suites.benchmark",
    "Framework": "npbench.frameworks.base",
    **dict.fromkeys(("Unavailable", "Unsupported", "UsageError"), "npbench.errors"),
}


class _Package(ModuleType):
    def __setattr__(self, name: str, value: "Any") -> None:
        """Importing a folder such as `npbench.report` must not hide the function of that name."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package


def __getattr__(name: str) -> "Any":
    import importlib

    if name == "__version__":
        return importlib.import_module("npbench.version").VERSION
    if name not in __all__:
        raise AttributeError(f"module 'npbench' has no attribute {name!r}")
    return getattr(importlib.import_module(_CLASSES.get(name, "npbench.api")), name)


def load_ipython_extension(shell: "Any") -> None:
    """What `%load_ext npbench` calls."""
    from npbench import notebook

    notebook.load(shell)


def __dir__() -> list[str]:
    return __all__
