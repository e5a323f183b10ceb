"""Having a case's ports derived, once and before any trial, and giving their texts their final form."""

import dataclasses
import functools
import subprocess
from collections.abc import Sequence

from npbench import machine, redaction
from npbench.errors import UsageError
from npbench.frameworks import loader
from npbench.measure import machine_faults
from npbench.measure.launch import Launcher
from npbench.measure.worker.derivation import IMPORTING, phase
from npbench.records import FrameworkSpec, Job, Outcome, Variant
from npbench.suites import stamps

Wanted = tuple[FrameworkSpec, str]  # a framework and the name of a derived variant

_FORMAT = ("format", "--isolated", "--no-cache", "--line-length", "100", "--stdin-filename", "derived.py")


def derive(launcher: Launcher, job: Job, wanted: Sequence[Wanted]) -> list[Variant | Outcome]:
    """Each variant with its text, unless its class makes no files; or why it has none. `job` is the case's."""
    batches: dict[str, dict[int, Wanted]] = {}
    for number, (spec, name) in enumerate(wanted):
        # Ours share a process. A user's class may do anything as it is imported.
        batches.setdefault("" if _is_ours(spec) and not _is_tried(spec) else spec.name, {})[number] = (
            spec,
            name,
        )
    found: dict[int, Outcome] = {}
    for batch in batches.values():
        launcher.notify(f"{job.subjects[0].name} · deriving")
        found |= zip(batch, _outcomes(launcher, job, list(batch.values())), strict=True)
    return [_finished(job, *one, found[number]) for number, one in enumerate(wanted)]


@dataclasses.dataclass(frozen=True)
class Offer:
    variants: list[Variant]
    calls_on_numpy: bool  # whether its written ports are called just as the reference is


def offer(launcher: Launcher, job: Job, spec: FrameworkSpec) -> Offer | Outcome:
    """That of a framework that may not be installed."""
    found = _run(launcher, job.but(kind="variants", ports=((spec, ""),)))
    if found.status != "ok":
        return found
    return Offer([Variant(**one) for one in found.details["variants"]], found.details["calls_on_numpy"])


def blamed(spec: FrameworkSpec, outcome: Outcome) -> Outcome:
    """The failure of a derived file, which is nothing that the reference's author could mend."""
    if outcome.status not in ("error", "crashed") or machine_faults.worth_repeating(
        outcome.status, outcome.reason, outcome.output, None
    ):
        return outcome
    whose = "npbench" if _is_ours(spec) else f"npbench or of the class {spec.info['class']}"
    return dataclasses.replace(outcome, reason=f"a fault of {whose}, not of your code: {outcome.reason}")


def _is_ours(spec: FrameworkSpec) -> bool:
    return spec.info["class"] in loader.BUILT_IN


def _is_tried(spec: FrameworkSpec) -> bool:
    """An array module is derived for by trying it, which takes its own Python and variables."""
    return "array_module" in spec.info


def _outcomes(launcher: Launcher, job: Job, batch: list[Wanted]) -> list[Outcome]:
    """If one port takes the process down, the others get another."""
    outcome = _run(launcher, job.but(kind="derive", ports=tuple(batch))) if batch else Outcome("ok")
    if outcome.status == "ok":
        return [Outcome(**one) for one in outcome.details.get("ports", ())]
    phases = list(map(phase, range(len(batch))))
    if outcome.phase in phases:
        culprit = phases.index(outcome.phase)
        others = _outcomes(launcher, job, batch[:culprit] + batch[culprit + 1 :])
        return [*others[:culprit], outcome, *others[culprit:]]
    return [outcome] * len(batch)


def _run(launcher: Launcher, job: Job) -> Outcome:
    """Beside the reference, as a framework's own environment may have NumPy 1; unless its class needs that one."""
    spec, _ = job.ports[0]
    if job.kind == "derive" and _is_tried(spec):
        return launcher.run(job.but(framework=spec))
    outcome = launcher.run(job)
    if outcome.status != "ok" and outcome.phase == IMPORTING and not _is_ours(spec):
        return launcher.run(job.but(framework=spec))
    return outcome


def _finished(job: Job, spec: FrameworkSpec, name: str, outcome: Outcome) -> Variant | Outcome:
    if outcome.status != "ok":
        status = "error" if outcome.status == "crashed" else outcome.status
        reason, output = (
            redaction.message(text, machine.environ()) for text in (outcome.reason, outcome.output)
        )
        return blamed(spec, dataclasses.replace(outcome, status=status, reason=reason, output=output))
    if (text := outcome.details["text"]) is None:
        return Variant(name, "derived")
    done = subprocess.run([_ruff(), *_FORMAT], input=text.encode(errors="replace"), capture_output=True)
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        return blamed(spec, Outcome("error", f"the derived file is not Python: {cause}", output=text))
    formatted = done.stdout.decode().replace("\r\n", "\n")
    function = job.benchmarks[0].info["func_name"]
    return Variant(name, "derived", text=stamps.stamped(formatted, function, spec.name, name))


@functools.cache
def _ruff() -> str:
    try:
        from ruff.__main__ import find_ruff_bin

        return str(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        raise UsageError("ruff formats derived ports, and is not installed; pip install ruff") from None
