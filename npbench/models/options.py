"""The options of `infer`. MLHarness's are spelt with underscores, as there, or with hyphens, as our others are."""

from dataclasses import dataclass
from typing import Any

from npbench.arguments import Names, PathLike, Paths, positive
from npbench.measure.options import SessionOptions, TimingOptions
from npbench.options import option
from npbench.records import Protocol, RunSettings

# One name after each flag, so that MODEL may follow.
_LISTED: dict[str, Any] = {"action": "append", "metavar": "NAME[,NAME]"}


def _either(name: str) -> str:
    return " ".join(dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}")))


def _value(name: str, kind: type, metavar: str, help: str, default: Any = None) -> Any:
    return option(default, _either(name), help, type=kind, metavar=metavar)


def backends_option() -> Any:
    return option(
        None,
        "--backend",
        "onnxruntime, pytorch, tensorflow, mxnet, iree, a suite's or all (default: the model's)",
        **_LISTED,
    )


@dataclass(frozen=True, kw_only=True)
class ScenarioOption:
    scenario: Names | None = option(
        None, "--scenario", "SingleStream (the default), MultiStream, Server, Offline or all", **_LISTED
    )


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """The load that a model is put under, in `infer` and in `gate`."""

    dataset: str | None = _value("dataset", str, "NAME", "a dataset in place of the model's own")
    dataset_path: PathLike | None = _value(
        "dataset_path", str, "PATH", "a dataset's manifest, or a folder in place of DATA_DIR"
    )
    count: int | None = _value("count", int, "N", "use only so many of the dataset's samples")
    max_batchsize: int | None = _value(
        "max_batchsize", int, "N", "the most samples in one call (default: the manifest's, or 1)"
    )
    time: float | None = _value(
        "time", float, "SECONDS", "the least that a test lasts (default: 10; in a gate, 1)"
    )
    qps: float | None = _value(
        "qps", float, "RATE", "Server's rate, or the one that Offline expects (default: calibrated)"
    )
    max_latency: float | None = _value(
        "max_latency",
        float,
        "SECONDS",
        "Server's bound on the 99th percentile (default: 0.1, more for a slow model)",
    )
    samples_per_query: int | None = _value("samples_per_query", int, "N", "in MultiStream (default: 8)")
    mlperf_conf: PathLike | None = _value("mlperf_conf", str, "FILE", "LoadGen's settings")
    user_conf: PathLike | None = _value("user_conf", str, "FILE", "settings over those of --mlperf_conf")
    model_name: str | None = _value("model_name", str, "NAME", "the model's name in those two files")
    use_gpu: bool = option(
        False, _either("use_gpu"), "run on a CUDA device", bool, type=int, choices=(0, 1), nargs="?", const=1
    )
    gpu_id: int = _value("gpu_id", int, "N", "the CUDA device (default: 0)", default=0)


@dataclass(frozen=True, kw_only=True)
class LoadGenOptions(LoadOptions, ScenarioOption):
    """All that decides which tests LoadGen runs. The stored plan holds those that were given."""

    model_path: Paths | None = _value("model_path", str, "FILE", "a model's manifest")
    accuracy: bool = option(False, "--accuracy", "answer every sample once, and score the answers")
    find_peak_performance: bool = option(
        False, _either("find_peak_performance"), "search for Server's highest VALID rate"
    )


@dataclass(frozen=True)
class _Models:
    models: Names | PathLike | None = option(
        None, "", "names, globs or manifest files (default: digits)", nargs="*", metavar="MODEL"
    )
    backends: Names | None = backends_option()


@dataclass(frozen=True, kw_only=True)
class InferOptions(SessionOptions, TimingOptions, LoadGenOptions, _Models):
    log_dir: PathLike | None = _value("log_dir", str, "DIR", "for LoadGen's logs (default: mlperf_logs/RUN)")

    def run_settings(self) -> RunSettings:
        trials = 1 if self.trials is None else int(positive("trials", self.trials, whole=True))
        return super().run_settings().but(protocol=Protocol(trials, 1))
