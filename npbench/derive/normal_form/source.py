"""A kernel with its helpers and constants, with every outside name resolved and spelled in one way."""

import ast
import builtins
import dis
import importlib
import inspect
import linecache
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from npbench.derive.normal_form.program import Program
from npbench.derive.normal_form.text import Editor, Text
from npbench.errors import Unsupported
from npbench.suites.ownership import is_users

_NAMESPACES = {
    "np": np,
    "np.linalg": np.linalg,
    "np.fft": np.fft,
    "np.random": np.random,
    "np.lib.stride_tricks": np.lib.stride_tricks,
    "math": math,
}


def read(function: Callable[..., Any]) -> Program:
    """Read `function` and all that it uses.

    Raises `Unsupported` for what has no source or depends on hidden state, and for calls into any library but
    NumPy and `math`: they would run unchanged under another framework's name.
    """
    name = getattr(function, "__name__", repr(function))
    if not isinstance(function, FunctionType):
        raise Unsupported(f"{name} is a {type(function).__name__}, not a plain Python function")
    reader = _Reader(Program(name, function.__code__.co_filename), function)
    reader.program.entry = reader.add_function(function)
    reader.program.doc = inspect.cleandoc(function.__globals__.get("__doc__") or "")
    return reader.program


class _Reader:
    """Collects functions and constants, and gives each a name that is unique in the program."""

    def __init__(self, program: Program, entry: FunctionType) -> None:
        self.program = program
        self.entry = entry
        self.names: dict[tuple[str, int], tuple[str, Any]] = {}

    def add_function(self, function: FunctionType) -> str:
        name, new = self.name_for(function.__code__.co_name, function)
        if new:
            self.program.add(name, _Normaliser(self, function, self.parse(function)).run(name))
        return name

    def add_constant(self, wanted: str, value: Any) -> str:
        name, _ = self.name_for(wanted, value)
        self.program.constants[name] = value
        return name

    def name_for(self, wanted: str, value: Any) -> tuple[str, bool]:
        key = (wanted, id(value))
        new = key not in self.names
        if new:
            taken = {"np", "math", "drop_in", *(name for name, _ in self.names.values())}
            name = wanted
            while name in taken:
                name += "_"
            self.names[key] = (name, value)  # Holding the value keeps its id from being used again.
        return self.names[key][0], new

    def parse(self, function: FunctionType) -> Editor:
        code = function.__code__
        place = f"{Path(code.co_filename).name}:{code.co_firstlineno}"
        if code.co_name == "<lambda>":
            raise Unsupported(f"{place}: a lambda has no source of its own; write it with def")
        lines = linecache.getlines(code.co_filename, function.__globals__)
        if not lines:
            raise Unsupported(f"{code.co_name} has no source to read; define it in a file or a notebook cell")
        block = inspect.getblock(lines[code.co_firstlineno - 1 :])
        if not re.search(rf"^\s*def\s+{code.co_name}\b", "".join(block), re.MULTILINE):
            raise Unsupported(
                f"{place}: the source there is not that of {code.co_name}; has the file changed?"
            )
        editor = Editor(Text.dedented(block, code.co_filename, code.co_firstlineno))
        for decorator in editor.tree.decorator_list:
            raise editor.place(decorator).refusal(
                f"the decorator @{ast.unparse(decorator)} cannot be carried"
            )
        return editor

    def is_users(self, value: Any) -> bool:
        """Whether a function or module is part of the user's program rather than of a library."""
        return is_users(value, self.entry.__globals__)


