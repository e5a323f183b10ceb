"""Proving that one size is at most another. A proof that fails says nothing."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from npbench.derive.core.sizes import ZERO, Apply, Atom, Extent, Size, Symbol, apply

_MOST_STEPS = 200


@dataclass(frozen=True)
class Condition:
    """That `size` is zero, or that it is not negative."""

    size: Size
    is_equality: bool = False

    def __str__(self) -> str:
        left = Size((factors, c) for factors, c in self.size.terms.items() if factors and c > 0)
        if left == 0:
            negated = Size((factors, -c) for factors, c in self.size.terms.items() if factors)
            return f"{negated} {'==' if self.is_equality else '<='} {self.size.offset}"
        return f"{left} {'==' if self.is_equality else '>='} {left - self.size}"


class Facts:
    """What holds at some point of a program, besides the bounds that symbols carry themselves. Immutable."""

    def __init__(self, *conditions: Condition) -> None:
        self.conditions = conditions
        self._equal: dict[Atom, Size] = {}
        self._others: list[Size] = []
        for condition in conditions:
            if condition.is_equality:
                self._equate(self.canonical(condition.size))
        self._others += [self.canonical(one.size) for one in conditions if not one.is_equality]
        weakest_first = sorted(self._others, key=lambda size: -size.offset)
        self._others = list(
            {size.variable_part: size for size in weakest_first if not size.is_constant}.values()
        )
        self._answers: dict[Condition, bool] = {}

    def _equate(self, size: Size) -> None:
        for atom in sorted(size.atoms(), key=lambda atom: (_depth(atom), str(atom)), reverse=True):
            scale, rest = size.split(atom)
            if scale in (1, -1) and not isinstance(atom, Apply) and atom not in rest.leaves():
                solved: dict[Atom, Size] = {atom: -rest * scale}
                self._equal = {key: value.substitute(solved) for key, value in self._equal.items()} | solved
                if isinstance(atom, Extent):
                    self._others.append(solved[atom])
                return
        self._others += [size, -size]

    def plus(self, *conditions: Condition) -> "Facts":
        new = [one for one in conditions if one not in self.conditions]
        return Facts(*self.conditions, *new) if new else self

    def without(self, names: set[str]) -> "Facts":
        """What still holds once these variables have changed."""
        kept = [one for one in self.conditions if names.isdisjoint(one.size.names)]
        return self if len(kept) == len(self.conditions) else Facts(*kept)

    def canonical(self, size: Size) -> Size:
        """The same formula for sizes that the equalities make equal."""
        return size.substitute(self._equal)

    def same(self, left: Size, right: Size | int) -> bool:
        return left == right or self.holds(Condition(left - right, is_equality=True))

    def at_most(self, left: Size | int, right: Size | int) -> bool:
        return self.holds(Condition(Size.of(right) - left))

    def holds(self, condition: Condition) -> bool:
        if condition not in self._answers:
            size = self.canonical(condition.size)
            sides = [size, -size] if condition.is_equality else [size]
            self._answers[condition] = all(
                _proves(side, self._others, iter(range(_MOST_STEPS))) for side in sides
            )
        return self._answers[condition]

    def apply(self, op: str, left: Size, right: Size) -> Size:
        """`sizes.apply`, simplified by what holds."""
        if op in ("min", "max"):
            for low, high in ((left, right), (right, left)):
                if self.at_most(low, high):
                    return low if op == "min" else high
        if op == "wrap" and self.at_most(0, left):
            return left
        if op == "wrap" and self.at_most(left, -1):
            return left + right
        return apply(op, left, right)

    def extreme(self, size: Size, varies: Callable[[Symbol | Extent], bool], greatest: bool) -> Size | None:
        """A bound of `size` that mentions nothing that `varies`; None if there is none to be found."""
        moving = [atom for atom in size.atoms() if any(map(varies, Size.of(atom).leaves()))]
        if not moving:
            return size
        atom = max(moving, key=_depth)
        scale, rest = size.split(atom)
        rising = self.at_most(0, scale)
        if not (rising or self.at_most(scale, 0)):
            return None
        upper = rising == greatest
        if isinstance(atom, Apply) and (bound := self._extreme_of(atom, varies, upper)) is not None:
            return self.extreme(scale * bound + rest, varies, greatest)
        for bound in _bounds(atom, upper, lambda side: self.at_most(0, side), whole=True):
            if (found := self.extreme(scale * bound + rest, varies, greatest)) is not None:
                return found
        return None

    def _extreme_of(self, atom: Apply, varies: Callable[[Symbol | Extent], bool], upper: bool) -> Size | None:
        """For the operations that rise with their operands."""
        by_constant = atom.op == "floor_divide" and (atom.right.constant or 0) > 0
        if not (by_constant or atom.op in ("min", "max")):
            return None
        left, right = (self.extreme(side, varies, upper) for side in (atom.left, atom.right))
        return None if left is None or right is None else self.apply(atom.op, left, right)


def _proves(size: Size, known: list[Size], steps: Iterator[int]) -> bool:
    """Whether `size` is not negative. Replaces the innermost atom by one of its bounds until a number is left."""
    if size.is_constant:
        return size.offset > -1  # It stands for an integer.
    if next(steps, None) is None:
        return False
    if any(size.variable_part == fact.variable_part and size.offset >= fact.offset for fact in known):
        return True

    def holds(side: Size) -> bool:
        return side.offset >= 0 if side.is_constant else _proves(side, known, steps)

    atoms = sorted(size.atoms(), key=_depth, reverse=True)
    for atom in (atom for atom in atoms if _depth(atom) == _depth(atoms[0])):
        scale, rest = size.split(atom)
        upper = not holds(scale)
        if upper and not holds(-scale):
            continue
        if isinstance(atom, Apply) and atom.op == ("max" if upper else "min"):
            return holds(scale * atom.left + rest) and holds(scale * atom.right + rest)
        for fact in known:
            if not (slope := fact.terms.get((atom,))) or (slope < 0) != upper:
                continue
            whole, other = fact.split(atom)
            if whole.is_constant:
                bound = other * (-slope if abs(slope) == 1 else -1 / Fraction(slope))
                if _proves(scale * bound + rest, [one for one in known if one is not fact], steps):
                    return True
        if any(_proves(scale * bound + rest, known, steps) for bound in _bounds(atom, upper, holds)):
            return True
    return False


def _bounds(atom: Atom, upper: bool, holds: Callable[[Size], bool], whole: bool = False) -> Iterator[Size]:
    """`holds` says whether a size is not negative. With `whole`, no bound has a fraction."""
    match atom:
        case Symbol(_, low, high) if (bound := high if upper else low) is not None:
            yield bound
        case Extent() if not upper:
            yield ZERO
        case Apply(op, left, right) if op == ("min" if upper else "max"):
            yield from (left, right)
        case Apply("remainder", _, right) if holds(right):
            yield right - 1 if upper else ZERO
        case Apply("floor_divide", left, right) if holds(right):
            if right.constant and not whole:
                yield (left if upper else left - right + 1) * Fraction(1, right.constant)
            if holds(left):
                yield left if upper else ZERO


@functools.lru_cache(maxsize=4096)
def _depth(atom: Atom) -> int:
    """An atom is deeper than all that its bounds mention."""
    if isinstance(atom, Extent):
        return 0
    inner = (atom.low, atom.high) if isinstance(atom, Symbol) else (atom.left, atom.right)
    return max((1 + _depth(one) for size in inner if size is not None for one in size.atoms()), default=0)
