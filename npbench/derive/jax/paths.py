"""Ways through a function that the data chooses between, and joining them again."""

import ast
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp

from npbench.derive.jax.arithmetic import either
from npbench.derive.jax.containers import List, value_of
from npbench.derive.jax.memory import TRACE, Array, Buffer, Layout
from npbench.derive.jax.values import NUMBERS, Refusal, Value

Variables = dict[str, Any]


@dataclass(frozen=True)
class Path:
    """The variables at some point, and the condition under which a run gets there."""

    guard: jax.Array | None
    variables: Variables


@dataclass(frozen=True)
class Unknown:
    """The value of a variable that could not be joined. Only reading it is refused."""

    cause: str


@dataclass
class Frame:
    """One call of a function."""

    variables: Variables
    outer: "Frame | None"
    live: dict[ast.For | ast.While, set[str]]
    signature: Any  # of the arguments, here and in the outer frames
    returns: list[Path] = field(default_factory=list)
    breaks: list[Path] = field(default_factory=list)
    continues: list[Path] = field(default_factory=list)

    def here(self) -> Path:
        return Path(TRACE.get().guard, dict(self.variables))

    def resume(self, paths: list[Path]) -> bool:
        """Go on from where `paths` meet. False if there are none."""
        if paths:
            joined = join(paths)
            TRACE.get().guard, self.variables = joined.guard, dict(joined.variables)
        return bool(paths)

    def branch(self, condition: jax.Array, then: Callable[[], bool], otherwise: Callable[[], bool]) -> bool:
        """Trace both sides, each of which says whether it reaches its end. Writes are masked by the guard."""
        trace, start, paths = TRACE.get(), self.here(), []
        exits = len(self.returns), len(self.breaks), len(self.continues)
        for taken, side in ((condition, then), (~condition, otherwise)):
            self.resume([start])
            trace.guard = trace.guarded(taken)
            if side():
                paths.append(self.here())
        reached = self.resume(paths)
        if exits == (len(self.returns), len(self.breaks), len(self.continues)):
            trace.guard = start.guard
        return reached


def join(paths: list[Path]) -> Path:
    """One path for several, of which a run takes at most one."""
    if len(paths) == 1:
        return paths[0]
    made: list[tuple[Buffer, dict[int, set[Buffer]]]] = []
    variables = {}
    for name in dict.fromkeys(name for path in paths for name in path.variables):
        options = {n: path.variables[name] for n, path in enumerate(paths) if name in path.variables}
        try:
            variables[name] = _select(options, paths, made)
        except Refusal as refusal:
            variables[name] = Unknown(str(refusal))
    for buffer, sources in made:
        buffer.may_share(itertools.chain(*sources.values()))
    for (a, first), (b, second) in itertools.combinations(made, 2):
        if any(first[n] & second[n] for n in first.keys() & second.keys()):
            a.may_share([b])
    return Path(functools.reduce(jnp.logical_or, [path.guard for path in paths]), variables)


def signature(thing: Any) -> Any:
    """The type and shape, as a key."""
    if isinstance(thing, tuple):
        return tuple(map(signature, thing))
    if isinstance(thing, Array):
        return thing.form.dtype, thing.form.shape
    return (thing.dtype, thing.weak) if isinstance(thing, Value) else type(thing)


def is_same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    return a is b or (type(a) is type(b) and isinstance(a, (*NUMBERS, str)) and repr(a) == repr(b))


def _select(options: dict[int, Any], paths: list[Path], made: list[Any]) -> Any:
    """The option whose path is taken. New arrays are noted in `made`, with the buffers that they may be."""
    *others, last = options.values()
    guards = [paths[n].guard for n in options]
    if all(is_same(option, last) for option in others):
        return last
    if unknown := next((option for option in options.values() if isinstance(option, Unknown)), None):
        raise Refusal(unknown.cause)
    if all(isinstance(option, (*NUMBERS, Value)) for option in options.values()):
        chosen = value_of(last)
        for guard, option in zip(guards, others, strict=False):
            chosen = either(guard, value_of(option), chosen)
        return chosen
    if isinstance(last, tuple) and all(isinstance(o, tuple) and len(o) == len(last) for o in others):
        return tuple(_select({n: o[i] for n, o in options.items()}, paths, made) for i in range(len(last)))
    if not all(isinstance(option, Array) for option in options.values()):
        kinds = " or ".join(sorted({_kind(option) for option in options.values()}))
        raise Refusal(f"the data decides which {kinds} a variable holds")
    forms = [option.form for option in options.values()]
    if len({(form.shape, form.dtype, tuple(e and e.key for e in form.extents)) for form in forms}) > 1:
        raise Refusal("the data decides the shape or dtype of an array")
    data = last.read().data
    for guard, option in zip(guards, others, strict=False):
        data = jnp.where(guard, option.read().data, data)
    contiguous = all(option.layout == Layout.CONTIGUOUS for option in options.values())
    array = Array.new(Value(data, last.form.extents), Layout.CONTIGUOUS if contiguous else Layout.UNKNOWN)
    array.buffer.constant = any(option.buffer.constant for option in options.values())
    made.append((array.buffer, {n: option.buffer.family for n, option in options.items()}))
    return array


def _kind(thing: Any) -> str:
    if isinstance(thing, (*NUMBERS, Value)):
        return "number"
    return {Array: "array", List: "list", type(None): "None"}.get(type(thing), type(thing).__name__)
