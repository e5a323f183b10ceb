"""Branches and loops whose course is not known while reading."""

import ast
import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.reader import definitions
from npbench.derive.reader import values as v
from npbench.derive.reader.assuming import implied
from npbench.derive.reader.joins import Join, Length, Path, Slot, assign_together
from npbench.errors import Unsupported

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_MOST_PASSES = 8


class PathEnded(Exception):
    """Nothing more runs on the path that is being read."""


def branch(reader: "Reader", test: n.Expr, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
    reader.construct(lambda: _branch(reader, test, yes, no))


def _branch(reader: "Reader", test: n.Expr, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
    scope, place = reader.scope, reader.scope.place
    before, facts, existing = scope.state(), scope.sizes.facts, set(scope.variables)
    computed, blocks, paths = scope.computed, [], list[Path]()
    for outcome, side in ((True, yes), (False, no)):
        scope.restore(before)
        scope.computed = dict(computed)
        scope.sizes.go_back(facts, set())
        scope.sizes.learn(*implied(test, outcome))
        blocks.append(block := _path(reader, side, paths))
    scope.place = place
    if len(paths) == 2:
        changed = walk.assigned(blocks)
        scope.sizes.go_back(facts, changed)
        stable = _stability(reader, existing, changed)
        join = Join(scope, paths, stable, skips_empty=True).merge()
        if join.converts() and not reader.frame.function.is_recipe and _is_pinnable(reader, test):
            raise reader.refusal("an array's type depends on this test")  # Its outcome is assumed instead.
        scope.restore(paths[0].state)
        join.settle(lambda length: _greatest(reader, length.sizes, stable))
        for number, block in enumerate(blocks):
            assign_together(scope, block, join.copies(number))
        scope.sizes.go_back(facts, walk.assigned(blocks))
    elif paths:
        scope.restore(paths[0].state)
        scope.sizes.go_back(paths[0].facts, set())
    first, second = map(tuple, blocks)
    if not first or (len(paths) == 1 and paths[0].block is blocks[0]):
        test, first, second = build.negation(test), second, first
    scope.emit(n.If(test, first, second if len(paths) != 1 else ()))
    scope.block.extend(second * (len(paths) == 1))
    if not paths:
        raise PathEnded


def _is_pinnable(reader: "Reader", test: n.Expr) -> bool:
    before = dict(vars(reader.sizes))
    try:
        reader.plain(test)
    except Unsupported:
        return False
    finally:
        vars(reader.sizes).update(before)
    return True


def _path(reader: "Reader", read: Callable[[], Any], ends: list[Path]) -> list[n.Stmt]:
    """Read one block. If its end is reached, that is added to `ends`."""
    block: list[n.Stmt] = []
    with reader.scope.writing(block):
        try:
            read()
            ends.append(Path(block, reader.scope.state(), reader.scope.sizes.facts))
        except PathEnded:
            pass
        except v.NotYet as missing:
            if not reader.exits:
                raise
            block.append(_Missing(str(missing)))
    return block


@dataclasses.dataclass(frozen=True)
class _Missing(n.Stmt):
    cause: str


def _stability(reader: "Reader", existing: set[str], changed: set[str]) -> Callable[[Size], bool]:
    fixed = (existing - changed) | {leaf.name for leaf in reader.scope.sizes.parameters}
    return lambda size: size.names <= fixed


def _greatest(reader: "Reader", sizes: Sequence[Size | None], stable: Callable[[Size], bool]) -> Size | None:
    facts, found = reader.scope.sizes.facts, None
    for size in filter(None, sizes):
        if (bound := facts.extreme(size, lambda leaf: not stable(Size.of(leaf)), greatest=True)) is None:
            return None
        found = bound if found is None else facts.apply("max", found, bound)
    return found


def jump(reader: "Reader", statement: n.Break | n.Continue) -> None:
    """What the loop carries is assigned here later, once that is known."""
    scope = reader.scope
    reader.exits[-1].append(Path([], scope.state(), scope.sizes.facts))
    scope.emit(_Exit(len(reader.exits), len(reader.exits[-1]) - 1))
    scope.emit(statement)
    raise PathEnded


@dataclasses.dataclass(frozen=True)
class _Exit(n.Stmt):
    depth: int
    number: int


def loop(
    reader: "Reader", node: ast.For | ast.While, read: Callable[[], Any], make: Callable[[n.Block], n.Stmt]
) -> None:
    """`read` reads one iteration, as often as it takes to find types that hold for all. `make` builds the loop."""
    reader.construct(lambda: _Loop(reader, node, read, make).run())


class _Loop:
    def __init__(
        self,
        reader: "Reader",
        node: ast.For | ast.While,
        read: Callable[[], Any],
        make: Callable[[n.Block], n.Stmt],
    ) -> None:
        self.reader, self.scope, self.read, self.make = reader, reader.scope, read, make
        self.entry = Path(self.scope.block, self.scope.state(), self.scope.sizes.facts)
        self.existing, self.changed = set(self.scope.variables), set[str]()
        frame = reader.frame
        names = id(frame.fields)
        fresh = _assigned_first(node) - frame.nonlocals
        #: These need no value at the start of an iteration.
        self.overwritten = {(names, name) for name in fresh}
        rebound = definitions.stored(*node.body) - fresh
        self.forced = {
            (names, name) for name in rebound if v.is_number(frame.fields.get(name)) and name[0] != "<"
        }
        # What only this loop reads is not kept after it.
        outside = frame.function.loads - Counter(definitions.loaded(node))
        self.private = {
            (names, name) for name in definitions.stored(node) if name[0] != "<" and not outside[name]
        }
        counters = definitions.stored(*(one.target for one in ast.walk(node) if isinstance(one, ast.For)))
        local = self.private - {(names, name) for name in definitions.read_first(node.body, set())}
        #: An iteration may leave these as an earlier one set them, even if they have no value before the loop.
        self.lasting = {(names, name) for name in rebound - counters if name[0] != "<"} - local

    def is_carried(self, slot: Slot) -> bool:
        content = self.entry.state[slot[0]][1]
        has_value = isinstance(content, list) or slot[1] in content or slot in self.lasting
        return has_value and slot not in self.overwritten

    def join(self, paths: Sequence[Path]) -> Join:
        stable = _stability(self.reader, self.existing, self.changed)
        return Join(self.scope, [self.entry, *paths], stable, self.forced, self.overwritten)

    def run(self) -> None:
        scope, start = self.scope, self.scope.checkpoint()
        earlier: list[Path] = []  # the ends of the passes so far, which show what varies
        shrinks = True
        for _ in range(_MOST_PASSES):
            head = self.join(earlier).merge(self.is_carried)
            outline = head.outline()
            body, ends, exits = self.iteration(head, shrinks)
            self.changed |= walk.assigned(body)
            final = self.join(earlier + ends).merge(self.is_carried)
            if final.outline() != outline:
                earlier += ends
            elif shrinks and not self.shrinks(head, final, ends):
                shrinks = False
            else:
                final.adopt(head)
                return self.finish(head, final, body, ends, exits)
            scope.roll_back(start)
        raise scope.place.refusal(
            "the types of this loop's variables keep changing; give each one dtype and rank"
        )

    def iteration(self, head: Join, shrinks: bool) -> tuple[list[n.Stmt], list[Path], list[Path]]:
        scope, reader = self.scope, self.reader
        head.settle(lambda length: length.sizes[0] if shrinks else None)
        assign_together(scope, scope.block, head.copies(0))
        joined: list[Any] = [*head.choices, *head.lengths.values()]
        carried = {one.var.name for one in joined if one.var is not None}
        for _, name in self.overwritten:
            reader.frame.fields.pop(name, None)
        self.at_head = scope.state()
        live = walk.mentions([*v.expressions((*scope.frames, *scope.held))])
        outer, place = scope.pinned, scope.place
        scope.pinned = outer | (live - {one.var.name for one in head.choices if one.var is not None})
        scope.sizes.go_back(self.entry.facts, carried | self.changed | self.reused())
        scope.computed = {}
        reader.exits.append(exits := list[Path]())
        ends: list[Path] = []
        try:
            body = _path(reader, self.read, ends)
        finally:
            reader.exits.pop()
            scope.pinned, scope.place = outer, place
        return body, exits + ends, exits

    def reused(self) -> set[str]:
        return {
            name for _, key in self.overwritten for name in self.scope.homes(self.reader.frame.fields, key)
        }

    def shrinks(self, head: Join, final: Join, ends: list[Path]) -> bool:
        """Whether no length that varies ever exceeds its first value."""
        return all(
            size is not None and one.sizes[0] is not None and path.facts.at_most(size, one.sizes[0])
            for one, model in zip(final.lengths.values(), head.lengths.values(), strict=True)
            for size, path in zip(one.sizes[::-1], ends[::-1], strict=False)
            if model.var is not None and one.sizes[0] is not None
        )

    def finish(
        self, head: Join, final: Join, body: list[n.Stmt], ends: list[Path], exits: list[Path]
    ) -> None:
        scope = self.scope
        for missing in (
            one for one in body if isinstance(one, _Missing)
        ):  # No iteration gets as far as its end.
            raise v.NotYet(missing.cause)
        scope.restore(self.at_head)
        scope.sizes.go_back(self.entry.facts, self.changed)
        after = self.join(ends).merge(lambda slot: not self.is_carried(slot) and slot not in self.private)

        def high(length: Length) -> Size | None:
            return _greatest(self.reader, length.sizes, after.stable)

        counters = {one.var.name for one in walk.find([self.make(()), *body], n.For)}
        after.settle(high, avoided=counters | {one.var.name for one in head.choices if one.var is not None})
        for container, key in self.overwritten - self.private:
            earlier: Any = self.entry.state[container][1]
            if key not in self.reader.frame.fields and key in earlier:
                self.reader.frame.fields[key] = earlier[key]
        assign_together(scope, scope.block, after.copies(0))
        for number, path in enumerate(ends, 1):
            carried = final.copies(len(final.paths) - len(ends) - 1 + number)
            # The path on which a `while`'s test fails keeps what the last iteration assigned.
            assign_together(scope, path.block, carried + after.copies(number, fills=False))
        depth = len(self.reader.exits) + 1

        def filled(node: Any) -> list[n.Stmt] | None:
            return exits[node.number].block if isinstance(node, _Exit) and node.depth == depth else None

        for missing in walk.find(body, _Missing) if depth == 1 else ():
            raise Unsupported(missing.cause)
        made = self.make(walk.rewrite(tuple(body), filled) if exits else tuple(body))
        scope.emit(made)
        scope.sizes.go_back(self.entry.facts, walk.assigned(made))
        scope.computed = {}


def _assigned_first(node: ast.For | ast.While) -> set[str]:
    """The names that every iteration assigns before it could read them or leave."""
    found = definitions.stored(node.target) if isinstance(node, ast.For) else set()
    read = set() if isinstance(node, ast.For) else set(definitions.loaded(node.test))
    for statement in node.body:
        read |= set(definitions.loaded(statement))
        if isinstance(statement, ast.Assign):
            found |= definitions.stored(*statement.targets) - read
        if any(isinstance(one, ast.Break | ast.Continue) for one in ast.walk(statement)):
            break
    return found
