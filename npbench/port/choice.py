"""What `port` is asked for, with the last run standing in for whatever the user left out."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from dataclasses import dataclass

from npbench.arguments import absolute, given, one_of, several, texts
from npbench.errors import UsageError, suggestion
from npbench.measure import stored_names
from npbench.measure.launch import Launcher
from npbench.measure.options import DTYPES
from npbench.measure.request import KernelRequest, dtype_name
from npbench.measure.user_file import split_script
from npbench.measure.work import Work
from npbench.port import winners
from npbench.port.options import PortOptions
from npbench.port.winners import Race
from npbench.records import SCRIPT_SUITE, FrameworkSpec, Variant
from npbench.results import summaries, words
from npbench.results.summaries import Summary
from npbench.suites.catalog import Catalog


@dataclass(frozen=True)
class Choice:
    work: Work  # one case
    framework: FrameworkSpec
    ranked: list[Summary]  # the framework's cells in the last run, the fastest first
    notes: list[str]


def choose(options: PortOptions, launcher: Launcher, race: Race | None = None) -> Choice:
    """`race` takes the place of the database's last."""
    if options.origin is not None:
        one_of("origin", options.origin, ("written", "derived"))
    catalog = Catalog(texts(options.suites))
    framework = None if options.framework is None else catalog.framework(options.framework)
    request, suite, name = _request(options, catalog)
    dtype = None if options.dtype is None else one_of("dtype", dtype_name(options.dtype), DTYPES)
    if race is None or dtype not in (None, race.cells[0]["dtype"]):
        race = winners.last_race(options.db, suite, name, framework.name if framework else None, dtype)
    request = dataclasses.replace(request, dtype=race.cells[0]["dtype"] if race else dtype_name(dtype))
    notes: list[str] = []
    if framework is None:
        framework = catalog.framework(_winner(options, name, race, notes)["framework"])
    work = _select(
        dataclasses.replace(request, frameworks=(options.framework or framework.name,)),
        race,
        options,
        launcher,
    )
    if len(work.cases) > 1:
        raise UsageError(
            "a port is derived from one case; name one benchmark, and one value of each parameter"
        )
    ranked = [cell for cell in race.cells if cell["framework"] == framework.name] if race else []
    # A function's script is written anew for each call, so its digest says nothing.
    is_chosen = (options.framework and options.variant) or isinstance(options.target, stored_names.StandIn)
    if ranked and ranked[0]["digest"] != work.cases[0].digest and not is_chosen:
        notes.append(f"{name} has changed since its last run, so another port may be faster now")
    return Choice(work, framework, ranked, notes)


def candidates(options: PortOptions, choice: Choice, offered: list[Variant]) -> list[Variant]:
    """The variants to try, in order. Only one, if the user or the last run has named it."""
    name, is_script = choice.framework.name, choice.work.cases[0].subject.suite == SCRIPT_SUITE
    usable = [
        variant
        for variant in sorted(offered, key=lambda variant: variant.origin == "written")
        if options.origin in (None, variant.origin) and not variant.is_decorator
        if variant.origin == "derived"
        or not (is_script or variant.path == choice.work.cases[0].subject.definition)
    ]
    if options.variant is not None and options.variant not in {variant.name for variant in usable}:
        raise UsageError(_no_such_variant(options.variant, choice.framework, usable, offered))
    usable = [variant for variant in usable if options.variant in (None, variant.name)]
    if not usable:
        raise UsageError(
            f"{name} has no {options.origin or 'derived'} port to write; name another framework with -f"
        )
    by_name: dict[tuple[str, str], Variant] = {(variant.name, variant.origin): variant for variant in usable}
    timed = (by_name.get((cell["variant"], cell["origin"])) for cell in choice.ranked)
    if fastest := next(filter(None, timed), None):
        return [fastest]
    return usable[:1] if options.variant else [one for one in usable if one.origin == usable[0].origin]


