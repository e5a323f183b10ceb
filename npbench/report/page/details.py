"""What a click on a cell shows."""

import json
from collections.abc import Iterator

import numpy as np

from npbench.records import END_TO_END, FAILED
from npbench.report.page.contents import Material, Room, View, fair_share
from npbench.results import words
from npbench.results.summaries import Summary, is_accuracy, is_baseline, is_model, is_rate, percentiles

TRACED = "Traced: the times include the profiler's cost, so they are never ranked or compared."
_MOST_SAMPLES = 3_000  # of one cell: more would only overprint each other


class Details:
    """Collects the cells that the page's buttons open, for as long as there is room."""

    def __init__(self, material: Material, room: Room) -> None:
        self.material, self.room = material, room
        self.shown: list[Summary] = []
        self._dialogs: list[list[Summary]] = []
        self._sources: dict[str, str] = {}
        self._source_room = room.source_characters
        self._dropped_sources: set[str] = set()
        self._thinned = 0

    @property
    def full(self) -> bool:
        return len(self.shown) >= self.room.cells

    def add(self, variants: list[Summary]) -> int:
        """The number by which a button opens these variants of one framework."""
        self.shown += variants
        self._dialogs.append(variants)
        return len(self._dialogs) - 1

    def numbered(self) -> list[tuple[int, Summary]]:
        """Each cell once, with the number of a dialog that has it."""
        pairs = ((number, cell) for number, variants in enumerate(self._dialogs) for cell in variants)
        return list({id(cell): (number, cell) for number, cell in pairs}.values())

    def data(self) -> View:
        share = fair_share([cell["samples"] for cell in self.shown], self.room.samples, _MOST_SAMPLES)
        dialogs = [
            {
                "title": f"{words.case(variants[0])} · {variants[0]['full_name']}",
                "place": f"{place(variants[0])} · {_assignments(variants[0]['parameters'])}".rstrip(" ·"),
                "variants": [self._variant(cell, share) for cell in variants],
            }
            for variants in self._dialogs
        ]
        return {"cells": dialogs, "sources": self._sources}

    def left_out(self) -> Iterator[str]:
        """What `data` had no room for."""
        if self._thinned:
            yield f"some samples of {words.count(self._thinned, 'cell')}, though every figure uses them all"
        if self._dropped_sources:
            yield words.count(len(self._dropped_sources), "source file")

    def _variant(self, cell: Summary, share: int) -> View:
        return {
            "name": _name(cell),
            "status": cell["status"],
            "tone": tone(cell["status"]),
            "reason": self._cut(cell["reason"]),
            "warnings": cell["warnings"] + [TRACED] * (cell["mode"] == "traced"),
            "facts": [(name, text) for name, text in _facts(cell, self.material.names_hosts) if text],
            "output": self._cut(cell["output"] or ""),
            "settings": _assignments(cell["settings"]),
            **self._samples(cell, share),
            **self._code(cell),
            **self.material.repeat(cell)._asdict(),
        }

    def _samples(self, cell: Summary, share: int) -> View:
        trials = self.material.samples(cell) if cell["samples"] and not is_accuracy(cell) else []
        stored = max(sum(map(len, trials)), 1)
        kept = [_thinned(samples, share * len(samples) // stored) for samples in trials]
        drawn = sum(len(trial["ns"]) for trial in kept)
        note = ""
        if trials and drawn < stored:
            self._thinned += 1
            note = f"{drawn:,} of {stored:,} samples, at even ranks from each trial's fastest to its slowest."
        return {"samples": [trial for trial in kept if trial["ns"]], "samples_note": note}

    def _code(self, cell: Summary) -> View:
        if is_model(cell) or not cell["variant"]:
            return {}
        reference = {"reference": self._source(cell["digest"])}
        source = self.material.source
        # Without a file, a derived cell's `source` is that of its reference.
        if cell["origin"] == "derived" and source(cell["source"]) in (None, source(cell["digest"])):
            return reference | {"port": {"note": "Derived from the reference, and not stored as a file."}}
        return reference if is_baseline(cell) else reference | {"port": self._source(cell["source"])}

    def _source(self, digest: str) -> View:
        if digest not in self._sources:
            if (text := self.material.source(digest)) is None:
                return {"note": "The database does not hold this source."}
            if len(text) > self._source_room:
                self._dropped_sources.add(digest)
                return {"note": "Left out to keep the page small."}
            self._source_room -= len(text)
            self._sources[digest] = text
        return {"id": digest}

    def _cut(self, text: str) -> str:
        """Both ends: a crash names its cause first, and a traceback last."""
        if (excess := len(text) - self.room.output_characters) <= 0:
            return text
        half = self.room.output_characters // 2
        return f"{text[:half]}\n[{words.count(excess, 'character')} left out]\n{text[half + excess :]}"


def _thinned(samples: list[int], most: int) -> View:
    """`most` samples with their places. Even ranks keep the distribution's shape and both extremes."""
    if len(samples) <= (most := max(most, 2)):
        return {"calls": list(range(1, len(samples) + 1)), "ns": samples}
    ranks = np.arange(most) * (len(samples) - 1) // (most - 1)
    calls = np.sort(np.argsort(samples, kind="stable")[ranks]).tolist()
    return {"calls": [call + 1 for call in calls], "ns": [samples[call] for call in calls]}


def tone(status: str) -> str:
    return "good" if status == "ok" else "bad" if status in FAILED else ""


def place(cell: Summary) -> str:
    preset = f"{'Scenario' if is_model(cell) else 'Preset'} {words.preset(cell)}"
    threads = words.count(cell["threads"], "thread") if cell["threads"] else ""
    return " · ".join(
        filter(None, (preset, threads, cell["machine"], "end to end" * (cell["mode"] == END_TO_END)))
    )


def throughput(cell: Summary) -> float | None:
    return None if is_accuracy(cell) else (cell["metrics"] or {}).get("throughput")


def rate(value: float | None) -> str:
    return "" if value is None else f"{value:,.1f}/s"


def accuracy(cell: Summary) -> str:
    scores = (cell["metrics"] or {}).get("accuracy") or {}
    return ", ".join(f"{name} {percent:.2f}%" for name, percent in scores.items())


def _name(cell: Summary) -> str:
    if is_model(cell):
        return "accuracy" if is_accuracy(cell) else "performance"
    return (cell["variant"] or "every variant") + f" ({cell['origin']})" * bool(cell["origin"])


def _facts(cell: Summary, host: bool) -> Iterator[tuple[str, str | None]]:
    timed = not is_accuracy(cell)
    yield "Time per sample" if is_rate(cell) else "Time", words.seconds(cell["median_s"]) * timed
    yield "Speedup", words.times(cell["speedup"])
    yield "NumPy's time", words.seconds(cell["baseline_s"]) * (not is_baseline(cell))
    yield "95% interval", words.interval(cell["speedup_low"], cell["speedup_high"])
    for name, value in sorted(percentiles(cell).items(), key=lambda item: item[1]):
        yield name, words.seconds(value) * timed
    yield "Throughput", rate(throughput(cell))
    yield "LoadGen's verdict", (cell["metrics"] or {}).get("verdict")
    yield "Accuracy", accuracy(cell)
    yield "Load and compile", words.seconds(cell["load_s"]) + " cached" * (cell["cache"] == "warm")
    yield "First call", words.seconds(cell["first_call_s"])
    yield "Pays back after", words.count(cell["payback_calls"], "call") if cell["payback_calls"] else ""
    yield "Peak memory", words.size(cell["peak_memory"])
    yield "Error against float64", words.error(cell["relative_error"])
    yield "NumPy's error", words.error(cell["numpy_relative_error"])
    yield "Samples", f"{cell['samples']:,} in {words.count(cell['trials'], 'trial')}" * bool(cell["samples"])
    yield "Lines changed", f"{cell['lines_changed']:,}" if cell["lines_changed"] else ""
    yield "Version", cell["version"]
    yield "Run", f"{cell['label']} ({cell['run']})" if cell["label"] else cell["run"]
    yield "Host", cell["host"] * host
    yield "Measured", moment(cell["time"])


def moment(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _assignments(values: View) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in values.items()
    )
