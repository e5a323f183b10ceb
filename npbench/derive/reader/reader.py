"""The reader's state, and what each part of it can ask of the others."""

import ast
import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.reader import (
    assuming,
    calls,
    control,
    draws,
    expressions,
    generators,
    helpers,
    host,
    iterables,
    known,
    lists,
    objects,
    outside,
    primitives,
    shapes,
    statements,
    subscripts,
)
from npbench.derive.reader import values as v
from npbench.derive.reader.joins import Path
from npbench.derive.reader.scope import Scope, State
from npbench.derive.reader.target import Target
from npbench.derive.recipes import table
from npbench.errors import Unsupported

T = TypeVar("T")
_MOST_STEPS = 60_000
_OWN_NAMES = "np math range len min max abs int float complex bool slice all isinstance list drop_in _assume"
_OWN_NAMES += " scipy zlib namedtuple SimpleNamespace _expected _fingerprint _found _in_numpy"


class Final(Unsupported):
    """A refusal that reading in another way would only repeat, and slowly."""


class _NotInHelper(Unsupported):
    """No cause for the user, since the helper is inlined next."""


class Reader:
    def __init__(self, entry: FunctionType, target: Target, lessons: v.Lessons) -> None:
        self.target, self.lessons = target, lessons
        self.outside = outside.Outside(entry, {*_OWN_NAMES.split(), *target.reserved}, lessons)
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
        #: What each of the entry's parameters is in the example, and what each call of a library gave.
        self.example: dict[str, Any] = {}
        #: The lists kept as arrays that an item was assigned to.
        self.written_lists: set[v.Origin] = set()
        #: For the `Interface`: statements that the file needs, and by heading what its header remarks on.
        self.definitions = self.outside.definitions
        self.remarks: dict[str, dict[str, None]] = {}
        #: The names of the functions among those that `handing` has written, by the rest of their text.
        self.makers: dict[str, str] = {}
        #: The generators in the user's modules by identity, and how the loop that is being read gets its draws.
        self.generators: dict[int, host.Foreign] = {}
        self.drawing = ""
        #: By identity, the dicts that the function makes, each with the expression and whether it had entries.
        self.dicts: dict[int, tuple[Any, Any, bool]] = {}
        #: Likewise the lists that start empty, each with where it is made.
        self.lists: dict[int, tuple[Any, Any]] = {}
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

    def not_yet(self, cause: str) -> Unsupported:
        return v.NotYet(self.scope.place.describe(cause))

    def refuse(self) -> Any:
        raise self.refusal("this cannot be read")

    def giving_up(self, cause: str) -> Unsupported:
        return Final(self.scope.place.describe(cause))

    def spend(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise self.giving_up(
                f"reading takes over {_MOST_STEPS:,} steps; keep long sequences in arrays, not lists"
            )

    def first_possible(self, preferred: Callable[[], T], other: Callable[[], T]) -> T:
        """If both are refused, the cause is the first one's."""
        scope = self.scope
        start, before, remarks = scope.checkpoint(), set(self.helpers), copy.deepcopy(self.remarks)
        try:
            return preferred()
        except Final:
            raise
        except Unsupported as refusal:
            scope.roll_back(start)
            self.remarks = remarks
            for name in self.helpers.keys() - before:
                del self.helpers[name]
                self.outside.reserved.remove(name)
            try:
                return other()
            except Final:
                raise
            except (Unsupported, RecursionError) as second:  # An unrolled loop may nest sizes without end.
                if isinstance(refusal, _NotInHelper) and isinstance(second, Unsupported):
                    raise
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

    def remark(self, heading: str, what: str) -> None:
        self.remarks.setdefault(heading, {})[what] = None

    def lacking(self, owner: Any, what: str) -> Exception:
        return objects.lacking(self, owner, what)

    def key(self, container: Any, key: Any, is_assigned: bool = False) -> Any:
        """The key, now. If only the port can know it, the function is read again with a hash table for the dict."""
        try:
            return self.plain(key)
        except Unsupported:
            may_change = id(container) in self.dicts if is_assigned else self.may_be_table(container)
            if not (may_change and self.lessons.pins_tests):
                raise
        self.lessons.tables.add(self.dicts[id(container)][1])
        raise v.Reread

    def may_be_table(self, container: Any) -> bool:
        """A dict that starts with entries is searched as it is, until a key is assigned that only the port knows."""
        return id(container) in self.dicts and not self.dicts[id(container)][2]

    def new_dict(self, node: ast.expr | n.Place, made: Any) -> Any:
        if node in self.lessons.tables:
            return self.call(table.by_name("dict.of"), [made])
        if isinstance(made, dict) and not any(isinstance(key, str) for key in made):
            self.dicts[id(made)] = made, node, bool(made)
        return made

    def may_change(self, container: Any) -> None:
        if id(container) in self.outside.fixed:
            raise self.refusal(f"{v.described(container)} {self.outside.fixed[id(container)][1]}")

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
        if closure.tree in self.lessons.inlined:
            return False
        if any(scope.frames[0].function is closure for scope in self.scopes):
            raise self.inlining(closure)
        is_own = closure.parent is None and not closure.tree.name.startswith(("anonymous", "__"))
        return self.target.keeps_helpers and is_own

    def inlining(self, *closures: v.Closure) -> v.Reread:
        self.lessons.inlined |= {one.tree for one in closures}
        return v.Reread()

    def needs_entry(self) -> None:
        """What comes next is possible only in the entry, so the helpers that are being read must be inlined."""
        if len(self.scopes) > 1:
            raise _NotInHelper(self.scope.place.describe("a compiled helper cannot use a library"))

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
        return draws.lifted(self, value, name) or self.usable(
            self.outside.lifted(value, name, self._variables())
        )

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

    def item(self, container: Any, key: Any) -> Any:
        return subscripts.get_item(self, container, key)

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

    def construct(self, read: Callable[[], Any]) -> None:
        """Read a loop or a branch, with what its lists and its random numbers need before it."""
        draws.around(self, lambda: lists.growing(self, read))

    def either(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
        """Read `yes` or `no`, or both if the test is not known. A test on the arguments alone can be assumed."""
        if not isinstance(test, n.Expr):
            return yes() if test else no()
        ways = [lambda: control.branch(self, test, yes, no), lambda: yes() if self.plain(test) else no()]
        calls = [frame.function for frame in set(self.scope.frames) if frame.parent is frame.function.parent]
        is_recursive = calls.count(self.frame.function) > 1  # It would never end if both sides were read.
        self.first_possible(*(ways[::-1] if is_recursive or self.lessons.pins_tests else ways))

    def for_each(self, choice: v.OneOf, use: Callable[[Any], Any], first: int = 0) -> Any:
        """What `use` makes of the option that is chosen."""
        if first == len(choice.options) - 1:
            return use(choice.options[first])
        test = expressions.operate(self, "equal", choice.index, first)
        return expressions.choose(
            self, test, lambda: use(choice.options[first]), lambda: self.for_each(choice, use, first + 1)
        )

    def insist(self, test: n.Expr, assumption: str) -> None:
        """Have the port raise an error unless the test holds."""
        failure = n.Raise("ValueError", f"this port assumes that {assumption}", place=self.scope.place)
        self.scope.emit(n.If(build.negation(test), (failure,)))
        self.sizes.learn(*assuming.implied(test, True))

    # From one kind of value to another

    def unwrapped(self, value: Any) -> Any:
        """What may be None is used as if it were not, so Python would raise if it were. A generator is run."""
        if isinstance(value, v.Generator):
            return generators.collected(self, value)
        if isinstance(value, v.Instance) and (own := objects.method(value, "_as_copy")):
            return self.call(own, [])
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
        if isinstance(value, tuple | list | v.Range | v.Flat | v.Counted):
            return self.array(value)
        if own := objects.method(value, "__array__"):
            return self.operand(self.call(own, []))
        if isinstance(value, host.Foreign) and hasattr(value.example, "__array__"):
            return self.operand(host.evaluate(self, value.name, "np.asarray({})", [value], is_work=False))
        if value is None:
            raise self.not_yet("None is used where a number or an array is needed; give it a value first")
        raise self.lacking(value, "is used where a number or an array is needed")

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

    is_constant, plain, plain_if_constant = known.is_constant, known.plain, known.plain_if_constant
    same_length, require_length = shapes.same_length, shapes.require_length
    broadcast, fitted, store = shapes.broadcast, shapes.fitted, shapes.store
