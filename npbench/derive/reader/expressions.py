"""Reading Python's expressions."""

import ast
import builtins
import enum
import functools
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.reader import (
    crowds,
    definitions,
    iterables,
    jumps,
    lists,
    objects,
    silent,
    simpler,
    subscripts,
    texts,
)
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_UFUNCS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder", ast.Pow: "power", ast.LShift: "left_shift", ast.RShift: "right_shift",
    ast.BitAnd: "bitwise_and", ast.BitOr: "bitwise_or", ast.BitXor: "bitwise_xor", ast.Invert: "invert",
    ast.USub: "negative", ast.UAdd: "positive", ast.Eq: "equal", ast.NotEq: "not_equal",
    ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal",
}  # fmt: skip
_KEPT_AS_WRITTEN = ("divide", "power", "left_shift")  # `1 / 3` and `2**31` say more than their values.
_LONGEST_KNOWN = 16  # A comprehension over a longer range becomes a loop.


def value(reader: "Reader", node: ast.expr) -> Any:
    match node:
        case ast.Constant(constant):
            return constant
        case ast.Name(name):
            return _look_up(reader, name)
        case ast.Attribute(owner, name):
            return subscripts.get_attribute(reader, value(reader, owner), name)
        case ast.Subscript(container, key):
            return reader.usable(subscripts.get_item(reader, *reader.values([container, key])))
        case ast.Slice(start, stop, step):
            return slice(*reader.values([part or ast.Constant(None) for part in (start, stop, step)]))
        case ast.List([]):
            return lists.new(reader, node)
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            found = reader.values(items)
            if isinstance(node, ast.Set):
                return reader.call(set, [found])
            return found if isinstance(node, ast.List) else tuple(found)
        case ast.Dict([], []) | ast.Call(ast.Name("dict"), [], []):
            return reader.new_dict(node, {})
        case ast.Dict(keys, items):
            pairs = zip(keys, reader.values(items), strict=True)
            parts = (item if key is None else {reader.plain(value(reader, key)): item} for key, item in pairs)
            return reader.new_dict(node, functools.reduce(operator.or_, parts, {}))
        case ast.BinOp(left, op, right):
            return binary(reader, op, *reader.values([left, right]))
        case ast.UnaryOp(ast.Not(), operand):
            return negated(condition(reader, operand))
        case ast.UnaryOp(op, operand):
            return operate(reader, _UFUNCS[type(op)], value(reader, operand))
        case ast.BoolOp(op, [first, *rest]):
            found = reader.scope.settled(value(reader, first), "test")
            other = functools.partial(value, reader, rest[0] if len(rest) == 1 else ast.BoolOp(op, rest))
            sides = (other, lambda: found) if isinstance(op, ast.And) else (lambda: found, other)
            return choose(reader, truth(reader, found), *sides)
        case ast.Compare(left, ops, others):
            return _chain(reader, value(reader, left), ops, others)
        case ast.IfExp(test, yes, no):
            return choose(
                reader, condition(reader, test), lambda: value(reader, yes), lambda: value(reader, no)
            )
        case ast.Call(ast.Name(simpler.GUARD), [guarded, *is_divisor]):
            return _guarded(reader, value(reader, guarded), bool(is_divisor))
        case ast.Call(ast.Name(simpler.RELEASED), [items]):
            found = value(reader, items)
            return reader.item(found, slice(None)) if lists.is_reusable(reader, found) else found
        case ast.Call(ast.Name(simpler.HAS), args):
            return reader.call(table.by_name("list.has"), reader.values(args))
        case ast.Call(ast.Name("zip") as function, [ast.Starred(rows)]) if value(reader, function) is zip:
            if iterables.is_known(found := reader.unwrapped(value(reader, rows))):
                return reader.call(zip, list(found))
            return reader.call(table.by_name("list.columns"), [found])
        case ast.Call(ast.Attribute(ast.Call(ast.Name("bin"), [number]), "count"), [ast.Constant("1")]):
            return reader.call(int, [reader.call(np.bitwise_count, [value(reader, number)])])
        case ast.Call(function, args, keywords):
            callee, *given = reader.values([function, *args, *(one.value for one in keywords)])
            split = len(given) - len(keywords)
            named = (
                {one.arg: item} if one.arg else item
                for one, item in zip(keywords, given[split:], strict=True)
                if one.arg or item is not silent.SILENCE
            )
            return reader.call(callee, given[:split], functools.reduce(operator.or_, named, {}))
        case ast.Lambda():
            return closure(reader, definitions.as_definition(node))
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
            return _comprehension(reader, item, loops)
        case ast.SetComp(item, loops):
            return reader.call(set, [_comprehension(reader, item, loops)])
        case ast.DictComp(key, item, loops):
            entries = _comprehension(reader, ast.Tuple([key, item], ast.Load()), loops)
            return reader.new_dict(node, reader.call(dict, [entries]))
        case ast.NamedExpr(target, given):
            found, frame = value(reader, given), reader.frame
            while frame.parent is not None and frame.parent.function is frame.function:
                frame = frame.parent  # from a comprehension, or one side of an `and`
            with reader.inside(frame):
                reader.assign(target, found)
            return _look_up(reader, target.id)
        case ast.JoinedStr():
            return texts.joined(reader, node)
    raise reader.refusal(f"`{ast.unparse(node)}` cannot be read; write it another way")


