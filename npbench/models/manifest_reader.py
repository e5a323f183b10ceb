"""Reading model and dataset manifests, with one line about what is wrong with one. No hook is run."""

import dataclasses
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from npbench.errors import UsageError, nearest, shortened
from npbench.models.manifest import DATASET_HOOKS, MODEL_HOOKS, Hook, Manifest, Weights, backend_name
from npbench.models.settings import MAX_BYTES, read_text

MAX_DEPTH = 32
MAX_VALUES = 25_000
MAX_TEXT = 4096  # characters of a name, path or address

_HOOKS = (*DATASET_HOOKS, *MODEL_HOOKS)
_KEYS = (
    *_HOOKS,
    "framework",
    "model",
    "backends",
    "inputs",
    "dataset",
    "extends",
    "files",
    "max_batchsize",
    "default_backends",
)
_LAYERS = ("inputs", "outputs")
_WEIGHTS_KEYS = tuple(field.name for field in dataclasses.fields(Weights) if field.name not in _LAYERS)
_NAMING_LAYERS = ("tensorflow", "mxnet")  # The others take their inputs and outputs in the graph's order.
_KEYS_SEARCHED_FOR_SLIPS = 200  # A search takes as long as reading a hundred keys.
_CHECKSUM = re.compile(r"((md5|sha1|sha256):)?(?P<digits>[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64})")
_SYNTAX_SLIPS = {
    r"(?m)^ *\t": "; indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "; replace the no-break space in or above it with a plain one",
    "```": "; delete the lines with ```",
}
_KINDS = {str: "text", dict: "a mapping", list: "a list", bool: "true or false"}


class _Loader(yaml.CSafeLoader):
    """Keeps numbers and dates as they are written: a version 1.10 is not 1.1, and a checksum may be all digits."""

    yaml_constructors = yaml.SafeLoader.yaml_constructors | {
        f"tag:yaml.org,2002:{kind}": yaml.SafeLoader.construct_yaml_str
        for kind in ("int", "float", "timestamp")
    }


def read(path: Path) -> dict[str, Any]:
    """A manifest's keys, over those of the one that it `extends`, with a `Hook` for each hook."""
    values = _parse(path)
    if "extends" not in values:
        return values
    name = _get(path, values, "extends", str)
    parent = _parse(path.parent / name) if Path(name).name == name else {"extends": name}
    if "extends" in parent:
        raise UsageError(f'{path}: "extends" must name a file in the same folder that extends no other')
    return parent | values


def is_dataset(values: dict[str, Any]) -> bool:
    return "init" in values and not values.keys() & {"model", "backends", "preprocess"}


def hooks(values: dict[str, Any]) -> dict[str, Hook]:
    return {name: values[name] for name in _HOOKS if name in values}


