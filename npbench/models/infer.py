"""Measuring models on backends, in MLPerf's scenarios."""

import contextlib
import os
import re
import tempfile
from pathlib import Path

from npbench import files
from npbench.arguments import PathLike
from npbench.errors import UsageError
from npbench.measure import stored_names
from npbench.measure.plan import Plan
from npbench.measure.session import Session
from npbench.models.options import InferOptions
from npbench.models.request import ModelRequest
from npbench.records import Findings, Trial
from npbench.results.summaries import Summary
from npbench.tracing import Tracer

LOG_FOLDER = "mlperf_logs"
_LOG_FILE = re.compile(r"mlperf_log_\w+\.(txt|json)")


def infer(options: InferOptions) -> Findings[Summary]:
    settings, request = options.run_settings(), stored_names.named(ModelRequest.of(options), options.db)
    tracer, logs = Tracer.of(options), _Logs(options.log_dir)
    with Session(request, settings, options) as session:
        plan = session.plan(request.select(settings, session.launcher))
        logs.expect(plan)
        found = session.measure(plan, tracer, logs)
    found.attrs["logs"] = logs.written
    return found


class _Logs(contextlib.nullcontext[None]):
    """LoadGen's log files. A single test's go straight into the folder, and those of several into one each."""

    def __init__(self, folder: PathLike | None) -> None:
        super().__init__()
        self.folder = Path(folder or LOG_FOLDER).expanduser()
        self.by_run = folder is None
        self.single = False
        self.written: str | None = None
        self.notes: list[str] = []

    def expect(self, plan: Plan) -> None:
        self.single = len(plan.cases) * len(plan.columns) * plan.settings.protocol.trials == 1
        nearest = next(
            path for path in (self.folder, *self.folder.absolute().parents) if os.path.lexists(path)
        )
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise UsageError(f"{nearest}: {error.strerror}; give another folder with --log_dir") from None

    def observe(self, trial: Trial) -> None:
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
