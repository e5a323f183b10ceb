"""What changed between two sets of cells."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any, TypedDict

from npbench import keys
from npbench.records import BASELINE, EXTERNAL, FAILED, TIMED, Findings, has_failed, is_sound
from npbench.results import leads, words
from npbench.results.stats.ratios import Ratio, separate_runs
from npbench.results.stats.verdicts import GATE_ALPHA, verdicts
from npbench.results.summaries import Summary, scores


class Change(TypedDict):
    """What became of one cell."""

    benchmark: str
    preset: str
    overrides: str
    threads: int
    framework: str
    variant: str
    origin: str
    base_s: float | None
    new_s: float | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    trials: int
    verdict: str
    note: str
    mode: str
    dtype: str
    machine: str


COLUMNS = tuple(Change.__annotations__)
REGRESSIONS = ("slower", "failed", "missing", "changed", "less accurate")
# These rows hold no comparison of two results.
UNCOMPARED = ("fixed", "added")
HEADINGS = tuple("benchmark,port,threads,base,new,new/base,95% interval,trials,verdict,note".split(","))
NUMBERS = HEADINGS[2:8]
# Without the suite: two checkouts of one suite lie in folders of different names.
_PLACE = keys.CELL - "suite" - keys.SIZE - keys.VARIANT + "parameters"
CASE = _PLACE - "machine" - "mode" - "framework"  # among those of a gate
_UNVALIDATED = "not validated"


def between(
    base: list[Summary],
    new: list[Summary],
    threshold: float,
    alpha: float,
    paired: bool,
    asked_of_base: Callable[[Summary], bool] = lambda cell: False,
    asked_of_new: Callable[[Summary], bool] = lambda cell: False,
) -> tuple[list[Change], list[str]]:
    """A row for each cell that changed its status or has two results, and notes on what was left out.

    A cell that only one side has gets a row if it was asked of the other side too. `paired` means a gate.
    """
    olds, news = (
        [cell for cell in side if cell["mode"] != "traced"] for side in (base, _paired_with(base, new))
    )
    rows, timed, ratios, left_out, broken = [], [], [], [], []
    matched = set()
    for old, now in _counterparts(olds, news):
        was_timed = old["status"] in TIMED
        matched.add(id(now))
        if now is None or (was_timed and now["status"] == "unsupported" and not now["variant"]):
            if was_timed and (now or asked_of_new(old)):
                rows.append(_row(old, None, "missing", [now["reason"] if now else _fate(old, news)]))
            else:
                left_out += [old] * was_timed
        elif paired and now["status"] == "unchecked" != old["status"]:
            rows.append(_failure(old, now))
        elif was_timed and now["status"] in TIMED:
            judged = _accuracy(old, now)
            if has_times := bool(old["median_s"] and now["median_s"]):
                ratios.append(_ratio(old, now))
                timed.append(_row(old, now, "", _differences(old, now)))
            rows += judged
            left_out += [old] * (not judged and not has_times and not paired)
        elif was_timed or (has_failed(now) and not has_failed(old)):
            rows.append(_failure(old, now))
        elif is_sound(now["status"], now["origin"]):
            rows.append(_row(old, now, "fixed", [f"was {old['status']}"]))
        else:
            broken += [now] * has_failed(now)
    for extra, before in _counterparts([cell for cell in news if id(cell) not in matched], olds):
        bad = has_failed(extra) or (paired and extra["status"] == "unchecked")
        if bad and before and before["status"] in FAILED:
            broken.append(extra)
        elif (bad or is_sound(extra["status"], extra["origin"])) and (before or asked_of_base(extra)):
            rows.append(_failure(None, extra) if bad else _row(None, extra, "added", []))
        else:
            left_out += [extra] * (bad or extra["status"] in TIMED)
    for row, found, verdict in zip(timed, ratios, verdicts(ratios, threshold, alpha), strict=True):
        # A wrong answer can be as fast as it likes.
        doubtful = _UNVALIDATED in row["note"] and row["origin"] != EXTERNAL
        told = "inconclusive" if doubtful and verdict != "slower" else verdict
        rows.append(
            row | {"ratio": found.estimate, "ratio_low": found.low, "ratio_high": found.high, "verdict": told}
        )

    notes = []
    if left_out:
        notes.append(
            f"not compared: {words.count(len(left_out), 'cell')}, such as {words.case(left_out[0])} · "
            f"{words.port(left_out[0])}, that the other side did not time with the same machine, parameters, "
            "dtype, threads and mode"
        )
    if broken:
        notes.append(
            f"not compared: {words.count(len(broken), 'cell')} that failed on both sides, "
            f"such as {words.failure(broken[0])}"
        )
    if traced := sum(cell["mode"] == "traced" for cell in (*base, *new)):
        notes.append(f"not compared: {words.count(traced, 'traced cell')}, whose times include the tracing")
    if origins := {row["origin"] for row in timed if row["trials"] == 1}:
        imported = "import three or more repetitions of both sides, or as many files with --together"
        more = imported if origins == {EXTERNAL} else "run both sides with --trials 3 or more"
        notes.append(f"one trial can show only a large change; {more}")
    return ordered(rows), notes


def ordered(rows: list[Change]) -> list[Change]:
    return sorted(
        rows, key=lambda row: (row["verdict"] not in REGRESSIONS, row["benchmark"], row["framework"])
    )


def judged(rows: list[Change], notes: list[str], accepted: Sequence[str] | None = None) -> Findings[Change]:
    """The rows, with whether anything regressed and whether there was anything to compare.

    `accepted` is what the user gave to `--accept`, for a command that has this flag.
    """
    rows, advice = (rows, []) if accepted is None else accept(rows, accepted)
    attrs = {
        "failed": any(row["verdict"] in REGRESSIONS for row in rows),
        "compared": any(row["verdict"] not in UNCOMPARED for row in rows),
        "notes": advice + notes,
        "problems": [],
    }
    return Findings(rows, COLUMNS, attrs)


def side_name(side: str, commit: str | None, edited: bool = False) -> str:
    return f"{side} (commit {commit[:12]}{', with uncommitted changes' * edited})" if commit else side


def of_gate(
    base: list[Summary], new: list[Summary], threshold: float, changed: dict[str, str]
) -> tuple[list[Change], list[str]]:
    """`changed` says, by `CASE`, where the two sides do different work. Those times are not compared."""
    case = CASE.text
    untimed = [cell | {"median_s": None} if case(cell) in changed else cell for cell in base]
    rows, notes = between(untimed, new, threshold, GATE_ALPHA, True, lambda cell: True, lambda cell: True)
    for name, cell in {case(cell): cell for cell in base if case(cell) in changed}.items():
        reference = cell | {
            "framework": BASELINE,
            "variant": "default",
            "origin": "written",
            "median_s": None,
        }
        rows.append(_row(reference, None, "changed", [changed[name]]))
    return ordered(rows), notes


def is_accepted(patterns: Sequence[str], benchmark: str, port: str = "") -> bool:
    """Whether a glob matches `BENCHMARK`, `BENCHMARK/FRAMEWORK` or `BENCHMARK/FRAMEWORK/VARIANT`."""
    names = (
        (benchmark, f"{benchmark}/{port.partition('/')[0]}", f"{benchmark}/{port}") if port else (benchmark,)
    )
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def accept(rows: list[Change], patterns: Sequence[str]) -> tuple[list[Change], list[str]]:
    """The rows with what was removed or changed on purpose let through, and a note on how to do so for the rest."""
    kept, waiting = [], []
    for row in rows:
        port = f"{row['framework']}/{row['variant']}" * (row["verdict"] == "missing")
        if row["verdict"] not in ("missing", "changed"):
            kept.append(row)
        elif is_accepted(patterns, row["benchmark"], port):
            kept.append(row | {"verdict": "accepted"})
        else:
            kept.append(row)
            waiting.append(row["benchmark"])
    names = " ".join(list(dict.fromkeys(waiting))[:5])
    return ordered(kept), [
        f"if these were removed or changed on purpose, say so with --accept {names}"
    ] * bool(names)


def undecided(rows: list[Change], threshold: float) -> list[Change]:
    """The rows that look slower, but rest on one trial, which cannot tell."""
    unsure = (row for row in rows if row["verdict"] == "inconclusive" and row["trials"] == 1)
    return [row for row in unsure if (row["ratio"] or 0) > 1 + threshold]


def lines(rows: list[Change]) -> list[tuple[Any, ...]]:
    """The rows as people read them, under `HEADINGS`. A name says whatever it takes to tell them apart."""
    columns = [keys.Key(name) for name in keys.RIVALS - keys.BENCHMARK - "overrides" - "threads"]
    varying = [
        column for column in sorted(columns, key=lambda key: "machine" in key) if len(column.groups(rows)) > 1
    ]
    origins = defaultdict(set)
    for row in rows:
        origins[row["benchmark"], words.port(row)].add(row["origin"])
    return [
        (
            ", ".join([words.case(row), *(column.of(row)[0] for column in varying)]),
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
    """Two of NPBench's files name no machine, and are taken to be of the same one."""
    machines = [{cell["machine"] for cell in side} for side in (base, new)]
    if all(cell["origin"] == "imported" for cell in (*base, *new)) and list(map(len, machines)) == [1, 1]:
        return [cell | {"machine": base[0]["machine"]} for cell in new]
    return new


