"""The text of the program under construction: buffers, blocks, maps and tasklets."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from npbench.derive.dace.index import Index, Int, atom, highest
from npbench.derive.dace.memlets import Access, Buffer, Tasklet, are_independent, is_symbolic
from npbench.errors import Unsupported

# DaCe's passes take time that grows faster than this count, and a build must end well within a minute.
MAX_TASKLETS = 250

# The counter of a loop whose iterations may run in any order starts with this; other counters start with "i".
INDEPENDENT = "par"

Block = list["str | Block"]
Loop = tuple[Index, Int]  # a counter and how many values it takes

_LOGS = ("buffers", "reads", "writes", "accesses", "independent", "traps", "undoers")


class TooLarge(Exception):
    """The program has outgrown its limits. Unlike a refusal, this is not met by trying another way."""


@dataclass
class Aliases:
    """Where a copy stands in for an alias. A write to one of a group makes the others stale: not to be read."""

    groups: dict[str, frozenset[str]] = field(default_factory=dict)
    stale: frozenset[str] = frozenset()

    def group(self, name: str) -> frozenset[str]:
        return self.groups.get(name, frozenset({name}))

    def link(self, first: str, second: str) -> None:
        group = self.group(first) | self.group(second)
        self.groups = self.groups | dict.fromkeys(group, group)

    def unlink(self, name: str) -> None:
        self.groups = {key: group - {name} for key, group in self.groups.items() if key != name}

    def write(self, name: str) -> None:
        self.stale |= self.group(name) - {name}

    def check(self, names: set[str]) -> None:
        if self.stale & names:
            raise Unsupported(
                "an array is changed in place that may share memory with another, after a reshape or after "
                "its name was rebound in a loop or branch; copy it first"
            )


class Writer:
    """Collects statements. An expression is Python text in which every load is a subscript of a buffer."""

    def __init__(self, gpu: bool) -> None:
        self.gpu = gpu  # There, a reduction should be one parallel map.
        self.buffers: dict[str, Buffer] = {}
        self.aliases = Aliases()
        self.lines: Block = []
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.accesses: list[Access] = []
        self.independent: list[str] = []
        self.running: list[str] = []  # the counters of the loops around this point
        self.undoers: list[Callable[[], None]] = []  # for changes to the reference's lists
        self.traps: list[str] = []
        self.place = ""
        self.tasklets = 0
        self.counters = 0
        self.status = self.buffer((), np.dtype(np.int64), "status", "result")

    def buffer(self, shape: Sequence[Int], dtype: np.dtype, hint: str = "t", role: Any = "local") -> Buffer:
        """A buffer large enough for any value that `shape` may take."""
        if dtype.kind not in "biufc" or dtype.char in "egG" or not dtype.isnative:
            raise Unsupported(f"DaCe has no arithmetic on {dtype}")
        capacity = [highest(size) for size in shape]
        if math.inf in capacity:
            raise Unsupported("the size of this array depends on the data and has no known limit")
        name = f"{re.sub('[^A-Za-z0-9]', '', hint) or 't'}_{len(self.buffers)}"
        self.buffers[name] = Buffer(name, tuple(max(int(size), 0) for size in capacity), dtype, role)
        return self.buffers[name]

    def counter(self, size: Int) -> Index:
        self.counters += 1
        return atom(f"i{self.counters}", [0], [size - 1])

    def sweep(self, shape: Sequence[Int]) -> tuple[tuple[Int, ...], list[Loop]]:
        """An index that runs over `shape`, and the loops that drive it."""
        index = tuple(0 if size == 1 else self.counter(size) for size in shape)
        return index, [(i, size) for i, size in zip(index, shape, strict=True) if isinstance(i, Index)]

    def checkpoint(self) -> dict[str, Any]:
        copied = {name: getattr(self, name).copy() for name in _LOGS}
        return vars(self) | copied | {"aliases": replace(self.aliases), "length": len(self.lines)}

    def roll_back(self, checkpoint: dict[str, Any]) -> None:
        """Forget what was written since `checkpoint`, which is used up."""
        for undo in reversed(self.undoers[len(checkpoint["undoers"]) :]):
            undo()
        del checkpoint["lines"][checkpoint.pop("length") :]
        vars(self).update(checkpoint)

    # Statements

    @contextlib.contextmanager
    def inside(self, block: Block) -> Iterator[Block]:
        outer, self.lines = self.lines, block
        try:
            yield block
        finally:
            self.lines = outer

    def block(self, header: str) -> contextlib.AbstractContextManager[Block]:
        body: Block = []
        self.lines += [header, body]
        return self.inside(body)

    def variable(self, value: str, dtype: type) -> str:
        """The name of a scalar that holds `value`, for the header of a block."""
        held = self.buffers.get(value.removesuffix("[0]"))
        if held is None or not held.scalar:
            held = self.buffer((), np.dtype(dtype))
            self.assign(held.at(()), value)
        self.accesses.append(Access(held.name, (), False))
        return held.name

    @contextlib.contextmanager
    def loops(self, loops: Sequence[Loop]) -> Iterator[None]:
        """Nested loops that run in order, unless their accesses show that they need not."""
        if not loops:
            yield
            return
        counter, size = loops[0]
        bound = str(size) if is_symbolic(str(size)) else self.variable(str(size), np.int64)
        older, start = set(self.buffers), len(self.accesses)
        self.running.append(str(counter))
        try:
            with self.block(f"for {counter} in range({bound}):"), self.loops(loops[1:]):
                yield
        finally:
            self.running.pop()
        # A buffer that was made inside is private to its iteration.
        shared = [access for access in self.accesses[start:] if access.buffer in older]
        if are_independent(shared, str(counter), self.running):
            self.independent.append(str(counter))

    def assign(self, target: str, value: str, loops: Sequence[Loop] = (), combine: str | None = None) -> None:
        """One tasklet under `loops`, whose iterations are independent unless `combine` resolves their writes."""
        if any(highest(size) <= 0 for _, size in loops):
            return
        self.tasklets += 1
        if self.tasklets > MAX_TASKLETS:
            raise TooLarge(
                f"the function comes to over {MAX_TASKLETS} operations, too many for DaCe to build"
            )
        self.note_reads(f"{target.partition('[')[2]} {value}")
        tasklet = Tasklet(self.buffers)
        body: Block = [*tasklet.lines(target, value, combine)]
        self.accesses += tasklet.accesses
        mapped = [loop for loop in loops if is_symbolic(str(loop[1]))]
        with self.loops([loop for loop in loops if loop not in mapped]):
            if mapped:
                ranges = ", ".join(f"{counter}: _[0:{size}]" for counter, size in mapped)
                self.lines += ["@dace.map", f"def step{self.tasklets}({ranges}):  # {self.place}", body]
            else:
                self.lines += [f"with dace.tasklet:  # {self.place}", body]

    def library_call(self, target: Buffer, call: str, *operands: Buffer) -> None:
        """Leave a whole-array operation to DaCe, which has a library node for it."""
        self.tasklets += 1
        self.note_reads(" ".join(f"{operand.name}[" for operand in operands))
        self.accesses += [Access(buffer.name, (), buffer is target) for buffer in (target, *operands)]
        self.lines.append(f"{target.name}[:] = {call.format(*(operand.name for operand in operands))}")

    def trap(self, condition: str, cause: str) -> None:
        """Make the call raise `Unsupported` if `condition` ever holds."""
        self.traps.append(f"{self.place}: {cause}")
        status = self.status.at(())
        self.assign(status, f"({len(self.traps)} if {condition} else {status})")

    def note_reads(self, text: str) -> None:
        self.aliases.check(loaded(text))
        self.reads += loaded(text)

    def note_write(self, buffer: Buffer) -> None:
        """Record a write that the reference makes in place, as opposed to the filling of a new buffer."""
        if any(self.buffers[name].role == "constant" for name in self.aliases.group(buffer.name)):
            raise Unsupported("a write to a global array keeps state between calls")
        self.aliases.write(buffer.name)
        self.writes.append(buffer.name)

    # The whole

    def render(self) -> str:
        """The text of a module whose `kernel` takes those of the buffers that it uses and that are not local."""
        body = list(_indent(self.lines, 1))
        words = set(re.findall(r"\w+", "\n".join(body)))
        used = [buffer for buffer in self.buffers.values() if buffer.name in words]
        taken = [buffer for buffer in used if buffer.role != "local"]
        head = [
            "import math",
            "",
            "import dace",
            "import numpy as np",
            "",
            "",
            "@dace.program",
            "def kernel(",
        ]
        for buffer in taken:
            shape = "" if buffer.scalar else str(list(buffer.declared))
            head.append(f"    {buffer.name}: {type_name(buffer.dtype)}{shape},")
        head.append("):")
        for buffer in used:
            if buffer.role == "local":
                call = "define_local_scalar(" if buffer.scalar else f"define_local({list(buffer.declared)}, "
                head.append(f"    {buffer.name} = dace.{call}{type_name(buffer.dtype)})")
        marked = {counter: INDEPENDENT + counter[1:] for counter in self.independent}
        return re.sub(
            r"\bi\d+\b", lambda found: marked.get(found[0], found[0]), "\n".join([*head, *body, ""])
        )


def type_name(dtype: np.dtype) -> str:
    return "dace.bool_" if dtype.kind == "b" else f"dace.{dtype.name}"


def loaded(text: str) -> set[str]:
    """The buffers that an expression reads."""
    return set(re.findall(r"(\w+)\[", text))


def _indent(block: Block, depth: int) -> Iterator[str]:
    for entry in block or ["pass"]:
        if isinstance(entry, str):
            yield "    " * depth + entry
        else:
            yield from _indent(entry, depth + 1)
