"""Rows of marks along a shared logarithmic axis, with a column for each framework if there are many."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from npbench.report.figures import scales
from npbench.report.figures.grid import MOST_ROWS, Heading
from npbench.report.figures.sheet import LARGE, PAGE, SMALL, Sheet, Style, fitting, measure, short

FEW = 40  # So many strips get a full row each, and room for their notes.
_ROW, _HEAD, _GAP, _FOOT = 0.135, 0.42, 0.13, 0.3


@dataclass(frozen=True)
class Strip:
    row: str
    column: str
    name: str  # within its row
    marks: dict[str, float]  # by their names in the legend
    note: str = ""


@dataclass(frozen=True)
class Ruler:
    name: str
    label: scales.Label
    legend: Mapping[str, Style]
    guide: float | None = None


def draw(
    sheet: Sheet, title: str, caption: str, strips: Sequence[Strip], columns: dict[str, Heading], ruler: Ruler
) -> None:
    few = len(strips) <= FEW
    if few:
        strips = [replace(strip, row=f"{strip.row} · {strip.name}", column="") for strip in strips]
        columns = {"": ("", "")}
    names = sheet.first(MOST_ROWS, list(dict.fromkeys(strip.row for strip in strips)), "rows")
    rows = {name: number for number, name in enumerate(names)}
    strips = [strip for strip in strips if strip.row in rows]
    left = max(measure(short(name, 64)) for name in rows) + _GAP
    notes = few * max(measure(short(strip.note, 64), 5.8) + _GAP for strip in strips)
    width = min(3.4, max((PAGE - left - notes) / len(columns) - _GAP, 2 if few else 0.85))
    head, height = 0.05 if few else _HEAD, _ROW * len(rows)
    used = {name for strip in strips for name in strip.marks}
    legend: dict[str, Style] = {
        name: style | {"linestyle": ""} for name, style in ruler.legend.items() if name in used
    }
    right = left + (width + _GAP) * len(columns) - _GAP
    sheet.begin(title, (right + notes, head + height + _FOOT), caption, legend)

    for name, number in rows.items():
        sheet.text(0, head + _ROW * (number + 0.47), short(name, 64))
    for strip in strips if few else ():
        sheet.text(right + _GAP, head + _ROW * (rows[strip.row] + 0.47), short(strip.note, 64), size=5.8)
    sheet.text((left + right) / 2, head + height + 0.23, ruler.name, ha="center")
    values = [value for strip in strips for value in strip.marks.values()] + [ruler.guide] * bool(ruler.guide)
    for place, (column, (name, note)) in enumerate(columns.items()):
        x = left + (width + _GAP) * place
        size = fitting(name, width + _GAP / 2, LARGE, "bold")
        sheet.text(x + width / 2, 0.1, name, ha="center", size=size, weight="bold")
        sheet.text(x + width / 2, 0.22, note, ha="center", size=fitting(note, width, SMALL), color="0.3")
        axes = sheet.axes(x, head, width, height)
        scales.logarithmic(
            axes, "x", list(filter(None, values)), ruler.label, max(3, int(width / (0.45 if few else 0.3)))
        )
        axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
        axes.tick_params(top=not few, labeltop=not few)
        axes.spines["left"].set_visible(False)
        lines = {*axes.get_xticks(), *scales.decades(*axes.get_xlim())}
        axes.vlines(sorted(lines), *axes.get_ylim(), color="0.84", linewidth=0.4, zorder=1)
        bands = range(0, len(rows), 2)
        axes.hlines(bands, *axes.get_xlim(), color="0.955", linewidth=_ROW * 72, zorder=0)
        if ruler.guide:
            axes.axvline(ruler.guide, color="0.4", linewidth=0.6)
        own = [strip for strip in strips if strip.column == column]
        starts, ends = ([end(strip.marks.values()) for strip in own] for end in (min, max))
        axes.hlines([rows[strip.row] for strip in own], starts, ends, color="0.55", linewidth=0.7)
        marks = defaultdict(list)
        for strip in own:
            for mark, value in strip.marks.items():
                marks[mark].append((value, rows[strip.row]))
        for mark in filter(marks.__contains__, legend):
            axes.plot(*zip(*marks[mark], strict=True), **legend[mark])
