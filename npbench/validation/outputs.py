"""What the outputs of a call are, and which of the reference's each one stands for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.records import Status
from npbench.validation.arrays import EXACT, Tolerance, difference, identical

Verdict = tuple[Status, str]
OK: Verdict = ("ok", "")


@dataclass(frozen=True)
class Expected:
    """What the reference did."""

    returned: list[Any]
    aliases: list[str | None]  # for each returned value, the updated argument that it is
    updated: dict[str, np.ndarray]  # the declared `output_args`, then the others that changed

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
        return results | self.updated


def flatten(result: Any, to_host: Callable[[Any], Any] = lambda value: value) -> list[Any]:
    """A call's result as a flat list of host values. A list of numbers is one array."""
    if result is None:
        return []
    if isinstance(result, dict):
        keys = sorted(result, key=str)  # They are an output too.
        return [*flatten(tuple(result[key] for key in keys), to_host), ", ".join(map(str, keys))]
    if hasattr(result, "filled") and isinstance(
        result, np.ma.MaskedArray
    ):  # in this order: np.ma loads slowly
        return [result.filled(0), np.ma.getmaskarray(result)]
    if isinstance(result, tuple | list):
        values = [value for item in result for value in flatten(item, to_host)]
        if isinstance(result, list) and values and all(np.ndim(value) == 0 for value in values):
            return [np.array(values)]
        return values
    return [
        result if isinstance(result, bool | int | float | complex | str | np.generic) else to_host(result)
    ]


def observe(
    result: Any, before: Mapping[str, Any], after: Mapping[str, Any], declared: Sequence[str]
) -> Expected:
    """The outputs of a call of the reference that left its array arguments as `after`."""
    changed = [name for name in after if not identical(after[name], before[name])]
    updated = {name: after[name] for name in [*declared, *changed] if name in after}
    returned = flatten(result)
    aliases = [next((name for name in updated if _is(value, updated[name])), None) for value in returned]
    return Expected(returned, aliases, updated)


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


@dataclass(frozen=True)
class Validator:
    """Judges calls of one port."""

    expected: Expected
    tolerance: Tolerance
    immutable: bool = False  # The port returns the arrays that it updates.
    foreign: bool = False  # It may return them in any order, among others, or not at all.

    def judge(self, returned: list[Any], updated: Mapping[str, Any]) -> Verdict:
        """The verdict on a call that gave `returned` and left the arrays `updated`, both on the host."""
        expected = self.expected
        tail = list(expected.updated.items()) if self.immutable else []
        forms = [list(expected.results(aliases).items()) + tail for aliases in (False, True)]
        if self.foreign:
            return self._judge_loosely(returned, updated)
        if not self.immutable and len(returned) not in map(len, forms):
            returned = [value for value in returned if not any(_is(value, own) for own in updated.values())]
        form = next((form for form in forms if len(form) == len(returned)), None)
        if form is None:
            names = ", ".join(name for name, _ in forms[not self.immutable])
            wanted = f"{len(forms[not self.immutable])} ({names})" if names else "none"
            return "invalid", f"returned {len(returned)} value{'s' * (len(returned) != 1)}, expected {wanted}"
        pairs = [(name, got, want) for got, (name, want) in zip(returned, form, strict=True)]
        if not self.immutable:
            pairs += [(name, updated[name], want) for name, want in expected.updated.items()]
        for name, got, want in pairs:
            if reason := difference(name, got, want, self.tolerance):
                return "invalid", reason
        return OK

    def _judge_loosely(self, returned: list[Any], updated: Mapping[str, Any]) -> Verdict:
        results = self.expected.results()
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
        return difference(name, got, want, self.tolerance)


def changed_input(name: str, after: Any, before: Any) -> str | None:
    """How a port changed an input that the reference leaves alone."""
    if isinstance(before, np.ndarray):
        how = difference(name, after, before, EXACT)
    else:
        how = None if identical(before, after) else name
    return how and f"changed an input that the reference leaves alone: {how}"


def _is(value: Any, array: Any) -> bool:
    """Whether `value` is the whole of `array`, under any name."""
    if isinstance(value, np.ndarray) and isinstance(array, np.ndarray):
        return value.__array_interface__ == array.__array_interface__
    return value is array
