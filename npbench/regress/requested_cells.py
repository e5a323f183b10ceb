"""Whether a stored run was asked to measure a cell that it lacks. If not, the user merely ran a subset."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from npbench import keys
from npbench.results.summaries import Summary

_CASE = keys.CASE - "suite"
_PLACE = keys.RIVALS - keys.CASE
_BENCHMARK, _SUITE, _FRAMEWORK = map(keys.Key, ("benchmark", "suite", "framework"))


@dataclass
class Selections:
    """One side of a comparison: its cells, and the request of each run that recorded one."""

    cells: list[Summary]
    requests: Mapping[str, dict[str, Any]]

    def __post_init__(self) -> None:
        self._seen: dict[str, set[tuple[Any, ...]]] = defaultdict(set)
        for cell in self.cells:
            for columns in (_PLACE, _CASE, _BENCHMARK, _SUITE, _FRAMEWORK):
                self._seen[cell["run"]].add((columns, columns.of(cell)))

    def includes(self, cell: Summary, other: "Selections") -> bool | None:
        """Whether a run of this side would have measured a cell of the `other`; None if that was not recorded."""
        theirs = other.requests.get(cell["run"])
        runs = [run for run in self._seen if self._has(run, cell, _PLACE)]
        known = [run for run in runs if theirs and self.requests.get(run)]
        if theirs and any(self._asked(run, cell, theirs) for run in known):
            return True
        return None if len(known) < len(runs) else False

    def _has(self, run: str, cell: Summary, columns: keys.Key) -> bool:
        return (columns, columns.of(cell)) in self._seen[run]

    def _asked(self, run: str, cell: Summary, theirs: dict[str, Any]) -> bool:
        ours = self.requests[run]

        def same(*names: str) -> bool:
            return all(ours.get(name) == theirs.get(name) for name in names)

        def no_narrower(name: str) -> bool:
            return not ours.get(name) or set(ours[name]) >= set(theirs.get(name) or ["*"])

        # Where the run has nothing of the benchmark, it was deleted or left out.
        has_case = self._has(run, cell, _CASE) or (
            not self._has(run, cell, _BENCHMARK)
            and self._has(run, cell, _SUITE)
            and same("preset", "overrides")
            and no_narrower("benchmarks")
            and not ours.get("script")
        )
        has_framework = self._has(run, cell, _FRAMEWORK) or no_narrower("frameworks")
        # Naming a variant can bring in a derived one, which a run without names leaves out.
        has_variant = same("variants", "origin") or (ours.get("origin") == "all" and no_narrower("variants"))
        return has_case and has_framework and has_variant and same("inference")
