"""Small charts side by side, which share a legend."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from npbench import keys
from npbench.records import BASELINE
from npbench.report.figures.sheet import LARGE, NORMAL, PAGE, Sheet, Style, fitting, measure, short
from npbench.results import words
from npbench.results.summaries import Summary

MOST = 60
# Okabe and Ito's colours, then Paul Tol's: both are made for colour-blind readers.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #332288 #882255 #999933 #117733".split()
_MARKERS = "osD^vP<>X*"
_DASHES = ("-", "--", ":", "-.")
_LEFT, _TOP, _BOTTOM = 0.4, 0.2, 0.3


@dataclass(frozen=True)
class Panel:
    title: str
    x: str
    cells: list[Summary]


def legend(
    cells: Iterable[Summary],
    name: Callable[[Summary], str] = words.variant,
    family: str = "framework",
) -> dict[str, Style]:
    """A style for each name: a colour for its family, and a marker for its place in it."""
    families: dict[str, set[str]] = {}
    for cell in cells:
        families.setdefault(keys.Key(family).of(cell)[0], set()).add(name(cell))
    alone = len(families.keys() - {BASELINE}) == 1
    colours, styles = itertools.cycle(_COLOURS), {}
    for group in sorted(families, key=lambda group: (group != BASELINE, group)):
        for place, label in enumerate(sorted(families[group])):
            if place == 0 or alone:
                colour = "black" if group == BASELINE else next(colours)
            marker, dashes = _MARKERS[place % len(_MARKERS)], _DASHES[place % len(_DASHES)]
            styles[label] = {"color": colour, "marker": marker, "linestyle": dashes}
    return styles


def lay_out(
    sheet: Sheet, title: str, caption: str, panels: Sequence[Panel], y: str, styles: dict[str, Style]
) -> list[tuple[Panel, Axes, int]]:
    """Each panel's axes, and how many ticks fit along them."""
    across = next(
        count for count, most in ((1, 1), (2, 4), (3, 9), (4, 20), (6, math.inf)) if len(panels) <= most
    )
    total = 5.1 if across == 1 else PAGE
    step = (total - 0.12) / across
    width, height = step - _LEFT - 0.06, {1: 2.7, 2: 1.9, 3: 1.35, 4: 1.0, 6: 0.62}[across]
    # An axis that all panels share is named once, below them.
    shared = len({panel.x for panel in panels}) == 1
    pitch = _TOP + height + _BOTTOM - 0.13 * shared
    body = pitch * math.ceil(len(panels) / across) + 0.15 * shared
    sheet.begin(title, (total, body), caption, styles)
    sheet.text(0.03, (body - 0.1) / 2, y, rotation=90, ha="center", rotation_mode="anchor")
    sheet.text((total + _LEFT) / 2, body - 0.07, panels[0].x * shared, ha="center")
    found = []
    for number, panel in enumerate(panels):
        left, top = 0.12 + step * (number % across) + _LEFT, pitch * (number // across) + _TOP
        name = short(panel.title, int(step * 24))
        size = fitting(name, step - 0.08, LARGE if across < 4 else NORMAL, "bold")
        middle = left + width - max(width, measure(name, size, "bold")) / 2
        sheet.text(middle, top - 0.08, name, ha="center", size=size, weight="bold")
        if not shared:
            sheet.text(left + width / 2, top + height + 0.21, short(panel.x, 24), ha="center", size=5.8)
        axes = sheet.axes(left, top, width, height)
        axes.grid()
        found.append((panel, axes, max(3, int(width / 0.36))))
    return found
