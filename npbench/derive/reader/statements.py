"""Reading Python's statements."""

import ast
import builtins
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.reader import (
    control,
    definitions,
    expressions,
    generators,
    indexing,
    iterables,
    jumps,
    lists,
    objects,
    silent,
    subscripts,
    texts,
)
from npbench.derive.reader import values as v
from npbench.derive.reader.assuming import implied
from npbench.errors import Unsupported

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_LONGEST_IN_RECIPES = 8  # Their loops over axes are unrolled.
_ADVICE = {
    ast.Try: "compiled code cannot catch this exception; test for the case with `if`",
    ast.Global: "`global` keeps state between calls; pass the value in and return it",
    ast.ClassDef: "a class inside a function cannot be read; define it in the module",
    ast.Match: "this pattern cannot be read; use `if` and `elif`",
}


def run(reader: "Reader", block: list[ast.stmt]) -> None:
    scope, function = reader.scope, reader.frame.function
    for node in block:
        reader.spend()
        if not function.is_recipe:
            scope.place = n.Place(function.file, node.lineno)
            for text in definitions.notes(node):
                if text or scope.block:
                    scope.emit(n.Comment(text))
        _statement(reader, node)


def _statement(reader: "Reader", node: ast.stmt) -> None:
    frame = reader.frame
    match node:
        case ast.Assign([ast.Name(name)], ast.List(items)) if lists.is_reusable(
            reader, frame.fields.get(name), not items
        ):
            lists.start_again(reader, frame.fields[name], reader.values(items))
        case ast.Assign(targets, value):
            _assign_all(reader, targets, reader.value(value))
        case ast.AnnAssign(target, _, value) if value is not None:
            assign(reader, target, reader.value(value))
        case ast.AugAssign():
            _update(reader, node)
        case ast.Expr(value):
            reader.value(value)
        case ast.If(test, body, orelse):
            reader.either(reader.condition(test), lambda: run(reader, body), lambda: run(reader, orelse))
        case ast.For() | ast.While() if node.orelse:
            run(reader, jumps.without_else(node))
        case ast.For():
            _for(reader, node)
        case ast.While():
            _while(reader, node)
        case ast.Break() | ast.Continue():
            control.jump(reader, n.Break() if isinstance(node, ast.Break) else n.Continue())
        case ast.Raise(ast.expr() as error):
            _raise(reader, error)
        case ast.Assert(test, message):
            error = ast.Call(ast.Name("AssertionError", ast.Load()), [message] if message else [], [])
            reader.either(reader.condition(test), lambda: None, lambda: _raise(reader, error))
        case ast.FunctionDef(name=name, decorator_list=decorators):
            function = expressions.closure(reader, node)
            for decorator in reversed(decorators):
                function = reader.call(reader.value(decorator), [function])
            frame.fields[name] = function
        case ast.With(items, body):
            for item in items:
                if reader.value(item.context_expr) is not silent.SILENCE:
                    raise reader.refusal("this `with` cannot be read; move it outside the function")
                if item.optional_vars:
                    assign(reader, item.optional_vars, silent.SILENCE)
            run(reader, body)
        case ast.Import(names):
            for alias in names:
                module, top = importlib.import_module(alias.name), alias.name.partition(".")[0]
                frame.fields[alias.asname or top] = module if alias.asname else importlib.import_module(top)
        case ast.ImportFrom(module_name, names, level):
            module = __import__(
                module_name or "", frame.function.globals, None, [one.name for one in names], level
            )
            frame.fields |= {one.asname or one.name: reader.attribute(module, one.name) for one in names}
        case ast.Nonlocal(outer) if frame.parent is not None:
            frame.nonlocals |= set(outer)
        case ast.Global(outer) if definitions.stored(*frame.function.tree.body).isdisjoint(outer):
            pass
        case ast.Delete(targets) if all(isinstance(target, ast.Name) for target in targets):
            for name in definitions.stored(*targets):
                frame.fields.pop(name, None)
        case ast.Delete([ast.Subscript(container, key)]):
            whole, index = reader.values([container, key])
            if isinstance(index, slice) and index.step is None:
                subscripts.set_item(reader, whole, index, [])
            else:
                reader.call(reader.attribute(whole, "pop"), [index])
        case ast.Pass() | ast.AnnAssign():
            pass
        case _:
            raise reader.refusal(
                _ADVICE.get(type(node), "this statement cannot be read; write it another way")
            )


def _assign_all(reader: "Reader", targets: list[ast.expr], value: Any) -> None:
    if len(targets) > 1:
        value = reader.scope.settled(value, "value")
    for target in targets:
        assign(reader, target, value)


