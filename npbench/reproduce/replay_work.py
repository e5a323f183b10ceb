"""The work of a replay: the cells of a stored run, and only those, found again among today's suites."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from npbench import keys
from npbench.arguments import PathLike, absolute
from npbench.errors import UsageError, suggestion
from npbench.measure.request import KernelRequest, described_overrides
from npbench.measure.work import Case, Original, Request, Work
from npbench.models.request import ModelRequest
from npbench.records import BASELINE, SCRIPT_SUITE, BenchmarkSpec, FrameworkSpec
from npbench.reproduce.stored_run import StoredRun
from npbench.results import words
from npbench.results.summaries import Summary
from npbench.suites.catalog import Catalog

_cell, _family, _case = (
    key.text for key in (keys.IN_RUN, keys.IN_RUN - keys.VARIANT, keys.IN_RUN - keys.PORT)
)


class Replay:
    """A stored run under today's names. `suites` are the user's: they stand in for folders that have moved."""

    def __init__(self, stored: StoredRun, suites: Sequence[str]) -> None:
        self.stored = stored
        known = Catalog().suites  # Giving an added suite as a folder would change its precedence.
        added = {str(suite.root) for suite in known} - set(stored.request.suites)
        folders = [one.folder for one in stored.roots if one.suite and not one.built_in]
        folders = [folder for folder in folders if folder not in added]
        self.folders = (*filter(os.path.isdir, folders if stored.roots else stored.request.suites), *suites)
        self.catalog = Catalog(self.folders)
        given = set(map(os.path.realpath, suites))
        self.given = [suite.name for suite in reversed(self.catalog.suites) if str(suite.root) in given]
        self.gone: dict[tuple[str, str], str] = {}  # why a benchmark or a framework cannot be found
        self.suites: dict[tuple[str, str], str] = {}  # where each benchmark is now
        self.request = self._request()
        self.cells = [cell | {"suite": self._suite(cell)} for cell in stored.cells]
        self.trials = [{**trial, "suite": self._suite(trial)} for trial in stored.trials]

    def work(self, selected: Work, interpreters: Mapping[str, PathLike], adds_baselines: bool) -> Work:
        """Of what the request selects, the original's cases in their order."""
        offered = {_case(case.columns): case for case in selected.cases}
        measured = set(map(_case, self.cells))
        firsts = {_case(trial): trial for trial in self.trials}
        found = (
            offered.get(key) or _resized(selected, cell) for key, cell in firsts.items() if key in measured
        )
        if not (cases := [case for case in found if case is not None]):
            raise UsageError(
                f"run {self.stored.id} cannot be replayed, because the parameters or presets of its benchmarks "
                "have changed; restore their descriptors, or start a new run with `npbench run`"
            )
        names = {BASELINE, *(cell["framework"] for cell in self.cells)}
        frameworks = _under(interpreters, [spec for spec in selected.frameworks if spec.name in names])
        original = Original(
            self.stored.seed,
            frozenset(map(_cell, self.cells)),
            frozenset(map(_family, self.cells)),
            {(_cell(trial), trial["round"]): turn for turn, trial in enumerate(self.trials)},
            adds_baselines,
        )
        return dataclasses.replace(selected, cases=cases, frameworks=frameworks, original=original)

    def missing(self, now: Sequence[Summary]) -> list[Summary]:
        """A stand-in for each original cell that the replay did not measure."""
        found = {id(old) for old, _ in counterparts(self.cells, now)}
        return [
            cell | {"status": "missing", "reason": self._why_missing(cell), "median_s": None}
            for cell in self.cells
            if id(cell) not in found
        ]

    def _why_missing(self, cell: Summary) -> str:
        return (
            self.gone.get(("benchmark", cell["benchmark"]))
            or self.gone.get(("framework", cell["framework"]))
            or f"{words.port(cell)} has been removed, or its benchmark takes other parameters now"
        )

    def _request(self) -> Request:
        """By name, since a pattern or an empty selection would take in what has been added."""
        then, cells = self.stored.request, self.stored.cells
        script = self._script(then.script) if isinstance(then, KernelRequest) else None
        load = self._model if isinstance(then, ModelRequest) else self.catalog.benchmark
        for suite, name in dict.fromkeys(map(keys.BENCHMARK.of, cells)):
            if suite != SCRIPT_SUITE and (spec := self._find("benchmark", load, suite, name)):
                self.suites[suite, name] = spec.suite
        if not (self.suites or script or (isinstance(then, ModelRequest) and then.files)):
            raise UsageError(f"run {self.stored.id} cannot be replayed: {next(iter(self.gone.values()))}")
        subjects = tuple(f"{suite}:{name}" for (_, name), suite in self.suites.items())
        threads = tuple(dict.fromkeys(cell["threads"] for cell in cells))
        if isinstance(then, ModelRequest):
            return dataclasses.replace(then, suites=self.folders, models=subjects, threads=threads)
        homes = self.stored.plan.get("frameworks", {})
        names = dict.fromkeys([BASELINE, *(cell["framework"] for cell in cells)])
        frameworks = [self._find("framework", self.catalog.framework, homes.get(one), one) for one in names]
        left = [cell for cell in cells if ("benchmark", cell["benchmark"]) not in self.gone]
        parameters = {name for cell in left for name in cell["parameters"]}
        return dataclasses.replace(
            then,
            suites=self.folders,
            benchmarks=subjects,
            threads=threads,
            script=script,
            tolerance=then.tolerance if script else {},
            frameworks=tuple(f"{spec.suite}:{spec.name}" for spec in frameworks if spec),
            overrides={name: values for name, values in then.overrides.items() if name in parameters},
        )

    def _model(self, name: str) -> Any:
        from npbench.models.lookup import find_models  # Late: it needs the `infer` extra.

        models, problems = find_models(self.catalog, [name])
        if not models:
            raise UsageError(next(iter(problems), f"{name} is no longer a model"))
        return models[0]

    def _script(self, script: str | None) -> str | None:
        if script is None or os.path.isfile(script) or os.path.isfile(script.rpartition(":")[0]):
            return script
        for cell in self.stored.cells:
            if cell["suite"] == SCRIPT_SUITE:
                self.gone["benchmark", cell["benchmark"]] = (
                    f"{script} no longer exists; restore it to replay it"
                )
        return None

    def _find(self, kind: str, load: Callable[[str], Any], suite: str | None, name: str) -> Any:
        moved = suite is not None and suite not in {one.name for one in self.catalog.suites}
        reason = f'the suite "{suite}" is gone; if it has moved, name its folder with --suite'
        for home in self.given if moved else [suite or ""]:
            try:
                return load(f"{home}:{name}")
            except UsageError as error:
                reason = str(error)
        self.gone[kind, name] = reason
        return None

    def _suite(self, cell: keys.Columns) -> str:
        return self.suites.get(keys.BENCHMARK.of(cell)) or cell["suite"]


