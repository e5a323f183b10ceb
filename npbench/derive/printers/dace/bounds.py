"""How large an integer that the program computes can become, as a formula in the symbols."""

import functools
import itertools
from collections import defaultdict

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ONE, ZERO, Apply, Atom, Size, Symbol
from npbench.derive.printers.dace.symbols import Symbols, formula

_MOST_STEPS = 2000
# The statements around one, each with the position of the block that it is in.
_Path = tuple[tuple[n.Stmt, int], ...]


class _Unbounded(Exception):
    pass


class Bounds:
    """A bound is a set of sizes, of which the greatest counts. Where a variable is assigned does not matter."""

    def __init__(self, function: n.Function, symbols: Symbols) -> None:
        self.symbols = symbols
        self.loops = {loop.var.name: loop for loop in walk.find(function.body, n.For)}
        self.assignments: dict[str, list[tuple[n.Expr, _Path]]] = defaultdict(list)
        self._collect(function.body, ())
        self._unknown = itertools.count()

    def _collect(self, block: n.Block, path: _Path) -> None:
        for statement in block:
            if isinstance(statement, n.Assign):
                self.assignments[statement.target.name].append((statement.value, path))
            for position, inner in enumerate(walk.blocks(statement)):
                self._collect(inner, (*path, (statement, position)))

    def greatest(self, values: list[n.Expr]) -> Size | None:
        """No less than zero or any of these, ever."""
        self._steps = 0
        try:
            found = set().union(*(self._upper(self._size(value), frozenset()) for value in values))
        except _Unbounded:
            return None
        return functools.reduce(
            functools.partial(self.symbols.facts.apply, "max"), sorted(found, key=str), ZERO
        )

    def _size(self, expr: n.Expr) -> Size:
        """The names of the program's variables start with a dot, to tell them from the arguments'."""

        def leaf(one: n.Expr) -> Size:
            if (known := self.symbols.size(one)) is not None:
                return known
            return Size.of(Symbol(f".{one.name if isinstance(one, n.Var) else next(self._unknown)}"))

        return formula(expr, leaf) or ZERO

    def _upper(self, size: Size, open_: frozenset[str]) -> set[Size]:
        """`open_` has the variables whose bound is being sought. They stay in the result."""
        moving = [atom for atom in size.atoms() if self._moving(Size.of(atom)) - open_]
        if not moving:
            return {size}
        order = [f".{name}" for name in self.loops]  # An inner loop's bounds may cancel an outer counter.
        atom = max(moving, key=lambda one: order.index(str(one)) if str(one) in order else len(order))
        scale, rest = size.split(atom)
        self._steps += 1
        signs = [sign for sign in (1, -1) if self.symbols.facts.at_most(0, scale * sign)] or [1, -1]
        if self._steps > _MOST_STEPS or atom in scale.atoms():
            raise _Unbounded
        limits = [limit * sign for sign in signs for limit in self._limits(atom, sign, open_)]
        return set().union(*(self._upper(scale * limit + rest, open_) for limit in limits))

    def _moving(self, size: Size) -> set[str]:
        return {leaf.name[1:] for leaf in size.leaves() if leaf.name.startswith(".")}

    def _limits(self, atom: Atom, sign: int, open_: frozenset[str]) -> set[Size]:
        """A bound of `sign * atom`."""
        if isinstance(atom, Apply):
            return self._operation(atom, sign, open_)
        name = atom.name[1:]
        if (loop := self.loops.get(name)) and isinstance(loop.step, n.Const):
            first, last = self._size(loop.start), self._size(loop.stop) - (1 if loop.step.value > 0 else -1)
            limit = (last if loop.step.value * sign > 0 else first) * sign
            return {limit} if self._moving(limit) <= self.loops.keys() else self._upper(limit, open_)
        if name not in self.assignments:
            raise _Unbounded
        own, inner = Size.of(atom) * sign, open_ | {name}
        if (counted := self._counted(name, sign, inner)) is None:
            counted = set().union(
                *(self._upper(self._size(v) * sign, inner) for v, _ in self.assignments[name])
            )
        found = {size for size in counted if not ((size - own).is_constant and (size - own).offset <= 0)}
        if any(name in self._moving(size) for size in found):
            raise _Unbounded
        return found

    def _operation(self, atom: Apply, sign: int, open_: frozenset[str]) -> set[Size]:
        if atom.op == ("max" if sign > 0 else "min"):
            return {atom.left * sign, atom.right * sign}
        if atom.op in ("min", "max"):
            for side in sorted((atom.left, atom.right), key=lambda size: len(self._moving(size))):
                try:
                    return self._upper(side * sign, open_)
                except _Unbounded:
                    continue
        elif (divisor := atom.right.constant or 0) > 0:
            if atom.op == "remainder":
                return {Size.of(divisor - 1) if sign > 0 else ZERO}
            found = self._upper(atom.left * sign, open_)
            if any(map(self._moving, found)):  # So that a length which is halved again and again has a bound.
                return {ZERO, *found}
            return {(size * sign // divisor) * sign for size in found}
        raise _Unbounded

    def _counted(self, name: str, sign: int, open_: frozenset[str]) -> set[Size] | None:
        """For a variable that starts from a value, and then goes up by one now and then."""
        (start, outer), *steps = self.assignments[name]
        counts = [n.Var(name, type=start.type)]
        if not steps or not all(
            _adds_one(value, *counts) and path[: len(outer)] == outer for value, path in steps
        ):
            return None
        totals = self._upper(self._size(start) * sign, open_)
        for _, path in steps * (sign > 0):
            times = {ONE}
            for loop in (one for one, _ in path[len(outer) :] if not isinstance(one, n.If)):
                if not isinstance(loop, n.For) or not isinstance(loop.step, n.Const):
                    raise _Unbounded
                span = (self._size(loop.stop) - self._size(loop.start)) * (1 if loop.step.value > 0 else -1)
                times = {a * b for a in times for b in {ZERO, *self._upper(span, open_)}}
            totals = {a + b for a in totals for b in times}
        return totals


def _adds_one(value: n.Expr, count: n.Var) -> bool:
    match build.update_of(count, value):
        case ("add", n.Const(1)):
            return True
        case ("add", n.Map("astype", (truth,))):
            return truth.dtype == build.BOOL
    return False
