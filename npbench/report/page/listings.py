"""The plain tables: latency, models, traced cells and failures. None of them has a speedup."""

from collections.abc import Callable, Iterable
from typing import Any

from npbench import keys
from npbench.report import remarks
from npbench.report.page.contents import View
from npbench.report.page.details import Details, accuracy, rate, throughput
from npbench.results import words
from npbench.results.stats.tails import PERCENTILES
from npbench.results.summaries import Summary, headline, is_accuracy, ordered, percentiles, scores

Figure = tuple[float | None, str]  # what a column sorts by, and what it shows

_TAIL = (*PERCENTILES, "max")


def latency(group: list[Summary], details: Details) -> View:
    def figures(cell: Summary) -> list[Figure]:
        tail = cell["latency"] or {}
        paused = sum(pause["calls_hit"] for pause in tail["pauses"]) if tail else None
        return [
            _figure(cell["samples"] or None, "{:,}".format),
            *_percentiles(cell),
            _figure(tail.get("cpu_s"), words.seconds),
            _figure(tail.get("allocated_bytes"), words.size),
            _figure(paused, "{:,}".format),
        ]

    headings = ("Calls", *_TAIL, "CPU time", "Allocates", "Calls paused")
    rows = [_row([cell], figures(cell), details) for cell in ordered(group) if not details.full]
    causes = (remarks.tail_cause(cell) for cell in details.shown[-len(rows) :] if cell["latency"])
    return {"headings": headings, "rows": rows, "remarks": list(filter(None, causes))}


def models(group: list[Summary], details: Details) -> View:
    """A row for each performance cell, with the newest accuracy of the same model, weights and backend."""
    scored = (cell for cell in details.material.cells if cell["mode"] == "infer" and is_accuracy(cell))
    by_age = sorted(scored, key=lambda cell: cell["time"])
    newest = {keys.SCORED_MODEL.of(cell): cell for cell in by_age}
    partners = {id(cell): newest.get(keys.SCORED_MODEL.of(cell)) for cell in group if not is_accuracy(cell)}
    paired = set(map(id, partners.values()))
    rows = []
    for cell in ordered(group):
        if details.full or id(cell) in paired:
            continue
        partner = partners.get(id(cell))
        figures = [_figure(throughput(cell), rate), *_percentiles(cell), _score(partner or cell)]
        figures.append(_figure(cell["peak_memory"], words.size))
        rows.append(_row([cell, partner] if partner else [cell], figures, details))
    notes = ["Offline has one query, so its percentiles are of batches."] * (group[0]["preset"] == "Offline")
    return {"headings": ("Throughput", *_TAIL, "Accuracy", "Peak memory"), "rows": rows, "remarks": notes}


def traced(group: list[Summary], details: Details) -> View:
    rows = [
        _row([cell], [(None, words.seconds(cell["median_s"]))], details)
        for cell in ordered(group)
        if not details.full
    ]
    return {"headings": ("Time while traced",), "rows": rows, "remarks": []}


def _row(cells: list[Summary], figures: Iterable[Figure], details: Details) -> View:
    return {"cell": details.add(cells), "summary": cells[0], "figures": figures}


def _score(cell: Summary) -> Figure:
    """With the cell's settings: a score on part of a data set, or on another, is another score."""
    if is_accuracy(cell) and cell["status"] != "ok":
        return None, cell["status"]
    if not (text := accuracy(cell)):
        return None, ""
    settings = ", ".join(part for part in cell["overrides"].split(", ") if part != "accuracy")
    return scores(cell)[headline(cell)], text + f" [{settings}]" * bool(settings)


def _percentiles(cell: Summary) -> list[Figure]:
    return [
        _figure(None if is_accuracy(cell) else percentiles(cell).get(name), words.seconds) for name in _TAIL
    ]


def _figure(value: Any, word: Callable[[Any], str]) -> Figure:
    return value, "" if value is None else word(value)
