"""Keeping a helper as a function of its own, read once for each set of argument types."""

import ast
import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from npbench.derive.core import build, masks, sharing, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sizes import Atom, Extent, Size, Symbol
from npbench.derive.reader import control, definitions, jumps, layouts
from npbench.derive.reader import values as v
from npbench.derive.reader.scope import known

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_LONGEST_FORMULA = 160  # in nodes of Python's syntax
_NOT_IN_A_FORMULA = (ast.For, ast.While, ast.If, ast.comprehension, ast.MatMult, ast.Slice)
_REDUCTIONS = ("sum", "mean", "std", "var", "max", "min")


@dataclasses.dataclass
class Helper:
    closure: v.Closure
    key: Any
    function: n.Function
    #: What it returns, with `function.results` in place.
    result: Any


def is_formula(closure: v.Closure, bound: dict[str, Any]) -> bool:
    """Whether it is a few lines of arithmetic on arrays, whose loops are better merged with its caller's."""
    nodes = list(ast.walk(closure.tree))
    if len(nodes) > _LONGEST_FORMULA or any(isinstance(node, _NOT_IN_A_FORMULA) for node in nodes):
        return False
    if any(isinstance(node, ast.Attribute) and node.attr in _REDUCTIONS for node in nodes):
        return False
    return any(isinstance(one, n.Expr) and one.ndim for one in bound.values())


def call(reader: "Reader", closure: v.Closure, bound: dict[str, Any]) -> Any:
    args: list[n.Expr] = []

    def flattened(value: Any, name: str) -> Any:
        if isinstance(value, v.NUMBERS) and not isinstance(value, bool) and not closure.is_recipe:
            value = reader.operand(value)
        if isinstance(value, n.Expr):
            args.append(value)
            shape = tuple(Size.of(int(size == 1)) for size in value.shape)
            return _Passed(name[1:], n.Type(value.dtype, shape, value.type.weak))
        if any(isinstance(one, n.Expr | v.Holder) for one in v.reachable(value)):
            raise reader.refusal(f"{v.described(value)} cannot be passed to a compiled function")
        return value

    given = v.mapped(bound, flattened)
    key = [one if isinstance(one, _Passed) else _identity(one) for one in v.reachable(given)]
    for helper in reader.helpers.values():
        if helper.closure is closure and helper.key == key and _is_met(reader, helper.function, args, False):
            break
    else:
        helper = _read(reader, closure, given, key, args)
        _is_met(reader, helper.function, args, True)
    function, atoms = helper.function, _atoms(reader, helper.function, args)

    def outside(size: Size) -> Size | None:
        return size.substitute(atoms) if all(leaf in atoms for leaf in size.leaves()) else None

    node = n.Invoke(function.name, tuple(args), type=n.Type(build.BOOL))
    has_effects = bool(function.writes) or any(walk.find(function.body, n.Raise))
    return results(reader, node, helper.result, outside, has_effects)


@dataclasses.dataclass(frozen=True)
class _Passed:
    name: str
    kind: n.Type


