"""What a click on a cell shows."""

import json
from collections.abc import Iterator

import numpy as np

from npbench import keys
from npbench.records import BASELINE
from npbench.report.page import facts
from npbench.report.page.contents import Material, Room, View, fair_share
from npbench.report.page.facets import Facets, address
from npbench.results import words
from npbench.results.series import FAMILY
from npbench.results.summaries import Summary, is_accuracy, is_baseline, is_model

TRACED = "Traced: the times include the profiler's cost, so they are never ranked or compared."
_MOST_SAMPLES = 3_000  # of one cell: more would only overprint each other


class Details:
    """Collects the cells that the page's buttons open, for as long as there is room."""

    def __init__(self, material: Material, room: Room) -> None:
        self.material, self.room = material, room
        self.facets = Facets(material)
        self.shown: list[Summary] = []
        self._dialogs: dict[str, list[Summary]] = {}
        self._missing: list[View] = []
        self._sources: dict[str, str] = {}
        self._source_room = room.source_characters
        self._dropped_sources: set[str] = set()
        self._thinned = 0

    @property
    def full(self) -> bool:
        return len(self.shown) >= self.room.cells

    def add(self, variants: list[Summary], key: keys.Key = keys.CELL) -> str:
        """The name by which a button opens these variants of one framework, which `key` tells from all others."""
        self.shown += variants
        self._dialogs[name := address(variants[0], key)] = variants
        return name

    def add_missing(self, case: Summary, framework: Summary | None) -> str:
        """The same for a case that a framework, or else the baseline, has not run."""
        if framework:
            title, name = (
                framework["full_name"],
                address(case | {"framework": framework["framework"]}, FAMILY),
            )
        else:
            title, name = (
                "NumPy",
                address(
                    {**case, "framework": BASELINE, "variant": "default", "origin": "written"}, keys.CELL
                ),
            )
        missing = self.material.supply(case, framework)._asdict()
        self._missing.append({"id": name, **_heading(case, title), "variants": [], "missing": missing})
        return name

    def named(self) -> list[tuple[str, Summary]]:
        """Each cell once, with the name of a dialog that has it."""
        pairs = ((name, cell) for name, variants in self._dialogs.items() for cell in variants)
        return list({id(cell): (name, cell) for name, cell in pairs}.values())

    def data(self) -> View:
        share = fair_share([cell["samples"] for cell in self.shown], self.room.samples, _MOST_SAMPLES)
        dialogs = [
            {
                "id": name,
                **_heading(variants[0], variants[0]["full_name"]),
                "variants": [self._variant(cell, share) for cell in variants],
            }
            for name, variants in self._dialogs.items()
        ]
        return {"cells": dialogs + self._missing, "sources": self._sources}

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
            "tone": facts.tone(cell["status"]),
            "reason": self._cut(cell["reason"]),
            "warnings": cell["warnings"] + [TRACED] * (cell["mode"] == "traced"),
            "facts": facts.of(cell, self.material.names_hosts),
            "measures": facts.measures(cell),
            "output": self._cut(cell["output"] or ""),
            "settings": _assignments(cell["settings"]),
            **self._samples(cell, share),
            **self._code(cell),
            **self.material.repeat(cell)._asdict(),
        }

    def _samples(self, cell: Summary, share: int) -> View:
        trials = self.material.samples(cell) if cell["samples"] and facts.has_timed_calls(cell) else []
        stored = max(sum(map(len, trials)), 1)
        kept = [_thinned(samples, share * len(samples) // stored) for samples in trials]
        drawn = sum(len(trial["ns"]) for trial in kept)
        note = ""
        if trials and drawn < stored:
            self._thinned += share < _MOST_SAMPLES
            noun = "timings kept" if is_model(cell) else "samples"
            note = f"{drawn:,} of {stored:,} {noun} are drawn, at even ranks from each trial's fastest to its slowest."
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


def _name(cell: Summary) -> str:
    if is_model(cell):
        return "accuracy" if is_accuracy(cell) else "performance"
    return (cell["variant"] or "every variant") + f" ({cell['origin']})" * bool(cell["origin"])


def _heading(cell: Summary, framework: str) -> View:
    # A model's scenario is its preset, which the place has.
    parameters = {k: v for k, v in cell["parameters"].items() if not (is_model(cell) and k == "scenario")}
    place = f"{facts.place(cell)} · {_assignments(parameters)}".rstrip(" ·")
    return {"title": f"{words.case(cell)} · {framework}", "place": place}


def _assignments(values: View) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in values.items()
    )