class _Normaliser(ast.NodeVisitor):
    """Rewrites one function so that its free names are `np`, `math`, built-ins, helpers and constants."""

    def __init__(self, reader: _Reader, function: FunctionType, editor: Editor) -> None:
        self.reader = reader
        self.function = function
        self.editor = editor
        self.definition = definition = editor.tree
        used = set(_global_names(function.__code__))
        self.outer = {name: value for name, value in function.__globals__.items() if name in used}
        self.outer |= inspect.getclosurevars(function).nonlocals
        self.undefined = used - self.outer.keys() - vars(builtins).keys()
        self.bound = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)} | {
            node.id
            for node in ast.walk(definition)
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        }

    def run(self, name: str) -> Text:
        definition, arguments, editor = self.definition, self.definition.args, self.editor
        start = editor.find(definition.name, len("def"))
        editor.splice(start, start + len(definition.name.encode()), name)
        # Defaults were evaluated when the function was defined, from names that may have changed since.
        keywords = self.function.__kwdefaults__ or {}
        defaults = [*zip(arguments.defaults, self.function.__defaults__ or (), strict=False)]
        for arg, node in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
            defaults += [(node, keywords[arg.arg])] if node else []
        arguments.defaults, arguments.kw_defaults = [], []
        self.visit(definition)
        for node, value in defaults:
            editor.replace(node, self.default(node, value))
        return editor.result()

    def default(self, node: ast.expr, value: Any) -> str:
        if value is None or (type(value) in (bool, int, float, str) and value == value):
            if isinstance(node, ast.Constant) and repr(node.value) == repr(value):
                return self.editor.source(node)
            return repr(value).replace("inf", "1e999") if type(value) is float else repr(value)
        if getattr(builtins, name := getattr(value, "__name__", ""), None) is value:
            return name
        return self.name_of(node, node.id if isinstance(node, ast.Name) else "default", value)

    def refusal(self, node: ast.AST, cause: str) -> Unsupported:
        return self.editor.place(node).refusal(cause)

    def stands_alone(self, annotation: ast.expr) -> bool:
        """Whether an annotation names only built-ins and `np`."""
        names = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)}
        outer = self.function.__globals__
        return all(
            outer.get(name) is np if name == "np" else name in vars(builtins) and name not in outer
            for name in names
        )

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.returns and not self.stands_alone(node.returns):
            arrow = self.editor.code.rindex(b"->", 0, self.editor.start(node.returns))
            self.editor.splice(arrow, self.editor.find(":", self.editor.end(node.returns)), "")
        for part in (*node.decorator_list, node.args, *node.body):
            self.visit(part)

    def visit_arg(self, node: ast.arg) -> None:
        if node.annotation and not self.stands_alone(node.annotation):
            self.editor.replace(node, node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is None:
            return self.remove(node)
        self.visit(node.target)
        self.visit(node.value)
        self.editor.splice(
            self.editor.end(node.target), self.editor.find("=", self.editor.end(node.annotation)), " "
        )

    def visit_Global(self, node: ast.Global) -> None:
        raise self.refusal(node, "`global` keeps state between calls")

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = importlib.import_module(alias.name), alias.name.partition(".")[0]
            self.outer[alias.asname or top] = module if alias.asname else importlib.import_module(top)
        self.remove(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        names = [alias.name for alias in node.names]
        module = __import__(node.module or "", self.function.__globals__, None, names, node.level)
        self.outer |= {alias.asname or alias.name: getattr(module, alias.name) for alias in node.names}
        self.remove(node)

    def remove(self, statement: ast.stmt) -> None:
        self.editor.remove(statement, alone=statement not in self.definition.body[:-1])

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in self.undefined:
            raise self.refusal(node, f"{node.id} is not defined")
        if node.id in self.outer:
            self.replace(node, node.id, self.name_of(node, node.id, self.outer[node.id]))

    def visit_Attribute(self, node: ast.Attribute) -> None:
        root, *path = ast.unparse(node).split(".")
        value = self.outer.get(root)
        if not (isinstance(value, ModuleType) and all(part.isidentifier() for part in path)):
            return self.generic_visit(node)
        wanted = root
        while path and isinstance(value, ModuleType) and self.reader.is_users(value):
            wanted = path.pop(0)
            value = getattr(value, wanted)
        self.replace(node, root, ".".join([self.name_of(node, wanted, value), *path]))

    def replace(self, node: ast.expr, root: str, text: str) -> None:
        if text.startswith("np.random"):
            raise self.refusal(node, f"{text} draws numbers that no other framework would repeat")
        if text == ast.unparse(node):
            return
        if clash := {root, text.partition(".")[0]} & self.bound:
            raise self.refusal(node, f"{min(clash)} names both a local and something outside; rename one")
        if not self.editor.source(node).startswith(
            root
        ):  # Python 3.11 misplaces the parts of some f-strings.
            raise self.refusal(
                node, f"{root} cannot be found inside this string; give its value a name first"
            )
        self.editor.replace(node, text)

    def name_of(self, node: ast.AST, wanted: str, value: Any) -> str:
        """What the normal form calls a value from outside the function."""
        if isinstance(value, ModuleType):
            top, dot, rest = value.__name__.partition(".")
            if top in ("numpy", "math"):
                return {"numpy": "np"}.get(top, top) + dot + rest
        elif callable(value):
            for prefix, namespace in _NAMESPACES.items():
                for name in (wanted, getattr(value, "__name__", wanted)):
                    if vars(namespace).get(name) is value:
                        return f"{prefix}.{name}"
            if isinstance(value, FunctionType) and self.reader.is_users(value):
                return self.reader.add_function(value)
        if callable(value) or isinstance(value, ModuleType):
            what = ast.unparse(node) if isinstance(node, ast.expr) else wanted
            raise self.refusal(node, f"{what} is neither NumPy nor a plain function of this program")
        return self.reader.add_constant(wanted, value)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
