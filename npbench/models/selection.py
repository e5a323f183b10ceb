"""The cases and frameworks of a run of models: each model in each scenario, and the backends."""

import dataclasses
import glob
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.errors import UsageError, suggestion
from npbench.machine import default_threads
from npbench.measure.work import Case, Request, Work
from npbench.models import lookup
from npbench.models.lookup import Model
from npbench.models.manifest import backend_name, local_path
from npbench.models.settings import Settings, read_conf, read_text, scenario_names
from npbench.models.weights import checksum
from npbench.records import SCRIPT_SUITE, FrameworkSpec, ModelSpec, RunSettings
from npbench.suites.catalog import BUILT_IN, Catalog

BACKENDS = {"onnxruntime": "ONNX Runtime", "pytorch": "PyTorch"}
DEFAULT_MODEL = "digits"  # It needs no download.

_SETTINGS = {field.name for field in dataclasses.fields(Settings)} - {"scenario"}


def select_models(
    request: Request, names: Sequence[str], asked: dict[str, Any], settings: RunSettings
) -> Work:
    """`names` select models from the suites, and `asked` holds LoadGen's options."""
    catalog = Catalog(request.suites)
    added = lookup.suite_backends(catalog)
    known = [*BACKENDS, *added]
    named = [backend_name(part) for text in request.frameworks for part in text.split(",") if part.strip()]
    for name in named:
        if name not in known:
            raise UsageError(f'unknown backend "{name}"{_alternatives(name, known)}')

    models, problems = _models(request, names, catalog)
    cases: list[Case] = []
    offered: list[str] = []
    files = {Path(asked[name]) for name in ("mlperf_conf", "user_conf") if name in asked}
    for model in models:
        try:
            usable = _usable(model, known, named)
            model = lookup.with_dataset(model, catalog, asked.get("dataset"), asked.get("dataset_path"))
            cases += _cases(model, *_spec(model, usable, named, added), asked, request.threads)
            files |= {Path(hook.file) for hook in model.manifest.hooks.values()}
            offered += usable
        except UsageError as error:
            problems.append(str(error))
    if not cases:
        raise UsageError(problems[0] if problems else "no model is selected; see `npbench list models`")
    gpu = asked.get("gpu_id", 0) if asked.get("use_gpu") else None
    backends = [_backend(name, added.get(name), gpu, catalog) for name in dict.fromkeys(named or offered)]
    return Work(
        settings,
        cases,
        backends,
        request.suites,
        names_frameworks=bool(request.frameworks),
        names_threads=bool(request.threads),
        of_models=True,
        other_files=frozenset(files),
        problems=problems,
        notes=list(catalog.notes),
    )


def _models(request: Request, names: Sequence[str], catalog: Catalog) -> tuple[list[Model], list[str]]:
    files = request.files
    names = names or ([] if files else lookup.own_models(catalog) or [DEFAULT_MODEL])
    models, problems = lookup.find_models(catalog, names)
    given = [lookup.open_model(Path(file), SCRIPT_SUITE) for file in files]
    for place, known in enumerate(request.known_as):
        given[place] = dataclasses.replace(given[place], name=known["name"])
    chosen = list({model.path: model for model in (*given, *models)}.values())
    for first, second in itertools.combinations(chosen, 2):
        if first.rivals(second) or (first.suite, first.name) == (second.suite, second.name):
            raise UsageError(
                f'{first.path} and {second.path} would both be stored as "{first.name}"; rename one of the files'
            )
    return chosen, problems


def _usable(model: Model, known: Sequence[str], named: Sequence[str]) -> list[str]:
    """The backends that it has a graph for. A suite's backend may read another's, which only a worker can tell."""
    own = list(model.manifest.backends)
    usable = [name for name in own if name in known]
    if not usable:
        raise UsageError(f'{model.path}: is for the backend "{own[0]}"{_alternatives(own[0], known)}')
    if named and not set(named) & {*usable, *(name for name in known if name not in BACKENDS)}:
        raise UsageError(f"{model.path}: has no graph for {named[0]}; use --backend {usable[0]}")
    return usable


