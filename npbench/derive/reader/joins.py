"""Where paths meet: a name that holds different values on different paths gets one variable, which each assigns."""

import copy
import enum
import functools
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Facts
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.reader import jumps, silent
from npbench.derive.reader import values as v
from npbench.derive.reader.scope import Container, Scope, State, known

UNBOUND = object()
Slot = tuple[int, Any]  # a container's identity, and a key


@dataclass
class Path:
    """The statements that lead to the join, and how things stand at their end."""

    block: list[n.Stmt]
    state: State
    facts: Facts


@dataclass(eq=False)
class Length:
    """The length of an axis that differs between the paths. Axes that agree on every path share one."""

    sizes: tuple[Size | None, ...]
    var: n.Var | None = None


@dataclass(eq=False)
class Choice:
    """An array or a number that differs between the paths; None where a path has none."""

    values: list[n.Expr | None]
    kind: n.Type
    shape: list[Size | Length]
    container: Container
    key: Any
    var: n.Var | None = None


@dataclass
class Join:
    """`stable` says whether a size means the same before, on and after all of the paths."""

    scope: Scope
    paths: Sequence[Path]
    stable: Callable[[Size], bool]
    #: Slots that get a variable even if no path is seen to change them.
    forced: Collection[Slot] = ()
    #: Slots whose first value counts only if a loop makes no iteration, and does not decide the type.
    overwritten: Collection[Slot] = ()
    #: Whether an array without elements, such as an early `return np.array([])`, takes the others' dtype.
    skips_empty: bool = False
    choices: list[Choice] = field(default_factory=list)
    lengths: dict[tuple[Size | None, ...], Length] = field(default_factory=dict)
    merged: list[tuple[Container, Any, Any]] = field(default_factory=list)

    def merge(self, wanted: Callable[[Slot], bool] = lambda slot: True) -> "Join":
        for identity, (container, _) in self.paths[0].state.items():
            contents: list[Any] = [path.state[identity][1] for path in self.paths if identity in path.state]
            if len(contents) < len(self.paths):
                continue
            is_frame = any(one.fields is container for one in self.scope.frames)
            keys = [dict.fromkeys(range(len(one)) if isinstance(one, list) else one) for one in contents]
            if not is_frame and any(one.keys() != keys[0].keys() for one in keys):
                raise self.scope.place.refusal(
                    f"the entries of {v.described(container)} depend on the path taken here; make them all beforehand"
                )
            for key in dict.fromkeys(key for one in keys for key in one):
                if wanted((identity, key)):
                    found = [
                        one[key] if key in has else UNBOUND for one, has in zip(contents, keys, strict=True)
                    ]
                    if (value := self._slot(container, key, found)) is not found[0]:
                        self.merged.append((container, key, value))
        return self

    def _slot(self, container: Container, key: Any, found: list[Any]) -> Any:
        count = len(self.choices)
        try:
            return self._value(found, container, key)
        except _Mismatch as mismatch:
            del self.choices[count:]
            if isinstance(mismatch.args[0], v.Lost):
                return mismatch.args[0]
            name = key if isinstance(key, str) and key.isidentifier() else "a value"
            cause = (
                f"{name} is {mismatch} depending on the path taken here; give it one type, or use two names"
            )
            return v.Lost(self.scope.place.describe(cause))

    def _value(self, found: list[Any], container: Container, key: Any) -> Any:
        given = [one for one in found if one is not UNBOUND]
        first, forced = given[0], (id(container), key) in self.forced
        unchanged = all(_alike(first, one) for one in given)
        if unchanged and (len(given) == len(found) and not forced or not self._needs_variable(first, found)):
            return first
        if any(one is silent.SILENCE for one in given):
            return silent.SILENCE
        if lost := next((one for one in given if isinstance(one, v.Lost)), None):
            raise _Mismatch(lost)

        def parts(part: Callable[[Any, State], Any]) -> Any:
            each = zip(found, self.paths, strict=True)
            return self._value(
                [one if one is UNBOUND else part(one, path.state) for one, path in each], container, key
            )

        if any(one is None or isinstance(one, v.Maybe) for one in given):
            present = parts(lambda one, _: one.present if isinstance(one, v.Maybe) else one is not None)
            return v.Maybe(present, parts(lambda one, _: UNBOUND if one is None else _unwrapped(one)))
        if all(isinstance(one, (n.Expr, *v.NUMBERS)) for one in given):
            return self._choice(found, container, key)
        contents = [_content(one, path.state) for one, path in zip(found, self.paths, strict=True)]
        rows = [*filter(None, map(v.rows_of, contents))]
        if any(one.is_open for one in rows) and (
            len(rows) < len(given) or len({one.owner for one in rows}) > 1
        ):
            raise _Mismatch("a list that is still growing or another list")
        if [] in contents and (empty := next(filter(None, map(_emptied, contents)), None)):
            return parts(lambda one, state: empty if _content(one, state) == [] else one)
        if all(map(_is_option, given)):
            options = tuple(
                sorted({option for one in given for option in getattr(one, "options", [one])}, key=repr)
            )
            return v.OneOf(parts(lambda one, _: _index(one, options)), options)
        layouts = [
            _layout(one, path.state)
            for one, path in zip(found, self.paths, strict=True)
            if one is not UNBOUND
        ]
        if layouts[0] is None or any(layout != layouts[0] for layout in layouts):
            kinds = list(dict.fromkeys(map(v.described, given)))
            raise _Mismatch(" or ".join(kinds) if len(kinds) > 1 else f"{kinds[0]} that differs")
        items = {name: parts(functools.partial(_item, name)) for name in layouts[0][1]}
        if isinstance(first, tuple | list):
            return v.like(first, items.values()) if isinstance(first, tuple) else list(items.values())
        if isinstance(first, dict):
            return items
        holder = copy.copy(first)
        holder.fields = items
        return holder

    def _needs_variable(self, value: Any, found: list[Any]) -> bool:
        """For a value that is the same wherever it is bound."""
        if all(one is not UNBOUND for one in found):
            return isinstance(value, (n.Expr, *v.NUMBERS))
        contents = [path.state[id(value)][1] for path in self.paths if id(value) in path.state]
        return isinstance(value, v.Holder) or any(True for _ in v.expressions(contents or value))

    def _choice(self, found: list[Any], container: Container, key: Any) -> Choice:
        values = [
            None if one is UNBOUND else one if isinstance(one, n.Expr) else build.const(one) for one in found
        ]
        given = [one for one in values if one is not None]
        deciding = [
            one for one in values[(id(container), key) in self.overwritten :] if one is not None
        ] or given
        rank = max(one.ndim for one in deciding)
        if any(one.ndim not in (0, rank) for one in given):
            raise _Mismatch(" or ".join(dict.fromkeys(map(v.described, given))))
        deciding = [one for one in deciding if not (self.skips_empty and ZERO in one.shape)] or deciding
        kind = n.Type(
            build.promote(*(one.type for one in deciding)), (), all(one.type.weak for one in deciding)
        )
        shape = [
            self._length([one.shape[axis] if one and one.ndim else None for one in values])
            for axis in range(rank)
        ]
        if any(isinstance(size, Length) for size in shape) and not all(one.ndim for one in given):
            raise _Mismatch("a number or an array of changing size")
        self.choices.append(Choice(values, kind, shape, container, key))
        return self.choices[-1]

    def _length(self, sizes: list[Size | None]) -> Size | Length:
        for size in sizes:
            if size is not None and self.stable(size):
                if all(
                    one is None or path.facts.same(one, size)
                    for one, path in zip(sizes, self.paths, strict=True)
                ):
                    return size
        return self.lengths.setdefault(tuple(sizes), Length(tuple(sizes)))

    def converts(self) -> bool:
        """Whether an array with elements would get another dtype, or a number become an array."""
        return any(
            one.dtype != choice.kind.dtype and ZERO not in one.shape if one.ndim else choice.shape
            for choice in self.choices
            for one in filter(None, choice.values)
        )

    def outline(self) -> Any:
        """Equal for two joins that need the same variables. Ask before `settle`."""
        numbers = {id(length): number for number, length in enumerate(self.lengths.values())}
        slots = [
            (id(holder), key, type(value), getattr(value, "options", ()))
            for holder, key, value in self.merged
        ]
        return slots, [
            (one.kind, [numbers.get(id(size), str(size)) for size in one.shape]) for one in self.choices
        ]

    # Making it real

    def settle(self, high: Callable[[Length], Size | None], avoided: Collection[str] = ()) -> None:
        """Choose the variables, and put them in their slots. `high` gives a bound of a length, if it knows one."""
        scope = self.scope
        for container, key, _ in self.merged:
            container[key] = None
        others = [*v.expressions((*scope.frames, *scope.held))]
        kept = [build.from_size(size) for one in self.choices for size in one.shape if isinstance(size, Size)]
        taken = set(avoided)
        for choice in self.choices:
            hint = choice.key if isinstance(choice.key, str) else "item"
            for length in choice.shape:
                if isinstance(length, Length) and length.var is None:
                    name = scope.declare(f"{hint}_length", n.Type(build.INT, weak=True)).name
                    length.var = build.integer(name, ZERO, high(length))
            shape = tuple(size if isinstance(size, Size) else _size_of(size) for size in choice.shape)
            kind = n.Type(choice.kind.dtype, shape, choice.kind.weak)
            usable = (
                name
                for name in reversed(scope.homes(choice.container, choice.key))
                if name not in taken
                and any(isinstance(one, n.Var) and one.name == name for one in choice.values)
                and scope.may_assign(
                    name,
                    kind,
                    others + kept,
                    bool(shape) and all(isinstance(size, Size) for size in choice.shape),
                )
            )
            name = next(usable, None) or scope.new_home(
                choice.container, choice.key, scope.declare(hint, kind, False).name
            )
            choice.var = n.Var(name, type=kind) if shape else known(name, kind)
            taken.add(name)
        for container, key, value in self.merged:
            container[key] = _with_variables(value)

    @property
    def _entry(self) -> Container:
        return self.scope.frames[0].fields

    def adopt(self, other: "Join") -> None:
        """Use the variables of a join with the same outline."""
        for choice, model in zip(self.choices, other.choices, strict=True):
            choice.var = model.var
        for length, same in zip(self.lengths.values(), other.lengths.values(), strict=True):
            length.var = same.var

    def copies(self, number: int, fills: bool = True) -> list[tuple[n.Var, n.Expr]]:
        """What one of the paths must assign, all at once. What it has no value for gets zeros if it `fills`."""
        pairs: list[tuple[n.Var, n.Expr]] = []
        for choice in self.choices:
            var, value = choice.var, choice.values[number]
            assert var is not None
            if value is None and not fills:
                continue
            if value is None or value.ndim < var.ndim:
                if value is not None and choice.key == jumps.RESULT and choice.container is self._entry:
                    text = (
                        "this port assumes that the function returns an array here, and not a single number"
                    )
                    with self.scope.writing(self.paths[number].block):
                        self.scope.emit(
                            n.If(build.const(True), (n.Raise("ValueError", text, place=self.scope.place),))
                        )
                shape = [size if isinstance(size, Size) else ZERO for size in choice.shape]
                filler = build.cast(build.const(False) if value is None else value, var.dtype, var.type.weak)
                value = build.allocate(shape, var.dtype, filler) if var.ndim else filler
            elif value.ndim and value.dtype != var.dtype:
                with self.scope.writing(self.paths[number].block):
                    self.scope.freeze(
                        value, f"{choice.key} changes its dtype in a loop or branch, and is also written to"
                    )
            pairs.append((var, build.cast(value, var.dtype, var.type.weak)))
        used = [one for one in self.lengths.values() if one.var and (fills or one.sizes[number] is not None)]
        pairs += [(length.var, build.from_size(length.sizes[number] or ZERO)) for length in used]  # type: ignore[misc]
        return [(var, value) for var, value in pairs if var != value]


