"""What has to be read from the syntax before a function is traced."""

import ast
from collections.abc import Iterable, Iterator

from npbench.derive.program import Program

LoopNode = ast.For | ast.While
_SCOPES = (ast.FunctionDef, ast.Lambda)


def simplify(program: Program) -> None:
    """Leave `break` as the only way out of a loop, by rewriting `return` in loops and their `else`."""
    for function in ast.walk(program.tree()):
        if isinstance(function, ast.FunctionDef):
            function.body = _simplified(function.body, None)


def _simplified(block: list[ast.stmt], loop: LoopNode | None) -> list[ast.stmt]:
    statements: list[ast.stmt] = []
    for node in block:
        if isinstance(node, ast.Return) and loop:
            value = ast.unparse(node.value) if node.value else "None"
            statements += _parse(f"__result = {value}; __returned = True; break", node)
        elif isinstance(node, ast.Break) and loop and loop.orelse:
            statements += _parse(f"{_completed(loop)} = False; break", node)
        elif isinstance(node, LoopNode):
            statements += _simplified_loop(node, loop)
        else:
            if isinstance(node, ast.If | ast.With):
                node.body = _simplified(node.body, loop)
            if isinstance(node, ast.If):
                node.orelse = _simplified(node.orelse, loop)
            statements.append(node)
    return statements


def _simplified_loop(node: LoopNode, outer: LoopNode | None) -> list[ast.stmt]:
    statements: list[ast.stmt] = [node]
    if any(isinstance(child, ast.Return) for child in _own(node.body)):
        leave = "break" if outer else "return __result"
        statements = [*_parse("__returned = False", node), node, *_parse(f"if __returned: {leave}", node)]
    node.body = _simplified(node.body, node)
    if node.orelse:
        start, end = _parse(f"{_completed(node)} = True\nif {_completed(node)}: pass", node)
        assert isinstance(end, ast.If)
        end.body, node.orelse = _simplified(node.orelse, outer), []
        statements = [start, *statements, end]
    return statements


def _completed(loop: LoopNode) -> str:
    return f"__completed_{loop.lineno}"


def _parse(text: str, place: ast.AST) -> list[ast.stmt]:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    return tree.body


def as_loops(node: ast.ListComp | ast.GeneratorExp, summed: bool) -> list[ast.stmt]:
    """The body of a function that returns the list that the comprehension makes, or its sum."""
    lines = []
    for clause in node.generators:
        lines.append(f"for {ast.unparse(clause.target)} in ({ast.unparse(clause.iter)}):")
        lines += [f"if ({ast.unparse(test)}):" for test in clause.ifs]
    item = ast.unparse(node.elt)
    lines.append(f"__made = __made + ({item})" if summed else f"__made.append(({item}))")
    loops = "\n".join(" " * depth + line for depth, line in enumerate(lines))
    return _parse(f"__made = {0 if summed else []}\n{loops}\nreturn __made", node)


def _own(nodes: Iterable[ast.AST], skip: tuple[type, ...] = _SCOPES) -> Iterator[ast.AST]:
    """The nodes under `nodes`, without the insides of those in `skip`."""
    for node in nodes:
        yield node
        if not isinstance(node, skip):
            yield from _own(ast.iter_child_nodes(node), skip)


def assigned(nodes: Iterable[ast.AST]) -> set[str]:
    own = list(_own(nodes, (*_SCOPES, ast.ListComp, ast.GeneratorExp)))
    names = {node.id for node in own if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    return names | {node.name for node in own if isinstance(node, ast.FunctionDef)}


def appended(block: list[ast.stmt]) -> set[str]:
    """The names `x` for which there is an `x.append`."""
    methods = [node for node in _own(block) if isinstance(node, ast.Attribute) and node.attr == "append"]
    return {node.value.id for node in methods if isinstance(node.value, ast.Name)}


def breaks(loop: LoopNode) -> bool:
    return any(isinstance(node, ast.Break) for node in _own(loop.body, (*_SCOPES, ast.For, ast.While)))


def is_innermost(loop: LoopNode) -> bool:
    return not any(isinstance(node, LoopNode) for node in _own(loop.body))


def _used(node: ast.AST) -> set[str]:
    names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return names | assigned([node]) if isinstance(node, ast.AugAssign) else names


def live_variables(body: list[ast.stmt]) -> dict[LoopNode, set[str]]:
    """For each loop of a function, the variables whose value may be read after an iteration."""
    captured = {name for node in _own(body) if isinstance(node, _SCOPES) for name in _used(node)}
    found: dict[LoopNode, set[str]] = {}

    def before(block: list[ast.stmt], live: set[str], exits: tuple[set[str], set[str]]) -> set[str]:
        for node in reversed(block):
            if isinstance(node, ast.If):
                live = _used(node.test) | before(node.body, live, exits) | before(node.orelse, live, exits)
            elif isinstance(node, ast.With):
                live = before(node.body, live, exits)
            elif isinstance(node, LoopNode):
                targets = assigned([node.target]) if isinstance(node, ast.For) else set()
                head = live | (_used(node.test) if isinstance(node, ast.While) else set())
                head |= before(node.body, head, (live, head)) - targets
                before(node.body, head, (live, head))  # Only now are the inner loops' own complete.
                found[node] = head | captured
                live = head | (_used(node.iter) if isinstance(node, ast.For) else set())
            elif isinstance(node, ast.Break | ast.Continue):
                live = exits[isinstance(node, ast.Continue)]
            elif isinstance(node, ast.Return):
                live = _used(node)
            else:
                live = (live - assigned([node]) if isinstance(node, ast.Assign) else live) | _used(node)
        return live

    before(body, set(), (set(), set()))
    return found
