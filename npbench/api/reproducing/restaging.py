"""Making today's plan hold the cells of a stored run, and only those, in their original order."""

import dataclasses
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from npbench.api.reproducing.recorded import Recorded
from npbench.catalog import redaction
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.records import BASELINE
from npbench.reports import cells, words
from npbench.reports.cells import Summary
from npbench.runner.cases import SCRIPT_SUITE, Case
from npbench.runner.options import Request
from npbench.runner.plan import Entry, Plan


class Restaging:
    """`suites` are the user's: they stand in for folders that have moved."""

    def __init__(self, recorded: Recorded, suites: Sequence[str]) -> None:
        self.recorded = recorded
        known = Catalog().suites  # Giving an added suite as a folder would change its precedence.
        added = {str(suite.root) for suite in known} - set(recorded.request.suites)
        folders = [one.folder for one in recorded.roots if one.suite and not one.built_in]
        folders = [folder for folder in folders if folder not in added]
        then = folders if recorded.roots else recorded.request.suites
        self.folders = (*filter(os.path.isdir, then), *suites)
        self.catalog = Catalog(self.folders)
        given = set(map(os.path.realpath, suites))
        self.given = [suite.name for suite in reversed(self.catalog.suites) if str(suite.root) in given]
        self.gone: dict[tuple[str, str], str] = {}  # why a benchmark or a framework cannot be found
        self.suites: dict[tuple[str, str], str] = {}  # where each benchmark is now
        self.request = self._request()
        self.cells = [self._renamed(cell) for cell in recorded.cells]
        self.trials = [self._renamed(trial) for trial in recorded.trials]
        self.wanted = {cell_key(cell) for cell in self.cells}
        self.wanted_frameworks = {key[:2] for key in self.wanted}
        self.turns = {(cell_key(trial), trial["round"]): turn for turn, trial in enumerate(self.trials)}
        self.adds_baselines = False  # where the run borrowed its own from another

    def narrow(self, plan: Plan) -> None:
        plan.request = dataclasses.replace(plan.request, variants=self.recorded.request.variants)
        offered = {_case_key(_named(case)): case for case in plan.cases}
        measured = {key[0] for key in self.wanted}
        firsts = {_case_key(trial): trial for trial in self.trials}
        found = (offered.get(key) or _resized(plan, cell) for key, cell in firsts.items() if key in measured)
        plan.cases = [case for case in found if case is not None]
        if not plan.cases:
            raise UsageError(
                f"run {self.recorded.id} cannot be replayed, because the parameters or presets of its benchmarks "
                "have changed; restore their descriptors, or start a new run with `npbench run`"
            )
        frameworks = {cell["framework"] for cell in self.cells}
        plan.columns = [
            one for one in plan.columns if one is plan.baseline or one.framework.name in frameworks
        ]
        # A port written since would hide the derived one.
        ports = {
            cells.key(cell, ("suite", "benchmark", "framework", "variant", "origin")) for cell in self.cells
        }
        for column in plan.columns:
            for benchmark, offer in (offers := column.offers or {}).items():
                if not isinstance(offer, str):
                    name = (*benchmark, column.framework.name)
                    offers[benchmark] = [
                        one for one in offer if (*name, one.name, one.origin) in ports
                    ] or offer
        plan.arrange = self._arrange

    def missing(self, now: Sequence[Summary]) -> list[Summary]:
        """A stand-in for each original cell that the replay did not measure."""
        found = {id(old) for old, _ in counterparts(self.cells, now)}
        return [
            cell | {"status": "missing", "reason": self._why_missing(cell), "median_s": None}
            for cell in self.cells
            if id(cell) not in found
        ]

    def _why_missing(self, cell: Summary) -> str:
        names = [(kind, cell[kind]) for kind in ("benchmark", "framework")]
        otherwise = f"{words.port(cell)} has been removed, or its benchmark takes other parameters now"
        return next((self.gone[name] for name in names if name in self.gone), otherwise)

    def _arrange(self, entries: list[Entry], number: int) -> list[Entry]:
        def belongs(cell: Summary) -> bool:
            # A cell without a variant says why a framework fails as a whole.
            failure = not cell["variant"] and cell_key(cell)[:2] in self.wanted_frameworks
            return (
                cell_key(cell) in self.wanted or failure or (self.adds_baselines and cells.is_baseline(cell))
            )

        kept = [entry for entry in entries if belongs(vars(entry.cell))]
        return sorted(kept, key=lambda entry: self.turns.get((cell_key(vars(entry.cell)), number), math.inf))

    def _request(self) -> Request:
        """By name, since a pattern or an empty selection would take in what has been added."""
        then, stored = self.recorded.request, self.recorded.cells
        threads = tuple(dict.fromkeys(cell["threads"] for cell in stored))
        script = self._script()
        load = self.catalog.benchmark if then.inference is None else self._model
        for suite, name in dict.fromkeys((cell["suite"], cell["benchmark"]) for cell in stored):
            if suite != SCRIPT_SUITE and (spec := self._find("benchmark", load, suite, name)):
                self.suites[suite, name] = spec.suite
        if not (self.suites or script or (then.inference or {}).get("model_path")):
            raise UsageError(f"run {self.recorded.id} cannot be replayed: {next(iter(self.gone.values()))}")
        benchmarks = tuple(f"{suite}:{name}" for (_, name), suite in self.suites.items())
        request = dataclasses.replace(
            then, suites=self.folders, benchmarks=benchmarks, threads=threads, variants=()
        )
        if then.inference is not None:
            return request
        homes = self.recorded.plan.get("frameworks", {})
        names = dict.fromkeys([BASELINE, *(cell["framework"] for cell in stored)])
        frameworks = [self._find("framework", self.catalog.framework, homes.get(one), one) for one in names]
        left = [cell for cell in stored if ("benchmark", cell["benchmark"]) not in self.gone]
        parameters = {name for cell in left for name in cell["parameters"]}
        return dataclasses.replace(
            request,
            script=script,
            tolerance=then.tolerance if script else {},
            frameworks=tuple(f"{spec.suite}:{spec.name}" for spec in frameworks if spec),
            overrides={name: values for name, values in then.overrides.items() if name in parameters},
        )

    def _model(self, name: str) -> Any:
        from npbench.inference.finding import find_models  # Late: it needs the `infer` extra.

        models, problems = find_models(self.catalog, [name])
        if not models:
            raise UsageError(next(iter(problems), f"{name} is no longer a model"))
        return models[0]

    def _script(self) -> str | None:
        script = self.recorded.request.script
        if script is None or os.path.isfile(script) or os.path.isfile(script.rpartition(":")[0]):
            return script
        for cell in self.recorded.cells:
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

    def _renamed(self, cell: Summary) -> Summary:
        return cell | {"suite": self.suites.get((cell["suite"], cell["benchmark"]), cell["suite"])}


