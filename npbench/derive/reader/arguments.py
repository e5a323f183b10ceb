"""The reference's arguments as flat parameters, and what must hold for other arguments to fit them."""

import copy
import enum
import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.interface import Assumption
from npbench.derive.core.sizes import Extent, Size, Symbol
from npbench.derive.reader import crowds, host, indexing, lists, objects, outside
from npbench.derive.reader import values as v
from npbench.derive.reader.reader import Reader
from npbench.derive.recipes import table

_LONGEST_LIST = 16  # A longer list of numbers, or of rows of them, is taken as an array. So is longer text.
_MOST_PARAMETERS = 250
_FINGERPRINT = """\
def _fingerprint(code):
    constants = [_fingerprint(one) if hasattr(one, "co_code") else one for one in code.co_consts]
    return zlib.crc32(repr((code.co_code, code.co_names, constants)).encode())"""


class Arguments:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.scope = reader, reader.scope
        #: For each parameter's name, the Python that gets it from the reference's arguments.
        self.inputs: dict[str, str] = {}
        self.homes: dict[str, str] = {}
        self.structure: list[Assumption] = []
        #: The objects of libraries, each as a parameter of the prologue with the Python that gets it.
        self.objects: dict[n.Var, str] = {}
        #: By identity, what stands for each list, dict and object: its Python, itself, and its content at first.
        self.given: dict[int, tuple[str, Any, Any]] = {}
        self.crowds: dict[str, crowds.Crowd] = {}
        self._seen: dict[int, tuple[Any, str, Any]] = {}

    def take(self, value: Any, text: str) -> Any:
        """What the reader holds for an argument, or for the part of one that `text` gets."""
        if id(value) in self._seen:
            _, first, taken = self._seen[id(value)]
            self._assume(f"{text} is {first}")
            return taken
        taken = self._taken(value, text)
        if isinstance(taken, list | dict | v.Instance | host.Foreign) or (
            type(value) is np.ndarray and not text.isidentifier()
        ):
            self._seen[id(value)] = value, text, taken
        if isinstance(taken, list | dict | v.Instance) and not table.is_recipe(getattr(taken, "kind", list)):
            holder: Any = v.rows_of(taken) or taken
            content = holder.fields if isinstance(holder, v.Holder) else holder
            self.given[id(taken)] = text, taken, content.copy()
        return taken

    def _taken(self, value: Any, text: str) -> Any:
        reader = self.reader
        if isinstance(value, enum.Enum):
            self._assume(f"{text}.name == {value.name!r}", f"{text} is {value.name}")
            return value
        if (kind := table.stand_in_for(value)) and kind not in reader.lessons.left:
            self._assume(
                f"type({text}).__name__ == {type(value).__name__!r}", f"{text} is {v.described(value)}"
            )

            def part(item: Any, code: str, home: str) -> Any:
                if isinstance(item, str | bool):
                    return self._assume(f"{code.format(text)} == {item!r}") or item  # type: ignore[func-returns-value]
                self.homes[code.format(text)] = home.format(text)
                return self._taken(item, code.format(text))

            return outside.standing_in(kind, value, part)
        if type(value) is np.ndarray or isinstance(value, v.NUMBERS):
            return self._parameter(value, text)
        if value is None or isinstance(value, str):
            self._assume(f"{text} is None" if value is None else f"{text} == {value!r}")
            return value
        if outside.is_date(value):
            self._assume(f"{text} == {value!r}", f"{text} is {value}")
            return value
        if isinstance(value, np.dtype) or (isinstance(value, type) and np.dtype(value).kind != "O"):
            self._assume(f"np.dtype({text}) == {np.dtype(value).name!r}", f"{text} is {np.dtype(value).name}")
            return value
        if isinstance(value, slice | range):
            parts = [self.take(getattr(value, name), f"{text}.{name}") for name in ("start", "stop", "step")]
            return reader.call(type(value), parts)
        if isinstance(value, tuple | list):
            return self._sequence(value, text)
        if isinstance(value, dict):
            self._assume(f"list({text}) == {list(value)!r}", f"the keys of {text} are {list(value)!r}")
            return {key: self.take(item, f"{text}[{key!r}]") for key, item in value.items()}
        if reader.outside.is_plain_object(value):
            made = outside.as_instance(value)
            self._seen[id(value)] = value, text, made  # It may hold itself.
            own = objects.defaults(reader, type(value)) | made.fields
            made.fields = {name: self.take(item, f"{text}.{name}") for name, item in own.items()}
            return made
        if (function := self._function(value, text)) is not None:
            return function
        if type(value).__module__.partition(".")[0] in host.PACKAGES:
            return self._foreign(value, text)
        return v.Lost(f"the argument {text} is {v.described(value)}; pass arrays and numbers instead")

    def _sequence(self, value: Any, text: str) -> Any:
        if value and self.reader.outside.is_plain_object(value[0]) and (columns := crowds.fields_of(value)):
            return self._crowd(value, text, columns)
        if (form := _form_as_array(value)) is not None:
            array = self._parameter(np.array(value), f"np.array({text})")
            self.homes[f"np.array({text})"] = ""
            if form == [None] and array.ndim > 1:
                self.scope.frozen[array.name] = f"an array in the long list {text} is written to; stack them"
            return lists.from_array(self.reader, array, form[0])
        if (found := _joined(value)) is not None:
            # A framework that cannot take it so may still take it item by item.
            is_short = len(value) * (found[1] is None) + found[0].size * bool(found[1]) <= _MOST_PARAMETERS
            self.reader.lessons.wants_last_resort |= is_short
            if not (is_short and self.reader.lessons.last_resort):
                return self._segments(value, text, *found)
        self._assume(f"len({text}) == {len(value)}")
        keys = [f".{name}" for name in getattr(value, "_fields", ())] or [
            f"[{at}]" for at in range(len(value))
        ]
        items = [self.take(item, text + key) for key, item in zip(keys, value, strict=True)]
        return items if isinstance(value, list) else v.like(value, items)

    def _segments(self, items: Any, text: str, values: np.ndarray, form: Any) -> Any:
        flat = f"np.array([one for item in {text} for one in item])" if form else f"np.concatenate({text})"
        parts = {
            "values": (values, flat),
            "ends": (np.cumsum([0, *map(len, items)]), f"np.cumsum([0, *map(len, {text})])"),
            "longest": (max(map(len, items)), f"max(map(len, {text}))"),
        }
        columns = {name: self._parameter(*part, f"{text}_{name}") for name, part in parts.items()}
        self.homes |= {code: "" for _, code in parts.values()}
        self.scope.frozen[columns["values"].name] = f"an item of the long list {text} is written to; copy it"
        count = build.from_size(columns["ends"].shape[0] - 1)
        self.reader.sizes.assume_at_most(1, columns["ends"].shape[0])
        made = self.crowds[text] = crowds.Segments(type(items), columns, set(), build.const(0), count)
        made.form = form
        return made

    def _crowd(self, items: Any, text: str, arrays: dict[str, np.ndarray]) -> Any:
        columns = {}
        for name, array in arrays.items():
            code = f"np.array([one.{name} for one in {text}])"
            columns[name], self.homes[code] = (
                self.reader.usable(self._parameter(array, code, f"{text}_{name}")),
                "",
            )
        count, *others = (indexing.value_of(self.reader.length(one, 0)) for one in columns.values())
        for other in others:
            self.reader.require_length(count, other)
        weak = {name for name in arrays if not hasattr(getattr(items[0], name), "dtype")}
        made = crowds.Crowd(type(items[0]), columns, weak, build.const(0), build.from_size(count))
        self.crowds[text] = made
        return made

    def _function(self, value: Any, text: str) -> Any:
        """Its code is built into the port, and the values that it has captured are arguments."""
        if isinstance(value, functools.partial):
            return v.Partial(
                *(self.take(getattr(value, name), f"{text}.{name}") for name in ("func", "args", "keywords"))
            )
        if isinstance(value, MethodType) and self.reader.outside.is_plain_object(value.__self__):
            return v.Partial(
                self.take(value.__func__, f"{text}.__func__"),
                (self.take(value.__self__, f"{text}.__self__"),),
            )
        if isinstance(value, np.vectorize) or not (callable(value) and hasattr(value, "__name__")):
            return None
        is_anonymous = isinstance(value, FunctionType) and (value.__closure__ or value.__name__ == "<lambda>")
        if not is_anonymous or not self.reader.is_users(value):
            self._assume(f"{text}.__name__ == {value.__name__!r}", f"{text} is {value.__name__}")
            return value
        code, self.reader.definitions[_FINGERPRINT] = value.__code__, None
        exec(_FINGERPRINT, defined := {"zlib": zlib})
        test = f"_fingerprint({text}.__code__) == {defined['_fingerprint'](code)}"  # type: ignore[operator]
        self._assume(test, f"{text} has the code that was in line {code.co_firstlineno}")
        closure = copy.copy(self.reader.closure_of(value))
        closure.parent = v.Frame(closure, None)
        for at, name in enumerate(code.co_freevars):
            cell = value.__closure__[at].cell_contents
            if cell is not value:
                closure.parent.fields[name] = self.take(cell, f"{text}.__closure__[{at}].cell_contents")
        defaults = zip(closure.defaults, value.__defaults__ or (), strict=False)
        closure.defaults = closure.defaults | {
            name: self.take(item, f"{text}.__defaults__[{at}]") for at, (name, item) in enumerate(defaults)
        }
        return closure

    def _foreign(self, value: Any, text: str) -> Any:
        kind = type(value)
        self._assume(f"type({text}).__name__ == {kind.__name__!r}", f"{text} is {v.described(value)}")
        param = n.Var(self.scope.declare(_hint(text), n.Type(build.BOOL)).name, type=n.Type(build.BOOL))
        self.objects[param] = text
        name, what = self.reader.global_name(f"_{param.name}"), table.name_of(kind)
        node = n.Host(what, (("", param),), 1, "{0}", keeps=name, is_ordered=True, type=param.type)
        self.scope.emit(n.Call((), node))
        return host.Foreign(name, copy.deepcopy(value), what)

    def _assume(self, test: str, text: str = "") -> None:
        self.structure.append(Assumption(test, text or test))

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
        param = self.scope.parameter(hint or _hint(text), kind)
        self.inputs[param.name] = f"int({text})" if is_count else text
        self.reader.example[param.name] = value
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

    def assumptions(self, entry: n.Function) -> tuple[Assumption, ...]:
        texts = {
            name: text.removeprefix("int(").removesuffix(")") if text.startswith("int(") else text
            for name, text in self.inputs.items()
        }
        found = [*self.structure, *_types(entry.params, texts), *_shapes(entry, texts)]
        ordered = [texts[param.name] for param in entry.params if param.name in self.scope.dense]
        found += [Assumption(f"{text}.flags.c_contiguous", f"{text} is in C order") for text in ordered]
        arrays = [param.name for param in entry.params if param.ndim]
        written = [name for name in arrays if name in entry.writes]
        if written and len(arrays) > 1:
            own, every = (f"({', '.join(texts[name] for name in names)},)" for names in (written, arrays))
            count = f"sum(np.shares_memory({texts[written[0]]}, other) for other in {every}) <= 1"
            if len(written) > 1:
                count = f"all(sum(np.shares_memory(one, other) for other in {every}) <= 1 for one in {own})"
            verb = "shares" if len(written) == 1 else "share"
            found.append(
                Assumption(
                    count.replace(",)", ")"),
                    f"{listed(texts[name] for name in written)} {verb} no memory with another argument",
                )
            )
        return tuple(found)


