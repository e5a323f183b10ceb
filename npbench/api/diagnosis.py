"""Which frameworks work on this machine, and how to get the others."""

import platform
import shutil

import pandas as pd

from npbench import cache, machine
from npbench.api.arguments import Names, Paths, texts
from npbench.catalog.suites import Catalog
from npbench.reports import frames
from npbench.runner import options
from npbench.runner.columns import probe_all
from npbench.runner.launch import Launcher
from npbench.runner.plan import blank_job


def doctor(frameworks: Names | None = None, *, suites: Paths | None = None) -> pd.DataFrame:
    """Load each framework in a process of its own. `attrs["machine"]` describes the hardware and the tools."""
    selection = Catalog(texts(suites)).frameworks(texts(frameworks))
    with Launcher() as launcher:
        columns = probe_all(launcher, blank_job(options.limits(compile_timeout=120)), selection.specs)
    found = [
        {
            "framework": column.framework.name,
            "status": column.probe.status,
            "version": column.version if column.probe.status == "ok" else "",
            "reason": column.probe.reason or column.probe.settings.get("warning") or "",
            "settings": column.probe.settings,
        }
        for column in columns
    ]
    pools = [
        pool
        for column in columns
        if column.framework.name == "numpy"
        for pool in column.probe.settings.get("pools", ())
    ]
    described = machine.describe() | {
        "python": platform.python_version(),
        "blas": [f"{pool['internal_api']} {pool['version']}" for pool in pools if pool["user_api"] == "blas"],
        "compilers": [name for name in ("g++", "clang++", "nvcc") if shutil.which(name)],
        "cache": str(cache.root()),
    }
    table = frames.frame(found, ("framework", "status", "version", "reason", "settings"))
    table.attrs = {"machine": described, "problems": selection.problems}
    return table
