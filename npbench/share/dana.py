"""Feeding a project of Dana, Google's dashboard for regressions: a build per commit, and a serie per cell."""

import os
from collections.abc import Sequence
from typing import Any

from npbench import machine
from npbench.errors import UsageError
from npbench.records import is_sound
from npbench.report.privacy import Veil
from npbench.results import series, words
from npbench.results.store import history_rows
from npbench.results.store.database import Store
from npbench.results.store.rows import RunRow
from npbench.share.client import Server

TOKEN = "DANA_TOKEN"
_ANALYSIS = {"benchmark": {"range": "5%", "required": 3, "trend": "smaller"}}
_COARSE_NS = 20  # Below this, a step of one nanosecond passes that range.
_INFOS = {"hash": "%H", "abbrevHash": "%h", "authorName": "%an", "authorEmail": "%ae", "subject": "%s"}


def feed(
    server: Server, project: str, store: Store, runs: Sequence[str], suites: Sequence[str]
) -> dict[str, Any]:
    """How many builds, series and samples were sent. Each replaces its namesake, so sending twice does no harm."""
    git = ("git", "-C", os.path.expanduser(suites[-1] if suites else "."))
    commits, chosen = _commits(git), [run for run in store.runs() if run["id"] in runs]
    builds = _builds(chosen, commits)
    if not builds:
        raise UsageError(
            f"{store.path}: has no run of a commit of the branch that is checked out, without uncommitted changes; "
            "Dana needs one, so commit and measure again, or import with --commit"
        )
    samples, unsound = _samples(store, builds, Veil(chosen))

    def call(name: str, **body: Any) -> None:
        said = server.exchange(
            "POST", f"/apis/{name}", json={"projectId": project, "override": True} | body
        ).text
        if said.strip() != f"{name} successfull":  # So it is spelt. A refusal has the status 200 too.
            raise UsageError(
                f"{server.address}: Dana refused {name} for the project {project}: {server.told(said)}"
            )

    numbers = sorted({number for values in samples.values() for number in values})
    for number in numbers:
        shown = machine.ask(
            *git, "log", "-1", f"--format={'%x00'.join(_INFOS.values())}", commits[number - 1], "--"
        )
        call(
            "addBuild", build={"buildId": number, "infos": dict(zip(_INFOS, shown.split("\0"), strict=True))}
        )
    for name, values in samples.items():
        call("addSerie", serieId=name, description="nanoseconds per call", analyse=_ANALYSIS)
        call(
            "addSample",
            serieId=name,
            samples=[{"buildId": key, "value": values[key]} for key in sorted(values)],
        )
    notes = []
    if left := len(chosen) - len(builds):
        notes.append(
            f"left out: {words.count(left, 'run')} of uncommitted changes or of no commit of this branch"
        )
    if unsound:
        notes.append(f"left out: {words.count(unsound, 'cell')} that failed or went unchecked")
    if coarse := sum(min(values.values()) < _COARSE_NS for values in samples.values()):
        notes.append(
            f"Dana takes whole nanoseconds, whose rounding can look like a step in {coarse} very short series"
        )
    counts = {"builds": len(numbers), "series": len(samples), "samples": sum(map(len, samples.values()))}
    return {"url": server.address, **counts, "notes": notes, "problems": []}


def _commits(git: Sequence[str]) -> list[str]:
    """The branch's own commits, oldest first. A commit's place among them is the same in every clone."""
    shallow = machine.ask(*git, "rev-parse", "--is-shallow-repository")
    if shallow != "false":
        cause = "is a shallow clone; run `git fetch --unshallow`" if shallow else "is in no git repository"
        raise UsageError(
            f"Dana's builds are numbered by their commits, and {os.path.abspath(git[-1])} {cause}"
        )
    return machine.ask(*git, "rev-list", "--first-parent", "--reverse", "HEAD", "--").split()


def _builds(runs: Sequence[RunRow], commits: Sequence[str]) -> dict[str, int]:
    """Each run's build. An imported run's commit may be abbreviated."""
    lengths = {len(run["git_commit"] or "") for run in runs} - {0}
    places = {commit[:length]: place for length in lengths for place, commit in enumerate(commits, 1)}
    return {run["id"]: places[commit] for run in runs if (commit := run["git_commit"] or "") in places}


def _samples(store: Store, builds: dict[str, int], veil: Veil) -> tuple[dict[str, dict[int, int]], int]:
    """Nanoseconds by serie and build, of the newest run of each commit; and how many cells have none to give."""
    found: dict[str, dict[int, int]] = {}
    unsound = 0
    batches = ([one for one in batch if one.place["id"] in builds] for batch in history_rows.read(store))
    for one in series.build(batches):
        for point in one["points"]:
            if not is_sound(point["status"], one["origin"]):
                unsound += 1
            elif point["median_s"]:
                nanoseconds = max(round(point["median_s"] * 1e9), 1)
                found.setdefault(_name(one, veil), {})[builds[point["run"]]] = nanoseconds
    return found, unsound


def _name(one: series.Series, veil: Veil) -> str:
    """Unlike its name in a history, it does not depend on the other series. It is fit for a file's name."""
    threads = words.count(one["threads"], "thread") * bool(one["threads"])
    case = ", ".join(
        filter(None, (words.preset(one), one["overrides"], one["mode"] * (one["mode"] != "plain"), threads))
    )
    name = f"{one['benchmark']} [{case}] ({one['suite']}) {words.variant(one)} @ {one['machine']}"
    return veil.text(name).replace("/", "|")
