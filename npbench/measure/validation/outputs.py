"""What the outputs of a call are, and which of the reference's each one stands for."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from npbench import nesting
from npbench.records import Status
from npbench.tolerance import EXACT, Margins, Tolerance, Undecided, difference, identical, relative_error

Verdict = tuple[Status, str]
OK: Verdict = ("ok", "")


@dataclass(frozen=True)
class Expected:
    """What the reference did."""

    returned: list[Any]
    aliases: list[str | None]  # for each returned value, the updated argument that it is
    updated: dict[str, np.ndarray]  # the declared `output_args`, then the others that changed
    layout: nesting.Layout = None  # of the returned values
    unchanged: frozenset[str] = frozenset()  # among `updated`, on the case's own inputs
    occasional: frozenset[str] = frozenset()  # among those: undeclared, and changed on other inputs
    #: For each list, dict or object among the arguments that it changed, `contents` afterwards.
    changed: dict[str, list[Any]] = field(default_factory=dict)
    classes: frozenset[str] = frozenset()  # the names of the classes whose objects it returned

    def results(self, with_aliases: bool = False) -> dict[str, Any]:
        """The returned values by the names that messages give them."""
        return {
            "result" if len(self.returned) == 1 else f"result {position + 1}": value
            for position, (value, alias) in enumerate(zip(self.returned, self.aliases, strict=True))
            if with_aliases or alias is None
        }

    def outputs(self) -> dict[str, Any]:
        results = self.results()
        if "result" in self.updated and "result" in results:
            results = {"the returned value": results["result"]}
        return results | self.updated | _named(self.changed)

    def values(self) -> list[Any]:
        return [*self.returned, *self.updated.values(), *_named(self.changed).values()]

    def updating(self, names: Sequence[str], inputs: Mapping[str, Any], **fields: Any) -> Self:
        """With exactly these arguments as those that change. The ones that the call left alone are in `inputs`."""
        objects = [name for name in names if name not in self.updated and not is_array(inputs[name])]
        updated = {name: self.updated.get(name, inputs[name]) for name in names if name not in objects}
        changed = {name: self.changed.get(name) or contents(inputs[name]) for name in objects}
        return replace(self, updated=updated, changed=changed, **fields)

    @property
    def changing(self) -> list[str]:
        return [*self.updated, *self.changed]


def is_array(value: Any) -> bool:
    """Whether it is one that a framework can hold. A record array is treated as a dict of them."""
    return type(value) is np.ndarray and not value.dtype.names


def contents(argument: Any) -> list[Any]:
    """The values in it, and last how they are nested."""
    found, layout = nesting.data(argument)
    return [*found, f"nested as {nesting.only(layout, range(len(found)))}"]


def _named(changed: Mapping[str, list[Any]]) -> dict[str, Any]:
    return {f"value {at + 1} in {name}": one for name, own in changed.items() for at, one in enumerate(own)}


def observe(
    result: Any,
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    declared: Sequence[str],
    objects: Mapping[str, Any],
) -> Expected:
    """The outputs of a call of the reference that left its array arguments as `after`, and its others as `objects`."""
    changed = [name for name in after if not identical(after[name], before[name])]
    updated = {name: after[name] for name in [*declared, *changed] if name in after}
    held = {name: contents(value) for name, value in objects.items()}
    moved = {name: own for name, own in held.items() if not identical(own, contents(before[name]))}
    returned, layout = nesting.take_apart(result, classes=(classes := nesting.AnyClass()))
    own = frozenset(classes - {"ndarray"})
    aliases = [next((name for name in updated if _is(value, updated[name])), None) for value in returned]
    return Expected(
        returned, aliases, updated, layout, frozenset(updated.keys() - changed), changed=moved, classes=own
    )


def why_incomparable(expected: Expected) -> str | None:
    """Why no port could be told right or wrong by these outputs."""
    outputs = {name: np.asarray(value) for name, value in expected.outputs().items()}
    for name, values in outputs.items():
        if values.dtype.hasobject:
            return f"the reference's {name} is not an array or a number, so it cannot be compared"
    if not any(values.size for values in outputs.values()):
        return "the reference returns nothing and changes no array, so there is nothing to compare"
    if not any(np.isfinite(v).any() if v.dtype.kind in "fc" else v.size for v in outputs.values()):
        return "the reference gives only NaN or infinity, so there is nothing to compare"
    return None


@dataclass
class Validator:
    """Judges calls of one port on one set of inputs."""

    expected: Expected
    tolerance: Tolerance
    immutable: bool = False  # The port returns the arrays that it updates.
    foreign: bool = False  # It may return them in any order, among others, or not at all.
    # For each of `expected.values()`. Measuring them takes time, so they are asked for only when needed.
    margins: Callable[[], Sequence[Margins]] | None = None
    coarse: bool = False  # as in `difference`
    # In a float32 case, for each of `expected.values()`: the reference's in float64.
    exact: Sequence[Any] = ()
    credits_accuracy: bool = True  # An element passes if it is no farther from that than NumPy's.
    # By an output's place there, the relative errors of the first answer that passed and of NumPy's.
    errors: dict[int, tuple[float, float]] = field(default_factory=dict)
    undecided: str = ""  # the last difference that rounding may explain

    def judge(
        self,
        returned: list[Any],
        layout: nesting.Layout,
        updated: Mapping[str, Any],
        changed: Mapping[str, list[Any]] = {},
    ) -> Verdict:
        """The verdict on a call that gave `returned` and left its arguments as `updated` and `changed`, on the host."""
        self.undecided = ""
        verdict = (self._judge_loosely if self.foreign else self._judge_strictly)(returned, layout, updated)
        if verdict == OK and (reason := self.objects_differ(changed)):
            return "invalid", reason
        if verdict == OK and self.undecided:
            return "unchecked", (
                f"{self.undecided}, but a rounding error moves the reference's own answer as far, so no port can "
                "be checked; choose a smaller or better conditioned case"
            )
        return verdict

    def objects_differ(self, changed: Mapping[str, list[Any]]) -> str | None:
        for name, wanted in self.expected.changed.items():
            if changed[name][-1] != wanted[-1]:
                return f"{name} is left {changed[name][-1][:100]}, expected {wanted[-1][:100]}"
        pairs = zip(_named(self.expected.changed).items(), _named(changed).values(), strict=True)
        return next(filter(None, (self.compare(name, got, want) for (name, want), got in pairs)), None)

    def compare(self, name: str, got: Any, want: Any) -> str | None:
        """How `got` differs from `want`, which is one of the expected values."""
        place = self._places[id(want)]
        margins = self.margins
        own = (lambda: margins()[place]) if margins else None
        exact = np.asarray(self.exact[place]) if self.exact else None
        exact = exact if exact is not None and exact.shape == np.shape(want) else None
        found = difference(
            name, got, want, self.tolerance, own, self.coarse, exact if self.credits_accuracy else None
        )
        if isinstance(found, Undecided):
            self.undecided, found = str(found), None
        if found is None and exact is not None and exact.dtype.kind in "fc" and place not in self.errors:
            self.errors[place] = (
                relative_error(np.asarray(got), exact),
                relative_error(np.asarray(want), exact),
            )
        return found

    @functools.cached_property
    def _places(self) -> dict[int, int]:
        return {id(value): place for place, value in enumerate(self.expected.values())}

    def _judge_strictly(
        self, returned: list[Any], layout: nesting.Layout, updated: Mapping[str, Any]
    ) -> Verdict:
        expected = self.expected
        tail = list(expected.updated.items()) if self.immutable else []
        tails = [tail, [(name, want) for name, want in tail if name not in expected.occasional]]
        forms = [(aliases, tail) for tail in tails for aliases in (False, True)]
        counts = [len(expected.results(aliases)) + len(tail) for aliases, tail in forms]
        places = list(range(len(returned)))
        if not self.immutable and len(returned) not in counts:
            places = [p for p in places if not any(_is(returned[p], own) for own in updated.values())]
        if len(places) not in counts:
            names = [*expected.results(not self.immutable), *(name for name, _ in tails[1])]
            wanted = f"{len(names)} ({', '.join(names)})" if names else "none"
            return "invalid", f"returned {len(places)} value{'s' * (len(places) != 1)}, expected {wanted}"
        aliases, tail = forms[counts.index(len(places))]
        results = expected.results(aliases)
        if reason := self._nested_otherwise(layout, places[: len(results)], len(returned), aliases):
            return "invalid", reason
        form = [*results.items(), *tail]
        pairs = [(name, returned[place], want) for place, (name, want) in zip(places, form, strict=True)]
        if not self.immutable:
            pairs += [(name, updated[name], want) for name, want in expected.updated.items()]
        for name, got, want in pairs:
            if reason := self.compare(name, got, want):
                return "invalid", reason
        return OK

    def _nested_otherwise(
        self, layout: nesting.Layout, places: list[int], count: int, aliases: bool
    ) -> str | None:
        """How the port's results, which stand at `places` among its `count` values, are not nested as expected."""
        expected = self.expected
        own = [place for place, alias in enumerate(expected.aliases) if aliases or alias is None]
        # Where updated arrays come or go, so may the tuple around everything.
        loose = self.immutable or len(places) < count or len(own) < len(expected.returned)
        return nesting.difference(nesting.only(layout, places), nesting.only(expected.layout, own), loose)

    def _judge_loosely(
        self, returned: list[Any], layout: nesting.Layout, updated: Mapping[str, Any]
    ) -> Verdict:
        results = self.expected.results()
        if not self.expected.updated and len(returned) == len(results):
            if reason := self._nested_otherwise(layout, list(range(len(returned))), len(returned), True):
                return "invalid", reason
        if len(returned) < len(results):
            return "invalid", f"returned {len(returned)} values, expected {len(results)}"
        if not self.immutable:  # Then its results have no reason to be out of order.
            own = self.expected.results(with_aliases=len(returned) >= len(self.expected.returned))
            for got, (name, want) in zip(returned, own.items(), strict=False):
                if reason := self._differs(name, got, want):
                    return "invalid", reason
        wanted = list(results.items())
        for name, want in self.expected.updated.items():
            reason = "" if self.immutable else self._differs(name, updated[name], want)
            if reason is None:
                continue
            # A port may return, instead of writing, an array that the reference both writes and returns.
            if reason and not (name in self.expected.aliases and len(returned) > len(results)):
                return "invalid", reason
            wanted.append((name, want))
        spare = dict(enumerate(returned))
        unmatched = []
        for position, (name, want) in enumerate(wanted):
            # By order, then by shape and value. The reference's own results keep their place if nothing is added.
            fixed = name in results and len(returned) == len(results)
            places = [position] if fixed else sorted(spare, key=lambda place: place != position)
            found = next((p for p in places if self._differs(name, returned[p], want) is None), None)
            if found is None:
                unmatched.append((position, name, want))
            else:
                del spare[found]
        # An array that the reference leaves alone need not come back, but what comes in its place must be it.
        unmatched = [
            (position, name, want)
            for position, name, want in unmatched
            if not (self.immutable and name in self.expected.unchanged)
            or (len(returned) == len(wanted) and np.shape(spare.get(position, ())) == want.shape)
        ]
        for position, name, want in unmatched:
            places = sorted(
                spare, key=lambda place: (np.shape(spare[place]) != np.shape(want), place != position)
            )
            if places and (np.shape(spare[places[0]]) == np.shape(want) or len(spare) >= len(unmatched)):
                return "invalid", self._differs(name, spare[places[0]], want) or f"{name} is out of order"
            if name in results or not self.immutable:
                return "invalid", f"{name} is not among the returned values"
        if unmatched:
            names = ", ".join(name for _, name, _ in unmatched)
            return "unchecked", f"the port does not return {names}, so it cannot be compared; return it"
        return OK

    def _differs(self, name: str, got: Any, want: Any) -> str | None:
        if np.ndim(want) == 0 and np.shape(got) == (1,):  # DaCe returns a number as an array of one.
            got = got[0]
        return self.compare(name, got, want)


def changed_input(name: str, after: Any, before: Any) -> str | None:
    """How a port changed an input that the reference leaves alone."""
    if isinstance(before, np.ndarray) and not before.dtype.names:
        how = difference(name, after, before, EXACT)
    else:
        how = None if identical(contents(before), contents(after)) else name
    return how and f"changed an input that the reference leaves alone: {how}"


def _is(value: Any, array: Any) -> bool:
    """Whether `value` is the whole of `array`, under any name."""
    if isinstance(value, np.ndarray) and isinstance(array, np.ndarray):
        return value.__array_interface__ == array.__array_interface__
    return value is array
