"""The columns that tell one cell from another.

Every grouping of cells is `CELL` with some columns taken away or added. A column that joins `CELL` therefore keeps
cells apart in the store's queries, baselines, tables, histories, comparisons, resumed runs and replays alike.
"""

import functools
import json
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from npbench import redaction

Columns = Mapping[str, Any]  # of a stored row, a summary or a series
_Row = TypeVar("_Row", bound=Columns)


class Key:
    """Some columns, in order."""

    def __init__(self, *columns: str) -> None:
        self.columns = tuple(dict.fromkeys(columns))

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __add__(self, other: "Key | str") -> "Key":
        return Key(*self, *_listed(other))

    def __sub__(self, other: "Key | str") -> "Key":
        return Key(*(name for name in self if name not in _listed(other)))

    @functools.cached_property
    def of(self) -> Callable[[Columns], tuple[Any, ...]]:
        """The function from a cell to these columns' values, in a form that can be hashed."""
        if "parameters" not in self and len(self.columns) > 1:
            return operator.itemgetter(*self)  # A history applies it to a million cells.
        return lambda cell: tuple([_hashable(cell[name]) for name in self.columns])

    def text(self, cell: Columns) -> str:
        """The same as text, which is equal before and after the store has taken credentials out of addresses."""
        return redaction.urls(json.dumps([cell[name] for name in self], sort_keys=True))

    def groups(self, cells: Iterable[_Row]) -> list[list[_Row]]:
        """Cells apart by these columns, in the order in which they come."""
        found, key = defaultdict(list), self.of
        for cell in cells:
            found[key(cell)].append(cell)
        return list(found.values())


def _listed(columns: Key | str) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else columns.columns


def _hashable(value: Any) -> Any:
    return repr(sorted(value.items())) if type(value) is dict else value


BENCHMARK = Key("suite", "benchmark")
SIZE = Key("preset", "overrides")
CASE = BENCHMARK + SIZE
VARIANT = Key("variant", "origin")
PORT = Key("framework") + VARIANT
CELL = Key("machine") + CASE + Key("dtype", "threads", "mode") + PORT

# What the names of a benchmark and a size stood for when the cell was measured. Both can be edited.
WORK = Key("digest", "parameters")
# The cells that compete with each other.
RIVALS = CELL - PORT
# Within a case, the cell that another took turns with.
PARTNER = PORT + Key("run", "source")
# A cell among those of its own run, which has one mode. A replay may run on another machine.
IN_RUN = CELL - "machine" - "mode" - "overrides" + "parameters"
# With the machine and NumPy's version, what a baseline must share with a cell.
SAME_WORK = RIVALS - "machine" - SIZE + WORK
# The cells that run the same compiled code.
BUILD = CELL + WORK + Key("version", "source")
# What a model's accuracy has in common with its timings, in whichever scenario they were taken.
SCORED_MODEL = CELL - SIZE - "threads" - "mode" + "digest"
