"""Reading a whole function, given an example of its arguments."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy
from npbench.derive.core import nodes as n
from npbench.derive.reader import calls, definitions, helpers, lists
from npbench.derive.reader import values as v
from npbench.derive.reader.arguments import Arguments
from npbench.derive.reader.reader import Reader
from npbench.derive.reader.target import Target
from npbench.derive.recipes import table
from npbench.errors import Unsupported
from npbench.suites.benchmark import Benchmark


def read_benchmark(bench: Benchmark, data: Mapping[str, Any], target: Target) -> n.Program:
    arguments = {name: data[name] for name in bench.info["input_args"]}
    return read(bench.reference(), arguments, bench.info["output_args"], target, bench.info["func_name"])


def read(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    updates: Sequence[str],
    target: Target,
    name: str = "",
) -> n.Program:
    """`arguments` are given in the function's order, and `updates` names those among them that it writes to.

    The function is not run. Only the types of the arguments count, and what the assumptions record.
    """
    while hasattr(function, "cache_info"):
        function = function.__wrapped__  # type: ignore[attr-defined]
    if not isinstance(function, FunctionType):
        own = getattr(function, "__name__", repr(function))
        raise Unsupported(f"{own} is a {type(function).__name__}, not a plain Python function")
    inlined: set[ast.AST] = set()
    widened: dict[v.Origin, np.dtype[Any]] = {}
    while True:
        try:
            return _read(
                Reader(function, target, inlined, widened),
                function,
                arguments,
                updates,
                name or function.__name__,
            )
        except helpers.MustInline as wanted:
            inlined.add(wanted.args[0])
        except lists.MustWiden as wanted:
            origin, dtype = wanted.args
            widened[origin] = np.result_type(dtype, widened.get(origin, dtype))


def _read(
    reader: Reader, function: FunctionType, given: Mapping[str, Any], updates: Sequence[str], name: str
) -> n.Program:
    closure = reader.closure_of(function)
    reader.outside.reserved |= {name, f"_{name}"}
    signature = inspect.signature(function)
    with reader.new_function(closure):
        try:
            bound = signature.bind(*given.values())
        except TypeError as error:
            raise reader.refusal(f"the arguments do not fit {name} ({error})") from None
        bound.apply_defaults()
        arguments = Arguments(reader)
        fields = {key: arguments.take(value, key) for key, value in bound.arguments.items()}
        if hasattr(function, "__wrapped__"):  # Its own parameters are not those that it shows.
            bound.arguments.update(fields)
            fields = calls.bind(reader, closure, list(bound.args), bound.kwargs, name)
        outputs: list[n.Expr] = []
        returned = helpers.body(reader, closure, fields)
        result = _template(reader, returned, outputs, outermost=True)
        entry = helpers.finished(reader, name, closure, outputs)
        header = _signature(reader, signature)
    own = dict(zip(given, bound.arguments, strict=False))
    interface = n.Interface(
        name,
        header,
        tuple(signature.parameters),
        tuple(arguments.inputs.values()),
        result,
        tuple(own[one] for one in updates),
        arguments.assumptions(entry),
        ast.get_docstring(definitions.module_tree(function)) or "",
        records=tuple(
            {type(one).__name__: one._fields for one in v.reachable(returned) if _is_record(one)}.items()
        ),
    )
    functions = (*(helper.function for helper in reader.helpers.values()), entry)
    program = tidy.without_unused(
        n.Program(
            functions,
            interface,
            reader.constants,
            reader.outside.formulas(),
            tuple(reader.calls),
            arguments.example,
        )
    )
    return tidy.each_function(program, tidy.results_in_place)


def _signature(reader: Reader, signature: inspect.Signature) -> str:
    class Text(str):
        __repr__ = str.__str__

    def plain(param: inspect.Parameter) -> inspect.Parameter:
        if param.default is param.empty:
            return param.replace(annotation=param.empty)
        return param.replace(annotation=param.empty, default=Text(_default(reader, param.default)))

    return str(inspect.Signature([*map(plain, signature.parameters.values())]))[1:-1]


def _default(reader: Reader, value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        return f"np.array({_default(reader, value.tolist())}, {value.dtype.name!r})" + "[()]" * isinstance(
            value, np.generic
        )
    if isinstance(value, float) and not np.isfinite(value):
        return f'float("{value}")'
    if getattr(np, name := getattr(value, "__name__", ""), None) is value is not None:
        return f"np.{name}"
    if any(value is kind for kind in (bool, int, float, complex)):
        return name
    if isinstance(value, np.dtype):
        return f"np.dtype({value.name!r})"
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        raise reader.refusal(
            f"the default {value!r} cannot be written in a port; pass it as an argument"
        ) from None
    return repr(value)


def _is_record(value: Any) -> bool:
    """Whether it is one of the named tuples that NumPy returns. A port could not stand in for the user's own class."""
    return isinstance(value, tuple) and table.is_recipe(type(value))


def _listed(array: str, form: Any, depth: int = 1) -> str:
    """The lists and tuples that an array stands for, as Python."""
    if isinstance(form, tuple):
        items = [_listed(f"{array}[{at}]", one, depth) for at, one in enumerate(form)]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if not isinstance(form, list):
        return array if form is None else f"{type(form.dtype.type().item()).__name__}({array})"
    row = "_" * depth + "row"
    return (
        f"list({array})" if form[0] is None else f"[{_listed(row, form[0], depth + 1)} for {row} in {array}]"
    )


def _template(reader: Reader, value: Any, outputs: list[n.Expr], outermost: bool = False) -> str:
    """The result as Python, with a field for each array and number. Those are added to `outputs`."""
    if rows := v.rows_of(value):
        return _listed(_template(reader, lists.as_array(rows), outputs), [rows.form])
    if isinstance(value, (n.Expr, *v.NUMBERS)):
        outputs.append(value if isinstance(value, n.Expr) else build.const(value))
        return f"{{{len(outputs) - 1}}}"
    if value is None or type(value) is str:
        return "" if outermost and value is None else repr(value).replace("{", "{{").replace("}", "}}")
    if isinstance(value, dict):
        pairs = (
            f"{_template(reader, key, []) if isinstance(key, str) else repr(key)}: {_template(reader, item, outputs)}"
            for key, item in value.items()
        )
        return f"{{{{{', '.join(pairs)}}}}}"
    if _is_record(value):
        return f"{type(value).__name__}({', '.join(_template(reader, item, outputs) for item in value)})"
    if type(value) in (tuple, list):
        items = ", ".join(_template(reader, item, outputs) for item in value)
        if isinstance(value, list):
            return f"[{items}]"
        return items if outermost and len(value) > 1 else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, v.Maybe):
        present = _template(reader, value.present, outputs)
        return f"({_template(reader, value.value, outputs)} if {present} else None)"
    what = v.described(reader.usable(value))
    raise reader.refusal(f"the function returns {what}; return arrays and numbers, in tuples, lists or dicts")
