"""Putting the page together, within its limit of size."""

import json
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable
from importlib import resources

import jinja2
from markupsafe import Markup

from npbench.keys import Columns
from npbench.records import BASELINE, FAILED, RANKED_MODES
from npbench.report import matrix
from npbench.report.page import heatmaps, listings
from npbench.report.page.contents import Material, Room, View
from npbench.report.page.details import TRACED, Details, moment, place, tone
from npbench.report.page.trends import Trends
from npbench.results import words
from npbench.results.summaries import Summary
from npbench.version import VERSION

MAX_BYTES = 9_500_000

_CHARTS = "vendor/chart.js-4.6.3"
_SCRIPTS = [
    f"{_CHARTS}/chart.umd.min.js",
    *(f"static/{name}.js" for name in ("dom", "tables", "filters", "charts", "details", "history")),
]
_PANELS: dict[str, Callable[[list[Summary], Details], View]] = {
    **dict.fromkeys(RANKED_MODES, heatmaps.panel),
    "latency": listings.latency,
    "infer": listings.models,
    "traced": listings.traced,
}


def render(material: Material) -> tuple[bytes, list[str]]:
    """The page, and a note on what it had no room for."""
    template, room = _environment().get_template("page.html"), Room()
    while True:
        context = _context(material, room)
        page = template.render(context).encode(errors="replace")
        # `Room` counts things, and users' names and messages can make each of them any size.
        if len(page) <= MAX_BYTES or not room.cells:
            return page, [context["left_out"]] * bool(context["left_out"])
        room = room.halved()


def _context(material: Material, room: Room) -> View:
    details, trends = Details(material, room), Trends(material, room)
    panels: dict[str, list[View]] = defaultdict(list)
    for group in reversed(matrix.groups(material.cells)):
        if not details.full:
            newest = max(group, key=lambda cell: cell["time"])
            about = {"newest": newest, "hardware": _hardware(material, group, newest)}
            panels[newest["mode"]].append(about | _PANELS[newest["mode"]](group, details))
    data = details.data() | {"history": trends.data()}

    hidden = _cells_left_out(material.cells, details) if details.full else []
    left_out = [*hidden, *details.left_out(), *trends.left_out()]
    advice = "The database holds it all, and --benchmark and --machine choose what a page covers."
    described: list[Columns] = [*details.shown, *trends.shown]
    return {
        "overview": _overview(material.cells),
        "left_out": f"Left out to keep the page small: {'; '.join(left_out)}. {advice}" * bool(left_out),
        "hidden_cells": hidden,
        "choices": {
            name: sorted({one[name] for one in described}) for name in ("machine", "preset", "threads")
        }
        | {"tag": sorted({tag for one in described for tag in material.tags_of(one)})},
        "frameworks": sorted(
            {one["framework"] for one in described}, key=lambda name: (name != BASELINE, name)
        ),
        "panels": {mode: panels[mode] for mode in _PANELS},
        "failures": [(number, cell) for number, cell in details.numbered() if cell["status"] in FAILED],
        "trends": trends,
        "data": data,
        "tags_of": material.tags_of,
        "label": matrix.labeller(material.cells),
    }


def _cells_left_out(cells: list[Summary], details: Details) -> list[str]:
    shown = set(map(id, details.shown))
    if not (hidden := [cell for cell in cells if id(cell) not in shown]):
        return []
    failed = sum(cell["status"] in FAILED for cell in hidden)
    where = [textwrap.shorten(place(group[0]), 100) for group in reversed(matrix.groups(hidden))]
    more = f" and {words.count(len(where) - 3, 'older panel')}" * (len(where) > 3)
    return [
        f"{len(hidden):,} of {len(cells):,} cells, {failed:,} of them failed ({', '.join(where[:3])}{more})"
    ]


def _overview(cells: list[Summary]) -> str:
    counts = [
        words.count(len({cell[noun] for cell in cells}), noun)
        for noun in ("benchmark", "framework", "machine")
    ]
    statuses = Counter(cell["status"] for cell in cells).most_common()
    tally = ", ".join(f"{count:,} {status}" for status, count in statuses)
    return (
        f"{', '.join(counts)}. Cells: {tally}. Last measured {moment(max(cell['time'] for cell in cells))}."
    )


def _hardware(material: Material, group: list[Summary], newest: Summary) -> str:
    hardware = json.loads(material.places[newest["run"], newest["host"]]["hardware"] or "{}")
    numpy = ", ".join(sorted({cell["numpy"] for cell in group if cell["numpy"]}))
    parts = [
        hardware.get("cpu") or "Hardware not recorded",
        hardware.get("cores") and words.count(hardware["cores"], "core"),
        hardware.get("memory_gib") and f"{hardware['memory_gib']} GiB",
        *hardware.get("gpus", ()),
        numpy and f"NumPy {numpy}",
        moment(newest["time"]),
    ]
    return " · ".join(filter(None, parts))


def _environment() -> jinja2.Environment:
    def read(name: str) -> str:
        return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals.update(words=words, place=place, tone=tone, TRACED=TRACED, version=VERSION)
    environment.globals.update(
        scripts=_SCRIPTS, licence=read(f"{_CHARTS}/LICENSE.md"), embed=lambda name: Markup(read(name))
    )
    return environment
