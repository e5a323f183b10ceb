"""Edits that keep NumPy's meaning where a library's habits differ, or refuse where none can."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from npbench.derive.normal_form.text import Editor
from npbench.derive.printers.array_module.habits import Habits
from npbench.derive.printers.array_module.ownership import Ownership, is_fresh
from npbench.derive.printers.array_module.ranks import NUMBER, NUMBERS, Rank, is_array

_OPERATORS = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.Div: ("/", "truediv"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("**", "pow"),
    ast.MatMult: ("@", "matmul"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
}
#: What an edit calls where the source does not say whether a value is an array. `{xp}` is the library's alias.
SUPPORT = {
    "_element": '''\
def _element(value):
    """In {name} an element is a view, which would follow later writes to its array."""
    return value.copy() if getattr(value, "ndim", None) == 0 else value''',
    "_snapshot": '''\
def _snapshot(value):
    """NumPy reads the right side before it writes the left, even where they overlap."""
    return value.copy() if getattr(value, "ndim", 0) > 0 else value''',
    "_update": '''\
def _update(target, operation, value):
    """NumPy's `+=` and its kin write to an array, but give an element a new value."""
    prefix = "" if getattr(target, "ndim", None) == 0 else "i"
    return getattr(operator, f"__{{prefix}}{{operation}}__")(target, value)''',
    "_like": '''\
def _like(old, new):
    """An array that NumPy updates in place keeps its dtype."""
    return {xp}.asarray(new, dtype=old.dtype) if getattr(old, "ndim", 0) > 0 else new''',
    "_unless_array": """\
def _unless_array(target, value):
    if getattr(target, "ndim", 0) > 0:
        raise NotImplementedError("{name} cannot update an argument, a view or a shared array in place")
    return value""",
    "_in_place": """\
def _in_place(result):
    if hasattr(result, "ndim"):
        raise NotImplementedError("{name} returns a new array here, where NumPy updates one in place")""",
    "_forwards": """\
def _forwards(step):
    if step is not None and step < 0:
        raise NotImplementedError("{name} does not slice backwards as NumPy does")
    return step""",
    "_square": '''\
