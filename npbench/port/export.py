"""Deriving one port, checking that very text, and writing it."""

import dataclasses
from pathlib import Path
from typing import TypedDict

from npbench import files
from npbench.errors import UsageError
from npbench.measure import derivation, local, references
from npbench.measure.columns import probe_all
from npbench.measure.launch import Launcher
from npbench.measure.plan import source_of
from npbench.measure.stored_names import StandIn
from npbench.port import destination
from npbench.port.choice import Choice, candidates, choose
from npbench.port.options import PortOptions
from npbench.port.winners import Race
from npbench.records import DROP_IN, TIMED, Job, Outcome, Variant
from npbench.results import words
from npbench.suites import needed_files, source_texts, stamps
from npbench.suites.benchmark import Benchmark


class NotPorted(UsageError):
    """The port was refused, or failed its check, so nothing was written."""


class Ported(TypedDict):
    path: str | None
    text: str
    benchmark: str
    framework: str
    variant: str
    origin: str
    status: str  # `ok` or `unchecked`
    reason: str  # why it is unchecked
    usage: str  # a line of Python; empty without a path
    notes: list[str]


def port(options: PortOptions, race: Race | None = None) -> Ported:
    with Launcher() as launcher:
        if (progress := options.progress) is not None:
            launcher.notify = lambda activity: progress(0, 1, activity)
        choice = choose(options, launcher, race)
        (case,), framework = choice.work.cases, choice.framework
        job = Job("reference", choice.work.settings, case.threads, (case.subject,), case.parameters)
        bench = Benchmark.from_spec(job.benchmarks[0])
        path = destination.choose(options, bench, framework)
        offered = derivation.variants(launcher, job, framework)
        if isinstance(offered, Outcome):
            raise NotPorted(f"{framework.name}: {offered.status}: {offered.reason}")
        wanted = candidates(options, choice, offered)
        variant, outcome = _first_right(launcher, job, choice, wanted)
    text = variant.text or stamps.read(variant.path or "")
    has_drop_in = variant.path is None or bench.defines(Path(variant.path), DROP_IN)
    notes = [*choice.notes, *_notes(options, choice, variant, has_drop_in)]
    usage, function = "", bench.info["func_name"]
    if path is not None:
        destination.check_free(path, options.force, framework)  # It may have appeared meanwhile.
        files.write(path, text)
        usage = destination.usage(path, DROP_IN if has_drop_in else function, function)
    return Ported(
        path=None if path is None else str(path.absolute()),
        text=text,
        benchmark=case.subject.name,
        framework=framework.name,
        variant=variant.name,
        origin=variant.origin,
        status=outcome.status,
        reason=outcome.reason,
        usage=usage,
        notes=notes,
    )


def _first_right(
    launcher: Launcher, job: Job, choice: Choice, wanted: list[Variant]
) -> tuple[Variant, Outcome]:
    """The first variant that is not known to be wrong, with its text and the verdict on it."""
    name, framework = job.subjects[0].name, choice.framework
    failures: list[str] = []
    (column,) = probe_all(launcher, job.settings, [framework], job.subjects, reuse=True)
    with references.prepared(job, launcher, reuse=True) as (reference, folder):
        if reference.status != "ok":
            raise NotPorted(f"{name}: the reference failed: {reference.reason}")
        job = job.but(folder=str(folder))
        for variant in wanted:
            label = f"{name} · {words.port({'framework': framework.name, 'variant': variant.name})}"
            made = _file(launcher, job, choice, variant)
            if isinstance(made, Outcome):
                outcome = made
            else:
                launcher.notify(f"{label}: checking")
                trial = job.but(kind="trial", framework=framework, variant=made)
                outcome = _check(launcher, trial) if column.probe.status == "ok" else column.probe
                if outcome.status == "unavailable":
                    outcome = Outcome("unchecked", f"{framework.name} is unavailable: {outcome.reason}")
                if outcome.status in TIMED:
                    choice.notes.extend(failures)
                    return made, outcome
            failures.append(f"{label}: {outcome.status}: {outcome.reason}")
    raise NotPorted(f"{failures[0]}; nothing was written")


def _file(launcher: Launcher, job: Job, choice: Choice, variant: Variant) -> Variant | Outcome:
    """The variant as a file that stands alone."""
    if variant.origin == "derived":
        (made,) = derivation.derive(launcher, job, [(choice.framework, variant.name)])
        if isinstance(made, Variant) and made.text is None:
            return Outcome(
                "unsupported", f"the class {choice.framework.info['class']} derives it without a file"
            )
        return made
    path = Path(variant.path or "")
    if len(source_texts.texts([path], Path(job.subjects[0].folder))) > 1:
        return Outcome(
            "unsupported",
            f"{path} imports other files of its suite; --origin derived gives one that does not",
        )
    if "npbench" in needed_files.imported(path):
        choice.notes.append(f"{path.name} imports npbench, and a derived port would not")
    return variant


def _check(launcher: Launcher, job: Job) -> Outcome:
    """Both the function on the framework's arrays and `drop_in`."""
    assert job.variant is not None
    outcome = local.run_trial(launcher, job)
    bench = Benchmark.from_spec(job.benchmarks[0])
    if outcome.status not in TIMED or (
        job.variant.path and not bench.defines(Path(job.variant.path), DROP_IN)
    ):
        return outcome
    second = local.run_trial(launcher, job.but(settings=job.settings.but(end_to_end=True)))
    return (
        outcome
        if second.status == "ok"
        else dataclasses.replace(second, reason=f"{DROP_IN}: {second.reason}")
    )


def _notes(options: PortOptions, choice: Choice, variant: Variant, has_drop_in: bool) -> list[str]:
    if variant.text is None:
        lacks = f"; it takes {choice.framework.info['full_name']}'s arrays and has no {DROP_IN}" * (
            not has_drop_in
        )
        return [f"this is a copy of the suite's written port{lacks}; --origin derived gives a derived one"]
    timed = [cell for cell in choice.ranked if (cell["variant"], cell["origin"]) == (variant.name, "derived")]
    # A function's script is written anew for each call, under names of its own.
    if timed and timed[0]["source"] != source_of(variant.text) and not isinstance(options.target, StandIn):
        return ["this is not the text that the last run timed; run it again to see its speed"]
    return []
