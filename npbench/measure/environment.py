"""The hardware and software in which this process measures."""

import platform
from collections.abc import Sequence
from typing import Any

from npbench import machine, redaction
from npbench.measure.columns import Column
from npbench.measure.worker import packages
from npbench.records import BASELINE
from npbench.version import VERSION


def describe(columns: Sequence[Column], machine_name: str | None = None) -> dict[str, Any]:
    """The values that a run's row, or a host's, has of it."""
    hardware = machine.describe(machine_name)
    pools = columns[0].probe.settings.get("pools", ())
    software = {
        "npbench": VERSION,
        "host": platform.node(),
        **packages.describe(),
        "variables": redaction.speed_variables(machine.environ()),
        "blas": [pool for pool in pools if pool["user_api"] == "blas"],
        "frameworks": {column.framework.name: column.version for column in columns},
        "interpreters": {
            column.framework.name: column.probe.details["interpreter"]
            for column in columns
            if "interpreter" in column.probe.details
        },
    }
    return {
        "machine": hardware["name"],
        "numpy": numpy_version(columns),
        "hardware": hardware,
        "environment": software,
    }


def numpy_version(columns: Sequence[Column]) -> str:
    return next((column.version for column in columns if column.framework.name == BASELINE), "")
