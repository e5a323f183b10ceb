"""A NumPy function as typed trees: what the reader makes, and all that a lowering or a printer needs to know.

The program means what the same code means in NumPy. A variable names an array and does not own it, so `Assign` never
copies, and `Store` writes to memory that other variables may see. An expression has no effects.

- A variable has one dtype and one rank throughout its function, and is assigned before it is read.
- Every size in a statement's types can be computed just before that statement.
- Operands that broadcast have, on each axis, either the result's length or the constant length 1.
- A value without axes is a number, never a view.
"""

import linecache
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from npbench.derive.core.facts import Condition
from npbench.derive.core.interface import Interface
from npbench.derive.core.sizes import Extent, Size
from npbench.errors import Unsupported


@dataclass(frozen=True)
class Place:
    """A line of the user's code."""

    file: str = ""
    line: int = 0

    def describe(self, cause: str) -> str:
        text = linecache.getline(self.file, self.line).strip()
        if not text:
            return f"{Path(self.file).name}: {cause}"
        return f"{Path(self.file).name}:{self.line}: {cause} (in `{text if len(text) <= 80 else text[:79] + '…'}`)"

    def refusal(self, cause: str) -> Unsupported:
        refusal = Unsupported(self.describe(cause))
        refusal.place = self
        return refusal


@dataclass(frozen=True)
class Type:
    dtype: np.dtype[Any]
    shape: tuple[Size, ...] = ()
    #: A Python number. It is held in 64 bits, and gives way to the dtype of whatever it meets.
    weak: bool = False
    #: The value of an integer without axes, where it is known as a formula.
    value: Size | None = None

    def sizes(self) -> tuple[Size, ...]:
        return self.shape if self.value is None else (self.value,)


# Expressions. Two compare equal if they are written alike, whatever is known of their sizes.


@dataclass(frozen=True)
class Expr:
    type: Type = field(compare=False, kw_only=True, repr=False)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.type.dtype

    @property
    def shape(self) -> tuple[Size, ...]:
        return self.type.shape

    @property
    def ndim(self) -> int:
        return len(self.type.shape)


@dataclass(frozen=True, eq=False)
class Const(Expr):
    """A number. `name` is what the user called it, if anything: a key of `Program.constants`, or `np.pi`."""

    value: Any
    name: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value))


@dataclass(frozen=True)
class Var(Expr):
    """A parameter, a local variable, or an array in `Program.constants`."""

    name: str


@dataclass(frozen=True)
class Dim(Expr):
    """`name.shape[axis]`, which reads no element."""

    name: str
    axis: int


@dataclass(frozen=True)
class Map(Expr):
    """An operation on each element. The operands are broadcast, and first converted to `dtypes`.

    `op` is the name of a NumPy ufunc with one result, or one of: `where`; `astype`, whose operand is converted
    and no more; Python's `min` and `max` of two numbers; `real` and `imag`; `erf`, `erfc`, `gamma` and `lgamma`.
    """

    op: str
    args: tuple[Expr, ...]
    dtypes: tuple[np.dtype[Any], ...]


@dataclass(frozen=True)
class Choose(Expr):
    """`yes if test else no`, for numbers of one dtype. Only one side is computed. `and` and `or` become this too."""

    test: Expr
    yes: Expr
    no: Expr


@dataclass(frozen=True)
class At:
    """One position on an axis. `position` counts from the start, and is None if `index` may have either sign."""

    index: Expr
    position: Size | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Span:
    """`start:stop:step`, as it was written. Element `k` of the result is `first + k * stride` of the axis.

    That is in bounds for each `k` below the result's length on the axis.
    """

    start: Expr | None = None
    stop: Expr | None = None
    step: Expr | None = None
    first: Size = field(default=Size.of(0), compare=False)
    stride: Size = field(default=Size.of(1), compare=False)


@dataclass(frozen=True)
class NewAxis:
    pass


Item: TypeAlias = At | Span | NewAxis


