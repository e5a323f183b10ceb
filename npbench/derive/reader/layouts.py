"""Whether NumPy's `reshape` gives a view or a copy, which matters once either side is written to."""

from npbench.derive.core import build, sharing, walk
from npbench.derive.core import nodes as n

OVERWRITTEN = (
    "what is left in an overwritten array is LAPACK's choice, and it is used later; leave out `overwrite_…`"
)


def relied_on(function: n.Function, shared: sharing.Sharing, dense_params: set[str]) -> set[str]:
    """The parameters that must be in C order. Refuses a write whose effect rests on any other array's layout."""
    statements = list(walk.find(function.body, n.Stmt))
    if not any(walk.find(function.body, n.Reshape)):
        return set()
    live, needed = sharing.Liveness(function), set[str]()
    values: dict[str, list[n.Expr | None]] = {}
    for statement in statements:
        for target in walk.targets(statement):
            values.setdefault(target.name, []).append(getattr(statement, "value", None))

    def is_dense(expr: n.Expr | None, seen: frozenset[str] = frozenset()) -> bool:
        match expr:
            case n.Var(name) if name not in seen:
                is_param = expr in function.params
                needed.update([name] * is_param)
                return (name in dense_params or not is_param) and all(
                    is_dense(value, seen | {name}) for value in values.get(name, ())
                )
            case n.Map(args=args):
                return expr.ndim < 2 or all(is_dense(arg, seen) for arg in args if arg.ndim > 1)
            case n.Index(array, items):
                first, *rest = [item for item in items if not isinstance(item, n.NewAxis)]
                while isinstance(first, n.At) and rest:
                    first, *rest = rest
                return getattr(first, "stride", 1) == 1 and set(rest) <= {n.Span()} and is_dense(array, seen)
            case n.Reshape(array):
                return is_dense(array, seen)
        return isinstance(expr, n.Var | n.Allocate | n.Arange | n.Copy | n.Matmul) or (
            expr is not None and expr.ndim < 2 and not isinstance(expr, (n.Invoke, *n.VIEWS))
        )

    def reshaped(expr: n.Expr | None, seen: frozenset[str] = frozenset()) -> list[n.Expr]:
        """What the reshapes in a chain of views are applied to, if that is some variable's memory."""
        found = []
        while isinstance(expr, (*n.VIEWS, n.Gather, n.Compress)):
            found += [expr.array] * (isinstance(expr, n.Reshape) and walk.is_view(expr.array))
            expr = expr.array
        if isinstance(expr, n.Var) and expr.name not in seen:
            found += [
                one for value in values.get(expr.name, ()) for one in reshaped(value, seen | {expr.name})
            ]
        return found

    for statement in statements:
        written = sharing.written(statement, shared.lookup)
        changed = shared.aliases(written, statement)
        seen = {name for name in changed if name in live.after(statement) or name.startswith("<")}
        passed = getattr(getattr(statement, "call", None), "args", [getattr(statement, "target", None)])
        # Through one variable alone, only a reshape in the write itself can tell a view from a copy.
        ignored = frozenset(() if seen - written else written)
        sources = [source for one in passed for source in reshaped(one, ignored) if written]
        sources += [
            one for name in seen - written for value in values.get(name, ()) for one in reshaped(value)
        ]
        if not all(map(is_dense, sources)):
            raise statement.place.refusal(
                "this writes to an array or to its reshape, which may be a view or a copy; reshape a .copy()"
            )
    return needed


def check_stand_ins(
    function: n.Function, shared: sharing.Sharing, stand_ins: dict[str, str], is_entry: bool
) -> None:
    """Refuses a write that would show that a copy stands for one of NumPy's views."""
    if not stand_ins:
        return
    live = sharing.Liveness(function)
    for statement in walk.find(function.body, n.Stmt):
        changed = shared.aliases(sharing.written(statement, shared.lookup), statement)
        for copy, source in stand_ins.items():
            if copy in changed or (
                source in changed and shared.aliases({copy}, statement) & live.after(statement)
            ):
                raise statement.place.refusal(
                    "this write would show through a diagonal or a sliding window; take a .copy() of that"
                )
    for result in () if is_entry else function.results:
        if shared.aliases(sharing.sources(result, shared.lookup)) & stand_ins.keys():
            raise function.place.refusal("a diagonal or a sliding window is returned; return a .copy() of it")


def check_overwritten(function: n.Function, lookup: sharing.Lookup, names: set[str]) -> None:
    """Refuses if the memory that one of these variables is assigned is an argument's, or is read afterwards."""
    if not names:
        return
    function = walk.rewrite(function, lambda one: build.const(0) if isinstance(one, n.Dim) else None)
    shared, live = sharing.Sharing(function, lookup), sharing.Liveness(function, in_sizes=False)
    for one in walk.find(function.body, n.Assign):
        others = shared.aliases(sharing.sources(one.value, lookup), one) if one.target.name in names else ()
        if any(name in live.after(one) or name.startswith("<") for name in others):
            raise one.place.refusal(OVERWRITTEN)