def _guarded(reader: "Reader", found: Any, is_divisor: bool) -> Any:
    """A value in a `try`, which the port insists is none that Python would have raised for."""
    if (
        isinstance(found, n.Expr)
        and (found.dtype.kind in "fc" or is_divisor)
        and not reader.is_constant(found)
    ):
        found = reader.scope.settled(found, "tried")
        fine = reader.call(np.not_equal, [found, 0]) if is_divisor else reader.call(np.isfinite, [found])
        what = "nothing in this `try` divides by zero" if is_divisor else "all in this `try` is finite"
        reader.insist(reader.call(np.all, [fine]), f"{what}, so that its `except` is not needed")
    return found


def _look_up(reader: "Reader", name: str) -> Any:
    frame: v.Frame | None = reader.frame
    function = reader.frame.function
    while frame is not None:
        if name in frame.fields:
            return reader.usable(frame.fields[name])
        frame = frame.parent
    if name in function.globals:
        return reader.lifted(function.globals[name], "" if function.is_recipe else name)
    if hasattr(builtins, name) and name not in function.locals:
        return getattr(builtins, name)
    advice = "give it a value before the loop or branch" if name in function.locals else "define it"
    raise reader.not_yet(f"{name} may have no value here; {advice}")


def closure(reader: "Reader", tree: ast.FunctionDef) -> v.Closure:
    outer, args = reader.frame.function, tree.args
    names = [one.arg for one in (*args.posonlyargs, *args.args)][::-1]
    given = [*zip(names, args.defaults[::-1], strict=False)]
    given += [
        (one.arg, default) for one, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if default
    ]
    defaults = {name: reader.scope.settled(value(reader, default), name) for name, default in given}
    return v.Closure(tree, outer.file, outer.globals, defaults, reader.frame, outer.is_recipe)


# Operators


def binary(reader: "Reader", op: ast.AST, left: Any, right: Any) -> Any:
    return operate(reader, name_of(op), left, right)


def name_of(op: ast.AST) -> str:
    return "matmul" if isinstance(op, ast.MatMult) else _UFUNCS[type(op)]


def operate(reader: "Reader", name: str, *given: Any) -> Any:
    """Python's operator for the ufunc with this name."""
    args = [reader.unwrapped(one) for one in given]
    if (found := _by_class(reader, name, args)) is not NotImplemented:
        return found
    if name == "matmul":
        return reader.call(np.matmul, args)
    apply = build.OPERATORS[name][1]
    if all(isinstance(one, v.NUMBERS) for one in args):
        if name not in _KEPT_AS_WRITTEN or reader.frame.function.is_recipe:
            return reader.evaluated(apply, *args)
    elif not any(isinstance(one, n.Expr) and (one.ndim or all(map(v.is_number, args))) for one in args):
        return _on_containers(reader, name, args)
    operands = reader.broadcast(*map(reader.operand, args))
    if all(one.type.weak and reader.is_constant(one) for one in operands):
        exact = reader.evaluated(apply, *map(reader.plain, operands))
        if isinstance(exact, int) and not -(2**63) <= exact < 2**63 or name in build.COMPARISONS:
            return exact
    sizes = [one.type.value for one in operands if one.type.value is not None]
    if name in build.COMPARISONS and len(sizes) == 2:
        excess = sizes[0] - sizes[1]
        excess = reader.scope.sizes.facts.canonical(excess) if reader.frame.function.is_recipe else excess
        if excess.is_constant:
            return apply(excess.constant, 0)
    found = reader.evaluated(build.python, name, *operands)
    if reader.frame.function.is_recipe and found.type.weak and found.type.value is not None:
        shorter = min(found, build.from_size(found.type.value), key=lambda one: len([*walk.everything(one)]))
        return reader.plain_if_constant(shorter)
    return found


