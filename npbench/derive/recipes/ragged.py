"""A list of lists or arrays that differ in length, such as the members of groups or each particle's neighbours."""

from typing import Any

import numpy as np

from npbench.derive.recipes.table import between, insist, kept, recipe, static
from npbench.errors import Unsupported


@recipe(
    "list.ragged", too_long="a list or dict of lists that differ in length; use np.argsort or np.bincount"
)
class Ragged:
    """All values stand in one list. Those of an item form a chain: `last` has its end, and `before` the links."""

    ACTS_AS = list

    def __init__(self, of_arrays: bool) -> None:
        self.of_arrays = of_arrays
        self.values: list[Any] = []
        self.before: list[int] = []
        # Chain 0 stays empty. An item that is replaced keeps its chain, since a name may still hold it.
        self.last, self.sizes = [-1], [0]
        self.chains: list[int] = []

    def _new_chain(self, values: Any) -> int:
        if hasattr(values, "chain") or isinstance(values, np.ndarray) != self.of_arrays:
            raise Unsupported(
                "this item is in two lists, or unlike the others; store a copy, of the same kind"
            )
        chain = len(self.last)
        self.last.append(-1)
        self.sizes.append(0)
        for value in kept(values):
            self._add(chain, value)
        return chain

    def _add(self, chain: Any, value: Any) -> None:
        self.before.append(self.last[chain])
        self.last[chain] = len(self.values)
        self.sizes[chain] += 1
        self.values.append(value)

    def _values(self, chain: Any) -> Any:
        places = np.empty(between(self.sizes[chain], 0, len(self.values)), np.int64)
        at = int(self.last[chain])
        for step in range(len(places)):
            places[len(places) - 1 - step] = at
            at = int(self.before[at])
        found = [self.values[at] for at in places]
        return kept(np.array(found) if self.of_arrays else found)

    def append(self, values: Any) -> None:
        self.chains.append(self._new_chain(values))

    def __setitem__(self, at: Any, values: Any) -> None:
        self.chains[at] = self._new_chain(values)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            raise Unsupported("a list of lists that differ in length cannot be sliced; loop over a range")
        return self._values(self.chains[at]) if self.of_arrays else _Item(self, self.chains[at])

    def or_empty(self, at: Any) -> Any:
        return self._values(self.chains[at] if at >= 0 else 0)

    def __len__(self) -> int:
        return len(self.chains)

    def _joined(self, function: str, axis: Any = 0) -> Any:
        """`np.concatenate`, `np.hstack` or `np.vstack`."""
        places = np.empty(len(self.values), np.int64)
        count = 0
        for chain in self.chains:
            count += int(self.sizes[chain])
            at = int(self.last[chain])
            for step in range(self.sizes[chain]):
                places[count - 1 - step] = at
                at = int(self.before[at])
        found = np.array(self.values)[places[:count]]
        if static(axis) != 0 or function == ("vstack" if found.ndim == 1 else "hstack"):
            raise Unsupported("items that differ in length can only be joined along their first axis")
        return found

    def __array__(self) -> Any:
        insist(len(self.chains) > 0, "a list that becomes an array here is not empty")
        sizes, values = np.array(self.sizes)[np.array(self.chains)], self._joined("concatenate")
        insist(np.all(sizes == sizes[0]), "the items of a list that becomes an array here are equally long")
        return values[
            np.arange(len(sizes))[:, None] * sizes[0] + np.arange(between(sizes[0], 0, len(values)))
        ]

    def as_python(self) -> tuple[Any, ...]:
        return (
            "(lambda values, sizes: [values[end - size:end] for size, end in zip(sizes, np.cumsum(sizes))])({}, {})",
            self._joined("concatenate")
            if self.of_arrays
            else [one for chain in self.chains for one in self._values(chain)],
            [self.sizes[chain] for chain in self.chains],
        )


class _Item:
    """One of the lists. It can grow, and for any other use the reader takes `_as_copy`."""

    ACTS_AS = list

    def __init__(self, whole: Ragged, chain: Any) -> None:
        # Where paths meet, the reader may copy an object's fields. It refuses to copy a function.
        self.whole, self.chain = lambda: whole, chain

    def append(self, value: Any) -> None:
        self.whole()._add(self.chain, value)

    def extend(self, values: Any) -> None:
        for value in values:
            self.append(value)

    def __len__(self) -> int:
        return int(self.whole().sizes[self.chain])

    def _as_copy(self) -> Any:
        return self.whole()._values(self.chain)

    def as_python(self) -> tuple[Any, ...]:
        return "{}", self._as_copy()
