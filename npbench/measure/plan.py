"""The cells that a run will measure: its work, with the ports that each framework turned out to have."""

import dataclasses
import uuid
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from npbench import cache, machine
from npbench.errors import UsageError, suggestion
from npbench.frameworks.variants import choose_variants
from npbench.measure.columns import Column, probe_all
from npbench.measure.launch import Launcher
from npbench.measure.work import Case, Work
from npbench.records import END_TO_END, NATIVE, BenchmarkSpec, Cell, Job, Outcome, RunSettings, Variant
from npbench.suites import line_counts, source_texts


@dataclass(frozen=True)
class Entry:
    """A cell, with the variant to run for it or with what is known of it without running."""

    cell: Cell
    column: Column
    task: Variant | Outcome
    sources: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def derived(self, result: Variant | Outcome) -> "Entry":
        """With what came of deriving its port. The cell's `source` is then that of the file."""
        if isinstance(result, Outcome) or result.text is None:
            return dataclasses.replace(self, task=result)
        source = source_of(result.text)
        cell = dataclasses.replace(self.cell, source=source, id=cache.digest(self.cell.id, source))
        return dataclasses.replace(self, cell=cell, task=result, sources=self.sources | {source: result.text})


def source_of(text: str) -> str:
    """What a cell's `source` is for a derived file."""
    return cache.digest([text.encode().splitlines()])[:12]


@dataclass(frozen=True)
class Plan:
    work: Work
    columns: list[Column]  # the baseline first; models have none
    missing: list[Column] = field(default_factory=list)  # unavailable, and not asked for by name
    problems: list[str] = field(default_factory=list)  # the work's, and those found since
    notes: list[str] = field(default_factory=list)
    run: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def settings(self) -> RunSettings:
        return self.work.settings

    @property
    def cases(self) -> list[Case]:
        return self.work.cases

    @property
    def baseline(self) -> Column | None:
        return None if self.work.of_models else self.columns[0]

    @property
    def mode(self) -> str:
        if self.settings.trace:
            return "traced"
        if self.settings.end_to_end:
            return END_TO_END
        return "infer" if self.work.of_models else "latency" if self.settings.latency else "plain"

    def job(self, case: Case) -> Job:
        """The job that runs a case's reference, from which its others are made."""
        return Job("reference", self.settings, case.threads, (case.subject,), case.parameters, case.dtype)

    def offer(self, case: Case, column: Column) -> list[Variant] | Outcome | None:
        """A framework's variants of a benchmark, or why it has none; None if only loading them tells."""
        if column.probe.status != "ok":
            return column.probe
        if column.offers is None:
            return None
        offer = column.offers[case.subject.suite, case.subject.name]
        if isinstance(offer, str):
            return Outcome("error", offer)
        if original := self.work.original:  # A port that was written since would hide the derived one.
            return [one for one in offer if original.has(case, column.framework.name, one)] or offer
        return offer

    def entries(self, case: Case, column: Column, offer: list[Variant] | Outcome) -> list[Entry]:
        if isinstance(offer, Outcome):
            found = [Entry(self._cell(case, column), column, offer)]
        else:
            found = [
                dataclasses.replace(
                    entry,
                    cell=dataclasses.replace(entry.cell, offered=self._offered(case, offer, entry.task)),
                )
                for entry in self._chosen(case, column, offer)
            ]
        return [entry for entry in found if not self.work.original or self.work.original.wants(entry.cell)]

    def size(self, case: Case, column: Column) -> int:
        """How many cells to expect, for a progress bar."""
        offer = self.offer(case, column)
        if not isinstance(offer, list):
            return 1
        return max(1, len(self.variants(case, offer)))

    def variants(self, case: Case, offer: list[Variant]) -> list[Variant]:
        """A user's own ports race the derived ones, where those of a suite stand in for them."""
        work, own = self.work, isinstance(case.subject, BenchmarkSpec) and case.subject.script is not None
        origin = work.origin or ("all" if own else None)
        # A suite's ports are written for the benchmark's own dtype.
        if (
            case.dtype != NATIVE
            and not (origin or work.variants)
            and (derived := choose_variants(offer, "derived"))
        ):
            return derived
        return choose_variants(offer, origin, work.variants, decorator=own and work.tries_decorators)

    def _offered(self, case: Case, offer: list[Variant], task: Variant | Outcome) -> dict[str, Any]:
        """What tells a deleted port from one that was filtered out, or that lies in a suite not given this time.

        `ports` are all that were found in the suites `searched`, and `suite` is the one that has the cell's own.
        """
        folder = case.subject.folder
        suites = {folder: case.subject.suite} | case.extenders
        path = Path(task.path if isinstance(task, Variant) and task.path else folder)
        return {
            "suite": suites[max(filter(path.is_relative_to, suites), key=len, default=folder)],
            # A replay looks only for its original's ports, and so cannot tell that another has gone.
            "searched": [] if self.work.original else sorted(suites.values()),
            "ports": sorted([variant.name, variant.origin] for variant in offer),
        }

    def _chosen(self, case: Case, column: Column, offer: list[Variant]) -> list[Entry]:
        work = self.work
        chosen = self.variants(case, offer)
        if column is self.baseline:  # The baseline runs whatever the filters say.
            baseline = [variant for variant in offer if variant.name == "default"][:1]
            chosen = list(dict.fromkeys(baseline + (chosen if work.baseline_asked_for else [])))
        if chosen or work.variants:
            return [self._runnable(case, column, variant) for variant in chosen]
        if offer:  # The filter says nothing about the variants that it left out, so it must not hide them.
            wanted = Variant("", "written" if work.origin == "written" else "derived")
            reason = f"no {wanted.origin} variant; leave out --origin to run the others"
            return [Entry(self._cell(case, column, wanted), column, Outcome("unsupported", reason))]
        stem = Path(case.subject.definition).stem.removesuffix("_numpy")
        reason = (
            f"there is no port {stem}_{column.framework.info['postfix']}.py, and the framework derives none"
        )
        return [Entry(self._cell(case, column), column, Outcome("unsupported", reason))]

    def _runnable(self, case: Case, column: Column, variant: Variant) -> Entry:
        cell = self._cell(case, column, variant)
        files = {cell.digest: case.subject.definition} | ({cell.source: variant.path} if variant.path else {})
        sources = {digest: Path(path).read_text("utf-8", "replace") for digest, path in files.items()}
        return Entry(cell, column, variant, sources)

    def _cell(self, case: Case, column: Column, variant: Variant | None = None) -> Cell:
        subject, source, count, changed = case.subject, "", None, None
        if variant is not None and variant.name and (variant.path or variant.origin == "derived"):
            file = Path(variant.path or subject.definition)
            count, changed = line_counts.count(file, Path(subject.definition))
            source = cache.digest(source_texts.texts([file], Path(subject.folder)))[:12]
        shared: dict[str, Any] = case.columns | subject.labels
        cell = Cell(
            id="",
            run=self.run,
            **shared,
            framework=column.framework.name,
            full_name=column.framework.info["full_name"],
            version=column.version,
            variant=variant.name if variant else "",
            origin=variant.origin if variant else "",
            mode=self.mode,
            source=source,
            lines=count,
            lines_changed=changed,
        )
        # Unique, as the run's id is; and the same again when the run is resumed, unless something has changed.
        return dataclasses.replace(cell, id=cache.digest(cell))


