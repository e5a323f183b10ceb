"""The whole file: the user's functions under their guards, the constants, and `drop_in`."""

import ast
import functools
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive.core.interface import Assumption
from npbench.derive.core.nodes import Place
from npbench.derive.normal_form.program import Program
from npbench.derive.normal_form.text import Editor, Text
from npbench.derive.printers import constants, port_file
from npbench.derive.printers.array_module.guards import SUPPORT, Guards, Library, numpy_names
from npbench.derive.printers.array_module.ownership import written_parameters
from npbench.derive.printers.array_module.ranks import Ranks
from npbench.derive.printers.python import call, indented
from npbench.errors import Unsupported

_PLAIN = (numbers.Number, np.generic, str, bytes, slice, range, type, np.dtype, type(None))
_TO_NUMPY = '''\
def _to_numpy(value):
    """A result as NumPy would give it."""
    if isinstance(value, dict):
        return {{key: _to_numpy(item) for key, item in value.items()}}
    if isinstance(value, (tuple, list)):
        return type(value)(map(_to_numpy, value))
    return {convert}(value)[()] if hasattr(value, "ndim") else value'''


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def used_names(program: Program) -> Iterator[tuple[str, Place]]:
    """Each name under `np` that the functions run, with its line."""
    for text in program.texts.values():
        for statement in text.parse().body:
            yield from ((name, text.place(node.lineno)) for name, node in numpy_names(statement))


