"""What changed between two sets of cells."""

from collections import Counter, defaultdict
from typing import Any

from npbench.records import TIMED
from npbench.reports import words
from npbench.reports.cells import Summary, key
from npbench.stats.ratios import ratio
from npbench.stats.verdicts import verdicts

Change = dict[str, Any]

COLUMNS = (
    *("benchmark", "preset", "overrides", "threads", "framework", "variant", "origin"),
    *("base_s", "new_s", "ratio", "ratio_low", "ratio_high", "trials", "verdict", "note", "mode", "machine"),
)
REGRESSIONS = ("slower", "failed", "less accurate")
HEADINGS = tuple("benchmark,port,threads,base,new,new/base,95% interval,trials,verdict,note".split(","))
NUMBERS = HEADINGS[2:8]
# Without the suite: two checkouts of one suite lie in folders of different names.
_PLACE = ("machine", "benchmark", "parameters", "threads", "mode", "framework")


def between(
    base: list[Summary], new: list[Summary], threshold: float, alpha: float, paired: bool
) -> tuple[list[Change], list[str]]:
    """A row for each cell that is `ok` on a side and was tried on the other, and notes on what was left out."""
    places = defaultdict(list)
    for cell in _paired_with(base, new):
        places[key(cell, _PLACE)].append(cell)
    rows, timed, ratios, lost = [], [], [], []
    for old in (cell for cell in base if cell["mode"] != "traced"):
        offered = sorted(places[key(old, _PLACE)], key=lambda cell: cell["suite"] != old["suite"])
        now = next((cell for cell in offered if _stands_for(cell, old)), None)
        if now is None or "unchecked" in (old["status"], now["status"]):
            lost += [old] * (old["status"] in TIMED)
        elif old["status"] == now["status"] == "ok":
            judged = _accuracy(old, now)
            if has_times := bool(old["median_s"] and now["median_s"]):
                medians = [dict(enumerate(cell["trial_medians_s"])) for cell in (now, old)]
                ratios.append(ratio(medians[0], medians[1], paired))
                timed.append(_row(old, now, "", _differences(old, now)))
            rows += judged
            lost += [old] * (not judged and not has_times)
        elif old["status"] == "ok":
            rows.append(_row(old, now, "failed", [f"{now['status']}: {now['reason']}"]))
        elif now["status"] == "ok":
            rows.append(_row(old, now, "fixed", [f"was {old['status']}"]))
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
    if traced := sum(cell["mode"] == "traced" for cell in (*base, *new)):
        notes.append(f"not compared: {words.count(traced, 'traced cell')}, whose times include the tracing")
    if any(found.low is None for found in ratios):
        notes.append("one trial gives no interval, and so no verdict; run both sides with --trials 3 or more")
    rows.sort(key=lambda row: (row["verdict"] not in REGRESSIONS, row["benchmark"], row["framework"]))
    return rows, notes


def lines(rows: list[Change]) -> list[tuple[Any, ...]]:
    """The rows as people read them, under `HEADINGS`. A name says whatever it takes to tell them apart."""
    varying = [name for name in ("preset", "mode", "machine") if len({row[name] for row in rows}) > 1]
    origins = defaultdict(set)
    for row in rows:
        origins[row["benchmark"], words.port(row)].add(row["origin"])
    return [
        (
            ", ".join([words.case(row), *(row[name] for name in varying)]),
            words.port(row) + f" ({row['origin']})" * (len(origins[row["benchmark"], words.port(row)]) > 1),
            row["threads"] or "",
            *(words.seconds(row["base_s"]), words.seconds(row["new_s"]), words.times(row["ratio"])),
            words.interval(row["ratio_low"], row["ratio_high"]),
            *(row["trials"], row["verdict"], row["note"]),
        )
        for row in rows
    ]


def tally(rows: list[Change]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())


def _paired_with(base: list[Summary], new: list[Summary]) -> list[Summary]:
    """Two of NPBench's files name no machine. They have one trial a cell, so they get ratios but no verdict."""
    machines = [{cell["machine"] for cell in side} for side in (base, new)]
    if all(cell["origin"] == "imported" for cell in (*base, *new)) and list(map(len, machines)) == [1, 1]:
        return [cell | {"machine": base[0]["machine"]} for cell in new]
    return new


def _stands_for(cell: Summary, old: Summary) -> bool:
    """Without a variant, a cell speaks for all that its framework has of that origin."""
    return cell["variant"] in ("", old["variant"]) and cell["origin"] in ("", old["origin"])


def _accuracy(old: Summary, now: Summary) -> list[Change]:
    """A row if both sides have a score. The same samples give the same score, so any drop counts."""
    before, after = _scores(old), _scores(now)
    if not (shared := [name for name in before if name in after]):
        return []
    moves = [after[name] - before[name] for name in shared]
    verdict = "less accurate" if min(moves) < 0 else "more accurate" if max(moves) > 0 else "same"
    told = [f"{name} {before[name]:g}% → {after[name]:g}%" for name in shared]
    return [_row(old, now, verdict, told + _differences(old, now)) | {"base_s": None, "new_s": None}]


def _scores(cell: Summary) -> dict[str, float]:
    """To five digits, so that the order of a sum makes no regression."""
    scores = (cell["metrics"] or {}).get("accuracy") or {}
    return {name: float(f"{percent:.5g}") for name, percent in scores.items()}


def _differences(old: Summary, now: Summary) -> list[str]:
    work = "the model" if old["mode"] == "infer" else "the reference or its inputs"
    found = [f"version {old['version']} → {now['version']}"] * (old["version"] != now["version"])
    found += ["machine unknown"] * (old["origin"] == "imported")
    return found + [f"{work} changed"] * (old["digest"] != now["digest"])


def _row(old: Summary, now: Summary, verdict: str, notes: list[str]) -> Change:
    values = old | {"base_s": old["median_s"], "new_s": now["median_s"], "verdict": verdict}
    return {name: values.get(name) for name in COLUMNS} | {
        "trials": min(old["trials"], now["trials"]),
        "note": "; ".join(notes),
    }
