"""Suites, and finding benchmarks and frameworks in them by name, glob or tag."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Generic, TypeVar

from npbench.catalog import schema
from npbench.errors import UsageError, suggestion
from npbench.records import BenchmarkSpec, FrameworkSpec

BUILT_IN = "builtin"
_FOLDERS = {"benchmark": "bench_info", "framework": "framework_info"}
_PACKAGE = Path(__file__).resolve().parent.parent

Spec = TypeVar("Spec", BenchmarkSpec, FrameworkSpec)


@dataclass(frozen=True)
class Suite:
    name: str
    root: Path
    extends: tuple[str, ...] = ()

    @property
    def foreign(self) -> bool:
        """Whether it is laid out as an NPBench checkout."""
        return (self.root / "npbench" / "benchmarks").is_dir()

    @property
    def kernels(self) -> Path:
        return self.root / "npbench" / "benchmarks" if self.foreign else self.root / "benchmarks"

    def descriptors(self, kind: str) -> dict[str, Path]:
        paths = sorted((self.root / _FOLDERS[kind]).glob("[!.]*.json"))
        return {path.stem: path for path in paths}


@dataclass
class Selection(Generic[Spec]):
    """What was found, and one line for each descriptor that was asked for but is broken."""

    specs: list[Spec] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def open_suite(folder: str | os.PathLike[str]) -> Suite:
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise UsageError(f"{folder}: no such suite folder")
    if not any((root / name).is_dir() for name in (*_FOLDERS.values(), "benchmarks")):
        raise UsageError(f"{folder}: is not a suite: it has no bench_info/, framework_info/ or benchmarks/")
    info = schema.read(root / "suite.json", "suite") if (root / "suite.json").exists() else {}
    return Suite(info.get("name", root.name), root, tuple(info.get("extends", ())))


class Catalog:
    """The built-in suite and the user's. A name in a later suite wins; `suite:name` picks one."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        # A wheel carries the built-in suite inside the package; a checkout has it beside the package.
        packed = _PACKAGE / "builtin"
        built_in = Suite(BUILT_IN, packed if (packed / "bench_info").is_dir() else _PACKAGE.parent)
        given = [suite for suite in map(open_suite, folders) if suite.root != built_in.root]
        self.suites = [built_in, *given]
        names = [suite.name for suite in self.suites]
        for suite in given:
            for name in set(suite.extends) - set(names):
                hint = suggestion(name, names, "add it with --suite")
                raise UsageError(f'{suite.root / "suite.json"}: extends the unknown suite "{name}"{hint}')
        self._postfixes: set[str] | None = None

    def benchmark(self, name: str) -> BenchmarkSpec:
        return self._load_benchmark(*self._find("benchmark", name))

    def framework(self, name: str) -> FrameworkSpec:
        return self._load_framework(*self._find("framework", name))

    def benchmarks(self, patterns: Sequence[str] = ()) -> Selection[BenchmarkSpec]:
        """Without patterns: those of the user's suites, or the built-in ones if these have none."""
        own = [entry for entry in self._entries("benchmark").values() if entry[0] is not self.suites[0]]
        if own and not patterns:
            return _load_all(sorted(own, key=lambda entry: entry[1].stem), self._load_benchmark)
        return self._select("benchmark", patterns or ["*"], self._load_benchmark)

    def frameworks(self, patterns: Sequence[str] = ()) -> Selection[FrameworkSpec]:
        return self._select("framework", patterns or ["*"], self._load_framework)

    def _entries(self, kind: str, prefix: str = "") -> dict[str, tuple[Suite, Path]]:
        suites = [suite for suite in self.suites if prefix in ("", suite.name)]
        if not suites:
            names = [suite.name for suite in self.suites]
            raise UsageError(f'unknown suite "{prefix}"{suggestion(prefix, names, "add it with --suite")}')
        return {name: (suite, path) for suite in suites for name, path in suite.descriptors(kind).items()}

    def _find(self, kind: str, text: str) -> tuple[Suite, Path]:
        prefix, _, name = text.rpartition(":")
        entries = self._entries(kind, prefix)
        if name not in entries:
            raise UsageError(
                f'unknown {kind} "{text}"{suggestion(name, entries, f"see `npbench list {kind}s`")}'
            )
        return entries[name]

    def _select(
        self, kind: str, patterns: Sequence[str], load: Callable[[Suite, Path], Spec]
    ) -> Selection[Spec]:
        chosen: list[tuple[Suite, Path]] = []
        for text in (part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()):
            prefix, _, pattern = text.rpartition(":")
            entries = self._entries(kind, prefix)
            if pattern.startswith("@"):
                chosen += _tagged(kind, pattern, entries.values())
            else:
                matches = [entry for name, entry in entries.items() if fnmatchcase(name, pattern)]
                chosen += matches or [self._find(kind, text)]
        return _load_all(dict.fromkeys(chosen), load)

    def _load_benchmark(self, suite: Suite, path: Path) -> BenchmarkSpec:
        info = {"name": path.stem, "short_name": path.stem, **schema.read(path, "benchmark")}
        module = info["module_name"]
        for name in [f"{module}_numpy.py", *([f"{module}.py"] if info.get("init") else [])]:
            file = suite.kernels / info["relative_path"] / name
            if not file.is_file():
                hint = suggestion(name, [other.name for other in file.parent.glob("*.py")])
                raise UsageError(f'{path}: "relative_path" and "module_name" lead to no file {file}{hint}')
        extensions = tuple(str(other.kernels) for other in self.suites if suite.name in other.extends)
        return BenchmarkSpec(path.stem, suite.name, str(suite.kernels), info, suite.foreign, None, extensions)

    def _load_framework(self, suite: Suite, path: Path) -> FrameworkSpec:
        info = schema.read(path, "framework")
        location = info["class"].rpartition(":")[0]
        if location.endswith(".py") and not (suite.root / location).is_file():
            hint = suggestion(location, [file.name for file in suite.root.glob("*.py")])
            raise UsageError(f'{path}: "class": the suite has no file {location}{hint}')
        if self._postfixes is None:
            entries = self._entries("framework").values()
            self._postfixes = {_readable(other, "framework").get("postfix", "") for _, other in entries}
        longer = sorted(other for other in self._postfixes if other.startswith(f"{info['postfix']}_"))
        return FrameworkSpec(path.stem, suite.name, str(suite.root), info, tuple(longer))


def _readable(path: Path, kind: str) -> dict:
    """A descriptor that nobody asked for by name, or nothing if it is broken."""
    try:
        return schema.read(path, kind)
    except UsageError:
        return {}


def _tagged(kind: str, tag: str, entries: Iterable[tuple[Suite, Path]]) -> list[tuple[Suite, Path]]:
    infos = {entry: _readable(entry[1], kind) for entry in entries}
    known = {f"@{name}" for info in infos.values() for name in info.get("tags", ())}
    broken = [entry for entry, info in infos.items() if not info]  # They may have the tag: report them.
    if tag not in known and not broken:
        hint = suggestion(tag, known, f"the tags are {', '.join(sorted(known))}")
        raise UsageError(f'no {kind} has the tag "{tag}"{hint}')
    return [entry for entry, info in infos.items() if tag[1:] in info.get("tags", ())] + broken


def _load_all(entries: Iterable[tuple[Suite, Path]], load: Callable[[Suite, Path], Spec]) -> Selection[Spec]:
    selection: Selection[Spec] = Selection()
    for suite, path in entries:
        try:
            selection.specs.append(load(suite, path))
        except UsageError as error:
            selection.problems.append(str(error))
    return selection