@dataclass(frozen=True)
class Index(Expr):
    """A view, or one element. There is an `At` or a `Span` for every axis of `array`."""

    array: Expr
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Transpose(Expr):
    """A view."""

    array: Expr
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Reshape(Expr):
    """In C order: a view where the layout allows one, and otherwise a copy. No length is -1."""

    array: Expr
    lengths: tuple[Expr, ...]


@dataclass(frozen=True)
class Broadcast(Expr):
    """A view that is never written to."""

    array: Expr
    lengths: tuple[Expr, ...]


@dataclass(frozen=True)
class Gather(Expr):
    """`array[:, …, i, j]`: integer arrays, which broadcast together, on the adjacent axes that start at `axis`.

    An index may be negative, and may be a number if another is an array.
    """

    array: Expr
    indices: tuple[Expr, ...]
    axis: int


@dataclass(frozen=True)
class Compress(Expr):
    """`array[:, …, mask]`: the mask's axes, which start at `axis`, become one.

    Its length is a symbol, whose variable is assigned the number of true elements beforehand.
    """

    array: Expr
    mask: Expr
    axis: int


@dataclass(frozen=True)
class Allocate(Expr):
    """A new array in C order, filled with a number of its dtype or left as it comes."""

    lengths: tuple[Expr, ...]
    fill: Expr | None


@dataclass(frozen=True)
class Arange(Expr):
    """The int64 numbers from 0 up to a length that is not negative."""

    length: Expr


@dataclass(frozen=True)
class Copy(Expr):
    """A new array in C order."""

    array: Expr


@dataclass(frozen=True)
class Reduce(Expr):
    """`sum`, `prod`, `max`, `min`, `any` or `all` in the result's dtype, or `argmax` or `argmin` on one axis."""

    op: str
    array: Expr
    axes: tuple[int, ...]
    keepdims: bool = False


@dataclass(frozen=True)
class Scan(Expr):
    """The running result of `add`, `multiply`, `maximum` or `minimum`, in the result's dtype."""

    op: str
    array: Expr
    axis: int


@dataclass(frozen=True)
class Matmul(Expr):
    """`left @ right`, in the result's dtype. Either may be a vector, a matrix or a stack of matrices."""

    left: Expr
    right: Expr


@dataclass(frozen=True)
class Sort(Expr):
    """A stable sort with NaN last: the values, or with `indices` where they came from."""

    array: Expr
    axis: int
    indices: bool = False


@dataclass(frozen=True)
class Library(Expr):
    """A function that the target has itself, such as `linalg.solve`. Its results are new arrays.

    `arguments` are those that were given, by NumPy's names; the first `positional` were given by position. Each is
    an expression, a plain value such as a string or a dtype, or a tuple of those. An integer is a `Const`.
    """

    name: str
    arguments: tuple[tuple[str, Any], ...]
    positional: int


@dataclass(frozen=True)
class Host(Library):
    """Python that stays outside the framework, such as a call of SciPy. It is only ever in a `Call`.

    `code` is formatted with the arguments, which it leaves alone. Each of the call's targets is a part of its value.
    """

    code: str
    #: For each target, the subscripts that lead to it, and its lengths. None is a length with no known formula.
    paths: tuple[str, ...] = ()
    lengths: tuple[tuple[Expr | None, ...], ...] = ()
    #: For each target, its shape in the example, if other data gave the same.
    shapes: tuple[tuple[int, ...] | None, ...] = ()
    #: The global name that keeps the value, if that is an object.
    keeps: str = ""
    #: Whether it uses an object, such as a generator, and so must run in its turn.
    is_ordered: bool = False
    #: Whether its results have their types for sure, and are new arrays in C order.
    is_exact: bool = False
    #: Roughly how much work the user's functions that it is given did in the example. See `reader/weighing.py`.
    weight: int = 0


@dataclass(frozen=True)
class Invoke(Expr):
    """A call of another function of the program. Unless it is in a `Call`, that has one result and writes nothing."""

    name: str
    args: tuple[Expr, ...]


VIEWS = (Index, Transpose, Reshape, Broadcast)

