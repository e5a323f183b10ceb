"""The heatmap of speedups over NumPy."""

import math
import textwrap
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from npbench.errors import UsageError
from npbench.reports import words
from npbench.reports.matrix import Line, Matrix, Square

FORMATS = (".png", ".pdf", ".svg")

# ColorBrewer's orange-purple, which every common colour blindness leaves distinct.
_COLOURS = ScalarMappable(LogNorm(1 / 100, 100, clip=True), "PuOr")
# Inches.
_COLUMN, _ROW, _HEAD, _MARGIN, _LETTER = 1.12, 0.32, 0.5, 0.15, 0.068
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42, "font.size": 8}
_MAX_PIXELS = 2**15


def check_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"{path}: the name must end in {', '.join(FORMATS)}")
    if not path.absolute().parent.is_dir():
        raise UsageError(f"{path}: the folder {path.parent} does not exist")


def draw(matrix: Matrix, hardware: dict[str, Any], path: Path) -> None:
    labels = _MARGIN + _LETTER * max(14, *(len(line.label) for line in matrix.lines))
    columns = [labels + _COLUMN * (0.8 + place) for place in range(len(matrix.frameworks))]
    width = max(labels + _COLUMN * (0.8 + len(columns)) + _MARGIN, 5.0)
    caption = textwrap.wrap(_caption(matrix, hardware), int((width - 2 * _MARGIN) / 0.054))
    top = _HEAD + 0.35
    bottom = top + _ROW * (len(matrix.lines) + 1) + 0.1
    height = bottom + 0.75 + 0.135 * len(caption) + _MARGIN
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        axes.axis("off")
        title = f"Speedup over NumPy, preset {matrix.cells[0]['preset']}"
        axes.text(_MARGIN, 0.25, title, size=11, weight="bold", va="center")
        _text(axes, labels + 0.4 * _COLUMN, top - _ROW - 0.04, "NumPy", "time per call", weight="bold")
        for left, (name, cell) in zip(columns, matrix.frameworks.items(), strict=True):
            twins = sum(other["full_name"] == cell["full_name"] for other in matrix.frameworks.values()) > 1
            heading = name if twins else cell["full_name"]
            version = cell["version"] if cell["variant"] else ""
            _text(axes, left + _COLUMN / 2, top - _ROW - 0.04, heading, version, weight="bold")
            coverage = f"{matrix.coverage(name)} of {len(matrix.lines)} valid"
            total = matrix.total(name)
            _box(axes, left, bottom - _ROW, total, words.times(total) or "no total", coverage, weight="bold")
        for place, line in enumerate(matrix.lines):
            y = top + place * _ROW
            _row_heading(axes, labels, y, line)
            for left, name in zip(columns, matrix.frameworks, strict=True):
                _square(axes, left, y, line.squares.get(name))
        if columns:
            total_label = f"Geometric mean of {len(matrix.common())}"
            axes.text(
                columns[0] - 0.08, bottom - _ROW / 2, total_label, ha="right", va="center", weight="bold"
            )
        _legend(figure, width, height, bottom + 0.2)
        axes.text(
            _MARGIN, bottom + 0.75, "\n".join(caption), size=6.5, va="top", color="0.25", linespacing=1.4
        )
        try:
            figure.savefig(path, dpi=min(150, _MAX_PIXELS / max(width, height)))
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None


def _row_heading(axes: Axes, x: float, y: float, line: Line) -> None:
    axes.text(x - 0.02, y + _ROW / 2, line.label, ha="right", va="center")
    time = words.seconds(line.baseline_s) or (line.baseline["status"] if line.baseline else "not run")
    axes.text(x + 0.7 * _COLUMN, y + _ROW / 2, time, ha="right", va="center", color="0.3")


def _square(axes: Axes, x: float, y: float, square: Square | None) -> None:
    if square is None:
        _text(axes, x + _COLUMN / 2, y, "–", "not run", color="0.55")
    elif (shown := square.best or square.library) is None:
        _box(axes, x, y, None, f"{'✗ ' * square.failed}{square.status}", "", failed=square.failed)
    else:
        note = shown["variant"] + "*" * (shown["origin"] == "derived")
        if square.best and square.library:
            note += f" · lib {words.times(square.library['speedup'])}"
        _box(axes, x, y, shown["speedup"], words.times(shown["speedup"]) + " ✗" * square.failed, note)


def _box(
    axes: Axes,
    x: float,
    y: float,
    value: float | None,
    text: str,
    note: str,
    failed: bool = False,
    **style: Any,
) -> None:
    if value is None:
        face, ink = ("0.25", "white") if failed else ("0.88", "0.3")
        axes.add_patch(Rectangle((x, y), _COLUMN, _ROW, facecolor=face, edgecolor="white"))
    else:
        ink = "white" if abs(math.log10(value)) > 1.15 else "black"
        colour = _COLOURS.to_rgba(np.array([value]))[0]
        axes.add_patch(Rectangle((x, y), _COLUMN, _ROW, facecolor=colour, edgecolor="white"))
    _text(axes, x + _COLUMN / 2, y, text, note, color=ink, **style)


def _text(axes: Axes, x: float, y: float, text: str, note: str, color: str = "black", **style: Any) -> None:
    """A value over a smaller note, each shrunk to fit its column."""
    place: dict[str, Any] = {"ha": "center", "va": "center", "color": color}
    axes.text(
        x, y + _ROW * (0.35 if note else 0.5), text, size=min(8.5, 118 / max(len(text), 1)), **place, **style
    )
    if note:
        axes.text(x, y + _ROW * 0.76, note, size=min(6, 135 / len(note)), **place)


def _legend(figure: Figure, width: float, height: float, y: float) -> None:
    place = figure.add_axes((0.5 - 1.9 / width, 1 - (y + 0.12) / height, 3.8 / width, 0.12 / height))
    bar = figure.colorbar(_COLOURS, cax=place, orientation="horizontal")
    bar.set_ticks(
        [0.01, 0.1, 1, 10, 100], labels=["≤ 0.01×\nslower", "0.1×", "1×\nNumPy", "10×", "≥ 100×\nfaster"]
    )
    bar.minorticks_off()
    place.tick_params(labelsize=7, length=2)


def _caption(matrix: Matrix, hardware: dict[str, Any]) -> str:
    first = matrix.cells[0]
    gpus = "".join(f", {name}" for name in hardware["gpus"])
    numpy = ", ".join(sorted({cell["numpy"] for cell in matrix.cells}))
    trials = sorted({cell["trials"] for cell in matrix.cells if cell["trials"]}) or [0]
    evidence = words.count(trials[0], "trial") if len(trials) == 1 else f"{trials[0]} to {trials[-1]} trials"
    warnings = {
        f"{c['full_name']}: {c['settings']['warning']}." for c in matrix.cells if c["settings"].get("warning")
    }
    return " ".join(
        [
            f"Machine {first['machine']}: {hardware['cpu']}, {words.count(hardware['cores'], 'core')},",
            f"{hardware['memory_gib']} GiB{gpus}. {words.count(first['threads'], 'thread')}, NumPy {numpy},",
            f"{evidence} per cell. Each cell shows its fastest valid variant; * derived from the NumPy code;",
            "✗ a variant failed. The mean covers the benchmarks on which every ranked framework is valid,",
            "and leaves out lib variants.",
            *sorted(warnings),
        ]
    )
