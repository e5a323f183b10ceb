"""Measuring one case on two sides, in pairs of processes, for as long as it takes to tell them apart."""

import random
import statistics
from collections.abc import Callable

from npbench import keys
from npbench.measure import pairs
from npbench.measure.local import Stage
from npbench.measure.plan import Entry
from npbench.records import TIMED, Trial
from npbench.results.stats import paired, verdicts

MOST_PAIRS = 20  # or four times `--trials`


def measure_pairs(
    stages: tuple[Stage, Stage], cells: int, threshold: float, keep: Callable[[int, Trial], None]
) -> None:
    """Hand `keep` each trial with its side, 0 or 1. `cells` is how many the whole gate compares."""
    sides = [{_name(entry): entry for entry in stage.entries} for stage in stages]
    shared = [name for name in sides[0] if name in sides[1]]
    for side, entries in enumerate(sides):
        for name in entries.keys() - shared:  # One trial tells whether it works.
            keep(side, stages[side].trial(entries[name]))

    protocol = stages[0].job.settings.protocol
    least, alpha = protocol.trials, verdicts.GATE_ALPHA / max(cells, len(shared), 1)
    for name in shared:
        both = [(stage, entries[name]) for stage, entries in zip(stages, sides, strict=True)]
        together, ratios = True, list[float]()
        for number in range(max(MOST_PAIRS, 4 * least)):
            paced = [one for stage, entry in both if (one := stage.side(entry, number))]
            if together := together and len(paced) == 2:
                (base, new), ratio = pairs.measure(stages[0].launcher, paced, protocol, threshold)
                together = not any(map(_lacked_memory, (base, new)))
            if not together:
                (base, new), ratio = _one_after_the_other(both, number)
            keep(0, base)
            if ratio is None:
                keep(1, new)
                break
            ratios.append(ratio)
            keep(1, pairs.noting(new, base, ratios))
            if len(ratios) >= least and verdicts.is_clear(paired.of_pairs(ratios), threshold, alpha):
                break


def _lacked_memory(trial: Trial) -> bool:
    """Two processes may not fit where one does."""
    return trial.outcome.status not in TIMED and "out of memory" in trial.outcome.reason.lower()


def _one_after_the_other(sides: list[tuple[Stage, Entry]], number: int) -> tuple[list[Trial], float | None]:
    """A trial of each side; and the new time over the base's, if both have one."""
    made = {
        place: stage.trial(entry, number) for place, (stage, entry) in random.sample([*enumerate(sides)], 2)
    }
    trials = [made[0], made[1]]
    if any(trial.outcome.status not in TIMED or not trial.outcome.samples_ns for trial in trials):
        return trials, None
    base, new = (max(statistics.median(trial.outcome.samples_ns), 1) for trial in trials)
    return trials, new / base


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
