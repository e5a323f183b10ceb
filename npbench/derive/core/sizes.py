"""Integers that are known as formulas: the lengths of axes, the bounds of loops and the positions of slices."""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


@dataclass(frozen=True)
class Symbol:
    """The value of an integer variable, which lies between `low` and `high` inclusive where those are given."""

    name: str
    low: "Size | None" = None
    high: "Size | None" = None

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Extent:
    """The length of one axis of an array variable."""

    name: str
    axis: int

    def __str__(self) -> str:
        return f"{self.name}.shape[{self.axis}]"


@dataclass(frozen=True)
class Apply:
    """One of `OPERATIONS`, which a polynomial cannot express."""

    op: str
    left: "Size"
    right: "Size"

    def __str__(self) -> str:
        left, right = (f"({side})" if " " in str(side) else str(side) for side in (self.left, self.right))
        if self.op == "wrap":
            return f"({left} + {right} if {left} < 0 else {left})"
        if self.op in ("min", "max"):
            return f"{self.op}({self.left}, {self.right})"
        return f"({left} {'//' if self.op == 'floor_divide' else '%'} {right})"


OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "min": min,
    "max": max,
    "wrap": lambda index, length: index + length if index < 0 else index,
}
Atom: TypeAlias = Symbol | Extent | Apply
Number: TypeAlias = int | Fraction  # Fractions arise only within a proof.


