"""Runs a program's syntax tree on traced values, so that JAX records what it computes."""

import ast
import builtins
import functools
import inspect
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.jax import analysis, python
from npbench.derive.jax.arithmetic import assign, truth
from npbench.derive.jax.containers import Dict, List, check_changeable, is_traced
from npbench.derive.jax.loops import Loop, Plan
from npbench.derive.jax.memory import TRACE, Array
from npbench.derive.jax.paths import Frame, Path, Unknown, join, signature
from npbench.derive.jax.values import Refusal, Value
from npbench.derive.program import Program
from npbench.errors import Unsupported, one_line

# Limits that keep compiling short: on the operations that XLA gets, and on those traced in all attempts.
_OPERATIONS = 1_500
_EFFORT = 8_000
_DEPTH = 24

_OPERATORS: dict[type, tuple[np.ufunc, Callable[..., Any]]] = {
    ast.Add: (np.add, operator.add),
    ast.Sub: (np.subtract, operator.sub),
    ast.Mult: (np.multiply, operator.mul),
    ast.MatMult: (np.matmul, operator.matmul),
    ast.Div: (np.true_divide, operator.truediv),
    ast.FloorDiv: (np.floor_divide, operator.floordiv),
    ast.Mod: (np.remainder, operator.mod),
    ast.Pow: (np.power, operator.pow),
    ast.LShift: (np.left_shift, operator.lshift),
    ast.RShift: (np.right_shift, operator.rshift),
    ast.BitAnd: (np.bitwise_and, operator.and_),
    ast.BitOr: (np.bitwise_or, operator.or_),
    ast.BitXor: (np.bitwise_xor, operator.xor),
    ast.USub: (np.negative, operator.neg),
    ast.UAdd: (np.positive, operator.pos),
    ast.Invert: (np.invert, operator.invert),
    ast.Eq: (np.equal, operator.eq),
    ast.NotEq: (np.not_equal, operator.ne),
    ast.Lt: (np.less, operator.lt),
    ast.LtE: (np.less_equal, operator.le),
    ast.Gt: (np.greater, operator.gt),
    ast.GtE: (np.greater_equal, operator.ge),
}


@dataclass(frozen=True, eq=False)
class Function:
    """One of the program's own functions."""

    parameters: inspect.Signature
    body: list[ast.stmt]
    outer: Frame | None
    live: dict[ast.For | ast.While, set[str]]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise Refusal("a function that is handed to a built-in or to NumPy cannot be traced")


