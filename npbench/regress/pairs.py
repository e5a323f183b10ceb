"""Measuring one case on two sides, in interleaved pairs, for as long as it takes to tell them apart."""

import random
import statistics
from collections.abc import Callable

from npbench import keys
from npbench.measure.local import Stage
from npbench.measure.plan import Entry
from npbench.records import TIMED, Trial
from npbench.results.stats import verdicts
from npbench.results.stats.ratios import ratio


def measure_pairs(
    stages: tuple[Stage, Stage], pairs: int, cells: int, threshold: float, keep: Callable[[int, Trial], None]
) -> None:
    """Hand `keep` each trial with its side, 0 or 1. `cells` is how many the whole gate compares."""
    sides = [{_name(entry): entry for entry in stage.entries} for stage in stages]
    shared = [name for name in sides[0] if name in sides[1]]
    for side, entries in enumerate(sides):
        for name in entries.keys() - shared:  # One trial tells whether it works.
            keep(side, stages[side].trial(entries[name]))

    medians: dict[tuple[str, ...], tuple[dict[int, float], dict[int, float]]] = {
        name: ({}, {}) for name in shared
    }
    for number in range(pairs * verdicts.GATE_LOOKS[-1]):
        if number in (pairs * look for look in verdicts.GATE_LOOKS):
            found = {name: ratio(new, base, paired=True) for name, (base, new) in medians.items()}
            medians = {
                name: medians[name] for name in medians if verdicts.needs_more(found[name], cells, threshold)
            }
        for name in random.sample(list(medians), len(medians)):
            trials = {
                side: stages[side].trial(sides[side][name], number) for side in random.sample((0, 1), 2)
            }
            for side, trial in trials.items():
                keep(side, trial)
            if any(trial.outcome.status not in TIMED for trial in trials.values()):
                del medians[name]
                continue
            for side, trial in trials.items():
                medians[name][side][number] = max(statistics.median(trial.outcome.samples_ns), 1)


def different_work(base: Stage, new: Stage) -> tuple[str, str]:
    """How the two sides' inputs differ, and else how their references' answers do."""
    if new.job.models or base.reference.status != "ok" or new.reference.status != "ok":
        return "", ""
    found = new.launcher.run(new.job.but(kind="answers", base=base.job))
    if found.status != "ok":
        return f"the two sides could not be compared: {found.reason}", ""
    inputs, answer = found.details["inputs"], found.details["answer"]
    return inputs and f"the inputs changed: {inputs}", answer and f"the answer changed: {answer}"


def _name(entry: Entry) -> tuple[str, ...]:
    return keys.PORT.of(vars(entry.cell))
