"""The plain tables: latency, models, and traced and imported cells. None of them has a speedup."""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

from npbench import keys
from npbench.report import remarks
from npbench.report.page.contents import View
from npbench.report.page.details import Details
from npbench.report.page.facts import accuracy, rate, throughput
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
    return _listing(headings, rows, list(filter(None, causes)))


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
    return _listing(("Throughput", *_TAIL, "Accuracy", "Peak memory"), rows, notes)


def traced(group: list[Summary], details: Details) -> View:
    return _times("Time while traced", group, details)


def imported(group: list[Summary], details: Details) -> View:
    return _times("Time", group, details)


def _times(heading: str, group: list[Summary], details: Details) -> View:
    rows = [
        _row([cell], [_figure(cell["median_s"], words.seconds)], details)
        for cell in ordered(group)
        if not details.full
    ]
    return _listing((heading,), rows, [])


def _listing(headings: tuple[str, ...], rows: list[View], remarks: list[str]) -> View:
    """Without the columns that are empty in every row."""
    kept = [any(row["figures"][place][1] for row in rows) for place in range(len(headings))]
    rows = [row | {"figures": list(compress(row["figures"], kept))} for row in rows]
    return {"headings": list(compress(headings, kept)), "rows": rows, "remarks": remarks}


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
