"""Which variables are known to be views of which others, at one point of a function."""

import dataclasses
import functools
from dataclasses import dataclass, field

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n


@dataclass(frozen=True)
class Among:
    """A link to the one of `arrays` that the variable `which` counts to. The linked variable may be one of them."""

    which: n.Var
    arrays: tuple[n.Var, ...]


@dataclass
class Links:
    views: dict[str, n.Expr | Among] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)
    #: The caller's names for arguments that no variable reaches any more.
    abandoned: set[str] = field(default_factory=set)

    def copy(self) -> "Links":
        return Links(dict(self.views), set(self.stale), set(self.abandoned))

    def owners(self, name: str) -> list[str]:
        link = self.views.get(name)
        if isinstance(link, Among):
            return [array.name for array in link.arrays]
        return [name if link is None else owner_of(link).name]

    def drop(self, name: str) -> None:
        self.views.pop(name, None)
        self.stale.discard(name)


def owner_of(view: n.Expr) -> n.Var:
    found = walk.root(view)
    assert found is not None
    return found


def rebased(view: n.Expr, base: n.Expr) -> n.Expr:
    if isinstance(view, n.Var):
        return base
    return dataclasses.replace(view, array=rebased(view.array, base))  # type: ignore[attr-defined,call-arg]


def renumbered(which: n.Var, places: list[int]) -> n.Expr:
    if len(places) > 1 and places == [(places[0] + k) % len(places) for k in range(len(places))]:
        return build.python(
            "remainder", build.python("add", which, build.const(places[0])), build.const(len(places))
        )

    def choice(otherwise: n.Expr, old: int) -> n.Expr:
        test = build.python("equal", which, build.const(old))
        return n.Choose(test, build.const(places[old]), otherwise, type=n.Type(build.INT, (), True))

    first: n.Expr = build.const(places[0])
    return functools.reduce(choice, range(1, len(places)), first)
