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
from npbench.inference.weights import graph_file
from npbench.machine import default_threads
from npbench.measure.work import Case, Request, Work
from npbench.models import lookup, runtimes
from npbench.models.lookup import Model
from npbench.models.manifest import backend_name, local_path
from npbench.models.settings import Settings, read_conf, read_text, scenario_names
from npbench.models.weights import checksum
from npbench.records import SCRIPT_SUITE, ModelSpec, RunSettings
from npbench.suites.backends import Backends
from npbench.suites.catalog import Catalog

DEFAULT_MODEL = "digits"  # It needs no download.
_ALL = "all"
_READS = {name: kind.reads for name, kind in runtimes.BUILT_IN.items() if kind.reads}
_SETTINGS = {field.name for field in dataclasses.fields(Settings)} - {"scenario"}


def select_models(
    request: Request, names: Sequence[str], asked: dict[str, Any], settings: RunSettings
) -> Work:
    """`names` select models from the suites, and `asked` holds LoadGen's options."""
    catalog = Catalog(request.suites)
    backends = Backends(catalog)
    named = [backend_name(part) for text in request.frameworks for part in text.split(",") if part.strip()]
    for name in named:
        if name not in (*backends.homes, _ALL):
            raise UsageError(f'unknown backend "{name}"{_alternatives(name, backends)}')
    every, named = _ALL in named, [] if _ALL in named else named

    models, problems = _models(request, names, catalog)
    offers: dict[Path, list[str]] = {}
    for model in models:
        try:
            offers[model.path] = _offered(model, backends, named, every)
        except UsageError as error:
            problems.append(str(error))
    columns = list(itertools.chain(*offers.values()))
    cases: list[Case] = []
    offered: list[str] = []
    files = {Path(asked[name]) for name in ("mlperf_conf", "user_conf") if name in asked}
    for model in (model for model in models if model.path in offers):
        try:
            model = lookup.with_dataset(model, catalog, asked.get("dataset"), asked.get("dataset_path"))
            cases += _cases(model, *_spec(model, backends, columns), asked, request.threads)
            files |= {Path(hook.file) for hook in model.manifest.hooks.values()}
            offered += offers[model.path]
        except UsageError as error:
            problems.append(str(error))
    if not cases:
        raise UsageError(problems[0] if problems else "no model is selected; see `npbench list models`")
    gpu = asked.get("gpu_id", 0) if asked.get("use_gpu") else None
    return Work(
        settings,
        cases,
        [backends.spec(name, gpu) for name in dict.fromkeys(offered)],
        request.suites,
        names_frameworks=bool(named),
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


def _runnable(model: Model, backends: Backends) -> list[str]:
    """The backends that it has a graph for. A suite's backend may read another's, which only a worker can tell."""
    own = model.manifest.backends
    readers = [name for name, other in _READS.items() if other in own]
    return [name for name in dict.fromkeys([*own, *readers]) if name in backends.homes]


def _defaults(model: Model, backends: Backends) -> list[str]:
    runnable = _runnable(model, backends)
    for name in model.manifest.default_backends:
        if name not in (*runnable, *backends.added):
            raise UsageError(
                f'{model.path}: "default_backends" has {name}, which is none of {", ".join(runnable)}'
            )
    return model.manifest.default_backends or [name for name in runnable if name in model.manifest.backends]


def _offered(model: Model, backends: Backends, named: list[str], every: bool) -> list[str]:
    runnable, first = _runnable(model, backends), next(iter(model.manifest.backends))
    if not runnable:
        raise UsageError(f'{model.path}: is for the backend "{first}"{_alternatives(first, backends)}')
    if named and not set(named) & {*runnable, *backends.added}:
        raise UsageError(f"{model.path}: has no graph for {named[0]}; use --backend {runnable[0]}")
    return [*runnable, *backends.added] if every else named or _defaults(model, backends)


def _alternatives(name: str, backends: Backends) -> str:
    known = ", ".join(backends.homes)
    return suggestion(
        name, backends.homes, f"there are only {known}, and docs/models.md says how to add another"
    )


def _spec(model: Model, backends: Backends, columns: Sequence[str]) -> tuple[ModelSpec, str]:
    """What workers get of the model, and its digest. `columns` are the run's backends."""
    folder = model.path.parent
    graphs = {name: one for name, one in model.manifest.backends.items() if name in backends.homes}
    manifest = dataclasses.replace(model.manifest, backends=graphs)
    running = {*_runnable(model, backends), *backends.added} & set(columns)
    read = {name if name in graphs else _READS.get(name) for name in running}
    defaults = [name for name in _defaults(model, backends) if name in graphs]
    apart = tuple(name for name in graphs if name in (*read, *defaults) and backends.is_apart(name))
    references = [name for name in defaults if name not in (*apart, *backends.added) and running - {name}]
    # A backend's own `build` hook needs that backend's packages, so it waits for one of its workers.
    prepared = [
        name for name in graphs if name in references or (name in read and name not in manifest.builds)
    ]
    files = [folder / name for name in manifest.files]
    for name, weights in graphs.items():
        # A hook may yet build the file; and another backend's would only serve to check this one's outputs.
        needed = "build" not in manifest.hooks and name not in manifest.builds and name in read
        for path in filter(None, (local_path(address, folder) for address in weights.addresses())):
            files += [graph_file(path)] * needed + weights.parts(graph_file(path))
    for path in files:
        if not os.path.isfile(path):  # Unlike `Path.is_file`, it takes a name that is too long.
            hint = suggestion(path.name, glob.glob("*", root_dir=path.parent))
            raise UsageError(f"{model.path}: needs the file {path}, which does not exist{hint}")
    manifests = [Path(hook.file) for hook in (*manifest.hooks.values(), *manifest.builds.values())]
    shipped = dict.fromkeys(os.path.relpath(path, folder) for path in (*files, *manifests))
    spec = ModelSpec(
        model.name,
        model.suite,
        str(model.path),
        dataclasses.asdict(manifest),
        files=tuple(shipped),
        prepared=tuple(prepared),
        references=tuple(references),
        apart=apart,
    )
    return spec, _digest(model, files)


def _digest(model: Model, files: Sequence[Path]) -> str:
    """Changes with the manifests and the local weights, but not with where they lie."""
    manifest = model.manifest
    hooks = [hook.source for hook in (*manifest.hooks.values(), *manifest.builds.values())]
    hooks += [name for weights in manifest.backends.values() for name in (*weights.inputs, *weights.outputs)]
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
