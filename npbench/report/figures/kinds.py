"""The kinds of figure, and what each needs."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from npbench import keys
from npbench.records import END_TO_END
from npbench.report import matrix
from npbench.report.figures import (
    accuracy,
    derived,
    first_call,
    heatmap,
    latency,
    lines,
    pareto,
    roofline,
    scaling,
)
from npbench.report.figures.sheet import Sheet, short
from npbench.results import words
from npbench.results.store.rows import Places
from npbench.results.summaries import Summary


@dataclass(frozen=True)
class Kind:
    """`pick` and `draw` take one group's cells, and the user's baseline or axis."""

    pick: Callable[[list[Summary], str], list[Summary]]  # none if the group gives no figure
    draw: Callable[[Sheet, list[Summary], str], list[Summary]]  # returns the cells that it drew
    needs: str
    modes: tuple[str, ...] = ("plain",)
    apart: keys.Key = matrix.APART  # what one figure never mixes


KINDS = {
    "heatmap": Kind(heatmap.pick, heatmap.draw, "cells to plot; `npbench run` measures some"),
    "derived": Kind(
        derived.pick,
        derived.draw,
        "benchmark with a valid baseline, and a derived and a written variant of one framework; "
        "`npbench run --origin all` measures them",
    ),
    "lines": Kind(lines.pick, lines.draw, "ports with counted lines; `npbench run` counts them"),
    "scaling": Kind(
        scaling.pick,
        scaling.draw,
        "such sweep; `npbench run` makes one with --set N=100,1000 or --threads 1,2, or at a second preset",
        apart=matrix.APART - "preset" - "threads" - "mode",
    ),
    "latency": Kind(
        latency.pick,
        latency.draw,
        "latencies; `npbench run --latency` and `npbench infer` measure them",
        modes=("latency", "infer"),
        apart=matrix.APART - "preset" - "mode",
    ),
    "first-call": Kind(
        first_call.pick, first_call.draw, "valid cells with a timed first call; `npbench run` measures some"
    ),
    "pareto": Kind(
        pareto.pick,
        pareto.draw,
        "valid cells with both numbers; `npbench run --cold` measures memory and compile time, and --energy energy",
    ),
    "roofline": Kind(
        roofline.pick, roofline.draw, "valid cells whose work is counted; `npbench run` measures some"
    ),
}
# What `pareto` is for models.
_ACCURACY = Kind(
    accuracy.pick,
    accuracy.draw,
    "model with both a latency and an accuracy; run `npbench infer` once with --accuracy and once without",
    modes=("infer",),
    apart=matrix.APART - "preset" - "threads" - "mode",
)


def suited(name: str, against: str, cells: list[Summary]) -> Kind:
    """Without an axis, a Pareto front is of whichever was measured last: functions or models."""
    models = bool(cells) and max(cells, key=lambda cell: cell["time"])["mode"] == "infer"
    return (
        _ACCURACY if name == "pareto" and (against == "accuracy" or models and not against) else KINDS[name]
    )


def footer(cells: list[Summary], places: Places) -> str:
    """Where and how the cells were measured, as far as that is known."""
    newest = max(cells, key=lambda cell: cell["time"])
    hardware = json.loads(places[newest["run"], newest["host"]]["hardware"] or "{}")
    parts = [
        hardware.get("cpu"),
        hardware.get("cores") and words.count(hardware["cores"], "core"),
        hardware.get("memory_gib") and f"{hardware['memory_gib']} GiB",
        *hardware.get("gpus", ()),
    ]
    numpy = ", ".join(sorted({cell["numpy"] for cell in cells if cell["numpy"]}))
    trials = _range({cell["trials"] for cell in cells}, "trial")
    how = [
        words.dtype(newest),
        _range({cell["threads"] for cell in cells}, "thread"),
        numpy and f"NumPy {numpy}",
        trials and f"{trials} per cell",
    ]
    synthetic = sorted({cell["benchmark"] for cell in cells if (cell["metrics"] or {}).get("synthetic")})
    warnings = {
        f"{c['full_name']}: {c['settings']['warning']}" for c in cells if c["settings"].get("warning")
    }
    sentences = [
        "End to end: the times include converting from NumPy arrays and back"
        * (newest["mode"] == END_TO_END),
        f"Machine {short(newest['machine'])}: {', '.join(filter(None, parts)) or 'hardware unknown'}",
        ", ".join(filter(None, how)),
        f"Synthetic inputs: {short(', '.join(synthetic), 300)}" * bool(synthetic),
        *(short(warning, 300) for warning in sorted(warnings)),
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _range(counts: set[int], noun: str) -> str:
    known = sorted(filter(None, counts))
    return f"{known[0]} to " * (len(known) > 1) + words.count(known[-1], noun) if known else ""
