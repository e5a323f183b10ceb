"""Measuring models on backends, in MLPerf's scenarios."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from npbench import files
from npbench.api import naming
from npbench.api.arguments import DATABASE, Names, PathLike, Paths, Progress, absolute, given, several, texts
from npbench.api.execution import carry_out
from npbench.api.models import require_extra
from npbench.errors import UsageError
from npbench.records import Protocol, Trial
from npbench.runner import options
from npbench.runner.executors import Cluster
from npbench.runner.plan import Plan, blank_job
from npbench.tracing import Tracer

LOG_FOLDER = "mlperf_logs"
_LOG_FILE = re.compile(r"mlperf_log_\w+\.(txt|json)")


def infer(
    models: Names | PathLike | None = None,
    backends: Names | None = None,
    *,
    scenario: Names | None = None,
    accuracy: bool = False,
    find_peak_performance: bool = False,
    model_path: Paths | None = None,
    dataset: str | None = None,
    dataset_path: PathLike | None = None,
    model_name: str | None = None,
    mlperf_conf: PathLike | None = None,
    user_conf: PathLike | None = None,
    max_batchsize: int | None = None,
    count: int | None = None,
    time: float | None = None,
    qps: float | None = None,
    max_latency: float | None = None,
    samples_per_query: int | None = None,
    use_gpu: bool = False,
    gpu_id: int = 0,
    log_dir: PathLike | None = None,
    threads: int | Iterable[int] | None = None,
    pin: int | Iterable[int] | None = None,
    trials: int = 1,
    timeout: float = options.TIMEOUT_S,
    compile_timeout: float | None = None,
    resume: bool = False,
    label: str | None = None,
    machine: str | None = None,
    trace_level: str = "NO_TRACE",
    trace_to: PathLike | None = None,
    trace_protocol: str | None = None,
    scheduler: PathLike | None = None,
    client: Any = None,
    each_machine: bool = False,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Drive models with MLPerf's LoadGen, store every trial in `db`, and return one row per cell.

    The arguments are those of `npbench infer`. The frame's `attrs` are as for `run`, with the folder of the `logs`.
    """
    template = blank_job(options.limits(timeout, compile_timeout)).but(
        protocol=Protocol(int(options.positive("trials", trials, whole=True)), 1),
        cores=options.cores(several(pin)),
    )
    request = model_request(
        models,
        backends,
        suites,
        several(threads) or options.one_per_core(template.cores),
        scenario=scenario,
        accuracy=accuracy,
        find_peak_performance=find_peak_performance,
        model_path=model_path,
        dataset=dataset,
        dataset_path=dataset_path,
        model_name=model_name,
        mlperf_conf=mlperf_conf,
        user_conf=user_conf,
        max_batchsize=max_batchsize,
        count=count or None,  # 0 means all.
        time=time,
        qps=qps,
        max_latency=max_latency,
        samples_per_query=samples_per_query,
        use_gpu=use_gpu,
        gpu_id=gpu_id,
    )
    logs = _Logs(log_dir)
    table = carry_out(
        naming.named(request, db),
        template,
        db=db,
        label=label,
        machine=machine,
        resume=resume,
        tracer=Tracer(trace_level, trace_to, trace_protocol),
        cluster=Cluster.asked(scheduler, client, each_machine),
        progress=progress,
        planned=logs.expect,
        observe=logs.write,
    ).frame()
    table.attrs |= {"logs": logs.written, "notes": [*table.attrs["notes"], *dict.fromkeys(logs.notes)]}
    return table


def model_request(
    models: Names | PathLike | None,
    backends: Names | None,
    suites: Paths | None,
    threads: tuple[int, ...],
    **flags: Any,
) -> options.Request:
    """`flags` are arguments of `infer`. Paths become absolute, so that a run can be resumed from another folder."""
    require_extra()
    manifests = [text for text in texts(models) if text.endswith((".yml", ".yaml"))]
    names = tuple(text for text in texts(models) if text not in manifests)
    flags["model_path"] = [absolute(path) for path in (*manifests, *texts(flags.get("model_path")))] or None
    flags["scenario"] = list(texts(flags.get("scenario"))) or None
    for name in ("dataset_path", "mlperf_conf", "user_conf"):
        flags[name] = absolute(flags[name]) if flags.get(name) else None
    flags["gpu_id"] = flags.get("gpu_id") or None if flags.get("use_gpu") else None
    asked = {name: value for name, value in given(**flags).items() if value is not False}
    return options.Request(
        tuple(map(absolute, texts(suites))), None, names, texts(backends), threads=threads, inference=asked
    )


class _Logs:
    """LoadGen's log files. A single test's go straight into the folder, and those of several into one each."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = Path(folder or LOG_FOLDER).expanduser()
        self.by_run = folder is None
        self.single = False
        self.written: str | None = None
        self.notes: list[str] = []

    def expect(self, plan: Plan) -> None:
        self.single = len(plan.cases) * len(plan.columns) * plan.template.protocol.trials == 1
        nearest = next(
            path for path in (self.folder, *self.folder.absolute().parents) if os.path.lexists(path)
        )
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise UsageError(f"{nearest}: {error.strerror}; give another folder with --log_dir") from None

    def write(self, trial: Trial) -> None:
        cell = trial.cell
        root = self.folder / cell.run if self.by_run else self.folder
        parts = (
            cell.benchmark,
            cell.framework,
            cell.preset,
            cell.overrides,
            f"threads={cell.threads}",
            trial.host,
        )
        name = re.sub(r"[^\w.=-]+", "-", "-".join(filter(None, parts))) + f"-trial{trial.round + 1}" * bool(
            trial.round
        )
        place = root if self.single and not trial.host else root / name
        # The names may come from another machine.
        logs = {
            file: text
            for file, text in trial.outcome.details.get("logs", {}).items()
            if _LOG_FILE.fullmatch(file)
        }
        if not logs:
            return
        try:
            place.mkdir(parents=True, exist_ok=True)
            with (
                contextlib.ExitStack() as drafts
            ):  # They describe one test, so none is replaced until all are written.
                for file, text in logs.items():
                    drafts.enter_context(files.replacing(place / file)).write_text(text, "utf-8", "replace")
            self.written = str(root)
        except OSError as error:
            self.notes.append(
                f"warning: {place}: {error.strerror}; the results are stored, but not LoadGen's logs"
            )
