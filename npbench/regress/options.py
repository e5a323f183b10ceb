"""The options of `compare`, `gate` and `history`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npbench.arguments import Names, PathLike
from npbench.errors import UsageError
from npbench.measure import protocols
from npbench.measure.options import SamplingOptions
from npbench.models.options import ScenarioOption, backends_option
from npbench.options import NAMES, DatabaseOption, NameOptions, option, required, threshold_option
from npbench.records import RunSettings
from npbench.results.options import FilterOptions
from npbench.results.stats.paired import LEAST_PAIRS


@dataclass(frozen=True, kw_only=True)
class _AcceptOption:
    accept: Names | None = option(
        None,
        "--accept",
        "a BENCHMARK[/FRAMEWORK[/VARIANT]] that was removed or changed on purpose; globs work",
        **NAMES,
    )


@dataclass(frozen=True)
class _StoredSides:
    base: PathLike = required("BASE", "a run's id, a label, `last`, a database file, or a server's URL[#RUN]")
    new: PathLike = required("NEW", "likewise, but no server")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(_AcceptOption, DatabaseOption, NameOptions, _StoredSides):
    threshold: float = threshold_option(10.0)


@dataclass(frozen=True)
class _LiveSides:
    base: PathLike = required("BASE", "a folder, a git revision (REV or FOLDER@REV), or a Python interpreter")
    new: PathLike = required("NEW", "likewise")


@dataclass(frozen=True, kw_only=True)
class GateOptions(ScenarioOption, _AcceptOption, SamplingOptions, _LiveSides):
    threshold: float = threshold_option(5.0)
    models: Names | None = option(None, "--model", "models, in place of benchmarks", **NAMES)
    backends: Names | None = backends_option()
    settings: Mapping[str, Any] | None = None  # further options of `infer`
    db: PathLike | None = None  # Without one, nothing is stored.

    def run_settings(self) -> RunSettings:
        if self.trials is not None and self.trials < LEAST_PAIRS:
            raise UsageError(f"a gate takes at least {LEAST_PAIRS} pairs, not {self.trials}")
        named = protocols.protocol(self.protocol, None, None).trials
        protocol = protocols.protocol(self.protocol, self.repeat, self.trials or max(named, LEAST_PAIRS))
        return super().run_settings().but(protocol=protocol)


@dataclass(frozen=True, kw_only=True)
class HistoryOptions(FilterOptions):
    threshold: float = threshold_option(5.0, "the smallest step")
