"""What a request names, before any framework has been asked what it offers."""

import os
from dataclasses import dataclass, field, replace

from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.records import BASELINE, BenchmarkSpec, FrameworkSpec, Job, Outcome
from npbench.runner.cases import SCRIPT_SUITE, Case, select_cases
from npbench.runner.launch import Launcher
from npbench.runner.options import Request


@dataclass(frozen=True)
class Work:
    request: Request
    template: Job
    cases: list[Case]
    frameworks: list[FrameworkSpec]  # the baseline first, if there is one
    baseline_asked_for: bool = False
    problems: list[str] = field(default_factory=list)  # broken descriptors; the others run
    notes: list[str] = field(default_factory=list)

    @property
    def benchmarks(self) -> list[BenchmarkSpec]:
        specs = (case.benchmark for case in self.cases)
        return list({(spec.suite, spec.name): spec for spec in specs}.values())


def select(request: Request, template: Job, launcher: Launcher, presets: tuple[str, ...] = ("S",)) -> Work:
    catalog = Catalog(request.suites)
    if request.inference is not None:
        from npbench.runner.models import select_models  # Late: it needs the `infer` extra.

        cases, backends, problems, notes = select_models(request, catalog)
        cases = [_renamed(case, request) for case in cases]
        return Work(request, template.but(infer=True), cases, backends, False, problems, notes)

    frameworks = catalog.frameworks(request.frameworks)
    if not frameworks.specs:
        raise UsageError(frameworks.problems[0] if frameworks.problems else "no framework is selected")

    def inspect(spec: BenchmarkSpec) -> Outcome:
        return launcher.run(template.but(kind="inspect", benchmarks=(spec,)))

    cases, problems = select_cases(request, catalog, inspect, presets)
    asked = [spec for spec in frameworks.specs if spec.name == BASELINE]
    others = {spec.name: spec for spec in frameworks.specs if spec.name != BASELINE}
    specs = [asked[-1] if asked else catalog.framework(BASELINE), *others.values()]
    return Work(request, template, cases, specs, bool(asked), problems + frameworks.problems, catalog.notes)


def _renamed(case: Case, request: Request) -> Case:
    """A model that was given by its manifest's path, under the name that the request has for it."""
    spec = case.benchmark
    for file, known in zip(request.files, request.known_as, strict=False):
        if spec.suite == SCRIPT_SUITE and os.path.realpath(file) == os.path.realpath(spec.script or ""):
            info = spec.info | {"short_name": known["name"]}
            return replace(case, benchmark=replace(spec, name=known["name"], info=info))
    return case
