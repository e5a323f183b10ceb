"""A kernel with its helpers and constants, read into one normal form that every derivation starts from."""

import ast
import builtins
import dis
import importlib
import inspect
import linecache
import math
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from npbench.derive.program import Program
from npbench.errors import Unsupported
from npbench.suites.importing import PACKAGE

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_NAMESPACES = {
    "np": np,
    "np.linalg": np.linalg,
    "np.fft": np.fft,
    "np.random": np.random,
    "np.lib.stride_tricks": np.lib.stride_tricks,
    "math": math,
}


def read(function: Callable[..., Any], libraries: bool = False) -> Program:
    """Read `function` and all that it uses.

    Raises `Unsupported` for what has no source or depends on hidden state, and, unless `libraries` is set,
    for calls into any library but NumPy and `math`: they would run unchanged under another framework's name.
    """
    name = getattr(function, "__name__", repr(function))
    if not isinstance(function, FunctionType):
        raise Unsupported(f"{name} is a {type(function).__name__}, not a plain Python function")
    reader = _Reader(Program(name, function.__code__.co_filename), function, libraries)
    reader.program.entry = reader.add_function(function)
    return reader.program


class _Reader:
    """Collects functions and constants, and gives each a name that is unique in the program."""

    def __init__(self, program: Program, entry: FunctionType, libraries: bool) -> None:
        self.program = program
        self.entry = entry
        self.libraries = libraries
        self.names: dict[tuple[str, int], tuple[str, Any]] = {}

    def add_function(self, function: FunctionType) -> str:
        name, new = self.name_for(function.__code__.co_name, function)
        if new:
            definition = self.parse(function)
            definition.name = name
            self.program.functions[name] = _Normaliser(self, function, definition).run()
        return name

    def add_constant(self, wanted: str, value: Any) -> str:
        name, _ = self.name_for(wanted, value)
        self.program.constants[name] = value
        return name

    def name_for(self, wanted: str, value: Any) -> tuple[str, bool]:
        key = (wanted, id(value))
        new = key not in self.names
        if new:
            taken = {"np", "math", *(name for name, _ in self.names.values())}
            name = wanted
            while name in taken:
                name += "_"
            self.names[key] = (name, value)  # Holding the value keeps its id from being used again.
        return self.names[key][0], new

    def parse(self, function: FunctionType) -> ast.FunctionDef:
        code = function.__code__
        place = f"{Path(code.co_filename).name}:{code.co_firstlineno}"
        if code.co_name == "<lambda>":
            raise Unsupported(f"{place}: a lambda has no source of its own; write it with def")
        lines = linecache.getlines(code.co_filename, function.__globals__)
        if not lines:
            raise Unsupported(f"{code.co_name} has no source to read; define it in a file or a notebook cell")
        block = inspect.getblock(lines[code.co_firstlineno - 1 :])
        indented = block[0][0].isspace()  # Dedenting would change strings that span lines.
        tree = ast.parse("if True:\n" * indented + "".join(block))
        offset = self.program.line_offset(code.co_filename) + code.co_firstlineno - 1 - indented
        ast.increment_lineno(tree, offset)
        definition = next((node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)), None)
        if definition is None or definition.name != code.co_name:
            raise Unsupported(
                f"{place}: the source there is not that of {code.co_name}; has the file changed?"
            )
        if definition.decorator_list:
            decorator = definition.decorator_list[0]
            raise self.program.refusal(
                decorator, f"the decorator @{ast.unparse(decorator)} cannot be carried"
            )
        return definition

    def is_users(self, value: Any) -> bool:
        """Whether a function or module is part of the user's program rather than of a library."""
        if isinstance(value, FunctionType):
            if value.__globals__ is self.entry.__globals__:
                return True
            name, file = value.__module__ or "", value.__code__.co_filename
        else:
            name, file = value.__name__, getattr(value, "__file__", None) or ""
        if name.startswith(PACKAGE):
            return True
        return bool(file) and not file.startswith((*_LIBRARIES, "<frozen")) and "-packages" not in file


