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
from npbench.derive.printers import constants
from npbench.derive.printers.python import PythonPrinter, call, docstring, indented

IMPORTS = {
    "np": "import numpy as np",
    "math": "import math",
    "base64": "import base64",
    "zlib": "import zlib",
    "namedtuple": "from collections import namedtuple",
}
ASSUME = """\
def _assume(holds, assumption):
    if not holds:
        raise ValueError(f"this port assumes that {assumption}")"""


def header(what: str, doc: str, assumptions: Sequence[n.Assumption]) -> str:
    """The file's docstring. `what` is a sentence on what the file is, and `doc` the reference module's docstring."""
    paragraphs = [doc] * bool(doc) + [textwrap.fill(what, 96)]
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
            "\n".join(self.wrapper(entry)) if wrapped else "",
            *self.ending(),
            "\n".join(self.drop_in()),
        ]
        settings = "\n".join([*self.preamble(), *map(self.definition, self.program.constants)])
        guard = ASSUME * bool(self.assumptions())
        head = header(self.description(), self.interface.doc, self.assumptions())
        return assembled(head, self.imports, [settings, *self.support.values(), *functions, guard, *ending])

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

    def assumptions(self) -> Sequence[n.Assumption]:
        return self.interface.assumptions

    def preamble(self) -> list[str]:
        """Lines that follow the imports, such as the framework's settings."""
        return []

    def ending(self) -> list[str]:
        """Further definitions, to go before `drop_in`."""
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

    def copies(self) -> bool:
        """Whether `to_framework` copies after all, so that `drop_in` must write updated arguments back."""
        return False

    def needs_wrapper(self) -> bool:
        flat = ", ".join(f"{{{position}}}" for position in range(self.result_count))
        names = ", ".join(param.name for param in self.program.entry.params)
        interface = self.interface
        if interface.undeclared:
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
        """The harness converts the arguments that are arrays, but not the arrays inside others."""
        interface = self.interface
        args = [
            self.to_framework(text, param) if param.ndim and text not in interface.arguments else text
            for param, text in zip(entry.params, interface.inputs, strict=True)
        ]
        names = self.local_names("result", len(entry.results))
        own = interface.result.format(*names[: self.result_count])
        updated = names[self.result_count : len(names) - interface.undeclared]
        if updated and own and not interface.result.startswith("{0}"):
            own = f"({own})"
        returned = ", ".join(filter(None, [own, *updated]))
        lines = self._calling(call(entry.name, *args), names, [], returned)
        records = [
            f"{name} = namedtuple({name!r}, {list(fields)!r})\n\n" for name, fields in interface.records
        ]
        return [*records, f"def {interface.name}({interface.signature}):", *indented(lines)]

    def drop_in(self) -> list[str]:
        interface, entry = self.interface, self.program.entry
        lines = docstring(f"`{interface.name}` with the arguments and results of the NumPy original.")
        lines += [call("_assume", one.test, repr(one.text)) for one in self.assumptions()]
        params = dict(zip(interface.inputs, entry.params, strict=True))
        args = {text: self._passed(text, param) for text, param in params.items()}
        names = self.local_names("result", self.result_count)
        new = self.local_names("updated", len(interface.updates))
        if self.immutable:
            updated = dict(zip(interface.updates, new, strict=True))
        else:
            written = [text for text, param in params.items() if param.name in entry.writes and self.copies()]
            updated = dict(zip(written, self.local_names("copy", len(written)), strict=True))
            lines += [f"{name} = {args[text]}" for text, name in updated.items()]
            args |= updated
        back = [f"{text}[...] = {self.to_numpy(name, params[text])}" for text, name in updated.items()]
        returned = interface.result.format(*map(self.to_numpy, names, entry.results))
        called = call(f"_{entry.name}" if self.needs_wrapper() else entry.name, *args.values())
        lines += self._calling(called, names + new * self.immutable, back, returned)
        return [f"def drop_in({interface.signature}):", *indented(lines)]

    def _passed(self, text: str, param: n.Var) -> str:
        """An int may be given for a float, which compiled code would take for another type."""
        if param.ndim:
            return self.to_framework(text, param)
        return f"float({text})" if param.type.weak and param.dtype.kind == "f" else text

    def _calling(self, called: str, names: list[str], then: list[str], returned: str) -> list[str]:
        if returned == ", ".join(names) and returned and not then:
            return [f"return {called}"]
        return [
            f"{', '.join(names)} = {called}" if names else called,
            *then,
            *[f"return {returned}"] * bool(returned),
        ]
