"""Measuring two sides now, in pairs of processes that take turns, and comparing them."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable
from typing import Any

from npbench.arguments import Progress, positive, texts
from npbench.errors import UsageError
from npbench.measure import local
from npbench.measure.launch import Launcher
from npbench.measure.plan import Plan, plan_here
from npbench.measure.request import KernelRequest
from npbench.measure.work import Request
from npbench.models.options import InferOptions, LoadGenOptions
from npbench.models.request import ModelRequest
from npbench.records import Findings, RunSettings, Trial
from npbench.regress import changes, sides
from npbench.regress.ledger import Ledger
from npbench.regress.options import GateOptions
from npbench.regress.pairs import different_work, measure_pairs
from npbench.suites.catalog import Catalog

MODEL_TIME_S = 1.0  # A gate's evidence is in the number of its trials, not in their length.


def gate(options: GateOptions) -> Findings[changes.Change]:
    share, accept = positive("threshold", options.threshold) / 100, texts(options.accept)
    settings, request = options.run_settings(), _request(options)
    with sides.SideLauncher() as launcher, launcher.folder() as scratch, Ledger(options.db) as ledger:
        both = sides.resolve((os.fspath(options.base), os.fspath(options.new)), request, scratch)
        plans = _plans(*both, request, settings, launcher)
        for side, plan in zip(both, plans, strict=True):
            ledger.begin(side, plan, options.threshold)
        found, notes = _measure(plans, share, accept, launcher, ledger, options.progress)
        notes += ledger.finish()
    judged = changes.judged(found, [*dict.fromkeys(plans[0].notes + plans[1].notes), *notes], accept)
    names = tuple(changes.side_name(side.name, side.commit, side.edited) for side in both)
    judged.attrs.update(sides=names, problems=plans[1].problems)
    return judged


def _request(options: GateOptions) -> Request:
    request, flags = KernelRequest.of(options), dict(options.settings or {})
    if not options.models:
        if options.backends or options.scenario or flags:
            raise UsageError("--backend, --scenario and LoadGen's other flags need --model")
        return request
    if request != KernelRequest(
        suites=request.suites, frameworks=request.frameworks, threads=request.threads
    ):
        raise UsageError(
            "--model cannot be combined with benchmarks, presets or their other flags; run two gates"
        )
    if unknown := flags.keys() - {field.name for field in dataclasses.fields(LoadGenOptions)}:
        raise UsageError(f'settings: "{min(unknown)}" is not one of LoadGen\'s options in `infer`')
    if flags.get("accuracy"):
        raise UsageError(
            "a gate compares times; for accuracy, run `npbench infer --accuracy` twice and `compare`"
        )
    if not flags.get("mlperf_conf") and not flags.get("user_conf"):
        flags.setdefault("time", MODEL_TIME_S)
    flags.setdefault("scenario", options.scenario)
    backends = options.backends or request.frameworks
    return ModelRequest.of(
        InferOptions(options.models, backends, suites=request.suites, threads=request.threads, **flags)
    )


def _plans(
    base: sides.Side, new: sides.Side, request: Request, settings: RunSettings, launcher: Launcher
) -> tuple[Plan, Plan]:
    """A benchmark or framework that was asked for by name may be one that the change adds or removes."""
    lacking = [_lacking(side, request) for side in (base, new)]
    plans: list[Plan | None] = []
    for side, other, absent in zip((base, new), (new, base), lacking, strict=True):
        one_sided = absent - (lacking[0] & lacking[1])
        kept: dict[str, Any] = {
            kind: tuple(name for name in _parts(getattr(request, kind)) if (kind, name) not in one_sided)
            for kind, _ in one_sided
        }
        asked = dataclasses.replace(request, **kept)
        # A suite whose last benchmark is gone would otherwise stand for all the built-in ones.
        of_all = isinstance(request, KernelRequest) and not request.benchmarks and not request.script
        emptied = of_all and other.has_benchmarks and not side.has_benchmarks
        plans.append(_plan(side, asked, settings, launcher) if all(kept.values()) and not emptied else None)
    if not (either := plans[0] or plans[1]):
        raise UsageError("neither side has both a benchmark and a framework of those that were named")
    empty = Plan(
        dataclasses.replace(either.work, cases=[]), either.columns, either.missing, notes=either.notes
    )
    return plans[0] or empty, plans[1] or empty


def _parts(names: Iterable[str]) -> list[str]:
    return [part.strip() for name in names for part in name.split(",") if part.strip()]


def _lacking(side: sides.Side, request: Request) -> set[tuple[str, str]]:
    catalog, absent = Catalog(side.suites), set()
    for kind in ("benchmarks", "frameworks") if isinstance(request, KernelRequest) else ():
        for name in _parts(getattr(request, kind)):
            try:
                getattr(catalog, kind)([name])
            except UsageError:
                absent.add((kind, name))
    return absent


def _plan(side: sides.Side, request: Request, settings: RunSettings, launcher: Launcher) -> Plan:
    settings = settings.but(python=side.python, checkout=side.checkout)
    own_files: dict[str, Any] = {"script": side.script} if side.script else {}
    work = dataclasses.replace(request, suites=side.suites, **own_files).select(settings, launcher)
    # The working tree may be an added suite too, and must not lend a side the benchmarks that it lacks.
    own = [case for case in work.cases if side.holds(case.subject.folder)]
    plan = plan_here(dataclasses.replace(work, cases=own, tries_decorators=False), launcher)
    probe = plan.columns[0].probe
    if side.python and probe.status != "ok" and (plan.baseline or probe.status != "unavailable"):
        cause = (probe.output.strip() or probe.reason).splitlines()[-1]
        raise UsageError(f"{side.name}: is not Python 3.11 or later with NumPy: {cause}")
    return plan


def _measure(
    plans: tuple[Plan, Plan],
    threshold: float,
    accept: tuple[str, ...],
    launcher: Launcher,
    ledger: Ledger,
    progress: Progress | None,
) -> tuple[list[changes.Change], list[str]]:
    def keep(side: int, trial: Trial) -> None:
        ledger.keep(side, trial)
        plans[side].notes.extend(trial.notes)

    columns = [
        [column for column in plan.columns if plan.work.baseline_asked_for or column is not plan.baseline]
        for plan in plans
    ]
    # Without -f, a side leaves out what it cannot load; but to have lost a framework is a regression.
    columns[1] += [
        one for one in plans[1].missing if one.framework.name in {c.framework.name for c in columns[0]}
    ]
    cases = [{changes.CASE.text(case.columns): case for case in plan.cases} for plan in plans]
    names = list(cases[0] | cases[1])
    count = sum(plans[0].size(case, column) for case in plans[0].cases for column in columns[0])
    changed, notes, done = {}, [], 0
    if progress is not None:
        launcher.notify = lambda activity: progress(done, len(names), activity)
    for current in names:
        with contextlib.ExitStack() as stack:
            stages = {
                side: stack.enter_context(
                    local.stage(plans[side], cases[side][current], columns[side], launcher)
                )
                for side in (0, 1)
                if current in cases[side]
            }
            if comparable := len(stages) == 2:
                inputs, answer = different_work(stages[0], stages[1])
                benchmark = cases[0][current].subject.name
                # On the same inputs, its times still count.
                if answer and changes.is_accepted(accept, benchmark):
                    notes.append(f"accepted for {benchmark}: {answer}")
                elif inputs or answer:
                    changed[current], comparable = inputs or answer, False
            if comparable:
                measure_pairs((stages[0], stages[1]), count, threshold, keep)
            else:
                for side, stage in stages.items():
                    for entry in stage.entries:
                        keep(side, stage.trial(entry))
        done += 1
    found, remarks = changes.of_gate(ledger.cells(0), ledger.cells(1), threshold, changed)
    return found, notes + remarks
