"""Suites, and finding benchmarks and frameworks in them by name, glob or tag."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Generic, TypeVar

from npbench.errors import UsageError, suggestion
from npbench.records import BenchmarkSpec, FrameworkSpec
from npbench.suites import descriptors, environments, installed, requirements
from npbench.suites.suite import Origin, Suite, open_suite

BUILT_IN = "builtin"
#: The tag of the built-in frameworks that run only when they are asked for.
EXTRA = "extra"
_FORMER_NAMES = {("framework", "legate"): "cupynumeric"}
_PACKAGE = Path(__file__).resolve().parent.parent

Spec = TypeVar("Spec", BenchmarkSpec, FrameworkSpec)


@dataclass
class Selection(Generic[Spec]):
    """What was found, and one line for each descriptor that was asked for but is broken."""

    specs: list[Spec] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Catalog:
    """Every suite, in rising precedence: those of packages, the added ones, the built-in one, `folders`.

    So a name in a later folder wins, and adding a suite changes the meaning of no name. `suite:name` picks one.
    """

    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        # A wheel carries the built-in suite inside the package; a checkout has it beside the package.
        packed = _PACKAGE / "builtin"
        root = packed if (packed / "bench_info").is_dir() else _PACKAGE.parent
        self.built_in = Suite(BUILT_IN, root, license="BSD-3-Clause", origin=Origin("builtin", "npbench"))
        found = installed.find()
        others = [one for one in found if isinstance(one, Suite)]
        # One folder has one name in the results, however it was reached.
        names = {one.root: one.name for one in others}
        opened = [replace(one, name=names.get(one.root, one.name)) for one in map(open_suite, folders)]
        given = [one for at, one in enumerate(opened) if one.root != root and one not in opened[at + 1 :]]
        kept = [one for one in reversed(others) if not any(map(one.is_same, given))]
        self.suites = [*kept, self.built_in, *given]
        self.broken = [one for one in found if isinstance(one, installed.Broken) and not self._has(one.name)]
        #: What is amiss with shared suites. It stops nothing, since the command may not be about them.
        self.notes = [str(one) for one in self.broken]
        for suite in self.suites:
            for name in (name for name in suite.extends if not self._has(name)):
                line = f"{suite.root / 'suite.json'}: extends the {self._unknown_suite(name)}"
                if not suite.shared:
                    raise UsageError(line)
                self.notes.append(line)

    def suite(self, name: str) -> Suite:
        """By its name or its id."""
        if not self._has(name):
            raise UsageError(self._unknown_suite(name))
        return next(suite for suite in reversed(self.suites) if suite.is_called(name))

    def benchmark(self, name: str) -> BenchmarkSpec:
        return self._load_benchmark(*self.find("benchmark", name))

    def framework(self, name: str) -> FrameworkSpec:
        return self._load_framework(*self.find("framework", name))

    def benchmarks(self, patterns: Sequence[str] = ()) -> Selection[BenchmarkSpec]:
        """Without patterns: those of the given folders, or if these have none, one for every name."""
        own = [entry for entry in self.entries("benchmark").values() if entry[0].origin.kind == "given"]
        if own and not patterns:
            return self._load_all(own, own, self._load_benchmark)
        return self._select("benchmark", patterns or ["*"], self._load_benchmark)

    def frameworks(self, patterns: Sequence[str] = ()) -> Selection[FrameworkSpec]:
        return self._select("framework", patterns or ["*"], self._load_framework)

    def default_frameworks(self) -> Selection[FrameworkSpec]:
        """Those of a run that names none."""
        found = self.frameworks()
        usual = [one for one in found.specs if one.suite != BUILT_IN or EXTRA not in one.info.get("tags", ())]
        return replace(found, specs=usual)

    def all_benchmarks(self) -> Selection[BenchmarkSpec]:
        """The hidden ones too."""
        return self._load_all(self._all("benchmark"), [], self._load_benchmark)

    def all_frameworks(self) -> Selection[FrameworkSpec]:
        return self._load_all(self._all("framework"), [], self._load_framework)

    def entries(self, kind: str, prefix: str = "") -> dict[str, tuple[Suite, Path]]:
        """The suite and the descriptor that each name stands for, among all suites or in the one `prefix`."""
        suites = [suite for suite in self.suites if not prefix or suite.is_called(prefix)]
        if not suites:
            raise UsageError(self._unknown_suite(prefix))
        found = {name: (suite, path) for suite in suites for name, path in suite.descriptors(kind).items()}
        return dict(sorted(found.items()))

    def hidden(self, kind: str) -> list[str]:
        """What shared suites hold under a name that another suite has, as `suite:name`."""
        winners = self.entries(kind)
        return [
            f"{suite.name}:{name}"
            for suite in self.suites
            if suite.shared
            for name in suite.descriptors(kind)
            if winners[name][0] is not suite
        ]

    def find(self, kind: str, text: str) -> tuple[Suite, Path]:
        prefix, _, name = text.rpartition(":")
        entries = self.entries(kind, prefix)
        if name not in entries:
            name = _FORMER_NAMES.get((kind, name), name)
        if name not in entries:
            hint = suggestion(name, entries, f"see `npbench list {kind}s`")
            left_out = "".join(f" ({one})" for one in self.broken[:1])  # It may have been there.
            raise UsageError(f'unknown {kind} "{text}"{hint}{left_out}')
        return entries[name]

    @functools.cached_property
    def postfixes(self) -> dict[str, str]:
        """What the port files of each framework with a readable descriptor end in."""
        infos = {name: _readable(path, "framework") for name, (_, path) in self.entries("framework").items()}
        return {name: info["postfix"] for name, info in infos.items() if info}

    def longer_postfixes(self, postfix: str) -> tuple[str, ...]:
        return tuple(sorted({other for other in self.postfixes.values() if other.startswith(f"{postfix}_")}))

    def _all(self, kind: str) -> list[tuple[Suite, Path]]:
        return [*self.entries(kind).values(), *(self.find(kind, name) for name in self.hidden(kind))]

    def _has(self, name: str) -> bool:
        return any(suite.is_called(name) for suite in self.suites)

    def _unknown_suite(self, name: str) -> str:
        causes = [f"; {one}" for one in self.broken if one.name == name]
        step = "add it with --suite or `npbench suite add`"
        hint = causes[0] if causes else suggestion(name, [suite.name for suite in self.suites], step)
        return f'unknown suite "{name}"{hint}'

    def _select(
        self, kind: str, patterns: Sequence[str], load: Callable[[Suite, Path], Spec]
    ) -> Selection[Spec]:
        chosen: list[tuple[Suite, Path]] = []
        named: list[tuple[Suite, Path]] = []
        for text in (part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()):
            prefix, _, pattern = text.rpartition(":")
            entries = self.entries(kind, prefix)
            if pattern.startswith("@"):
                chosen += _tagged(kind, pattern, entries.values())
            else:
                matches = [entry for name, entry in entries.items() if fnmatchcase(name, pattern)]
                chosen += matches or [self.find(kind, text)]
                named += matches if prefix or pattern in entries else []
        return self._load_all(chosen, named, load)

    def _load_all(
        self,
        chosen: list[tuple[Suite, Path]],
        named: list[tuple[Suite, Path]],
        load: Callable[[Suite, Path], Spec],
    ) -> Selection[Spec]:
        selection: Selection[Spec] = Selection()
        for suite, path in dict.fromkeys(chosen):
            try:
                selection.specs.append(load(suite, path))
            except UsageError as error:
                # A stranger's slip fails only a command that names it or its suite.
                stray = suite.shared and (suite, path) not in named
                (self.notes if stray else selection.problems).append(str(error))
        return selection

    def _load_benchmark(self, suite: Suite, path: Path) -> BenchmarkSpec:
        info = {"name": path.stem, "short_name": path.stem, **descriptors.read(path, "benchmark")}
        module = info["module_name"]
        for name in [f"{module}_numpy.py", *([f"{module}.py"] if info.get("init") else [])]:
            file = suite.kernels / info["relative_path"] / name
            if not os.path.isfile(file):  # Unlike `Path.is_file`, it takes a name that is too long.
                others = file.parent.glob("*.py") if os.path.isdir(file.parent) else ()
                hint = suggestion(name, [other.name for other in others])
                raise UsageError(f'{path}: "relative_path" and "module_name" lead to no file {file}{hint}')
        # Of two ports with one file name the later counts, so a suite follows the shared ones that extend it.
        extending = [other for other in self.suites if suite.is_called(*other.extends)]
        weaker = [other for other in extending if other.shared and _overlap(suite, other, info)]
        order = [*weaker, *[suite] * bool(weaker), *(other for other in extending if other not in weaker)]
        extensions = tuple(str(other.kernels) for other in order)
        return BenchmarkSpec(path.stem, suite.name, str(suite.kernels), info, suite.foreign, None, extensions)

    def _load_framework(self, suite: Suite, path: Path) -> FrameworkSpec:
        info = descriptors.read(path, "framework")
        if "requires" in info and suite is not self.built_in:  # Importing the parser would slow `list`.
            try:
                requirements.parse(info)
            except ValueError as error:
                raise UsageError(f"{path}: {error}") from None
        location = info["class"].rpartition(":")[0]
        if location.endswith(".py") and not os.path.isfile(suite.root / location):
            hint = suggestion(location, [file.name for file in suite.root.glob("*.py")])
            raise UsageError(f'{path}: "class": the suite has no file {location}{hint}')
        info = environments.resolved(path.stem, info)
        return FrameworkSpec(
            path.stem, suite.name, str(suite.root), info, self.longer_postfixes(info["postfix"])
        )


def _overlap(suite: Suite, other: Suite, info: dict) -> bool:
    """Whether both have a file of one name in a benchmark's folder."""
    ours, theirs = (one.kernels / info["relative_path"] for one in (suite, other))
    return any((ours / path.name).exists() for path in theirs.glob("*.py"))


def _readable(path: Path, kind: str) -> dict:
    """A descriptor that nobody asked for by name, or nothing if it is broken."""
    try:
        return descriptors.read(path, kind)
    except UsageError:
        return {}


def _tagged(kind: str, tag: str, entries: Iterable[tuple[Suite, Path]]) -> list[tuple[Suite, Path]]:
    infos = {entry: _readable(entry[1], kind) for entry in entries}
    known = {f"@{name}" for info in infos.values() for name in info.get("tags", ())}
    # They may have the tag, so they are reported; but a stranger's slip must not fail every run.
    broken = [entry for entry, info in infos.items() if not info and not entry[0].shared]
    if tag not in known and not broken:
        hint = suggestion(tag, known, f"the tags are {', '.join(sorted(known))}")
        raise UsageError(f'no {kind} has the tag "{tag}"{hint}')
    return [entry for entry, info in infos.items() if tag[1:] in info.get("tags", ())] + broken
