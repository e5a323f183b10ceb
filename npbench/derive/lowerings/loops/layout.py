"""How arrays lie in memory: which views are contiguous, and what a reshape does to the axes."""

import itertools
from collections.abc import Sequence

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.facts import Facts
from npbench.derive.core.sharing import Lookup, sources
from npbench.derive.core.sizes import Size, product


def regrouping(
    before: Sequence[Size], after: Sequence[Size], facts: Facts
) -> list[tuple[list[int], list[int]]]:
    """The runs of old axes that a reshape makes into runs of new ones. Lengths of 1 are left out."""
    old, new = ([axis for axis, length in enumerate(shape) if length != 1] for shape in (before, after))

    def count(shape: Sequence[Size], axes: list[int]) -> Size:
        return facts.canonical(product(shape[axis] for axis in axes))

    groups = []
    for _end in range(2):
        while True:
            cuts = itertools.product(range(1, len(old) + 1), range(1, len(new) + 1))
            cut = next(((i, j) for i, j in cuts if count(before, old[:i]) == count(after, new[:j])), None)
            if cut is None:
                break
            groups.append((sorted(old[: cut[0]]), sorted(new[: cut[1]])))
            old, new = old[cut[0] :], new[cut[1] :]
        old, new = old[::-1], new[::-1]
    return [*groups, (old, new)]


def merges(expr: n.Expr, facts: Facts) -> bool:
    """Whether it is a reshape that joins axes. Only such a one may copy, or needs a division to find an element."""
    if not isinstance(expr, n.Reshape):
        return False
    return any(len(old) > 1 for old, _ in regrouping(expr.array.shape, expr.shape, facts))


def chain(expr: n.Expr) -> list[n.Expr]:
    """A view, the one that it is a view of, and so on down to an expression that is none."""
    found = [expr]
    while isinstance(expr, n.VIEWS):
        found.append(expr := expr.array)
    return found


class Layout:
    """Which variables of a function may lie otherwise than densely in C order, once all new arrays do."""

    def __init__(self, function: n.Function, loose_params: set[str], lookup: Lookup) -> None:
        self.lookup = lookup
        self.loose = set(loose_params)
        for call in walk.find(function.body, n.Call):
            if isinstance(call.call, n.Invoke) and any(lookup(call.call.name).returns):
                self.loose |= {target.name for target in call.targets}
        assignments = [one for one in walk.find(function.body, n.Assign) if one.target.ndim]
        known = -1
        while known < (known := len(self.loose)):
            self.loose |= {one.target.name for one in assignments if not self.dense(one.value)}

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
