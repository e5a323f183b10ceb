"""A table of coloured boxes, with a row for each benchmark and a column for each framework."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection

from npbench.report.figures.sheet import LARGE, NORMAL, PAGE, SMALL, Sheet, measure, short
from npbench.report.matrix import Matrix, Square

MOST_ROWS = 120
_ROW, _HEAD, _GAP, _PAD, _SCALE = 0.142, 0.29, 0.06, 0.035, 0.45

Heading = tuple[str, str]  # a name over a smaller note


@dataclass(frozen=True)
class Box:
    text: str
    value: float | None = None  # for its colour; without one the box is grey
    detail: str = ""
    variant: str = ""
    marks: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Row:
    label: str
    lead: str  # of the baseline
    boxes: list[Box]


@dataclass(frozen=True)
class Grid:
    lead: Heading
    columns: list[Heading]
    rows: Sequence[Row]
    total: Row
    colours: ScalarMappable
    ticks: Mapping[float, str]


def headings(matrix: Matrix) -> list[Heading]:
    """Each framework's name and version. Two of one full name go by their descriptors' names."""
    names = [cell["full_name"] for cell in matrix.frameworks.values()]
    return [
        (
            short(cell["full_name"] if names.count(cell["full_name"]) == 1 else name, 24),
            short(cell["version"], 24) if cell["variant"] else "",
        )
        for name, cell in matrix.frameworks.items()
    ]


def blank(square: Square | None) -> Box:
    """The box of a square that has no number."""
    if square is None:
        return Box("not run")
    return Box("✗ " * square.failed + square.status, failed=square.failed)


def draw(sheet: Sheet, title: str, caption: str, grid: Grid) -> None:
    rows = [replace(row, label=short(row.label)) for row in sheet.first(MOST_ROWS, grid.rows, "rows")]
    labels = max(measure(row.label) for row in rows)
    leads = max(measure(grid.lead[0], LARGE, "bold"), measure(grid.lead[1], SMALL), 0.5)
    left = max(labels + leads + 0.16, measure(grid.total.label, weight="bold") + 0.08)
    boxes = [box for row in rows for box in row.boxes]
    tags = {box.variant: short(box.variant, 30) for box in boxes if box.variant}
    text_end, column = _widths(boxes, grid, tags)
    if left + column * len(grid.columns) > PAGE and tags:
        tags = _initials(tags)
        caption += f" Variants: {', '.join(f'{tag} {short(name)}' for name, tag in tags.items())}."
        text_end, column = _widths(boxes, grid, tags)
    width, bottom = left + column * len(grid.columns), _HEAD + _ROW * (len(rows) + 1) + _GAP
    sheet.begin(title, (width, bottom + _SCALE), caption)

    centres = [(left + column * (place + 0.5), "center") for place in range(len(grid.columns))]
    for (x, side), (name, note) in zip(
        [(left - 0.08, "right"), *centres], [grid.lead, *grid.columns], strict=True
    ):
        sheet.text(x, 0.08, name, ha=side, size=LARGE, weight="bold")
        sheet.text(x, 0.2, note, ha=side, size=SMALL, color="0.3")
    values = [box.value for box in (*boxes, *grid.total.boxes) if box.value is not None]
    shades = dict(zip(values, grid.colours.to_rgba(np.array(values, float)).tolist(), strict=True))
    corners, faces = [], []
    for number, row in enumerate([*rows, grid.total]):
        is_total = number == len(rows)
        top = _HEAD + _ROW * number + _GAP * is_total
        y, weight = top + _ROW * 0.47, "bold" if is_total else "normal"
        sheet.text(0, y, row.label, weight=weight)
        sheet.text(left - 0.08, y, row.lead, ha="right", color="0.3")
        for place, box in enumerate(row.boxes):
            x = left + column * place
            face, ink = _colours(box, shades)
            corners.append([(x, top), (x + column, top), (x + column, top + _ROW), (x, top + _ROW)])
            faces.append(face)
            if box.value is None and not box.detail:
                sheet.text(x + column / 2, y, box.text, ha="center", size=5.8, color=ink)
                continue
            sheet.text(x + text_end, y, box.text, ha="right", color=ink, weight=weight)
            sheet.text(x + text_end + _PAD, y, box.detail, size=SMALL, color=ink)
            tag = tags.get(box.variant, "") + box.marks
            sheet.text(x + column - _PAD, y, tag, ha="right", size=SMALL, color=ink, style="italic")
    sheet.figure.add_artist(
        PolyCollection(corners, facecolors=faces, edgecolors="white", linewidths=0.6, transform=sheet.inches)
    )

    length = min(2.8, max(width, 3.3) - 0.5)
    strip = sheet.axes((max(width, 3.3) - length) / 2, bottom + 0.12, length, 0.07)
    bar = sheet.figure.colorbar(grid.colours, cax=strip, orientation="horizontal")
    bar.set_ticks(list(grid.ticks), labels=list(grid.ticks.values()))
    bar.minorticks_off()


def _widths(boxes: list[Box], grid: Grid, tags: dict[str, str]) -> tuple[float, float]:
    """Where in a box its number ends, and how wide a column is."""

    def widest(texts: Sequence[str], size: float, weight: str = "normal") -> float:
        # Digits are equally wide, so few texts need measuring.
        shapes = {text.translate(str.maketrans("123456789", "0" * 9)) for text in texts}
        return max((measure(shape, size, weight) for shape in shapes), default=0)

    totals = grid.total.boxes
    numbers = [box.text for box in boxes if box.value is not None or box.detail]
    text = max(widest(numbers, NORMAL), widest([box.text for box in totals], NORMAL, "bold"))
    rest = widest([box.detail for box in boxes], SMALL) + _PAD
    rest += widest([tags.get(box.variant, "") + box.marks for box in boxes], SMALL)
    content = text + max(rest, widest([box.detail for box in totals], SMALL)) + 3 * _PAD
    heading = max((max(measure(a, LARGE, "bold"), measure(b, SMALL)) for a, b in grid.columns), default=0)
    column = max(content, heading + 2 * _PAD, 0.62)
    return _PAD + text + (column - content) / 2, column


def _colours(box: Box, shades: dict[float, list[float]]) -> tuple[Sequence[float], str]:
    """A box's colour, and the ink that is easiest to read on it."""
    if box.value is None:
        return ((0.2, 0.2, 0.2, 1), "white") if box.failed else ((0.89, 0.89, 0.89, 1), "0.3")
    red, green, blue, _ = face = shades[box.value]
    luminance = 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2
    return face, "white" if luminance < 0.22 else "black"


def _initials(names: Iterable[str]) -> dict[str, str]:
    """Each name's first letter, with a number where several share it."""
    alike = [list(group) for _, group in itertools.groupby(sorted(names), key=lambda name: name[0])]
    return {
        name: name[0] + str(number) * (len(group) > 1)
        for group in alike
        for number, name in enumerate(group, 1)
    }