def _by_class(reader: "Reader", name: str, args: list[Any]) -> Any:
    special = next((one for one in args if isinstance(one, v.OneOf | v.Special)), None)
    if isinstance(special, v.OneOf):
        return reader.for_each(
            special, lambda own: operate(reader, name, *(own if one is special else one for one in args))
        )
    if special is not None:
        return special.read_operator(reader, name, args)
    return objects.operate(reader, name, args)


def _on_containers(reader: "Reader", name: str, args: list[Any]) -> Any:
    if any(map(v.rows_of, args)) and name in ("add", "multiply"):
        return reader.call(table.by_name(f"list.{name}"), args)
    if name in ("equal", "not_equal") and all(
        isinstance(one, tuple | list) and not v.rows_of(one) for one in args
    ):
        same: Any = len(args[0]) == len(args[1])
        for pair in zip(*args, strict=False):
            same = choose(reader, same, functools.partial(operate, reader, "equal", *pair), lambda: False)
        return same if name == "equal" else negated(same)
    if name == "multiply" and any(isinstance(one, list) for one in args):
        items, count = args if isinstance(args[0], list) else args[::-1]
        is_short = reader.is_constant(count) and reader.plain(count) <= _LONGEST_KNOWN
        if items == [1] and (size := reader.operand(count).type.value) is not None:  # It may be a shape.
            is_short |= 0 < (reader.sizes.example(size) or 0) <= subscripts.MOST_AXES
        if len(items) == 1 and v.is_number(items[0]) and not is_short and not reader.frame.function.is_recipe:
            return lists.from_array(reader, reader.call(np.full, [count, items[0]]))
    if any(isinstance(one, v.Message) for one in args) or (name == "remainder" and isinstance(args[0], str)):
        if name in ("add", "remainder"):
            shown = "".join(map(texts.shown, args[: 1 + (name == "add")]))
            return texts.made(reader, f"({{}} {build.OPERATORS[name][0]} {{}})", args, shown)
        args = reader.plain(args)
    if odd := next((one for one in args if v.rows_of(one) or isinstance(one, v.Instance | v.Special)), None):
        raise reader.lacking(odd, "cannot take this operator here; use arrays")
    is_test = name in ("equal", "not_equal")
    if any(one is None for one in args) and not is_test:
        return reader.operand(None)
    plain = [reader.plain(one) if isinstance(one, n.Expr) and not is_test else one for one in args]
    return reader.evaluated(build.OPERATORS[name][1], *plain)


def _chain(reader: "Reader", left: Any, ops: list[ast.cmpop], others: list[ast.expr]) -> Any:
    left, right = reader.values(others[:1], first=[left])
    if len(ops) == 1:
        return _compare(reader, ops[0], left, right)
    right = reader.scope.settled(right, "middle")
    first = truth(reader, _compare(reader, ops[0], left, right))
    return choose(reader, first, lambda: _chain(reader, right, ops[1:], others[1:]), lambda: False)


def _compare(reader: "Reader", op: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(op, ast.IsNot | ast.NotIn):
        return negated(_compare(reader, ast.Is() if isinstance(op, ast.IsNot) else ast.In(), left, right))
    if isinstance(op, ast.Is) and isinstance(left, v.OneOf):
        return reader.for_each(left, lambda option: option is right)
    if isinstance(op, ast.Is) and isinstance(left, crowds.Member) and isinstance(right, crowds.Member):
        return objects.is_same(reader, left, right)
    if isinstance(op, ast.Is) and (own := objects.method(right, "_is")) and table.is_recipe(right.kind):
        return left is right if reader.frame.function.is_recipe else reader.call(own, [left])
    if isinstance(op, ast.Is):
        if right is None or not any(isinstance(one, n.Expr | v.Maybe) for one in (left, right)):
            return negated(left.present) if isinstance(left, v.Maybe) else left is right
        if isinstance(right, bool):
            return left.dtype == build.BOOL and left.type.weak and operate(reader, "equal", left, right)
        if right is ... or isinstance(right, type | enum.Enum):
            return False
        raise reader.refusal("`is` can only compare with None here")
    if not isinstance(op, ast.In):
        return binary(reader, op, left, right)
    if own := objects.method(right, "__contains__"):
        return reader.call(own, [left])
    right = reader.unwrapped(right)
    if isinstance(right, v.Range) and right.step.type.value == 1 and reader.operand(left).dtype.kind == "i":
        left = reader.scope.settled(left, "item")
        is_past_start = operate(reader, "greater_equal", left, right.start)
        return choose(reader, is_past_start, lambda: operate(reader, "less", left, right.stop), lambda: False)
    is_table = isinstance(right, dict) and not reader.may_be_table(right) and texts.is_open(left)
    if is_table or (isinstance(right, str) and isinstance(left, v.Instance)):
        right = list(right)
    if isinstance(right, str | dict):
        return reader.key(right, left) in right
    if not iterables.is_known(right):
        same = operate(reader, "equal", reader.array(right), reader.operand(left))
        return reader.call(
            np.any, [reader.call(np.all, [same, -1]) if v.rows_of(right) and same.ndim > 1 else same]
        )
    left = reader.scope.settled(left, "item")
    found: Any = False
    for item in right:
        found = choose(reader, found, lambda: True, functools.partial(operate, reader, "equal", left, item))
    return found


# Conditions


def condition(reader: "Reader", node: ast.expr) -> bool | n.Expr:
    if not isinstance(node, ast.BoolOp):
        return truth(reader, value(reader, node))
    first, *rest = node.values
    other = functools.partial(condition, reader, rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest))
    sides = (other, lambda: False) if isinstance(node.op, ast.And) else (lambda: True, other)
    return truth(reader, choose(reader, condition(reader, first), *sides))


