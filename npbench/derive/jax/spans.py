"""What is known about a traced integer while tracing: enough to tell that `x[i : i + 3]` has three elements."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

# An unknown integer: its name, and its least and greatest value.
Symbol = tuple[Hashable, float, float]


@dataclass(frozen=True)
class Span:
    """An integer as `offset` plus multiples of unknowns, between `low` and `high`."""

    terms: frozenset[tuple[Symbol, int]]
    offset: int
    low: float
    high: float
    ceilings: tuple["Span", ...] = ()  # the arguments, if it came from `min`
    floors: tuple["Span", ...] = ()  # the arguments, if it came from `max`

    @staticmethod
    def exactly(number: int) -> "Span":
        return Span(frozenset(), number, number, number)

    @staticmethod
    def unknown(name: Hashable, low: float = -math.inf, high: float = math.inf) -> "Span":
        return Span(frozenset({((name, low, high), 1)}), 0, low, high)

    @property
    def key(self) -> Hashable:
        """Equal for integers that are certain to be equal."""
        return self.terms, self.offset

    @property
    def size(self) -> float:
        return max(abs(self.low), abs(self.high))

    def within(self, low: float, high: float) -> "Span":
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def scaled(self, factor: int) -> "Span":
        if factor == 0:
            return Span.exactly(0)
        low, high = sorted((self.low * factor, self.high * factor))
        return Span(frozenset((s, n * factor) for s, n in self.terms), self.offset * factor, low, high)

    def __add__(self, other: "Span") -> "Span":
        factors = dict(self.terms)
        for symbol, factor in other.terms:
            factors[symbol] = factors.get(symbol, 0) + factor
        terms = frozenset((symbol, factor) for symbol, factor in factors.items() if factor)
        offset = self.offset + other.offset
        low = offset + sum(min(least * n, most * n) for (_, least, most), n in terms)
        high = offset + sum(max(least * n, most * n) for (_, least, most), n in terms)
        return Span(terms, offset, low, high).within(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Span") -> "Span":
        return self + other.scaled(-1)

    def most_above(self, other: "Span") -> float:
        """An upper bound on `self - other`."""
        return min((top - bottom).high for top in (self, *self.ceilings) for bottom in (other, *other.floors))


def combine(operation: str, a: Span, b: Span) -> Span:
    """The span of the ufunc named `operation`, in integers without bounds."""
    name = (operation, a.key, b.key)
    match operation:
        case "add":
            return a + b
        case "subtract":
            return a - b
        case "multiply" if not b.terms:
            return a.scaled(b.offset)
        case "multiply" if not a.terms:
            return b.scaled(a.offset)
        case "multiply" if math.isfinite(a.size + b.size):
            corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
            return Span.unknown(name, min(corners), max(corners))
        case "floor_divide" if b.low > 0 and a.low >= 0 and math.isfinite(a.high):
            return Span.unknown(name, 0, a.high // b.low)
        case "remainder" if b.low > 0:
            return Span.unknown(name, 0, b.high - 1)
        case "bitwise_and" if b.low >= 0:
            return Span.unknown(name, 0, b.high)
        case "minimum" | "maximum" if (a - b).high <= 0 or (a - b).low >= 0:
            return a if ((a - b).high <= 0) == (operation == "minimum") else b
        case "minimum":
            return replace(Span.unknown(name, min(a.low, b.low), min(a.high, b.high)), ceilings=(a, b))
        case "maximum":
            return replace(Span.unknown(name, max(a.low, b.low), max(a.high, b.high)), floors=(a, b))
    return Span.unknown(name)
