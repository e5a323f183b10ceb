"""The last pass: a NumPy program and its observed types, as functions for `njit`."""

import ast
import copy
import itertools
from collections import defaultdict
from typing import Any

import numpy as np

from npbench.derive.numba import calls, elementwise, indexing, reductions
from npbench.derive.numba.loops import tuple_of, type_name
from npbench.derive.numba.observe import VARIES, Fact, Observation, is_library_name
from npbench.derive.numba.simplify import is_in_place, relocate
from npbench.derive.program import Program
from npbench.errors import Unsupported

HEADER = "from numba import njit, prange\nfrom npbench.derive.numba import runtime as _rt"

_UNKNOWN = Fact("other")
# Questions about types, which have the same answer in every call.
_STATIC_CALLS = ("isinstance", "np.isscalar", "np.issubdtype", "np.iscomplexobj", "np.ndim")


class Translator:
    """Gives the text of expressions, and collects the functions that the text calls."""

    def __init__(self, program: Program, observation: Observation, parallel: bool) -> None:
        self.program = program
        self.parallel = parallel
        self._observation = observation
        self._helpers = program.functions
        self._functions: dict[str, ast.FunctionDef] = {}
        self._names: dict[str, str] = {}  # by a function's text, or by a helper's name
        self._numbers = itertools.count()
        self._place: ast.AST = program.functions[program.entry]
        self._variables: dict[str, list[Fact]] = {}
        self._definition = program.functions[program.entry]

    def run(self) -> None:
        """Replace the program's functions. Helpers that never ran are left out."""
        self.program.entry = self._helper(self.program.entry)
        self.program.functions = self._functions

    # For the modules that translate one kind of expression

    def fact(self, node: ast.AST) -> Fact:
        return self._observation.facts.get(node, _UNKNOWN)

    def refusal(self, node: ast.AST, cause: str) -> Unsupported:
        return self.program.refusal(node, cause)

    def _fresh(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}_"

    def calls_helper(self, node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) and part.id in self._helpers for part in ast.walk(node))

    def define(self, stem: str, parameters: list[str], lines: list[str], parallel: bool = False) -> str:
        """The name of a function with this body."""
        text = "\n    ".join([f"def f({', '.join(parameters)}):", *lines])
        return self._add(self._fresh(stem), relocate(ast.parse(text).body[0], self._place), parallel)

    def conform(self, text: str, fact: Fact) -> str:
        """`text`, which Numba types by its own rules, in the scalar type that NumPy gave it."""
        if fact.form != "scalar":
            return text
        return f"{type_name(fact.dtype)}({f'_rt.unbox({text})' if fact.boxed else text})"

    def text(self, node: ast.expr) -> str:
        fact = self.fact(node)
        if isinstance(fact.constant, type | np.dtype) and np.dtype(fact.constant).kind in "biufc":
            return type_name(np.dtype(fact.constant))
        if fact.form == "scalar" and fact.constant is not VARIES and self._is_static(node):
            return repr(np.asarray(fact.constant).item())
        if elementwise.is_elementwise(self, node):
            return elementwise.translate(self, node)
        match node:
            case ast.Name():
                return self._name(node)
            case ast.Call() if node in self._observation.facts:
                return self._call(node)
            case ast.BinOp(left, ast.MatMult(), right) if fact.numeric:
                return reductions.matmul(self, node, left, right)
            case ast.BinOp() | ast.Compare() | ast.UnaryOp() if fact.form in ("array", "mixed"):
                raise self.refusal(
                    node, "an operand is a list, or changes its dtype or its number of dimensions"
                )
            case ast.Subscript(array, index):
                if indexing.is_advanced(self, array, index):
                    return indexing.read(self, node)
                if isinstance(index, ast.Constant) and index.value is ... and fact.form == "array":
                    return self.text(array)
                text = f"({self.text(array)})[{self._index(index)}]"
                typed = self.fact(array).form == "array" or getattr(array, "attr", "") == "shape"
                return text if typed and not fact.boxed else self.conform(text, fact)
            case ast.Slice(lower, upper, step):
                return ":".join(
                    self.text(part) if part else "" for part in (lower, upper, step)
                ).removesuffix(":")
            case ast.Starred(value):
                return f"*({self.text(value)})"
            case ast.Tuple(items) if any(isinstance(item, ast.Starred) for item in items):
                parts = [
                    self.text(i.value) if isinstance(i, ast.Starred) else f"({self.text(i)},)" for i in items
                ]
                return f"({' + '.join(parts)})"
            case ast.IfExp(test, body, orelse) if node in self._observation.facts:
                if orelse not in self._observation.facts:
                    return f"_rt.confirm({self.text(test)}, {self.text(body)})"
                if body not in self._observation.facts:
                    return f"_rt.confirm(not {self.text(test)}, {self.text(orelse)})"
                return self.conform(f"({ast.unparse(self._rebuild(node))})", fact)
            case ast.BoolOp(op, values) if node in self._observation.facts:
                ran = [self.text(value) for value in values if value in self._observation.facts]
                if len(ran) < len(values):  # The last operand that ran always decided.
                    ran[-1] = f"_rt.decides({ran[-1]}, {isinstance(op, ast.Or)})"
                return f"({f' {type(op).__name__.lower()} '.join(ran)})"
            case ast.Attribute() if is_library_name(node):
                return ast.unparse(node)
            case ast.Constant() | ast.JoinedStr():
                return ast.unparse(node)
        return f"({ast.unparse(self._rebuild(node))})"

    # Expressions

    def _is_static(self, node: ast.AST) -> bool:
        """Whether the types alone decide the value of `node`."""
        match node:
            case ast.Call(function):
                return ast.unparse(function) in _STATIC_CALLS
            case ast.Attribute(_, "ndim") | ast.Constant():
                return True
            case ast.UnaryOp(ast.Not(), operand):
                return self._is_static(operand)
            case ast.BoolOp(_, values):
                return all(self._is_static(value) for value in values if value in self._observation.facts)
            case ast.Compare(left, _, others) if all(map(self._is_static, [left, *others])):
                return True
            case ast.Compare(left, _, others):
                facts = [self.fact(part) for part in (left, *others)]
                return any(fact.form == "other" and fact.constant is not VARIES for fact in facts) and (
                    all(fact.numeric or fact.constant is not VARIES or fact.form == "tuple" for fact in facts)
                )
        return False

    def _index(self, index: ast.expr) -> str:
        parts = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
        for part in parts:
            if self.fact(part).dtype.kind == "b":
                raise self.refusal(part, "a single boolean as an index adds a dimension")
        return ", ".join(map(self.text, parts))

    def _name(self, node: ast.Name) -> str:
        fact = self.fact(node)
        if node.id in self._helpers:
            return self._helper(node.id)
        # Numba gives a variable the widest type that is ever assigned to it.
        changes = any(other.dtype != fact.dtype for other in self._variables.get(node.id, []))
        return self.conform(node.id, fact) if changes or fact.boxed or fact.joined else node.id

    def _call(self, node: ast.Call) -> str:
        name, fact = ast.unparse(node.func), self.fact(node)
        if is_library_name(node.func) and name.startswith("np."):
            return calls.translate(self, node)
        match node:
            case ast.Call(ast.Name("reversed"), [ast.Call(ast.Name("range"), limits)]):
                texts = [f"np.int64({self.text(limit)})" for limit in limits]
                return f"_rt.backwards({', '.join((['0'] * (len(texts) == 1) + texts + ['1'])[:3])})"
            case ast.Call(ast.Name("reversed"), [sequence]):
                return f"({self.text(sequence)})[::-1]"
            case ast.Call(ast.Attribute(array, "copy"), [], []) if fact.form == "array":
                return f"({self.text(array)}).copy()"
            case ast.Call(ast.Attribute(array, "item"), [], []) if self.fact(array).form == "scalar":
                return self.conform(self.text(array), fact)
        arguments = []
        for argument in node.args:
            given, text = self.fact(argument), self.text(argument)
            if given.form == "scalar" and fact.form == "scalar" and name in ("min", "max"):
                text = elementwise.Term(text, given.dtype).to(fact.dtype)
            elif given.form == "scalar" and (name == "range" or name.startswith("math.")):
                text = elementwise.Term(text, given.dtype).to(np.asarray(given.dtype.type().item()).dtype)
            arguments.append(text)
        arguments += [
            f"{k.arg}={self.text(k.value)}" if k.arg else f"**{self.text(k.value)}" for k in node.keywords
        ]
        if isinstance(node.func, ast.Attribute) and not is_library_name(node.func):
            name = f"({self.text(node.func.value)}).{node.func.attr}"
            if node.func.attr == "type":
                name = self.text(node.func.value)
        else:
            name = self.text(node.func)
        text = f"{name}({', '.join(arguments)})"
        return text if name == "len" else self.conform(text, fact)

    def _rebuild(self, node: Any) -> Any:
        """A copy of `node` with its parts translated."""

        def part(child: Any) -> Any:
            if isinstance(child, ast.expr) and not isinstance(
                getattr(child, "ctx", None), ast.Store | ast.Del
            ):
                if not isinstance(child, ast.Starred):
                    return relocate(ast.parse(self.text(child), mode="eval").body, child)
            return self._rebuild(child) if isinstance(child, ast.AST) else child

        made = copy.copy(node)
        for name, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(made, name, self._block(value))
            else:
                setattr(
                    made, name, [part(item) for item in value] if isinstance(value, list) else part(value)
                )
        return made

    # Statements

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block = []
        for statement in statements:
            self._place = statement
            if statement in self._observation.executed or isinstance(statement, ast.Break | ast.Continue):
                block += self._statement(statement)
                if isinstance(block[-1], ast.Return):
                    break
            else:
                message = self.program.describe(
                    statement, "this never ran under NumPy, so it was not compiled"
                )
                return [*block, *_parse(f"raise RuntimeError({message!r})", statement)]
        return block

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.Assert():  # It held under NumPy.
                return _parse("pass", node)
            case ast.If(test, body, orelse) if (
                self._is_static(test) and self.fact(test).constant is not VARIES
            ):
                return self._block(body if self.fact(test).constant else orelse) or _parse("pass", node)
            case ast.Assign([ast.Name() | ast.Subscript() as target], value):
                return _parse(self._assignment(target, value), node)
        return [self._rebuild(node)]

    def _assignment(self, target: ast.expr, value: ast.expr) -> str:
        fact = self.fact(value)
        if isinstance(target, ast.Subscript):
            container = self.fact(target.value)
            if container.boxed or self.fact(target).boxed:
                raise self.refusal(target, "this writes to an array without dimensions")
            if container.form == "array" and self.fact(target).form == "array":
                return indexing.write(self, target, value)
            if (
                container.form != "array"
                and fact.form == "scalar"
                and getattr(target.value, "attr", "") != "flat"
            ):
                return f"_rt.put({', '.join(map(self.text, (value, target.value, target.slice)))})"
            left = f"({self.text(target.value)})[{self._index(target.slice)}]"
        else:
            left = ast.unparse(target)
        if isinstance(value, ast.BinOp) and is_in_place(value):
            old = self.fact(value.left)
            if old.boxed or (old.lifted and not self._is_total(left)):
                raise self.refusal(target, f"{left} is updated in place, but is not always an array")
            if old.form == "array" and not old.lifted:
                return indexing.overwrite(self, value.left, value)
            if old.form == "list":
                operator = ast.unparse(ast.BinOp(ast.Name("x"), value.op, ast.Name("x"))).strip("x ")
                return f"{left} {operator}= {self.text(value.right)}"
        text, uses = self.text(value), self._variables.get(left, [])
        if fact.form == "scalar" and (lifted := next((use for use in uses if use.lifted), None)):
            if sum(use.form == "scalar" for use in uses) > 1:
                raise self.refusal(target, f"{left} is used both as a number and as an array")
            text = f"np.full({tuple_of([1] * lifted.ndim)}, {text}, {type_name(lifted.dtype)})"
        elif fact.weak and fact.dtype.kind == "i" and any(use.dtype == np.uint64 for use in uses):
            text = f"np.uint64({text})"  # or else Numba would unify the two as float64
        return f"{left} = {text}"

    def _is_total(self, name: str) -> bool:
        """Whether no other name can refer to the variable's array, so that rebinding it is as good as a write."""
        return not any(
            isinstance(child, ast.Name) and child.id == name and isinstance(child.ctx, ast.Load)
            for statement in ast.walk(self._definition)
            if isinstance(statement, ast.For | ast.While)
            for parent in ast.walk(statement)
            if not elementwise.is_elementwise(self, parent)
            for child in ast.iter_child_nodes(parent)
        )

    # Functions

    def _helper(self, name: str) -> str:
        if name in self._names:
            return self._names[name]
        self._names[name] = name  # for a recursion
        outer = self._variables, self._place, self._definition
        self._definition = self._helpers[name]
        self._variables = defaultdict(list)
        for node in ast.walk(self._definition):
            match node:
                case ast.Name(variable, ast.Load()) if node in self._observation.facts:
                    self._variables[variable].append(self.fact(node))
                case ast.Assign([ast.Name(variable)], value) if value in self._observation.facts:
                    self._variables[variable].append(self.fact(value))
                case ast.Assign([ast.Tuple(targets)], value):
                    for target, item in zip(targets, self.fact(value).items, strict=False):
                        self._variables[ast.unparse(target)].append(item)
        self._names[name] = self._add(name, self._rebuild(self._definition))
        self._variables, self._place, self._definition = outer
        return self._names[name]

    def _add(self, name: str, definition: ast.FunctionDef, parallel: bool = False) -> str:
        """Add a function, unless there is one like it already: each costs a compilation."""
        definition.name = ""
        key = ast.unparse(definition)
        if key not in self._names:
            options = "error_model='numpy'" + ", parallel=True" * parallel
            if name != self.program.entry:
                options += ", no_cpython_wrapper=True, no_cfunc_wrapper=True"
            definition.name = self._names[key] = name
            definition.decorator_list = [ast.parse(f"njit({options})", mode="eval").body]
            self._functions[name] = definition
        return self._names[key]


def _parse(text: str, place: ast.AST) -> list[ast.stmt]:
    return relocate(ast.parse(text), place).body
