"""Numbers and names as people read them."""

import math
import re

from npbench.keys import Columns
from npbench.records import END_TO_END, NATIVE

_FINGERPRINT = re.compile(r"\w+-[0-9a-f]{8}")
_MODES = {
    "traced": "; traced, so the times include the profiler's cost and are not ranked",
    END_TO_END: "; end to end, from NumPy arrays and back",
}


def seconds(value: float | None) -> str:
    if value is None:
        return ""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= 0.9995 * size:
            return f"{_three_digits(value / size)} {unit}"
    return f"{value * 1e9:.3g} ns" if value < 1e-7 else f"{value * 1e9:.0f} ns"


def joules(value: float | None) -> str:
    if value is None:
        return ""
    unit, size = ("J", 1.0) if value >= 0.9995 else ("mJ", 1e-3) if value >= 0.9995e-3 else ("µJ", 1e-6)
    return f"{_three_digits(value / size)} {unit}"


def rate(value: float, unit: str) -> str:
    """Of operations or bytes, in powers of a thousand."""
    power = min(max(int(math.log10(value * 1.0005) // 3), 0), 5)
    return f"{value / 1000**power:.3g} {' kMGTP'[power].strip()}{unit}/s"


def error(value: float | None) -> str:
    return "" if value is None else f"{value:.1e}" if value else "0"


def times(value: float | None) -> str:
    if value is None:
        return ""
    if value < 9.95:
        decimals = 2 if value >= 0.0995 or value <= 0 else 1 - math.floor(math.log10(value))
        return f"{value:.{decimals}f}×" if decimals < 8 else f"{value:.1e}×"
    return f"{_three_digits(value)}×"


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{times(low)[:-1]}–{times(high)}"


def size(value: int | None) -> str:
    if value is None:
        return ""
    power = min(max(value.bit_length() - 1, 0) // 10, 3)
    return f"{_three_digits(value / 1024**power)} {'KMG'[power - 1]}iB" if power else f"{value} B"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def port(cell: Columns) -> str:
    return (
        cell["framework"] if cell["variant"] in ("", "default") else f"{cell['framework']}/{cell['variant']}"
    )


def variant(cell: Columns) -> str:
    """As `port`, but a derived variant differs from a written one of the same name."""
    return port(cell) + " (derived)" * (cell["origin"] == "derived")


def case(cell: Columns) -> str:
    return f"{cell['benchmark']} [{cell['overrides']}]" if cell.get("overrides") else cell["benchmark"]


def dtype(cell: Columns) -> str:
    """Empty unless the run converted the inputs."""
    return "" if cell["dtype"] == NATIVE else cell["dtype"]


def preset(cell: Columns) -> str:
    """With the dtype, if that is not the benchmark's own."""
    return ", ".join(filter(None, (cell["preset"], dtype(cell))))


def load(cell: Columns) -> str:
    """The time to load and compile, and that from the cache where the cell's code came from there."""
    cached = f"{seconds(cell['load_s'])} cached" * (cell["cache"] == "warm")
    return ", ".join(filter(None, (seconds(cell["cold_load_s"]), cached)))


def machine(cell: Columns) -> str:
    """With its processor, unless someone has named it."""
    name = cell["machine"]
    return f"{name} ({cell['cpu']})" if cell["cpu"] and _FINGERPRINT.fullmatch(name) else name


def held(cell: Columns, axis: str, threads: bool) -> str:
    """What stays the same in a sweep along `axis`, to follow a benchmark's name."""
    parts = [part for part in cell["overrides"].split(", ") if part and not part.startswith(f"{axis}=")]
    parts += filter(None, [dtype(cell)])
    parts += [count(cell["threads"], "thread")] * (threads and axis != "threads")
    return f" [{', '.join(parts)}]" if parts else ""


def group(cell: Columns) -> str:
    """The preset, dtype, thread limit and machine that a table's cells share."""
    size = f"{'scenario' if cell['mode'] == 'infer' else 'preset'} {preset(cell)}"
    threads = count(cell["threads"], "thread") if cell["threads"] else "threads unknown"
    return f"{size}, {threads}, machine {machine(cell)}{_MODES.get(cell['mode'], '')}"


def run_in(series: Columns, run: str) -> str:
    """A run by its label, if no other run of the series has that, and else by its id."""
    labels = {point["run"]: point["label"] for point in series["points"]}
    return labels[run] if labels.get(run) and list(labels.values()).count(labels[run]) == 1 else run


def place_of(step: Columns, series: Columns) -> str:
    """Where a step is: its commits, or else its run."""
    return step["commits"] or run_in(series, step["run"])


def failure(cell: Columns) -> str:
    return f"{case(cell)} · {port(cell)}: {cell['status']}: {cell['reason']}"


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"
