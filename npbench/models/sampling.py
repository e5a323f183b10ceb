"""Which of a dataset's samples a test times, and which of its timed answers it logs."""

import copy
import math
import random
from collections.abc import Sequence
from typing import Any

from npbench.models.loadgen_keys import LOADED
from npbench.models.settings import Settings

_MOST_LOADED, _FEWEST_LOADED = 1024, 64
_LOADED_VALUES = 2**27  # 512 MiB of float32


def loadable(values: int) -> int:
    """How many samples of so many values to hold at once. Bytes would differ from one backend to another."""
    return max(_FEWEST_LOADED, min(_MOST_LOADED, _LOADED_VALUES // max(values, 1)))


def timed_samples(total: int, settings: Settings, most: float = math.inf) -> list[int]:
    """One sample from each of as many equal stretches of the dataset as are loaded at once.

    LoadGen would take the dataset's first samples, which in one that is sorted stand for none of the others.
    """
    count = int(min(total, settings.conf[LOADED], most))
    draw = random.Random(settings.conf.get("qsl_rng_seed", 0))
    return [draw.randrange(total * part // count, total * (part + 1) // count) for part in range(count)]


class LoggedAnswers:
    """A random share of the timed answers. LoadGen's own log would need all of them encoded inside the clock."""

    def __init__(self, settings: Settings, expected_samples: float) -> None:
        target = settings.conf.get("accuracy_log_sampling_target")
        share = (
            target / expected_samples if target else settings.conf.get("accuracy_log_probability", 0) / 100
        )
        self._share = 0.0 if settings.accuracy else share
        self._draw = random.Random(settings.conf.get("accuracy_log_rng_seed", 0))
        self.entries: list[tuple[int, int, Any]] = []  # the place in the test, the sample and its answer
        self.next = self._gap()  # the place of the next answer to keep

    def take(self, first: int, batch: Sequence[int], answers: Sequence[Any]) -> None:
        """`first` is the place of the batch's first sample in the test."""
        while self.next < first + len(batch):
            place = int(self.next)
            # A copy, because a backend may write its next outputs over these.
            self.entries.append((place, batch[place - first], copy.deepcopy(answers[place - first])))
            self.next += 1 + self._gap()

    def _gap(self) -> float:
        """How many answers to pass over, if each is kept by chance."""
        if not 0 < self._share < 1:
            return 0 if self._share else math.inf
        return self._draw.expovariate(-math.log1p(-self._share)) // 1
