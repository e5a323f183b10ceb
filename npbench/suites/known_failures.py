"""Which failed cells fail a run. One that a suite lists does not, but is stored and shown as what it is."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from npbench.errors import UsageError
from npbench.keys import Columns
from npbench.records import BASELINE, has_failed
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog
from npbench.suites.suite import Suite

_CONDITIONS = ("framework", "variant", "origin", "preset")


def judge(cells: Sequence[Columns], suites: Sequence[str]) -> tuple[bool, list[str]]:
    """Whether a cell fails the run, and notes for the user."""
    catalog = Catalog(suites)
    excused: set[int] = set()
    notes = []
    for suite in catalog.suites:
        for entry in suite.known_failures:
            listed = defaultdict(list)
            for cell in cells:
                if _matches(entry, cell) and _may_excuse(suite, cell, catalog):
                    listed[cell["benchmark"], cell["framework"]].append(cell)
            for (benchmark, framework), group in listed.items():
                failed = [cell for cell in group if has_failed(cell)]
                for cell in failed:
                    if entry.get("status", cell["status"]) == cell["status"]:
                        excused.add(id(cell))
                        reason = f": {entry['reason']}" if entry.get("reason") else ""
                        notes.append(
                            f"{_name(cell)}: {cell['status']}, a known failure of {suite.name}{reason}"
                        )
                passing = [cell for cell in group if cell["status"] == "ok"]
                # An entry for a whole benchmark is about its ports, as long as the reference runs.
                if passing and not failed and (framework != BASELINE or entry.get("framework") == BASELINE):
                    name = _name(passing[0]) if "variant" in entry else f"{benchmark} · {framework}"
                    notes.append(f"{name}: now passes, but is a known failure in {suite.root / 'suite.json'}")
    fails = any(has_failed(cell) and id(cell) not in excused for cell in cells)
    return fails, list(dict.fromkeys(notes))


def is_about(entry: dict[str, str], suite: str, benchmark: str) -> bool:
    """Whether an entry's `benchmark`, a name or a glob with or without `suite:`, takes in this one."""
    pattern = entry.get("benchmark", "*")
    return fnmatchcase(f"{suite}:{benchmark}" if ":" in pattern else benchmark, pattern)


def _matches(entry: dict[str, str], cell: Columns) -> bool:
    return is_about(entry, cell["suite"], cell["benchmark"]) and all(
        fnmatchcase(cell[key], entry[key]) for key in _CONDITIONS if key in entry
    )


def _may_excuse(suite: Suite, cell: Columns, catalog: Catalog) -> bool:
    """A suite that is merely added or installed speaks only for its own benchmarks, frameworks and ports."""
    if not suite.shared or cell["suite"] == suite.name:
        return True
    try:
        framework = catalog.framework(cell["framework"])
        if framework.suite == suite.name:
            return True
        bench = Benchmark.from_spec(catalog.benchmark(f"{cell['suite']}:{cell['benchmark']}"))
    except UsageError:  # a user's own file, or a model
        return False
    ports = bench.port_files(framework.info["postfix"], framework.longer_postfixes)
    return cell["origin"] == "written" and any(
        name == cell["variant"] and path.is_relative_to(suite.kernels) for path, name in ports
    )


def _name(cell: Columns) -> str:
    variant = "" if cell["variant"] in ("", "default") else f"/{cell['variant']}"
    return f"{cell['benchmark']} · {cell['framework']}{variant}"
