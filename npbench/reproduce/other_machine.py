"""Comparing a replay with cells of another machine, where statuses and speedups carry over but times do not."""

from collections.abc import Sequence

from npbench.regress import changes
from npbench.reproduce.replay_work import counterparts
from npbench.results import words
from npbench.results.stats.verdicts import COMPARE_ALPHA
from npbench.results.summaries import Summary, is_baseline, scores

# Less hardware is cause enough for these.
_FOR_WANT_OF_HARDWARE = ("unavailable", "timeout")
# Other hardware rounds otherwise, which flips a few answers. This is MLPerf's allowance.
_ACCURACY_KEPT = 0.99


def between(
    base: Sequence[Summary], new: Sequence[Summary], threshold: float
) -> tuple[list[changes.Change], list[str]]:
    """As `changes.between`, but with no verdict on a time."""
    rows, speedups = [], []
    for old, now in counterparts(base, new):
        found, _ = changes.between(
            [old], [now | {"machine": old["machine"]}], threshold, COMPARE_ALPHA, False
        )
        for row in found:
            if row["ratio"] is not None:
                told = ["another machine"]
                if old["speedup"] and now["speedup"] and not is_baseline(old):
                    speedups.append((old["speedup"], now["speedup"]))
                    told.append(_speedup(old["speedup"], now["speedup"], threshold))
                row |= {"verdict": "inconclusive", "note": "; ".join(filter(None, [*told, row["note"]]))}
            elif _down_to_hardware(row, old, now):
                row |= {"verdict": "inconclusive", "note": f"another machine; {row['note']}"}
            rows.append(row)
    names = ", ".join(dict.fromkeys(cell["machine"] for cell in base))
    notes = [
        f"the run was measured on another machine, {names}, so no time is judged here; "
        "if this is that machine under another name, give its name with --machine"
    ]
    if speedups:
        held = sum(_holds(*pair, threshold) for pair in speedups)
        winners = sum(_holds(*pair, threshold) or _same_winner(*pair) for pair in speedups)
        notes.append(
            f"{held} of {words.count(len(speedups), 'speedup')} over NumPy stayed within {threshold:.0%} of the "
            f"original run's; in {winners}, the faster of the port and NumPy is still the same"
        )
    return rows, notes


def _speedup(then: float, now: float, threshold: float) -> str:
    if _holds(then, now, threshold):
        finding = "holds"
    elif _same_winner(then, now):
        finding = f"still {'ahead of' if now > 1 else 'behind'} NumPy"
    else:
        finding = f"now {'ahead of' if now > 1 else 'behind'} NumPy"
    return f"speedup {words.times(then)} → {words.times(now)}, {finding}"


def _holds(then: float, now: float, threshold: float) -> bool:
    return max(now / then, then / now) <= 1 + threshold


def _same_winner(then: float, now: float) -> bool:
    return (then > 1) == (now > 1)


def _down_to_hardware(row: changes.Change, old: Summary, now: Summary) -> bool:
    if row["verdict"] == "less accurate":
        before, after = scores(old), scores(now)
        return all(after[name] >= _ACCURACY_KEPT * before[name] for name in before.keys() & after.keys())
    short = now["status"] in _FOR_WANT_OF_HARDWARE or "out of memory" in now["reason"]
    return row["verdict"] == "failed" and short
