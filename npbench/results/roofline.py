"""How close a cell is to the least time that its case can take."""

from collections.abc import Mapping
from typing import Any

from npbench.keys import Columns
from npbench.records import LIBRARY_VARIANTS

#: The roofs are what NumPy reaches, and a port may share some of the reference's operations; but not by this much.
WELL_PAST = 1.5
PAST_THE_LIMIT = (
    "well past the machine's limit: either the port skipped some of the work, or the count is wrong"
)
ROUGH = "the machine's limits were measured while it was busy, and are rough; a quiet run measures them again"
_LESS_WORK = "this lib variant does less work than the reference"


def judged(stored: Mapping[str, Any] | None, seconds: float | None, variant: str) -> dict[str, Any]:
    """A summary's columns, from what its last trial has stored."""
    rest = dict(stored or {})
    flops, moved = rest.pop("flops", None), rest.pop("bytes", None)
    share = rest["least_s"] / seconds if seconds and rest.get("least_s") else None
    if share and share > WELL_PAST and variant in LIBRARY_VARIANTS:
        share, rest = None, {"reason": _LESS_WORK}
    return {"flops": flops, "bytes": moved, "of_limit": share, "roofline": rest if stored else None}


def is_past(cell: Columns) -> bool:
    return (cell["of_limit"] or 0) > WELL_PAST


def is_rough(cell: Columns) -> bool:
    return bool(cell["of_limit"] and cell["roofline"]["roofs"]["busy"])


def bound(cell: Columns) -> str:
    """Of a cell that has a limit."""
    return "compute-bound" if cell["roofline"]["bound"] == "compute" else "memory-bound"


def percent(share: float) -> str:
    return f"{share:,.0%}" if share >= 0.0095 else f"{share:.1%}" if share >= 0.00095 else "under 0.1%"


def verdict(cell: Columns) -> str:
    """For a table. Empty if nothing was counted."""
    if cell["of_limit"]:
        return f"{bound(cell)}, {percent(cell['of_limit'])} of the limit{' (!)' * is_past(cell)}"
    return "" if not reason(cell) else "cannot be counted" if cell["flops"] is None else "no limit"


def reason(cell: Columns) -> str:
    """Why a timed cell has no `of_limit`."""
    return (cell["roofline"] or {}).get("reason", "")
