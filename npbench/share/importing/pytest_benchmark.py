"""Reading pytest-benchmark's JSON. A file is one trial of each test, and a round is a sample."""

from typing import Any

from npbench.share.importing.report import Malformed, Report, Timing, member, nanoseconds, plain_values


def read(document: dict[str, Any]) -> Report:
    machine, commit = member(document, "machine_info", dict), member(document, "commit_info", dict, {})
    cpu = member(machine, "cpu", dict, {})
    hardware = {
        "cpu": member(cpu, "brand_raw", str, member(cpu, "brand", str, "")),
        "architecture": member(machine, "machine", str, ""),
        "cores": member(cpu, "count", int, 0),
    }
    timings = []
    for number, entry in enumerate(member(document, "benchmarks", list), 1):
        try:
            timings.append(_timing(entry))
        except Malformed as cause:
            raise Malformed(f"benchmark {number}: {cause}") from None
    known = member(commit, "id", str, "unversioned") not in ("unversioned", "unknown")
    return Report(
        program="pytest-benchmark",
        suite="pytest",
        framework="python",
        date=member(document, "datetime", str, ""),
        host=member(machine, "node", str, ""),
        hardware=hardware if hardware["cpu"] else {},
        software={"python": member(machine, "python_version", str, "")},
        timings=timings,
        commit=commit["id"] + "-dirty" * (commit.get("dirty") is True) if known else None,
    )


def _timing(entry: Any) -> Timing:
    test, _, arguments = member(entry, "fullname", str).partition("[")
    stats = member(entry, "stats", dict)
    # `--benchmark-save` leaves the rounds out.
    name, times = (
        ("data", member(stats, "data", list)) if stats.get("data") else ("median", [stats.get("median")])
    )
    metrics = {"iterations": member(stats, "iterations", int, 1)}
    if extra := plain_values(member(entry, "extra_info", dict, {})):
        metrics["counters"] = extra
    samples = [nanoseconds(time, name, 1e9) for time in times]
    # With a slash, `-b` finds a test by its last name; a colon would end a suite's.
    return Timing(test.replace("::", "/"), arguments.removesuffix("]"), samples, metrics)