def assign_together(scope: Scope, block: list[n.Stmt], pairs: list[tuple[n.Var, n.Expr]]) -> None:
    """Each value is computed before any variable changes."""
    with scope.writing(block):
        while pairs:
            for position, (var, value) in enumerate(pairs):
                rest = [other for _, other in pairs[:position] + pairs[position + 1 :]]
                if var.name not in (
                    walk.reads(rest) if scope.same_shape(var.type, value.type) else walk.mentions(rest)
                ):
                    break
            else:
                position = 0
                var, value = pairs[0]
                if old := next(
                    (one for one in walk.find([other for _, other in pairs], n.Var) if one == var), None
                ):
                    saved = {var.name: scope.temporary(old, f"old_{var.name}")}
                    pairs = [(target, walk.substitute(other, saved)) for target, other in pairs]
            var, value = pairs.pop(position)
            scope.emit(n.Assign(var, value))
            pairs = [(target, _outliving(other, var)) for target, other in pairs]


def _outliving(value: n.Expr, changed: n.Var) -> n.Expr:
    """A variable keeps its value when another changes, but a formula in that other no longer describes it."""
    is_stale = (
        isinstance(value, n.Var) and value.type.value is not None and changed.name in value.type.value.names
    )
    return build.retyped(value, value=None) if is_stale else value


