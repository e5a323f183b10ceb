"""Follows the reference statement by statement, on values that write the program instead of computing."""

import ast
import builtins
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from npbench.derive.dace import calls, control, merging, operators, syntax
from npbench.derive.dace.elementwise import apply, operate, select, truth
from npbench.derive.dace.values import (
    Array,
    List,
    constant,
    is_static,
    settle,
    store,
)
from npbench.derive.dace.writer import TooLarge, Writer
from npbench.derive.program import Program
from npbench.errors import Unsupported, one_line

_MAX_STATEMENTS = 20_000
_MAX_DEPTH = 16
_FAILURES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


@dataclass(frozen=True, eq=False)
class Closure:
    function: syntax.Function
    outer: "Frame"
    defaults: dict[str, Any]


@functools.cache
def _recipes() -> dict[str, ast.FunctionDef]:
    paths = Path(__file__).with_name("recipes").glob("*.py")
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in paths]
    return {node.name: node for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)}


_prepared = functools.lru_cache(maxsize=256)(syntax.prepare)


class Evaluation:
    """What the frames of one translation share."""

    def __init__(self, program: Program, w: Writer) -> None:
        self.program, self.w = program, w
        self.statements = self.depth = self.line = 0
        self.module, self.library = Frame(self, None), Frame(self, None, is_recipe=True)
        self.module.names = {name: self.adopt(value) for name, value in program.constants.items()}
        for frame, definitions in ((self.module, program.functions), (self.library, _recipes())):
            frame.names |= {"np": np, "math": math}
            for name, definition in definitions.items():
                frame.names[name] = frame.closure(definition)

    def adopt(self, value: Any) -> Any:
        """A value from outside the function. A list may not be changed, since that would keep state."""
        if isinstance(value, np.ndarray):
            return constant(self.w, value) if value.ndim else value[()]
        if isinstance(value, dict):
            return {key: self.adopt(item) for key, item in value.items()}
        if type(value) is list:
            return List([self.adopt(item) for item in value], None)
        return tuple(map(self.adopt, value)) if type(value) is tuple else value

    def recipe(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name not in _recipes():
            raise Unsupported(f"NumPy's {name.lstrip('_')} has no translation")
        return self.call(self.library.names[name], *args, **kwargs)

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(callee, Closure):
            return calls.call(self.w, self.recipe, callee, *args, **kwargs)
        if self.depth > _MAX_DEPTH:
            raise Unsupported(f"{callee.function.name} recurses too deeply to be written out")
        frame = Frame(self, callee.function, callee.outer, callee.outer.is_recipe)
        for name, value in _bind(callee, args, kwargs).items():
            # A recipe leaves its arguments alone, so their formulas stay good.
            frame.names[name] = value if frame.is_recipe else settle(self.w, value, name)
        self.depth += 1
        line, place = self.line, self.w.place
        try:
            frame.run(callee.function.body)
        finally:
            self.depth -= 1
        self.line, self.w.place = line, place
        return frame.result


def _bind(callee: Closure, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    given, kind = callee.function.arguments, inspect.Parameter
    groups = [
        (given.posonlyargs + given.args, kind.POSITIONAL_OR_KEYWORD),
        ([given.vararg] if given.vararg else [], kind.VAR_POSITIONAL),
        (given.kwonlyargs, kind.KEYWORD_ONLY),
    ]
    parameters = [
        kind(a.arg, how, default=callee.defaults.get(a.arg, kind.empty)) for g, how in groups for a in g
    ]
    try:
        bound = inspect.Signature(parameters).bind(*args, **kwargs)
    except TypeError as error:
        raise Unsupported(
            f"{callee.function.name} has no translation with these arguments ({error})"
        ) from None
    bound.apply_defaults()
    return bound.arguments


class Frame:
    """One call of a function; with no function, a module."""

    def __init__(
        self,
        shared: Evaluation,
        function: syntax.Function | None,
        outer: "Frame | None" = None,
        is_recipe: bool = False,
    ) -> None:
        self.shared, self.w, self.outer, self.is_recipe = shared, shared.w, outer, is_recipe
        self.function = function or syntax.Function("", ast.arguments([], [], None, [], [], None, []))
        self.names: dict[str, Any] = {}
        self.result: Any = None
        self.block = shared.w.lines

    def lookup(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        if name in self.function.locals or (self.outer is None and not hasattr(builtins, name)):
            raise Unsupported(f"{name} may have no value here")
        return self.outer.lookup(name) if self.outer else getattr(builtins, name)

    def closure(self, node: ast.FunctionDef | ast.Lambda) -> Closure:
        given = node.args
        pairs = [*zip((given.posonlyargs + given.args)[::-1], given.defaults[::-1], strict=False)]
        pairs += [(a, value) for a, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value]
        if getattr(node, "decorator_list", None):
            raise Unsupported("a decorator has no translation")
        return Closure(
            _prepared(node), self, {a.arg: settle(self.w, self.value(value)) for a, value in pairs}
        )

    # Statements

    def run(self, body: Sequence[ast.stmt]) -> None:
        shared = self.shared
        for node in body:
            shared.statements += 1
            if shared.statements > _MAX_STATEMENTS:
                raise TooLarge("the function is too long once its helpers and loops are written out")
            if self.is_recipe:
                self.statement(node)
                continue
            shared.line = node.lineno
            self.w.place = shared.program.describe(node, "").partition(": ")[0]
            try:
                self.statement(node)
            except Unsupported as error:
                if not hasattr(error, "line"):
                    error.line = node.lineno  # type: ignore[attr-defined]
                raise
            except _FAILURES as error:
                refusal = Unsupported(f"this has no translation ({one_line(error)})")
                refusal.line = node.lineno  # type: ignore[attr-defined]
                raise refusal from error

    def statement(self, node: ast.stmt) -> None:
        w = self.w
        match node:
            case ast.Assign(targets, source):
                value = self.value(source)
                plain = len(targets) == 1 and isinstance(targets[0], ast.Name | ast.Subscript)
                value = value if plain and not self.may_write(targets[0]) else settle(w, value)
                for target in targets:
                    self.bind(target, value)
            case ast.AugAssign(target, op, source):
                self.update(target, type(op), source)
            case ast.Return(source):
                self.result = None if source is None else self.value(source)
            case ast.Expr(ast.Call(ast.Name("print"))) | ast.Pass() | ast.Assert():
                pass
            case ast.Expr(source):
                self.value(source)
            case ast.FunctionDef(name):
                self.names[name] = self.closure(node)
            case ast.Raise(error):
                message = next(
                    (n.value for n in ast.walk(error or node) if isinstance(n, ast.Constant)), "it raises"
                )
                if w.lines is self.block:
                    raise Unsupported(str(message))
                w.trap("True", str(message))
            case ast.If(test, body, orelse):
                arms = [lambda: self.run(body), lambda: self.run(orelse)]
                control.branch(w, self.names, self.value(test), arms, self.function.carried[node])
            case ast.While(test):
                self.loop(node).run_while(lambda: self.value(test))
            case ast.For(_, source):
                self.loop(node).run_for(control.iterate(settle(w, self.value(source))))
            case _:
                raise Unsupported(f"`{type(node).__name__.lower()}` has no translation")

    def loop(self, node: ast.For | ast.While) -> control.Loop:
        def body(item: Any) -> None:
            if isinstance(node, ast.For):
                self.bind(node.target, item)
            self.run(node.body)

        function = self.function
        lists = [self.names.get(name) for name in control.appended(node.body)]
        return control.Loop(
            self.w,
            self.names,
            body,
            function.carried[node],
            frozenset(function.assigned[node]),
            function.exits.get(node),
            [entry for entry in lists if isinstance(entry, List)],
        )

    def bind(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = settle(self.w, value, name)
            case ast.Tuple(parts) | ast.List(parts):
                items = settle(self.w, tuple(control.unpack(settle(self.w, value))))
                stars = [n for n, part in enumerate(parts) if isinstance(part, ast.Starred)]
                for n in stars:
                    end = n + len(items) - len(parts) + 1
                    items = (*items[:n], List(list(items[n:end]), self.w.lines), *items[end:])
                for part, item in zip(parts, items, strict=True):
                    self.bind(part.value if isinstance(part, ast.Starred) else part, item)
            case ast.Subscript(owner, key):
                container, position = self.values([owner, key])
                operators.put(self.w, container, position, value)
            case _:
                raise Unsupported("this kind of assignment has no translation")

    def update(self, target: ast.expr, op: type, source: ast.expr) -> None:
        place = (
            settle(self.w, tuple(self.values([target.value, target.slice])))
            if isinstance(target, ast.Subscript)
            else ()
        )
        old = operators.get(self.w, *place) if place else self.value(target)
        old = settle(self.w, old) if self.may_write(source) else old
        new = operators.binary(self.w, op, old, self.value(source))
        if isinstance(old, List):
            raise Unsupported("an operator that changes a list has no translation")
        if isinstance(old, Array) and old.shape and old.buffer is not None:
            store(self.w, old, new)
            if not place or not self.may_write(source):
                return
            new = old
        if place:
            operators.put(self.w, place[0], place[1], new)
        else:
            self.bind(target, new)

    # Expressions

    def may_write(self, node: ast.expr) -> bool:
        """Whether evaluating `node` may change an array, and so the meaning of a formula made before it."""
        for inner in () if self.is_recipe else ast.walk(node):
            match inner:
                case ast.Call(ast.Name(name)) if hasattr(builtins, name) and self.lookup(name) is getattr(
                    builtins, name
                ):
                    pass
                case ast.Call(ast.Attribute(_, name), args, keywords):
                    inputs = getattr(getattr(np, name, None), "nin", len(args))
                    if len(args) > inputs or any(keyword.arg == "out" for keyword in keywords):
                        return True
                case ast.Call():
                    return True
        return False

    def values(self, nodes: Sequence[ast.expr]) -> list[Any]:
        found: list[Any] = []
        for number, node in enumerate(nodes):
            starred = isinstance(node, ast.Starred)
            items = (
                control.unpack(self.value(node.value))
                if isinstance(node, ast.Starred)
                else [self.value(node)]
            )
            risky = starred or any(self.may_write(later) for later in nodes[number + 1 :])
            found += settle(self.w, tuple(items)) if risky else items
        return found

    def value(self, node: ast.expr) -> Any:
        w = self.w
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.lookup(name)
            case ast.Tuple(parts):
                return tuple(self.values(parts))
            case ast.List(parts):
                return List(list(settle(w, tuple(self.values(parts)))), w.lines)
            case ast.Dict(keys, parts) if all(isinstance(key, ast.Constant) for key in keys):
                names = [self.value(key) for key in keys if key]
                return dict(zip(names, settle(w, tuple(self.values(parts))), strict=True))
            case ast.Slice(lower, upper, step):
                return slice(*(part and settle(w, self.value(part)) for part in (lower, upper, step)))
            case ast.Attribute(owner, name):
                return calls.attribute(w, self.value(owner), name)
            case ast.Subscript(owner, key):
                return operators.get(self.w, *self.values([owner, key]))
            case ast.Call(callee, args, keywords) if all(keyword.arg for keyword in keywords):
                function, *given = self.values([callee, *args, *(keyword.value for keyword in keywords)])
                count = len(given) - len(keywords)
                named = {
                    str(keyword.arg): value for keyword, value in zip(keywords, given[count:], strict=True)
                }
                return self.shared.call(function, *given[:count], **named)
            case ast.BinOp(left, op, right):
                return operators.binary(self.w, type(op), *self.values([left, right]))
            case ast.UnaryOp(ast.Not(), operand):
                known = truth(w, self.value(operand))
                return (
                    not known if isinstance(known, bool) else replace(apply(w, np.invert, known), weak=True)
                )
            case ast.UnaryOp(op, operand):
                return operate(w, type(op), self.value(operand))
            case ast.Compare(left, ops, comparators):
                return self.compare(self.value(left), ops, comparators)
            case ast.BoolOp(op, [first, *others]):
                head = settle(w, self.value(first))
                rest = others[0] if len(others) == 1 else ast.BoolOp(op, others)
                arms = [lambda: self.value(rest), lambda: head]
                return self.choose(head, arms if isinstance(op, ast.And) else arms[::-1], [rest])
            case ast.IfExp(test, first, second):
                arms = [lambda: self.value(first), lambda: self.value(second)]
                return self.choose(self.value(test), arms, [first, second])
            case ast.ListComp(element, [clause]) | ast.GeneratorExp(element, [clause]):
                return self.comprehension(element, clause)
            case ast.Lambda():
                return self.closure(node)
        raise Unsupported(f"`{ast.unparse(node)}` has no translation")

    def compare(self, left: Any, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Any:
        left = settle(self.w, left) if self.may_write(others[0]) else left
        op, right = type(ops[0]), self.value(others[0])
        result: Any
        if op in (ast.Is, ast.IsNot) and (left is None or right is None or is_static((left, right))):
            result = (left is right) == (op is ast.Is)
        elif op in (ast.In, ast.NotIn) and is_static((left, right)):
            result = (left in right) == (op is ast.In)
        elif op in (ast.Is, ast.IsNot, ast.In, ast.NotIn):
            raise Unsupported("`is` and `in` need values that are known before the program runs")
        else:
            result = operate(self.w, op, left, right)
        if len(ops) == 1:
            return result
        return self.choose(
            result, [lambda: self.compare(right, ops[1:], others[1:]), lambda: False], others[1:]
        )

    def choose(self, condition: Any, arms: Sequence[Callable[[], Any]], nodes: Sequence[ast.expr]) -> Any:
        """The value of one arm. Both are computed only where neither can read out of bounds or write."""
        w, condition = self.w, truth(self.w, condition)
        if isinstance(condition, bool):
            return arms[not condition]()
        risky = (
            ast.Subscript | ast.Call | ast.FloorDiv | ast.Mod | ast.Pow | ast.Mult | ast.LShift | ast.MatMult
        )
        if not any(isinstance(inner, risky) for node in nodes for inner in ast.walk(node)):
            values = [arm() for arm in arms]
            if all(map(merging.is_scalar, values)):
                dtype, weak = merging.common_scalar(w, values)
                return replace(select(w, condition, values[0], values[1], dtype), weak=weak)
        chosen: dict[str, Any] = {}
        binders = [functools.partial(lambda arm: chosen.update(value=settle(w, arm())), arm) for arm in arms]
        control.branch(w, chosen, condition, binders, ["value"])
        return chosen["value"]

    def comprehension(self, element: ast.expr, clause: ast.comprehension) -> List:
        items = control.iterate(settle(self.w, self.value(clause.iter)))
        frame, result = Frame(self.shared, None, self, self.is_recipe), List([], self.w.lines)

        def body(item: Any) -> None:
            frame.bind(clause.target, item)
            if all(truth(self.w, frame.value(test)) for test in clause.ifs):
                self.shared.call(calls.Method(result, "append"), frame.value(element))

        short = isinstance(items.length, int) and items.length <= 4
        control.Loop(self.w, frame.names, body, lists=[result]).run_for(
            replace(items, regular=items.regular and not short)
        )
        return result
