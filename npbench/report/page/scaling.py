"""Sweeps, as their charts need them."""

from collections.abc import Iterator

from npbench.records import BASELINE, END_TO_END, RANKED_MODES
from npbench.report import matrix
from npbench.report.page import heatmaps
from npbench.report.page.contents import View
from npbench.report.page.details import Details
from npbench.report.page.facets import PLACE, place_of
from npbench.report.sweeps import Points, contests
from npbench.results import words
from npbench.results.summaries import Summary, seconds, time_ratio


class Scaling:
    """The sweeps among the cells on the page: over a parameter that `--set` varied, or over the thread limit."""

    def __init__(self, details: Details) -> None:
        self._facets = details.facets
        ranked = [cell for cell in details.shown if cell["mode"] in RANKED_MODES]
        self._titles = heatmaps.titles(ranked) | {BASELINE: "NumPy"}
        current = [
            cell
            for group in matrix.groups(ranked, matrix.APART - "threads")
            for cell in matrix.current(group)
        ]
        found = [
            (axis, points)
            for axis, points in contests(current)
            if axis == "threads" or any(cell["overrides"] for cell in _cells(points))
        ]
        self.shown, self._hidden, room = [], 0, details.room.swept
        for axis, points in sorted(
            found, key=lambda sweep: (sweep[0] == "threads", _cells(sweep[1])[0]["benchmark"])
        ):
            if (room := room - len(_cells(points))) >= 0:
                self.shown.append(self._sweep(axis, points))
            else:
                self._hidden += 1

    def left_out(self) -> Iterator[str]:
        if self._hidden:
            yield f"the charts of {words.count(self._hidden, 'sweep')}"

    def _sweep(self, axis: str, points: Points) -> View:
        cells = _cells(points)
        first = next((cell for cell in cells if cell["overrides"]), cells[0])
        benchmark = self._facets.benchmark(first)
        name = self._facets.benchmarks[benchmark]["name"] + words.held(first, axis, threads=True)
        place = [
            f"Preset {first['preset']}",
            words.machine(first),
            "end to end" * (first["mode"] == END_TO_END),
        ]
        return {
            "name": f"{name} by {axis}",
            "axis": axis,
            "place": " · ".join(filter(None, place)),
            "facets": {name: sorted({place_of(cell)[name] for cell in cells}) for name in PLACE}
            | {"benchmark": benchmark},
            "points": [
                {"x": x, "ranking": self._ranking(list(rivals.values()))} for x, rivals in points.items()
            ],
        }

    def _ranking(self, rivals: list[Summary]) -> list[View]:
        """The fastest first. Each names the slower ones over which its lead is within the noise."""
        return [
            {
                "title": self._titles[cell["framework"]],
                "framework": self._facets.of(cell)["framework"],
                "seconds": seconds(cell),
                "variant": words.variant(cell),
                "close": [
                    self._titles[other["framework"]]
                    for other in rivals[place + 1 :]
                    if (time_ratio(other, cell).low or 0) <= 1
                ],
            }
            for place, cell in enumerate(rivals)
        ]


def _cells(points: Points) -> list[Summary]:
    return [cell for rivals in points.values() for cell in rivals.values()]