class _Mismatch(Exception):
    pass


def _size_of(length: Length) -> Size:
    assert length.var is not None and length.var.type.value is not None
    return length.var.type.value


def _alike(left: Any, right: Any) -> bool:
    if left is right or type(left) is not type(right):
        return left is right
    if isinstance(left, tuple):
        return len(left) == len(right) and all(map(_alike, left, right))
    if isinstance(left, n.Expr):
        return left == right and left.type == right.type
    return isinstance(left, (str, v.Lost, *v.NUMBERS)) and bool(left == right)


def _emptied(value: Any) -> Any:
    """What `[]` becomes beside a vector, or beside a list whose length is not known. None beside anything else."""
    rows = v.rows_of(value)
    array = rows.fields["buffer"] if rows else value
    if not (rows or (isinstance(array, n.Expr) and array.ndim == 1)):
        return None
    empty = build.allocate([ZERO, *array.shape[1:]], array.dtype, build.const(array.dtype.type(0)))
    if rows is None:
        return empty
    rows = copy.copy(rows)
    rows.fields = rows.fields | {"buffer": empty, "first": 0, "count": build.const(0)}
    return [rows]


def _is_option(value: Any) -> bool:
    return isinstance(value, str | v.OneOf | enum.Enum) or (callable(value) and isinstance(value, Hashable))


