"""The helpers that NPBench's users import."""

import os
import sqlite3
import statistics
from typing import Any

from npbench.compat.booleans import str2bool
from npbench.measure.timing import Call

__all__ = ["benchmark", "create_connection", "str2bool"]


def create_connection(path: str | os.PathLike[str]) -> sqlite3.Connection:
    return sqlite3.connect(path)


def benchmark(
    stmt: str,
    setup: str = "pass",
    out_text: str = "",
    repeat: int = 1,
    context: dict[str, Any] | None = None,
    output: str | None = None,
    verbose: bool = True,
) -> tuple[Any, list[float]]:
    """Time `stmt` in this process. Returns the last value of the name `output`, and the seconds of each call."""
    call = Call(setup, stmt, context or {})
    seconds = [call.sample() / 1e9 for _ in range(repeat)]
    if verbose and seconds:
        print(f"{out_text}: {statistics.median(seconds) * 1e3:.3f} ms")
    return call.names[output] if output and seconds else None, seconds
