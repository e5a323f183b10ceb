"""Loop nests as source text. One nest does the work of a whole array expression, without temporaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from npbench.derive.numba.observe import Fact

if TYPE_CHECKING:
    from npbench.derive.numba.translate import Translator

# Below these, starting threads or setting up a vectorised row costs more than it saves.
MIN_PARALLEL_STEPS = 10_000
MIN_ROW_LENGTH = 12

# What indexes one dimension: the number of a loop, an expression, or None for a dimension of length one.
Axes = Sequence[int | str | None]


def type_name(dtype: np.dtype) -> str:
    return "np.bool_" if dtype.kind == "b" else f"np.{dtype.name}"


def tuple_of(items: Sequence[object]) -> str:
    return "(" + "".join(f"{item}, " for item in items) + ")"


def allocate(extents: Sequence[str], fact: Fact, value: str | None = None) -> str:
    """A new array, laid out as NumPy laid out its own: what is a view there is then a view here."""
    shape, dtype = tuple_of([extents[axis] for axis in fact.order]), type_name(fact.dtype)
    array = f"np.empty({shape}, {dtype})" if value is None else f"np.full({shape}, {value}, {dtype})"
    if list(fact.order) == sorted(fact.order):
        return array
    return f"{array}.transpose({tuple_of(np.argsort(fact.order).tolist())})"


@dataclass(frozen=True)
class Fold:
    """How a reduction starts, and a template that takes the running value and the next."""

    start: str
    step: str
    dtype: np.dtype  # of the running value


@dataclass
class _Array:
    name: str
    fact: Fact
    axes: Axes
    stretched: set[int]  # loops along which it has length one in some calls only


class Nest:
    """Collects operands, then writes a function that loops over them and returns the call of it."""

    def __init__(self, translator: "Translator", order: Sequence[int], like: Fact | None = None) -> None:
        """`order` lists the loops from the outermost. `like` has their shape, if operands are to broadcast."""
        self.translator = translator
        self.order = list(order)
        self.like = like
        self.arguments: dict[str, str] = {}
        self.bundles: dict[str, str] = {}
        self.arrays: list[_Array] = []

    def scalar(self, text: str) -> str:
        name = f"s{len(self.arguments)}"
        self.arguments[name] = text
        return name

    def bundle(self, text: str) -> str:
        """The name of a tuple whose items may be given to `array`."""
        self.bundles[name := f"tuple{len(self.bundles)}_"] = text
        return name

    def array(self, text: str, fact: Fact, axes: Axes | None = None) -> str:
        """The name of the operand's current element. By default its last dimensions meet the last loops."""
        if axes is None:
            axes = range(len(self.order) - fact.ndim, len(self.order))
        axes = [
            None if seen == {1} and type(a) is int else a for a, seen in zip(axes, fact.extents, strict=True)
        ]
        stretched = {
            axis
            for axis, seen in zip(axes, fact.extents, strict=True)
            if type(axis) is int and 1 in seen and self.like and seen != self.like.extents[axis]
        }
        array = _Array(f"a{len(self.arguments)}", fact, axes, stretched)
        self.arguments[array.name] = text
        self.arrays.append(array)
        return f"{array.name}_"

    # The three things that a nest can do

    def new(self, value: str, result: Fact) -> str:
        """Return an array of `value`."""
        out = _Array("out", result, range(result.ndim), set())
        setup = [f"out = {allocate([f'n{axis}' for axis in range(result.ndim)], result)}"]
        return self.finish(setup, out, [f"{self.element(out)} = {value}"], self.order)

    def store(self, value: str, text: str, target: Fact, axes: Axes | None = None, when: str = "") -> str:
        """Write `value`, in which `{}` is the old element, to an array. `axes` with expressions scatter it."""
        operands = list(self.arrays)
        self.array(text, target, axes)
        out = self.arrays[-1]
        # NumPy reads all of the right side before it writes.
        checks = [
            f"if _rt.{'clash' if axes is None and a.fact.ndim == target.ndim else 'overlap'}({a.name}, {out.name}):"
            f" {a.name} = {a.name}.copy()"
            for a in operands
        ]
        body = f"{self.element(out)} = {value.replace('{}', self.element(out))}"
        return self.finish(
            checks, out, [f"if {when}: {body}" if when else body], self.order if axes is None else []
        )

    def reduce(self, value: str, fold: Fold, result: Fact, axes: Sequence[int | None]) -> str:
        """Fold `value` over the loops that are not among `axes`, the dimensions of the result."""
        kept = [axis for axis in self.order if axis in axes]
        start = f"{type_name(fold.dtype)}({fold.start})"
        update = f"total = {type_name(fold.dtype)}({fold.step.format('total', value)})"
        extents = ["1" if axis is None else f"n{axis}" for axis in axes]
        if not kept:
            total = f"{type_name(result.dtype)}(total)"
            return self.finish_total(start, update, fold, allocate(extents, result, total) if axes else total)
        out = _Array("out", result, axes, set())
        setup = [f"out = {allocate(extents, result, f'{type_name(result.dtype)}({fold.start})')}"]
        element, depth = self.element(out), self.order.index(kept[-1]) + 1
        if depth == len(self.order):
            return self.finish(setup, out, [f"{element} = {fold.step.format(element, value)}"], kept)
        around = (depth, f"total = {type_name(fold.dtype)}({element})", f"{element} = total")
        return self.finish(setup, out, [update], kept, around)

    # Writing it down

    def length(self, axis: int) -> int:
        """The most steps that a loop took."""
        return max(
            (a.fact.shape[k] for a in self.arrays for k, own in enumerate(a.axes) if own == axis), default=1
        )

    def extents(self) -> list[str]:
        lines, checks = [], []
        for axis in sorted(self.order):
            found = [
                (a, f"{a.name}.shape[{k}]") for a in self.arrays for k, x in enumerate(a.axes) if x == axis
            ]
            exact = [text for a, text in found if axis not in a.stretched]
            longest = f"max(1, {', '.join(text for _, text in found)})" if found else "1"
            lines.append(f"n{axis} = {exact[0] if exact else longest}")
            checks += [f"{text} != n{axis}" for text in exact[1:]]
        if checks:
            lines.append(f"if {' or '.join(checks)}: raise ValueError('operands broadcast irregularly')")
        return lines

    def index(self, array: _Array, row: bool = False) -> str:
        def entry(position: int, axis: int | str | None) -> str:
            if not isinstance(axis, int):
                return axis or "0"
            if axis in array.stretched:
                return f"min(i{axis}, {array.name}.shape[{position}] - 1)"
            return ":" if row and axis == self.order[-1] else f"i{axis}"

        return f"{array.name}[{', '.join(entry(*pair) for pair in enumerate(array.axes))}]"

    def has_row(self, array: _Array) -> bool:
        """Whether the innermost loop walks adjacent elements. LLVM vectorises it only if the type says so."""
        inner, axes = self.order[-1], list(array.axes)
        if array.name == "out" and array.fact.contiguous:  # allocated here, so its type says so already
            return False
        if axes.count(inner) != 1 or inner in array.stretched or any(isinstance(a, str) for a in axes):
            return False
        return array.fact.dense[axes.index(inner)] and self.length(inner) >= MIN_ROW_LENGTH

    def element(self, array: _Array) -> str:
        return f"{array.name}_row[i{self.order[-1]}]" if self.has_row(array) else self.index(array)

    def loops(
        self, out: _Array | None, body: list[str], split: int | None, around: tuple[int, str, str] | None
    ) -> list[str]:
        """The loops around `body`; `around` has a depth, and the lines before and after the loop there."""
        outside: list[str] = []
        inside: list[str] = []
        if out and self.has_row(out):
            outside.append(f"{out.name}_row = _rt.dense({self.index(out, row=True)})")
        for array in (array for array in self.arrays if array is not out):
            if self.has_row(array):
                outside.append(f"{array.name}_row = np.ascontiguousarray({self.index(array, row=True)})")
            moves = any(axis == self.order[-1] or isinstance(axis, str) for axis in array.axes)
            (inside if moves else outside).append(f"{array.name}_ = {self.element(array)}")
        lines = inside + body
        for depth, axis in reversed(list(enumerate(self.order))):
            steps = "max(start, 0), stop" if axis == split else f"n{axis}"
            lines = [*outside, f"for i{axis} in range({steps}):", *_indent(lines)]
            outside = []
            if around and around[0] == depth:
                lines = [around[1], *lines, around[2]]
        return lines

    def split(self, independent: Sequence[int]) -> int | None:
        """The loop to share among threads, if any."""
        steps = np.prod([float(self.length(axis)) for axis in self.order])
        if not self.translator.parallel or not independent or steps < MIN_PARALLEL_STEPS:
            return None
        return next((a for a in independent if self.length(a) >= 16), max(independent, key=self.length))

    def share(self, split: int, lines: list[str], extra: list[str], target: str = "") -> list[str]:
        """Run `lines` on each thread's part of a loop. They get a function of their own, because Numba's
        parallel pass drops writes through a view that it does not recognise."""
        names = [*self.arguments, *extra, *(f"n{axis}" for axis in sorted(self.order))]
        part = self.translator.define("part", ["start", "stop", *names], lines)
        call = f"{part}(n{split} * t // parts, n{split} * (t + 1) // parts, {', '.join(names)})"
        results = [target] if target else []
        loop = [
            "for k in prange(parts):",
            "    t = np.int64(k)",
            f"    {target + '[k] = ' if target else ''}{call}",
        ]
        driver = self.translator.define("threads", ["parts", *results, *names], loop, parallel=True)
        return [f"{driver}({', '.join(['_rt.THREADS', *results, *names])})"]

    def finish(
        self,
        setup: list[str],
        out: _Array,
        body: list[str],
        independent: Sequence[int],
        around: tuple[int, str, str] | None = None,
    ) -> str:
        made = [] if out.name in self.arguments else [out.name]
        split = self.split(independent)
        lines = self.loops(out, body, split, around)
        if split is not None:
            lines = self.share(split, lines, made)
        return self.call([*setup, *lines, *(f"return {name}" for name in made)])

    def finish_total(self, start: str, update: str, fold: Fold, result: str) -> str:
        split = self.split(self.order)
        lines = [f"total = {start}", *self.loops(None, [update], split, None)]
        if split is not None:
            lines = [
                f"totals = np.empty(_rt.THREADS, {type_name(fold.dtype)})",
                *self.share(split, [*lines, "return total"], [], "totals"),
                f"total = {start}",
                f"for term in totals: total = {type_name(fold.dtype)}({fold.step.format('total', 'term')})",
            ]
        return self.call([*lines, f"return {result}"])

    def call(self, lines: list[str]) -> str:
        inner = {name: text for name, text in self.arguments.items() if text.startswith(tuple(self.bundles))}
        outer = {name: text for name, text in self.arguments.items() if name not in inner} | self.bundles
        unpacking = [f"{name} = {text}" for name, text in inner.items()]
        function = self.translator.define("loops", list(outer), [*unpacking, *self.extents(), *lines])
        return f"{function}({', '.join(outer.values())})"


def _indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
