"""The integers that are known before the program starts. They become DaCe's symbols, and Python computes them.

DaCe leaves arithmetic on symbols to SymPy and C++, which do not divide as Python does. So it gets only polynomials,
and anything else, such as `N // 2`, is a symbol of its own.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from npbench.derive.core import build, sizes, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition, Facts
from npbench.derive.core.sizes import Apply, Atom, Extent, Size, Symbol
from npbench.derive.printers.dace.nodes import Point, Room, Variables, used

POLYNOMIAL = ("add", "subtract", "multiply", "negative")
_AXES = {1: ("size",), 2: ("rows", "cols")}


def formula(expr: n.Expr, leaf: Callable[[n.Expr], Size | None]) -> Size | None:
    """An integer as a formula. `leaf` says what is known of all that is not arithmetic."""
    if isinstance(expr, n.Const) and expr.dtype.kind == "i":
        return Size.of(int(expr.value))
    if not isinstance(expr, n.Map) or expr.dtype != build.INT:
        return leaf(expr)
    op = expr.op.removesuffix("imum")
    if op not in (*POLYNOMIAL, *sizes.OPERATIONS, "astype") or expr.args[0].dtype.kind != "i":
        return leaf(expr)
    parts = [part for arg in expr.args if (part := formula(arg, leaf)) is not None]
    if len(parts) < len(expr.args):
        return None
    if op in sizes.OPERATIONS:
        return sizes.apply(op, *parts)
    return parts[0] if op == "astype" else build.OPERATORS[op][1](*parts)


def length_name(array: str, axis: int, rank: int) -> str:
    return f"{array.rstrip('_')}_{_AXES[rank][axis] if rank in _AXES else f'dim{axis}'}"


class Symbols:
    def __init__(self, function: n.Function, constants: dict[str, Any], variables: Variables) -> None:
        self.facts, self.variables = Facts(*function.requires), variables
        self.shapes = {param.name: param.shape for param in function.params}
        self.shapes |= {
            name: tuple(map(Size.of, getattr(one, "shape", ()))) for name, one in constants.items()
        }
        integers = [param for param in function.params if param.dtype.kind == "i" and not param.ndim]
        own = {param.name: param.type.value or Size.of(Symbol(param.name)) for param in integers}
        #: What each integer variable holds, if that is always the same.
        self.values = {name: self.facts.canonical(size) for name, size in own.items()}
        #: How Python computes each symbol from the function's arguments, in order.
        self.definitions: dict[str, n.Expr] = {name: build.integer(name) for name in own}
        #: What Python must check first, and the sentence that says so.
        self.conditions: dict[Condition, str] = {}
        self._names = {size: name for name, size in self.values.items() if not size.is_constant}
        self._wishes: dict[Size, str] = {}

    def settle(self, function: n.Function) -> n.Function:
        """The function with symbols for these integers. The lengths of its own arrays must be in variables."""
        self._find(function)
        for statement in walk.find(function.body, n.Assign):
            name = statement.target.name
            if name in self.values and name not in function.temporaries and not name.startswith("_"):
                self._wishes.setdefault(self.values[name], self.variables.wish(name))

        def visit(node: Any) -> Any:
            if isinstance(node, n.Assign) and node.target.name in self.values:
                return []
            if isinstance(node, n.Check) and (condition := self._condition(node)):
                if self.facts.holds(condition) or any(node is one for one in function.body):
                    self.require(condition)
                    return []
            is_sum = isinstance(node, n.Map) and node.op in (*POLYNOMIAL, "astype")
            if isinstance(node, n.Expr) and not is_sum and not isinstance(node, n.Const):
                if (size := self.size(node)) is not None:
                    return build.cast(
                        build.retyped(self.expression(size), weak=node.type.weak), node.dtype, node.type.weak
                    )
            return walk.map_parts(node, visit)

        settled = dataclasses.replace(walk.map_parts(function, visit), params=function.params)
        return tidy.prune(settled, in_sizes=False)

    def room(self, array: str) -> Size:
        """A symbol for a length that has no known bound."""
        name = self.variables.var(f"{self.variables.wish(array).rstrip('_')}_room").name
        self.values[name] = size = Size.of(Symbol(name))
        self._names[size], self.definitions[name] = name, Room(name, type=n.Type(build.INT))
        return size

    def size(self, expr: n.Expr) -> Size | None:
        found = formula(expr, self._leaf)
        return None if found is None else self._simplified(found)

    def expression(self, size: Size) -> n.Expr:
        """A polynomial in symbols. Equal sizes give the same one, since DaCe compares shapes by their text."""
        if size.atom or size in self._names or (size in self._wishes and not size.is_constant):
            return build.integer(self._symbol(size))
        names: dict[Atom, Size] = {
            atom: Size.of(Symbol(self._symbol(Size.of(atom)))) for atom in size.atoms()
        }
        return build.from_size(size.substitute(names))

    def require(self, condition: Condition, reason: str = "") -> None:
        if not self.facts.holds(condition):
            self.conditions[condition] = reason or str(condition)
            # An equality would change which formula is the canonical one.
            self.facts = self.facts if condition.is_equality else self.facts.plus(condition)

    def _symbol(self, size: Size) -> str:
        if size not in self._names:
            atom, wish = size.atom, "size"
            if isinstance(atom, Extent):
                wish = length_name(atom.name, atom.axis, len(self.shapes[atom.name]))
            name = self._names[size] = self.variables.var(self._wishes.get(size, wish)).name
            self.values[name], self.definitions[name] = size, walk.rewrite(build.from_size(size), _total)
        return self._names[size]

    def _leaf(self, expr: n.Expr) -> Size | None:
        if isinstance(expr, n.Dim):
            return self.facts.canonical(self.shapes[expr.name][expr.axis])
        return self.values.get(expr.name) if isinstance(expr, n.Var) else None

    def _simplified(self, size: Size) -> Size:
        inner: dict[Atom, Size] = {
            atom: self.facts.apply(atom.op, self._simplified(atom.left), self._simplified(atom.right))
            for atom in size.atoms()
            if isinstance(atom, Apply)
        }
        return self.facts.canonical(size.substitute(inner))

    def _condition(self, check: n.Check) -> Condition | None:
        left, right = self.size(check.left), self.size(check.right)
        return None if left is None or right is None else Condition(left - right, is_equality=True)

    def _find(self, function: n.Function) -> None:
        """Takes each variable to keep its first value, and starts again without any that turns out not to."""
        assignments = [one for one in walk.find(function.body, n.Assign) if one.target.dtype == build.INT]
        assignments = [one for one in assignments if not one.target.ndim]
        counts = Counter(one.target.name for one in assignments)
        certain = {id(one) for one in function.body}
        numbers = {param.name for param in function.params if not param.ndim}
        given, varying = self.values, set[str]()
        while True:
            self.values, count, others = dict(given), len(varying), {}
            for one in (one for one in assignments if one.target.name not in varying):
                name, size = one.target.name, self.size(one.value)
                if size is None and id(one) in certain and counts[name] == 1:
                    if walk.reads(one.value) <= numbers | self.values.keys():
                        others[name], size = self._in_python(one.value), Size.of(Symbol(name))
                if size is None or self.values.setdefault(name, size) != size:
                    varying.add(name)
            if count == len(varying):
                break
        self.definitions |= others
        self._names |= {Size.of(Symbol(name)): name for name in others}

    def _in_python(self, expr: n.Expr) -> n.Expr:
        known = used(expr) & self.values.keys() - self.definitions.keys()
        return walk.substitute(expr, {name: build.from_size(self.values[name]) for name in known})


def _total(node: Any) -> n.Expr | None:
    """A symbol is computed ahead of its statement, which may never run, so a division by zero must not raise."""
    if (
        isinstance(node, n.Map)
        and node.op in ("floor_divide", "remainder")
        and not isinstance(node.args[1], n.Const)
    ):
        return n.Choose(node.args[1], node, build.const(0), type=node.type)
    return None


def with_length_variables(function: n.Function, variables: Variables) -> n.Function:
    """With each length of the function's own arrays in a variable, which `Allocate` and `Point` are given."""
    lengths: dict[tuple[str, int], n.Var] = {}
    for array in (one.target for one in walk.find(function.body, n.Assign)):
        for axis in range(array.ndim):
            if (array.name, axis) not in lengths:
                wish = variables.wish(array.name)
                lengths[array.name, axis] = variables.var(length_name(wish, axis, array.ndim))

    def rule(node: Any) -> Any:
        if isinstance(node, n.Dim):
            return lengths.get((node.name, node.axis))
        if not isinstance(node, n.Assign) or not node.target.ndim:
            return None
        own = [lengths[node.target.name, axis] for axis in range(node.target.ndim)]
        if isinstance(node.value, n.Allocate):
            values = list(node.value.lengths)
            node = dataclasses.replace(node, value=dataclasses.replace(node.value, lengths=tuple(own)))
        else:
            dims = [n.Dim(node.value.name, axis, type=own[0].type) for axis in range(len(own))]  # type: ignore[attr-defined]
            values = [rule(dim) or dim for dim in dims]
            node = Point(node.target, node.value, tuple(own), place=node.place)
        if used(values[1:]) & used(own):  # The new lengths are made of the old ones.
            between = [variables.var("length") for _ in own]
            own, values = between + own, [*values, *between]
        return [*(n.Assign(*pair, place=node.place) for pair in zip(own, values, strict=True)), node]

    function = walk.rewrite(function, rule)
    return dataclasses.replace(function, temporaries=function.temporaries | used([*lengths.values()]))
