"""What a user may ask of LoadGen, by flag or in its configuration files, checked before anything starts."""

import dataclasses
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from npbench.errors import UsageError, suggestion

SCENARIOS = ("SingleStream", "MultiStream", "Server", "Offline")
MAX_BYTES = 2**20

_COUNTS = ("max_batchsize", "count", "samples_per_query")
_AMOUNTS = ("qps", "time", "max_latency")
_ONLY_IN = {
    "qps": ("Server", "Offline"),
    "max_latency": ("Server",),
    "samples_per_query": ("MultiStream",),
}
# The keys of a configuration file that stand for a flag, and how many of their units make one of the flag's.
_CONF_FLAGS = {
    "target_qps": ("qps", 1),
    "min_duration": ("time", 1000),
    "target_latency": ("max_latency", 1000),
    "samples_per_query": ("samples_per_query", 1),
}
_UNSET_QPS = 1  # What MLPerf's files come with, for each submitter to replace.
_CONF_LINE = re.compile(r"(?P<key>\S+\.[^\s.]+\.\w+)\s*=\s*(?P<value>\d+(\.\d*)?([eE][-+]?\d{1,2})?)")


@dataclass(frozen=True)
class Settings:
    """One test. What is None is left to the manifest, to a default or to calibration."""

    scenario: str = "SingleStream"
    accuracy: bool = False
    find_peak_performance: bool = False
    max_batchsize: int | None = None
    count: int | None = None
    time: float | None = None
    qps: float | None = None
    max_latency: float | None = None
    samples_per_query: int | None = None
    gpu_id: int = 0
    conf: dict[str, float] = field(default_factory=dict)  # the other keys of the configuration files

    def __post_init__(self) -> None:
        for name in (*_COUNTS, *_AMOUNTS):
            value, whole = getattr(self, name), name in _COUNTS
            if value is not None and not (
                isinstance(value, int if whole else int | float) and 0 < value < 1e9
            ):
                kind = "whole number" if whole else "number"
                raise UsageError(f"--{name} must be a positive {kind} under a billion, not {value!r}")
        if not isinstance(self.gpu_id, int) or self.gpu_id < 0:
            raise UsageError(f"--gpu_id must be a device's number, from 0, not {self.gpu_id!r}")
        if self.find_peak_performance and (self.accuracy or self.scenario != "Server"):
            raise UsageError("--find_peak_performance needs --scenario Server, and no --accuracy")

    def configured(self, conf: dict[str, float]) -> Self:
        """With a configuration's values where no flag gave any, and without what this test would ignore."""
        values, conf = dataclasses.asdict(self), dict(conf)
        if conf.get("target_qps") == _UNSET_QPS:
            del conf["target_qps"]
        if self.time and 1000 * self.time < conf.get("min_duration", 0):
            conf.pop("min_query_count", None)  # The count of a ten-minute test would outlast a short one.
        for key, (name, units) in _CONF_FLAGS.items():
            if values[name] is None and conf.get(key):
                values[name] = int(conf[key]) if name in _COUNTS else conf[key] / units
        values["conf"] = {key: value for key, value in conf.items() if key not in _CONF_FLAGS}
        values |= {name: None for name, scenarios in _ONLY_IN.items() if self.scenario not in scenarios}
        if self.accuracy:
            values |= dict.fromkeys(_AMOUNTS) | {"conf": {}}
        values |= {name: float(values[name]) for name in _AMOUNTS if values[name]}  # 2 and 2.0 are one cell.
        return type(self)(**values)

    def parameters(self) -> dict[str, Any]:
        """A cell's: the scenario, and whatever is not the default."""
        defaults = dataclasses.asdict(Settings(self.scenario)) | {"scenario": None}
        return {name: value for name, value in dataclasses.asdict(self).items() if value != defaults[name]}


def scenario_names(texts: Iterable[str]) -> list[str]:
    known = {name.lower(): [name] for name in SCENARIOS} | {"all": list(SCENARIOS)}
    names = []
    for text in (part.strip() for listed in texts for part in listed.split(",")):
        if text.lower() not in known:
            hint = suggestion(text, SCENARIOS, f"choose from {', '.join(SCENARIOS)}")
            raise UsageError(f'unknown scenario "{text}"{hint}')
        names += known[text.lower()]
    return list(dict.fromkeys(names))


def read_conf(path: str, model: str, scenario: str) -> dict[str, float]:
    """The values that a file like mlperf.conf has for one test. LoadGen would only log what is wrong with it."""
    lines = {}
    for number, line in enumerate(read_text(Path(path)).splitlines(), 1):
        if line := line.partition("#")[0].strip():
            match = _CONF_LINE.fullmatch(line)
            if match is None or not math.isfinite(float(match["value"])):
                raise UsageError(f"{path}: line {number} should be like `*.Server.target_qps = 100`")
            lines[match["key"]] = int(text) if (text := match["value"]).isdecimal() else float(text)
    prefixes = ("*.*", f"{model}.*", f"*.{scenario}", f"{model}.{scenario}")  # The later wins, as in LoadGen.
    return {
        key.rpartition(".")[2]: value
        for prefix in prefixes
        for key, value in lines.items()
        if key.rpartition(".")[0] == prefix
    }


def read_text(path: Path) -> str:
    """A manifest's or a configuration's."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UsageError(f"{path}: is larger than the 1 MiB that a manifest or configuration may be")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
