"""One loop in place of two, where the last axis is too short for vectors, as in an image or a list of points.

The arrays get views in which their last two axes are one.
"""

import dataclasses
import functools
from collections import Counter
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size
from npbench.derive.lowerings.loops.dependence import elements, positions
from npbench.derive.lowerings.loops.drafts import at, formula, stem, with_blocks
from npbench.derive.lowerings.loops.nests import Nests, bounds, has_fixed_range, is_innermost, value_of
from npbench.derive.lowerings.loops.nodes import Independent
from npbench.derive.lowerings.loops.products import reshaped

# In steps: the longest inner loop that gains by it, and the fewest that the two must have together.
SHORT, FEWEST = 64, 64


class Flattening:
    """For loops that have been marked, and allocations that have found their place."""

    def __init__(self, nests: Nests, loose: set[str]) -> None:
        """`loose` has the arrays that may not be dense."""
        self.nests, self.loose = nests, loose
        statements = list(walk.find(nests.function.body, n.Stmt))
        counts = Counter(var.name for one in statements for var in walk.targets(one))
        counts.update(param.name for param in nests.function.params)
        #: The lengths that each of the function's own arrays was made with, which may leave room to spare.
        self.made = {
            one.target.name: one.value.shape
            for one in statements
            if isinstance(one, n.Assign)
            and isinstance(one.value, n.Allocate)
            and counts[one.target.name] == 1
        }
        #: The views that are yet to be given a place, by their arrays.
        self.views: dict[n.Var, n.Assign] = {}

    def result(self) -> n.Block:
        body = self.nests.rewritten(self.nests.function.body, self._flat)
        return self._placed(body, set()) if self.views else body

    def _flat(self, outer: n.For) -> list[n.Stmt] | None:
        nests, inner = self.nests, outer.body[0] if len(outer.body) == 1 else None
        if not (isinstance(outer, Independent) and isinstance(inner, Independent) and is_innermost(inner)):
            return None
        if inner.threads or nests.trips(inner) > SHORT or nests.steps(outer) < FEWEST:
            return None
        rows, row = bounds(outer), bounds(inner)
        if rows is None or row is None or row[0] != 0 or not has_fixed_range(inner, walk.assigned(outer)):
            return None
        start, stop = (end * row[1] for end in rows)
        var = build.integer(nests.writer.drafts.new("i"), start, stop - 1)
        counters, flat = {outer.var.name, inner.var.name}, {}
        for one in dict.fromkeys(elements(inner.body)):
            if not counters.isdisjoint(walk.mentions(one)):
                if (offset := self._offset(one, outer, inner)) is None:
                    return None
                items = (*one.items[:-2], at(value_of(var) + offset * row[1]))
                flat[one] = n.Index(self._view(one.array), items, type=one.type)
        body = walk.rewrite(inner.body, lambda node: flat.get(node) if isinstance(node, n.Index) else None)
        if not flat or not counters.isdisjoint(walk.mentions(body)):
            return None
        return [dataclasses.replace(outer, var=var, start=formula(start), stop=formula(stop), body=body)]

    def _offset(self, element: n.Index, outer: n.For, inner: n.For) -> Size | None:
        """By how many rows it is ahead of the outer loop, if the inner one runs over the whole of its last axis."""
        array, canonical = element.array, self.nests.writer.facts.canonical
        assert isinstance(array, n.Var)
        if (
            array.ndim < 2
            or array.name in self.loose
            or not walk.assigned(outer).isdisjoint(walk.mentions(array))
        ):
            return None
        # An array from elsewhere may not be dense at another call. Its view is then a copy, and only good to read.
        if array.name not in self.made and self._is_written(array, outer):
            return None
        *_, row, column = positions(element)
        length = self.made.get(array.name, array.shape)[-1]
        if (
            row is None
            or column != value_of(inner.var)
            or canonical(length) != canonical(value_of(inner.stop))
        ):
            return None
        offset = row - value_of(outer.var)
        return offset if walk.assigned(outer).isdisjoint(offset.names) else None

    def _is_written(self, array: n.Var, statement: n.Stmt) -> bool:
        viewed = {view.target.name: one.name for one, view in self.views.items()}
        accesses, shared = self.nests.dependence.accesses([statement]), self.nests.dependence.shared
        written = {viewed.get(one.name, one.name) for one in accesses if one.writes}
        return any(array.name in {name, *shared.get(name, ())} for name in written)

    def _view(self, array: Any) -> n.Var:
        if array not in self.views:
            *shape, rows, columns = (Size.of(Extent(array.name, axis)) for axis in range(array.ndim))
            value = reshaped(array, (*shape, rows * columns))
            self.views[array] = n.Assign(
                self.nests.writer.temporary(f"{stem(array.name)}_flat", array.dtype, value.shape), value
            )
        return self.views[array].target

    def _placed(self, block: n.Block, outer: set[n.Var]) -> n.Block:
        """With each view made ahead of the outermost statement that leaves it valid."""
        new, ready = list[n.Stmt](), set(outer)
        for statement in block:
            stale = {
                array
                for array in self.views
                if array.name in walk.assigned(statement)
                or (array.name not in self.made and self._is_written(array, statement))
            }
            ready -= stale
            for array, view in self.views.items():
                if array not in ready | stale and view.target.name in walk.reads(statement):
                    new.append(dataclasses.replace(view, place=statement.place))
                    ready.add(array)
            new.append(with_blocks(statement, functools.partial(self._placed, outer=ready)))
        return tuple(new)