def _counterparts(cells: list[Summary], others: list[Summary]) -> list[tuple[Summary, Summary | None]]:
    places = defaultdict(list)
    for other in others:
        places[_PLACE.of(other)].append(other)
    pairs = []
    for cell in cells:
        offered = sorted(places[_PLACE.of(cell)], key=lambda other: other["suite"] != cell["suite"])
        pairs.append((cell, next((other for other in offered if _stands_for(other, cell)), None)))
    return pairs


def _fate(old: Summary, new: list[Summary]) -> str:
    """What became of a cell that the new side lacks."""
    cases = [cell for cell in new if cell["benchmark"] == old["benchmark"]]
    if not cases:
        return "the new side does not have this benchmark"
    if any(cell["parameters"] == old["parameters"] for cell in cases):
        return "the new side does not have this port"
    before = old["parameters"]
    after = min(cases, key=lambda cell: keys.SIZE.of(cell) != keys.SIZE.of(old))
    return "the parameters moved: " + ", ".join(
        f"{name} {before.get(name)} → {after['parameters'].get(name)}"
        for name in before | after["parameters"]
        if before.get(name) != after["parameters"].get(name)
    )


def _ratio(old: Summary, now: Summary) -> Ratio:
    """The two sides of a gate took turns, also when they are read from a database."""
    return leads.paired_ratio(now, old) or separate_runs(
        now["trial_medians_s"], old["trial_medians_s"], (now["samples"], old["samples"])
    )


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
    return {name: float(f"{percent:.5g}") for name, percent in scores(cell).items()}


