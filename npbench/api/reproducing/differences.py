"""What is not as it was when a run was measured."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from packaging.utils import canonicalize_name

from npbench.api.reproducing import sources
from npbench.api.reproducing.recorded import HARDWARE
from npbench.api.reproducing.restaging import Restaging, cell_key
from npbench.catalog import environments
from npbench.reports import words
from npbench.runner import environment
from npbench.runner.harness import harness_digest
from npbench.runner.plan import Plan

Difference = dict[str, Any]  # its `kind` and `name`, and its values `then` and `now`, None where it is absent

_CODE = "of npbench itself"


def find(restaging: Restaging, plan: Plan) -> list[Difference]:
    """Between a stored run and the plan that replays it. What the run's row does not hold is passed over."""
    recorded, now = restaging.recorded, environment.describe(plan.columns)
    found = [_one(kind, name, "there", None) for kind, name in restaging.gone]
    if recorded.roots:
        found += _files(recorded.roots, sources.record(plan), restaging)
        found += _changed("code", {_CODE: recorded.plan["harness"]}, {_CODE: harness_digest()})
        found += _interpreters(recorded.interpreters, plan, now["environment"]["interpreters"])
    else:
        found += _digests(restaging, plan)
    for place in recorded.places.values():
        found += _software(place["environment"], now["environment"])
        found += _shared("machine", place["hardware"], now["hardware"], (*HARDWARE, "os"))
    return list({repr(one): one for one in found}.values())


def _files(
    then: Sequence[sources.Root], now: Sequence[sources.Root], restaging: Restaging
) -> list[Difference]:
    renamed = {old: new for (old, _), new in restaging.suites.items()}
    before = {
        f"{renamed.get(root.name, root.name)}/{file}": digest
        for root in then
        for file, digest in root.files.items()
    }
    after = {f"{root.name}/{file}": digest for root in now for file, digest in root.files.items()}
    return _changed("source", before, after)


def _digests(restaging: Restaging, plan: Plan) -> Iterator[Difference]:
    """A row without a list of files still has its cells' digests."""
    then = {cell_key(cell): cell for cell in restaging.cells}
    for case in plan.cases:
        for column in plan.columns:
            for entry in plan.entries(case, column, plan.offer(case, column) or []):
                if old := then.get(cell_key(vars(entry.cell))):
                    names = {"digest": old["benchmark"], "source": f"{old['benchmark']} · {words.port(old)}"}
                    for field, name in names.items():
                        yield from _changed("source", {name: old[field]}, {name: vars(entry.cell)[field]})


def _interpreters(then: Mapping[str, Any], plan: Plan, now: Mapping[str, Any]) -> Iterator[Difference]:
    """The frameworks that have lost an environment of their own, or gained one."""
    for spec in (column.framework for column in plan.columns):
        if spec.name in now and spec.name not in then:
            yield _one("interpreter", spec.name, None, now[spec.name]["python"])
        elif spec.name in then and not (
            "python" in spec.info and shutil.which(environments.interpreter(spec))
        ):
            yield _one("interpreter", spec.name, then[spec.name]["python"], None)


def _software(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Difference]:
    yield from _shared("version", then, now, ("npbench", "python"))
    yield from _shared("version", then["frameworks"], now["frameworks"], list(now["frameworks"]))
    yield from _changed("version", {"BLAS": _blas(then)}, {"BLAS": _blas(now)})
    yield from _changed("package", _packages(then), _packages(now))
    for framework, old in then.get("interpreters", {}).items():
        if new := now["interpreters"].get(framework):
            listed = [{"python": one["python"], **one["packages"]} for one in (old, new)]
            for one in _changed("package", *listed):
                yield one | {"name": f"{one['name']} (for {framework})"}
    if "variables" in then:
        yield from _changed("variable", then["variables"], now["variables"])


def _packages(software: Mapping[str, Any]) -> dict[str, str]:
    listed: dict[str, str] = {
        canonicalize_name(name): version for name, version in software["packages"].items()
    }
    return {
        name: version for name, version in listed.items() if name != "npbench"
    }  # It has a line of its own.


def _blas(software: Mapping[str, Any]) -> str:
    return ", ".join(sorted({f"{pool['internal_api']} {pool['version']}" for pool in software["blas"]}))


def _shared(
    kind: str, then: Mapping[str, Any], now: Mapping[str, Any], names: Sequence[str]
) -> list[Difference]:
    return [
        _one(kind, name, then[name], now[name]) for name in names if then.get(name, now[name]) != now[name]
    ]


def _changed(kind: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Difference]:
    names = sorted(name for name in {*then, *now} if then.get(name) != now.get(name))
    return [_one(kind, name, then.get(name), now.get(name)) for name in names]


def _one(kind: str, name: str, then: Any, now: Any) -> Difference:
    return {"kind": kind, "name": name, "then": then, "now": now}