def assign(reader: "Reader", target: ast.expr, value: Any) -> None:
    scope = reader.scope
    match target:
        case ast.Name(name):
            frame = reader.frame
            while name in frame.nonlocals and frame.parent is not None:
                frame = frame.parent
            scope.bind(frame.fields, name, value, name, temporary=frame.function.is_recipe or name[0] == "<")
        case ast.Tuple(targets) | ast.List(targets):
            star = next((place for place, one in enumerate(targets) if isinstance(one, ast.Starred)), None)
            items = iterables.items(reader, reader.unwrapped(value), len(targets) if star is None else None)
            if star is not None:
                end = len(items) - (len(targets) - star - 1)
                items[star:end] = [items[star:end]]
            if not all(isinstance(one, ast.Name) for one in targets):  # A write could change a later item.
                items = [scope.settled(item, "value") for item in items]
            with scope.holding(items):
                for one in targets:
                    assign(reader, one.value if isinstance(one, ast.Starred) else one, items.pop(0))
        case ast.Subscript(container, key):
            value, whole, index = reader.values([container, key], first=[value])
            subscripts.set_item(reader, whole, index, value)
        case ast.Attribute(owner, name):
            value, holder = reader.values([owner], first=[value])
            if name == "shape" and isinstance(owner, ast.Name) and _has_one_name(reader, holder):
                assign(reader, owner, reader.call(np.reshape, [holder, value]))
            else:
                subscripts.set_attribute(reader, holder, name, value)


def _has_one_name(reader: "Reader", array: Any) -> bool:
    """Whether it is an array that the function made, and a new shape for which could show nowhere else."""
    if not isinstance(array, n.Var) or reader.constructs:
        return False
    scope, same = reader.scope, {array.name}
    pairs = [
        {one.name for one in walk.targets(statement)} | walk.reads(value)
        for statement in walk.find(scope.block, n.Stmt)
        if isinstance(
            value := getattr(statement, "value", getattr(statement, "call", None)), n.Var | n.Invoke
        )
        and walk.targets(statement)
    ]
    while more := set().union(*(pair for pair in pairs if pair & same)) - same:
        same |= more
    held = [one for one in v.expressions((*scope.frames, *scope.held)) if getattr(one, "name", "") in same]
    is_given = not same.isdisjoint([*reader.constants, *(one.name for one in scope.params)])
    return sum(isinstance(one, n.Var) for one in held) == 1 and not is_given


def _update(reader: "Reader", node: ast.AugAssign) -> None:
    """`a += b` writes to an array or a list, and assigns anything else."""
    target = node.target
    if isinstance(target, ast.Subscript):
        container, key = reader.values([target.value, target.slice])
        container = reader.scope.settled(container, "array") if isinstance(container, n.Expr) else container
        old = subscripts.get_item(reader, container, key)
    else:
        old = reader.value(target)
    old, other = map(reader.unwrapped, reader.values([node.value], first=[old]))
    if isinstance(old, list) and isinstance(node.op, ast.Add):
        reader.call(reader.attribute(old, "extend"), [other])
        return
    if isinstance(old, n.Var) and old.name in reader.without_axes:
        raise reader.refusal(
            "an array without axes cannot be updated in place; pass a number and return the new one"
        )
    new = objects.operate(reader, expressions.name_of(node.op), [old, other], in_place=True)
    new = expressions.binary(reader, node.op, old, other) if new is NotImplemented else new
    if isinstance(target, ast.Subscript) and isinstance(container, n.Expr | v.Flat):
        subscripts.set_item(reader, container, key, new)
    elif isinstance(old, n.Expr) and old.ndim:
        reader.store(old, new)
    elif isinstance(target, ast.Subscript):
        subscripts.set_item(reader, container, key, new)
    else:
        assign(reader, target, new)


def _raise(reader: "Reader", node: ast.expr) -> None:
    kind = reader.value(node.func if isinstance(node, ast.Call) else node)
    given = reader.values(node.args) if isinstance(node, ast.Call) else []
    message = " ".join(texts.shown(one) for one in given if isinstance(one, str | v.Message))
    if kind is Unsupported:
        raise reader.refusal(message)
    if not isinstance(kind, type):
        raise reader.refusal("only an exception that is made here can be raised")
    error = next(base.__name__ for base in kind.__mro__ if hasattr(builtins, base.__name__))
    reader.scope.emit(n.Raise(error, message))
    raise control.PathEnded


