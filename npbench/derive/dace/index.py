"""Integers that are known only at run time, with enough of their bounds to settle most slices beforehand."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

_ranks = itertools.count()


@dataclass(frozen=True)
class Atom:
    """A loop counter or an opaque expression. Its bounds are inclusive and mention only older atoms."""

    text: str
    lower: tuple["Int", ...] = field(compare=False)
    upper: tuple["Int", ...] = field(compare=False)
    rank: int = field(compare=False, default_factory=_ranks.__next__)


@dataclass(frozen=True)
class Index:
    """A linear combination of atoms. Arithmetic gives a plain `int` when they all cancel."""

    terms: frozenset[tuple[Atom, int]]
    constant: int

    def __add__(self, other: "Int") -> "Int":
        if not isinstance(other, Index):
            return Index(self.terms, self.constant + other)
        terms = dict(self.terms)
        for part, factor in other.terms:
            terms[part] = terms.get(part, 0) + factor
        return _linear(terms.items(), self.constant + other.constant)

    def __mul__(self, other: "Int") -> "Int":
        if not isinstance(other, Index):
            return _linear(((part, factor * other) for part, factor in self.terms), self.constant * other)
        corners = [a * b if a and b else 0 for a in extremes(self) for b in extremes(other)]
        return atom(f"(({self}) * ({other}))", [min(corners)], [max(corners)])

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Int":
        return self * -1

    def __sub__(self, other: "Int") -> "Int":
        return self + -other

    def __rsub__(self, other: int) -> "Int":
        return -self + other

    def __bool__(self) -> bool:
        raise TypeError("this integer must be known before the program runs")

    def __str__(self) -> str:
        terms = sorted((part.text, factor) for part, factor in self.terms)
        parts = [text if factor == 1 else f"{factor} * {text}" for text, factor in terms]
        return " + ".join(parts + [str(self.constant)] * (self.constant != 0)).replace("+ -", "- ")


Int = int | Index


def _linear(terms: Iterable[tuple[Atom, int]], constant: int) -> Int:
    kept = frozenset(term for term in terms if term[1])
    return Index(kept, constant) if kept else constant


def atom(text: str, lower: Iterable[Int | float] = (), upper: Iterable[Int | float] = ()) -> Index:
    """The value of `text`, which binds at least as tightly as a product. Infinite bounds are left out."""
    finite = [tuple(bound for bound in side if not isinstance(bound, float)) for side in (lower, upper)]
    return Index(frozenset({(Atom(text, finite[0], finite[1]), 1)}), 0)


def lowest(value: Int) -> float:
    """A lower bound, found by putting each atom's bounds in its place, the youngest first."""
    if not isinstance(value, Index):
        return value
    part, factor = max(value.terms, key=lambda term: term[0].rank)
    rest = _linear(value.terms - {(part, factor)}, value.constant)
    bounds = part.lower if factor > 0 else part.upper
    return max((lowest(rest + bound * factor) for bound in bounds), default=-math.inf)


def highest(value: Int) -> float:
    return -lowest(-value)


def extremes(value: Int) -> tuple[float, float]:
    return lowest(value), highest(value)


def minimum(a: Int, b: Int) -> Int:
    if lowest(b - a) >= 0:
        return a
    if lowest(a - b) >= 0:
        return b
    return atom(f"min({a}, {b})", [min(lowest(a), lowest(b))], [a, b])


def maximum(a: Int, b: Int) -> Int:
    if lowest(a - b) >= 0:
        return a
    if lowest(b - a) >= 0:
        return b
    return atom(f"max({a}, {b})", [a, b], [max(highest(a), highest(b))])


def divide(value: Int, by: Int) -> tuple[Int, Int]:
    """Python's `divmod`."""
    if isinstance(by, Index) or by <= 0:
        if not isinstance(value, Index) and not isinstance(by, Index):
            return divmod(value, by)
        size = max(map(abs, extremes(value)))
        quotient = atom(f"py_floor({value}, {by})", [-size], [size])
        bounds = ([0], [by - 1]) if lowest(by) > 0 else ([], [])
        return quotient, atom(f"py_mod({value}, {by})", *bounds)
    if not isinstance(value, Index):
        return divmod(value, by)
    whole = _linear(((part, factor // by) for part, factor in value.terms if factor % by == 0), 0)
    rest = value - whole * by
    low, high = (bound // by if math.isfinite(bound) else bound for bound in extremes(rest))
    if low == high:
        return whole + int(low), rest - int(low) * by
    return whole + atom(f"py_floor({rest}, {by})", [low], [high]), atom(
        f"py_mod({rest}, {by})", [0], [by - 1]
    )


def from_end(position: Int, size: Int) -> Int:
    """`position`, counted from the end if it is negative."""
    if lowest(position) >= 0:
        return position
    if highest(position) < 0:
        return position + size
    text = f"({position + size} if {position} < 0 else {position})"
    return atom(text, [min(0, lowest(position + size))], [max(highest(position), highest(size) - 1)])


def count(start: Int, stop: Int, step: Int) -> Int:
    """The length of a range, or less than nought if it is empty."""
    if not isinstance(step, Index) and step < 0:
        return count(stop, start, -step)
    return -divide(start - stop, step)[0]
