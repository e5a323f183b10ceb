"""Loops and branches of the graph, as functions that the port's `for_loop`, `while_loop` and `if_else` call."""

from collections.abc import Sequence
from dataclasses import dataclass

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.build import INT
from npbench.derive.core.sharing import Liveness
from npbench.derive.lowerings.values.nodes import Branch, Known, Loop, Repeat, is_static
from npbench.derive.printers.onnx.arrays import listed
from npbench.derive.printers.onnx.library import Library
from npbench.derive.printers.onnx.rows import Collect, WithRows
from npbench.derive.printers.python import call, indented


@dataclass(frozen=True)
class Fail(n.Stmt):
    """Stops the graph with an error, if the test holds."""

    test: n.Expr
    error: str
    message: str


class Statements(Library):
    def function(self, function: n.Function) -> list[str]:
        self.names = walk.Names.within(function, self.program)
        self.liveness = Liveness(function, in_sizes=False)
        lines = _returning_at_once(super().function(function))
        return [line for k, line in enumerate(lines) if line or (lines[k - 1] and not _opens(lines[k - 1]))]

    def print_Invoke(self, node: n.Invoke) -> str:
        pairs = zip(self.program.function(node.name).params, node.args, strict=True)
        return call(
            node.name, *(self(arg) if type(param) is Known else self.traced(arg) for param, arg in pairs)
        )

    def traced(self, value: n.Expr) -> str:
        return call("tensor", self.natural(value, value.dtype)) if is_static(value) else self(value)

    def block(self, block: n.Block) -> list[str]:
        lines = super().block(block)
        if block is self.current.body:  # The results come next.
            self.place = self.current.end
        return lines

    def print_Assign(self, node: n.Assign) -> list[str]:
        target, value = node.target, node.value
        if value.dtype != target.dtype:
            return [f"{target.name} = {self.typed(value, target.dtype)}"]
        return super().print_Assign(node)

    def print_Check(self, node: n.Check) -> list[str]:
        if is_static(node.left) and is_static(node.right):
            return super().print_Check(node)
        return [call("check_lengths", self(node.left), self(node.right))]

    def print_Fail(self, node: Fail) -> list[str]:
        return [call("fail_if", self(node.test), node.error, repr(node.message))]

    def local(self, name: str, params: Sequence[n.Var], body: n.Block, results: Sequence[str]) -> list[str]:
        lines = self.block(body)
        if results or all(not line or line.startswith("#") for line in lines):
            lines.append(f"return {', '.join(results)}".strip())
        return ["", *_returning_at_once([f"def {name}({', '.join(_names(params))}):", *indented(lines)]), ""]

    def print_Collect(self, node: Collect) -> list[str]:
        return []

    def print_WithRows(self, node: WithRows) -> str:
        return call("put_rows", self(node.array), self(node.first), node.rows, axis=node.axis or None)

    def print_Loop(self, node: Loop) -> list[str]:
        name, carried = self.names.new(f"for_{node.var.name.strip('_') or 'each'}"), _names(node.carried)
        collected = [one for one in node.body if isinstance(one, Collect)]
        bounds = [node.start, node.stop, node.step]
        if node.step == build.const(1):
            bounds = bounds[node.start == build.const(0) : 2]
        limits = listed([self.natural(bound, INT) for bound in bounds])
        body = self.local(
            name, [node.var, *node.carried], node.body, carried + [one.row.name for one in collected]
        )
        targets = carried + [one.into for one in collected]
        return [*body, _assigning(targets, call("for_loop", limits, name, *carried))]

    def print_Repeat(self, node: Repeat) -> list[str]:
        name, carried = self.names.new("repeat"), _names(node.carried)
        test = f"lambda {', '.join(carried)}: {self(node.test)}"
        body = self.local(name, node.carried, node.body, carried)
        return [*body, _assigning(carried, call("while_loop", test, name, *carried))]

    def print_Branch(self, node: Branch) -> list[str]:
        targets, test = _names(node.targets), self(node.test)
        # What a side assigns is local to its function, so the value from before must be passed in.
        changed = {one.name: one for statement in walk.find(node, n.Stmt) for one in walk.targets(statement)}
        given = [one for name, one in changed.items() if name in self.liveness.before(node)]
        lines, sides = [], []
        for hint, block in (("if_so", node.body), ("if_not", node.orelse)):
            if block:
                sides.append(self.names.new(hint))
                lines += self.local(sides[-1], given, block, targets)
            else:
                kept = targets[0] if len(targets) == 1 else f"({', '.join(targets)})"
                sides.append(f"lambda {', '.join(_names(given))}: {kept}")
        return [*lines, _assigning(targets, call("if_else", test, *sides, *_names(given)))]


def _names(variables: Sequence[n.Var]) -> list[str]:
    return [one.name for one in variables]


def _opens(line: str) -> bool:
    """Whether it belongs with the next line."""
    return line.endswith(":") or line.lstrip().startswith("#")


def _assigning(names: Sequence[str], value: str) -> str:
    return f"{', '.join(names)} = {value}" if names else value


def _returning_at_once(function: list[str]) -> list[str]:
    """Without a last assignment that only names the results."""
    *lines, before, last = function
    assigned = f"    {last.removeprefix('    return ')} = "
    return (
        [*lines, f"    return {before.removeprefix(assigned)}"] if before.startswith(assigned) else function
    )
