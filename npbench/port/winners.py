"""Which port won a benchmark's last run, and the command that gets it."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from npbench import keys
from npbench.arguments import DATABASE, PathLike, absolute, texts
from npbench.measure.options import RunOptions
from npbench.measure.request import KernelRequest
from npbench.records import BASELINE, DECORATOR, SCRIPT_SUITE
from npbench.results import leads, summaries, words
from npbench.results.store import rows
from npbench.results.store.database import Store
from npbench.results.summaries import Summary

_NAMED_RACES = 10


@dataclass(frozen=True)
class Race:
    """The valid cells of one case in one run, the fastest first, and what that run was asked."""

    cells: list[Summary]
    request: dict[str, Any]

    @property
    def overrides(self) -> dict[str, list[Any]]:
        given = self.cells[0]["parameters"]
        return {name: [given[name]] for name in self.request.get("overrides", ()) if name in given}


def last_race(
    db: PathLike, suite: str, benchmark: str, framework: str | None, dtype: str | None
) -> Race | None:
    """That of the benchmark's last run, or of the last one with this framework and dtype."""
    if not os.path.exists(absolute(db)):
        return None
    with Store(db) as store:
        stored = store.read(suite=suite, benchmark=benchmark)
    gates = {run["id"] for run in stored["runs"] if rows.is_of_gate(run)}
    cells = [
        cell
        for cell in summaries.summarise(stored)
        if cell["mode"] != "traced" and cell["run"] not in gates and dtype in (None, cell["dtype"])
    ]
    runs = [cell["run"] for cell in cells if framework in (None, cell["framework"])]
    if not runs or not (ranked := ranking([cell for cell in cells if cell["run"] == runs[-1]])):
        return None
    plan = rows.stored_plan(next(run for run in stored["runs"] if run["id"] == runs[-1]))
    return Race(ranked, plan.get("request", {}))


def ranking(cells: Sequence[Summary]) -> list[Summary]:
    """The valid cells of one benchmark in one run, the fastest first. Of a sweep, those of the largest case."""
    valid = [cell for cell in summaries.latest(list(cells)) if cell["status"] == "ok" and cell["median_s"]]
    valid = [cell for cell in valid if cell["mode"] != "traced"]
    cases = summaries.by_case(summaries.ordered(valid))
    return leads.ranked(cases[-1]) if cases else []


def is_decorator(cell: Summary) -> bool:
    return keys.VARIANT.of(cell) == (DECORATOR, "derived")


def is_users(cell: Summary) -> bool:
    """Whether it is a file that lies beside the user's own."""
    return cell["suite"] == SCRIPT_SUITE and cell["origin"] == "written"


def contender(ranked: Sequence[Summary]) -> Summary | None:
    """The fastest that has a file, or is NumPy. A bare decorator has none."""
    return next((cell for cell in ranked if not is_decorator(cell)), None)


def advice(cells: Sequence[Summary], request: KernelRequest, options: RunOptions) -> Iterator[str]:
    """The last lines of a run."""
    races = [ranked for own in keys.BENCHMARK.groups(cells) if len(ranked := ranking(own)) > 1]
    if len(races) == 1:
        yield verdict(races[0], f"`{_command(contender(races[0]) or races[0][0], request, options)}`")
    elif races:
        yield _winners(races)
        ports = [cell for ranked in races if (cell := contender(ranked)) and _can_be_had(cell, ranked)]
        if best := max(ports, key=lambda cell: cell["speedup"] or 0, default=None):
            command = _command(best, request, options)
            yield f"`{command}` writes the one that gains most, and `npbench port BENCHMARK` any other"


def _winners(races: Sequence[Sequence[Summary]]) -> str:
    """What each framework won: by name while that fits a line or two, and else by number."""
    won: dict[str | None, list[str]] = defaultdict(list)
    for ranked in races:
        won[leads.winning_framework(ranked)].append(ranked[0]["benchmark"])
    order = sorted(won, key=lambda name: (name is None, -len(won[name])))
    if len(races) > _NAMED_RACES:
        return "winners: " + ", ".join(f"{name or 'a tie'} on {len(won[name])}" for name in order)
    return "winners: " + "; ".join(f"{name or 'a tie'} on {', '.join(won[name])}" for name in order)


def verdict(ranked: Sequence[Summary], command: str) -> str:
    """Who won one race. `command` gets its `contender`."""
    best, second = ranked[0], contender(ranked)
    won = f"winner: {words.port(best)}"
    if (lead := leads.of(ranked)).is_tie:
        won = f"tie: {words.port(best)} and {words.port(lead.runner_up)}"
    if summaries.is_baseline(best) or (lead.is_tie and summaries.is_baseline(lead.runner_up)):
        return f"{won}, so keep the code as it is"
    if lead.is_tie:
        return (
            f"{won}; {command} writes {words.port(second)}" if second and _can_be_had(second, ranked) else won
        )
    if is_users(best):
        return f"{won}, which is your own file"
    if not is_decorator(best):
        return f"{won}; {command} writes its code" if _can_be_had(best, ranked) else won
    bare = f"{won}, which is the function as it is, under {best['full_name']}'s own decorator"
    return f"{bare}; {command} writes the runner-up" if second and _can_be_had(second, ranked) else bare


def _can_be_had(cell: Summary, ranked: Sequence[Summary]) -> bool:
    """A port that was derived without a file has the source of its reference, as the baseline has."""
    references = {other["source"] for other in ranked if summaries.is_baseline(other)}
    return not is_users(cell) and cell["source"] not in references


def _command(cell: Summary, request: KernelRequest, options: RunOptions) -> str:
    if cell["suite"] == SCRIPT_SUITE:
        target = _shown(request.script or "")
    else:  # Another suite may have the same name.
        target = f"{cell['suite']}:" * any(":" in name for name in request.benchmarks) + cell["benchmark"]
    chosen = ["-f", cell["framework"], "--variant", cell["variant"]] * (cell["framework"] != BASELINE)
    chosen += ["--dtype", cell["dtype"]] * bool(words.dtype(cell))
    places = [word for folder in texts(options.suites) for word in ("--suite", folder)]
    places += ["--db", os.fspath(options.db)] * (os.fspath(options.db) != DATABASE)
    return shlex.join(["npbench", "port", target, *chosen, *places])


def _shown(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith(os.pardir) else relative