def _square(value):
    """As NumPy does: a general power is slower and, for complex numbers, less exact."""
    return {xp}.square(value) if getattr(value, "ndim", 0) > 0 else value**2''',
}


@dataclass(frozen=True)
class Library:
    #: The module's name, and what the file calls it.
    name: str
    alias: str
    habits: Habits
    #: Whether it has a dotted name, such as `linalg.solve`.
    has: Callable[[str], bool]


def numpy_names(tree: ast.AST) -> Iterator[tuple[str, ast.Attribute]]:
    """Each use of `np.<name>`, outer names before the modules that they are in."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            root, *path = ast.unparse(node).split(".")
            if root == "np" and all(part.isidentifier() for part in path):
                yield ".".join(path), node


class Guards(ast.NodeVisitor):
    """Edits one function."""

    def __init__(
        self, editor: Editor, library: Library, rank: Callable[[ast.expr], Rank], entry: bool
    ) -> None:
        self.editor = editor
        self.library = library
        self.habits = library.habits
        self.rank = rank
        self.ownership = Ownership(editor.tree, entry)

    def refuse(self, node: ast.AST, cause: str) -> None:
        raise self.editor.place(node).refusal(f"{self.library.name} {cause}")

    def call(self, function: str, node: ast.expr) -> None:
        bare = isinstance(node, ast.Tuple | ast.NamedExpr)
        self.editor.wrap(node, f"{function}({'(' * bare}", f"{')' * bare})")

    def copy(self, node: ast.expr) -> None:
        simple = isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call)
        self.editor.wrap(node, *(("", ".copy()") if simple else ("(", ").copy()")))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        """What is formatted is only read, and its place in the text is not always known."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        for part in (*node.decorator_list, node.args, *node.body):
            self.visit(part)
        self.annotation(node.returns)

    def visit_arg(self, node: ast.arg) -> None:
        self.annotation(node.annotation)

    def annotation(self, node: ast.expr | None) -> None:
        for name, use in numpy_names(node) if node else ():
            if "." not in name:
                self.visit(use)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if ast.unparse(node) == "np.newaxis" and not self.library.has("newaxis"):
            self.editor.replace(node, "None")
        elif ast.unparse(node.value) != "np":
            self.generic_visit(node)
        elif self.library.has(node.attr):  # What it lacks is in an annotation, or has been refused.
            self.editor.replace(node.value, self.library.alias)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.generic_visit(node)
        target, rank = node.target, self.rank(node.target)
        if isinstance(node.value, ast.Subscript | ast.Attribute):
            self.read_first(target, node.value)
        if not isinstance(target, ast.Name):
            return self.check_write(target)
        name, (symbol, operation) = target.id, _OPERATORS[type(node.op)]
        if rank in (NUMBER, NUMBERS):
            return
        if rank == 0:  # NumPy has an immutable scalar here.
            self.rebind(node, f"{name} {symbol} ", "")
        elif self.habits.shares_writes:
            if rank is None and not self.habits.detaches_elements:
                self.rebind(node, f'_update({name}, "{operation}", ', ")")
        elif self.ownership.is_unseen(name):
            self.rebind(node, f"_like({name}, {name} {symbol} ", ")")
        elif rank is None:
            self.editor.wrap(node.value, f"_unless_array({name}, (", "))")
        else:
            self.refuse(node, "cannot update an argument, a view or a shared array in place")

    def rebind(self, node: ast.AugAssign, before: str, after: str) -> None:
        """`x += y` becomes `x = <before>y<after>`."""
        symbol = f"{_OPERATORS[type(node.op)][0]}="
        start = self.editor.find(symbol, self.editor.end(node.target))
        loose = not ast.unparse(ast.BinOp(node.target, node.op, node.value)).endswith(
            f" {ast.unparse(node.value)}"
        )
        brackets = isinstance(node.value, ast.Tuple) or (loose and not before.endswith(", "))
        self.editor.splice(start, start + len(symbol), f"= {before}{'(' * brackets}".rstrip())
        self.editor.wrap(node, "", ")" * brackets + after)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        for store in (part for target in node.targets for part in ast.walk(target) if _is_store(part)):
            self.check_write(store)
        any(self.read_first(target, node.value) for target in node.targets if _is_store(target))
        for target in node.targets:
            # The parts of a tuple that is written out have been seen to one by one.
            flat = isinstance(node.value, ast.Tuple) and all(
                isinstance(one, ast.Name) or _is_store(one) for one in getattr(target, "elts", ())
            )
            if isinstance(target, ast.Tuple | ast.List) and not flat:
                for statement in self.detached(target):
                    self.editor.follow(node, statement)

    def read_first(self, target: ast.expr, value: ast.expr) -> bool:
        """Copy a value that may overlap the target, and say whether it was."""
        rank, key = self.rank(value), getattr(value, "slice", None)
        if key and is_array(self.rank(key)):  # Indexing with an array copies.
            return False
        if not all(one is None or one > 0 for one in (rank, self.rank(target))):
            return False
        if not (self.habits.shares_writes and self.ownership.may_overlap(target, value)):
            return False
        self.copy(value) if is_array(rank) else self.call("_snapshot", value)
        return True

    def visit_For(self, node: ast.For) -> None:
        self.generic_visit(node)
        if self.rank(node.iter) != NUMBERS:
            for statement in self.detached(node.target):
                self.editor.precede(node.body[0], statement)

    def detached(self, target: ast.expr) -> list[str]:
        """Statements that make values of the elements that unpacking or a loop has just bound."""
        names = [
            one for one in ast.walk(target) if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)
        ]
        wanted = [name.id for name in names if self.rank(name) in (0, None) and name.id != "_"]
        return [] if self.habits.detaches_elements else [f"{name} = _element({name})" for name in wanted]

    def visit_comprehension(self, node: ast.comprehension) -> None:
        self.generic_visit(node)
        if not self.habits.detaches_elements and self.rank(node.target) in (0, None):
            self.editor.wrap(node.iter, "map(_element, ", ")")

    def visit_Expr(self, node: ast.Expr) -> None:
        # A call for its effect. Where arrays are values, `x.sort()` returns the sorted array and leaves `x`.
        self.generic_visit(node)
        effect = isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute)
        if effect and not self.habits.shares_writes:
            self.call("_in_place", node.value)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.generic_visit(node)
        consumed, loaded = self.ownership.is_consumed(node), isinstance(node.ctx, ast.Load)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        slices = [part for part in parts if isinstance(part, ast.Slice)]
        harmless = slices == parts and loaded and (consumed or is_fresh(node.value))
        for part in () if self.habits.slices_backwards else slices:
            if part.step and not (
                isinstance(part.step, ast.Constant) or (harmless and ast.unparse(part) == "::-1")
            ):
                self.call("_forwards", part.step)
        if (
            loaded
            and not (self.habits.detaches_elements or consumed or slices)
            and self.rank(node) in (0, None)
        ):
            self.copy(node) if self.rank(node) == 0 else self.call("_element", node)

    def stays_a_number(self, node: ast.Call) -> bool:
        """Whether it is a ufunc of plain numbers, which the library would not take."""
        owner, _, name = ast.unparse(node.func).partition(".")
        if self.habits.computes_with_numbers or not self.habits.takes_numpy_scalars or node.keywords:
            return False
        is_ufunc = owner == "np" and isinstance(getattr(np, name, None), np.ufunc)
        return is_ufunc and all(
            self.rank(arg) == NUMBER or (isinstance(arg, ast.Call) and self.stays_a_number(arg))
            for arg in node.args
        )

    def visit_Call(self, node: ast.Call) -> None:
        function = ast.unparse(node.func)
        if self.stays_a_number(node):
            for arg in node.args:
                self.visit(arg)
            return
        self.generic_visit(node)
        if (
            function in ("np.tril", "np.triu") and len(node.args) == 2
        ):  # The array API takes it by name alone.
            self.editor.wrap(node.args[1], "k=", "")
        for arg in node.args if function == "range" and not self.habits.counts_with_elements else ():
            if self.rank(arg) != NUMBER and not isinstance(arg, ast.Starred):
                self.call("int", arg)
        if function in ("min", "max") and not self.habits.detaches_elements:
            if len(node.args) == 1 and not self.ownership.is_consumed(node):
                self.call("_element", node)
        if any(keyword.arg == "out" for keyword in node.keywords) and not self.habits.shares_writes:
            self.refuse(node, "cannot write a result to `out`")

    def visit_BinOp(self, node: ast.BinOp) -> None:
        """As NumPy does, `x**2` is a square: a general power is slower and, for complex numbers, less exact."""
        self.generic_visit(node)
        editor, rank = self.editor, self.rank(node.left)
        if (
            isinstance(node.op, ast.Pow)
            and editor.source(node).endswith("2")
            and editor.source(node.right) == "2"
        ):
            if self.library.has("square") and (rank is None or rank > 0):
                bare = editor.start(node.left) == editor.start(node)
                editor.splice(editor.find("**", editor.end(node.left)), editor.end(node), ")" * bare)
                editor.wrap(
                    node, ("_square" if rank is None else f"{self.library.alias}.square") + "(" * bare, ""
                )

    def check_write(self, target: ast.expr) -> None:
        base = getattr(target, "value", None)
        if not (self.habits.shares_writes or self.ownership.is_unseen(getattr(base, "id", ""))):
            self.refuse(target, "cannot update an argument or a view in place")


def _is_store(node: ast.AST) -> TypeGuard[ast.Subscript | ast.Attribute]:
    return isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
