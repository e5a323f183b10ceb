"""One group's cells as rows of text, for a terminal, Markdown or LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass

from npbench import keys
from npbench.records import OWN_PRECISION, PARTLY_PORTED, RANKED_MODES, UNRANKED, USES_FLOAT64
from npbench.report import matrix, totals
from npbench.results import roofline, words
from npbench.results.stats.tails import PERCENTILES
from npbench.results.summaries import Summary, by_case, percentiles

_TAILS = (*PERCENTILES, "max")
_NAMES = keys.PORT + "status"
_OWN_BASELINE = "NumPy's time"


@dataclass(frozen=True)
class Table:
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    right: tuple[str, ...]  # the headings of numbers

    def without(self, unwanted: tuple[str, ...] = ()) -> "Table":
        """Without these columns, and without those that are empty in every row."""
        kept = [
            place
            for place, name in enumerate(self.headings)
            if name not in unwanted and any(row[place] for row in self.rows)
        ]
        headings, *rows = (tuple(row[place] for place in kept) for row in (self.headings, *self.rows))
        return Table(self.title, headings, rows, self.right)


def of_cells(group: list[Summary]) -> Table:
    """A row for each cell."""
    headings, figures = _FIGURES[group[0]["mode"]]
    label = matrix.labeller(group)
    if group[0]["mode"] == "infer":
        names: tuple[str, ...] = ("model", "backend", "status")
        rows = [(label(cell), words.port(cell), cell["status"], *figures(cell)) for cell in group]
    else:
        names = ("benchmark", *_NAMES)
        rows = [(label(cell), *keys.PORT.of(cell), _status(cell), *figures(cell)) for cell in group]
    if any(cell["relative_error"] is not None for cell in group):
        headings = (*headings, "error")
        rows = [(*row, words.error(cell["relative_error"])) for row, cell in zip(rows, group, strict=True)]
    if any(cell["energy_j"] for cell in group):
        headings = (*headings, "energy")
        rows = [(*row, words.joules(cell["energy_j"])) for row, cell in zip(rows, group, strict=True)]
    rows = [(*row, roofline.verdict(cell)) for row, cell in zip(rows, group, strict=True)]
    table = Table(words.group(group[0]), (*names, *headings, "roofline"), rows, headings)
    return table.without((_OWN_BASELINE,) * _adds_up(group))


def of_best(group: list[Summary]) -> Table:
    """A row for each benchmark and a column for each framework, where there are speedups to rank by."""
    if group[0]["mode"] not in RANKED_MODES:
        return of_cells(group)
    table = matrix.build(group)
    names, found = table.frameworks, totals.of(table)
    each = found.each.values()
    rows = [
        (line.label, words.seconds(line.baseline_s), *(_best(line, name) for name in names))
        for line in table.lines
    ]
    mean = f"geometric mean of {totals.benchmarks(found.common)}"
    rows.append((mean, "", *(words.times(total.speedup) * total.ranked for total in each)))
    apart = [
        f"{words.times(one.speedup)} of {one.benchmarks}" * bool(one.lines and not one.ranked) for one in each
    ]
    rows += [("not ranked: mean of its own", "", *apart)] * any(apart)
    rows += [(outcome, "", *(str(total.outcomes[outcome]) for total in each)) for outcome in found.outcomes]
    rows.append(("version", "", *(cell["version"] for cell in names.values())))
    title = f"{words.group(group[0])}: speedup over NumPy of the fastest valid variant, without lib variants"
    return Table(title, ("benchmark", "NumPy", *names), rows, ("NumPy", *names)).without()


def of_totals(table: matrix.Matrix) -> Table:
    """A row for each framework. Where no mean would cover two benchmarks, there are only the counts."""
    found = totals.of(table)
    rows = [
        (
            total.framework,
            words.times(total.speedup),
            (total.covers + ", not ranked" * (not total.ranked)) * bool(total.lines),
            *(str(total.outcomes[outcome]) for outcome in found.outcomes),
        )
        for total in found.ranking
    ]
    means = ("geometric mean", "over")
    whole = Table("", ("best variants", *means, *found.outcomes), rows, (means[0], *found.outcomes))
    return whole.without(means * all(total.benchmarks < 2 for total in found.ranking))


def _adds_up(group: list[Summary]) -> bool:
    """Whether each speedup divides the time in its baseline's row."""
    return not any(
        matrix.own_baseline(cell, matrix.shown_baseline_s(case)) for case in by_case(group) for cell in case
    )


def _status(cell: Summary) -> str:
    headings = {one.partition(": ")[0] for one in cell["warnings"]}
    marks = (one.lower() for one in (PARTLY_PORTED, USES_FLOAT64, OWN_PRECISION) if one in headings)
    return ", ".join([cell["status"], *marks])


def _best(line: matrix.Line, framework: str) -> str:
    square = line.squares.get(framework)
    if square is None or (cell := square.best) is None:
        return square.status if square and not square.library else line.outcome(framework)
    interval = words.interval(cell["speedup_low"], cell["speedup_high"]).removesuffix("×")
    own = matrix.own_baseline(cell, line.baseline_s)
    return words.times(cell["speedup"]) + f" over {own}" * bool(own) + f" ({interval})" * bool(interval)


def _plain(cell: Summary) -> tuple[str, ...]:
    unranked = cell["settings"].get(UNRANKED)
    return (
        words.seconds(cell["median_s"] or unranked),
        words.seconds(cell["baseline_s"]) if cell["speedup"] else "",
        "unranked"
        if unranked
        else words.times(cell["speedup"])
        or "no baseline" * (cell["status"] == "ok" and bool(cell["median_s"])),
        words.interval(cell["speedup_low"], cell["speedup_high"]),
        words.load(cell),
        words.count(cell["payback_calls"], "call") if cell["payback_calls"] else "",
        words.size(cell["peak_memory"]),
    )


def _traced(cell: Summary) -> tuple[str, ...]:
    return (words.seconds(cell["median_s"]),)


def _latency(cell: Summary) -> tuple[str, ...]:
    tail = cell["latency"]
    if tail is None:
        return ("",) * len(_FIGURES["latency"][0])
    return (
        f"{cell['samples']:,}",
        *(words.seconds(percentiles(cell).get(name)) for name in _TAILS),
        words.seconds(tail["cpu_s"]),
        words.size(tail["allocated_bytes"]),
        ", ".join(f"gen{pause['generation']}: {pause['calls_hit']:,}" for pause in tail["pauses"]) or "none",
        words.size(cell["peak_memory"]),
    )


def _model(cell: Summary) -> tuple[str, ...]:
    metrics = cell["metrics"] or {}
    scores = ", ".join(f"{name} {percent:.2f}%" for name, percent in (metrics.get("accuracy") or {}).items())
    rate = metrics.get("throughput")
    # Offline's are of batches.
    tails = (words.seconds(percentiles(cell).get(name)) * (cell["preset"] != "Offline") for name in _TAILS)
    return (*tails, f"{rate:,.1f}" if rate else "", scores, "synthetic" * bool(metrics.get("synthetic")))


_FIGURES: dict[str, tuple[tuple[str, ...], Callable[[Summary], tuple[str, ...]]]] = {
    **dict.fromkeys(
        RANKED_MODES,
        (("time", _OWN_BASELINE, "speedup", "95% interval", "load", "pays back", "memory"), _plain),
    ),
    "traced": (("traced time",), _traced),
    "latency": (("calls", *_TAILS, "CPU time", "allocates", "calls paused", "memory"), _latency),
    "infer": ((*_TAILS, "samples/s", "accuracy", "inputs"), _model),
}