def plan_here(work: Work, launcher: Launcher) -> Plan:
    """Ask each framework what it offers on this machine. Raises `UsageError` if nothing can run."""
    columns = probe_all(launcher, work.settings, work.frameworks, work.subjects, reuse=not work.settings.cold)
    plan = plan_with(work, columns)
    if max((case.threads for case in work.cases), default=0) > (cores := machine.usable_cores()):
        plan.notes.append(f"--threads exceeds the {cores} usable cores, so threads will wait for each other")
    return plan


def plan_with(work: Work, columns: list[Column]) -> Plan:
    """The plan for `work`, given what its frameworks offer."""
    baseline, others = ([], columns) if work.of_models else (columns[:1], columns[1:])
    problems, notes = list(work.problems), list(work.notes)
    # Their descriptors name classes that do not exist.
    broken = [column for column in others if column.probe.details.get("usage")]
    for column in broken:
        descriptor = Path(column.framework.root, "framework_info", f"{column.framework.name}.json")
        problems.append(f'{descriptor}: "class": {column.probe.reason}')
    others = [column for column in others if column not in broken]
    if not others and not work.baseline_asked_for:
        raise UsageError(problems[-1])
    missing = [column for column in others if column.probe.status == "unavailable"]
    if work.names_frameworks or len(missing) == len(baseline + others):
        missing = []
    if missing:
        names = ", ".join(column.framework.name for column in missing)
        notes.append(f"not available here: {names}; `npbench doctor` says why")
    plan = Plan(work, baseline + [one for one in others if one not in missing], missing, problems, notes)
    if work.cases and work.original is None:
        _check_variant_names(plan)
    return plan


def _check_variant_names(plan: Plan) -> None:
    offers = [plan.offer(case, column) for case in plan.cases for column in plan.columns]
    if all(isinstance(offer, list) for offer in offers):
        known = {variant.name for offer in offers if isinstance(offer, list) for variant in offer}
        for pattern in plan.work.variants:
            if not any(fnmatchcase(name, pattern) for name in known):
                hint = suggestion(pattern, known, f"the variants are {', '.join(sorted(known))}")
                raise UsageError(f'unknown variant "{pattern}"{hint}')
