"""One group's cells as rows of text, for a terminal, Markdown or LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass

from npbench import keys
from npbench.records import PARTLY_PORTED, RANKED_MODES, UNRANKED
from npbench.report import matrix
from npbench.results import words
from npbench.results.stats.tails import PERCENTILES
from npbench.results.summaries import Summary, percentiles

_TAILS = (*PERCENTILES, "max")
_NAMES = keys.PORT + "status"


@dataclass(frozen=True)
class Table:
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    right: tuple[str, ...]  # the headings of numbers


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
    if any(cell["energy_j"] for cell in group):
        headings = (*headings, "energy")
        rows = [(*row, words.joules(cell["energy_j"])) for row, cell in zip(rows, group, strict=True)]
    return Table(words.group(group[0]), (*names, *headings), rows, headings)


def of_best(group: list[Summary]) -> Table:
    """A row for each benchmark and a column for each framework, where there are speedups to rank by."""
    if group[0]["mode"] not in RANKED_MODES:
        return of_cells(group)
    table = matrix.build(group)
    names = table.frameworks
    rows = [
        (line.label, words.seconds(line.baseline_s), *(_best(line.squares.get(name)) for name in names))
        for line in table.lines
    ]
    rows += [
        (f"geometric mean of {len(table.common())}", "", *(words.times(table.total(name)) for name in names)),
        ("valid", "", *(f"{table.coverage(name)} of {len(table.lines)}" for name in names)),
        ("version", "", *(cell["version"] for cell in names.values())),
    ]
    title = f"{words.group(group[0])}: speedup over NumPy of the fastest valid variant, without lib variants"
    return Table(title, ("benchmark", "NumPy", *names), rows, ("NumPy", *names))


def _status(cell: Summary) -> str:
    is_partial = any(one.startswith(PARTLY_PORTED) for one in cell["warnings"])
    return cell["status"] + f", {PARTLY_PORTED.lower()}" * is_partial


def _best(square: matrix.Square | None) -> str:
    if square is None:
        return "not run"
    if (cell := square.best) is None:
        return "only lib" if square.library else square.status
    interval = words.interval(cell["speedup_low"], cell["speedup_high"]).removesuffix("×")
    return words.times(cell["speedup"]) + f" ({interval})" * bool(interval)


def _plain(cell: Summary) -> tuple[str, ...]:
    unranked = cell["settings"].get(UNRANKED)
    return (
        words.seconds(cell["median_s"] or unranked),
        "unranked"
        if unranked
        else words.times(cell["speedup"])
        or "no baseline" * (cell["status"] == "ok" and bool(cell["median_s"])),
        words.interval(cell["speedup_low"], cell["speedup_high"]),
        words.seconds(cell["load_s"]) + " cached" * (cell["cache"] == "warm"),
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
        RANKED_MODES, (("time", "speedup", "95% interval", "load", "pays back", "memory"), _plain)
    ),
    "traced": (("traced time",), _traced),
    "latency": (("calls", *_TAILS, "CPU time", "allocates", "calls paused", "memory"), _latency),
    "infer": ((*_TAILS, "samples/s", "accuracy", "inputs"), _model),
}
