"""The parts of a port that stay in plain Python: its prologue, and the calls that compiled code hands back."""

import dataclasses
from collections.abc import Mapping, Sequence

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.printers.python import ATOM, PythonPrinter, call, docstring, indented, within

_EXPECTED = '''\
def _expected(value, dtype, *shape):
    """A copy of a library's result, which must have the type that the port was made for. None is any length."""
    array = np.array(value, order="C")
    lengths = tuple(own if length is None else int(length) for length, own in zip(shape, array.shape))
    if array.dtype != dtype or array.ndim != len(shape) or array.shape != lengths:
        raise ValueError(f"this port assumes that a call gives {dtype}{shape}, not {array.dtype}{array.shape}")
    return array[()] if not shape else array'''


def operands(node: n.Host) -> list[n.Expr]:
    """The arguments, and then the lengths that its results are checked against."""
    lengths = [one for own in node.lengths for one in own if one is not None and not node.is_exact]
    found = [*(given for _, given in node.arguments), *lengths]
    return [one for one in dict.fromkeys(found) if not isinstance(one, n.Const)]


def definitions(program: n.Program) -> list[str]:
    calls = walk.find([*program.functions, program.prologue], n.Host)
    found = [_EXPECTED] * any(one.paths and not one.is_exact for one in calls)
    return found + ["\n".join(HostPrinter(program).function(program.prologue))] if program.prologue else found


def function(node: n.Call, known: Mapping[str, str], program: n.Program) -> tuple[str, str]:
    """The name and the text of a function that makes one call. It takes numbers and arrays of any framework."""
    assert isinstance(node.call, n.Host)
    printer, names = (
        HostPrinter(program),
        walk.Names([*program.constants, *(one.name for one in node.targets)]),
    )
    params = {
        one: n.Var(names.new(one.name if isinstance(one, n.Var) else "given"), type=one.type)
        for one in operands(node.call)
    }

    def converted(given: n.Expr) -> n.Expr:
        if given not in params:
            return given
        kind = (
            printer.cast(params[given], given.type) if not given.ndim else f"np.asarray({params[given].name})"
        )
        return n.Var(kind, type=given.type)

    statement = dataclasses.replace(node, call=walk.map_parts(node.call, converted))
    own = n.Function("", tuple(params.values()), (statement,), node.targets)
    taken = walk.Names([*known, *(one.name for one in program.functions), *program.constants])
    name = taken.new(f"_call_{node.call.name.rpartition('.')[2].strip('_') or 'library'}")
    return name, "\n".join(printer.function(dataclasses.replace(own, name=name)))


class HostPrinter(PythonPrinter):
    def function(self, function: n.Function) -> list[str]:
        first, *body = super().function(function)
        kept = [*dict.fromkeys(one.keeps for one in walk.find(function.body, n.Host) if one.keeps)]
        count = len(docstring(function.doc))
        return [first, *body[:count], *indented([f"global {', '.join(kept)}"] * bool(kept)), *body[count:]]

    def print_Call(self, node: n.Call) -> list[str]:
        host = node.call
        if not isinstance(host, n.Host):
            return super().print_Call(node)
        is_call = host.code.endswith(")") and not host.code.startswith("(")
        texts = (self(given) if is_call else within(ATOM, self(given)) for _, given in host.arguments)
        code = host.code.format(*texts)
        if not node.targets:
            return [f"{host.keeps} = {code}" if host.keeps else code]
        whole = code if host.paths == ("",) else "_found"
        return [f"_found = {code}"] * (whole != code) + [
            f"{target.name} = {self._typed(whole + path, target, lengths, host.is_exact)}"
            for target, path, lengths in zip(node.targets, host.paths, host.lengths, strict=True)
        ]

    def _typed(self, text: str, target: n.Var, lengths: Sequence[n.Expr | None], is_exact: bool) -> str:
        if not is_exact:
            shape = ("None" if one is None else self(one) for one in lengths)
            text = call("_expected", text, f'"{target.dtype}"', *shape)
            return text + ".item()" * target.type.weak
        return text
