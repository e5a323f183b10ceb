"""Logarithmic axes with few, round ticks, labelled as people read them."""

import math
from collections.abc import Callable, Collection

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

Label = Callable[[float], str]


def logarithmic(axes: Axes, name: str, values: Collection[float], label: Label, most: int) -> None:
    """Span `values` along "x" or "y", with at most `most` ticks."""
    # At least a factor of 1.5, so that noise does not fill the panel.
    spread = max(values) / min(values)
    room = max(spread**0.07, math.sqrt(1.5 / spread))
    low, high = min(values) / room, max(values) * room
    ticks = _round(low, high, most)
    getattr(axes, f"set_{name}scale")("log")
    getattr(axes, f"set_{name}lim")(low, high)
    axis = getattr(axes, f"{name}axis")
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(lambda value, _: label(value))
    axis.set_minor_locator(NullLocator())


def seconds(value: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= 0.9999 * size:
            return f"{value / size:,g} {unit}"
    return f"{value * 1e9:g} ns"


def times(value: float) -> str:
    return f"{value:,g}×"


def number(value: float) -> str:
    for letter, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= max(size, 1e4):
            return f"{value / size:.4g}{letter}"
    return f"{value:.4g}"


def decades(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)]


def _round(low: float, high: float, most: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ladders = [[step * 10.0**power for power in powers for step in steps] for steps in ((1, 2, 5), (1, 3))]
    ladders += [
        [10.0**power for power in powers if power % every == 0] for every in range(1, len(powers) + 1)
    ]
    within = ([tick for tick in ladder if low <= tick <= high] for ladder in ladders)
    ticks = next(ticks for ticks in within if len(ticks) <= most)
    if len(ticks) >= 2:
        return ticks
    even = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in even if low <= tick <= high]
