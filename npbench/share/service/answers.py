"""What the service tells of its database. Unless it is `unredacted`, that is no more than a report would publish."""

import contextlib
import json
import tempfile
from pathlib import Path
from typing import Any

from npbench import redaction
from npbench.arguments import PathLike
from npbench.errors import UsageError
from npbench.records import Findings
from npbench.regress import compare, history
from npbench.regress.options import CompareOptions, HistoryOptions
from npbench.report.options import ReportOptions
from npbench.report.page.write import report
from npbench.report.privacy import Veil
from npbench.results import queries, summaries
from npbench.results.options import FilterOptions, ResultsOptions
from npbench.results.store import latest_cells, rows
from npbench.results.store.database import Store
from npbench.share import outgoing
from npbench.share.options import ServeOptions
from npbench.share.service import schemas
from npbench.share.service.memory import Memory
from npbench.suites.listing import matching

Answer = dict[str, Any]


def page_of(db: PathLike, **options: Any) -> bytes:
    """The page that `npbench report` writes."""
    with tempfile.TemporaryDirectory(prefix="npbench-") as folder:
        report(ReportOptions(db=db, output=Path(folder, "report.html"), **options))
        return Path(folder, "report.html").read_bytes()


def paged(items: list[Any], paging: schemas.Paging) -> Answer:
    shown = items[paging.offset : paging.offset + paging.limit]
    return {"total": len(items), "offset": paging.offset, "limit": paging.limit, "items": shown}


class Answers:
    def __init__(self, options: ServeOptions, store: Store) -> None:
        self.db, self.suites, self.unredacted = store.path.absolute(), options.suites, options.unredacted
        self._memory = Memory(self.db, store.pending)

    def scoreboard(self, asked: schemas.Scoreboard) -> bytes | None:
        """None while there is nothing to show."""
        with Store(self.db) as store:
            if not (store.query("SELECT 1 FROM trials LIMIT 1") or store.waiting()):
                return None
        options = self._filters(asked) | {"run": asked.run, "unredacted": self.unredacted}
        return self._memory.get(repr(options), lambda: page_of(self.db, **options))

    def prepare(self) -> None:
        """Have the latest cells ready before anyone asks."""
        with contextlib.suppress(UsageError):  # The next reader will hear of it.
            self._latest(None)
            self._veil()

    def _latest(self, run: str | None) -> list[summaries.Summary]:
        return self._memory.get(("cells", run), lambda: queries.read(ResultsOptions(run, db=self.db)).cells)

    def cells(self, asked: schemas.Cells) -> Answer:
        found = self._narrowed(self._latest(asked.run), asked, "cells")
        for column in ("status", "mode"):
            if (value := getattr(asked, column)) is not None:
                found = [cell for cell in found if cell[column] == value]
        page = paged(found, asked)
        shown = (
            page["items"]
            if self.unredacted
            else [cell | {"host": ""} for cell in self._veil().cells(page["items"])]
        )
        return page | {"items": Findings(shown, summaries.COLUMNS).records()}

    def history(self, asked: schemas.History) -> Answer:
        options = HistoryOptions(db=self.db, threshold=asked.threshold)
        found = self._narrowed(
            self._memory.get(options, lambda: history.history(options).rows), asked, "series"
        )
        page = paged([one for one in found if one["regressions"] or not asked.regressed], asked)
        return page | {"items": self._shown(page["items"])}

    def comparison(self, asked: schemas.Sides) -> Answer:
        """Of runs alone: unlike on the command line, a side is never a file."""
        with Store(self.db) as store:
            old, now = (
                compare.side(store.read(run=store.resolve_run(name)), name)
                for name in (asked.base, asked.new)
            )
        names: Answer = {"benchmarks": asked.benchmark, "frameworks": asked.framework}
        found = compare.judge(
            old,
            now,
            CompareOptions(asked.base, asked.new, **names, threshold=asked.threshold, suites=self.suites),
        )
        page = paged(found.records(), asked)
        items = [self._shown(row) | {"note": self._shown(row["note"], True)} for row in page["items"]]
        verdict = {name: found.attrs[name] for name in ("failed", "compared", "undecided")}
        return page | verdict | {"items": items, "notes": self._shown(found.attrs["notes"], True)}

    def runs(self, asked: schemas.Search) -> Answer:
        page = paged(
            matching(Findings(self._runs(), queries.RUN_COLUMNS).records()[::-1], asked.search), asked
        )
        return page | {"items": self._shown(page["items"])}

    def run(self, name: str) -> Answer:
        with Store(self.db) as store:
            wanted = store.resolve_run(name)
        found = next(run for run in self._runs() if run["run"] == wanted)
        return (
            found
            if self.unredacted
            else self._shown(found | {"environment": found["environment"] | {"host": ""}})
        )

    def base(self, asked: schemas.Base) -> rows.Rows:
        """The rows behind the latest cells of some machines, for a client to compare its own with."""
        with Store(self.db) as store:
            runs = store.query("SELECT id, label FROM runs")
            among = {run["id"] for run in runs if asked.run in (None, run["label"])}
            if asked.run is not None and not among:
                among = {store.resolve_run(asked.run)}
            among -= set(asked.without)
            machines = set(asked.machines).intersection(latest_cells.machines(store))
            stored = rows.joined(
                *(latest_cells.read(store, machine=one, among=among) for one in sorted(machines))
            )
        cells = [cell for cell in stored["cells"] if cell["run"] in among]  # Rows that wait come unfiltered.
        ids = {cell["id"] for cell in cells}
        trials = [trial for trial in stored["trials"] if trial["cell"] in ids]
        return outgoing.cleaned(
            rows.only(runs=stored["runs"], hosts=stored["hosts"], cells=cells, trials=trials)
        )

    def published(self, value: Any) -> Any:
        """Something of a suite, without its folders and the credentials in its addresses."""
        return self._shown(json.loads(redaction.urls(json.dumps(value))))

    def _runs(self) -> list[Answer]:
        return self._memory.get("runs", lambda: queries.list_runs(self.db).rows)

    def _filters(self, asked: schemas.Filters) -> dict[str, Any]:
        same = asked.model_dump(include={"preset", "dtype", "threads", "machine"})
        return same | {"benchmarks": asked.benchmark, "frameworks": asked.framework, "suites": self.suites}

    def _narrowed(self, found: list[Any], asked: schemas.Filters, what: str) -> list[Any]:
        options = FilterOptions(**self._filters(asked))
        return queries.named(queries.narrowed(found, options, f"{self.db}: has no {what}"), options)

    def _shown(self, value: Any, message: bool = False) -> Any:
        return value if self.unredacted else self._veil().values(value, message)

    def _veil(self) -> Veil:
        def make() -> Veil:
            with Store(self.db) as store, store.snapshot():
                stored = rows.only(runs=store.runs(), hosts=store.query("SELECT * FROM hosts"))
            return Veil(rows.places(stored).values())

        return self._memory.get("veil", make)
