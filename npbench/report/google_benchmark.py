"""Cells in the JSON that Google Benchmark writes, and that its compare.py reads. A trial is a repetition."""

import json
import statistics
from collections.abc import Iterator
from typing import Any

from npbench.errors import UsageError
from npbench.records import RANKED_MODES
from npbench.report import matrix
from npbench.results import words
from npbench.results.store.rows import Places
from npbench.results.summaries import Summary


def document(cells: list[Summary], places: Places) -> tuple[dict[str, Any], list[str]]:
    """The document, and notes on what it leaves out."""
    if len(machines := sorted({cell["machine"] for cell in cells})) > 1:
        raise UsageError(
            f"Google Benchmark's JSON describes one machine; choose with --machine: {', '.join(machines)}"
        )
    # The format has `error_occurred`, but compare.py ignores it and would take the time of 0 for a speedup.
    timed = [
        cell
        for cell in cells
        if cell["status"] == "ok" and cell["trial_medians_s"] and cell["mode"] in (*RANKED_MODES, "latency")
    ]
    label = matrix.labeller(timed)
    entries = [
        entry
        for number, cell in enumerate(timed)
        for entry in _entries(_name(label(cell | {"overrides": ""}), cell), number, cell)
    ]
    notes = []
    if left := len(cells) - len(timed):
        notes.append(f"left out: {words.count(left, 'cell')} (not ok, traced, or of a model)")
    return {"context": _context(cells, places), "benchmarks": entries}, notes


def _name(benchmark: str, cell: Summary) -> str:
    """The port comes last, so that `compare.py filters FILE numpy/default numba/prange` pairs the cases."""
    changed = [part.replace("=", ":", 1) for part in cell["overrides"].split(", ")]
    threads = f"threads:{cell['threads']}" if cell["threads"] else ""
    case = [cell["preset"], *changed, words.dtype(cell), threads, cell["mode"] * (cell["mode"] != "plain")]
    port = [cell["framework"], cell["variant"] + ":derived" * (cell["origin"] == "derived")]
    return "/".join(filter(None, [benchmark, *case, *port]))


def _entries(name: str, number: int, cell: Summary) -> Iterator[dict[str, Any]]:
    times = [median * 1e9 for median in cell["trial_medians_s"]]
    shared = {"name": name, "family_index": number, "per_family_instance_index": 0, "run_name": name}
    shared |= {"repetitions": len(times), "threads": cell["threads"] or 1, "time_unit": "ns"}
    for index, time in enumerate(times):
        counts = {"repetition_index": index, "iterations": round(cell["samples"] / len(times))}
        # compare.py skips an entry without a CPU time.
        yield shared | {"run_type": "iteration", **counts, "real_time": time, "cpu_time": time}
    if len(times) < 2:
        return
    mean = statistics.fmean(times)
    spread = (sum((time - mean) ** 2 for time in times) / (len(times) - 1)) ** 0.5
    aggregates = {"mean": mean, "median": statistics.median(times), "stddev": spread, "cv": spread / mean}
    for kind, value in aggregates.items():
        yield shared | {
            "name": f"{name}_{kind}",
            "run_type": "aggregate",
            "aggregate_name": kind,
            "aggregate_unit": "percentage" if kind == "cv" else "time",
            "iterations": len(times),
            "real_time": value,
            "cpu_time": value,
        }


def _context(cells: list[Summary], places: Places) -> dict[str, Any]:
    context = {
        "executable": "npbench",
        "json_schema_version": 1,
        "library_build_type": "release",
        "caches": [],
    }
    if not cells:
        return context
    newest = max(cells, key=lambda cell: cell["time"])
    hardware = json.loads(places[newest["run"], newest["host"]]["hardware"] or "{}")
    return context | {
        "date": newest["time"],
        "host_name": newest["machine"],
        "num_cpus": hardware.get("cores", 0),
        "npbench_cpu": hardware.get("cpu", ""),
        "npbench_note": "a time is one trial's median by the wall clock; cpu_time repeats real_time",
    }
