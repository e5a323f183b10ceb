"""Starting every call from the same random numbers, so that a function which draws some can be checked."""

import itertools
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from npbench.suites.ownership import is_users

SEED = 42
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Streams:
    """NumPy's and Python's own generators, those at the top of the user's modules, and those made without a seed."""

    def __init__(self, *functions: Callable[..., Any]) -> None:
        homes = [getattr(function, "__globals__", {}) for function in functions]
        homes += [vars(module) for module in list(sys.modules.values()) if is_users(module, {})]
        self.own = [value for home in homes for value in home.values() if isinstance(value, _GENERATORS)]

    def reset(self) -> None:
        np.random.seed(SEED)
        random.seed(SEED)
        for generator in self.own:
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)(SEED).state
            else:
                generator.seed(SEED)
        # NumPy asks this for the seed of a generator that is made without one.
        self._seeds = seeds = itertools.count(SEED)
        np.random.bit_generator.randbits = lambda bits: next(seeds)  # type: ignore[attr-defined]

    def were_drawn_from(self) -> bool:
        """Since the last `reset`."""
        reached = self._next()
        self.reset()
        return reached != self._next()

    def _next(self) -> list[float]:
        return [next(self._seeds), *(one.random() for one in (np.random, random, *self.own))]
