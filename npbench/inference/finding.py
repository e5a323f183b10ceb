"""The models, datasets and backends in suites' `model_info/` folders."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.inference import reader
from npbench.inference.manifest import DATASET_HOOKS, Manifest

_SUFFIXES = (".yml", ".yaml")


@dataclass(frozen=True)
class Model:
    name: str  # its file's, because the names inside manifests repeat
    suite: str
    path: Path
    manifest: Manifest


def find_models(catalog: Catalog, patterns: Sequence[str]) -> tuple[list[Model], list[str]]:
    """The models that names, globs or `suite:name` pick, and a line for each broken manifest among them."""
    chosen: dict[Path, str] = {}
    for text in (part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()):
        prefix, _, pattern = text.rpartition(":")
        suites = [catalog.suite(prefix)] if prefix else catalog.suites
        known = {
            path.stem: (path, suite.name)
            for suite in suites
            for path in _manifests(suite.root / "model_info")
        }
        matches = [known[name] for name in sorted(known) if fnmatchcase(name, pattern)]
        if not matches:
            raise UsageError(
                f'unknown model "{text}"{suggestion(pattern, known, "see `npbench list models`")}'
            )
        chosen |= matches
    models, problems = [], []
    for path, suite in chosen.items():
        try:
            if not reader.is_dataset(reader.read(path)):
                models.append(open_model(path, suite))
        except UsageError as error:
            problems.append(str(error))
    return models, problems


def own_models(catalog: Catalog) -> list[str]:
    """The names of the models in the folders that the user gave."""
    given = [suite for suite in catalog.suites if suite.origin.kind == "given"]
    return [path.stem for suite in given for path in _manifests(suite.root / "model_info")]


def open_model(path: Path, suite: str) -> Model:
    return Model(path.stem, suite, path, reader.model(path, reader.read(path)))


def with_dataset(model: Model, catalog: Catalog, name: str | None, path: str | None) -> Model:
    """The model with the hooks of the dataset in the file `path`, or of that `name`, or else of its own.

    A folder as `path` takes the place of DATA_DIR.
    """
    manifest = model.manifest
    file = Path(path) if path else None
    if file is not None and file.is_dir():
        manifest, file = dataclasses.replace(manifest, data_dir=str(file)), None
    wanted = name or manifest.dataset
    if file is None and wanted:
        file = _dataset_file(wanted, model.path.parent, catalog)
    if file is None:
        if "init" not in manifest.hooks:
            raise UsageError(f"{model.path}: names no dataset; give a dataset's manifest with --dataset_path")
        return dataclasses.replace(model, manifest=manifest)
    values = reader.read(file)
    if "init" not in values:
        raise UsageError(f'{file}: is no dataset\'s manifest: it has no "init" hook')
    theirs = {key: hook for key, hook in reader.hooks(values).items() if key in DATASET_HOOKS}
    replaced = DATASET_HOOKS if "init" in manifest.hooks else ()
    own = {key: hook for key, hook in manifest.hooks.items() if key not in replaced}
    manifest = dataclasses.replace(manifest, hooks=theirs | own, dataset=name or file.stem)
    return dataclasses.replace(model, manifest=manifest)


def suite_backends(catalog: Catalog) -> dict[str, tuple[str, Path]]:
    """By name, the suite and the file of each backend that a suite adds."""
    return {
        path.stem.lower(): (suite.name, path)
        for suite in catalog.suites
        for path in sorted((suite.root / "model_info" / "backends").glob("[!._]*.py"))
    }


def _dataset_file(name: str, beside: Path, catalog: Catalog) -> Path:
    if name.endswith(_SUFFIXES):
        return beside / Path(name).expanduser()
    roots = [*(suite.root / "model_info" for suite in catalog.suites), beside]
    known = {path.stem: path for root in roots for path in _manifests(root / "datasets")}
    if name.lower() not in known and name not in known:
        hint = suggestion(name, known, "give its manifest with --dataset_path")
        raise UsageError(f'unknown dataset "{name}"{hint}')
    return known.get(name) or known[name.lower()]


def _manifests(folder: Path) -> Iterable[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix in _SUFFIXES)
