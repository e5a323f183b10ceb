"""A whole port file: its header, imports, constants, functions and `drop_in`."""

import ast
import dataclasses
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.core.interface import Assumption
from npbench.derive.printers import constants, host
from npbench.derive.printers.python import PythonPrinter, call, docstring, indented

IMPORTS = {
    "np": "import numpy as np",
    "math": "import math",
    "base64": "import base64",
    "datetime": "import datetime",
    "zlib": "import zlib",
    "random": "import random",
    "scipy": "import scipy",
    "namedtuple": "from collections import namedtuple",
    "SimpleNamespace": "from types import SimpleNamespace",
}
ASSUME = """\
def _assume(holds, assumption):
    if not holds:
        raise ValueError(f"this port assumes that {assumption}")"""


def header(what: str, doc: str, assumptions: Sequence[Assumption], remarks: Mapping[str, str] = {}) -> str:
    """The file's docstring. `what` is a sentence on what the file is, and `doc` the reference module's docstring."""
    own = [what, *(f"{heading}: {text}" for heading, text in remarks.items())]
    paragraphs = [doc] * bool(doc) + [textwrap.fill(one, 96, break_on_hyphens=False) for one in own]
    if assumptions:
        listed = (
            textwrap.fill(one.text, 96, initial_indent="- ", subsequent_indent="  ") for one in assumptions
        )
        paragraphs.append("\n".join(["It assumes the following, and `drop_in` checks it:", *listed]))
    return "\n".join(docstring("\n\n".join(paragraphs)))


def assembled(head: str, imports: Mapping[str, str], parts: Sequence[str]) -> str:
    """The text of a file, with those of `imports` whose name it uses."""
    body = "\n\n\n".join(filter(None, parts))
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    lines = sorted(
        {line for name, line in imports.items() if name in used}, key=lambda line: (line[0] != "i", line)
    )
    own = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
    groups = [head, "\n".join(own), "\n".join(line for line in lines if line not in own)]
    return "\n\n".join(filter(None, groups)) + f"\n\n\n{body}\n"