def _identity(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple(value)
    if isinstance(value, tuple | list | v.Instance):
        return getattr(value, "kind", None) or (type(value), len(value))  # type: ignore[arg-type]
    return id(value) if isinstance(value, v.Special) else repr(value)


def _atoms(reader: "Reader", function: n.Function, args: list[n.Expr]) -> dict[Atom, Size]:
    """The caller's size for each of the function's own."""
    found: dict[Atom, Size] = {}
    for param, arg in zip(function.params, args, strict=True):
        found |= {Extent(param.name, axis): size for axis, size in enumerate(arg.shape)}
        if arg.type.value is not None:
            found[Symbol(param.name)] = arg.type.value
    return found


def _is_met(reader: "Reader", function: n.Function, args: list[n.Expr], by_checking: bool) -> bool:
    sizes, atoms = reader.scope.sizes, _atoms(reader, function, args)
    before = dict(vars(sizes))
    for condition in function.requires:
        size = condition.size.substitute(atoms)
        if all(leaf in atoms for leaf in condition.size.leaves()):
            if sizes.assume(Condition(size, condition.is_equality)):
                continue
            if by_checking and condition.is_equality:
                added = Size((factors, c) for factors, c in size.terms.items() if c > 0)
                reader.require_length(added, added - size)
                continue
        if by_checking:
            raise reader.refusal(f"{function.name} needs {condition}, which is not known here")
        vars(sizes).update(before)
        return False
    return True


def _read(reader: "Reader", closure: v.Closure, given: Any, key: Any, args: list[n.Expr]) -> Helper:
    caller, remaining = reader.scope, iter(args)
    with reader.new_function(closure) as scope:

        def parameter(value: Any, name: str) -> Any:
            if not isinstance(value, _Passed):
                return value
            param, arg = scope.parameter(value.name, value.kind), next(remaining)
            for own, size in zip(param.type.sizes(), arg.type.sizes() or [None], strict=False):
                if own.atom is not None:
                    scope.sizes.parameters[own.atom] = None if size is None else caller.sizes.example(size)  # type: ignore[index]
            return param

        fields = v.mapped(given, parameter)
        passed = [
            (one, one.copy()) for one in v.reachable(tuple(fields.values())) if isinstance(one, list | dict)
        ]
        result = body(reader, closure, fields)
        for container, content in passed:
            pairs = zip(*map(_items, (container, content)), strict=False)
            if len(container) != len(content) or any(a is not b for a, b in pairs):
                raise reader.refusal(
                    f"a compiled function cannot change {v.described(container)} that it is given"
                )
        outputs: list[n.Expr] = []

        def output(value: Any, name: str) -> Any:
            if isinstance(value, n.Expr):
                outputs.append(value)
            elif any(isinstance(one, n.Expr | v.Holder) for one in v.reachable(value)):
                raise reader.refusal(f"{v.described(value)} cannot be returned by a compiled function")
            return value

        if {id(one) for one, _ in passed} & set(map(id, v.reachable(result))):
            raise reader.refusal(
                "a compiled function cannot return a list, a dict or an object that it is given"
            )
        result = v.mapped(result, output)
        name = reader.global_name(
            f"_{closure.tree.name.strip('_')}" if closure.is_recipe else closure.tree.name
        )
        helper = Helper(closure, key, finished(reader, name, closure, outputs), result)
    reader.helpers[name] = helper
    return helper


def body(reader: "Reader", closure: v.Closure, fields: dict[str, Any]) -> Any:
    """Read the function that the scope is for."""
    scope = reader.scope
    reader.frame.fields |= fields
    for name, value in fields.items():
        if isinstance(value, n.Var):
            scope.new_home(reader.frame.fields, name, value.name)
    if not closure.is_recipe:
        scope.block[:0] = [n.Comment(text) for text in definitions.notes(closure.tree) if text]
    if closure.is_generator:
        return reader.call(list, [v.Generator(closure, fields)])
    try:
        reader.run(closure.body)
    except control.PathEnded:
        raise reader.refusal(f"{closure.tree.name} never returns") from None
    return reader.usable(reader.frame.fields[jumps.RESULT])


def _items(container: Any) -> Any:
    return container.values() if isinstance(container, dict) else container


def finished(reader: "Reader", name: str, closure: v.Closure, outputs: list[n.Expr]) -> n.Function:
    scope = reader.scope
    function = n.Function(
        name,
        tuple(scope.params),
        tuple(scope.block),
        tuple(outputs),
        f"NumPy's `{closure.tree.name.rstrip('_')}`."
        if closure.is_recipe and not closure.tree.name.startswith("_")
        else ast.get_docstring(closure.tree) or "",
        scope.sizes.needed(),
        temporaries=frozenset(scope.temporaries),
        place=scope.place if closure.is_recipe else n.Place(closure.file, closure.tree.lineno),
        end=scope.place,
    )
    shared = sharing.Sharing(function, reader.function_named)
    frozen = scope.frozen | {
        one: f"{one} is a constant, and is written to; pass it as an argument" for one in reader.constants
    }
    for statement in walk.find(function.body, n.Stmt):
        changed = shared.aliases(sharing.written(statement, reader.function_named), statement)
        for cause in (frozen[one] for one in sorted(changed) if one in frozen):
            raise statement.place.refusal(cause)
        if isinstance(statement, n.Call) and isinstance(statement.call, n.Invoke):
            _check_arguments(reader, shared, statement, statement.call)
    layouts.check_stand_ins(function, shared, scope.stand_ins, is_entry=len(reader.scopes) == 1)
    layouts.check_overwritten(function, reader.function_named, scope.overwritten)
    scope.dense = layouts.relied_on(function, shared, scope.dense)
    outer = {sharing.passed_as(param.name): param.name for param in function.params}
    outer |= {constant: constant for constant in reader.constants}

    def visible(names: set[str]) -> frozenset[str]:
        return frozenset(outer[one] for one in names if one in outer)

    returns = tuple(visible(shared.aliases(sharing.sources(one, reader.function_named))) for one in outputs)
    if len(function.results) > 1 and len(reader.scopes) > 1:
        each = [shared.aliases(sharing.sources(one, reader.function_named)) for one in outputs]
        if any(a & b and not visible(a & b) for place, a in enumerate(each) for b in each[:place]):
            raise reader.refusal("two results of a helper share memory")
    function = dataclasses.replace(
        function, writes=visible(shared.changed_by(function.body)), returns=returns
    )
    function = tidy.forward(tidy.prune(walk.rewrite(function, _without_idle_reshape)))
    return tidy.merge_copies(tidy.forward(tidy.prune(masks.unmask(function))))


def _without_idle_reshape(node: Any) -> n.Expr | None:
    is_idle = isinstance(node, n.Reshape) and node.ndim == node.array.ndim == 1
    return build.retyped(node.array, shape=node.shape) if is_idle else None


def _check_arguments(reader: "Reader", shared: sharing.Sharing, statement: n.Stmt, call: n.Invoke) -> None:
    helper = reader.helpers[call.name]
    for place, param in enumerate(helper.function.params):
        others = call.args[:place] + call.args[place + 1 :]
        if param.name in helper.function.writes and any(
            shared.overlap(call.args[place], one, statement) for one in others
        ):
            raise reader.inlining(helper.closure)


def results(
    reader: "Reader",
    node: n.Invoke | n.Library,
    result: Any,
    outside: Callable[[Size], Size | None],
    has_effects: bool,
) -> Any:
    """The value of a call. `result` shows its types, and `outside` gives a size in the caller's terms if it can."""
    scope, targets = reader.scope, []

    def kind_of(value: n.Expr, name: str) -> n.Type:
        shape = tuple(outside(size) or Size.of(Extent(name, axis)) for axis, size in enumerate(value.shape))
        return n.Type(value.dtype, shape, value.type.weak, value.type.value and outside(value.type.value))

    def target(value: Any, hint: str) -> Any:
        if not isinstance(value, n.Expr):
            return value
        hint = value.name if isinstance(value, n.Var) else "result"
        name = scope.declare(hint, value.type).name
        targets.append(known(name, kind_of(value, name)))
        return targets[-1]

    outputs = list(v.expressions(result))
    if len(outputs) == 1 and not has_effects and all(outside(size) is not None for size in outputs[0].shape):
        called = dataclasses.replace(node, type=kind_of(outputs[0], ""))
        return v.mapped(result, lambda value, hint: called if isinstance(value, n.Expr) else value)
    found = v.mapped(result, target)
    if targets or has_effects:
        scope.emit(n.Call(tuple(targets), node))
    return found
