"""Checking a port on other shapes and values than its case's, and finding the smallest that it gets wrong."""

import dataclasses
import glob
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from npbench.errors import UsageError
from npbench.measure import fuzz_sizes, local
from npbench.measure.launch import Launcher
from npbench.records import FAILED, NATIVE, Fuzz, FuzzCase, Job, Outcome

_SHRINKING_ROUNDS = 16


@dataclass(frozen=True)
class Drawn:
    cases: list[FuzzCase]  # the smallest first
    skipped: int  # those that the reference does not take
    trouble: str = "the reference takes none of the cases"  # why there may be none


@dataclass(frozen=True)
class Fuzzed:
    outcome: Outcome
    cases: int = 0  # that passed
    skipped: int = 0  # by the reference, or because rounding decides its answer
    declined: int = 0  # by the port, which says what it assumes
    flags: tuple[str, ...] = ()  # of `check`, to repeat a failure


def asked(count: int, seed: int, case: str | None = None) -> Fuzz | None:
    """What the options ask for, if anything."""
    for flag, value, most in (("--fuzz", count, fuzz_sizes.MAX_CASES), ("--seed", seed, fuzz_sizes.SEEDS)):
        if type(value) is not int or not 0 <= value <= most:
            raise UsageError(f"{flag} must be a whole number from 0 to {most:,}, not {value!r}")
    if case is not None and count:
        raise UsageError("--case repeats one case of --fuzz; give one of the two")
    if case is not None:
        return Fuzz(cases=(fuzz_sizes.read(case),))
    return Fuzz(count, seed) if count else None


def draw(launcher: Launcher, job: Job) -> Drawn:
    """Those of `job.fuzz`, for a job whose reference has run."""
    made = launcher.run(job.but(kind="draw", framework=None, variant=None))
    if made.details.get("usage"):
        raise UsageError(made.reason)
    if made.status != "ok":
        return Drawn([], 0, f"no cases could be made: {made.reason}")
    cases = (FuzzCase(**one) for one in made.details["cases"])
    return Drawn(fuzz_sizes.smallest_first(cases), made.details["skipped"])


def examine(launcher: Launcher, job: Job, drawn: Drawn) -> Fuzzed:
    """`job` is a trial that the port has passed, and `drawn` is for its `fuzz`."""
    if not drawn.cases:
        return Fuzzed(Outcome("unchecked", drawn.trouble), skipped=drawn.skipped)
    outcome, case = _run(launcher, job, drawn.cases)
    ok, undecided, declined = (outcome.details.get(name, 0) for name in ("ok", "unchecked", "unsupported"))
    counted = Fuzzed(outcome, ok, drawn.skipped + undecided, declined)
    if outcome.status == "ok" and not ok:
        cause = "lies outside the port's assumptions" if declined else "has an answer that rounding decides"
        return dataclasses.replace(counted, outcome=Outcome("unchecked", f"every case {cause}"))
    if outcome.status not in FAILED:
        return counted
    flags: tuple[str, ...] = ("--fuzz", str(job.fuzz.count), "--seed", str(job.fuzz.seed))
    after = ""
    if case is not None and not job.fuzz.cases and outcome.status != "timeout":
        # An earlier case may have spoilt its memory, or left something behind.
        if case is drawn.cases[0] or _run(launcher, job, [case])[1]:
            outcome, case = _shrunk(launcher, job, outcome, case)
        else:
            after = ", but only after other cases"
    if case is not None:
        flags = flags if after else ("--case", fuzz_sizes.spelt(case))
        outcome = dataclasses.replace(
            outcome, reason=f"with {_described(case, job)}{after}: {outcome.reason}"
        )
    return dataclasses.replace(counted, outcome=outcome, flags=flags if case or job.fuzz.count else ())


def command(job: Job, preset: str, suites: Sequence[str], flags: Sequence[str]) -> str:
    """The `check` of the job's port, derived as it was, with the flags of a failure."""
    assert job.framework is not None and job.variant is not None
    spec, words = job.benchmarks[0], ["npbench", "check"]
    if spec.script:
        function = ".".join(filter(None, (spec.info.get("owner"), spec.info["func_name"])))
        words.append(_near(spec.script) + f":{function}" * (function != "kernel"))
        words += [f"--{name}={spec.info[name]}" for name in ("rtol", "atol") if name in spec.info]
    else:
        words += ["-b", f"{spec.suite}:" * bool(suites) + glob.escape(spec.name), "-p", preset]
    usual = spec.info["parameters"][preset]
    words += [f"--set={name}={value!r}" for name, value in job.parameters.items() if value != usual[name]]
    words += ["--dtype", job.dtype] * (job.dtype != NATIVE)
    words += [
        "-f",
        job.framework.name,
        "--variant",
        glob.escape(job.variant.name),
        "--origin",
        job.variant.origin,
    ]
    words += [word for folder in suites for word in ("--suite", _near(folder))]
    return shlex.join([*words, *flags])


def _near(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith(os.pardir) else relative


def _run(launcher: Launcher, job: Job, cases: Sequence[FuzzCase]) -> tuple[Outcome, FuzzCase | None]:
    """With the case that failed."""
    with launcher.folder() as folder:
        (log := folder / "reached").touch()
        outcome = local.run_trial(launcher, job.but(kind="fuzz", fuzz=Fuzz(cases=tuple(cases), log=str(log))))
        reached = log.read_text(encoding="utf-8")
    failed = (case for case in cases if case.example == reached and outcome.status in FAILED)
    return outcome, next(failed, None)


def _shrunk(launcher: Launcher, job: Job, outcome: Outcome, case: FuzzCase) -> tuple[Outcome, FuzzCase]:
    for _ in range(_SHRINKING_ROUNDS):
        launcher.notify(f"{job.subjects[0].name} · looking for a case smaller than {fuzz_sizes.spelt(case)}")
        smaller = tuple(fuzz_sizes.smaller(case))
        if not smaller or not (cases := draw(launcher, job.but(fuzz=Fuzz(cases=smaller))).cases):
            break
        again, failed = _run(launcher, job, cases)
        if failed is None or again.status == "timeout":
            break
        outcome, case = again, failed
    return outcome, case


def _described(case: FuzzCase, job: Job) -> str:
    sizes = ", ".join(f"{name}={size}" for name, size in case.sizes.items() if name in job.parameters)
    return f"{sizes} ({case.shapes})" if sizes and case.shapes else sizes or case.shapes or "other values"