class PortPrinter(PythonPrinter):
    """Prints a port in plain NumPy. The program that it is given has been through its lowering.

    The entry takes and returns flat values. Where the reference does not, as when it takes a dict or has a default,
    the entry gets a private name, and a plain function with the reference's name and signature calls it.
    """

    #: The framework's name, for the header.
    title = "NumPy"
    #: The line that imports each name that the file may use. Only those that it does use are written.
    imports: Mapping[str, str] = IMPORTS
    #: If so, the lowering has put the final values of `interface.updates` after the entry's own results.
    immutable = False

    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        self.interface = program.interface
        #: Functions that the printed code calls, as text by name. Add to it while printing.
        self.support: dict[str, str] = {}
        #: How many of the entry's results are the reference's.
        self.result_count = len(program.entry.results) - self.immutable * len(self.interface.updates)

    def text(self) -> str:
        entry, wrapped = self.program.entry, self.needs_wrapper()
        if wrapped:
            entry = dataclasses.replace(entry, name=f"_{entry.name}")
        functions = self.functions([*self.program.functions[:-1], entry])
        ending = [
            *self.around(),
            "\n".join(self.wrapper(entry)) if wrapped else "",
            *self.ending(),
            "\n".join(self.drop_in()),
        ]
        settings = "\n".join([*self.preamble(), *map(self.definition, self.program.constants)])
        guard = ASSUME * bool(self.assumptions())
        parts = [settings, *self.support.values(), *functions, guard, *ending, *self.closing()]
        return assembled(self.header(), self.imports, parts)

    def header(self) -> str:
        return header(self.description(), self.interface.doc, self.assumptions(), self.interface.remarks)

    def around(self) -> list[str]:
        """The definitions in plain Python that the reference's function and `drop_in` share."""
        return [*self.interface.definitions, *host.definitions(self.program)]

    def functions(self, functions: Sequence[n.Function]) -> list[str]:
        """A helper that was read for several sets of types is written once for all that print alike."""
        texts: dict[str, str] = {}
        first: dict[tuple[n.Place, str], str] = {}
        names: dict[str, str] = {}

        def renamed(node: Any) -> n.Invoke | None:
            is_merged = isinstance(node, n.Invoke) and names.get(node.name, node.name) != node.name
            return dataclasses.replace(node, name=names[node.name]) if is_merged else None

        for function in functions:
            texts[function.name] = text = "\n".join(self.function(walk.rewrite(function, renamed)))
            key = (function.place, text.replace(f"def {function.name}(", "def (", 1))
            names[function.name] = first.setdefault(key, function.name)
        return [text for name, text in texts.items() if names[name] == name]

    def name_in_program(self, function: n.Function) -> str:
        """The entry may be printed under a private name."""
        entry = self.program.entry.name
        return entry if function.name == f"_{entry}" else function.name

    # What a framework may override

    def description(self) -> str:
        name, file = self.interface.name, Path(self.program.entry.place.file).name
        return (
            f"`{name}` in {self.title}, derived from {file if file.endswith('.py') else 'NumPy'} by npbench. "
            f"`drop_in` takes and returns NumPy arrays, and can replace the original."
        )

    def assumptions(self) -> Sequence[Assumption]:
        return self.interface.assumptions

    def preamble(self) -> list[str]:
        """Lines that follow the imports, such as the framework's settings."""
        return []

    def ending(self) -> list[str]:
        """Further definitions, to go before `drop_in`."""
        return []

    def closing(self) -> list[str]:
        """Definitions to go after it."""
        return []

    def constant(self, value: Any, text: str) -> str:
        """A constant as the functions need it. `text` gives it as NumPy's."""
        return text

    def to_framework(self, text: str, param: n.Var) -> str:
        """An array that `text` gives as NumPy's, as the functions take it. If it is written to, it stays shared."""
        return text

    def to_numpy(self, text: str, value: n.Expr) -> str:
        """A result or an updated argument, an array or a number, as the reference would give it."""
        return text

    def on_host(self, text: str, param: n.Var, is_read: bool) -> str:
        """One of the framework's arrays as the prologue needs it. Unless it `is_read`, that takes only its shape."""
        return self.to_numpy(text, param) if is_read else text

    def print_Call(self, node: n.Call) -> list[str]:
        if not isinstance(node.call, n.Host):
            return super().print_Call(node)
        name, text = host.function(node, self.support, self.program)
        self.support[name] = text
        called = self.call_back(name, node.call, node.targets)
        return [f"{', '.join(one.name for one in node.targets)} = {called}" if node.targets else called]

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        """A call of a function in plain Python, which takes `host.operands`. See `Target.calls_back`."""
        return call(function, *map(self, host.operands(node)))

    def copies(self) -> bool:
        """Whether `to_framework` copies after all, so that `drop_in` must write updated arguments back."""
        return False

    def needs_wrapper(self) -> bool:
        flat = ", ".join(f"{{{position}}}" for position in range(self.result_count))
        names = ", ".join(param.name for param in self.program.entry.params)
        interface = self.interface
        if interface.undeclared or interface.after or self.program.prologue:
            return True
        return not (interface.signature == names == ", ".join(interface.inputs) and interface.result == flat)

    # The functions that a user calls

    def definition(self, name: str) -> str:
        value = self.program.constants[name]
        return f"{name} = {self.constant(value, self.program.formulas.get(name) or constants.literal(name, value))}"

    def local_names(self, stem: str, count: int) -> list[str]:
        while any(name.startswith(stem) for name in (*self.interface.arguments, self.interface.name)):
            stem += "_"
        return [stem] if count == 1 else [f"{stem}_{position + 1}" for position in range(count)]

    def wrapper(self, entry: n.Function) -> list[str]:
        lines = self._calling(entry.name, on_numpy=False)
        return [f"def {self.interface.name}({self.interface.signature}):", *indented(lines)]

    def drop_in(self) -> list[str]:
        interface, name = self.interface, self.program.entry.name
        lines = docstring(f"`{interface.name}` with the arguments and results of the NumPy original.")
        lines += [call("_assume", one.test, repr(one.text)) for one in self.assumptions()]
        lines += self._calling(f"_{name}" if self.needs_wrapper() else name, on_numpy=True)
        return [f"def drop_in({interface.signature}):", *indented(lines)]

    def as_stage(self) -> str:
        """The function that Python calls, if the program is a stage of another. The entry has a private name."""
        name, lines = self.interface.name, self._calling(f"_{self.interface.name}", on_numpy=True)
        return "\n".join([f"def {name}({self.interface.signature}):", *indented(lines)])

    def before(self, on_numpy: bool) -> list[str]:
        """The call of the prologue."""
        prologue, interface = self.program.prologue, self.interface
        if prologue is None:
            return []
        read = walk.reads(prologue.body)
        args = [
            self.on_host(text, param, param.name in read)
            if param.ndim and text in interface.arguments and not on_numpy
            else text
            for text, param in zip(interface.early_inputs, prologue.params, strict=True)
        ]
        names, called = ", ".join(interface.early_results), call(prologue.name, *args)
        return [f"{names} = {called}" if names else called]

    def passed(self, text: str, param: n.Var) -> str:
        """An int may be given for a float, which compiled code would take for another type."""
        if param.ndim:
            return self.to_framework(text, param)
        return f"float({text})" if param.type.weak and param.dtype.kind == "f" else text

    def _calling(self, function: str, on_numpy: bool) -> list[str]:
        """Unless `on_numpy`, the arguments that are arrays are the framework's. Arrays inside others never are."""
        interface, entry = self.interface, self.program.entry
        params = dict(zip(interface.inputs, entry.params, strict=True))
        own = (
            [] if on_numpy else [name for name in interface.arguments if name in params and params[name].ndim]
        )
        args = {text: text if text in own else self.passed(text, param) for text, param in params.items()}
        homes = {
            text: home for text in params if text not in own and (home := interface.homes.get(text, text))
        }
        lines, names = self.before(on_numpy), self.local_names("result", self.result_count)
        if self.immutable:
            new = self.local_names("updated", len(interface.updates))
            updated = dict(zip(interface.updates, new, strict=True))
        else:
            written = [text for text in homes if params[text].name in entry.writes]
            written, new = [text for text in written if self.copies() or homes[text] != text], []
            updated = dict(zip(written, self.local_names("copy", len(written)), strict=True))
            lines += [f"{name} = {args[text]}" for text, name in updated.items()]
            args |= updated
        fields = [
            _Field(self.to_numpy(name, value) if on_numpy else name, self.to_numpy(name, value))
            for name, value in zip(names, entry.results, strict=False)
        ]
        then = [
            f"{homes[text]}[...] = {self.to_numpy(name, params[text])}"
            for text, name in updated.items()
            if text in homes
        ]
        then += [line.format(*fields) for line in interface.after]
        returned = interface.result.format(*fields)
        if not on_numpy and (declared := new[: len(new) - interface.undeclared]):
            first = returned if not returned or interface.result.startswith("{0}") else f"({returned})"
            returned = ", ".join(filter(None, [first, *declared]))
        targets, called = ", ".join(names + new), call(function, *args.values())
        if returned and returned == targets and not then:
            return [*lines, f"return {called}"]
        lines += [f"{targets} = {called}" if targets else called, *then]
        return lines + [f"return {returned}"] * bool(returned)


@dataclasses.dataclass(frozen=True)
class _Field:
    """A result in one of the interface's templates."""

    text: str
    on_host: str

    def __format__(self, spec: str) -> str:
        return self.on_host if spec else self.text