def _no_such_variant(
    name: str, framework: FrameworkSpec, usable: list[Variant], offered: list[Variant]
) -> str:
    known = list(dict.fromkeys(variant.name for variant in usable))
    others = f"the variants with a file are {', '.join(known)}" if known else "no variant has a file"
    if any(variant.is_decorator and variant.name == name for variant in offered):
        return f"{name} has no file, as it is the function itself under the framework's decorator; {others}"
    return f'{framework.name} has no variant "{name}" to write{suggestion(name, known, others)}'


def _request(options: PortOptions, catalog: Catalog) -> tuple[KernelRequest, str, str]:
    """With the suite and the name under which its runs are stored."""
    target = os.fspath(options.target)
    request = KernelRequest(suites=tuple(map(absolute, texts(options.suites))))
    if not split_script(target)[0].endswith(".py"):
        spec = catalog.benchmark(target)
        return dataclasses.replace(request, benchmarks=(target,)), spec.suite, spec.name
    file = split_script(absolute(target))[0]
    if not os.path.isfile(file):
        raise UsageError(f"{split_script(target)[0]}: no such file")
    # `measure` stores a function under its plain name.
    stored_as = file if isinstance(options.target, stored_names.StandIn) else absolute(target)
    known_as = stored_names.named(KernelRequest(script=stored_as), options.db, options.target).known_as
    return (
        dataclasses.replace(request, script=absolute(target), known_as=known_as),
        SCRIPT_SUITE,
        known_as[0]["name"],
    )


def _winner(options: PortOptions, name: str, race: Race | None, notes: list[str]) -> Summary:
    step = "name a framework with -f"
    if race is None:
        kind = f"{dtype_name(options.dtype)} run" if options.dtype else "run"
        raise UsageError(
            f"{options.db}: has no {kind} of {name} with a valid result; run it first, or {step}"
        )
    ranked = [
        cell
        for cell in race.cells
        if summaries.is_baseline(cell)
        or (options.origin in (None, cell["origin"]) and options.variant in (None, cell["variant"]))
    ]
    best = winners.contender(ranked)
    if len(ranked) < 2 and (best is None or summaries.is_baseline(best)):
        raise UsageError(
            f"the last run of {name} has no such valid port; run it with more frameworks, or {step}"
        )
    if winners.is_decorator(ranked[0]):
        won = f"{words.port(ranked[0])} won the last run of {name}"
        bare = f"{won}: it is the function as it is, under {ranked[0]['full_name']}'s own decorator, and has no file"
        if best is None or summaries.is_baseline(best) or winners.is_users(best):
            raise UsageError(f"{bare}; add that decorator yourself, or {step}")
        notes.append(f"{bare}; this is the runner-up")
    assert best is not None
    if summaries.is_baseline(best):
        raise UsageError(
            f"NumPy won the last run of {name}, so keep the code as it is; to port it anyway, {step}"
        )
    if winners.is_users(best):
        raise UsageError(
            f"your own file for {words.port(best)} won the last run of {name}, so you have the fastest code; "
            f"for a derived port, add --origin derived or {step}"
        )
    return best


def _select(request: KernelRequest, race: Race | None, options: PortOptions, launcher: Launcher) -> Work:
    """The case that was timed, since sizes may guide a port's tuning; unless the user names another."""
    for asked in (requests := list(_requests(request, race, options)))[:-1]:
        with contextlib.suppress(UsageError):  # The last run's preset or parameters may have gone.
            return asked.select(options.run_settings(), launcher)
    return requests[-1].select(options.run_settings(), launcher)


def _requests(request: KernelRequest, race: Race | None, options: PortOptions) -> Iterator[KernelRequest]:
    overrides = {name: list(several(value)) for name, value in (options.parameters or {}).items()}
    tolerance = given(rtol=options.rtol, atol=options.atol)
    if race is not None:
        tolerance = race.request.get("tolerance", {}) | tolerance
    if race is not None and options.preset is None:
        preset = race.cells[0]["preset"]
        yield dataclasses.replace(
            request, preset=preset, overrides=race.overrides | overrides, tolerance=tolerance
        )
    yield dataclasses.replace(request, preset=options.preset, overrides=overrides, tolerance=tolerance)