class Size:
    """A polynomial in atoms. Two sizes compare equal if they are the same formula, and a constant equals its int."""

    def __init__(self, terms: Iterable[tuple[tuple[Atom, ...], Number]] = ()) -> None:
        collected: dict[tuple[Atom, ...], Number] = {}
        for factors, coefficient in terms:
            collected[factors] = collected.get(factors, 0) + coefficient
        self.terms = {factors: coefficient for factors, coefficient in collected.items() if coefficient}
        self.offset = self.terms.get((), 0)
        self.is_constant = self.terms.keys() <= {()}
        self._hash = hash(self.offset if self.is_constant else frozenset(self.terms.items()))

    @staticmethod
    def of(value: "Size | Atom | Number") -> "Size":
        if isinstance(value, Size):
            return value
        return Size([((), value)] if isinstance(value, int | Fraction) else [((value,), 1)])

    @property
    def constant(self) -> int | None:
        return int(self.offset) if self.is_constant else None

    @property
    def atom(self) -> Atom | None:
        """The atom, if the size is nothing more."""
        match list(self.terms.items()):
            case [((atom,), 1)]:
                return atom
        return None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int):
            return self.is_constant and self.offset == other
        return isinstance(other, Size) and self._hash == other._hash and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: "Size | Number") -> "Size":
        if other == 0:
            return self
        return Size(
            [*self.terms.items(), *(other.terms.items() if isinstance(other, Size) else [((), other)])]
        )

    def __mul__(self, other: "Size | Number") -> "Size":
        if not isinstance(other, Size) or other.is_constant:
            scale = other.offset if isinstance(other, Size) else other
            return self if scale == 1 else Size((factors, c * scale) for factors, c in self.terms.items())
        return Size(
            (tuple(sorted(left + right, key=str)) if left and right else left + right, a * b)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Size":
        return self * -1

    def __sub__(self, other: "Size | Number") -> "Size":
        return self + -other

    def __rsub__(self, other: Number) -> "Size":
        return -self + other

    def __floordiv__(self, other: "Size | int") -> "Size":
        return apply("floor_divide", self, Size.of(other))

    @functools.cached_property
    def variable_part(self) -> frozenset[tuple[tuple[Atom, ...], Number]]:
        """Equal for two sizes that differ by a constant."""
        return frozenset(term for term in self.terms.items() if term[0])

    def atoms(self) -> list[Atom]:
        """Those in its terms, without the ones inside them."""
        return list(dict.fromkeys(atom for factors in self.terms for atom in factors))

    def leaves(self) -> Iterator[Symbol | Extent]:
        """What must be known to compute it."""
        for atom in self.atoms():
            if isinstance(atom, Apply):
                yield from atom.left.leaves()
                yield from atom.right.leaves()
            else:
                yield atom

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """The variables that it mentions, in the bounds of its symbols too."""
        found = set()
        for leaf in self.leaves():
            bounds = (leaf.low, leaf.high) if isinstance(leaf, Symbol) else ()
            found |= {leaf.name}.union(*(bound.names for bound in bounds if bound is not None))
        return frozenset(found)

    def split(self, atom: Atom) -> "tuple[Size, Size]":
        """`a` and `b` such that the size is `a * atom + b`, where `b` has no term with the atom."""
        scaled = [(list(factors), c) for factors, c in self.terms.items() if atom in factors]
        for factors, _ in scaled:
            factors.remove(atom)
        rest = Size(term for term in self.terms.items() if atom not in term[0])
        return Size((tuple(factors), c) for factors, c in scaled), rest

    def substitute(self, values: "Mapping[Atom, Size]") -> "Size":
        def one(atom: Atom) -> Size:
            if atom in values:
                return values[atom]
            if isinstance(atom, Apply):
                return apply(atom.op, atom.left.substitute(values), atom.right.substitute(values))
            if isinstance(atom, Symbol):
                low, high = (None if b is None else b.substitute(values) for b in (atom.low, atom.high))
                return Size.of(Symbol(atom.name, low, high))
            return Size.of(atom)

        if (
            self.is_constant
            or not values
            or all(type(one) is Extent and one not in values for one in self.atoms())
        ):
            return self
        return sum((product(map(one, factors)) * c for factors, c in self.terms.items()), ZERO)

    def evaluate(self, leaf: Callable[[Symbol | Extent], int]) -> int:
        def one(atom: Atom) -> int:
            if isinstance(atom, Apply):
                return OPERATIONS[atom.op](atom.left.evaluate(leaf), atom.right.evaluate(leaf))
            return leaf(atom)

        return int(sum(c * math.prod(map(one, factors)) for factors, c in self.terms.items()))

    def ordered(self) -> list[tuple[tuple[Atom, ...], int]]:
        """The terms as a person would write them: what is added comes first, and the constant last."""
        terms = sorted(self.terms.items(), key=lambda term: (not term[0], term[1] < 0, [*map(str, term[0])]))
        if len(terms) > 1 and terms[0][1] < 0 < terms[-1][1]:
            terms.insert(0, terms.pop())
        return [(factors, int(c)) for factors, c in terms]

    def __repr__(self) -> str:
        return self._text

    @functools.cached_property
    def _text(self) -> str:
        text = ""
        for factors, c in self.ordered():
            parts = [str(abs(c))] * (abs(c) != 1 or not factors) + [*map(str, factors)]
            text += ((" - " if c < 0 else " + ") if text else "-" * (c < 0)) + " * ".join(parts)
        return text or "0"


ZERO, ONE = Size.of(0), Size.of(1)


def product(sizes: Iterable[Size]) -> Size:
    return functools.reduce(operator.mul, sizes, ONE)


def apply(op: str, left: Size, right: Size) -> Size:
    """One of `OPERATIONS`, simplified as far as the formulas alone allow."""
    divides = op in ("floor_divide", "remainder")
    if left.is_constant and right.is_constant and not (divides and right == 0):
        return Size.of(OPERATIONS[op](int(left.offset), int(right.offset)))
    if divides and (quotient := _exact_quotient(left, right)) is not None:
        return quotient if op == "floor_divide" else ZERO
    if op in ("min", "max") and (left - right).is_constant:
        return left if ((left - right).offset <= 0) == (op == "min") else right
    if op == "wrap" and left.is_constant:
        return left + right if left.offset < 0 else left
    return Size.of(Apply(op, left, right))


def _exact_quotient(left: Size, right: Size) -> Size | None:
    if left == right != 0:
        return ONE
    if len(right.terms) != 1:
        return None
    [(factors, divisor)] = right.terms.items()
    for atom in factors:
        left, rest = left.split(atom)
        if rest != 0:
            return None
    if any(c % divisor for c in left.terms.values()):
        return None
    return Size((factors, c // divisor) for factors, c in left.terms.items())
