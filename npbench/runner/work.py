"""What a request names, before any framework has been asked what it offers."""

from dataclasses import dataclass, field

from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.records import BASELINE, BenchmarkSpec, FrameworkSpec, Job, Outcome
from npbench.runner.cases import Case, select_cases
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
