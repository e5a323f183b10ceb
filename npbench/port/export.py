"""Deriving one port, checking that very text, and writing it."""

import dataclasses
from pathlib import Path
from typing import TypedDict

from npbench import files
from npbench.errors import UsageError
from npbench.measure import derivation, fuzz, local, references
from npbench.measure.columns import probe_all
from npbench.measure.derivation import Offer
from npbench.measure.launch import Launcher
from npbench.measure.plan import source_of
from npbench.measure.stored_names import StandIn
from npbench.port import destination
from npbench.port.choice import Choice, candidates, choose
from npbench.port.options import PortOptions
from npbench.port.winners import Race
from npbench.records import DROP_IN, FAILED, OWN_PRECISION, TIMED, USES_FLOAT64, Fuzz, Job, Outcome, Variant
from npbench.results import words
from npbench.suites import source_texts, stamps
from npbench.suites.benchmark import Benchmark, defines


class NotPorted(UsageError):
    """The port was refused, or failed its check, so nothing was written."""


class Ported(TypedDict):
    path: str | None
    text: str
    benchmark: str
    framework: str
    variant: str
    origin: str
    dtype: str
    status: str  # `ok` or `unchecked`
    reason: str  # why it is unchecked
    fuzzed: int  # the cases of other shapes and values that it passed
    usage: str  # a line of Python; empty without a path
    notes: list[str]


def port(options: PortOptions, race: Race | None = None) -> Ported:
    fuzzing = fuzz.asked(options.fuzz, options.seed) or Fuzz()
    with Launcher() as launcher:
        if (progress := options.progress) is not None:
            launcher.notify = lambda activity: progress(0, 1, activity)
        choice = choose(options, launcher, race)
        (case,), framework = choice.work.cases, choice.framework
        job = Job(
            "reference", choice.work.settings, case.threads, (case.subject,), case.parameters, case.dtype
        )
        bench = Benchmark.from_spec(job.benchmarks[0])
        path = destination.choose(options, bench, framework)
        offer = derivation.offer(launcher, job, framework)
        if isinstance(offer, Outcome):
            raise NotPorted(f"{framework.name}: {offer.status}: {offer.reason}")
        wanted = dataclasses.replace(offer, variants=candidates(options, choice, offer.variants))
        can_repeat = not isinstance(options.target, StandIn)
        variant, outcome = _first_right(launcher, job.but(fuzz=fuzzing), choice, wanted, can_repeat)
    assert variant.text is not None
    usage, function = "", bench.info["func_name"]
    if path is not None:
        destination.check_free(path, options.force, framework)  # It may have appeared meanwhile.
        files.write(path, variant.text)
        usage = destination.usage(path, DROP_IN if _has_drop_in(variant) else function, function)
    precision = [
        one for one in outcome.settings.get("remarks", ()) if one.startswith((USES_FLOAT64, OWN_PRECISION))
    ]
    return Ported(
        path=None if path is None else str(path.absolute()),
        text=variant.text,
        benchmark=case.subject.name,
        framework=framework.name,
        variant=variant.name,
        origin=variant.origin,
        dtype=case.dtype,
        status=outcome.status,
        reason=outcome.reason,
        fuzzed=outcome.details.get("fuzzed", 0),
        usage=usage,
        notes=[*choice.notes, *precision, *_notes(options, choice, variant)],
    )


def _first_right(
    launcher: Launcher, job: Job, choice: Choice, wanted: Offer, can_repeat: bool
) -> tuple[Variant, Outcome]:
    """The first variant that is not known to be wrong, with its text and the verdict on it."""
    name, framework = job.subjects[0].name, choice.framework
    failures: list[str] = []
    (column,) = probe_all(launcher, job.settings, [framework], job.subjects, reuse=True)
    with references.prepared(job, launcher, reuse=True) as (reference, folder):
        if reference.status != "ok":
            raise NotPorted(f"{name}: {references.failure(reference).reason}")
        job = job.but(folder=str(folder))
        for variant in wanted.variants:
            label = f"{name} · {words.port({'framework': framework.name, 'variant': variant.name})}"
            made = _file(launcher, job, choice, variant, wanted)
            if isinstance(made, Outcome):
                outcome = made
            else:
                launcher.notify(f"{label}: checking")
                trial = job.but(kind="trial", framework=framework, variant=made)
                outcome = _check(launcher, trial) if column.probe.status == "ok" else column.probe
                if outcome.status == "ok" and job.fuzz.count:
                    launcher.notify(f"{label}: fuzzing")
                    outcome = _fuzzed(launcher, trial, choice, outcome, can_repeat)
                if outcome.status == "unavailable":
                    outcome = Outcome("unchecked", f"{framework.name} is unavailable: {outcome.reason}")
                if outcome.status in TIMED:
                    choice.notes.extend(failures)
                    return made, outcome
            failures.append(f"{label}: {outcome.status}: {outcome.reason}")
    failure, *more = failures[0].split("\n", 1)
    raise NotPorted("\n".join([f"{failure}; nothing was written", *more]))


