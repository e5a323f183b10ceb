"""From a request to the cells that a run will measure."""

import dataclasses
import os
import uuid
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from npbench import cache, machine
from npbench.catalog import imports, lines
from npbench.catalog.benchmark import Benchmark
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.records import BASELINE, BenchmarkSpec, Cell, Job, Limits, Outcome, Variant
from npbench.runner.cases import Case, select_cases
from npbench.runner.columns import Column, probe_all
from npbench.runner.launch import Launcher
from npbench.runner.options import Request, default_threads
from npbench.selection import choose_variants


@dataclass(frozen=True)
class Entry:
    """A cell, with the variant to run for it or with what is known of it without running."""

    cell: Cell
    column: Column
    task: Variant | Outcome


@dataclass
class Plan:
    request: Request
    template: Job  # what all of the run's jobs share
    cases: list[Case]
    columns: list[Column]  # the baseline first
    baseline_asked_for: bool
    problems: list[str] = field(default_factory=list)  # broken descriptors; the others run
    missing: list[Column] = field(default_factory=list)  # unavailable, and not asked for by name
    notes: list[str] = field(default_factory=list)
    run: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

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
        chosen = choose_variants(offer, self.request.origin, self.request.variants)
        if column is self.columns[0]:  # The baseline runs whatever the filters say.
            baseline = [variant for variant in offer if variant.name == "default"][:1]
            chosen = list(dict.fromkeys(baseline + (chosen if self.baseline_asked_for else [])))
        if chosen or self.request.variants:
            return [Entry(self._cell(case, column, variant), column, variant) for variant in chosen]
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

    def _cell(self, case: Case, column: Column, variant: Variant | None = None) -> Cell:
        spec = case.benchmark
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
            overrides=case.overrides,
            parameters=case.parameters,
            threads=case.threads,
            framework=column.framework.name,
            full_name=column.framework.info["full_name"],
            version=column.version,
            variant=variant.name if variant else "",
            origin=variant.origin if variant else "",
            mode="latency" if self.template.latency else "plain",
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
    catalog = Catalog(request.suites)
    frameworks = catalog.frameworks(request.frameworks)
    if not frameworks.specs:
        raise UsageError(frameworks.problems[0] if frameworks.problems else "no framework is selected")

    def inspect(spec: BenchmarkSpec) -> Outcome:
        return launcher.run(template.but(kind="inspect", benchmarks=(spec,)))

    cases, problems = select_cases(request, catalog, inspect, presets)
    asked = [spec for spec in frameworks.specs if spec.name == BASELINE]
    others = {spec.name: spec for spec in frameworks.specs if spec.name != BASELINE}
    benchmarks = {(case.benchmark.suite, case.benchmark.name): case.benchmark for case in cases}
    specs = [asked[-1] if asked else catalog.framework(BASELINE), *others.values()]
    columns = probe_all(launcher, template, specs, list(benchmarks.values()))

    plan = Plan(request, template, cases, columns, bool(asked), problems + frameworks.problems)
    for column in columns[1:]:
        if column.probe.details.get("usage"):  # Its descriptor names a class that does not exist.
            plan.columns.remove(column)
            descriptor = Path(column.framework.root, "framework_info", f"{column.framework.name}.json")
            plan.problems.append(f'{descriptor}: "class": {column.probe.reason}')
    if len(plan.columns) == 1 and not asked:
        raise UsageError(plan.problems[-1])
    if not request.frameworks:
        plan.missing = [column for column in plan.columns[1:] if column.probe.status == "unavailable"]
        plan.columns = [column for column in plan.columns if column not in plan.missing]
        if plan.missing:
            names = ", ".join(column.framework.name for column in plan.missing)
            plan.notes.append(f"not available here: {names}; `npbench doctor` says why")
    if max(request.threads, default=0) > (cores := machine.usable_cores()):
        plan.notes.append(f"--threads exceeds the {cores} usable cores, so threads will wait for each other")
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