def _for(reader: "Reader", node: ast.For) -> None:
    source = iterables.source_of(reader, reader.value(node.iter))
    if isinstance(source, v.Generator):
        return _generated(reader, node, source)
    if iterables.is_long_table(source) and not reader.frame.function.is_recipe:
        return reader.first_possible(
            lambda: _counted(reader, node, lists.from_items(reader, source)),
            lambda: _unrolled(reader, node, source),
        )
    length = lists.trips(reader.scope.sizes.facts, source).constant if isinstance(source, v.Range) else None
    is_short = length is not None and length <= _LONGEST_IN_RECIPES and reader.frame.function.is_recipe
    if iterables.is_known(source) or is_short:
        _unrolled(reader, node, source)
    else:
        # A list of arrays may be indexed by the counter, say, which is only possible one iteration at a time.
        reader.first_possible(lambda: _counted(reader, node, source), lambda: _unrolled(reader, node, source))


def _generated(reader: "Reader", node: ast.For, source: v.Generator) -> None:
    stopped, frame = f"<stopped {id(node)}>", reader.frame
    body = jumps.without_breaks(node, stopped)

    def take(item: Any) -> Any:
        with reader.inside(frame):
            frame.fields[stopped] = False
            assign(reader, node.target, item)
            run(reader, body)
            return frame.fields.pop(stopped)

    generators.run(reader, source, take)


def _unrolled(reader: "Reader", node: ast.For, source: Any) -> None:
    items = (
        reader.scope.settled(source, "item")
        if isinstance(source, tuple | list) and not v.rows_of(source)
        else None
    )
    items = iterables.items(reader, source) if items is None else items
    stopped, fields = f"<stopped {id(node)}>", reader.frame.fields
    body, count = jumps.without_breaks(node, stopped), len(items)
    fields[stopped] = False

    def iteration(item: Any) -> None:
        if isinstance(node.target, ast.Name) and isinstance(item, v.NUMBERS):
            fields[node.target.id] = item
        else:
            assign(reader, node.target, item)
        run(reader, body)

    with reader.scope.holding(items):
        for position in range(count):
            reader.either(fields[stopped], lambda: None, lambda: iteration(items[position]))  # noqa: B023
            if len(items) != count:
                raise reader.refusal("a list changes its length while a loop goes through it; use `while`")
    del fields[stopped]


def _counted(reader: "Reader", node: ast.For, source: Any) -> None:
    scope = reader.scope
    item: Callable[[n.Expr], Any] | None = None
    if not isinstance(source, v.Range):
        sequence = iterables.counted(reader, source)
        source, item = (
            (v.Range(build.const(0), sequence.length, build.const(1)), sequence.parts),
            sequence.item,
        )
    bounds = source if isinstance(source, v.Range) else source[0]
    start, stop, step = map(indexing.value_of, (bounds.start, bounds.stop, bounds.step))
    low: Size | None = None
    high: Size | None = None
    if scope.sizes.assume_at_most(1, step):
        low, high = start, stop - 1 if step == 1 else start + step * ((stop - start - 1) // step)
    elif scope.sizes.assume_at_most(step, -1):
        low, high = stop + 1, start
    first = (
        node.target.elts[0]
        if item and sequence.counts and isinstance(node.target, ast.Tuple)
        else node.target
    )
    named = isinstance(first, ast.Name) and (item is None or first is not node.target)
    is_own = named and definitions.stored(first).isdisjoint(definitions.stored(*node.body))
    counter: list[n.Var] = []

    def read() -> None:
        fields, kind = reader.frame.fields, n.Type(build.INT, weak=True)
        if is_own and isinstance(first, ast.Name):
            name = scope.home(
                fields, f"<counter {first.id}>", None, kind, first.id, reader.frame.function.is_recipe
            )
        else:
            name = scope.declare(next((one for one in "ijk" if reader.is_free(one)), "index"), kind).name
        counter[:] = [build.integer(name, low, high)]
        with scope.holding(counter[0]):
            value = item(counter[0]) if item else counter[0]
            if is_own and isinstance(first, ast.Name):
                fields[first.id] = counter[0]
            assign(reader, node.target, value)
            run(reader, node.body)

    with scope.holding(source):
        control.loop(
            reader, node, read, lambda body: n.For(counter[0], bounds.start, bounds.stop, bounds.step, body)
        )


def _while(reader: "Reader", node: ast.While) -> None:
    scope = reader.scope
    test: list[n.Expr] = []

    def read() -> None:
        found = reader.condition(node.test)
        test[:] = [build.const(True) if scope.block else reader.operand(found)]
        if (
            scope.block or found is False
        ):  # The test takes statements of its own, or the body is never reached.
            reader.either(found, lambda: None, lambda: control.jump(reader, n.Break()))
        scope.sizes.learn(*implied(test[0], True))
        run(reader, node.body)

    control.loop(reader, node, read, lambda body: n.While(test[0], body))