def _alternatives(name: str, known: Sequence[str]) -> str:
    return suggestion(
        name, known, f"there are only {', '.join(known)}, and docs/models.md says how to add another"
    )


def _spec(
    model: Model, usable: Sequence[str], named: Sequence[str], added: dict[str, Any]
) -> tuple[ModelSpec, str]:
    """What workers get of the model, and its digest."""
    folder = model.path.parent
    manifest = dataclasses.replace(
        model.manifest, backends={name: model.manifest.backends[name] for name in usable}
    )
    files = [folder / name for name in manifest.files]
    for name, weights in manifest.backends.items():
        # A hook may yet build the file; and another backend's would only serve to check this one's outputs.
        needed = "build" not in manifest.hooks and name in (named or usable)
        for path in filter(None, (local_path(address, folder) for address in weights.addresses())):
            files += [path] * needed + weights.parts(path)
    for path in files:
        if not os.path.isfile(path):  # Unlike `Path.is_file`, it takes a name that is too long.
            hint = suggestion(path.name, glob.glob("*", root_dir=path.parent))
            raise UsageError(f"{model.path}: needs the file {path}, which does not exist{hint}")
    manifests = [Path(hook.file) for hook in manifest.hooks.values()]
    shipped = dict.fromkeys(os.path.relpath(path, folder) for path in (*files, *manifests))
    values, foreign = dataclasses.asdict(manifest), bool(added.keys() & named)
    return ModelSpec(model.name, model.suite, str(model.path), values, tuple(shipped), foreign), _digest(
        model, files
    )


def _digest(model: Model, files: Sequence[Path]) -> str:
    """Changes with the manifests and the local weights, but not with where they lie."""
    manifest = model.manifest
    hooks = [hook.source for hook in manifest.hooks.values()]
    text = read_text(model.path).splitlines()
    return cache.digest(text, hooks, manifest.backends, sorted(set(map(checksum, files))))[:12]


def _cases(
    model: Model, spec: ModelSpec, digest: str, asked: dict[str, Any], limits: Sequence[int]
) -> Iterator[Case]:
    usual = "Server" if asked.get("find_peak_performance") else Settings.scenario
    for scenario in scenario_names(asked.get("scenario") or [usual]):
        conf: dict[str, float] = {}
        for path in filter(None, (asked.get("mlperf_conf"), asked.get("user_conf"))):
            conf |= read_conf(path, asked.get("model_name") or model.path.stem, scenario)
        flags = {name: value for name, value in asked.items() if name in _SETTINGS}
        parameters = Settings(scenario, **flags).configured(conf).parameters()
        shown = {name: value for name, value in parameters.items() if name != "scenario"}
        if "conf" in shown:
            shown["conf"] = cache.digest(sorted(shown["conf"].items()))[:6]
        if asked.get("dataset") or asked.get("dataset_path"):
            shown["dataset"] = asked.get("dataset") or Path(asked["dataset_path"]).stem
        overrides = ", ".join(
            name if value is True else f"{name}={_text(value)}" for name, value in shown.items()
        )
        for threads in dict.fromkeys(limits or [default_threads()]):
            yield Case(spec, digest, scenario, overrides, parameters, threads)


def _text(value: Any) -> str:
    return str(value).removesuffix(".0")


def _backend(name: str, added: tuple[str, Path] | None, gpu: int | None, catalog: Catalog) -> FrameworkSpec:
    """On a GPU it has a name of its own, as frameworks do."""
    suite, root, location = BUILT_IN, catalog.built_in.root, "npbench.models.runtimes"
    if added is not None:
        suite, root = added[0], added[1].parents[2]
        location = str(added[1].relative_to(root))
    full_name = BACKENDS.get(name, name) + ("" if gpu is None else " GPU")
    info = {
        "class": f"{location}:Backend",
        "backend": name,
        "gpu": gpu,
        "full_name": full_name,
    }
    return FrameworkSpec(name if gpu is None else f"{name}_gpu", suite, str(root), info)
