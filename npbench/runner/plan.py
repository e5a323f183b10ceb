"""From a request to the cells that a run will measure."""

import dataclasses
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from npbench import cache, machine
from npbench.catalog import imports, lines
from npbench.catalog.benchmark import Benchmark
from npbench.errors import UsageError, suggestion
from npbench.records import Cell, Job, Limits, Outcome, Variant
from npbench.runner.cases import Case
from npbench.runner.columns import Column, probe_all
from npbench.runner.launch import Launcher
from npbench.runner.options import Request, default_threads
from npbench.runner.work import Work, select
from npbench.selection import choose_variants


@dataclass(frozen=True)
class Entry:
    """A cell, with the variant to run for it or with what is known of it without running."""

    cell: Cell
    column: Column
    task: Variant | Outcome
    sources: dict[str, str] = field(default_factory=dict)


@dataclass
class Plan:
    request: Request
    template: Job  # what all of the run's jobs share
    cases: list[Case]
    columns: list[Column]  # the baseline first; models have none
    baseline_asked_for: bool
    problems: list[str] = field(default_factory=list)  # broken descriptors; the others run
    missing: list[Column] = field(default_factory=list)  # unavailable, and not asked for by name
    notes: list[str] = field(default_factory=list)
    run: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    # From a round's shuffled entries and its number to those to measure, in order. A replay has its own.
    arrange: Callable[[list[Entry], int], list[Entry]] | None = None
    replays: bool = False  # It looks only for the ports of then, and so cannot tell that another has gone.

    @property
    def baseline(self) -> Column | None:
        return None if self.template.infer else self.columns[0]

    def job(self, case: Case) -> Job:
        return self.template.but(
            benchmarks=(case.benchmark,), parameters=case.parameters, threads=case.threads
        )

    def offer(self, case: Case, column: Column) -> list[Variant] | Outcome | None:
        """A framework's variants of a benchmark, or why it has none; None if only loading them tells."""
        if column.probe.status != "ok":
            return column.probe
        if column.offers is None:
            return None
        offer = column.offers[case.benchmark.suite, case.benchmark.name]
        return Outcome("error", offer) if isinstance(offer, str) else offer

    def entries(self, case: Case, column: Column, offer: list[Variant] | Outcome) -> list[Entry]:
        if isinstance(offer, Outcome):
            return [Entry(self._cell(case, column), column, offer)]
        return [
            dataclasses.replace(
                entry, cell=dataclasses.replace(entry.cell, offered=self._offered(case, offer, entry.task))
            )
            for entry in self._chosen(case, column, offer)
        ]

    def _offered(self, case: Case, offer: list[Variant], task: Variant | Outcome) -> dict[str, Any]:
        """What tells a deleted port from one that was filtered out, or that lies in a suite not given this time.

        `ports` are all that were found in the suites `searched`, and `suite` is the one that has the cell's own.
        """
        spec = case.benchmark
        suites = {spec.kernels: spec.suite} | dict(zip(spec.extensions, case.extenders, strict=False))
        path = Path(task.path if isinstance(task, Variant) and task.path else spec.kernels)
        holder = max(filter(path.is_relative_to, suites), key=len, default=spec.kernels)
        return {
            "suite": suites[holder],
            "searched": [] if self.replays else sorted(suites.values()),
            "ports": sorted([variant.name, variant.origin] for variant in offer),
        }

    def _chosen(self, case: Case, column: Column, offer: list[Variant]) -> list[Entry]:
        chosen = choose_variants(offer, self.request.origin, self.request.variants)
        if column is self.baseline:  # The baseline runs whatever the filters say.
            baseline = [variant for variant in offer if variant.name == "default"][:1]
            chosen = list(dict.fromkeys(baseline + (chosen if self.baseline_asked_for else [])))
        if chosen or self.request.variants:
            return [self._runnable(case, column, variant) for variant in chosen]
        file = f"{case.benchmark.info['module_name']}_{column.framework.info['postfix']}.py"
        reason = f"there is no port {file}, and the framework derives none"
        if offer:  # The filter says nothing about the variants that it left out, so it must not hide them.
            wanted = Variant("", "written" if self.request.origin == "written" else "derived")
            reason = f"no {wanted.origin} variant; leave out --origin to run the others"
            return [Entry(self._cell(case, column, wanted), column, Outcome("unsupported", reason))]
        return [Entry(self._cell(case, column), column, Outcome("unsupported", reason))]

    def size(self, case: Case, column: Column) -> int:
        """How many cells to expect, for a progress bar."""
        offer = self.offer(case, column)
        if not isinstance(offer, list):
            return 1
        return max(1, len(choose_variants(offer, self.request.origin, self.request.variants)))

    def _runnable(self, case: Case, column: Column, variant: Variant) -> Entry:
        cell, reference = (
            self._cell(case, column, variant),
            Benchmark.from_spec(case.benchmark).reference_path,
        )
        files = {cell.digest: reference} | ({cell.source: Path(variant.path)} if variant.path else {})
        sources = {digest: path.read_text("utf-8", "replace") for digest, path in files.items()}
        return Entry(cell, column, variant, sources)

    def _cell(self, case: Case, column: Column, variant: Variant | None = None) -> Cell:
        spec = case.benchmark
        arguments = self.request.known_as[0]["arguments"] if spec.script and self.request.known_as else {}
        count = changed = None
        source = ""
        if variant is not None and variant.name and (variant.path or variant.origin == "derived"):
            reference = Benchmark.from_spec(spec).reference_path
            count, changed = lines.count(Path(variant.path or reference), reference)
            source = cache.digest(imports.texts([Path(variant.path or reference)], Path(spec.kernels)))[:12]
        cell = Cell(
            id="",
            run=self.run,
            benchmark=spec.name,
            suite=spec.suite,
            digest=case.digest,
            short_name=spec.info["short_name"],
            kind=spec.info.get("kind") or "",
            domain=spec.info.get("domain") or "",
            dwarf=spec.info.get("dwarf") or "",
            preset=case.preset,
            overrides=", ".join(map("=".join, arguments.items())) or case.overrides,
            parameters=case.parameters | arguments,
            threads=case.threads,
            framework=column.framework.name,
            full_name=column.framework.info["full_name"],
            version=column.version,
            variant=variant.name if variant else "",
            origin=variant.origin if variant else "",
            mode=self.template.mode,
            source=source,
            lines=count,
            lines_changed=changed,
        )
        # Unique, as the run's id is; and the same again when the run is resumed, unless something has changed.
        return dataclasses.replace(cell, id=cache.digest(cell))


