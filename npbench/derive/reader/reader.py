"""The reader's state, and what each part of it can ask of the others."""

import ast
import contextlib
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.interpreter import Interpreter
from npbench.derive.core.sizes import ONE, Size
from npbench.derive.reader import (
    assuming,
    calls,
    control,
    expressions,
    helpers,
    indexing,
    iterables,
    outside,
    primitives,
    statements,
    subscripts,
)
from npbench.derive.reader import values as v
from npbench.derive.reader.joins import Path
from npbench.derive.reader.scope import Scope, State
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported

T = TypeVar("T")
_MOST_STEPS = 60_000
_OWN_NAMES = "np math range len min max abs int float complex bool slice all isinstance list drop_in _assume"


class _Final(Unsupported):
    """A refusal that reading in another way would only repeat, and slowly."""


class Reader:
    def __init__(
        self,
        entry: FunctionType,
        target: Target,
        inlined: set[ast.AST],
        widened: dict[v.Origin, np.dtype[Any]],
    ) -> None:
        self.target, self._inlined = target, inlined
        #: The dtypes that the lists made at these places turned out to need.
        self.widened = widened
        self.outside = outside.Outside(entry, {*_OWN_NAMES.split(), *target.reserved})
        self.constants = self.outside.constants
        self.closure_of, self.is_users = self.outside.closure_of, self.outside.is_users
        self.helpers: dict[str, helpers.Helper] = {}
        self.scopes: list[Scope] = []
        #: For each loop that is being read, the paths that leave an iteration early.
        self.exits: list[list[Path]] = []
        #: For each loop or branch that is being read, the lists and dicts that are older than it.
        self.constructs: list[State] = []
        #: The parameters that are arrays without axes, and are read as numbers.
        self.without_axes: set[str] = set()
        self.calls: dict[tuple[n.Place, str], None] = {}
        self._steps = 0

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    @property
    def frame(self) -> v.Frame:
        return self.scope.frames[-1]

    @property
    def sizes(self) -> assuming.Sizes:
        return self.scope.sizes

    # Refusing

    def refusal(self, cause: str) -> Unsupported:
        return self.scope.place.refusal(cause)

    def giving_up(self, cause: str) -> Unsupported:
        return _Final(self.scope.place.describe(cause))

    def spend(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise self.giving_up(
                f"reading takes over {_MOST_STEPS:,} steps; keep long sequences in arrays, not lists"
            )

    def first_possible(self, preferred: Callable[[], T], other: Callable[[], T]) -> T:
        """If both are refused, the cause is the first one's."""
        scope = self.scope
        start, known = scope.checkpoint(), set(self.helpers)
        try:
            return preferred()
        except _Final:
            raise
        except Unsupported as refusal:
            scope.roll_back(start)
            for name in self.helpers.keys() - known:
                del self.helpers[name]
                self.outside.reserved.remove(name)
            try:
                return other()
            except _Final:
                raise
            except Unsupported:
                raise refusal from None

    def evaluated(self, function: Callable[..., T], *args: Any, **keywords: Any) -> T:
        """Call Python or NumPy now. The example need not have come this way, so an error is the function's own."""
        try:
            return function(*args, **keywords)
        except (TypeError, ValueError, ArithmeticError, LookupError) as error:
            raise self.refusal(f"this raises {type(error).__name__}: {error}") from None

    def usable(self, value: Any) -> Any:
        if isinstance(value, v.Lost):
            raise Unsupported(value.message) if value.message.endswith("`)") else self.refusal(value.message)
        return value

    def may_change(self, container: Any) -> None:
        if id(container) in self.outside.fixed:
            raise self.refusal(
                f"{v.described(container)} from outside the function is changed; make it inside"
            )

    # Functions and names

    @contextlib.contextmanager
    def new_function(self, closure: v.Closure) -> Iterator[Scope]:
        scope = Scope(self.outside.reserved)
        scope.place = self.scope.place if closure.is_recipe else n.Place(closure.file, closure.tree.lineno)
        scope.frames.append(v.Frame(closure, None))
        outer, self.exits, self.constructs = (self.exits, self.constructs), [], []
        self.scopes.append(scope)
        try:
            yield scope
        finally:
            self.scopes.pop()
            self.exits, self.constructs = outer

    @contextlib.contextmanager
    def inside(self, frame: v.Frame) -> Iterator[v.Frame]:
        frames = self.scope.frames
        frames.append(frame)
        try:
            yield frame
        finally:
            frames.pop()

    def may_keep(self, closure: v.Closure) -> bool:
        """Whether to try to keep one of the user's functions as a helper. One that calls itself is unrolled."""
        if closure.tree in self._inlined:
            return False
        if any(scope.frames[0].function is closure for scope in self.scopes):
            raise helpers.MustInline(closure.tree)
        is_own = closure.parent is None and closure.tree.name not in ("anonymous", "__call__")
        return self.target.keeps_helpers and is_own

    def note_call(self, name: str) -> None:
        if not self.frame.function.is_recipe:
            self.calls[self.scope.place, name] = None

    def function_named(self, name: str) -> n.Function:
        return self.helpers[name].function

    def _variables(self) -> set[str]:
        return set().union(*(scope.variables for scope in self.scopes))

    def global_name(self, hint: str) -> str:
        return self.outside.new_name(hint, self._variables())

    def is_free(self, name: str) -> bool:
        frames = self.scope.frames
        return name not in self.scope.variables and not any(name in one.function.locals for one in frames)

    def lifted(self, value: Any, name: str) -> Any:
        return self.usable(self.outside.lifted(value, name, self._variables()))

    # Syntax

    def run(self, block: list[ast.stmt]) -> None:
        statements.run(self, block)

    def assign(self, target: ast.expr, value: Any) -> None:
        statements.assign(self, target, value)

    def value(self, node: ast.expr) -> Any:
        return expressions.value(self, node)

    def condition(self, node: ast.expr) -> bool | n.Expr:
        return expressions.condition(self, node)

    def attribute(self, owner: Any, name: str) -> Any:
        return subscripts.get_attribute(self, owner, name)

    def call(self, function: Any, args: list[Any], keywords: dict[str, Any] | None = None) -> Any:
        return calls.call(self, function, args, keywords or {})

    def values(self, nodes: Sequence[ast.expr], first: Sequence[Any] = ()) -> list[Any]:
        """`first` and then the values of `nodes`. One that a later one's writes could change is computed before."""
        scope, found = self.scope, list(first)
        for node in nodes:
            start = len(scope.block)
            with scope.holding(tuple(found)):
                new = self.value(node.value if isinstance(node, ast.Starred) else node)
            if any(isinstance(one, n.Store | n.Call) for one in walk.everything(scope.block[start:])):
                early: list[n.Stmt] = []
                with scope.writing(early):
                    found = [self._computed(one) for one in found]
                scope.block[start:start] = early
            found += iterables.items(self, new) if isinstance(node, ast.Starred) else [new]
        return found

    def _computed(self, value: Any) -> Any:
        if isinstance(value, v.Partial):
            return v.Partial(value.function, self.scope.settled(value.args, "value"), value.keywords)
        return self.scope.settled(value, "value")

    def either(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
        """Read `yes` or `no`, or both if the test is not known. A test on the arguments alone can be assumed."""
        if not isinstance(test, n.Expr):
            return yes() if test else no()
        ways = [lambda: control.branch(self, test, yes, no), lambda: yes() if self.plain(test) else no()]
        calls = [frame.function for frame in self.scope.frames if frame.parent is frame.function.parent]
        is_recursive = calls.count(self.frame.function) > 1  # It would never end if both sides were read.
        self.first_possible(*(ways[::-1] if is_recursive else ways))

    def insist(self, test: n.Expr, assumption: str) -> None:
        """Have the port raise an error unless the test holds."""
        failure = n.Raise("ValueError", f"this port assumes that {assumption}", place=self.scope.place)
        self.scope.emit(n.If(build.negation(test), (failure,)))
        self.sizes.learn(*assuming.implied(test, True))

    # From one kind of value to another

    def unwrapped(self, value: Any) -> Any:
        """What may be None is used as if it were not, so Python would raise if it were."""
        return self.usable(value.value if isinstance(value, v.Maybe) else value)

    def operand(self, value: Any) -> n.Expr:
        """A number or an array. A Python number stays one."""
        value = self.unwrapped(value)
        if isinstance(value, n.Expr):
            return value
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise self.refusal(f"the integer {value} does not fit in 64 bits; use a float or a smaller one")
        if isinstance(value, v.NUMBERS):
            return build.const(value)
        if isinstance(value, tuple | list | v.Range | v.Flat):
            return self.array(value)
        raise self.refusal(f"{v.described(value)} is used where a number or an array is needed")

    def array(self, value: Any, dtype: np.dtype[Any] | None = None) -> n.Expr:
        return primitives.converted(self, self.unwrapped(value), dtype)

    def dtype(self, value: Any) -> np.dtype[Any]:
        found: np.dtype[Any] = self.evaluated(np.dtype, value)
        if not outside.is_supported(found):
            raise self.refusal(f"a port cannot hold the dtype {found}; use numbers of at most 64 bits")
        return found

    def integer(self, value: Any, hint: str) -> n.Expr:
        """A Python integer whose value is a formula."""
        found = self.operand(value)
        if found.ndim or found.dtype.kind not in "iub":
            raise self.refusal(f"an integer is needed here, not {v.described(found)} of {found.dtype}")
        return self.scope.size(found, hint)

    def length(self, array: n.Expr, axis: int) -> n.Expr:
        is_named = isinstance(array, n.Var) and array.name not in self.scope.temporaries
        return build.length(array, axis) if is_named else build.from_size(array.shape[axis])

    def is_constant(self, value: Any) -> bool:
        if not isinstance(value, n.Expr):
            return isinstance(value, v.NUMBERS)
        if value.type.value is not None and value.type.value.is_constant:
            return True
        return all(isinstance(one, n.Const | n.Map) for one in walk.find(value, n.Expr))

    def plain_if_constant(self, value: Any) -> Any:
        return self.plain(value) if isinstance(value, n.Expr) and self.is_constant(value) else value

    def plain(self, value: Any) -> Any:
        """The value itself, now. An integer or a test that rests on the arguments is assumed to be the example's."""
        if isinstance(value, slice):
            return slice(*map(self.plain, (value.start, value.stop, value.step)))
        if isinstance(value, v.Range):
            return range(*map(self.plain, (value.start, value.stop, value.step)))
        if isinstance(value, tuple | list | dict) and not v.rows_of(value):
            return v.mapped(value, lambda one, name: self.plain(one))
        if not isinstance(value, n.Expr | v.Maybe | list):
            return value
        if isinstance(value, n.Expr) and (found := self._plain_number(value)) is not None:
            return found
        raise self.refusal(
            f"{v.described(value)} must be known before the function runs, but depends on the data or on a loop; "
            "use a constant or an integer argument, or an array in place of a list"
        )

    def _plain_number(self, value: n.Expr) -> Any:
        if value.type.value is not None:
            return self.sizes.pinned(value.type.value)
        if isinstance(value, n.Var) and value.dtype == build.BOOL:
            return self.sizes.pinned_flag(value.name)
        if isinstance(value, n.Const):
            return value.value
        if isinstance(value, n.Choose):
            return self.plain(value.yes if self.plain(value.test) else value.no)
        if not isinstance(value, n.Map) or value.ndim:
            return None
        for outcome in (True, False):
            if (implied := assuming.implied(value, outcome)) and all(
                self.sizes.is_example(one) for one in implied
            ):
                return outcome if all(map(self.sizes.assume, implied)) else None
        args = tuple(
            build.retyped(build.const(arg.dtype.type(self.plain(arg))), value=None) for arg in value.args
        )
        with np.errstate(all="ignore"):
            found = Interpreter().compute(n.Map(value.op, args, value.dtypes, type=value.type))[()]
        return found.item() if value.type.weak else found

    # Shapes

    def same_length(self, left: Size, right: Size) -> bool:
        return self.sizes.assume(Condition(left - right, is_equality=True))

    def require_length(self, left: Size, right: Size) -> None:
        """NumPy needs the two to be equal."""
        if not self.same_length(left, right):
            if (left - right).is_constant:
                raise self.refusal(f"the lengths {left} and {right} do not match")
            self.scope.emit(n.Check(build.from_size(left), build.from_size(right)))
            self.sizes.learn(Condition(left - right, is_equality=True))

    def _stretches(self, size: Size, other: Size) -> bool:
        """Whether a length is a 1 that is stretched to another."""
        facts, example = self.sizes.facts, self.sizes.example
        if size == 1 or facts.same(size, other):
            return size == 1
        is_window = example(size) is None and facts.at_most(size, 1) and not facts.at_most(other, 1)
        if is_window or (example(size) == 1 and example(other) != 1):
            self.require_length(size, ONE)
            return True
        return False

    def broadcast(self, *operands: n.Expr) -> list[n.Expr]:
        """The operands, each with the constant 1 as the length of every axis that is stretched."""
        shapes = [list(one.shape) for one in operands]
        for axis in range(-max(map(len, shapes)), 0):
            long = [shape for shape in shapes if len(shape) >= -axis and shape[axis] != 1]
            while len(long) > 1:
                first, other = long[0], long[1]
                stretched = next(
                    (a for a, b in ((other, first), (first, other)) if self._stretches(a[axis], b[axis])),
                    None,
                )
                if stretched is None:
                    self.require_length(first[axis], other[axis])
                else:
                    stretched[axis] = ONE
                del long[stretched is not first]
        return [build.retyped(one, shape=tuple(shape)) for one, shape in zip(operands, shapes, strict=True)]

    def fitted(self, value: n.Expr, shape: Sequence[Size]) -> n.Expr:
        """`value` as it is stretched to a shape."""
        value = indexing.index(self, value, (0,) * (value.ndim - len(shape)))
        own = list(value.shape)
        for axis in range(-len(own), 0):
            if self._stretches(own[axis], shape[axis]):
                own[axis] = ONE
            else:
                self.require_length(own[axis], shape[axis])
        return build.retyped(value, shape=tuple(own))

    def store(self, target: n.Expr, value: Any, combine: str = "") -> None:
        base = target.array if isinstance(target, n.Index | n.Gather | n.Compress) else target
        if any(isinstance(one, n.Map) and one.op in ("real", "imag") for one in (target, base)):
            raise self.refusal(
                "a write to `.real` or `.imag` is not supported; assign the whole complex number"
            )
        if not (target.ndim or isinstance(target, n.Index)):
            raise self.refusal("a number cannot be written to; assign it instead")
        if not walk.is_view(base):
            array = self.scope.temporary(base, "array")
            target = (
                array if base is target else walk.map_parts(target, lambda one: array if one is base else one)
            )
        self.scope.emit(n.Store(target, self.fitted(self.operand(value), target.shape), combine))
