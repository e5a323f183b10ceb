"""Reading only what a history needs, a benchmark at a time, so that a million cells fit in memory."""

import functools
import json
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from npbench import keys
from npbench.results.store import damage
from npbench.results.store.database import Store
from npbench.results.store.rows import Places, RunRow, is_of_gate, only, places

# The columns that a cell tends to have in common with those of other runs, which are quicker to read as one.
_SHARED = tuple(keys.CELL - "machine" + keys.WORK + keys.Key("version", "source", "offered"))
_OF_TRIALS = ("round", "status", "reason", "median_s")
_QUERY = f"""
    SELECT cells.rowid, run, host, json_array({", ".join(_SHARED)}), {", ".join(_OF_TRIALS)}
    FROM cells JOIN trials ON trials.cell = cells.id WHERE benchmark = ? AND cells.rowid <= ?
"""


class Measured(NamedTuple):
    """A cell of one run."""

    cell: keys.Columns  # the shared columns and the machine: one object for all runs in which they are equal
    place: RunRow  # as `rows.places` gives it
    trials: list[tuple[Any, ...]]  # round, status, reason and median


def read(store: Store) -> Iterator[list[Measured]]:
    """Batches that each hold all cells of their benchmarks, oldest run first. A writer waits for one at most."""
    if store.waiting():  # No query sees the rows that wait beside the file.
        stored = store.read()
        cells = {
            cell["id"]: (number, cell["run"], cell["host"], json.dumps(itemgetter(*_SHARED)(cell)))
            for number, cell in enumerate(stored["cells"])
        }
        lines = (cells[trial["cell"]] + itemgetter(*_OF_TRIALS)(trial) for trial in stored["trials"])
        yield _gathered(lines, places(stored))
        return
    with store.snapshot():
        where = places(only(**{table: store.query(f"SELECT * FROM {table}") for table in ("runs", "hosts")}))
        # Cells stored after the `last` may be of runs that `where` lacks.
        benchmarks = store.query("SELECT benchmark, max(rowid) AS last FROM cells GROUP BY benchmark")
    for row in benchmarks:
        with store.snapshot():
            found = _gathered(store.connection.execute(_QUERY, (row["benchmark"], row["last"])), where)
        yield found


def _gathered(lines: Iterable[tuple[Any, ...]], where: Places) -> list[Measured]:
    @functools.cache
    def shared(text: str, machine: str) -> keys.Columns:
        cell = dict(zip(_SHARED, json.loads(text), strict=True))
        damage.check_rows([cell])
        parsed = {name: json.loads(cell[name] or "null") for name in ("parameters", "offered")}
        return cell | parsed | {"machine": machine}

    found: dict[int, Measured] = {}
    for line in sorted(lines, key=itemgetter(0, 4)):
        if line[0] not in found:
            place = where[line[1:3]]
            found[line[0]] = Measured(shared(line[3], place["machine"]), place, [])
        found[line[0]].trials.append(line[4:])
    kept = (measured for measured in found.values() if not is_of_gate(measured.place))
    return sorted(kept, key=lambda measured: measured.place["started"])
