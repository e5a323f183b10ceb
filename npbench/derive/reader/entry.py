"""Reading a whole function, given an example of its arguments."""

import ast
import dataclasses
import enum
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.core import tidy, walk
from npbench.derive.core.interface import Interface
from npbench.derive.reader import calls, definitions, draws, helpers, host, outside, prologue, weighing
from npbench.derive.reader import values as v
from npbench.derive.reader.arguments import Arguments, listed
from npbench.derive.reader.reader import Final, Reader
from npbench.derive.reader.results import Results
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported
from npbench.records import LEFT_OUT, PARTLY_PORTED, RANDOM_NUMBERS
from npbench.suites.benchmark import Benchmark

_REMARKS = {
    PARTLY_PORTED: "these calls stay in their library, and their time counts: {}.",
    RANDOM_NUMBERS: "the same as the original's, inside the clock: {}.",
    LEFT_OUT: "{}.",
}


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
    """`arguments` are the first of the function's parameters, and `updates` names the arrays that it writes to.

    Only the types of the arguments count, and what the assumptions record.
    """
    while hasattr(function, "cache_info"):
        function = function.__wrapped__  # type: ignore[attr-defined]
    if not isinstance(function, FunctionType):
        own = getattr(function, "__name__", repr(function))
        raise Unsupported(f"{own} is a {type(function).__name__}, not a plain Python function")

    def attempt(lessons: v.Lessons, target: Target) -> n.Program:
        return _read(
            Reader(function, target, lessons), function, arguments, updates, name or function.__name__
        )

    try:
        return _learning(attempt, lessons := v.Lessons(), target)
    except Unsupported:
        if not lessons.wants_last_resort:
            raise
    target = dataclasses.replace(target, keeps_helpers=target.keeps_helpers and not target.cuts_stages)
    return _learning(attempt, v.Lessons(last_resort=True), target)


def _learning(
    attempt: Callable[[v.Lessons, Target], n.Program], lessons: v.Lessons, target: Target
) -> n.Program:
    refusal = None
    while True:
        try:
            return attempt(lessons, target)
        except v.Reread:
            continue
        except Unsupported as error:
            # Where a later reading is refused at another line, it has got past the earlier cause.
            if refusal is None or not (isinstance(error, Final) or _line(error) == _line(refusal)):
                refusal = error
            if (lessons.pins_tests and lessons.leaves_calls) or isinstance(error, Final):
                raise refusal from None
            # The two sides of a test on a flag may not fit together, where each alone is fine.
            lessons.pins_tests, lessons.leaves_calls = True, lessons.pins_tests


def _line(refusal: Unsupported) -> str:
    return str(refusal).partition(": ")[0]


def _read(
    reader: Reader, function: FunctionType, given: Mapping[str, Any], updates: Sequence[str], name: str
) -> n.Program:
    closure = reader.closure_of(function)
    signature = inspect.signature(function)
    reader.outside.reserved |= {name, f"_{name}"}
    reader.outside.shadowed |= signature.parameters.keys()
    with reader.new_function(closure):
        if len(given) > len(signature.parameters):
            raise reader.refusal(
                f"{name} is given {len(given)} arguments, and takes {len(signature.parameters)}"
            )
        own = dict(zip(given, signature.parameters, strict=False))
        bound = inspect.BoundArguments(signature, {own[key]: value for key, value in given.items()})
        bound.apply_defaults()
        arguments = Arguments(reader)
        fields = {key: arguments.take(value, key) for key, value in bound.arguments.items()}
        if hasattr(function, "__wrapped__"):  # Its own parameters are not those that it shows.
            bound.arguments.update(fields)
            fields = calls.bind(reader, closure, list(bound.args), bound.kwargs, name)
        results = Results(arguments)
        with reader.scope.holding([holder for _, holder, _ in arguments.given.values()]):
            result = results.returned(helpers.body(reader, closure, fields))
        after = (*results.changes(), *draws.handed_back(reader, lambda state: results.template(state, True)))
        entry = helpers.finished(reader, name, closure, results.outputs)
        header = _signature(reader, signature)
    interface = Interface(
        name,
        header,
        tuple(signature.parameters),
        tuple(arguments.inputs.values()),
        result,
        tuple(own[one] for one in updates),
        arguments.assumptions(entry),
        ast.get_docstring(definitions.module_tree(function)) or "",
        homes=arguments.homes,
        after=after,
        definitions=tuple(reader.definitions),
        remarks={
            heading: text.format(listed(reader.remarks[heading]))
            for heading, text in _REMARKS.items()
            if heading in reader.remarks
        },
    )
    program = n.Program(
        (*(helper.function for helper in reader.helpers.values()), entry),
        interface,
        reader.constants,
        reader.outside.formulas(),
        tuple(reader.calls),
        {param.name: reader.example[param.name] for param in entry.params},
    )
    program = _checked(prologue.split(program, arguments.objects), reader)
    return tidy.each_function(tidy.without_unused(program), tidy.results_in_place)


def _checked(program: n.Program, reader: Reader) -> n.Program:
    every = walk.find([program.prologue, program.entry], n.Call)
    hosted = [one for one in every if isinstance(one.call, n.Host)]
    if hosted and not prologue.has_work(program):
        raise hosted[-1].place.refusal(
            f"all the work is in {hosted[-1].call.name}, which has to stay in its library, so nothing is left to port"
        )
    heaviest = max(hosted, key=lambda one: getattr(one.call, "weight", 0), default=None)
    if heaviest and weighing.leaves_too_little(program):
        raise heaviest.place.refusal(
            f"nearly all the work is in {heaviest.call.name} and the function that it is given, which have to stay "
            "in Python; measure that function instead"
        )
    for call in walk.find(program.entry, n.Call):
        if isinstance(call.call, n.Host) and not host.is_possible_anywhere(reader):
            raise call.place.refusal(
                f"{call.call.name} has to run in Python, which this framework cannot call once it has started; "
                "give it the function's arguments alone, or call it outside"
            )
    return program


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
    if isinstance(value, FunctionType) and name == "<lambda>" and not value.__closure__:
        tree = definitions.parse(value)
        return ast.unparse(ast.Lambda(tree.args, getattr(tree.body[0], "value")))  # noqa: B009
    # A port does not have the user's functions and classes, but these pass its checks as they would.
    if isinstance(value, enum.Enum) or (name and callable(value)):
        return f"SimpleNamespace({f'__name__={name!r}' if name else f'name={value.name!r}'})"
    if reader.outside.is_plain_object(value) or hasattr(value, "_fields"):
        fields = value._asdict() if hasattr(value, "_fields") else outside.as_instance(value).fields
        items = ", ".join(f"{key}={_default(reader, item)}" for key, item in fields.items())
        return f"namedtuple('Default', {[*fields]})({items})"
    if outside.is_date(value):
        return repr(value)
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        raise reader.refusal(
            f"the default {value!r} cannot be written in a port; pass it as an argument"
        ) from None
    return repr(value)
