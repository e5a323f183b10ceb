"""The rows and columns of a run of models: each model in each scenario, and the backends."""

import dataclasses
import glob
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.catalog.suites import BUILT_IN, Catalog
from npbench.errors import UsageError, suggestion
from npbench.inference import finding
from npbench.inference.finding import Model
from npbench.inference.manifest import backend_name, local_path
from npbench.inference.settings import Settings, read_conf, read_text, scenario_names
from npbench.inference.weights import checksum
from npbench.records import BenchmarkSpec, FrameworkSpec
from npbench.runner.cases import SCRIPT_SUITE, Case
from npbench.runner.options import Request, default_threads

BACKENDS = {"onnxruntime": "ONNX Runtime", "pytorch": "PyTorch"}
DEFAULT_MODEL = "digits"  # It needs no download.

_SETTINGS = {field.name for field in dataclasses.fields(Settings)} - {"scenario"}


def select_models(
    request: Request, catalog: Catalog
) -> tuple[list[Case], list[FrameworkSpec], list[str], list[str]]:
    """The cases, the backends, a line for each model that cannot run, and notes."""
    asked = request.inference or {}
    added = finding.suite_backends(catalog)
    known = [*BACKENDS, *added]
    named = [backend_name(part) for text in request.frameworks for part in text.split(",") if part.strip()]
    for name in named:
        if name not in known:
            raise UsageError(f'unknown backend "{name}"{_alternatives(name, known)}')

    models, problems = _models(request, catalog)
    cases: list[Case] = []
    offered: list[str] = []
    for model in models:
        try:
            usable = _usable(model, known, named)
            model = finding.with_dataset(model, catalog, asked.get("dataset"), asked.get("dataset_path"))
            cases += _cases(model, _spec(model, usable, named, added), request)
            offered += usable
        except UsageError as error:
            problems.append(str(error))
    if not cases:
        raise UsageError(problems[0] if problems else "no model is selected; see `npbench list models`")
    gpu = asked.get("gpu_id", 0) if asked.get("use_gpu") else None
    backends = [_backend(name, added.get(name), gpu, catalog) for name in dict.fromkeys(named or offered)]
    return cases, backends, problems, list(catalog.notes)


def _models(request: Request, catalog: Catalog) -> tuple[list[Model], list[str]]:
    files = (request.inference or {}).get("model_path", [])
    names = request.benchmarks or ([] if files else finding.own_models(catalog) or [DEFAULT_MODEL])
    models, problems = finding.find_models(catalog, names)
    given = [finding.open_model(Path(file), SCRIPT_SUITE) for file in files]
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


def _spec(model: Model, usable: Sequence[str], named: Sequence[str], added: dict[str, Any]) -> BenchmarkSpec:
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
    info = {
        "name": manifest.description,
        "short_name": model.name,
        "module_name": model.path.stem,
        "relative_path": "",
        "kind": "model",
        "manifest": dataclasses.asdict(manifest),
        "files": list(shipped),
        "suite_backends": bool(added.keys() & named),
        "digest": _digest(model, files),
    }
    return BenchmarkSpec(model.name, model.suite, str(folder), info, script=str(model.path))


def _digest(model: Model, files: Sequence[Path]) -> str:
    """Changes with the manifests and the local weights, but not with where they lie."""
    manifest = model.manifest
    hooks = [hook.source for hook in manifest.hooks.values()]
    text = read_text(model.path).splitlines()
    return cache.digest(text, hooks, manifest.backends, sorted(set(map(checksum, files))))[:12]


def _cases(model: Model, spec: BenchmarkSpec, request: Request) -> Iterator[Case]:
    asked = request.inference or {}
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
        for threads in dict.fromkeys(request.threads or [default_threads()]):
            yield Case(spec, spec.info["digest"], scenario, overrides, parameters, threads)


def _text(value: Any) -> str:
    return str(value).removesuffix(".0")


def _backend(name: str, added: tuple[str, Path] | None, gpu: int | None, catalog: Catalog) -> FrameworkSpec:
    """On a GPU it has a name of its own, as frameworks do."""
    suite, root, location = BUILT_IN, catalog.built_in.root, "npbench.inference.backends"
    if added is not None:
        suite, root = added[0], added[1].parents[2]
        location = str(added[1].relative_to(root))
    full_name = BACKENDS.get(name, name) + ("" if gpu is None else " GPU")
    info = {
        "class": f"{location}:Backend",
        "backend": name,
        "gpu": gpu,
        "postfix": name,
        "full_name": full_name,
    }
    return FrameworkSpec(name if gpu is None else f"{name}_gpu", suite, str(root), info)
