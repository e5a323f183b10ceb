"""The reference's arguments as flat parameters, and what must hold for other arguments to fit them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sizes import Extent, Size, Symbol
from npbench.derive.reader import lists, outside
from npbench.derive.reader import values as v
from npbench.derive.reader.reader import Reader
from npbench.derive.recipes import table

_LONGEST_LIST = 16  # A longer list of numbers is taken as an array.
_MOST_PARAMETERS = 250


class Arguments:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.scope = reader, reader.scope
        #: For each parameter's name, the Python that gets it from the reference's arguments.
        self.inputs: dict[str, str] = {}
        self.example: dict[str, Any] = {}
        self.structure: list[n.Assumption] = []

    def take(self, value: Any, text: str) -> Any:
        """What the reader holds for an argument, or for the part of one that `text` gets."""
        reader = self.reader
        if type(value) is np.ndarray or isinstance(value, v.NUMBERS):
            return self._parameter(value, text)
        if value is None or isinstance(value, str):
            self._assume(f"{text} is None" if value is None else f"{text} == {value!r}")
            return value
        if isinstance(value, np.dtype) or (isinstance(value, type) and np.dtype(value).kind != "O"):
            self._assume(f"np.dtype({text}) == {np.dtype(value).name!r}", f"{text} is {np.dtype(value).name}")
            return value
        if isinstance(value, tuple | list):
            if len(value) > _LONGEST_LIST and all(isinstance(item, v.NUMBERS) for item in value):
                array = self._parameter(np.asarray(value), f"np.asarray({text})", text)
                self.scope.frozen[array.name] = f"the list {text} is written to; pass an array"
                return lists.from_array(reader, array)
            self._assume(f"len({text}) == {len(value)}")
            keys = [f".{name}" for name in getattr(value, "_fields", ())] or [
                f"[{at}]" for at in range(len(value))
            ]
            items = [self.take(item, text + key) for key, item in zip(keys, value, strict=True)]
            return items if isinstance(value, list) else v.like(value, items)
        if isinstance(value, dict):
            self._assume(f"list({text}) == {list(value)!r}", f"the keys of {text} are {list(value)!r}")
            return {key: self.take(item, f"{text}[{key!r}]") for key, item in value.items()}
        if callable(value) and hasattr(value, "__name__"):
            if isinstance(value, FunctionType) and (value.__closure__ or value.__name__ == "<lambda>"):
                raise reader.refusal(
                    f"the argument {text} is a lambda or a closure; pass a function of the module"
                )
            self._assume(f"{text}.__name__ == {value.__name__!r}", f"{text} is {table.name_of(value)}")
            return value
        if reader.is_users(type(value)) and not isinstance(value, np.ndarray):
            made = outside.as_instance(value)
            made.fields = {name: self.take(item, f"{text}.{name}") for name, item in made.fields.items()}
            return made
        return v.Lost(f"the argument {text} is {v.described(value)}; pass arrays and numbers instead")

    def _assume(self, test: str, text: str = "") -> None:
        self.structure.append(n.Assumption(test, text or test))

    def _parameter(self, value: Any, text: str, hint: str = "") -> Any:
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return v.Lost(f"the argument {text} does not fit in 64 bits")
        dtype = np.asarray(value).dtype
        if not outside.is_supported(dtype):
            return v.Lost(f"the argument {text} has the dtype {dtype}; pass numbers of at most 64 bits")
        if len(self.inputs) == _MOST_PARAMETERS:
            raise self.reader.refusal(
                f"the arguments have over {_MOST_PARAMETERS} parts; stack them in arrays"
            )
        is_array, is_count = isinstance(value, np.ndarray), type(value) is np.int64
        kind = n.Type(
            dtype, (Size.of(0),) * np.ndim(value), is_count or not (is_array or isinstance(value, np.generic))
        )
        param = self.scope.parameter(hint or text, kind)
        self.inputs[param.name] = f"int({text})" if is_count else text
        self.example[param.name] = value
        if is_array and value.flags.c_contiguous:
            self.scope.dense.add(param.name)
        examples = self.scope.sizes.parameters
        examples |= {Extent(param.name, axis): length for axis, length in enumerate(np.shape(value))}
        if kind.weak and dtype.kind in "ib":
            examples[Symbol(param.name)] = int(value)
        if is_array and not value.ndim:
            self.inputs[param.name] = (
                f"{dtype.type.__module__.replace('numpy', 'np')}.{dtype.type.__name__}({text}.item())"
            )
            self.reader.without_axes.add(param.name)
        return build.cast(param, dtype) if is_count else param

    def assumptions(self, entry: n.Function) -> tuple[n.Assumption, ...]:
        texts = {
            name: text.removeprefix("int(").removesuffix(")") if text.startswith("int(") else text
            for name, text in self.inputs.items()
        }
        found = [*self.structure, *_types(entry.params, texts), *_shapes(entry, texts)]
        ordered = [texts[param.name] for param in entry.params if param.name in self.scope.dense]
        found += [n.Assumption(f"{text}.flags.c_contiguous", f"{text} is in C order") for text in ordered]
        arrays = [param.name for param in entry.params if param.ndim]
        written = [name for name in arrays if name in entry.writes]
        if written and len(arrays) > 1:
            own, every = (f"({', '.join(texts[name] for name in names)},)" for names in (written, arrays))
            count = f"sum(np.shares_memory({texts[written[0]]}, other) for other in {every}) <= 1"
            if len(written) > 1:
                count = f"all(sum(np.shares_memory(one, other) for other in {every}) <= 1 for one in {own})"
            verb = "shares" if len(written) == 1 else "share"
            found.append(
                n.Assumption(
                    count.replace(",)", ")"),
                    f"{_listed(texts[name] for name in written)} {verb} no memory with another argument",
                )
            )
        return tuple(found)


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _types(params: Sequence[n.Var], texts: dict[str, str]) -> Iterable[n.Assumption]:
    groups: dict[tuple[str, int], list[str]] = defaultdict(list)
    for param in params:
        if param.ndim or param.dtype.kind in "iu":
            groups[param.dtype.name if param.ndim else "", param.ndim].append(texts[param.name])
    for (dtype, rank), names in groups.items():
        one = names[0] if len(names) == 1 else "one"
        test = (
            f'{one}.ndim == {rank} and {one}.dtype == "{dtype}"'
            if rank
            else f"isinstance({one}, int | np.integer)"
        )
        if len(names) == 1:
            yield n.Assumption(test, f"{one} is {f'a {rank}-D array of {dtype}' if rank else 'an integer'}")
        else:
            kind = f"{rank}-D arrays of {dtype}" if rank else "integers"
            yield n.Assumption(f"all({test} for one in ({', '.join(names)}))", f"{_listed(names)} are {kind}")


def _shapes(entry: n.Function, texts: dict[str, str]) -> Iterable[n.Assumption]:
    """Lengths that must be equal are chained, and whole shapes are compared where that says the same."""
    classes: list[list[Size]] = []
    others: list[Condition] = []
    for condition in entry.requires:
        terms = sorted(condition.size.terms.items(), key=lambda term: -term[1])
        if condition.is_equality and [(len(factors), c) for factors, c in terms] == [(1, 1), (1, -1)]:
            pair = [Size([(factors, 1)]) for factors, _ in terms]
            touched = [one for one in classes if any(size in one for size in pair)]
            classes = [one for one in classes if one not in touched]
            classes.append(list(dict.fromkeys([*(size for one in touched for size in one), *pair])))
        else:
            others.append(condition)
    alike: dict[tuple[int, ...], list[n.Var]] = defaultdict(list)
    for param in entry.params:
        places = tuple(place for size in param.shape for place, one in enumerate(classes) if size in one)
        if len(places) == param.ndim > 0:
            alike[places].append(param)
    lines = [
        " == ".join(f"{param.name}.shape" for param in group) for group in alike.values() if len(group) > 1
    ]
    covered = {size for group in alike.values() for param in group[1:] for size in param.shape}
    chains = ([str(size) for size in one if size not in covered] for one in classes)
    lines += [" == ".join(chain) for chain in chains if len(chain) > 1] + [*map(str, others)]
    for line in lines:
        text = re.sub(r"(?<![.\w])\w+", lambda name: texts.get(name[0], name[0]), line)
        yield n.Assumption(text, text)
