"""Reading one descriptor file, with one line about what is wrong with it."""

import ast
import contextlib
import json
import keyword
import re
from pathlib import Path
from typing import Any

# pydantic's engine without its front end, whose import would take half the time of `npbench list`.
from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from npbench.errors import UsageError, nearest, suggestion
from npbench.records import FAILED

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_NAMES = 1_000  # the keys of one object, and the names in one list

_TEXT = core.str_schema()
_NAME = core.str_schema(min_length=1)
_NAMES = core.list_schema(_NAME, max_length=MAX_NAMES)
_LABEL = core.nullable_schema(_TEXT)
_TOLERANCE = core.float_schema(ge=0, allow_inf_nan=False, strict=True)


class _Schema:
    """The keys of one JSON object. Other keys are kept, unless they look like slips."""

    def __init__(self, required: dict[str, Any], optional: dict[str, Any]) -> None:
        self.keys = required | optional
        fields = {
            key: core.typed_dict_field(kind, required=key in required) for key, kind in self.keys.items()
        }
        self.validator = SchemaValidator(core.typed_dict_schema(fields, extra_behavior="allow"))

    def check(self, values: Any, prefix: str = "") -> dict[str, Any]:
        if not isinstance(values, dict):
            raise ValueError(f'"{prefix[:-1]}" must be an object' if prefix else "must hold a JSON object")
        for key in values.keys() - self.keys.keys():
            if meant := nearest(key, self.keys.keys() - values.keys(), cutoff=0.75):
                # `notes` or `sources` may be the user's own, and nothing is lost if they are not.
                if meant not in ("note", "source"):
                    raise ValueError(f'unknown key "{prefix}{key}"; did you mean "{prefix}{meant}"?')
        try:
            return self.validator.validate_python(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            key = prefix + ".".join(map(str, error["loc"]))
            if error["type"] == "missing":
                raise ValueError(f'the key "{key}" is missing') from None
            cause = error["msg"].removeprefix("Input ").replace("valid dictionary", "JSON object")
            raise ValueError(f'"{key}": {cause}, not {json.dumps(error["input"])[:60]}') from None


_INIT = _Schema({"func_name": _NAME, "input_args": _NAMES, "output_args": _NAMES}, {})
_BENCHMARK = _Schema(
    {
        "relative_path": _TEXT,
        "module_name": _NAME,
        "func_name": _NAME,
        "parameters": core.dict_schema(_NAME, core.dict_schema(_NAME), min_length=1),
        **dict.fromkeys(("input_args", "array_args", "output_args"), _NAMES),
    },
    {
        "init": core.any_schema(),
        "tags": _NAMES,
        "outlier_share": core.float_schema(ge=0, le=0.05, strict=True),
        **dict.fromkeys(("name", "short_name", "source", "note", "tolerance_reason"), _TEXT),
        **dict.fromkeys(("kind", "domain", "dwarf"), _LABEL),
        **dict.fromkeys(("rtol", "atol", "norm_error"), _TOLERANCE),
    },
)
_ENVIRONMENT = {
    "requires": core.any_schema(),
    "env": core.dict_schema(
        core.str_schema(pattern=r"^[^=\x00]+$"), core.str_schema(coerce_numbers_to_str=True)
    ),
    "python": _NAME,
    "image": _NAME,
}
_BACKEND = _Schema({}, _ENVIRONMENT)
_FRAMEWORK = _Schema(
    dict.fromkeys(("simple_name", "full_name", "prefix", "postfix", "class"), _NAME)
    # "GPU" must not pass for something other than "gpu", and run on the CPU.
    | {"arch": core.str_schema(min_length=1, to_lower=True, strip_whitespace=True)},
    {
        "array_module": _NAME,
        **_ENVIRONMENT,
        "tags": _NAMES,
    },
)
_SUITE = _Schema(
    {},
    {
        "name": core.str_schema(pattern="^[^:]+$"),
        "id": _NAME,
        "extends": _NAMES,
        "known_failures": core.list_schema(),
        **dict.fromkeys(("license", "licence", "description"), _TEXT),
    },
)
_CELL = {"benchmark", "framework"}
_KNOWN_FAILURE = _Schema(
    {},
    {
        **dict.fromkeys(("benchmark", "framework", "variant", "origin", "preset"), _NAME),
        "status": core.literal_schema(list(FAILED)),
        "reason": _TEXT,
    },
)


def read(path: Path, kind: str) -> dict[str, Any]:
    """The checked content of a `benchmark`, `framework`, `backend` or `suite` file, with or without that key."""
    try:
        values = _parse(path)
        if isinstance(values, dict) and kind in values and isinstance(values[kind], dict):
            values = values[kind]
        elif isinstance(values, dict) and len(values) == 1 and nearest(next(iter(values)), [kind]):
            if isinstance(next(iter(values.values())), dict):
                raise ValueError(f'unknown key "{next(iter(values))}"; did you mean "{kind}"?')
        return (
            _benchmark(path, values)
            if kind == "benchmark"
            else {"framework": _framework, "backend": _backend, "suite": _suite}[kind](values)
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UsageError(f"{path}: not valid JSON at {place}: {_cause(error)}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested more than {MAX_DEPTH} levels deep") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def _parse(path: Path) -> Any:
    if path.exists() and not path.is_file():  # Reading a device or a pipe would never end.
        raise ValueError("is not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("is larger than the 1 MiB that a descriptor may be")
    values = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    _check_depth(values, MAX_DEPTH)
    return values


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "the last item has a comma after it"
    return f"{error.msg}, found {rest.splitlines()[0][:20]!r}" if rest else f"{error.msg}, but the file ends"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_NAMES:
        raise ValueError(f"has an object with more than {MAX_NAMES:,} keys")
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f'the key "{key}" appears twice')
        values[key] = value
    return values


def _check_depth(value: Any, left: int) -> None:
    if isinstance(value, dict | list):
        if not left:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, left - 1)


def _with_defaults(descriptor: Path, info: dict[str, Any]) -> list[str]:
    """The reference's arguments that have a default."""
    file, root = Path(info["relative_path"], f"{info['module_name']}_numpy.py"), descriptor.parent.parent
    found = []
    for path in (root / "benchmarks" / file, root / "npbench" / "benchmarks" / file):
        with contextlib.suppress(OSError, SyntaxError, ValueError):  # Running it will say what is wrong.
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.FunctionDef) and node.name == info["func_name"]:
                    found = [*node.args.posonlyargs, *node.args.args][::-1][: len(node.args.defaults)]
    return [one.arg for one in found]


