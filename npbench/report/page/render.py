"""Putting the page together, within its limit of size."""

import json
import textwrap
from collections import Counter
from collections.abc import Callable
from importlib import resources

import jinja2
from markupsafe import Markup

from npbench import keys
from npbench.records import EXTERNAL, FAILED, RANKED_MODES, framework_of
from npbench.report import matrix, roofline
from npbench.report.page import facets, heatmaps, listings, rooflines
from npbench.report.page.contents import Material, Room, View
from npbench.report.page.details import TRACED, Details
from npbench.report.page.facts import moment, place, tone
from npbench.report.page.scaling import Scaling
from npbench.report.page.trends import Trends
from npbench.results import words
from npbench.results.summaries import Summary
from npbench.version import VERSION

MAX_BYTES = 9_500_000

_CHARTS = "vendor/chart.js-4.6.3"
# In the order in which they are loaded. A script uses only those before it.
_STYLES = "theme page filters totals tables heatmap charts details".split()
_SCRIPTS = "dom words view filters sorting keys tables totals axes gallery".split()
_SCRIPTS += "sweeps rooflines history samples details start".split()
_PANELS: dict[str, Callable[[list[Summary], Details], View]] = {
    **dict.fromkeys(RANKED_MODES, heatmaps.panel),
    "latency": listings.latency,
    "infer": listings.models,
    "traced": listings.traced,
    EXTERNAL: listings.imported,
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
    details = Details(material, room)
    panels: dict[str, list[View]] = {kind: [] for kind in _PANELS}
    for group in reversed(matrix.groups(material.cells)):
        if not details.full:
            newest = max(group, key=lambda cell: cell["time"])
            kind = EXTERNAL if newest["origin"] == EXTERNAL else newest["mode"]
            about = {"id": facets.address(newest, matrix.APART), "newest": newest}
            about["hardware"] = _hardware(material, group, newest)
            panels[kind].append(about | _PANELS[kind](group, details))
    trends, scaling = Trends(material, room, details.facets), Scaling(details)
    data = details.data() | {"history": trends.data(), "sweeps": scaling.shown}
    data["rooflines"] = rooflines.charts(details)
    data["benchmarks"] = details.facets.benchmarks
    data["totals"] = {
        one["id"]: one["totals"] for mode in RANKED_MODES for one in panels[mode] if one["totals"]
    }

    hidden = _cells_left_out(material.cells, details) if details.full else []
    left_out = [*hidden, *details.left_out(), *scaling.left_out(), *trends.left_out()]
    advice = "The database holds it all, and --benchmark and --machine choose what a page covers."
    described: list[keys.Columns] = [*details.shown, *trends.shown]
    return {
        "overview": _overview(material.cells),
        "left_out": f"Left out to keep the page small: {'; '.join(left_out)}. {advice}" * bool(left_out),
        "hidden_cells": hidden,
        "choices": details.facets.choices(described),
        "frameworks": facets.frameworks(described),
        "panels": panels,
        "failures": [(name, cell) for name, cell in details.named() if cell["status"] in FAILED],
        "trends": trends,
        "data": data,
        "facets_of": details.facets.of,
        "label": matrix.labeller(material.cells),
    }


def _cells_left_out(cells: list[Summary], details: Details) -> list[str]:
    shown = set(map(id, details.shown))
    if not (hidden := [cell for cell in cells if id(cell) not in shown]):
        return []
    failed = sum(cell["status"] in FAILED for cell in hidden)
    where = [textwrap.shorten(place(group[0]), 120) for group in reversed(matrix.groups(hidden))]
    more = f" and {words.count(len(where) - 3, 'older panel')}" * (len(where) > 3)
    return [
        f"{len(hidden):,} of {len(cells):,} cells, {failed:,} of them failed ({', '.join(where[:3])}{more})"
    ]


def _overview(cells: list[Summary]) -> str:
    counts = [
        words.count(len(set(map(keys.BENCHMARK.of, cells))), "benchmark"),
        words.count(len({framework_of(cell["framework"]) for cell in cells}), "framework"),
        words.count(len({cell["machine"] for cell in cells}), "machine"),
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
        # The panel's title has the processor of a machine that nobody has named.
        (newest["cpu"] or "Hardware not recorded") * (words.machine(newest) == newest["machine"]),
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
        place_of=facets.place_of,
        ROOFLINE=roofline.CAPTION,
        styles=[Markup(read(f"static/{name}.css")) for name in _STYLES],
        scripts=[
            Markup(read(path))
            for path in (f"{_CHARTS}/chart.umd.min.js", *(f"static/{name}.js" for name in _SCRIPTS))
        ],
        licence=read(f"{_CHARTS}/LICENSE.md"),
    )
    return environment
