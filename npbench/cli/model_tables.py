"""Models' cells as a terminal shows them."""

from collections import defaultdict
from collections.abc import Sequence

from npbench import keys
from npbench.cli.printing import print_table, say
from npbench.cli.statuses import print_reasons
from npbench.models.settings import SCENARIOS
from npbench.report import remarks
from npbench.results import words
from npbench.results.stats.tails import PERCENTILES
from npbench.results.summaries import Summary

_NAMES = ("model", "backend", "scenario", "status")
_TAIL = (*PERCENTILES, "max")


def print_models(cells: Sequence[Summary]) -> None:
    groups = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (cell["benchmark"], SCENARIOS.index(cell["preset"]))):
        groups[*(keys.RIVALS - keys.CASE - "dtype").of(cell), "accuracy" in cell["parameters"]].append(cell)
    for (_, threads, mode, accuracy), group in groups.items():
        traced = ", traced: slowed by the tracing and not ranked" * (mode == "traced")
        kind = "accuracy" if accuracy else "performance"
        say(f"{kind}, {words.count(threads, 'thread')}, machine {words.machine(group[0])}{traced}\n")
        figures = list(map(_accuracy if accuracy else _performance, group))
        headings = [name for name in figures[0] if any(row[name] for row in figures)]
        rows = [(*_names(cell), *map(row.get, headings)) for cell, row in zip(group, figures, strict=True)]
        print_table((*_NAMES, *headings), rows, right=headings)
        say("")
        if any(cell["preset"] == "Offline" and cell["latency"] for cell in group):
            say("Offline's percentiles are of batches; its result is the samples/s.")
        for sentence in filter(None, (remarks.tail_cause(cell) for cell in group if cell["latency"])):
            say(sentence)
    print_reasons([cell | {"benchmark": f"{cell['benchmark']} {cell['preset']}"} for cell in cells])
    for warning in remarks.warnings(list(cells)):
        say(warning)


def _names(cell: Summary) -> tuple[str, ...]:
    synthetic = " (synthetic inputs)" * bool((cell["metrics"] or {}).get("synthetic"))
    flags = ", ".join(part for part in cell["overrides"].split(", ") if part != "accuracy")
    scenario = f"{cell['preset']} [{flags}]" if flags else cell["preset"]
    return cell["benchmark"] + synthetic, cell["framework"], scenario, cell["status"]


def _performance(cell: Summary) -> dict[str, str]:
    metrics, tail = cell["metrics"] or {}, cell["latency"] or {"percentiles_s": {}, "pauses": None}
    pauses = ", ".join(f"gen{pause['generation']}: {pause['calls_hit']:,}" for pause in tail["pauses"] or ())
    return {
        "LoadGen": metrics.get("verdict", ""),
        "samples/s": _rate(metrics.get("throughput")),
        **{name: words.seconds(tail["percentiles_s"].get(name)) for name in _TAIL},
        "offered/s": _rate(metrics.get("qps")),
        "bound": words.seconds(metrics.get("max_latency_s")),
        "calls paused": pauses or "none" * (tail["pauses"] is not None),
        "memory": words.size(cell["peak_memory"]),
    }


def _accuracy(cell: Summary) -> dict[str, str]:
    metrics = cell["metrics"] or {}
    scores = sorted(
        metrics.get("accuracy", {}).items(), key=lambda score: score[0] != metrics.get("headline")
    )
    return {
        "samples": f"{metrics['samples']:,}" if metrics.get("samples") else "",
        "accuracy": ", ".join(f"{name} {percent:.2f}%" for name, percent in scores),
        "memory": words.size(cell["peak_memory"]),
    }


def _rate(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"
