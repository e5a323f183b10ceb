"""Deciding which numbers are tensors. What comes from an array stays on the device, and the rest on the host."""

import dataclasses
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.arrays.nodes import Fetch, as_tensor, converted, fetched, on_device


def placed(program: n.Program, numpy_on_host: bool) -> n.Program:
    """Without `numpy_on_host`, only Python's own numbers stay on the host, and NumPy's scalars become tensors."""
    placement = _Placement(program, numpy_on_host)
    while True:
        before = len(placement.tensors)
        functions = tuple(map(placement.function, program.functions))
        if len(placement.tensors) == before:
            return dataclasses.replace(program, functions=functions)


class _Placement:
    def __init__(self, program: n.Program, numpy_on_host: bool) -> None:
        self.program = program
        self.numpy_on_host = numpy_on_host
        #: By function, the variables and the positions of results that are tensors at some time, and so always.
        self.tensors: set[tuple[str, str | int]] = set()

    def function(self, function: n.Function) -> n.Function:
        self.scope = function.name
        params = tuple(self.variable(param, self.scope) for param in function.params)
        body = walk.map_parts(function.body, self.statement)
        if function is self.program.entry:  # It is given numbers.
            pairs = zip(function.params, params, strict=True)
            lifts = [
                n.Assign(new, converted(old, old.dtype))
                for old, new in pairs
                if on_device(new) != on_device(old)
            ]
            params, body = function.params, (*lifts, *body)
        results = tuple(map(self.value, function.results))
        self.tensors |= {(self.scope, position) for position, one in enumerate(results) if on_device(one)}
        return dataclasses.replace(function, params=params, body=body, results=results)

    def variable(self, var: n.Var, scope: str) -> n.Var:
        if not (var.type.weak or self.numpy_on_host or var.name in self.program.constants):
            self.tensors.add((scope, var.name))
        return as_tensor(var) if (scope, var.name) in self.tensors else var

    def bound(self, var: n.Var, scope: str, value: n.Expr) -> tuple[n.Var, n.Expr]:
        if on_device(value) and not var.type.weak:
            self.tensors.add((scope, var.name))
        var = self.variable(var, scope)
        return var, converted(value, var.dtype) if on_device(var) else fetched(value)

    def statement(self, node: Any) -> Any:
        match node:
            case n.Assign(target, value):
                target, value = self.bound(target, self.scope, self.value(value))
                return dataclasses.replace(node, target=target, value=value)
            case n.Store():
                return walk.map_parts(node, self.value)
            case n.Call(targets, call):
                return self.call(node, targets, call)
            case n.If(test) | n.While(test):
                blocks = {
                    name: walk.map_parts(getattr(node, name), self.statement)
                    for name in ("body", "orelse")
                    if hasattr(node, name)
                }
                return dataclasses.replace(node, test=self.test(test), **blocks)
        return walk.map_parts(node, self.statement) if isinstance(node, n.Stmt) else self.number(node)

    def call(self, node: n.Call, targets: tuple[n.Var, ...], call: n.Invoke | n.Library) -> list[n.Stmt]:
        received, after = [], []
        for position, target in enumerate(targets):
            is_tensor = isinstance(call, n.Library) or (call.name, position) in self.tensors
            given = as_tensor(target) if is_tensor else target
            var, value = self.bound(target, self.scope, given)
            received.append(given)
            after += [n.Assign(var, value, place=node.place)] * (value is not given)
        return [n.Call(tuple(received), self.called(call), place=node.place), *after]

    def called(self, call: n.Invoke | n.Library) -> n.Invoke | n.Library:
        if isinstance(call, n.Library):
            return as_tensor(
                walk.map_parts(call, lambda arg: self.value(arg) if arg.ndim else self.number(arg))
            )
        pairs = zip(self.program.function(call.name).params, call.args, strict=True)
        args = tuple(self.bound(param, call.name, self.value(arg))[1] for param, arg in pairs)
        call = dataclasses.replace(call, args=args)
        return as_tensor(call) if (call.name, 0) in self.tensors else call

    def number(self, expr: n.Expr) -> n.Expr:
        """A length or an index."""
        return fetched(self.value(expr))

    def test(self, expr: n.Expr) -> n.Expr:
        """Python takes the truth of a tensor as it does that of a number."""
        if isinstance(expr, n.Choose) or (
            isinstance(expr, n.Map) and expr.op == "logical_not" and expr.type.weak
        ):
            return walk.map_parts(expr, self.test)
        value = self.value(expr)
        return value.value if isinstance(value, Fetch) and value.dtype == value.value.dtype else value

    def value(self, expr: n.Expr) -> n.Expr:
        new = self.computed(expr)
        return fetched(new) if expr.type.weak else new

    def computed(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Const(value) if not (expr.type.weak or self.numpy_on_host):
                return build.const(value)  # Under its name it would be NumPy's.
            case n.Const() | n.Dim():
                return expr
            case n.Var():
                return self.variable(expr, self.scope)
            case n.Map():
                return self.mapped(expr)
            case n.Choose(test, yes, no):
                sides = [self.value(yes), self.value(no)]
                if expr.dtype == build.BOOL:  # `a and b` may give `a` itself.
                    return n.Choose(self.number(test), *map(fetched, sides), type=expr.type)
                if expr.type.weak or not any(map(on_device, sides)):
                    return n.Choose(self.test(test), *map(fetched, sides), type=expr.type)
                return as_tensor(
                    n.Choose(self.test(test), *(converted(one, expr.dtype) for one in sides), type=expr.type)
                )
            case n.Invoke() | n.Library():
                return self.called(expr)
            case n.Copy(array) if not array.ndim:
                array = self.value(array)
                return n.Copy(array, type=array.type) if on_device(array) else array
            case n.Allocate(lengths, fill):
                lengths, fill = tuple(map(self.number, lengths)), fill and self.value(fill)
                if fill and on_device(fill):
                    return n.Copy(n.Broadcast(fill, lengths, type=expr.type), type=expr.type)
                return n.Allocate(lengths, fill, type=expr.type)
        whole = getattr(expr, "array", None)

        def part(one: n.Expr) -> n.Expr:
            return converted(self.value(one), one.dtype) if one is whole or one.ndim else self.number(one)

        return as_tensor(walk.map_parts(expr, part))

    def mapped(self, expr: n.Map) -> n.Expr:
        args = [*map(self.value, expr.args)]
        if expr.type.weak:
            if expr.op == "astype" and on_device(args[0]):
                return Fetch(args[0], type=expr.type)
            return dataclasses.replace(expr, args=tuple(map(fetched, args)))
        if not (self.numpy_on_host or any(map(on_device, args))):
            if expr.op == "astype":
                return converted(args[0], expr.dtype)
            args[0] = converted(args[0], expr.dtypes[0])
        new = dataclasses.replace(expr, args=tuple(args))
        return as_tensor(new) if any(map(on_device, args)) else new
