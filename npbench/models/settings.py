"""What a user may ask of LoadGen, by flag or in its configuration files, checked before anything starts."""

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from npbench.errors import UsageError, suggestion
from npbench.models import loadgen_keys

SCENARIOS = ("SingleStream", "MultiStream", "Server", "Offline")
MAX_BYTES = 2**20

_COUNTS = ("max_batchsize", "count", "samples_per_query")
_AMOUNTS = ("qps", "time", "max_latency")
_ONLY_IN = {
    "qps": ("Server", "Offline"),
    "max_latency": ("Server",),
    "samples_per_query": ("MultiStream",),
}
# What MLPerf's files come with, for each submitter to replace.
_PLACEHOLDER = re.compile(r"\*\.\w+\.target_qps\s*=\s*1\.0")
_CONF_LINE = re.compile(
    r"(?P<model>\S+)\.(?P<scenario>[^\s.]+)\.(?P<key>\w+)\s*=\s*(?P<value>\d{1,30}(\.\d*)?([eE][-+]?\d{1,2})?)"
)
_MAX_LINE = 1000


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
        if problem := loadgen_keys.impossible(
            conf, self.scenario, self.accuracy or self.find_peak_performance
        ):
            raise UsageError(f"LoadGen's configuration sets {problem}")
        values = dataclasses.asdict(self)
        conf = {key: value for key, value in conf.items() if key not in loadgen_keys.WITHOUT_EFFECT}
        if self.time and 1000 * self.time < conf.get("min_duration", 0):
            conf.pop("min_query_count", None)  # The count of a ten-minute test would outlast a short one.
        if conf.get("min_duration") == 0:
            conf["min_duration"] = 1  # The count of queries alone ends the test.
        for key, (name, units) in loadgen_keys.FLAGS.items():
            if (value := conf.pop(key, None)) and values[name] is None:
                values[name] = int(value) if name in _COUNTS else value / units
        values["conf"] = conf
        values |= {name: None for name, scenarios in _ONLY_IN.items() if self.scenario not in scenarios}
        if self.accuracy:
            values |= dict.fromkeys(_AMOUNTS) | {
                "count": self.count or int(conf.get(loadgen_keys.SCORED, 0)) or None,
                "conf": {key: value for key, value in conf.items() if key == loadgen_keys.LOADED and value},
            }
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
            raise UsageError(f'unknown scenario "{text}"{_scenario_hint(text)}')
        names += known[text.lower()]
    return list(dict.fromkeys(names))


def read_conf(path: str, model: str, scenario: str) -> dict[str, float]:
    """The values that a file like mlperf.conf has for one test. LoadGen would only log what is wrong with it."""
    # The later wins, as in LoadGen.
    found: dict[tuple[str, str], dict[str, float]] = {
        scope: {} for scope in (("*", "*"), (model, "*"), ("*", scenario), (model, scenario))
    }
    for number, text in enumerate(read_text(Path(path)).splitlines(), 1):
        line = text.partition("#")[0].strip()
        if not line or _PLACEHOLDER.fullmatch(line):
            continue
        if len(line) > _MAX_LINE or not (match := _CONF_LINE.fullmatch(line)):
            raise UsageError(f"{path}: line {number} should be like `*.Server.target_qps = 100`")
        if match["model"] not in ("*", model):
            continue
        value = int(match["value"]) if match["value"].isdecimal() else float(match["value"])
        problem = loadgen_keys.bad_line(match["key"], value)
        if match["scenario"] not in ("*", *SCENARIOS):
            problem = f'unknown scenario "{match["scenario"]}"{_scenario_hint(match["scenario"])}'
        if problem:
            raise UsageError(f"{path}: line {number}: {problem}")
        found.get((match["model"], match["scenario"]), {})[match["key"]] = value
    return {key: value for lines in found.values() for key, value in lines.items()}


def _scenario_hint(text: str) -> str:
    return suggestion(text, SCENARIOS, f"choose from {', '.join(SCENARIOS)}")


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
