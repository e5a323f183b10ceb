"""Which variables may share memory, and which statements may write to it."""

import ast
from collections.abc import Iterable

from npbench.derive.printers.array_module.ownership import VIEWS
from npbench.derive.pythran.simplify import Simplified
from npbench.derive.pythran.trace import Trace, Type

Variable = tuple[str, str]  # a function, and a name in it or "return"


class Aliases:
    """Puts variables that may share memory in one group, named by one of them."""

    def __init__(self, code: Simplified, trace: Trace) -> None:
        self.functions = code.functions
        self.types = trace.types
        self._leaders: dict[Variable, Variable] = {}
        self._homes = {node: name for name, tree in code.functions.items() for node in ast.walk(tree)}
        for node, home in self._homes.items():
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._join((home, name), value)
                case ast.Return(value=ast.expr() as value) if home != code.entry:
                    self._join((home, "return"), value)
                case ast.Call(func=ast.Name(id=name)) if name in self.functions:
                    for parameter, argument in zip(self.functions[name].args.args, node.args, strict=True):
                        self._join((name, parameter.arg), argument)
                case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append"), args=[value]):
                    self._join((home, name), value)
                case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name) as base)], value=value):
                    if self._type(base).kind == "list":
                        self._join((home, name), value)
        self.ever_written = self.written(self.functions.values())

    def group(self, variable: Variable) -> Variable:
        while variable in self._leaders:
            variable = self._leaders[variable]
        return variable

    def sources(self, node: ast.AST) -> set[Variable]:
        """The groups whose memory the value of an expression may share."""
        if not _may_hold_arrays(self._type(node)):
            return set()
        parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
        match node:
            case ast.Name(id=name):
                return {self.group((self._homes[node], name))}
            case ast.Call(func=ast.Name(id=name)) if name in self.functions:
                return {self.group((name, "return"))}
            case ast.Subscript():
                index = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                parts = [] if any(self._type(item).kind == "array" for item in index) else [node.value]
            case ast.Call(func=ast.Attribute(value=base, attr=name)):
                parts = [base, *node.args] if name in VIEWS else []
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.Call() if self._type(node).kind == "array":
                parts = []
        return {group for part in parts for group in self.sources(part)}

    def read(self, tree: ast.AST) -> set[Variable]:
        """The groups that appear anywhere in a tree."""
        return {
            group for node in ast.walk(tree) if isinstance(node, ast.Name) for group in self.sources(node)
        }

    def written(self, trees: Iterable[ast.AST]) -> set[Variable]:
        """The groups whose arrays some statements may change, also through the helpers that they call."""
        groups = set()
        for node in (node for tree in trees for node in ast.walk(tree)):
            match node:
                case ast.Subscript(ctx=ast.Store(), value=base) if self._type(base).kind == "array":
                    groups |= self.sources(base)
                case ast.AugAssign(target=target):
                    groups |= self.sources(target)
                case ast.Call(func=ast.Name(id=name)) if name in self.functions:
                    groups |= self.written([self.functions[name]])
        return groups

    def _type(self, node: ast.AST) -> Type:
        return self.types.get(node, Type("other"))

    def _join(self, variable: Variable, value: ast.expr) -> None:
        for group in self.sources(value):
            if (other := self.group(group)) != (leader := self.group(variable)):
                self._leaders[other] = leader


def _may_hold_arrays(value: Type) -> bool:
    return value.kind in ("array", "list") or any(map(_may_hold_arrays, value.items))
