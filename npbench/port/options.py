"""The options of `port`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from npbench.arguments import PathLike
from npbench.measure.options import (
    WorkerOptions,
    dtype_option,
    fuzz_option,
    parameters_option,
    seed_option,
    tolerance_option,
)
from npbench.options import DatabaseOption, option, required


@dataclass(frozen=True)
class _Target:
    target: PathLike = required("FILE.py[:FUNCTION]|BENCHMARK", "your own function, or a benchmark")
    framework: str | None = option(None, "-f --framework", "(default: the last run's winner)", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class PortOptions(WorkerOptions, DatabaseOption, _Target):
    variant: str | None = option(
        None, "--variant", "(default: the last run's fastest, else the first that is valid)", metavar="NAME"
    )
    origin: Literal["written", "derived"] | None = option(
        None, "--origin", "which kind of a benchmark's ports to choose from", choices=("written", "derived")
    )
    output: PathLike | None = option(
        None, "-o --output", "- is standard output (default: NAME_POSTFIX.py)", metavar="FILE|-"
    )
    force: bool = option(False, "--force", "replace the file if it exists")
    preset: str | None = option(
        None, "-p --preset", "the size to derive and check at (default: the last run's, else S)"
    )
    parameters: Mapping[str, Any] | None = parameters_option("change a parameter")
    dtype: Literal["native", "float32"] | None = dtype_option("the last run's, else native")
    rtol: float | None = tolerance_option("--rtol", "relative")
    atol: float | None = tolerance_option("--atol", "absolute")
    fuzz: int = fuzz_option(10)
    seed: int = seed_option()
