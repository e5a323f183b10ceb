"""What changed between two sets of cells."""

from collections import defaultdict
from typing import Any

from npbench.records import TIMED
from npbench.reports import words
from npbench.reports.cells import Summary, key
from npbench.stats.ratios import ratio
from npbench.stats.verdicts import verdicts

COLUMNS = (
    *("benchmark", "preset", "overrides", "threads", "framework", "variant", "origin"),
    *("base_s", "new_s", "ratio", "ratio_low", "ratio_high", "trials", "verdict", "note"),
)
REGRESSIONS = ("slower", "failed")
# Without the suite: two checkouts of one suite lie in folders of different names.
_PLACE = ("machine", "benchmark", "parameters", "threads", "mode", "framework")


def between(
    base: list[Summary], new: list[Summary], threshold: float, alpha: float, paired: bool
) -> tuple[list[dict[str, Any]], list[str]]:
    """A row for each cell that is `ok` on a side and was tried on the other, and notes on what was left out."""
    places = defaultdict(list)
    for cell in new:
        places[key(cell, _PLACE)].append(cell)
    rows, timed, ratios, lost = [], [], [], []
    for old in base:
        offered = sorted(places[key(old, _PLACE)], key=lambda cell: cell["suite"] != old["suite"])
        now = next((cell for cell in offered if _stands_for(cell, old)), None)
        if now is None or "unchecked" in (old["status"], now["status"]):
            lost += [old] * (old["status"] in TIMED)
        elif old["status"] == now["status"] == "ok":
            medians = [dict(enumerate(cell["trial_medians_s"])) for cell in (now, old)]
            ratios.append(ratio(medians[0], medians[1], paired))
            timed.append(_row(old, now, "", _differences(old, now)))
        elif old["status"] == "ok":
            rows.append(_row(old, now, "failed", f"{now['status']}: {now['reason']}"))
        elif now["status"] == "ok":
            rows.append(_row(old, now, "fixed", f"was {old['status']}"))
    for row, found, verdict in zip(timed, ratios, verdicts(ratios, threshold, alpha), strict=True):
        rows.append(
            row
            | {"ratio": found.estimate, "ratio_low": found.low, "ratio_high": found.high, "verdict": verdict}
        )

    notes = []
    if lost:
        notes.append(
            f"not compared: {words.count(len(lost), 'cell')} of the base, such as {words.case(lost[0])} · "
            f"{words.port(lost[0])}, with no validated counterpart of the same machine, parameters and threads"
        )
    if any(found.low is None for found in ratios):
        notes.append("one trial gives no interval, and so no verdict; run both sides with --trials 3 or more")
    rows.sort(key=lambda row: (row["verdict"] not in REGRESSIONS, row["benchmark"], row["framework"]))
    return rows, notes


def _stands_for(cell: Summary, old: Summary) -> bool:
    return not cell["variant"] or key(cell, ("variant", "origin")) == key(old, ("variant", "origin"))


def _differences(old: Summary, now: Summary) -> str:
    found = [f"version {old['version']} → {now['version']}"] * (old["version"] != now["version"])
    return "; ".join(found + ["the reference or its inputs changed"] * (old["digest"] != now["digest"]))


def _row(old: Summary, now: Summary, verdict: str, note: str) -> dict[str, Any]:
    values = old | {"base_s": old["median_s"], "new_s": now["median_s"], "verdict": verdict, "note": note}
    return {name: values.get(name) for name in COLUMNS} | {"trials": min(old["trials"], now["trials"])}
