"""The models, datasets and backends in suites' `model_info/` folders."""

import contextlib
import dataclasses
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from npbench.errors import UsageError, suggestion
from npbench.models import manifest_reader
from npbench.models.manifest import DATASET_HOOKS, Manifest
from npbench.suites.catalog import Catalog

_SUFFIXES = (".yml", ".yaml")


@dataclass(frozen=True)
class Model:
    name: str  # its file's, because the names inside manifests repeat
    suite: str
    path: Path
    manifest: Manifest

    def rivals(self, other: "Model") -> bool:
        """Whether nothing would tell the results of the two apart on some backend."""
        return self.name == other.name and bool(self.manifest.backends.keys() & other.manifest.backends)


def find_models(catalog: Catalog, patterns: Sequence[str]) -> tuple[list[Model], list[str]]:
    """The models that names, globs or `suite:name` pick, and a line for each broken manifest among them."""
    chosen: dict[tuple[tuple[Path, str], ...], None] = {}
    for text in (part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()):
        prefix, _, pattern = text.rpartition(":")
        known = defaultdict(list)
        for suite in [catalog.suite(prefix)] if prefix else catalog.suites:
            for path in _manifests(suite.root / "model_info"):
                known[path.stem].append((path, suite.name))
        matches = [tuple(known[name]) for name in sorted(known) if fnmatchcase(name, pattern)]
        if not matches:
            raise UsageError(
                f'unknown model "{text}"{suggestion(pattern, known, "see `npbench list models`")}'
            )
        chosen |= dict.fromkeys(matches)
    models: dict[Path, Model] = {}
    problems = []
    for namesakes in chosen:
        try:
            models |= {model.path: model for model in _unhidden(namesakes)}
        except UsageError as error:
            problems.append(str(error))
    return list(models.values()), list(dict.fromkeys(problems))


def _unhidden(namesakes: Sequence[tuple[Path, str]]) -> list[Model]:
    """A later suite's model hides an earlier one of its name, unless the two are for different backends."""
    if manifest_reader.is_dataset(manifest_reader.read(namesakes[-1][0])):
        return []
    models = [open_model(*namesakes[-1])]
    for path, suite in reversed(namesakes[:-1]):
        with contextlib.suppress(UsageError):  # A broken one stays hidden.
            if not any(map((earlier := open_model(path, suite)).rivals, models)):
                models.insert(0, earlier)
    return models


def own_models(catalog: Catalog) -> list[str]:
    """The names of the models in the folders that the user gave."""
    given = [suite for suite in catalog.suites if suite.origin.kind == "given"]
    return [path.stem for suite in given for path in _manifests(suite.root / "model_info")]


def open_model(path: Path, suite: str) -> Model:
    return Model(path.stem, suite, path, manifest_reader.model(path, manifest_reader.read(path)))


def with_dataset(model: Model, catalog: Catalog, name: str | None, path: str | None) -> Model:
    """The model with the hooks of the dataset in the file `path`, or of that `name`, or else of its own.

    A folder as `path` takes the place of DATA_DIR.
    """
    manifest = model.manifest
    file = Path(path) if path else None
    if file is not None and os.path.isdir(file):
        manifest, file = dataclasses.replace(manifest, data_dir=str(file)), None
    wanted = name or manifest.dataset
    if file is None and wanted:
        file = _dataset_file(wanted, model, catalog)
    if file is None:
        if "init" not in manifest.hooks:
            raise UsageError(
                f"{model.path}: names no dataset; give --dataset with one of {', '.join(_datasets(model, catalog))}, "
                "or a dataset's manifest with --dataset_path"
            )
        return dataclasses.replace(model, manifest=manifest)
    values = manifest_reader.read(file)
    if "init" not in values:
        raise UsageError(f'{file}: is no dataset\'s manifest: it has no "init" hook')
    theirs = {key: hook for key, hook in manifest_reader.hooks(values).items() if key in DATASET_HOOKS}
    replaced = DATASET_HOOKS if "init" in manifest.hooks else ()
    own = {key: hook for key, hook in manifest.hooks.items() if key not in replaced}
    manifest = dataclasses.replace(manifest, hooks=theirs | own, dataset=name or file.stem)
    return dataclasses.replace(model, manifest=manifest)


def _datasets(model: Model, catalog: Catalog) -> dict[str, Path]:
    roots = [*(suite.root / "model_info" for suite in catalog.suites), model.path.parent]
    return {path.stem: path for root in roots for path in _manifests(root / "datasets")}


def _dataset_file(name: str, model: Model, catalog: Catalog) -> Path:
    if name.endswith(_SUFFIXES):
        return model.path.parent / os.path.expanduser(name)
    known = _datasets(model, catalog)
    if name.lower() not in known and name not in known:
        hint = suggestion(name, known, "give its manifest with --dataset_path")
        raise UsageError(f'unknown dataset "{name}"{hint}')
    return known.get(name) or known[name.lower()]


def _manifests(folder: Path) -> Iterable[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix in _SUFFIXES)