# Statements


@dataclass(frozen=True)
class Stmt:
    place: Place = field(default=Place(), compare=False, kw_only=True, repr=False)


Block: TypeAlias = tuple[Stmt, ...]


@dataclass(frozen=True)
class Comment(Stmt):
    """One line of the user's, with its `#`. An empty one stands for a blank line."""

    text: str


@dataclass(frozen=True)
class Assign(Stmt):
    """The value has the variable's dtype and rank."""

    target: Var
    value: Expr


@dataclass(frozen=True)
class Store(Stmt):
    """A write. The value is computed whole, then converted and broadcast to the target; it has no more axes.

    The target is a variable, an element, a view, or a `Gather` or `Compress` of a view. `a[i] += b` is a store of
    `a[i] + b`. Where a gather repeats an index the last value wins, unless `combine` names a ufunc as in `np.add.at`.
    """

    target: Expr
    value: Expr
    combine: str = ""


@dataclass(frozen=True)
class Call(Stmt):
    """A call that writes to its arguments, or has several results or none. The call's own type means nothing."""

    targets: tuple[Var, ...]
    call: Invoke | Library


@dataclass(frozen=True)
class For(Stmt):
    """A loop over a `range`, which is computed once. The body does not assign `var`, and nothing after it reads it."""

    var: Var
    start: Expr
    stop: Expr
    step: Expr
    body: Block


@dataclass(frozen=True)
class While(Stmt):
    test: Expr
    body: Block


@dataclass(frozen=True)
class If(Stmt):
    test: Expr
    body: Block
    orelse: Block = ()


@dataclass(frozen=True)
class Break(Stmt):
    pass


@dataclass(frozen=True)
class Continue(Stmt):
    pass


@dataclass(frozen=True)
class Raise(Stmt):
    """`error` names a built-in exception."""

    error: str
    message: str
    #: Whether it only guards a guess at a length, which a cut into stages would make needless.
    is_avoidable: bool = False


@dataclass(frozen=True)
class Check(Stmt):
    """What follows takes two lengths to be equal, which could be neither proved nor assumed of the arguments.

    If they differ, NumPy would raise or stretch a length of 1. A target that does the same may leave the check out.
    """

    left: Expr
    right: Expr


@dataclass(frozen=True)
class Function:
    """It returns at its end and nowhere else."""

    name: str
    params: tuple[Var, ...]
    body: Block
    results: tuple[Expr, ...]
    doc: str = ""
    #: What holds of the parameters' sizes on entry.
    requires: tuple[Condition, ...] = ()
    #: The parameters whose memory it may write to. None of those shares memory with another parameter.
    writes: frozenset[str] = frozenset()
    #: For each result, the parameters whose memory it may share.
    returns: tuple[frozenset[str], ...] = ()
    #: The variables that the user did not name.
    temporaries: frozenset[str] = frozenset()
    #: The lines of its `def`, and of its last statement.
    place: Place = Place()
    end: Place = Place()


@dataclass(frozen=True)
class Program:
    #: Each comes before its callers, so the entry is last.
    functions: tuple[Function, ...]
    interface: Interface
    #: Numbers and arrays from outside the functions, which nothing writes to.
    constants: dict[str, Any]
    #: The user's own formula for a constant, where that needs only `np` and `math`.
    formulas: dict[str, str] = field(default_factory=dict)
    #: Where the user called which recipe, and `argsort` without asking for a stable one.
    calls: tuple[tuple[Place, str], ...] = ()
    #: The value of each of the entry's parameters in the example, by its name.
    example: dict[str, Any] = field(default_factory=dict, compare=False)
    #: What NumPy runs before the entry: the `Host` calls that need none of the entry's work.
    prologue: Function | None = None
    #: The lengths of the entry's parameters that change from call to call, so that none may be built in.
    varying: frozenset[Extent] = frozenset()

    @property
    def entry(self) -> Function:
        return self.functions[-1]

    def function(self, name: str) -> Function:
        return next(function for function in self.functions if function.name == name)