def counterparts(then: Sequence[Summary], now: Sequence[Summary]) -> list[tuple[Summary, Summary]]:
    """Each original cell that was tried again, with its replay or with its framework's failure as a whole."""
    exact = {cell_key(cell): cell for cell in now}
    whole = {key[:2]: cell for key, cell in exact.items() if not cell["variant"]}
    pairs = ((old, exact.get(cell_key(old)) or whole.get(cell_key(old)[:2])) for old in then)
    return [(old, new) for old, new in pairs if new is not None]


def cell_key(cell: Mapping[str, Any]) -> tuple[str, ...]:
    """What a cell and its replay share: the case, the framework, the variant and the origin."""
    return _case_key(cell), cell["framework"], cell["variant"], cell["origin"]


def _case_key(cell: Mapping[str, Any]) -> str:
    values = [cell[name] for name in ("suite", "benchmark", "preset", "parameters", "threads")]
    return redaction.urls(json.dumps(values, sort_keys=True))


def _named(case: Case) -> dict[str, Any]:
    return vars(case) | {"suite": case.benchmark.suite, "benchmark": case.benchmark.name}


def _resized(plan: Plan, cell: Summary) -> Case | None:
    """The case at its original parameters, where its preset has changed since."""
    same = ("suite", "benchmark", "preset", "threads")
    then = cell["parameters"]
    for case in [] if plan.template.infer else plan.cases:
        if cells.key(_named(case), same) == cells.key(cell, same) and case.parameters.keys() == then.keys():
            preset = case.benchmark.info["parameters"][case.preset]
            overrides = ", ".join(f"{name}={then[name]}" for name in preset if then[name] != preset[name])
            return dataclasses.replace(case, parameters=then, overrides=overrides)
    return None