def _index(value: Any, options: tuple[Any, ...]) -> Any:
    if not isinstance(value, v.OneOf):
        return options.index(value)
    if value.options == options[: len(value.options)]:
        return value.index
    found: n.Expr = build.const(options.index(value.options[0]))
    for old, option in list(enumerate(value.options))[1:]:
        test = build.python("equal", value.index, build.const(old))
        found = n.Choose(test, build.const(options.index(option)), found, type=n.Type(build.INT, weak=True))
    return found


def _unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, v.Maybe) else value


def _content(value: Any, state: State) -> Any:
    value = value.fields if isinstance(value, v.Holder) else value
    return state[id(value)][1] if id(value) in state else value


def _item(key: Any, value: Any, state: State) -> Any:
    return _content(value, state)[key]


def _layout(value: Any, state: State) -> tuple[type, list[Any]] | None:
    if not isinstance(value, tuple | list | dict | v.Instance | v.Rows):
        return None
    content = _content(value, state)
    return getattr(value, "kind", type(value)), list(
        content if isinstance(content, dict) else range(len(content))
    )


def _with_variables(value: Any) -> Any:
    """A new structure is filled in place; one that the paths share is left alone."""
    if isinstance(value, Choice):
        return value.var
    if isinstance(value, v.OneOf):
        return v.OneOf(_with_variables(value.index), value.options)
    if isinstance(value, v.Maybe):
        return v.Maybe(_with_variables(value.present), _with_variables(value.value))
    if isinstance(value, tuple):
        return v.like(value, map(_with_variables, value))
    if isinstance(value, list | dict | v.Instance | v.Rows):
        content: Any = value.fields if isinstance(value, v.Holder) else value
        for key in range(len(content)) if isinstance(content, list) else content:
            content[key] = _with_variables(content[key])
    return value