class ModulePort:
    """`arguments` are an example of the entry's, in order; `updates` are the positions of those that it changes."""

    def __init__(
        self, program: Program, library: Library, arguments: Sequence[Any], updates: Sequence[int]
    ) -> None:
        self.program = program
        self.library = library
        self.editors = {name: Editor(text) for name, text in program.texts.items()}
        self.entry = self.editors[program.entry]
        parameters = self.entry.tree.args
        names = [arg.arg for arg in (*parameters.posonlyargs, *parameters.args)]
        if parameters.vararg or parameters.kwarg:
            raise self.entry.place(self.entry.tree).refusal(
                "a port needs a name for each argument; list them"
            )
        self.arguments = dict(zip(names, arguments, strict=False))
        self.arrays = [name for name, value in self.arguments.items() if isinstance(value, np.ndarray)]
        self.updates = [names[position] for position in updates]
        self._check()
        self.functions = self._guarded()

    def _check(self) -> None:
        """Refuse a kernel that the library cannot run, or would have no part in."""
        library, used = self.library, list(used_names(self.program))
        for name, place in used:
            if not library.has(name) and name != "newaxis":
                raise place.refusal(f"{library.name} has no {name}")
        for name, value in self.arguments.items():
            if name not in self.arrays and not all(isinstance(leaf, _PLAIN) for leaf in leaves(value)):
                raise Unsupported(
                    f"the argument {name} is a {type(value).__name__} whose content would stay with NumPy; "
                    "pass each array as an argument of its own"
                )
        held = any(
            isinstance(value, np.ndarray) for value in leaves([self.arguments, self.program.constants])
        )
        if not (held or any(callable(getattr(np, name, print)) for name, _ in used)):
            raise Unsupported(
                f"{self.program.entry} uses no arrays, so {library.name} would have nothing to do"
            )

    def _guarded(self) -> dict[str, Text]:
        program, library, entry = self.program, self.library, self.entry
        trees = {name: editor.tree for name, editor in self.editors.items()}
        ranks = Ranks(trees, program.entry, self.arguments, program.constants)
        for name, editor in self.editors.items():
            Guards(editor, library, functools.partial(ranks.of, name), editor is entry).visit(editor.tree)
        for name in self.updates:
            if not library.habits.shares_writes or self.arguments[name].ndim == 0:
                raise self._first_write(name).refusal(
                    f"{library.name} cannot update the argument {name} in place"
                )
        first = entry.tree.body[ast.get_docstring(entry.tree) is not None and len(entry.tree.body) > 1]
        for name, value in self.arguments.items():
            if isinstance(value, np.generic) and not library.habits.takes_numpy_scalars:
                entry.precede(first, f"{name} = {library.alias}.asarray(np.asarray({name}))")
        return {name: editor.result() for name, editor in self.editors.items()}

    def _first_write(self, name: str) -> Place:
        """The statement that most likely updates an argument."""
        writes = [
            (not re.match(rf"{name}\b", ast.unparse(node)), editor.place(node))
            for editor in self.editors.values()
            for node in ast.walk(editor.tree)
            if isinstance(node, ast.AugAssign)
            or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))
        ]
        return min(writes, key=lambda write: write[0])[1] if writes else self.entry.place(self.entry.tree)

    def text(self, name: str, title: str, convert: str, environment: Mapping[str, str]) -> str:
        """`name` is what the entry must be called. The function `convert` makes NumPy's array of the library's."""
        program, library = self.program, self.library
        functions = [text.code for text in self.functions.values()]
        called = {
            node.id for code in functions for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)
        }
        support = [
            code.format(name=library.name, xp=library.alias) for key, code in SUPPORT.items() if key in called
        ]
        defined = "\n".join(
            f"{key} = {self._constant(key, value)}" for key, value in program.constants.items()
        )
        alias = f"{name} = {program.entry}" * (name != program.entry)
        assumptions = self._assumptions()
        drop_in = "\n".join(self._drop_in(name, assumptions))
        ending = [
            port_file.ASSUME * bool(assumptions),
            _TO_NUMPY.format(convert=convert) * ("_to_numpy" in drop_in),
        ]
        file = Path(self.entry.text.file).name
        what = (
            f"`{name}` in {title}, derived from {file if file.endswith('.py') else 'NumPy'} by npbench. "
            "`drop_in` takes and returns NumPy arrays, and can replace the original."
        )
        if environment:
            what += f" Set {' '.join(map('='.join, environment.items()))} before it is imported."
        imports = {"operator": "import operator", library.alias: f"import {library.name} as {library.alias}"}
        head = port_file.header(what, program.doc, assumptions)
        return port_file.assembled(
            head, port_file.IMPORTS | imports, [defined, *support, *functions, alias, *ending, drop_in]
        )

    def _constant(self, name: str, value: Any) -> str:
        if type(value) is dict:
            pairs = (": ".join(self._constant(name, part) for part in pair) for pair in value.items())
            return f"{{{', '.join(pairs)}}}"
        if type(value) in (tuple, list):
            items = "".join(f"{self._constant(name, item)}, " for item in value)
            return f"[{items[:-2]}]" if type(value) is list else f"({items[:-2]}{',' * (len(value) == 1)})"
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
            stays = isinstance(value, np.generic) and self.library.habits.takes_numpy_scalars
            text = constants.literal(name, value if stays else np.asarray(value))
            return text if stays else f"{self.library.alias}.asarray({text})"
        if type(value) in (bool, int, float, complex):
            return constants.literal(name, value)
        if isinstance(value, np.dtype) and value.kind in "biufc":
            return f'np.dtype("{value.name}")'
        if type(value) in (str, bytes, slice, range, type(None)):
            return repr(value)
        raise Unsupported(f"the constant {name} is a {type(value).__name__}, which would stay with NumPy")

    def _written(self) -> list[str]:
        trees = {name: editor.tree for name, editor in self.editors.items()}
        found = written_parameters(trees)[self.program.entry] if self.library.habits.shares_writes else set()
        return [
            name
            for name in self.arrays
            if name in self.updates or (name in found and self.arguments[name].ndim)
        ]

    def _assumptions(self) -> list[Assumption]:
        """The guards rest on the ranks, and the copies that `drop_in` makes would hide an overlap."""
        ranks = {
            name: getattr(value, "ndim", 0)
            for name, value in self.arguments.items()
            if isinstance(value, np.ndarray | numbers.Number)
        }
        found = []
        for rank in sorted(set(ranks.values())):
            names = [name for name in ranks if ranks[name] == rank]
            test = (
                f"all(np.ndim(one) == {rank} for one in ({', '.join(names)}))"
                if names[1:]
                else f"np.ndim({names[0]}) == {rank}"
            )
            axes = f"{rank or 'no'} {'axis' if rank == 1 else 'axes'}"
            found.append(Assumption(test, f"{', '.join(names)} {'have' if names[1:] else 'has'} {axes}"))
        written = self._written()
        if written and self.arrays[1:]:
            pairs = f"for one in [{', '.join(written)}] for other in [{', '.join(self.arrays)}]"
            test = f"sum(np.shares_memory(one, other) {pairs}) <= {len(written)}"
            found.append(Assumption(test, f"no other argument shares memory with {' or '.join(written)}"))
        return found

    def _drop_in(self, name: str, assumptions: Sequence[Assumption]) -> list[str]:
        tree, alias = self.entry.text.parse(), self.library.alias
        for node in ast.walk(tree.args):
            if isinstance(node, ast.arg):
                node.annotation = None
        lines = [f'"""`{name}` with the arguments and results of the NumPy original."""']
        lines += [call("_assume", one.test, repr(one.text)) for one in assumptions]
        copies = {one: f"{one}_{alias}" for one in self._written()}
        given = {one: f"{alias}.asarray({one})" for one in self.arrays}
        lines += [f"{copy} = {given[one]}" for one, copy in copies.items()]
        positional = [
            (given | copies).get(arg.arg, arg.arg) for arg in (*tree.args.posonlyargs, *tree.args.args)
        ]
        called = call(name, *positional, *(f"{arg.arg}={arg.arg}" for arg in tree.args.kwonlyargs))
        back = [f"{one}[...] = _to_numpy({copy})" for one, copy in copies.items()]
        if not any(isinstance(node, ast.Return) and node.value for node in ast.walk(tree)):
            lines += [called, *back]
        elif back:
            lines += [f"{alias}_result = {called}", *back, f"return _to_numpy({alias}_result)"]
        else:
            lines.append(f"return _to_numpy({called})")
        return [f"def drop_in({ast.unparse(tree.args)}):", *indented(lines)]

    def place(self, file: str, line: int) -> Place | None:
        """The user's line behind a line of the file. It has been formatted since, which keeps its statements."""
        for function in ast.parse(file).body:
            if isinstance(function, ast.FunctionDef) and function.name in self.functions:
                text = self.functions[function.name]
                pairs = zip(_statements(function), _statements(text.parse()), strict=False)
                around = [own for one, own in pairs if one.lineno <= line <= (one.end_lineno or 0)]
                if around:
                    return text.place(around[-1].lineno)
        return None


def _statements(function: ast.FunctionDef) -> list[ast.stmt]:
    """Outer ones first."""
    return [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
