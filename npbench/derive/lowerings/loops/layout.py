"""How arrays lie in memory: which views are contiguous, and what a reshape does to the axes."""

from collections.abc import Sequence
from dataclasses import dataclass

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Lookup, sources
from npbench.derive.core.sizes import Size


@dataclass(frozen=True)
class Regrouping:
    """A reshape keeps the axes in `pairs`, and makes the `new` axes out of the `old`. Lengths of 1 are left out."""

    pairs: tuple[tuple[int, int], ...]
    old: tuple[int, ...]
    new: tuple[int, ...]


def regrouping(before: Sequence[Size], after: Sequence[Size], facts: Facts) -> Regrouping:
    old, new = ([axis for axis, length in enumerate(shape) if length != 1] for shape in (before, after))
    pairs = []
    for end in (0, -1):
        while old and new and facts.canonical(before[old[end]]) == facts.canonical(after[new[end]]):
            pairs.append((old.pop(end), new.pop(end)))
    return Regrouping(tuple(pairs), tuple(old), tuple(new))


def merges(expr: n.Expr, facts: Facts) -> bool:
    """Whether it is a reshape that joins axes. Only such a one may copy, or needs a division to find an element."""
    return isinstance(expr, n.Reshape) and len(regrouping(expr.array.shape, expr.shape, facts).old) > 1


def chain(expr: n.Expr) -> list[n.Expr]:
    """A view, the one that it is a view of, and so on down to an expression that is none."""
    found = [expr]
    while isinstance(expr, n.VIEWS):
        found.append(expr := expr.array)
    return found


class Layout:
    """Which variables of a function may lie otherwise than densely in C order."""

    def __init__(self, function: n.Function, loose_params: set[str], lookup: Lookup) -> None:
        self.lookup = lookup
        #: In the lowered program, where every new array is in C order.
        self.loose = set(loose_params)
        #: In NumPy, where a result takes on the order of its operands.
        self.permuted = set(loose_params)
        for call in walk.find(function.body, n.Call):
            if isinstance(call.call, n.Invoke) and any(lookup(call.call.name).returns):
                self.loose |= {target.name for target in call.targets}
        assignments = [one for one in walk.find(function.body, n.Assign) if one.target.ndim]
        known = -1
        while known < (known := len(self.loose) + len(self.permuted)):
            self.loose |= {one.target.name for one in assignments if not self.dense(one.value)}
            self.permuted |= {one.target.name for one in assignments if self.may_be_permuted(one.value)}

    def dense(self, expr: n.Expr) -> bool:
        if not sources(expr, self.lookup):
            return True
        match expr:
            case n.Var(name):
                return name not in self.loose
            case n.Reshape(array):
                return self.dense(array)
            case n.Index(array, items) if self.dense(array):
                spans = list(items)
                while spans and isinstance(spans[0], n.At):
                    del spans[0]
                whole = all(item == n.Span() for item in spans[1:])
                return whole and isinstance(spans[0], n.Span) and spans[0].step is None
        return False

    def may_be_permuted(self, expr: n.Expr) -> bool:
        if expr.ndim < 2 or isinstance(expr, n.Allocate | n.Copy):
            return False
        if isinstance(expr, n.Var):
            return expr.name in self.permuted
        if isinstance(expr, n.Matmul) and expr.ndim == 2:
            return False
        if isinstance(expr, n.Invoke) and any(walk.find(self.lookup(expr.name), n.Transpose)):
            return True
        if isinstance(expr, n.Transpose) or (isinstance(expr, n.Gather | n.Compress) and expr.axis):
            return True
        parts: list[n.Expr] = []
        walk.map_parts(expr, lambda part: parts.append(part) or part)  # type: ignore[func-returns-value]
        return any(map(self.may_be_permuted, parts))