def _hint(text: str) -> str:
    """A name for what some Python gets."""
    return re.sub(r"np\.\w+\(|bytearray|\.encode\(.*|, order.*|\.__closure__|\.cell_contents", "", text)


def _form_as_array(value: Any) -> list[Any] | None:
    """The `lists.form_of` of a long sequence of numbers, or of rows that are alike; None for any other."""
    first = value[0] if value and not hasattr(value, "_fields") else None
    if isinstance(first, np.ndarray) and type(first) is not np.ndarray:  # It would lose a mask or the like.
        return None
    if not isinstance(first, (tuple, list, np.ndarray, *v.NUMBERS)):
        return None
    try:
        array = np.array(value)
    except ValueError:  # The rows differ in length.
        return None
    parts = len(value) if isinstance(first, np.ndarray) else array.size
    is_long = parts > _LONGEST_LIST * (4 if isinstance(first, np.ndarray) else 1)
    if not is_long or not outside.is_supported(array.dtype):
        return None
    form = [lists.form_of(first)]
    return [n.Type(array.dtype, (), True)] if type(first) in (bool, int, float, complex) else form


def _joined(items: Any) -> tuple[np.ndarray, Any] | None:
    """The values of a long sequence of lists or arrays that differ only in length, and the form of each."""
    kinds = set(map(type, items))
    if len(items) <= _LONGEST_LIST or kinds not in ({list}, {tuple}, {np.ndarray}):
        return None
    if kinds == {np.ndarray}:
        is_alike = len({(one.dtype, one.ndim, one.shape[1:]) for one in items}) == 1 and items[0].ndim
        if not (is_alike and outside.is_supported(items[0].dtype)) or len(set(map(len, items))) == 1:
            return None
        return np.concatenate(items), None
    flat = [one for item in items for one in item]
    form = _form_as_array(flat) if len(set(map(type, flat))) == 1 else None
    return None if form is None else (np.array(flat), form)


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _types(params: Sequence[n.Var], texts: dict[str, str]) -> Iterable[Assumption]:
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
            yield Assumption(test, f"{one} is {f'a {rank}-D array of {dtype}' if rank else 'an integer'}")
        else:
            kind = f"{rank}-D arrays of {dtype}" if rank else "integers"
            yield Assumption(f"all({test} for one in ({', '.join(names)}))", f"{listed(names)} are {kind}")


def _shapes(entry: n.Function, texts: dict[str, str]) -> Iterable[Assumption]:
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
        yield Assumption(text, text)
