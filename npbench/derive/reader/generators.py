"""Functions that yield. The body is read where its items are used, and each `yield` hands one over."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from npbench.derive.reader import calls, lists, simpler
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


class _Taker(v.Special):
    def __init__(self, take: Callable[[Any], Any]) -> None:
        self.take = take

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> Any:
        place = reader.scope.place
        enough = self.take(*args)
        reader.scope.place = place
        return enough


def run(reader: "Reader", generator: v.Generator, take: Callable[[Any], Any]) -> None:
    """`take` is given each item, and says whether to stop."""
    if generator.fields["is_used"] is not False:
        raise reader.refusal("a generator is gone through in several steps; make a list of it first")
    generator.fields["is_used"] = True
    calls.inline(reader, generator.function, generator.fields["arguments"] | {simpler.TAKER: _Taker(take)})


def collected(reader: "Reader", generator: v.Generator) -> list[Any]:
    items: list[Any] = []
    if simpler.is_endless(generator.function.tree):
        raise reader.refusal("this generator has no end; go through it with `for`, and `break`")
    with reader.scope.holding(items):
        run(reader, generator, lambda item: lists.append(reader, items, item))
    return items