class _Normaliser(ast.NodeTransformer):
    """Rewrites one function so that its free names are `np`, `math`, built-ins, helpers and constants."""

    def __init__(self, reader: _Reader, function: FunctionType, definition: ast.FunctionDef) -> None:
        self.reader = reader
        self.program = reader.program
        self.function = function
        self.definition = definition
        used = set(_global_names(function.__code__))
        self.outer = {name: value for name, value in function.__globals__.items() if name in used}
        self.outer |= inspect.getclosurevars(function).nonlocals
        self.undefined = used - self.outer.keys() - vars(builtins).keys()
        self.bound = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)} | {
            node.id
            for node in ast.walk(definition)
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        }

    def run(self) -> ast.FunctionDef:
        definition, arguments = self.definition, self.definition.args
        if ast.get_docstring(definition) is not None:
            definition.body[0] = ast.copy_location(ast.Pass(), definition.body[0])
            definition.body = definition.body[1:] or definition.body
        arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
        self.visit(definition)
        # Defaults were evaluated when the function was defined, from names that may have changed since.
        keywords = self.function.__kwdefaults__ or {}
        arguments.defaults = [self.default(value) for value in self.function.__defaults__ or ()]
        arguments.kw_defaults = [
            self.default(keywords[arg.arg]) if arg.arg in keywords else None for arg in arguments.kwonlyargs
        ]
        return ast.fix_missing_locations(definition)

    def default(self, value: Any) -> ast.expr:
        if value is None or (type(value) in (bool, int, float, str) and value == value):
            return self.expression(
                repr(value).replace("inf", "1e999") if type(value) is float else repr(value)
            )
        if getattr(builtins, name := getattr(value, "__name__", ""), None) is value:
            return self.expression(name)
        return self.expression(self.name_of(self.definition, "default", value))

    def expression(self, text: str, place: ast.AST | None = None) -> ast.expr:
        node = ast.parse(text, mode="eval").body
        for child in ast.walk(node):
            ast.copy_location(child, place or self.definition)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        self.generic_visit(node)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_Global(self, node: ast.Global) -> ast.AST:
        raise self.program.refusal(node, "`global` keeps state between calls")

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            module, top = importlib.import_module(alias.name), alias.name.partition(".")[0]
            self.outer[alias.asname or top] = module if alias.asname else importlib.import_module(top)
        return ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        names = [alias.name for alias in node.names]
        module = __import__(node.module or "", self.function.__globals__, None, names, node.level)
        self.outer |= {alias.asname or alias.name: getattr(module, alias.name) for alias in node.names}
        return ast.copy_location(ast.Pass(), node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.undefined:
            raise self.program.refusal(node, f"{node.id} is not defined")
        if node.id not in self.outer:
            return node
        return self.replace(node, node.id, self.name_of(node, node.id, self.outer[node.id]))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        root, *path = ast.unparse(node).split(".")
        value = self.outer.get(root)
        if not (isinstance(value, ModuleType) and all(part.isidentifier() for part in path)):
            return self.generic_visit(node)
        wanted = root
        while path and isinstance(value, ModuleType) and self.reader.is_users(value):
            wanted = path.pop(0)
            value = getattr(value, wanted)
        return self.replace(node, root, ".".join([self.name_of(node, wanted, value), *path]))

    def replace(self, node: ast.expr, root: str, text: str) -> ast.expr:
        if not self.reader.libraries and text.startswith("np.random"):
            raise self.program.refusal(node, f"{text} draws numbers that no other framework would repeat")
        if text == ast.unparse(node):
            return node
        if clash := {root, text.partition(".")[0]} & self.bound:
            raise self.program.refusal(
                node, f"{min(clash)} names both a local and something outside; rename one"
            )
        return self.expression(text, node)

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
        if (callable(value) or isinstance(value, ModuleType)) and not self.reader.libraries:
            what = ast.unparse(node) if isinstance(node, ast.expr) else wanted
            raise self.program.refusal(node, f"{what} is neither NumPy nor a plain function of this program")
        return self.reader.add_constant(wanted, value)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
