"""The sizes of fuzzed cases: drawing them, making them smaller, and spelling them on a command line."""

import itertools
import math
import random
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from npbench.errors import UsageError
from npbench.records import FuzzCase

MAX_CASES, SEEDS = 10_000, 10**9
DRAWS_PER_CASE = 10  # The reference may take few of them.
_SMALL = 24
_LONG = (17, 31, 33, 65, 129)  # next to the widths of vectors and tiles
_SPELLING = re.compile(r"(?P<sizes>\w+=[1-9]\d{0,11}(,\w+=[1-9]\d{0,11})*)?@(?P<seed>\d{1,9})")


def of_parameters(parameters: Mapping[str, Any]) -> dict[str, int]:
    """Those that may be sizes or counts."""
    return {
        name: value
        for name, value in parameters.items()
        if type(value) is int and value > 0 and "seed" not in name.lower()
    }


def drawn(
    own: Mapping[str, int], most: Mapping[str, int], rng: random.Random, cautious: bool
) -> dict[str, int]:
    """Sizes in place of a case's `own`. One may be long, up to `most`. If `cautious`, they stay nearer to `own`."""
    sizes = {name: _size(value, rng, cautious) for name, value in own.items()}
    if own and rng.random() < 1 / 3:
        name = rng.choice(sorted(own))
        # A size that is small in every preset may be an exponent.
        longer = [one for one in _LONG if one <= most[name]] or [own[name] + 2 * (own[name] <= _SMALL // 2)]
        sizes[name] = rng.choice(longer)
    return sizes


def _size(own: int, rng: random.Random, cautious: bool) -> int:
    chance = rng.random()
    if chance < (0.7 if cautious else 0.2 * (own <= _LONG[-1])):
        return max(1, own - rng.randrange(3))
    if chance > 0.7:
        return rng.choice((1, 1, 2, 3))
    return rng.randint(1, min(own, _SMALL)) | (rng.random() < 0.5)


def smallest_first(cases: Iterable[FuzzCase]) -> list[FuzzCase]:
    return sorted(cases, key=lambda case: math.prod(case.sizes.values()))


def smaller(case: FuzzCase) -> Iterator[FuzzCase]:
    """With one size less, or with all those that are equal."""
    groups: list[tuple[str, ...]] = [(name,) for name in case.sizes]
    groups += [tuple(name for name, size in case.sizes.items() if size == one) for one in case.sizes.values()]
    for names in dict.fromkeys(groups):
        size = case.sizes[names[0]]
        steps = itertools.chain(
            range(1, 5), (size * eighths // 8 for eighths in range(1, 8)), [size - 2, size - 1]
        )
        for less in sorted({step for step in steps if 0 < step < size}):
            yield FuzzCase(case.sizes | dict.fromkeys(names, less), case.seed)


def spelt(case: FuzzCase) -> str:
    return ",".join(f"{name}={size}" for name, size in case.sizes.items()) + f"@{case.seed}"


def read(text: str) -> FuzzCase:
    if not (found := _SPELLING.fullmatch("".join(str(text).split()))):
        raise UsageError(f'--case: "{text}" should be like N=3,M=1@4711, as --fuzz prints it')
    pairs = (part.split("=") for part in (found["sizes"] or "").split(",") if part)
    return FuzzCase({name: int(size) for name, size in pairs}, int(found["seed"]))
