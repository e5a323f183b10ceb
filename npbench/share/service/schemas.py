"""The shapes of requests and answers. Those of rows follow from the store's own types, new columns included."""

from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from npbench.regress import changes
from npbench.results import summaries
from npbench.share.outgoing import ROW_TYPES

MOST_ITEMS = 1000
_Item = TypeVar("_Item")
_EXACT = ConfigDict(strict=True, extra="forbid")


def _model(name: str, hints: dict[str, Any]) -> Any:
    fields: dict[str, Any] = {column: (hint, ...) for column, hint in hints.items()}
    return create_model(name, __config__=_EXACT, **fields)


def _list_of(item: Any) -> Any:
    return list[item]


Upload = _model(
    "Upload", {table: _list_of(_model(row.__name__, get_type_hints(row))) for table, row in ROW_TYPES.items()}
)
_CELL = _model("Cell", {k: v for k, v in get_type_hints(summaries.Summary).items() if k in summaries.COLUMNS})


class Problem(BaseModel):
    error: str


class Page(BaseModel, Generic[_Item]):
    total: int = Field(description="how many items pass the filters")
    offset: int
    limit: int
    items: list[_Item]


CellPage: Any = Page.__class_getitem__(_CELL)
_ChangePage: Any = Page.__class_getitem__(_model("Change", get_type_hints(changes.Change)))


class Comparison(_ChangePage):
    failed: bool = Field(description="whether anything regressed, on any page")
    compared: bool
    undecided: bool
    notes: list[str]


class Lacking(BaseModel):
    runs: list[str]
    max_bytes: int = Field(description="the largest upload that this server takes")


class Added(BaseModel):
    runs: int
    cells: int
    trials: int


class Base(BaseModel):
    machines: list[str] = Field(max_length=MOST_ITEMS)
    without: list[str] = Field([], description="the ids of runs to pass over")
    run: str | None = Field(None, description="only the runs with this label, or the one with this id")


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter must not pass for none.


class Paging(_Query):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=MOST_ITEMS)


class Search(Paging):
    search: str = Field("", description="words, globs and @tags, all of which must match")


class Named(_Query):
    benchmark: list[str] = Field([], description="names, globs or @tags")
    framework: list[str] = Field([], description="names, globs or @tags")


class Filters(Named):
    preset: str | None = None
    dtype: str | None = None
    threads: int | None = None
    machine: str | None = None


class _OfRun(Filters):
    run: str | None = Field(None, description="an id, a label or `last`, in place of the latest of each cell")


class Scoreboard(_OfRun):
    refresh: int | None = Field(
        None, ge=1, description="have the browser load it again every so many seconds"
    )


class Cells(_OfRun, Paging):
    status: str | None = None
    mode: str | None = None


class History(Filters, Paging):
    threshold: float = Field(5.0, gt=0, allow_inf_nan=False, description="the smallest step, in percent")
    regressed: bool = Field(False, description="only the series that have an open regression")


class Sides(Named, Paging):
    base: str = Field(description="a run's id, a label or `last`")
    new: str = Field(description="likewise")
    threshold: float = Field(10.0, gt=0, allow_inf_nan=False, description="the smallest change, in percent")