class Interpreter:
    """Statements return whether their end is reached; expressions return their value."""

    def __init__(self, program: Program, constants: dict[str, Any]) -> None:
        self.program = program
        self.trace = TRACE.get()
        self.plans: dict[Any, Plan] = {}
        self.effort = 0
        self.depth = 0
        self.bodies: dict[ast.AST, tuple[list[ast.stmt], dict[ast.For | ast.While, set[str]]]] = {}
        self.globals = Frame({**vars(builtins), "np": np, "math": math, **constants}, None, {}, ())
        for name, definition in program.functions.items():
            self.globals.variables[name] = self.define(definition, self.globals)

    def define(
        self,
        node: ast.FunctionDef | ast.Lambda | ast.ListComp | ast.GeneratorExp,
        frame: Frame,
        summed: bool = False,
    ) -> Function:
        if node not in self.bodies:
            if isinstance(node, ast.Lambda):
                body: list[ast.stmt] = [ast.copy_location(ast.Return(node.body), node)]
            else:
                body = node.body if isinstance(node, ast.FunctionDef) else analysis.as_loops(node, summed)
            self.bodies[node] = body, analysis.live_variables(body)
        body, live = self.bodies[node]
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            return Function(self._parameters(node.args, frame), body, frame, live)
        return Function(inspect.Signature(), body, frame, live)

    def _parameters(self, args: ast.arguments, frame: Frame) -> inspect.Signature:
        kind, positional = inspect.Parameter, [*args.posonlyargs, *args.args]
        defaults = [None] * (len(positional) - len(args.defaults)) + [*args.defaults]
        listed = [
            *(
                (arg, kind.POSITIONAL_OR_KEYWORD, default)
                for arg, default in zip(positional, defaults, strict=True)
            ),
            (args.vararg, kind.VAR_POSITIONAL, None),
            *(
                (arg, kind.KEYWORD_ONLY, default)
                for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)
            ),
            (args.kwarg, kind.VAR_KEYWORD, None),
        ]
        return inspect.Signature(
            [
                kind(arg.arg, sort, default=self.evaluate(default, frame) if default else kind.empty)
                for arg, sort, default in listed
                if arg
            ]
        )

    def call(self, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
        if not isinstance(function, Function):
            return python.call(function, args, keywords)
        if self.depth > _DEPTH:
            raise Refusal("the recursion depends on the data or is too deep")
        bound = function.parameters.bind(*args, **keywords)
        bound.apply_defaults()
        types = signature(tuple(bound.arguments.values())), function.outer and function.outer.signature
        frame = Frame(dict(bound.arguments), function.outer, function.live, types)
        guard, line = self.trace.guard, self.trace.line
        self.depth += 1
        try:
            if self.block(function.body, frame):
                frame.returns.append(Path(self.trace.guard, {"": None}))
        finally:
            self.depth -= 1
        self.trace.guard, self.trace.line = guard, line
        return join(frame.returns).variables[""]

    def block(self, statements: list[ast.stmt], frame: Frame) -> bool:
        for node in statements:
            self.trace.line = node.lineno
            try:
                self._count(operations=0)
                if not self._execute(node, frame):
                    return False
            except Unsupported:
                raise
            except Exception as error:
                cause = str(error) if isinstance(error, Refusal) else one_line(error, 160)
                raise self.program.refusal(node, cause) from error
        return True

    def _execute(self, node: ast.stmt, frame: Frame) -> bool:
        match node:
            case ast.Assign(targets, value):
                thing = self.evaluate(value, frame)
                for target in targets:
                    self.bind(target, thing, frame)
            case ast.AugAssign():
                self._update(node, frame)
            case ast.Expr(value):
                self.evaluate(value, frame)
            case ast.If(test, body, orelse):
                condition = truth(self.test(test, frame))
                if isinstance(condition, bool):
                    return self.block(body if condition else orelse, frame)
                return frame.branch(
                    condition, lambda: self.block(body, frame), lambda: self.block(orelse, frame)
                )
            case ast.For():
                iterable = self.evaluate(node.iter, frame)
                steps = python.steps_of(iterable)
                Loop(self, frame, node, steps).run()
                if isinstance(iterable, list) and len(iterable) != steps.count:
                    raise Refusal("the list changes its length while it is looped over")
            case ast.While():
                Loop(self, frame, node, None).run()
            case ast.Return(value):
                thing = self.evaluate(value, frame) if value else None
                frame.returns.append(Path(self.trace.guard, {"": thing}))
                return False
            case ast.Break() | ast.Continue():
                (frame.breaks if isinstance(node, ast.Break) else frame.continues).append(frame.here())
                return False
            case ast.With(items, body) if all(self._only_warns(item, frame) for item in items):
                return self.block(body, frame)
            case ast.FunctionDef(name) if not node.decorator_list:
                frame.variables[name] = self.define(node, frame)
            case ast.Assert(test):
                if (holds := truth(self.test(test, frame))) is not True:
                    self.trace.forbid(True if holds is False else ~holds, "the assertion fails")
            case ast.Raise():
                self.trace.forbid(True, "the kernel raises an exception")
            case ast.Delete(targets) if all(isinstance(target, ast.Name) for target in targets):
                pass
            case ast.Pass():
                pass
            case _:
                raise Refusal(f"a `{type(node).__name__.lower()}` statement cannot be traced")
        return True

    def _only_warns(self, item: ast.withitem, frame: Frame) -> bool:
        return not item.optional_vars and isinstance(self.evaluate(item.context_expr, frame), np.errstate)

    def bind(self, target: ast.expr, thing: Any, frame: Frame) -> None:
        match target:
            case ast.Name(name):
                frame.variables[name] = thing
            case ast.Subscript(base, index):
                self._count()
                python.set_item(self.evaluate(base, frame), self.evaluate(index, frame), thing)
            case ast.Tuple(targets) | ast.List(targets):
                items = python.items_of(thing)
                for n, part in enumerate(targets):
                    if isinstance(part, ast.Starred):
                        end = n + len(items) - len(targets) + 1
                        items[n:end] = [List(items[n:end])]
                for part, item in zip(targets, items, strict=True):
                    self.bind(part.value if isinstance(part, ast.Starred) else part, item, frame)
            case ast.Attribute(_, "real" | "imag"):
                assign(self.evaluate(target, frame), thing)
            case _:
                raise Refusal("only names and subscripts can be assigned to")

    def _update(self, node: ast.AugAssign, frame: Frame) -> None:
        """`target op= value`, which writes to an array and replaces anything else."""
        self._count()
        target = node.target
        if isinstance(target, ast.Subscript):
            base, index = self.evaluate(target.value, frame), self.evaluate(target.slice, frame)
            old = python.get_item(base, index)
        else:
            old = self.evaluate(target, frame)
        operand = self.evaluate(node.value, frame)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            check_changeable(old)
            old.extend(python.items_of(operand))
            return
        new = python.compute(*_OPERATORS[type(node.op)], old, operand)
        if isinstance(target, ast.Subscript) and isinstance(base, Array):
            python.set_item(base, index, new)
        elif isinstance(old, Array):
            assign(old, new)
        elif isinstance(target, ast.Subscript):
            python.set_item(base, index, new)
        else:
            self.bind(target, new, frame)

    def _count(self, operations: int = 1) -> None:
        self.effort += 1
        self.trace.operations += operations
        if self.trace.operations > _OPERATIONS or self.effort > _EFFORT:
            raise Refusal("the kernel is too large to compile once its loops are unrolled")

    def evaluate(self, node: ast.expr, frame: Frame) -> Any:
        thing = self._evaluate(node, frame)
        if isinstance(thing, Unknown):
            raise Refusal(thing.cause)
        if getattr(thing, "superseded", False):
            raise Refusal("a list that a long loop appends to has a second name")
        if isinstance(node, ast.BinOp | ast.Call | ast.Subscript) and isinstance(thing, Array | Value):
            self._count()
        return thing

    def test(self, node: ast.expr, frame: Frame) -> bool | Value:
        """The truth of `node`. The operands of `and` and `or` may then differ in type."""
        if isinstance(node, ast.BoolOp):
            parts = [functools.partial(self.test, part, frame) for part in node.values]
            return _short_circuit(isinstance(node.op, ast.And), parts, frame)
        known = truth(self.evaluate(node, frame))
        return known if isinstance(known, bool) else Value(known, weak=True)

    def _evaluate(self, node: ast.expr, frame: Frame) -> Any:
        def value(part: ast.expr | None) -> Any:
            return self.evaluate(part, frame) if part else None

        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return _look_up(name, frame)
            case ast.Attribute(base, name):
                return python.attribute(value(base), name)
            case ast.Subscript(base, index):
                return python.get_item(value(base), value(index))
            case ast.Slice(lower, upper, step):
                return slice(value(lower), value(upper), value(step))
            case ast.BinOp(left, op, right):
                return python.compute(*_OPERATORS[type(op)], value(left), value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self.test(operand, frame))
            case ast.UnaryOp(op, operand):
                return python.compute(*_OPERATORS[type(op)], value(operand))
            case ast.BoolOp(op, parts):
                return _short_circuit(
                    isinstance(op, ast.And), [functools.partial(value, p) for p in parts], frame
                )
            case ast.Compare(left, ops, rights):
                return self._compare(value(left), ops, rights, frame)
            case ast.IfExp(test, body, orelse):
                return _choose(self.test(test, frame), lambda: value(body), lambda: value(orelse), frame)
            case ast.Call(ast.Name() as function, [ast.GeneratorExp() | ast.ListComp() as terms], []) if (
                value(function) is sum
            ):
                return self.call(self.define(terms, frame, summed=True), [], {})
            case ast.Call(function, args, keywords):
                callee, positional = value(function), self._spread(args, frame)
                named: dict[str, Any] = {}
                for keyword in keywords:
                    named |= {keyword.arg: value(keyword.value)} if keyword.arg else value(keyword.value)
                return self.call(callee, positional, named)
            case ast.Tuple(parts):
                return tuple(self._spread(parts, frame))
            case ast.List(parts):
                return List(self._spread(parts, frame))
            case ast.Dict(keys, values) if all(keys):
                return Dict(zip(map(value, keys), map(value, values), strict=True))
            case ast.Lambda():
                return self.define(node, frame)
            case ast.ListComp() | ast.GeneratorExp():
                return self.call(self.define(node, frame), [], {})
        raise Refusal(f"`{ast.unparse(node)}` cannot be traced")

    def _spread(self, nodes: list[ast.expr], frame: Frame) -> list[Any]:
        items = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            thing = self.evaluate(node.value if isinstance(node, ast.Starred) else node, frame)
            items += python.items_of(thing) if starred else [thing]
        return items

    def _compare(self, left: Any, ops: list[ast.cmpop], rights: list[ast.expr], frame: Frame) -> Any:
        right = self.evaluate(rights[0], frame)
        first = _comparison(ops[0], left, right, frame)
        if len(ops) == 1:
            return first
        return _short_circuit(
            True, [lambda: first, lambda: self._compare(right, ops[1:], rights[1:], frame)], frame
        )


def _look_up(name: str, frame: Frame | None) -> Any:
    while frame:
        if name in frame.variables:
            return frame.variables[name]
        frame = frame.outer
    raise Refusal(f"{name} may be read before it has a value; give it one before the loop")


def _negated(thing: Any) -> Any:
    known = truth(thing)
    return not known if isinstance(known, bool) else Value(~known, weak=True)


def _comparison(op: ast.cmpop, left: Any, right: Any, frame: Frame) -> Any:
    if isinstance(op, ast.Is | ast.IsNot):
        if left is not None and right is not None and is_traced((left, right)):
            raise Refusal("`is` is traced only against None")
        return (left is right) == isinstance(op, ast.Is)
    if isinstance(op, ast.In | ast.NotIn):
        if is_traced(left) or (is_traced(right) and not isinstance(right, dict)):
            tests = [
                functools.partial(_comparison, ast.Eq(), left, item, frame) for item in python.items_of(right)
            ]
            missing = _negated(_short_circuit(False, tests, frame)) if tests else True
        else:
            missing = left not in right
        return missing if isinstance(op, ast.NotIn) else _negated(missing)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple) and is_traced((left, right)):
        raise Refusal("lists and tuples of traced values cannot be compared")
    return python.compute(*_OPERATORS[type(op)], left, right)


def _short_circuit(conjunction: bool, parts: Sequence[Callable[[], Any]], frame: Frame) -> Any:
    first = parts[0]()
    if len(parts) == 1:
        return first
    sides = (lambda: _short_circuit(conjunction, parts[1:], frame), lambda: first)
    return _choose(first, *(sides if conjunction else sides[::-1]), frame)


def _choose(test: Any, then: Callable[[], Any], otherwise: Callable[[], Any], frame: Frame) -> Any:
    condition = truth(test)
    if isinstance(condition, bool):
        return then() if condition else otherwise()

    def keep(side: Callable[[], Any]) -> bool:
        thing = side()
        frame.variables[""] = thing
        return True

    frame.branch(condition, lambda: keep(then), lambda: keep(otherwise))
    return frame.variables.pop("")
