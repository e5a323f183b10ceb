"""Reading Google Benchmark's JSON. A repetition is a trial, and its time is `real_time`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from npbench.share.importing.report import (
    Malformed,
    Report,
    Timing,
    is_number,
    member,
    nanoseconds,
    plain_values,
)

_UNITS_NS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
# What the library appends to a function's name: `64`, `threads:2`, `real_time`.
_ARGUMENT = re.compile(r"/(?=(?:-?\d+|[^/:]+:-?[\d.]+|(?:real|manual|process)_time)(?:/|$))")
# Before version 1.5, only its name tells an aggregate from a repetition.
_OLD_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|BigO|RMS)")
_NO_COUNTERS = """
    family_index per_family_instance_index repetitions repetition_index threads iterations real_time cpu_time
""".split()
_SUMMARY_ONLY = (
    "the file has only the {} of the repetitions, which gives no interval; write it with all of them"
)
_SCALING = "the CPU's frequency scaling was on, which makes times noisy"

_Entry = dict[str, Any]


def read(document: dict[str, Any]) -> Report:
    context = member(document, "context", dict)
    remarks = (_SCALING,) * (context.get("cpu_scaling_enabled") is True)
    timings: list[Timing] = []
    seen: Counter[str] = Counter()
    for (name, *_), kinds in sorted(_by_instance(member(document, "benchmarks", list)).items()):
        seen[name] += 1  # Two benchmarks may be registered under one name.
        try:
            timings += _timings(name, seen[name], kinds, remarks)
        except Malformed as cause:
            raise Malformed(f"{name}: {cause}") from None
    # Not `mhz_per_cpu`, which is the frequency of the moment.
    caches = [plain_values(one) for one in member(context, "caches", list, []) if isinstance(one, dict)]
    private = ("date", "host_name", "executable")
    return Report(
        program="Google Benchmark",
        suite=PureWindowsPath(member(context, "executable", str, "")).stem or "google-benchmark",
        framework="native",
        date=member(context, "date", str, ""),
        host=member(context, "host_name", str, ""),
        hardware={"cores": member(context, "num_cpus", int, 0), "caches": caches} if caches else {},
        software={"context": {k: v for k, v in plain_values(context).items() if k not in private}},
        timings=timings,
    )


def _by_instance(entries: list[Any]) -> dict[tuple[str, int, int], dict[str, list[_Entry]]]:
    """Each benchmark's entries by the name of their aggregate, which is empty for a repetition."""
    found: dict[tuple[str, int, int], dict[str, list[_Entry]]] = defaultdict(lambda: defaultdict(list))
    for number, entry in enumerate(entries, 1):
        try:
            name = member(entry, "run_name", str, member(entry, "name", str))
            kind = member(entry, "aggregate_name", str) if entry.get("run_type") == "aggregate" else ""
            if "run_type" not in entry and (old := _OLD_AGGREGATE.fullmatch(name)):
                name, kind = old.groups()
            family, instance = (member(entry, index, int, 0) for index in _NO_COUNTERS[:2])
        except Malformed as cause:
            raise Malformed(f"benchmark {number}: {cause}") from None
        if kind in ("", "median", "mean"):
            found[name, family, instance][kind].append(entry)
    return found


def _timings(
    name: str, nth: int, kinds: dict[str, list[_Entry]], remarks: tuple[str, ...]
) -> Iterator[Timing]:
    function, *rest = _ARGUMENT.split(name, maxsplit=1)
    arguments = " ".join(rest + [f"#{nth}"] * (nth > 1))
    kind = next(kind for kind in ("", "median", "mean") if kind in kinds)
    remarks += (_SUMMARY_ONLY.format(kind),) * bool(kind)
    for entry in kinds[kind]:
        if entry.get("error_occurred") is True:
            yield Timing(function, arguments, [], {}, "error", member(entry, "error_message", str, ""))
        elif entry.get("skipped") is True:
            yield Timing(function, arguments, [], {}, "unsupported", member(entry, "skip_message", str, ""))
        else:
            time, metrics = _measured(entry)
            yield Timing(function, arguments, [time], metrics, remarks=remarks)


def _measured(entry: _Entry) -> tuple[float, dict[str, Any]]:
    if (unit := member(entry, "time_unit", str)) not in _UNITS_NS:
        raise Malformed(f'"time_unit" should be one of {", ".join(_UNITS_NS)}, not "{unit}"')
    metrics: dict[str, Any] = {"iterations": member(entry, "iterations", int, 0)}
    if "cpu_time" in entry:
        metrics["cpu_time_s"] = nanoseconds(entry["cpu_time"], "cpu_time", _UNITS_NS[unit]) / 1e9
    if counters := {k: value for k, value in entry.items() if k not in _NO_COUNTERS and is_number(value)}:
        metrics["counters"] = counters
    if label := member(entry, "label", str, ""):
        metrics["label"] = label
    return nanoseconds(entry.get("real_time"), "real_time", _UNITS_NS[unit]), metrics
