"""One run's spans: the run holds cells, a cell its trials, and a trial what its worker recorded."""

import time
from collections import defaultdict
from typing import Any

from npbench.records import FAILED, TIMED, Cell, Trial
from npbench.results import words
from npbench.spans import levels
from npbench.spans.recorder import Span

#: Beyond this many, trials keep only their outline: the spans of `APPLICATION_TRACE`.
MOST_SPANS = 250_000

_SOURCES = {
    levels.MODEL: "calls",
    levels.FRAMEWORK: "operators, from PyTorch and ONNX Runtime",
    levels.ML_LIBRARY: "PyTorch's calls of oneDNN or cuDNN",
    levels.SYSTEM_LIBRARY: "CUDA calls",
    levels.HARDWARE: "GPU kernels",
}


class Tree:
    """Its spans have a worker's keys, and an `error` if they failed."""

    def __init__(self, level: str) -> None:
        self.level = level
        self._spans = [_span("run", time.time_ns(), None)]
        self._cells: dict[str, int] = {}
        self._seen: defaultdict[str, set[str]] = defaultdict(set)  # levels, by framework
        self._cut: defaultdict[str, set[str]] = defaultdict(set)  # cells, by the bound that they met
        self._outlined = 0

    def empty(self) -> bool:
        return not self._cells

    def add(self, trial: Trial) -> None:
        cell, outcome = trial.cell, trial.outcome
        # A worker that fails or is killed takes its spans along. An instant marks the end of its trial.
        recorded = outcome.spans or [_span("trial", time.time_ns(), None)]
        if outcome.status in TIMED:
            self._seen[cell.framework] |= {span["level"] for span in recorded}
        for bound in recorded[0].get("cut", ()):
            self._cut[bound].add(_title(cell))
        if cell.id not in self._cells:
            self._cells[cell.id] = len(self._spans)
            self._spans.append(_span(_title(cell), recorded[0]["start"], 0, **_described(cell)))
            self._spans[0]["attributes"] = {"run": cell.run, "trace_level": self.level}

        first = len(self._spans)
        self._graft(recorded, self._cells[cell.id])
        facts = {"round": trial.round, "status": outcome.status, "reason": outcome.reason, "host": trial.host}
        self._spans[first]["attributes"] = {key: value for key, value in facts.items() if value != ""}
        if outcome.status in FAILED:
            self._spans[first]["error"] = f"{outcome.status}: {outcome.reason}"
        for place in (0, self._cells[cell.id]):  # Another host's clock may lie outside ours.
            outer = self._spans[place]
            outer["start"] = min(outer["start"], recorded[0]["start"])
            outer["end"] = max(outer["end"], recorded[0]["end"])

    def close(self, stopped_by: BaseException | None = None) -> list[Span]:
        run = self._spans[0]
        run["end"] = max(run["end"], time.time_ns())
        if stopped_by is not None:
            run["error"] = f"stopped by {type(stopped_by).__name__}"
        return self._spans

    def notes(self) -> list[str]:
        """What the trace lacks."""
        lacking = defaultdict(list)
        for framework, seen in sorted(self._seen.items()):
            missing = [level for level in levels.included(self.level) if level in _SOURCES.keys() - seen]
            if missing:
                lacking[", ".join(f"{level} ({_SOURCES[level]})" for level in missing)].append(framework)
        notes = [f"trace: {', '.join(names)} gave nothing at {missing}" for missing, names in lacking.items()]
        for bound, titles in self._cut.items():
            more = f" and {len(titles) - 1} more" * (len(titles) > 1)
            notes.append(f"trace: a trial keeps only {bound}, which cut short {min(titles)}{more}")
        if self._outlined:
            notes.append(
                f"trace: a run keeps {MOST_SPANS:,} spans, so {self._outlined:,} of its trials have only those of "
                f"{levels.APPLICATION}; trace fewer cells at a time"
            )
        return notes

    def _graft(self, recorded: list[Span], cell: int) -> None:
        whole = len(self._spans) + len(recorded) <= MOST_SPANS
        self._outlined += not whole and any(span["level"] != levels.APPLICATION for span in recorded)
        places: dict[int | None, int] = {None: cell}
        for place, span in enumerate(recorded):
            if span["parent"] in places and (whole or span["level"] == levels.APPLICATION):
                places[place] = len(self._spans)
                self._spans.append(span | {"parent": places[span["parent"]]})


def _span(name: str, now: int, parent: int | None, **attributes: Any) -> Span:
    place = {"start": now, "end": now, "parent": parent, "thread": ""}
    return {"name": name, "level": levels.APPLICATION, "attributes": attributes} | place


def _title(cell: Cell) -> str:
    port = "/".join(filter(None, (cell.framework, cell.variant)))
    return " · ".join(filter(None, (cell.benchmark, words.preset(vars(cell)), cell.overrides, port)))


def _described(cell: Cell) -> dict[str, Any]:
    names = (
        "benchmark",
        "suite",
        "preset",
        "overrides",
        "dtype",
        "framework",
        "version",
        "variant",
        "origin",
        "threads",
    )
    return {name: getattr(cell, name) for name in (*names, "mode") if getattr(cell, name) != ""}
