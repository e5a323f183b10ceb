"""The part of a large matrix that one run of the tests covers.

With `NPBENCH_ONE_IN=N` it is one item in N, and the commit decides which. Otherwise it is the whole.
"""

import functools
import math
import os
import random

import pytest
from harness import ROOT, call


@functools.cache
def _seed():
    return os.environ.get("NPBENCH_SEED") or call("git", "rev-parse", "HEAD", cwd=ROOT).out.strip()


def sampled(items, topic, one_in=1):
    """At least one, in their order. Each `topic` gets another choice; `one_in` thins out a costly one further."""
    items = list(items)
    if "NPBENCH_ONE_IN" not in os.environ:
        return items
    count = math.ceil(len(items) / (int(os.environ["NPBENCH_ONE_IN"]) * one_in))
    return [items[at] for at in sorted(random.Random(f"{_seed()} {topic}").sample(range(len(items)), count))]


def seeds(default, count, topic):
    """Parameters for a property test: the first few by default, and the rest under `-m ports`."""
    rest = sampled(range(default, count), topic)
    return [*range(default), *(pytest.param(seed, marks=pytest.mark.ports) for seed in rest)]
