"""Finding the first expression of the user's code whose value has a certain precision, as that code runs.

NumPy has no hook for this. So the user's functions get, for a while, code in which each expression shows its value.
"""

import ast
import builtins
import collections
import contextlib
import gc
import linecache
from collections.abc import Container, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from npbench.measure.validation.precision import dtype_of
from npbench.suites.ownership import is_users

_HOOK = "__npb_watch__"
_SHOWN = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp)
# A number that is made this often is part of a loop's work. A single one matters only if it widens an array.
_OFTEN = 3
_LONG_LIST, _LONGEST_TEXT = 8, 60


class Seen(BaseException):
    """Ends the call, with the place and the expression. Not an `Exception`, which the reference might catch."""


class _Site(NamedTuple):
    file: str
    node: ast.expr
    parent: ast.AST


@contextlib.contextmanager
def watching(home: dict[str, Any], dtypes: Container[np.dtype]) -> Iterator[None]:
    """Raise `Seen` at a value of one of `dtypes`. `home` is the globals of the user's first function."""
    sites: list[_Site] = []
    counts: collections.Counter[int] = collections.Counter()
    python_too = np.dtype(float) in dtypes

    def show(value: Any, number: int) -> Any:
        kind = type(value)
        if kind is int or kind is float:
            return value
        site = sites[number]
        if (dtype := dtype_of(value)) in dtypes:
            counts[number] += 1
            if (
                getattr(value, "ndim", 1)
                or counts[number] >= _OFTEN
                or isinstance(site.parent, ast.AugAssign)
            ):
                raise Seen(_described(site.file, site.node, str(dtype)))
        elif python_too and kind is np.float32 and _makes_python_float(site.parent):
            counts[number] += 1
            if counts[number] >= _OFTEN:
                raise Seen(_described(site.file, site.parent, "a Python float"))
        elif python_too and kind is list and len(value) > _LONG_LIST and type(value[0]) is float:
            raise Seen(_described(site.file, site.node, "a list of Python floats"))
        return value

    own = {one: one.__code__ for one in gc.get_objects() if type(one) is FunctionType and is_users(one, home)}
    files = {file: _compiled(file, sites) for file in {code.co_filename for code in own.values()}}
    setattr(builtins, _HOOK, show)
    try:
        for function, code in own.items():
            alike = [other for other in files[code.co_filename] if _identity(other) == _identity(code)]
            if len(alike) == 1:
                function.__code__ = alike[0]
        yield
    finally:
        setattr(builtins, _HOOK, lambda value, number: value)  # for a closure that was made meanwhile
        for function, code in own.items():
            function.__code__ = code


def _makes_python_float(node: ast.AST) -> bool:
    called = node.func if isinstance(node, ast.Call) else node
    if isinstance(called, ast.Attribute):
        return called.attr == "item" or getattr(called.value, "id", "") == "math"
    return getattr(called, "id", "") == "float"


def _described(file: str, node: Any, what: str) -> str:
    text = ast.unparse(_Unwrapper().visit(node))
    text = text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
    return f"{Path(file).name}:{node.lineno}: `{text}` is {what}"


def _identity(code: CodeType) -> tuple[Any, ...]:
    return code.co_name, code.co_firstlineno, code.co_freevars, code.co_varnames


def _compiled(file: str, sites: list[_Site]) -> list[CodeType]:
    """The code of all that a file defines, with its expressions added to `sites`."""

    def wrap(node: Any, parent: ast.AST) -> Any:
        if not isinstance(node, ast.AST) or isinstance(node, ast.pattern):
            return node
        for name, part in ast.iter_fields(node):
            setattr(
                node, name, [wrap(one, node) for one in part] if isinstance(part, list) else wrap(part, node)
            )
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (isinstance(node, _SHOWN) and is_read) or node is getattr(parent, "func", None):
            return node
        if isinstance(parent, ast.Attribute) and isinstance(node, ast.Name) and node.id == "math":
            return node
        sites.append(_Site(file, node, parent))
        return ast.copy_location(
            ast.Call(ast.Name(_HOOK, ast.Load()), [node, ast.Constant(len(sites) - 1)], []), node
        )

    try:
        tree = ast.parse("".join(linecache.getlines(file)))
        found = [compile(ast.fix_missing_locations(wrap(tree, tree)), file, "exec", dont_inherit=True)]
    except SyntaxError:  # such as a notebook's magic
        return []
    for code in found:
        found += [one for one in code.co_consts if isinstance(one, CodeType)]
    return found


class _Unwrapper(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if getattr(node.func, "id", "") == _HOOK else self.generic_visit(node)
