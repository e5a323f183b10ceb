"""Rewrites that keep NumPy's meaning where a library's habits differ, or refuse where none can."""

import ast
import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeGuard

from npbench.derive.array_module.ownership import Ownership, is_fresh
from npbench.derive.array_module.quirks import Habits
from npbench.derive.program import Program
from npbench.errors import Unsupported

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
}
_PLAIN = {name: getattr(operator, f"__{name}__") for name in _OPERATORS.values()}
_IN_PLACE = {name: getattr(operator, f"__i{name}__") for name in _OPERATORS.values()}


def numpy_names(program: Program) -> Iterator[tuple[str, ast.Attribute]]:
    """Each use of `np.<name>`, outer names before the modules that they are in."""
    for node in ast.walk(program.tree()):
        if isinstance(node, ast.Attribute):
            root, *path = ast.unparse(node).split(".")
            if root == "np" and all(part.isidentifier() for part in path):
                yield ast.unparse(node), node


class Guards(ast.NodeTransformer):
    """Puts calls to its own `_guard_*` methods into a program."""

    def __init__(self, program: Program, name: str, module: ModuleType, array: type, habits: Habits) -> None:
        self.program = program
        self.name = name
        self.module = module
        self.array = array
        self.habits = habits
        self.writes: list[tuple[str, ast.AST]] = []

    def insert(self) -> None:
        for name, function in self.program.functions.items():
            self.ownership = Ownership(function, entry=name == self.program.entry)
            self.visit(function)

    def names(self) -> dict[str, Callable[..., Any]]:
        """What the rewritten program needs in its namespace."""
        return {name: getattr(self, name) for name in dir(self) if name.startswith("_guard_")}

    def first_write(self, name: str) -> ast.AST:
        """The statement that most likely updates the argument `name`."""
        places = sorted(self.writes, key=lambda write: write[0] != name)
        return places[0][1] if places else self.program.functions[self.program.entry]

    # Before the run

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.target, ast.Name):
            self.check_write(node.target)
            return self.generic_visit(node)
        name = node.target.id
        self.writes.append((name, node))
        details = ast.Constant(_OPERATORS[type(node.op)]), ast.Constant(self.ownership.is_unseen(name))
        arguments = [ast.Name(name, ast.Load()), self.visit(node.value), *details]
        return ast.copy_location(ast.Assign([node.target], _call("update", node, *arguments)), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        stores = [part for target in node.targets for part in ast.walk(target) if _is_store(part)]
        for store in stores:
            self.check_write(store)
        overlaps = any(self.ownership.may_overlap(store, node.value) for store in stores)
        self.generic_visit(node)
        if overlaps and self.habits.shares_writes:
            node.value = _call("snapshot", node, node.value)
        unpacked = [target for target in node.targets if isinstance(target, ast.Tuple | ast.List)]
        return [node, *(statement for target in unpacked for statement in self.detach(target))]

    def visit_For(self, node: ast.For) -> ast.AST:
        counts = isinstance(node.iter, ast.Call) and ast.unparse(node.iter.func) == "range"
        self.generic_visit(node)
        node.body[:0] = [] if counts else self.detach(node.target)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        if not self.habits.detaches_elements:
            node.iter = _call("elements", node.iter, node.iter)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        # A call for its effect. Where arrays are values, `x.sort()` returns the sorted array and leaves `x`.
        self.generic_visit(node)
        call = node.value
        effect = isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
        if effect and not self.habits.shares_writes:
            node.value = _call("effect", node, call)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        consumed = self.ownership.is_consumed(node)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        plain = all(isinstance(part, ast.Slice) for part in parts)
        harmless = plain and isinstance(node.ctx, ast.Load) and (consumed or is_fresh(node.value))
        self.generic_visit(node)
        for part in parts:
            if isinstance(part, ast.Slice) and part.step and not self.habits.slices_backwards:
                if not (harmless and ast.unparse(part) == "::-1"):
                    part.step = _call("step", node, part.step)
        sliced = any(isinstance(part, ast.Slice) for part in parts)
        if self.habits.detaches_elements or consumed or sliced or not isinstance(node.ctx, ast.Load):
            return node
        return _call("element", node, node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function = ast.unparse(node.func)
        if function == "range" and not self.habits.counts_with_elements:
            node.func = ast.copy_location(ast.Name("_guard_range", ast.Load()), node)
        if function in ("min", "max") and not self.habits.detaches_elements:
            return _call("element", node, node)
        if any(keyword.arg == "out" for keyword in node.keywords) and not self.habits.shares_writes:
            raise self.program.refusal(node, f"{self.name} cannot write a result to `out`")
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow) and ast.unparse(node.right) == "2" and hasattr(self.module, "square"):
            return _call("square", node, node.left)
        return node

    def check_write(self, target: ast.expr) -> None:
        base = getattr(target, "value", None)
        name = base.id if isinstance(base, ast.Name) else ""
        self.writes.append((name, target))
        if not (self.habits.shares_writes or self.ownership.is_unseen(name)):
            raise self.program.refusal(target, f"{self.name} cannot update an argument or a view in place")

    def detach(self, target: ast.expr) -> list[ast.stmt]:
        """Statements that make values of the elements that unpacking or a loop has just bound."""
        if self.habits.detaches_elements:
            return []
        names = [n for n in ast.walk(target) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        return [
            ast.copy_location(ast.Assign([name], _call("element", name, ast.Name(name.id, ast.Load()))), name)
            for name in names
        ]

    # During the run

    def _guard_update(self, target: Any, value: Any, operation: str, unseen: bool) -> Any:
        if not isinstance(target, self.array):
            return _IN_PLACE[operation](target, value)
        array: Any = target
        if array.ndim == 0:  # NumPy has an immutable scalar here.
            return _PLAIN[operation](array, value)
        if self.habits.shares_writes:
            return _IN_PLACE[operation](array, value)
        if not unseen:
            raise Unsupported(f"{self.name} cannot update an argument, a view or a shared array in place")
        result = _PLAIN[operation](array, value)
        return result if result.dtype == array.dtype else self.module.asarray(result, dtype=array.dtype)

    def _guard_element(self, value: Any) -> Any:
        return value.copy() if getattr(value, "ndim", None) == 0 else value

    def _guard_elements(self, values: Any) -> Iterator[Any]:
        return map(self._guard_element, values)

    def _guard_snapshot(self, value: Any) -> Any:
        """NumPy reads the right side before it writes the left, even where they overlap."""
        return value.copy() if getattr(value, "ndim", 0) > 0 and hasattr(value, "copy") else value

    def _guard_effect(self, result: Any) -> None:
        if isinstance(result, self.array):
            raise Unsupported(f"{self.name} returns a new array here, where NumPy updates one in place")

    def _guard_step(self, step: Any) -> Any:
        if step is not None and step < 0:
            raise Unsupported(f"{self.name} does not slice backwards as NumPy does")
        return step

    def _guard_range(self, *bounds: Any) -> range:
        return range(*map(int, bounds))

    def _guard_square(self, value: Any) -> Any:
        """As NumPy does: a general power is slower and, for complex numbers, less exact."""
        return self.module.square(value) if isinstance(value, self.array) else value**2


def _call(guard: str, place: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(f"_guard_{guard}", ast.Load()), list(arguments), []), place)


def _is_store(node: ast.AST) -> TypeGuard[ast.Subscript | ast.Attribute]:
    return isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