def _differences(old: Summary, now: Summary) -> list[str]:
    work = "the model" if old["mode"] == "infer" else "the reference or its inputs"
    found = [f"version {old['version']} → {now['version']}"] * (old["version"] != now["version"])
    ports = old["origin"] == now["origin"] == "derived" and old["digest"] == now["digest"]
    found += ["the derived port changed"] * (ports and old["source"] != now["source"])
    found += ["machine unknown"] * (old["origin"] == "imported")
    found += [_UNVALIDATED] * ("unchecked" in (old["status"], now["status"]))
    return found + [f"{work} changed"] * (old["digest"] != now["digest"])


def _failure(old: Summary | None, now: Summary) -> Change:
    return _row(old, now, "failed", [f"{now['status']}: {now['reason']}", *["it is new"] * (old is None)])


def _row(old: Summary | None, now: Summary | None, verdict: str, notes: list[str]) -> Change:
    """At least one side has the cell."""
    sides = [cell for cell in (old, now) if cell]
    return Change(
        benchmark=sides[0]["benchmark"],
        preset=sides[0]["preset"],
        overrides=sides[0]["overrides"],
        threads=sides[0]["threads"],
        framework=sides[0]["framework"],
        variant=sides[0]["variant"],
        origin=sides[0]["origin"],
        base_s=old["median_s"] if old else None,
        new_s=now["median_s"] if now else None,
        ratio=None,
        ratio_low=None,
        ratio_high=None,
        trials=min(cell["trials"] for cell in sides),
        verdict=verdict,
        note="; ".join(notes),
        mode=sides[0]["mode"],
        dtype=sides[0]["dtype"],
        machine=sides[0]["machine"],
    )
