"""Cells that differ in one number only: a parameter, or the thread limit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from npbench import keys
from npbench.records import LIBRARY_VARIANTS
from npbench.results.summaries import Summary, seconds

Points = dict[float, dict[str, Summary]]  # by position, the least first, and then by framework


def sweeps(cells: list[Summary]) -> Iterator[tuple[str, list[Summary]]]:
    """Each number that takes several values while all else stays, with the cells along it."""
    found: dict[tuple[Any, ...], list[list[Summary]]] = defaultdict(list)
    same = keys.RIVALS - keys.SIZE - "threads" + "digest"
    for point in (same + "parameters" + "threads").groups(cells):
        place = point[0]["parameters"] | {"threads": point[0]["threads"]}
        for axis, value in place.items():
            if type(value) in (int, float):
                rest = repr(sorted((place | {axis: None}).items()))
                found[axis, same.of(point[0]), rest].append(point)
    for (axis, *_), points in found.items():
        if len(points) > 1:
            yield axis, [cell for point in points for cell in point]


def contests(cells: list[Summary]) -> Iterator[tuple[str, Points]]:
    """The same, with each framework's fastest valid variant at each point, `lib` variants aside."""
    ranked = [
        cell
        for cell in cells
        if cell["status"] == "ok" and cell["median_s"] and cell["variant"] not in LIBRARY_VARIANTS
    ]
    for axis, sweep in sweeps(ranked):
        points: Points = defaultdict(dict)
        for cell in sorted(sweep, key=lambda cell: (position(cell, axis), seconds(cell))):
            points[position(cell, axis)].setdefault(cell["framework"], cell)
        yield axis, points


def position(cell: Summary, axis: str) -> float:
    return cell["threads"] if axis == "threads" else cell["parameters"][axis]
