"""Random array programs: slices of either direction, overlapping writes, named views, loops, branches and masks."""

import random

from derive.corpus import from_line


def generated(seed):
    writer = _Writer(random.Random(seed))
    lines = ["v = x[1:]", "s = 0", "j = 1", *writer.block(depth=2, length=5), "return v, s, j"]
    return from_line("\n".join(lines), f"generated {seed}")


class _Writer:
    def __init__(self, rng):
        self.pick, self.chance, self.counters = rng.choice, rng.random, []

    def integer(self):
        name = self.pick([*self.counters * 3, "c", "j", "2", "len(x)"])
        return self.pick(
            [name, name, f"{name} + 1", f"{name} - 2", f"-{name}", f"2 * {name}", f"{name} // 2"]
        )

    def span(self):
        start, stop = (self.pick(["", self.integer()]) for _ in range(2))
        return f"{start}:{stop}{self.pick(['', '', '', ':2', ':-1', ':-3'])}"

    def element(self):
        return self.pick(
            [f"x[({self.integer()}) % 8]", f"f[({self.integer()}) % 8 - 8]", f"R[1, ({self.integer()}) % 6]"]
        )

    def number(self):
        total = f"{self.pick(['x', 'v', 'f', 'R[2]'])}[{self.span()}].sum()"
        return self.pick([self.element(), total, "s", "0.5", self.integer(), "x[x > 0].sum()", "len(v)"])

    def value(self, like):
        """An expression with the shape of `like`."""
        return self.pick(
            [
                self.number(),
                f"{like} * 0.5",
                f"{like}[::-1] + {self.number()}",
                f"np.tanh({like})",
                f"np.cumsum({like}) / 9",
            ]
        )

    def block(self, depth, length):
        return [line for _ in range(length) for line in self.statement(depth)]

    def nested(self, header, depth, first=()):
        return [header, *(f"    {line}" for line in (*first, *self.block(depth - 1, self.pick([1, 2, 3]))))]

    def statement(self, depth):
        if depth and (kind := self.chance()) < 0.4:
            if kind < 0.15:
                return self.nested(f"if {self.number()} > {self.number()}:", depth) + self.nested(
                    "else:", depth
                ) * (kind < 0.07)
            bounds = ["c", "len(x)", f"{self.integer()}, 6", "7, 0, -2", f"1, {self.integer()}, 3"]
            header = f"range({self.pick(bounds)})"
            self.counters.append(name := f"k{len(self.counters)}")
            leaving = [f"if {self.element()} > 1:", f"    {self.pick(['break', 'continue'])}"] * (kind > 0.33)
            lines = self.nested(f"for {name} in {header}:", depth, leaving)
            self.counters.pop()
            return lines
        span, update = self.span(), self.pick(["=", "+=", "-="])
        view = f"{self.pick(['x', 'f', 'v', 'R[1]', 'R.T[2]'])}[{span}]"
        return [
            self.pick(
                [
                    f"{view} {update} {self.value(view)}",
                    f"x[{span}] {update} f[{span}]",
                    f"x[1:] {update} x[:-1]",
                    f"{self.element()} {update} np.tanh({self.number()})",
                    f"s {update} {self.number()} / 8",
                    f"j = ({self.integer()}) % 7",
                    f"v = {self.pick([f'x[{span}]', f'x[{span}] * 2', 'v[v > 0]', 'v[1:].copy()'])}",
                    f"x[f > 0] {update} f[f > 0] * 0.5",
                ]
            )
        ]