def model(path: Path, values: dict[str, Any]) -> Manifest:
    """The model that `read` gave the values of."""
    if is_dataset(values):
        raise UsageError(f"{path}: is a dataset's manifest, not a model's; give it with --dataset_path")
    batch = _get(path, values, "max_batchsize", str) or "1"
    if not re.fullmatch(r"[1-9]\d{0,8}", batch):
        raise UsageError(f'{path}: "max_batchsize" must be a positive whole number, not {batch!r}')
    sections = _sections(path, values)
    backends = {name: _weights(path, values, name, *section) for name, section in sections.items()}
    if "preprocess" not in values:
        raise UsageError(f'{path}: has no "preprocess" hook, which turns a sample\'s index into the inputs')
    return Manifest(
        description=shortened(" ".join(_get(path, values, "description", str).split())),
        backends=backends,
        hooks=hooks(values),
        input_types=[name.lower() for name in _parameters(path, values, "inputs", "element_type")],
        output_types=[name.lower() for name in _parameters(path, values, "outputs", "element_type")],
        max_batchsize=int(batch),
        files=list(dict.fromkeys(_texts(path, values, "files"))),
        dataset=_get(path, values, "dataset", str),
        builds={name: section["build"] for name, (section, _) in sections.items() if section.get("build")},
        default_backends=list(map(backend_name, _texts(path, values, "default_backends"))),
    )


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        _check_size(path, text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode) or root.tag != loader.DEFAULT_MAPPING_TAG:
            raise UsageError(f"{path}: must hold YAML keys such as `name:`; see docs/manifests.md")
        values = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "\n".join(text.splitlines()[max(line - 2, 0) : line])
        cause = next((advice for slip, advice in _SYNTAX_SLIPS.items() if re.search(slip, near)), "")
        raise UsageError(f"{path}: not valid YAML at line {line}: {error.problem}{cause}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except KeyError as error:  # PyYAML looks a `!!bool` up.
        raise UsageError(f"{path}: not valid YAML: {error} is neither true nor false") from None
    _check_slips(path, values, _KEYS)
    _locate_hooks(path, values, root, _HOOKS)
    sections = _children(_children(root).get("backends"))
    for name, section in (values["backends"] if sections else {}).items():
        _locate_hooks(path, section, sections.get(name), ["build"])
    _locate_hooks(path, values.get("model"), _children(root).get("model"), ["build"])
    return values


def _children(node: yaml.Node | None) -> dict[Any, Any]:
    is_mapping = isinstance(node, yaml.MappingNode) and node.tag == _Loader.DEFAULT_MAPPING_TAG
    return {key.value: child for key, child in node.value} if node and is_mapping else {}


def _locate_hooks(path: Path, values: Any, node: yaml.Node | None, names: Iterable[str]) -> None:
    """Replace their texts by hooks that know their lines. An alias may lead to a section a second time."""
    nodes = _children(node)
    for name in (name for name in names if name in nodes and not isinstance(values[name], Hook)):
        if source := _get(path, values, name, str):
            below_key = nodes[name].style in ("|", ">")
            values[name] = Hook(source, str(path), nodes[name].start_mark.line + 1 + below_key)
        else:
            del values[name]


def _check_size(path: Path, text: str) -> None:
    """Before anything is built. An alias counts as all that it stands for, also under a merge key."""
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []  # each collection's anchor, and the counts before it
    sizes: dict[str | None, tuple[int, int]] = {}  # by anchor
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise UsageError(
                    f"{path}: the alias *{event.anchor} at line {line} must come "
                    "after the end of the value that it stands for"
                )
            values, characters = values + sizes[event.anchor][0], characters + sizes[event.anchor][1]
        if len(opened) > MAX_DEPTH:
            raise UsageError(f"{path}: has more than {MAX_DEPTH} levels of nesting")
        if values > MAX_VALUES or characters > MAX_BYTES:
            raise UsageError(
                f"{path}: has more than {MAX_VALUES:,} keys and values or 1 MiB of text by line "
                f"{line}, with its aliases written out; keep data in a file that a hook reads"
            )


def _check_slips(path: Path, values: dict[Any, Any], known: tuple[str, ...], prefix: str = "") -> None:
    """Other keys are the user's own."""
    for key in itertools.islice(values, _KEYS_SEARCHED_FOR_SLIPS):
        if key not in known and (meant := nearest(str(key), set(known) - values.keys(), cutoff=0.85)):
            raise UsageError(f'{path}: unknown key "{prefix}{key}"; did you mean "{prefix}{meant}"?')


def _get(path: Path, values: dict[Any, Any], key: Any, kind: type, prefix: str = "") -> Any:
    """A value of that kind, or an empty one."""
    value = values.get(key)
    if value is not None and not isinstance(value, kind):
        raise UsageError(f'{path}: "{prefix}{key}" must be {_KINDS[kind]}')
    if isinstance(value, str) and key not in (*_HOOKS, "description"):
        if len(value) > MAX_TEXT or "\0" in value:
            raise UsageError(
                f'{path}: "{prefix}{key}" must be text of at most {MAX_TEXT:,} characters, none of them NUL'
            )
    return value or kind()


def _lists_mappings(value: Any) -> bool:
    """Outputs in any other form only describe the model."""
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _texts(path: Path, values: dict[str, Any], key: str, prefix: str = "") -> list[str]:
    items = dict(enumerate(_get(path, values, key, list, prefix)))
    return [_get(path, items, place, str, f"{prefix}{key}.") for place in items]


def _parameters(path: Path, values: dict[str, Any], key: str, name: str) -> list[str]:
    """One parameter of each of the `inputs` or the `outputs`."""
    if key == "outputs" and not _lists_mappings(values.get(key)):
        return []
    sections = dict(enumerate(_get(path, values, key, list)))
    parameters = (
        _get(path, _get(path, sections, place, dict, f"{key}."), "parameters", dict, f"{key}.")
        for place in sections
    )
    return [_get(path, each, name, str, f"{key}.parameters.") for each in parameters]


def _sections(path: Path, values: dict[str, Any]) -> dict[str, tuple[dict[str, Any], str]]:
    """Each backend's, with the keys that lead to it."""
    sections = _get(path, values, "backends", dict)
    found = {
        backend_name(str(name)): (_get(path, sections, name, dict, "backends."), f"backends.{name}.")
        for name in sections
    }
    if "model" in values:
        framework = _get(path, values, "framework", dict)
        name, version = (_get(path, framework, key, str, "framework.") for key in ("name", "version"))
        if not name:
            raise UsageError(
                f'{path}: the key "framework.name" is missing; it names a backend, such as pytorch'
            )
        section = _get(path, values, "model", dict) | {"version": version}
        found = {backend_name(name): (section, "model.")} | found
    if not found:
        raise UsageError(f'{path}: has neither "model" nor "backends" to say where the weights are')
    return found


def _weights(
    path: Path, manifest: dict[str, Any], name: str, section: dict[str, Any], prefix: str
) -> Weights:
    _check_slips(path, section, (*_WEIGHTS_KEYS, *_LAYERS, "build"), prefix)
    if not isinstance(section.get("build") or None, Hook | None):
        raise UsageError(f'{path}: "{prefix}build" must be text')
    values = {
        key: _get(path, section, key, bool if key == "is_archive" else str, prefix) for key in _WEIGHTS_KEYS
    }
    for key in ("graph_path", *["base_url"] * values["is_archive"]):
        if not values[key]:
            raise UsageError(f'{path}: the key "{prefix}{key}" is missing')
    for key in ("graph_checksum", "weights_checksum"):
        match = _CHECKSUM.fullmatch(values[key].strip().lower())
        if values[key] and not match:
            raise UsageError(f'{path}: "{prefix}{key}" must be an MD5, SHA-1 or SHA-256 in hexadecimal')
        values[key] = match["digits"] if match else ""
    if values["quantize"] not in ("", "int8"):
        raise UsageError(f'{path}: "{prefix}quantize" can only be int8')
    if name in _NAMING_LAYERS:
        if values["quantize"] or values["transformers"]:
            raise UsageError(
                f'{path}: {name} takes neither "quantize" nor "transformers"; give it a finished graph'
            )
        for key in _LAYERS:
            listed = _parameters(path, manifest, key, f"{key[:-1]}_layer")
            are_names = all(
                one and not one.isdigit() for one in listed
            )  # Some manifests number their layers.
            values[key] = tuple(_texts(path, section, key, prefix) or (listed if are_names else ()))
    return Weights(**values)
