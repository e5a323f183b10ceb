"""A page with a title, a legend and a caption, on which everything is placed in inches."""

import contextlib
import functools
import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from npbench import files
from npbench.errors import UsageError

T = TypeVar("T")
Style = dict[str, Any]  # of a Line2D

PAGE = 7.2  # the width of two columns of text
SMALL, NORMAL, LARGE = 5.2, 6.5, 7.5  # points
_MARGIN, _TITLE, _LEGEND_ROW, _CAPTION_ROW = 0.12, 0.32, 0.15, 0.108
_CAPTION = 5.8  # points
_DPI = 200
_LONGEST_NAME = 48
_TICKS = {
    "major.size": 2,
    "major.width": 0.5,
    "major.pad": 1.5,
    "color": "0.45",
    "labelcolor": "black",
    "labelsize": 5.8,
}
_STYLE: dict[str, Any] = {
    "font.size": NORMAL,
    "text.parse_math": False,
    "text.hinting": "none",  # It takes time, and makes text wider than it was measured.
    "svg.fonttype": "none",
    "svg.hashsalt": "npbench",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "axes.linewidth": 0.5,
    "axes.edgecolor": "0.45",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.4,
    "lines.markeredgewidth": 0.6,
} | {f"{axis}tick.{name}": value for axis in "xy" for name, value in _TICKS.items()}
# Without a date, the same cells give the same file.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Sheet:
    """After `begin`, x and y count from the top left corner of the body."""

    def __init__(self, footer: str) -> None:
        self.footer = footer
        self.notes: list[str] = []  # what the figure leaves out; they end its caption
        self.figure = Figure()

    def first(self, limit: int, items: Sequence[T], noun: str) -> Sequence[T]:
        if len(items) > limit:
            self.notes.append(
                f"not shown: {len(items) - limit:,} of {len(items):,} {noun}; choose which to show with -b and -f"
            )
        return items[:limit]

    def begin(
        self, title: str, size: tuple[float, float], caption: str, legend: Mapping[str, Style] | None = None
    ) -> None:
        title = short(title, 90)
        width = max(size[0], 3.3, measure(title, 9, "bold"))
        entries = list(_flow(legend or {}, width))
        head = _TITLE + (entries[-1][1] + _LEGEND_ROW if entries else 0)
        notes = [f"{note[0].upper()}{note[1:].partition(';')[0]}." for note in self.notes]
        lines = _wrapped(" ".join([caption, self.footer, *notes]), width)
        self._height = head + size[1] + 0.08 + _CAPTION_ROW * len(lines) + _MARGIN
        self._width, self._head = width + 2 * _MARGIN, head
        self.figure.set_size_inches(self._width, self._height)
        downwards = Affine2D().scale(1, -1).translate(_MARGIN, self._height - head)
        self.inches = downwards + self.figure.dpi_scale_trans
        self.text(0, 0.17 - head, title, size=9, weight="bold")
        for x, y, label, style in entries:
            y += _TITLE + 0.04 - head
            ends = [x, x + 0.1, x + 0.2]
            self.figure.add_artist(Line2D(ends, [y] * 3, markevery=[1], transform=self.inches, **style))
            self.text(x + 0.25, y, label)
        for number, line in enumerate(lines):
            self.text(0, size[1] + 0.13 + _CAPTION_ROW * number, line, size=_CAPTION, color="0.25")

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        if text:
            self.figure.text(x, y, _printable(text), transform=self.inches, va="center_baseline", **style)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        left, bottom = (_MARGIN + x) / self._width, 1 - (self._head + y + height) / self._height
        axes = self.figure.add_axes((left, bottom, width / self._width, height / self._height))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(0, 0)  # Finding a place for its empty label would lay out every tick twice.
        return axes


@contextlib.contextmanager
def written(path: Path, footer: str) -> Iterator[Sheet]:
    """A sheet that is saved when the block ends. The user's own Matplotlib settings have no say in it."""
    kind, drawn = path.suffix.lower()[1:], io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        sheet = Sheet(footer)
        yield sheet
        sheet.figure.savefig(drawn, format=kind, dpi=_DPI, metadata=_METADATA[kind])
    if kind != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        sheet.notes.append(
            "some characters are not in the font and show as boxes; an .svg keeps them as text"
        )
    try:
        files.write(path, drawn.getvalue())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; name another file with -o") from None


@functools.lru_cache(maxsize=4096)
def measure(text: str, size: float = NORMAL, weight: str = "normal") -> float:
    """The width of a text in inches."""
    font = FontProperties(size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(_printable(text), font, ismath=False)[0] / 72


def fitting(text: str, width: float, size: float = NORMAL, weight: str = "normal") -> float:
    """The font size, at most `size`, at which a text is no wider than `width`."""
    return min(size, math.floor(10 * size * width / (measure(text, size, weight) or width)) / 10)


def short(name: str, limit: int = _LONGEST_NAME) -> str:
    """Cut in the middle, since names in a sweep differ at their ends."""
    return name if len(name) <= limit else f"{name[: limit // 2 - 1]}…{name[-(limit // 2) :]}"


def _wrapped(text: str, width: float) -> list[str]:
    lines: list[str] = []
    room = 0.0
    for word in map(short, _printable(text).split()):
        needed = measure(word, _CAPTION) + 0.032  # with a space
        if needed > room:
            lines, room = [*lines, ""], width
        lines[-1] = f"{lines[-1]} {word}".lstrip()
        room -= needed
    return lines


def _flow(legend: Mapping[str, Style], width: float) -> Iterator[tuple[float, float, str, Style]]:
    step = 0.37 + max((measure(short(label)) for label in legend), default=0)
    across = max(1, int((width + 0.12) / step))
    for number, (label, style) in enumerate(legend.items()):
        yield step * (number % across), _LEGEND_ROW * (number // across), short(label), style


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)
