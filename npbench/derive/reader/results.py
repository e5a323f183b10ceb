"""What a function gives back, as Python over the entry's flat results: its value, and changes to its arguments."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sharing import Sharing
from npbench.derive.reader import crowds, host, lists, objects, packing
from npbench.derive.reader import values as v
from npbench.derive.reader.arguments import Arguments
from npbench.derive.recipes import table
from npbench.records import LEFT_OUT

_MISSING = object()


class Results:
    def __init__(self, arguments: Arguments) -> None:
        self.reader, self.arguments = arguments.reader, arguments
        self.outputs: list[n.Expr] = []
        self.is_returned = True

    def returned(self, value: Any) -> str:
        if type(value) is tuple and len(value) > 1 and id(value) not in self.arguments.given:
            return ", ".join(map(self.template, value))
        return "" if value is None else self.template(value)

    def changes(self) -> list[str]:
        """The statements that bring the caller's lists, dicts and objects up to date, the innermost first."""
        self.is_returned, lines = False, list[str]()
        for text, crowd in self.arguments.crowds.items():
            lines += self._changes_in(_escaped(text), crowd)
        for text, holder, old in self.arguments.given.values():
            text, new = _escaped(text), holder.fields if isinstance(holder, v.Instance) else holder
            if rows := v.rows_of(new):
                if rows.fields != old or rows.origin in self.reader.written_lists:
                    lines.append(f"{text}[:] = {self.built(new, True)}")
            elif isinstance(new, list) and len(new) != len(old):
                lines.append(f"{text}[:] = {self.built(new, True)}")
            else:
                before, after = _by_key(old), _by_key(new)
                for key in before | after:
                    place = (
                        f"{text}.{key}"
                        if isinstance(holder, v.Instance)
                        else f"{text}[{_escaped(repr(key))}]"
                    )
                    if key not in after:
                        lines.append(f"del {place}")
                    elif before.get(key, _MISSING) is not after[key]:
                        lines.append(f"{place} = {self.template(after[key], True)}")
        return lines

    def _changes_in(self, text: str, crowd: crowds.Crowd) -> Iterator[str]:
        scope = self.reader.scope
        function = n.Function("", tuple(scope.params), tuple(scope.block), ())
        written = Sharing(function, self.reader.function_named).changed_by(function.body)
        for name, column in crowd.fields["columns"].items():
            if column.name in written:
                values = self.template(column, True) + ".tolist()" * (name in crowd.weak)
                place = f"_one.{name}" + "[...]" * (name not in crowd.assigned)
                yield f"for _one, _value in zip({text}, {values}): {place} = _value"

    def template(self, value: Any, on_host: bool = False) -> str:
        """With a field for each array and number. Those are added to `outputs`."""
        given = self.arguments.given.get(id(value))
        is_whole = given is not None and given[0].isidentifier()
        return given[0] if given and is_whole else self.built(value, on_host)

    def built(self, value: Any, on_host: bool) -> str:
        def each(items: Any, on_host: bool = on_host) -> list[str]:
            return [self.template(item, on_host) for item in items]

        if isinstance(value, v.Generator | v.Range):
            value = self.reader.call(list, [value])
        if rows := v.rows_of(value):
            if isinstance(rows.form, packing.Packed):
                return self._unpacked(lists.as_array(rows), rows.form)
            return _listed(self.template(lists.as_array(rows), True), [rows.form])
        if isinstance(value, (n.Expr, *v.NUMBERS)):
            self.outputs.append(value if isinstance(value, n.Expr) else build.const(value))
            return f"{{{len(self.outputs) - 1}{':host' * on_host}}}"
        if value is None or type(value) is str:
            return _escaped(repr(value))
        if isinstance(value, np.dtype):
            return f"np.dtype({value.name!r})"
        if isinstance(value, dict):
            pairs = zip(map(repr, value), each(value.values()), strict=True)
            return f"{{{{{', '.join(f'{_escaped(key)}: {item}' for key, item in pairs)}}}}}"
        if type(value) in (tuple, list):
            items = ", ".join(each(value))
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, v.Maybe):
            return (
                f"({self.template(value.value, on_host)} if {self.template(value.present, True)} else None)"
            )
        if isinstance(value, v.OneOf):
            return f"{self.template(value.options)}[{self.template(value.index, True)}]"
        if isinstance(value, v.Message):
            return value.code.format(*each(value.parts, True))
        for text, crowd in self.arguments.crowds.items():
            if value is crowd:
                return _escaped(text)
            if isinstance(value, crowds.Member) and value.fields["<crowd>"] is crowd:
                return f"{_escaped(text)}[{self.template(value.fields['<at>'], True)}]"
        if isinstance(value, host.Foreign):
            return value.code
        if (own := objects.method(value, "as_python")) and table.is_recipe(value.kind):
            code, *parts = self.reader.call(own, [])
            return str(code.format(*each(parts, True)))
        if isinstance(value, tuple | v.Instance) and self.is_returned:
            return self._object(value, each)
        what = v.described(self.reader.usable(value))
        where = "returns" if self.is_returned else "leaves in an argument"
        raise self.reader.refusal(f"the function {where} {what}; give back arrays, numbers and text instead")

    def _unpacked(self, rows: n.Expr, form: packing.Packed) -> str:
        pairs = zip(form.columns(rows), form.parts, strict=True)
        columns = [self.template(column, True) + ".tolist()" * part.weak for column, part in pairs]
        item = form.filled(v.Message(f"_item[{at}]", (), "") for at in range(len(columns)))
        return f"[{self.built(item, True)} for _item in zip({', '.join(columns)})]"

    def _object(self, value: Any, each: Any) -> str:
        """A port does not have the user's classes."""
        kind = objects.kind_of(value)
        if not table.is_recipe(kind) and kind is not SimpleNamespace:
            self.reader.remark(LEFT_OUT, f"the methods of the {kind.__name__} that is returned")
        if isinstance(value, v.Instance):
            pairs = zip(value.fields, each(value.fields.values()), strict=True)
            return f"SimpleNamespace({', '.join(f'{name}={item}' for name, item in pairs)})"
        self.reader.definitions[
            f"{kind.__name__} = namedtuple({kind.__name__!r}, {list(value._fields)!r})"
        ] = None
        return f"{kind.__name__}({', '.join(each(value))})"


def _by_key(content: Any) -> dict[Any, Any]:
    return dict(enumerate(content)) if isinstance(content, list) else content


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _listed(array: str, form: Any, depth: int = 1) -> str:
    """The lists and tuples that an array stands for, as Python."""
    if isinstance(form, tuple):
        items = [_listed(f"{array}[{at}]", one, depth) for at, one in enumerate(form)]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if not isinstance(form, list):
        return array if form is None else f"{type(form.dtype.type().item()).__name__}({array})"
    if isinstance(form[0], n.Type):
        return f"{array}.tolist()"
    row = "_" * depth + "row"
    return (
        f"list({array})" if form[0] is None else f"[{_listed(row, form[0], depth + 1)} for {row} in {array}]"
    )
