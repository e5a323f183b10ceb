"""Settling a case whose trials leave its winner in doubt: the first two then take turns, as a gate's sides do."""

import dataclasses
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable

from npbench.measure import pairs
from npbench.measure.launch import Launcher
from npbench.records import Cell, Job, Protocol, Trial
from npbench.results import leads, words
from npbench.results.stats import paired
from npbench.results.stats.ratios import ratio
from npbench.results.stats.verdicts import LEAD_ALPHA, LEAD_THRESHOLD, is_clear, is_far_ahead

_PAIRS_PER_TRIAL = 2  # at most


def is_wanted(job: Job) -> bool:
    """Not where times are not ranked, the samples were counted out, or every process would compile again."""
    settings = job.settings
    samples_freely = settings.protocol.trials >= paired.LEAST_PAIRS and settings.protocol.min_seconds > 0
    return samples_freely and not (job.models or settings.trace or settings.latency or settings.cold)


@dataclasses.dataclass
class Finish:
    """That of one case. `side` gives a cell's process for a round, if it can take turns."""

    launcher: Launcher
    protocol: Protocol
    side: Callable[[Cell, int], pairs.Side | None]

    def __post_init__(self) -> None:
        self._medians: dict[str, dict[int, float]] = defaultdict(dict)
        self._complete: list[Trial] = []  # the last trial of each cell whose trials were all valid

    def settled(self, trials: Iterable[Trial]) -> Generator[Trial, None, None]:
        """The same trials. The leader's last one waits for the end, to carry the record of the pairs."""
        held, wrong = None, list[Trial]()
        try:
            for trial in trials:
                if not self._takes_the_lead(trial):
                    yield trial
                    continue
                overtaken, held = held, dataclasses.replace(trial, finished=time.time())
                yield from filter(None, [overtaken])
            if held and (rival := self._close_rival()):
                held, wrong = self._race(held, rival)
        except (Exception, KeyboardInterrupt):
            yield from filter(None, [held])
            raise
        yield from filter(None, [held, *wrong])

    def _takes_the_lead(self, trial: Trial) -> bool:
        medians = self._medians[trial.cell.id]
        if trial.outcome.status == "ok":
            medians[trial.round] = max(statistics.median(trial.outcome.samples_ns), 1)
        if len(medians) < self.protocol.trials:
            return False
        self._complete.append(trial)
        self._complete.sort(key=lambda one: statistics.geometric_mean(self._medians[one.cell.id].values()))
        return self._complete[0] is trial

    def _close_rival(self) -> Trial | None:
        if len(self._complete) < 2:
            return None
        rival = self._complete[leads.runner_up([vars(trial.cell) for trial in self._complete])]
        fast, slow = (self._medians[trial.cell.id] for trial in (self._complete[0], rival))
        return None if is_far_ahead([*fast.values()], [*slow.values()], ratio(slow, fast, True)) else rival

    def _race(self, leader: Trial, rival: Trial) -> tuple[Trial, list[Trial]]:
        """The leader's trial with its record; and those of the pairs in which an answer was wrong."""
        ratios: list[float] = []
        for count in range(_PAIRS_PER_TRIAL * self.protocol.trials):
            first, second = (self.side(trial.cell, self.protocol.trials + count) for trial in (rival, leader))
            if first is None or second is None:
                return leader, []
            trials, found = pairs.measure(self.launcher, (first, second), self.protocol, LEAD_THRESHOLD)
            if found is None:
                # Any other failure may come of there being two processes, and so says nothing of the port.
                failed = [trial for trial in trials if trial.outcome.status != "ok"]
                notes = [_failure(trial) for trial in failed]
                wrong = [trial for trial in failed if trial.outcome.status == "invalid"]
                return dataclasses.replace(leader, notes=(*leader.notes, *notes)), wrong
            ratios.append(found)
            if is_clear(paired.of_pairs(ratios), LEAD_THRESHOLD, LEAD_ALPHA):
                break
        return pairs.noting(leader, rival, ratios), []


def _failure(trial: Trial) -> str:
    return f"a close finish could not be timed call by call: {words.failure(vars(trial.cell) | vars(trial.outcome))}"