def truth(reader: "Reader", found: Any) -> bool | n.Expr:
    if isinstance(found, v.Maybe):
        return truth(reader, choose(reader, found.present, lambda: truth(reader, found.value), lambda: False))
    if rows := v.rows_of(found):
        found = lists.length(rows)
    if own := objects.method(found, "__bool__") or objects.method(found, "__len__"):
        return truth(reader, reader.call(own, []))
    if isinstance(found, v.OneOf):
        return truth(reader, reader.for_each(found, bool))
    if isinstance(found, v.Special | v.Message):
        raise reader.refusal(f"{v.described(found)} cannot decide a test; use a number")
    if not isinstance(found, n.Expr):
        return bool(found)
    if found.ndim:
        found = reader.call(np.reshape, [found, ()])
    return bool(reader.plain(found)) if reader.is_constant(found) else build.truth(found)


def negated(test: Any) -> bool | n.Expr:
    return build.negation(test) if isinstance(test, n.Expr) else not test


def choose(reader: "Reader", test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    """`yes() if test else no()`."""
    if not isinstance(test, n.Expr):
        return yes() if test else no()
    scope = reader.scope
    with scope.holding(test):
        start = scope.checkpoint()
        sides = reader.first_possible(lambda: [yes(), no()], lambda: None)
    if sides and len(scope.block) == start.length and all(map(v.is_number, sides)):
        if sides[0] is True and sides[1] is False:
            return test
        if sides[0] is sides[1]:
            return sides[0]
        first, second = map(reader.operand, sides)
        kind = n.Type(build.promote(first.type, second.type), (), first.type.weak and second.type.weak)
        if kind.dtype == build.BOOL:
            return n.Choose(test, first, second, type=n.Type(build.BOOL, weak=True))
        return n.Choose(test, *(build.cast(one, kind.dtype, kind.weak) for one in (first, second)), type=kind)
    scope.roll_back(start)
    with reader.inside(v.Frame(reader.frame.function, reader.frame)) as frame:

        def keep(side: Callable[[], Any]) -> None:
            scope.bind(frame.fields, "<chosen>", side(), "chosen", temporary=True)

        reader.either(test, functools.partial(keep, yes), functools.partial(keep, no))
        return reader.usable(frame.fields["<chosen>"])


# Comprehensions


def _comprehension(reader: "Reader", item: ast.expr, loops: list[ast.comprehension]) -> Any:
    """As the loops that it stands for."""
    found = lists.new(reader, loops[0])
    first = value(reader, loops[0].iter)
    if isinstance(first, v.Range):
        count = lists.trips(reader.scope.sizes.facts, first).constant
        first = iterables.items(reader, first) if count is not None and count <= _LONGEST_KNOWN else first
        first = [reader.plain(one) for one in first] if isinstance(first, list) else first
    append = ast.Attribute(ast.Name("<items>", ast.Load()), "append", ast.Load())
    body: ast.stmt = ast.Expr(ast.Call(append, [item], []))
    for loop in reversed(loops):
        for test in reversed(loop.ifs):
            body = ast.If(test, [body], [])
        body = ast.For(
            loop.target, ast.Name("<source>", ast.Load()) if loop is loops[0] else loop.iter, [body], []
        )
    body = ast.fix_missing_locations(jumps.changed(body, lineno=loops[0].iter.lineno, col_offset=0))
    with reader.inside(v.Frame(reader.frame.function, reader.frame)) as frame:
        frame.fields |= {"<items>": found, "<source>": first}
        reader.run([body])
    return found
