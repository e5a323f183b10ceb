"""Writing to an array as loops, through a copy only where the right side would see the write."""

import dataclasses
from collections.abc import Sequence

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.lowerings.loops import layout, reductions
from npbench.derive.lowerings.loops.dependence import Dependence
from npbench.derive.lowerings.loops.drafts import Axis
from npbench.derive.lowerings.loops.elements import assignment, convert, stretched
from npbench.derive.lowerings.loops.operands import Operands, is_stretched


class Stores(Operands):
    def store(self, target: n.Expr, value: n.Expr, combine: str = "", new: bool = False) -> None:
        """A `new` target is a variable that has yet to be allocated."""
        if isinstance(target, n.Compress):
            return self._store_chosen(target, value)
        if not target.ndim:
            return self.emit(assignment(self.scalar(target), self.scalar(value)))
        whole = value.array if isinstance(value, n.Copy) else value
        turned = layout.merges(whole, self.writer.facts) and (new or self.same_shape(target, whole))
        source = whole.array if turned else value  # type: ignore[attr-defined]
        source = self.prepared(source, not new and not turned and is_stretched(source, target.shape))
        if new:
            assert isinstance(target, n.Var)
            target = self.allocated(target, value)
        written = set() if new else self.aliases(target.array if isinstance(target, n.Gather) else target)
        if isinstance(target, n.Gather):
            target = dataclasses.replace(
                target, indices=tuple(self._apart(one, written) for one in target.indices)
            )
        target = self.prepared(target, copies=False)
        if turned:  # An element's place takes no division to find, as a place's element would.
            target = n.Reshape(target, (), type=n.Type(target.dtype, source.shape))
        # NumPy reads all of the right side before it writes. Copy no more of it than it takes.
        for separated in (lambda one: one, lambda one: self._small_parts_apart(one, written, target.shape)):
            source = separated(source)
            loops = self._loops(target, source, combine)
            if not self._reads_what_it_wrote(loops, written, target, source if combine else None):
                return self.emit(*loops)
        if (
            isinstance(source, n.Map)
            and len(source.args) == 2
            and source.args[0] == target
            and not any(walk.find(target, n.Gather))
        ):
            source = dataclasses.replace(source, args=(source.args[0], self._apart(source.args[1], written)))
        else:
            source = self._apart(source, written)
        return self.emit(*self._loops(target, source, combine))

    def _loops(self, target: n.Expr, value: n.Expr, combine: str) -> list[n.Stmt]:
        index = self.writer.counters(target.shape)
        with self.writer.block() as body:
            place, new = (
                self.writer.element(target, index),
                self.writer.element(value, stretched(index, value.shape)),
            )
            if combine:
                merged = build.ufunc(combine, place, convert(new, place.dtype))
                new = self.writer.applied(merged, merged.args)  # type: ignore[arg-type, attr-defined]
            self.emit(assignment(place, new))
        if combine == "add" and len(index) == 1 and self.writer.is_worth_parts(index[0], ()):
            return self.writer.nest(index, body, ordered=True, in_parts=True)
        if any(walk.find(target, n.Gather)):  # The last value wins.
            return self.writer.nest(index, body, ordered=True)
        return self.writer.nest(self.writer.in_memory_order(index, body), body)

    def _reads_what_it_wrote(
        self, loops: list[n.Stmt], written: set[str], target: n.Expr, combined: n.Expr | None
    ) -> bool:
        if combined is not None:
            return not written.isdisjoint(walk.reads(combined))
        dependence = Dependence(self.writer.facts, dict.fromkeys(written, written), self.lookup)
        for loop in walk.find(loops, Axis):
            accesses = dependence.accesses(loop.body)
            writes = {one for one in accesses if one.writes}
            if dependence.carried(writes, accesses - writes, loop.var, walk.assigned(loop.body)):
                return True
        return False

    def _apart(self, value: n.Expr, written: set[str]) -> n.Expr:
        """`value`, as a copy if it reads what is about to be written."""
        if not value.ndim or written.isdisjoint(walk.reads(value)):
            return value
        return self.variable(n.Copy(value, type=value.type))

    def _small_parts_apart(self, value: n.Expr, written: set[str], shape: Sequence[Size]) -> n.Expr:
        if is_stretched(value, shape):
            return self._apart(value, written)
        if not isinstance(value, n.Map):
            return value
        return dataclasses.replace(
            value, args=tuple(self._small_parts_apart(arg, written, shape) for arg in value.args)
        )

    def _store_chosen(self, target: n.Compress, value: n.Expr) -> None:
        written = self.aliases(target.array)
        source, mask = (self._apart(self.prepared(part), written) for part in (value, target.mask))
        chosen = dataclasses.replace(target, array=self.prepared(target.array, copies=False), mask=mask)
        reductions.select(self.writer, chosen, source, writes=True)
