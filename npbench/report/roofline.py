"""What the roofline shows, in a figure and on the page."""

from dataclasses import dataclass

from npbench import keys
from npbench.records import LIBRARY_VARIANTS
from npbench.report import matrix
from npbench.results import roofline, words
from npbench.results.summaries import Summary, by_case, ordered, seconds

Point = tuple[float, float]  # operations per byte, and operations a second

CAPTION = (
    "The lines are the machine's peak rates and its bandwidth at each level of memory. A grey bar is a case's own "
    "limit, which follows from its dtypes and from how much of its data fits into each cache. Operations and bytes are "
    "the reference's, so a case's cells lie above each other."
)
_MOST_CELLS = 40


@dataclass(frozen=True)
class Stack:
    """One case's cells."""

    label: str
    intensity: float
    limit: float
    cells: list[Summary]


@dataclass(frozen=True)
class Chart:
    stacks: list[Stack]  # from left to right
    peaks: dict[str, float]  # by their labels, as are the next
    bandwidths: dict[str, float]
    notes: list[str]

    @property
    def cells(self) -> list[Summary]:
        return [cell for stack in self.stacks for cell in stack.cells]

    def roofs(self, left: float, right: float) -> dict[str, tuple[Point, Point]]:
        """Each line's two ends. It stops where it meets the highest of the other kind."""
        top, widest = max(self.peaks.values()), max(self.bandwidths.values())
        slopes = {name: ((left, left * rate), (top / rate, top)) for name, rate in self.bandwidths.items()}
        return slopes | {name: ((rate / widest, rate), (right, rate)) for name, rate in self.peaks.items()}

    def span(self) -> tuple[float, float]:
        """Intensities that take in every case and every corner of the roofs."""
        corners = [peak / rate for peak in self.peaks.values() for rate in self.bandwidths.values()]
        intensities = [stack.intensity for stack in self.stacks]
        return min(min(corners) / 6, min(intensities) / 1.5), max(max(corners) * 8, max(intensities) * 1.5)


def has_place(cell: Summary) -> bool:
    """A logarithmic axis has none for a call that only copies, or that only computes."""
    return cell["status"] == "ok" and bool(cell["of_limit"] and cell["flops"] and cell["bytes"])


def rate(cell: Summary) -> float:
    return (cell["flops"] or 0) / seconds(cell)


def chart(group: list[Summary]) -> Chart:
    """Of one machine and thread limit, among whose cells one `has_place`."""
    cells, notes = ordered(filter(has_place, group)), []
    label = matrix.labeller(group)
    if missing := sorted({label(cell) for cell in group if cell["status"] == "ok"} - set(map(label, cells))):
        more = f" and {len(missing) - 5} more" * (len(missing) > 5)
        names = ", ".join(missing[:5]) + more
        notes.append(
            f"not shown, for want of a limit or of any operations: {names}; `npbench results` says why"
        )
    if len(cells) > _MOST_CELLS and len(cells) > len(best := _fastest(cells)):
        cells = best
        notes.append("each framework shows only its fastest variant; choose fewer cells with -b and -f")
    if any(map(roofline.is_rough, cells)):
        notes.append(roofline.ROUGH)
    stacks = []
    for case in by_case(cells):
        newest = max(case, key=_trust)
        limit = rate(newest) / (newest["of_limit"] or 1)
        stacks.append(Stack(label(newest), (newest["flops"] or 0) / (newest["bytes"] or 1), limit, case))
    roofs = (max(cells, key=_trust)["roofline"] or {})["roofs"]
    return Chart(
        sorted(stacks, key=lambda stack: stack.intensity),
        {f"{name}, {words.rate(peak, 'FLOP')}": peak for name, peak in roofs["peak"].items()},
        {f"{one['name']}, {words.rate(one['total'], 'B')}": one["total"] for one in roofs["levels"]},
        notes,
    )


def _trust(cell: Summary) -> tuple[bool, str]:
    return not roofline.is_rough(cell), cell["time"]


def _fastest(cells: list[Summary]) -> list[Summary]:
    return [
        min(square, key=lambda cell: (cell["variant"] in LIBRARY_VARIANTS, seconds(cell)))
        for case in by_case(cells)
        for square in keys.Key("framework").groups(case)
    ]
