"""Figures of what a database holds."""

import contextlib
import dataclasses
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from npbench import keys
from npbench.arguments import PathLike, output_file
from npbench.errors import UsageError, suggestion
from npbench.records import BASELINE, END_TO_END, Findings
from npbench.report import matrix, privacy, remarks
from npbench.report.options import PlotOptions
from npbench.results import summaries, words
from npbench.results.queries import read, with_name
from npbench.results.store import latest_cells
from npbench.results.store.database import Store
from npbench.results.store.rows import Places
from npbench.results.summaries import Summary

if TYPE_CHECKING:
    from npbench.report.figures.kinds import Kind

_FORMATS = (".png", ".pdf", ".svg")
_PARETO_AXES = ("memory", "compile", "energy", "accuracy")
_FLAGS = {"preset": "-p", "dtype": "--dtype", "threads": "--threads", "machine": "--machine"}
_MOST_NOTES = 5


class _Choice(NamedTuple):
    kind: "Kind"
    group: list[Summary]
    places: Places
    others: list[str]  # the flags that would show another group


def plot(options: PlotOptions) -> Findings[Summary]:
    """Write the figure, and return the cells as it shows them."""
    from npbench.report.figures import kinds, sheet  # Late: Matplotlib is slow to import.

    kind, baseline, against, db = options.kind, options.baseline, options.against, options.db
    if kind not in kinds.KINDS:
        raise UsageError(f'unknown kind "{kind}"{_choices(kind, list(kinds.KINDS))}')
    _check_options(kind, baseline, against)
    path = output_file(options.file, _FORMATS, ", ".join(_FORMATS))
    option = baseline if kind == "heatmap" else against or ""

    def choose(machine: str | None) -> _Choice:
        found, places = read(dataclasses.replace(options, frameworks=None, machine=machine))
        if not found:
            raise UsageError(f"{db}: holds no cells to plot; `npbench run` measures some")
        if baseline != BASELINE and not any(matrix.is_named(cell, baseline) for cell in found):
            known = sorted({name for cell in found for name in (cell["framework"], words.port(cell))})
            raise UsageError(f'{db}: has no cells of the baseline "{baseline}"{_choices(baseline, known)}')
        asked = {id(cell) for cell in with_name(found, "framework", options.frameworks, options.suites)}
        kept = [cell for cell in found if id(cell) in asked or matrix.is_named(cell, baseline)]
        wanted = kinds.suited(kind, option, kept)
        modes = (END_TO_END,) * ("plain" in wanted.modes) if options.end_to_end else wanted.modes
        usable = [
            group
            for group in matrix.groups([cell for cell in kept if cell["mode"] in modes], wanted.apart)
            if any(id(cell) in asked for cell in group)
            and wanted.pick(matrix.current(group, baseline), option)
        ]
        hidden = (
            not options.end_to_end and "plain" in modes and any(cell["mode"] == END_TO_END for cell in kept)
        )
        if not usable and options.end_to_end:
            raise UsageError(f"{db}: holds no cells of `npbench run --end-to-end` that suit --kind {kind}")
        if not usable:
            traced = "; traced cells are never plotted" * any(cell["mode"] == "traced" for cell in kept)
            raise UsageError(
                f"{db}: holds no {wanted.needs}{traced}{'; --end-to-end shows those of that mode' * hidden}"
            )
        mixed = len({group[0]["dtype"] for group in usable}) > 1
        others = [_flags(group[0], wanted.apart, mixed) for group in reversed(usable[:-1])] + [
            "--end-to-end"
        ] * hidden
        return _Choice(wanted, usable[-1], places, others)

    free = options.machine is None and options.run is None
    chosen = _on_last_machine(choose, db) if free else choose(options.machine)
    picked = chosen.kind.pick(matrix.current(chosen.group, baseline), option)
    shown = privacy.Veil(chosen.places.values()).cells(picked)
    with sheet.written(path, kinds.footer(shown, chosen.places)) as page:
        page.notes += _left_out(chosen.group, baseline, failures=kind not in ("heatmap", "lines"))
        drawn = chosen.kind.draw(page, shown, option)
    others, more = chosen.others[:_MOST_NOTES], len(chosen.others) - _MOST_NOTES
    notes = [f"not shown: {flags}" for flags in others + [f"{more} more like those"] * (more > 0)]
    return Findings(drawn, summaries.COLUMNS, {"notes": page.notes + notes})


def _on_last_machine(choose: Callable[[str | None], _Choice], db: PathLike) -> _Choice:
    """The other machines' cells are summarised only if the last one's give no figure."""
    with Store(db) as store:
        machines = latest_cells.machines(store)
    if len(machines) > 1:
        with contextlib.suppress(UsageError):
            chosen = choose(machines[0])
            chosen.others.extend(f"--machine {shlex.quote(name)}" for name in machines[1:])
            return chosen
    return choose(None)


def _flags(cell: Summary, apart: keys.Key, mixed: bool) -> str:
    """The dtype is named only where there are several."""
    values = dict(zip(apart, apart.of(cell), strict=True))
    if not mixed:
        values.pop("dtype", None)
    return " ".join(
        f"{flag} {shlex.quote(str(values[name]))}" for name, flag in _FLAGS.items() if name in values
    )


def _check_options(kind: str, baseline: str, against: str | None) -> None:
    if baseline != BASELINE and kind != "heatmap":
        raise UsageError(f"--baseline is for the heatmap, not for --kind {kind}")
    if against is not None and kind not in ("scaling", "pareto"):
        raise UsageError(f"--against is for --kind scaling or pareto, not for {kind}")
    if against is not None and kind == "pareto" and against not in _PARETO_AXES:
        raise UsageError(
            f'--against: a Pareto front has no axis "{against}"{_choices(against, _PARETO_AXES)}'
        )


def _choices(name: str, known: Sequence[str]) -> str:
    return suggestion(name, known, f"choose from {', '.join(known)}")


def _left_out(group: list[Summary], baseline: str, failures: bool) -> list[str]:
    kept = {id(cell) for cell in matrix.current(group, baseline)} - set(map(id, matrix.current(group)))
    notes = list(remarks.outdated([cell for cell in group if id(cell) not in kept]))
    if failures and (count := sum(cell["status"] != "ok" for cell in matrix.current(group))):
        notes.append(
            f"not shown: {words.count(count, 'cell')} without a valid result; `npbench results` says why"
        )
    return notes
