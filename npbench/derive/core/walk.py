"""Visiting and rewriting a program's trees. It works for any dataclass that a lowering adds to the nodes."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Atom, Size

T = TypeVar("T")
_NODES = (n.Expr, n.Stmt, n.At, n.Span, n.Function)


@functools.cache
def _fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind) if field.name not in ("type", "place"))


def everything(node: Any) -> Iterator[Any]:
    """Every node in a node or a sequence of them, each before its parts."""
    return iter(_flat(node))


def _flat(node: Any) -> list[Any]:
    if isinstance(node, _NODES):
        return [node, *_below(node)]
    return [one for item in node for one in _flat(item)] if isinstance(node, tuple | list) else []


def _kept(compute: Callable[[Any], T]) -> Callable[[Any], T]:
    """A node never changes, so it can keep what is worked out about it."""

    def kept(node: Any) -> T:
        known = vars(node)
        if compute.__name__ not in known:
            known[compute.__name__] = compute(node)
        found: T = known[compute.__name__]
        return found

    return kept


@_kept
def _below(node: Any) -> list[Any]:
    return _flat([getattr(node, name) for name in _fields(node.__class__)])


def find(node: Any, kind: type[T]) -> Iterator[T]:
    return iter([one for one in _flat(node) if isinstance(one, kind)])


def map_parts(node: T, change: Callable[[Any], Any]) -> T:
    """`node` with `change` applied to each expression or statement directly inside it.

    For a statement, `change` may return a list of statements, which takes its place in the block.
    """

    def part(value: Any) -> Any:
        if isinstance(value, n.Expr | n.Stmt):
            return change(value)
        return map_parts(value, change) if isinstance(value, (tuple, *_NODES)) else value

    if isinstance(node, tuple):
        new = [part(item) for item in node]
        if all(a is b for a, b in zip(new, node, strict=True)):
            return node
        return tuple(one for item in new for one in (item if isinstance(item, list) else [item]))  # type: ignore[return-value]
    old = {name: getattr(node, name) for name in _fields(node.__class__)}  # type: ignore[arg-type]
    changed = {name: new_value for name, value in old.items() if (new_value := part(value)) is not value}
    return dataclasses.replace(node, **changed) if changed else node  # type: ignore[type-var]


def rewrite(node: T, rule: Callable[[Any], Any]) -> T:
    """`node` with `rule` applied to every expression and statement, each after its parts. None keeps one."""

    def visit(one: Any) -> Any:
        one = map_parts(one, visit)
        return one if (new := rule(one)) is None else new

    return visit(node) if isinstance(node, n.Expr | n.Stmt) else map_parts(node, visit)


def substitute(node: T, values: Mapping[str, n.Expr]) -> T:
    """Replace variables. Sizes and `Dim`s that mention them stay as they are."""
    return rewrite(node, lambda one: values.get(one.name) if isinstance(one, n.Var) else None)


def rename(node: T, names: Mapping[str, str]) -> T:
    """Give variables other names, in sizes too."""
    atoms: dict[Atom, Size] = {}

    def size(old: Size) -> Size:
        if names.keys().isdisjoint(old.names):
            return old
        for leaf in old.leaves():
            bounds = {key: size(bound) for key, bound in vars(leaf).items() if isinstance(bound, Size)}
            atoms[leaf] = Size.of(dataclasses.replace(leaf, name=names.get(leaf.name, leaf.name), **bounds))  # type: ignore[arg-type]
        return old.substitute(atoms)

    def sized(part: Any) -> Any:
        return dataclasses.replace(
            part, **{key: size(one) for key, one in vars(part).items() if isinstance(one, Size)}
        )

    def rule(one: Any) -> Any:
        if not isinstance(one, n.Expr):
            return None
        changes: dict[str, Any] = {
            "type": dataclasses.replace(sized(one.type), shape=tuple(map(size, one.shape)))
        }
        if isinstance(one, n.Var | n.Dim):
            changes["name"] = names.get(one.name, one.name)
        elif isinstance(one, n.Index):
            changes["items"] = tuple(map(sized, one.items))
        return dataclasses.replace(one, **changes)

    return rewrite(node, rule) if names else node


def own_parts(statement: n.Stmt) -> list[Any]:
    """The expressions that a statement computes itself, without those of its blocks or the variables it assigns."""
    skipped = ("body", "orelse", "var", "targets", *["target"] * isinstance(statement, n.Assign))
    return [getattr(statement, name) for name in _fields(statement.__class__) if name not in skipped]  # type: ignore[arg-type]


def blocks(statement: n.Stmt) -> list[n.Block]:
    return [getattr(statement, name) for name in ("body", "orelse") if hasattr(statement, name)]


def targets(statement: n.Stmt) -> tuple[n.Var, ...]:
    """The variables that a statement assigns itself."""
    match statement:
        case n.Assign(target) | n.For(target):
            return (target,)
    return getattr(statement, "targets", ())


def assigned(node: Any) -> set[str]:
    return {target.name for statement in find(node, n.Stmt) for target in targets(statement)}


def reads(node: Any) -> set[str]:
    """The variables whose value or elements an expression reads."""
    return {var.name for var in find(node, n.Var)}


def sizes(node: Any) -> Iterator[Size]:
    for one in everything(node):
        if isinstance(one, n.Expr):
            yield from one.type.sizes()
        elif isinstance(one, n.Span):
            yield from (one.first, one.stride)
        elif isinstance(one, n.At) and one.position is not None:
            yield one.position


def mentions(node: Any, in_sizes: bool = True) -> set[str]:
    """The variables that an expression reads or takes the shape of, and those that its sizes rest on."""
    if isinstance(node, tuple | list):
        return set().union(*(mentions(item, in_sizes) for item in node))
    if not isinstance(node, _NODES):
        return set()
    return _named(node) | _in_sizes(node) if in_sizes else set(_named(node))


@_kept
def _named(node: Any) -> set[str]:
    return {one.name for one in _flat(node) if isinstance(one, n.Var | n.Dim)}


@_kept
def _in_sizes(node: Any) -> set[str]:
    return set().union(*(size.names for size in sizes(node)))


def root(expr: n.Expr) -> n.Var | None:
    """The variable whose memory a view, or the target of a store, lies in."""
    while isinstance(expr, (*n.VIEWS, n.Gather, n.Compress)):
        expr = expr.array
    return expr if isinstance(expr, n.Var) else None


def is_view(expr: n.Expr) -> bool:
    """Whether it is an array variable or a view of one, and so costs nothing to compute."""
    while isinstance(expr, n.VIEWS) and expr.ndim:
        expr = expr.array
    return isinstance(expr, n.Var) and expr.ndim > 0


class Names:
    """Hands out names that are not yet taken."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    @classmethod
    def within(cls, function: n.Function, program: n.Program) -> "Names":
        return cls([*mentions(function), *program.constants, *(one.name for one in program.functions)])

    def new(self, *hints: str) -> str:
        """The first hint that is free, or else the first with a number."""
        numbered = (f"{hints[0].rstrip('_')}_{number}" for number in range(2, len(self.taken) + 3))
        name = next(name for names in (hints, numbered) for name in names if name not in self.taken)
        self.taken.add(name)
        return name
