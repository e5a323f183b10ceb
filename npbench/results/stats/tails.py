"""The slow end of many calls, and the garbage collections that fell into them."""

import bisect
from collections.abc import Sequence
from typing import Any

# For each percentile, one call in how many is slower.
PERCENTILES = {"p50": 2, "p90": 10, "p99": 100, "p99.9": 1000}
# A percentile is given only if this many calls lie beyond it.
SUPPORT = 10

Pause = tuple[int, int, int]  # start, end, generation


def summarise(starts: Sequence[int], durations: Sequence[int], pauses: Sequence[Pause]) -> dict[str, Any]:
    """Percentiles, and per generation the pauses inside calls. Times come as nanoseconds and go as seconds."""
    count = len(durations)
    order = sorted(range(count), key=durations.__getitem__)
    beyond = {name: count // one_in for name, one_in in PERCENTILES.items() if count // one_in >= SUPPORT}
    percentiles = {name: durations[order[count - slower - 1]] / 1e9 for name, slower in beyond.items()}

    hits: dict[int, list[tuple[int, int]]] = {}
    for start, end, generation in pauses:
        call = bisect.bisect_right(starts, start) - 1
        if call >= 0 and start < starts[call] + durations[call]:
            hits.setdefault(generation, []).append((call, end - start))
    return {
        "percentiles_s": percentiles | {"max": durations[order[-1]] / 1e9},
        "pauses": [
            {
                "generation": generation,
                "calls_hit": len({call for call, _ in found}),
                "total_s": sum(length for _, length in found) / 1e9,
                "longest_s": max(length for _, length in found) / 1e9,
                # Of the calls beyond each percentile, the share that spent most of their time in such pauses.
                "explains": {
                    name: _share(found, durations, order[-slower:]) for name, slower in beyond.items()
                },
            }
            for generation, found in sorted(hits.items())
        ],
    }


def _share(pauses: Sequence[tuple[int, int]], durations: Sequence[int], calls: Sequence[int]) -> float:
    paused: dict[int, int] = {}
    for call, length in pauses:
        paused[call] = paused.get(call, 0) + length
    return sum(2 * paused.get(call, 0) > durations[call] for call in calls) / len(calls)