def counterparts(then: Sequence[Summary], now: Sequence[Summary]) -> list[tuple[Summary, Summary]]:
    """Each original cell that was tried again, with its replay or with its framework's failure as a whole."""
    exact = {_cell(cell): cell for cell in now}
    whole = {_family(cell): cell for cell in now if not cell["variant"]}
    pairs = ((old, exact.get(_cell(old)) or whole.get(_family(old))) for old in then)
    return [(old, new) for old, new in pairs if new is not None]


def _resized(selected: Work, cell: keys.Columns) -> Case | None:
    """The case with the cell's parameters, if its preset has been given other values since."""
    same, then = (keys.IN_RUN - keys.PORT - "parameters").of, cell["parameters"]
    for case in selected.cases:
        if isinstance(case.subject, BenchmarkSpec) and same(case.columns) == same(cell):
            if case.parameters.keys() == then.keys():
                overrides = described_overrides(then, case.subject.info["parameters"][case.preset])
                return dataclasses.replace(case, parameters=then, overrides=overrides)
    return None


def _under(interpreters: Mapping[str, PathLike], frameworks: list[FrameworkSpec]) -> list[FrameworkSpec]:
    """The frameworks, with the interpreters that the user has named for them."""
    specs = {spec.name: spec for spec in frameworks}
    for name, python in interpreters.items():
        if name not in specs:
            hint = suggestion(name, specs, f"it has {', '.join(specs)}")
            raise UsageError(f'--python: the run has no framework "{name}"{hint}')
        if not (os.path.isfile(absolute(python)) and os.access(absolute(python), os.X_OK)):
            raise UsageError(f"--python: {python} is not an executable file; give a path like env/bin/python")
        info = {key: value for key, value in specs[name].info.items() if key != "image"}
        specs[name] = dataclasses.replace(specs[name], info=info | {"python": absolute(python)})
    return list(specs.values())
