"""Formatted text. It is made at once if all in it is known, and otherwise by the Python around the port."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from npbench.derive.core import nodes as n
from npbench.derive.reader import values as v

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader


def is_open(value: Any) -> bool:
    """Whether something in it is not known while reading."""
    return any(isinstance(one, n.Expr | v.Holder | v.Special) for one in v.reachable(value))


def made(reader: "Reader", code: str, parts: Sequence[Any], shown: str) -> str | v.Message:
    """`code` has a field for each of `parts`."""
    known = v.mapped(tuple(parts), lambda one, _: reader.plain_if_constant(one))
    message = v.Message(code, reader.scope.settled(known, "shown"), shown)
    return message if is_open(known) else evaluated(reader, message)


def evaluated(reader: "Reader", message: v.Message) -> str:
    code = message.code.format(*(f"parts[{at}]" for at in range(len(message.parts))))
    return str(reader.evaluated(eval, code, {"parts": reader.plain(message.parts)}))


def formatted(reader: "Reader", template: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    fields = ["{}"] * len(args) + [f"{name}={{}}" for name in keywords]
    return made(reader, f"{{}}.format({', '.join(fields)})", [template, *args, *keywords.values()], template)


def joined(reader: "Reader", node: ast.JoinedStr) -> Any:
    """An f-string."""
    fields: list[ast.expr] = []

    def template(part: ast.expr) -> str:
        if not isinstance(part, ast.FormattedValue):
            return str(getattr(part, "value", "")).replace("{", "{{").replace("}", "}}")
        fields.append(part.value)
        conversion = f"!{chr(part.conversion)}" if part.conversion >= 0 else ""
        spec = "".join(map(template, getattr(part.format_spec, "values", ())))
        return f"{{{conversion}{':' * bool(spec)}{spec}}}"

    found = formatted(reader, "".join(map(template, node.values)), reader.values(fields), {})
    return (
        v.Message(found.code, found.parts, ast.unparse(node)[2:-1]) if isinstance(found, v.Message) else found
    )


def shown(value: Any) -> str:
    return value.shown if isinstance(value, v.Message) else value if isinstance(value, str) else "…"