def _file(launcher: Launcher, job: Job, choice: Choice, variant: Variant, offer: Offer) -> Variant | Outcome:
    """The variant with the text of a file that stands alone."""
    if variant.origin == "derived":
        (made,) = derivation.derive(launcher, job, [(choice.framework, variant.name)])
        if isinstance(made, Variant) and made.text is None:
            return Outcome("unsupported", f"{choice.framework.info['class']} derives it without a file")
        return made
    path, spec = Path(variant.path or ""), job.benchmarks[0]
    if len(source_texts.texts([path], Path(spec.folder))) > 1:
        return Outcome("unsupported", f"{path} imports other files of its suite, so add --origin derived")
    text = stamps.read(path)
    # A port in NPBench's layout may return more than its reference does.
    if offer.calls_on_numpy and not spec.foreign and not defines(text, DROP_IN):
        text += f"\n\n{DROP_IN} = {spec.info['func_name']}\n"
    return Variant(variant.name, "written", text=text)


def _check(launcher: Launcher, job: Job) -> Outcome:
    """Both the function on the framework's arrays and `drop_in`."""
    assert job.variant is not None
    outcome = local.run_trial(launcher, job)
    if outcome.status not in TIMED or not _has_drop_in(job.variant):
        return outcome
    second = local.run_trial(launcher, job.but(settings=job.settings.but(end_to_end=True)))
    if second.status == "ok":
        return outcome
    return dataclasses.replace(second, reason=f"{DROP_IN}: {second.reason}")


def _fuzzed(launcher: Launcher, job: Job, choice: Choice, checked: Outcome, can_repeat: bool) -> Outcome:
    """What a `checked` file comes to on other shapes and values."""
    found = fuzz.examine(launcher, job, fuzz.draw(launcher, job))
    if found.outcome.status not in FAILED:
        if not found.cases:
            choice.notes.append(f"the port is checked at one size only: {found.outcome.reason}")
        return dataclasses.replace(checked, details={"fuzzed": found.cases})
    lines = [
        found.outcome.reason,
        "it is right at the size that it was derived for, and --fuzz 0 writes it anyway",
    ]
    if can_repeat:
        command = fuzz.command(job, choice.work.cases[0].preset, choice.work.suites, found.flags)
        lines += [f"to see the failure again: {command}"]
    return dataclasses.replace(found.outcome, reason="\n".join(lines))


def _has_drop_in(variant: Variant) -> bool:
    """A derived file that lacks one must fail its check."""
    return variant.origin == "derived" or defines(variant.text or "", DROP_IN)


def _notes(options: PortOptions, choice: Choice, variant: Variant) -> list[str]:
    if variant.origin == "written":
        lacks = (
            f", which has no {DROP_IN} and leaves it to npbench to set up, compile and call "
            f"{choice.framework.info['full_name']}; --origin derived gives a port that stands alone"
        )
        return ["this is a copy of the suite's written port" + lacks * (not _has_drop_in(variant))]
    timed = [cell for cell in choice.ranked if (cell["variant"], cell["origin"]) == (variant.name, "derived")]
    # A function's script is written anew for each call, under names of its own.
    if (
        timed
        and timed[0]["source"] != source_of(variant.text or "")
        and not isinstance(options.target, StandIn)
    ):
        return ["this is not the text that the last run timed; run it again to see its speed"]
    return []
