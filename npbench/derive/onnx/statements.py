"""Running statements: assignments, branches, loops and calls of the user's own functions."""

import ast
import functools
import inspect
import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from npbench.derive.onnx import flow
from npbench.derive.onnx.expressions import Expressions, Function, negated
from npbench.derive.onnx.memory import Array, List
from npbench.derive.onnx.sequences import Items, items_of
from npbench.derive.onnx.tensor import Tensor, guard, tensor
from npbench.derive.program import Program
from npbench.errors import Unsupported

# `continue`, `break` and `return` set this name, and the statements after them run only while it is RUNNING.
_JUMP = "<jump>"
RUNNING, CONTINUED, BROKEN, RETURNED = range(4)
_RESULT = "<result>"
_ITEMS = "<items>"

_MOST_UNROLLED = 64
_MOST_STATEMENTS = 20_000
_DEEPEST_CALL = 24

Loop = ast.For | ast.While


class Interpreter(Expressions):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.statements = 0
        self.renewed: dict[Loop, set[str]] = defaultdict(set)
        self.calls: list[Function] = []
        #: Each `raise` and `assert` is a guard on this, and the graph computes it for that alone.
        self.checks = self.heap.new(tensor(True))
        self.locals.update(np=np, math=math)
        for name, value in program.constants.items():
            self.locals[name] = self.heap.adopt(value, name)
        for name, definition in program.functions.items():
            self.locals[name] = self.define(definition)

    # Functions

    @contextmanager
    def frame(self, outer: ChainMap[str, Any], names: dict[str, Any]) -> Iterator[None]:
        caller, self.names = self.names, outer.new_child({**names, _JUMP: RUNNING})
        try:
            yield
        finally:
            self.names = caller

    def invoke(self, function: Function, args: list[Any], keywords: dict[str, Any]) -> Any:
        if self.calls.count(function) > _DEEPEST_CALL or len(self.calls) > 2 * _DEEPEST_CALL:
            raise Unsupported("recursion that does not end before the graph runs is not translated")
        bound = _signature(function).bind(*args, **keywords)
        bound.apply_defaults()
        body = function.definition.body
        self.calls.append(function)
        try:
            with self.frame(function.outer, bound.arguments):
                self.block(body if _always_returns(body) else [*body, ast.Return(None)])
                return self.locals.get(_RESULT)
        finally:
            self.calls.pop()

    def comprehend(self, node: ast.ListComp | ast.GeneratorExp) -> List:
        body: Any = ast.Expr(ast.Call(ast.Attribute(ast.Name(_ITEMS), "append"), [node.elt], []))
        for clause in reversed(node.generators):
            for test in reversed(clause.ifs):
                body = ast.If(test, [body], [])
            body = ast.For(clause.target, clause.iter, [body], [])
        items = self.heap.new_list([])
        with self.frame(self.names, {_ITEMS: items}):
            self.execute(body)
        return items

    # Statements

    def block(self, statements: list[ast.stmt]) -> None:
        for k, statement in enumerate(statements):
            if self.running() is not True:
                return self.unless_jumped(functools.partial(self.block, statements[k:]))
            self.execute(statement)

    def unless_jumped(self, action: Callable[[], Any]) -> None:
        def run() -> None:
            self.locals[_JUMP] = RUNNING
            action()

        flow.branch(self.heap, self.locals, self.running(), run, lambda: None)

    def running(self) -> Any:
        return self.locals[_JUMP] < CONTINUED

    def execute(self, node: ast.stmt) -> None:
        with self.at(node):
            self.statements += 1
            if self.statements > _MOST_STATEMENTS:
                raise Unsupported("this would have to be unrolled into too large a graph")
            self._execute(node)

    def _execute(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass():
                pass
            case ast.Delete(targets) if all(isinstance(target, ast.Name) for target in targets):
                pass
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                result = self.evaluate(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AugAssign():
                self.update(node)
            case ast.FunctionDef(name):
                self.locals[name] = self.define(node)
            case ast.If(test, body, orelse):
                sides = (functools.partial(self.block, side) for side in (body, orelse))
                flow.branch(self.heap, self.locals, self.condition(test), *sides)
            case ast.For() | ast.While():
                self.loop(node)
            case ast.With([ast.withitem(ast.Call(manager), None)], body) if (
                self.evaluate(manager) is np.errstate
            ):
                self.block(body)
            case ast.Return(value):
                self.locals.update({_RESULT: value and self.evaluate(value), _JUMP: RETURNED})
            case ast.Break() | ast.Continue():
                self.locals[_JUMP] = BROKEN if isinstance(node, ast.Break) else CONTINUED
            case ast.Assert(test):
                self.check(negated(self.condition(test)))
            case ast.Raise():
                self.check(True)
            case _:
                raise Unsupported(f"a {type(node).__name__} statement is not translated")

    def check(self, failed: Any) -> None:
        if failed is not False:
            self.heap.store(
                self.checks.buffer, guard(self.heap.read(self.checks), failed, "the kernel raises here")
            )

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.locals[name] = value
            case ast.Subscript(holder, index):
                self.set_item(self.evaluate(holder), self.evaluate(index), value)
            case ast.Tuple(targets) | ast.List(targets):
                items = items_of(self.heap, value).spelt_out()
                for k, inner in enumerate(targets):
                    if isinstance(inner, ast.Starred):
                        end = len(items) - len(targets) + k + 1
                        items[k:end] = [self.heap.new_list(items[k:end])]
                for inner, item in zip(targets, items, strict=True):
                    self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item)
            case _:
                raise Unsupported("assigning to an attribute is not translated")

    def set_item(self, holder: Any, index: Any, value: Any) -> None:
        if isinstance(holder, Array):
            self.heap.put(holder, index, value)
        elif isinstance(holder, List) and holder.buffer.writable and not isinstance(index, slice):
            items = items_of(self.heap, holder).spelt_out()
            items[index] = value
            self.heap.contents[holder.buffer] = items
        else:
            raise Unsupported(f"assigning into this {type(holder).__name__.lower()} is not translated")

    def update(self, node: ast.AugAssign) -> None:
        if not isinstance(node.target, ast.Subscript):
            return self.assign(node.target, self.in_place(self.evaluate(node.target), node))
        holder, index = self.evaluate(node.target.value), self.evaluate(node.target.slice)
        old = self.subscript(holder, index)
        if isinstance(holder, Array):
            self.heap.put(holder, index, self.operate(node.op, old, self.evaluate(node.value)))
        elif (new := self.in_place(old, node)) is not old:
            self.set_item(holder, index, new)

    def in_place(self, old: Any, node: ast.AugAssign) -> Any:
        operand = self.evaluate(node.value)
        if isinstance(old, Array):
            self.heap.put(old, ..., self.operate(node.op, old, operand))
        elif isinstance(old, List):
            self.method(old, "extend" if isinstance(node.op, ast.Add) else "__imul__", [operand], {})
        else:
            return self.operate(node.op, old, operand)
        return old

    # Loops

    def loop(self, node: Loop) -> None:
        if isinstance(node, ast.For):
            iterable = self.evaluate(node.iter)
            before = self.heap.content(iterable) if isinstance(iterable, List) else None
            flow.first_that_works(
                self.heap, self.locals, self.ways_to_count(node, items_of(self.heap, iterable))
            )
            after = self.heap.content(iterable) if isinstance(iterable, List) else None
            if isinstance(before, list) and not (isinstance(after, list) and len(after) == len(before)):
                raise Unsupported("this loop changes the length of the list that it runs over")
        else:
            ways = (functools.partial(self.repeat, node, unrolled) for unrolled in (0, 1, _MOST_UNROLLED))
            flow.first_that_works(self.heap, self.locals, ways)
        jump = self.locals[_JUMP]
        self.locals[_JUMP] = _only(jump, RETURNED) if _has(node.body, ast.Return) else RUNNING
        if node.orelse:
            flow.branch(
                self.heap,
                self.locals,
                jump < BROKEN,
                lambda: self.unless_jumped(lambda: self.block(node.orelse)),
                lambda: None,
            )

    def ways_to_count(self, node: ast.For, items: Items) -> Iterator[Callable[[], None]]:
        """A plain `Loop` comes first. The others cure what that cannot carry."""
        way = functools.partial(functools.partial, self.count, node, items)
        fixed = isinstance(items.count, int)
        if items.rollable and not (fixed and items.count < 2):
            yield way(0, 1)
            if fixed:
                yield way(1, 1)  # The first iteration may give a name its lasting type.
                if _may_swap(node):
                    yield from (way(items.count % period, period) for period in (2, 3))  # Buffers take turns.
        if not items.rollable or (fixed and items.count <= _MOST_UNROLLED):
            yield way(len(items.spelt_out()), 1)

    def count(self, node: ast.For, items: Items, unrolled: int, period: int) -> None:
        """Run the first iterations one by one, and the rest in a `Loop` with `period` of them in its body."""

        def iteration(k: Any) -> None:
            self.assign(node.target, items.at(k))
            self.iteration(node)

        def step(k: Any) -> Any:
            self.locals[_JUMP] = RUNNING
            for phase in range(period):
                self.unless_jumped(functools.partial(iteration, unrolled + k * period + phase))
            return self.running()

        for k in range(unrolled):
            self.unless_jumped(functools.partial(iteration, k))
        trips = (items.count - unrolled) // period
        if isinstance(trips, Tensor) or trips > 0:
            self.unless_jumped(lambda: self.roll(node, step, trips, True))

    def repeat(self, node: ast.While, unrolled: int) -> None:
        """Run the first iterations one by one while the condition is known, and the rest in a `Loop`."""

        def step(_: Any) -> Any:
            self.locals[_JUMP] = RUNNING
            self.iteration(node)
            return self.choose(self.running(), lambda: self.condition(node.test), lambda: False)

        if (entered := self.condition(node.test)) is False:
            return
        for _ in range(unrolled):
            if entered is not True:
                break
            entered = step(None)
        if entered is not False:
            self.unless_jumped(lambda: self.roll(node, step, None, entered))

    def iteration(self, node: Loop) -> None:
        self.block(node.body)
        jump = self.locals[_JUMP]
        leaves = _has(node.body, ast.Return) or _has(node.body, ast.Break)
        self.locals[_JUMP] = _only(jump, BROKEN) if leaves else RUNNING

    def roll(self, node: Loop, step: Callable[[Any], Any], trips: Any, entered: Any) -> None:
        assigned = {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and _is_stored(name)}
        flow.roll(self.heap, self.locals, flow.Repetition(step, trips, entered, assigned, self.renewed[node]))


def _only(jump: Any, least: int) -> Any:
    """`jump` if it is at least `least`; a nearer one has arrived."""
    return jump * (jump >= least)


def _is_stored(name: ast.Name) -> bool:
    return isinstance(getattr(name, "ctx", None), ast.Store)


def _has(statements: list[ast.stmt], kind: type) -> bool:
    """Whether a `return` or `break` among these statements leaves the loop that they are the body of."""
    for node in statements:
        inner = [] if isinstance(node, Loop) and kind is ast.Break else getattr(node, "body", [])
        if isinstance(node, kind) or (
            not isinstance(node, ast.FunctionDef) and _has(inner + getattr(node, "orelse", []), kind)
        ):
            return True
    return False


def _may_swap(node: ast.For) -> bool:
    assignments = [inner for inner in ast.walk(node) if isinstance(inner, ast.Assign)]
    return any(isinstance(inner.value, ast.Name | ast.Tuple) for inner in assignments)


def _always_returns(statements: list[ast.stmt]) -> bool:
    match statements[-1:]:
        case [ast.If(_, body, orelse)]:
            return _always_returns(body) and _always_returns(orelse)
        case [ast.While(ast.Constant(True), body)]:
            return not _has(body, ast.Break)
        case [ast.With(_, body)]:
            return _always_returns(body)
    return bool(statements) and isinstance(statements[-1], ast.Return | ast.Raise)


def _signature(function: Function) -> inspect.Signature:
    arguments, Parameter = function.definition.args, inspect.Parameter
    groups = {
        Parameter.POSITIONAL_ONLY: arguments.posonlyargs,
        Parameter.POSITIONAL_OR_KEYWORD: arguments.args,
        Parameter.VAR_POSITIONAL: filter(None, [arguments.vararg]),
        Parameter.KEYWORD_ONLY: arguments.kwonlyargs,
        Parameter.VAR_KEYWORD: filter(None, [arguments.kwarg]),
    }
    return inspect.Signature(
        [
            Parameter(name.arg, kind, default=function.defaults.get(name.arg, Parameter.empty))
            for kind, names in groups.items()
            for name in names
        ]
    )
