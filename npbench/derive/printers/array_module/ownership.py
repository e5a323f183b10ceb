"""Which names of a function hold an array that nothing else can see. When in doubt, the answer is no."""

import ast
from collections.abc import Iterator, Mapping

import numpy as np

# NumPy's functions and methods whose result may share memory with an argument.
VIEWS = frozenset(
    "array_split as_strided asanyarray asarray ascontiguousarray asfortranarray atleast_1d atleast_2d "
    "atleast_3d broadcast_arrays broadcast_to diag diagonal dsplit expand_dims flip fliplr flipud hsplit "
    "imag matrix_transpose moveaxis nditer permute_dims ravel real require reshape rollaxis rot90 "
    "sliding_window_view split squeeze swapaxes transpose unstack view vsplit".split()
)
_FRESH_METHODS = frozenset(
    "all any argmax argmin argsort astype clip copy cumprod cumsum dot flatten item max mean min prod repeat "
    "round std sum take tolist trace var".split()
)
_READERS = frozenset("abs bool complex float int len print range round sum".split())
_LOOKERS = frozenset("all any enumerate isinstance list max min reversed sorted tuple zip".split())
_FACTS = frozenset("dtype ndim shape size".split())


def is_fresh(node: ast.AST) -> bool:
    """Whether the value of an expression shares memory with nothing that existed before."""
    if isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Compare):
        return True
    if isinstance(node, ast.List | ast.Tuple | ast.Dict):
        return all(is_fresh(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    if not isinstance(node, ast.Call) or any(keyword.arg in ("out", "copy") for keyword in node.keywords):
        return False
    name = ast.unparse(node.func)
    last = name.rpartition(".")[2]
    if name.startswith(("np.", "math.")) and name.replace(".", "").isidentifier():
        return last not in VIEWS and not (last == "einsum" and len(node.args) < 3)
    return last in _FRESH_METHODS if isinstance(node.func, ast.Attribute) else name in _READERS


class Ownership:
    """Facts about one function, gathered before it is rewritten."""

    def __init__(self, function: ast.FunctionDef, entry: bool) -> None:
        self.parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        stores = [name for name in names if isinstance(name.ctx, ast.Store)]
        borrowed = {name.id for name in stores if not self._binds_fresh(name)}
        leaked = {name.id for name in names if isinstance(name.ctx, ast.Load) and not self.is_consumed(name)}
        made = {name.id for name in stores} - parameters - borrowed
        self._unseen = made - leaked
        # The kernel's arguments are separate copies; a helper's may be anything.
        self._separate = made | (parameters - borrowed if entry else set())

    def is_unseen(self, name: str) -> bool:
        """Whether binding `name` to an updated copy is the same as updating its array."""
        return name in self._unseen

    def may_overlap(self, target: ast.expr, value: ast.expr) -> bool:
        root, sources = _root(target), _sources(value)
        return bool(sources) and (root in sources or not {root, *sources} <= self._separate)

    def is_consumed(self, node: ast.AST) -> bool:
        """Whether the value of `node` is only read, at once, and no view of it is kept."""
        parent = self.parents.get(node)
        match parent:
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Slice() | ast.AugAssign() | ast.Return():
                return True
            case ast.If() | ast.While():
                return True
            case ast.Assign(targets=[ast.Subscript(value=base)]):
                return not self._is_container(base)
            case ast.Subscript():
                return node is parent.slice or isinstance(parent.ctx, ast.Store) or self.is_consumed(parent)
            case ast.Attribute():
                return parent.attr in _FACTS or self.is_consumed(parent)
            case ast.Call(ast.Name("min" | "max")):
                return self.is_consumed(parent)
            case ast.Call():
                return is_fresh(parent)
            case ast.Tuple() | ast.List():
                return not isinstance(self.parents[parent], ast.BinOp | ast.AugAssign | ast.Assign) and (
                    self.is_consumed(parent)
                )
        return False

    def _binds_fresh(self, name: ast.Name) -> bool:
        parent = self.parents[name]
        if isinstance(parent, ast.Assign):
            return len(parent.targets) == 1 and is_fresh(parent.value)
        if isinstance(parent, ast.Tuple) and isinstance(statement := self.parents[parent], ast.Assign):
            return isinstance(statement.value, ast.Tuple) and is_fresh(statement.value)
        return isinstance(parent, ast.AugAssign)

    def _is_container(self, node: ast.expr) -> bool:
        """Whether a name is bound to a list or a dict, which keeps what is stored in it."""
        return any(
            isinstance(statement, ast.Assign)
            and ast.unparse(statement.targets[0]) == _root(node)
            and any(
                isinstance(part, ast.List | ast.Dict | ast.ListComp) for part in ast.walk(statement.value)
            )
            for statement in self.parents
        )


def written_parameters(functions: Mapping[str, ast.FunctionDef]) -> dict[str, set[str]]:
    """For each function, with helpers first, the parameters whose arrays it may write to."""
    found: dict[str, set[str]] = {}
    for name, function in functions.items():
        nodes = list(ast.walk(function))
        written = {one for node in nodes for target in _targets(node, found) for one in _sources(target)}
        bindings = [
            (_sources(target), _sources(value)) for node in nodes for target, value in _bindings(node)
        ]
        for _ in bindings:  # A write to a name is a write to all that it may be a view of.
            written = written.union(*(sources for names, sources in bindings if names & written))
        found[name] = written & {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return found


def _targets(node: ast.AST, helpers: Mapping[str, set[str]]) -> Iterator[ast.expr]:
    match node:
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            yield node.value
        case ast.AugAssign(target) | ast.keyword("out", target):
            yield target
        case ast.Call(ast.Name(name)) if helpers.get(
            name, name not in helpers and name not in _READERS | _LOOKERS
        ):
            yield from (*node.args, *(keyword.value for keyword in node.keywords))
        case ast.Expr(ast.Call(ast.Attribute(owner), args)):  # A call for its effect, such as `x.sort()`.
            yield from (owner, *args)
        case ast.Call(ast.Attribute(ast.Name("np"), name), args) if isinstance(
            getattr(np, name, 0), np.ufunc
        ):
            yield from args[getattr(np, name).nin :]


def _bindings(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign(targets, value):
            yield from ((target, value) for target in targets if not isinstance(target, ast.Subscript))
        case ast.For(target, value) | ast.comprehension(target, value) | ast.NamedExpr(target, value):
            yield target, value
        case ast.Call(ast.Attribute(owner, "append" | "extend" | "insert"), args):
            yield from ((owner, arg) for arg in args)


def _sources(node: ast.AST) -> set[str]:
    """The names whose memory a value may lie in."""
    if is_fresh(node) or (isinstance(node, ast.Attribute) and node.attr in _FACTS):
        return set()
    if isinstance(node, ast.Name):
        return {node.id} - {"np"}
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return set().union(*map(_sources, (*node.args, *node.keywords)))
    parts = [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return set().union(*map(_sources, parts))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
