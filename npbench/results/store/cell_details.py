"""What lies behind a cell's summary: its raw samples and its sources, read one cell at a time."""

import json
from operator import itemgetter
from typing import Any

from npbench import keys
from npbench.results.store.database import Store
from npbench.results.store.rows import joined, only

_IDENTITY = keys.CELL - "machine" + keys.Key("run", "host", "digest", "version", "source")


class CellDetails:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._waiting = joined(*store.waiting())
        self._cells: dict[str, dict[tuple[Any, ...], str]] = {}

    def samples(self, cell: keys.Columns) -> list[list[int]]:
        """Each trial's nanoseconds, for a cell's row or its summary."""
        wanted = self._ids(cell["run"])[_IDENTITY.of(cell)]
        stored = self.store.query("SELECT id, round, samples_ns FROM trials WHERE cell = ?", [wanted])
        waiting = [trial for trial in self._waiting["trials"] if trial["cell"] == wanted]
        trials = joined(only(trials=[*stored, *waiting]))["trials"]
        return [json.loads(trial["samples_ns"]) for trial in sorted(trials, key=itemgetter("round"))]

    def source(self, digest: str) -> str | None:
        found = only(sources=self.store.query("SELECT * FROM sources WHERE id = ?", [digest]))["sources"]
        found += self._waiting["sources"]
        return next((row["text"] for row in found if row["id"] == digest), None)

    def _ids(self, run: str) -> dict[tuple[Any, ...], str]:
        if run not in self._cells:
            stored = self.store.query(
                f"SELECT id, {', '.join(_IDENTITY)} FROM cells WHERE run = ? ORDER BY rowid", [run]
            )
            self._cells[run] = {
                _IDENTITY.of(cell): cell["id"]
                for cell in only(cells=stored)["cells"] + self._waiting["cells"]
            }
        return self._cells[run]