def _benchmark(path: Path, values: Any) -> dict[str, Any]:
    info = _BENCHMARK.check(values)
    init = _INIT.check(info["init"], "init.") if info.get("init") else {"input_args": [], "output_args": []}
    for name in info["input_args"]:
        _check_identifier("input_args", name)
    for preset, parameters in info["parameters"].items():
        where = f'a parameter of the preset "{preset}"'
        _check_names("init.input_args", init["input_args"], list(parameters), where)
        known = [*parameters, *init["output_args"]]
        known += [] if {*info["input_args"]} <= {*known} else _with_defaults(path, info)
        _check_names("input_args", info["input_args"], known, f'in "init.output_args" nor {where}')
    _check_names("array_args", info["array_args"], known, 'in "input_args"')
    _check_names("output_args", info["output_args"], info["input_args"], 'in "input_args"')
    return info


def _framework(values: Any) -> dict[str, Any]:
    info = _FRAMEWORK.check(values)
    _check_identifier("prefix", f"_{info['prefix']}")
    return _with_image_checked(info)


def _backend(values: Any) -> dict[str, Any]:
    return _with_image_checked(_BACKEND.check(values))


def _with_image_checked(info: dict[str, Any]) -> dict[str, Any]:
    if "image" not in info:
        return info
    image = info["image"].strip()
    is_file = image.endswith(".sif") and image.isprintable()
    if "://" in image or not (is_file or re.fullmatch(r"\w[\w.:/@-]*", image, re.ASCII)):
        raise ValueError(
            f'"image": should be a name like "lab/stack:1.2" or a file like "stack.sif", not {json.dumps(image)[:60]}'
        )
    return info | {"image": image}


def _suite(values: Any) -> dict[str, Any]:
    if isinstance(values, dict) and isinstance(values.get("extends"), str):
        values = values | {"extends": [values["extends"]]}
    info = _SUITE.check(values)
    for number, entry in enumerate(info.get("known_failures", ())):
        where = f"known_failures.{number}"
        if not isinstance(entry, dict) or not _KNOWN_FAILURE.check(entry, f"{where}.").keys() & _CELL:
            example = '{"benchmark": "gemm", "framework": "jax", "reason": "…"}'
            raise ValueError(f'"{where}": must name a benchmark or a framework, like {example}')
        # Ignoring a condition would excuse more failures than were meant.
        for key in sorted(entry.keys() - _KNOWN_FAILURE.keys.keys()):
            raise ValueError(f'unknown key "{where}.{key}"; the keys are {", ".join(_KNOWN_FAILURE.keys)}')
    return info


def _check_identifier(key: str, name: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f'"{key}": "{name.removeprefix("_")}" cannot be part of a Python name')


def _check_names(key: str, names: list[str], known: list[str], where: str) -> None:
    present = set(known)
    for name in names:
        if name not in present:
            raise ValueError(f'"{key}": "{name}" is not {where}{suggestion(name, known)}')