def blank_job(limits: Limits) -> Job:
    return Job("probe", limits, default_threads(), home=os.getcwd())


def make_plan(request: Request, template: Job, launcher: Launcher, presets: tuple[str, ...] = ("S",)) -> Plan:
    """Resolve every name, and ask each framework what it offers. Raises `UsageError` if nothing can run."""
    work = select(request, template, launcher, presets)
    columns = probe_all(launcher, work.template, work.frameworks, work.benchmarks, reuse=not template.cold)
    plan = settle(work, columns)
    if max(request.threads, default=0) > (cores := machine.usable_cores()):
        plan.notes.append(f"--threads exceeds the {cores} usable cores, so threads will wait for each other")
    return plan


def settle(work: Work, columns: list[Column]) -> Plan:
    """The plan for `work`, given what its frameworks turned out to offer."""
    request = work.request
    plan = Plan(
        request, work.template, work.cases, list(columns), work.baseline_asked_for, list(work.problems)
    )
    plan.notes += work.notes
    others = [column for column in columns if column is not plan.baseline]
    for column in list(others):
        if column.probe.details.get("usage"):  # Its descriptor names a class that does not exist.
            others.remove(column)
            plan.columns.remove(column)
            descriptor = Path(column.framework.root, "framework_info", f"{column.framework.name}.json")
            plan.problems.append(f'{descriptor}: "class": {column.probe.reason}')
    if not others and not work.baseline_asked_for:
        raise UsageError(plan.problems[-1])
    missing = [column for column in others if column.probe.status == "unavailable"]
    if not request.frameworks and 0 < len(missing) < len(plan.columns):
        plan.missing, plan.columns = missing, [column for column in plan.columns if column not in missing]
        names = ", ".join(column.framework.name for column in missing)
        plan.notes.append(f"not available here: {names}; `npbench doctor` says why")
    _check_variant_names(plan)
    return plan


def _check_variant_names(plan: Plan) -> None:
    offers = [plan.offer(case, column) for case in plan.cases for column in plan.columns]
    if all(isinstance(offer, list) for offer in offers):
        known = {variant.name for offer in offers if isinstance(offer, list) for variant in offer}
        for pattern in plan.request.variants:
            if not any(fnmatchcase(name, pattern) for name in known):
                hint = suggestion(pattern, known, f"the variants are {', '.join(sorted(known))}")
                raise UsageError(f'unknown variant "{pattern}"{hint}')
